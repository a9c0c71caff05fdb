/* SPDX-License-Identifier: GPL-2.0 */
/* The description of an agent, from which "cordon agent" knows how to start it. */
#ifndef CORDON_CONFIG_AGENT_H
#define CORDON_CONFIG_AGENT_H

#include "config/login.h"
#include "config/syntax/fields.h"
#include "policy/rules/boundary.h"

#define AGENT_DIR "agents"
/* The launcher adds its own name. */
#define MAX_AGENT_WRAPPERS (CORDON_MAX_WRAPPERS - 1)

/* When a part of the description applies. */
enum agent_case {
	AGENT_ALWAYS,
	AGENT_WITH_GATEWAY,
	AGENT_WITH_SERVERS,
	AGENT_WITH_REAL_KEY,
	AGENT_WITH_TRUST,
	AGENT_WITHOUT_TRUST,
	AGENT_FOR_OWN_SERVER, /* once for each */
	AGENT_MANAGED,	      /* only in what --managed-settings prints */
	AGENT_CASES
};

/* Here and below, what is absent is NULL. */
struct agent_part {
	const char *profile; /* for the outer cell */
	json_object *args;
	json_object *env;
	json_object *settings;
};

/* For a login that lies among what the agent must read. */
struct agent_copy {
	const char
		*variable; /* which leads the agent to another directory, and to the file in it */
	const char *directory;
	json_object *needed;  /* the subdirectories that must be real ones */
	json_object *backups; /* patterns on other files that may hold the token */
};

struct agent_login {
	const char *file;
	const char *variable; /* which the placeholder is given in */
	json_object *members; /* for each of some more variables, a pointer to what is no secret */
	json_object *args;
	/* It is not passed on with one of these variables, or of these keys in these TOML files. */
	json_object *unless_variables;
	json_object *unless_keys; /* each with the value that changes nothing */
	json_object *unless_in;
	json_object *copy_object;
	struct agent_copy copy;
	struct login_format format;
};

struct agent_provider {
	const char *api_name;
	const char *url_variable;
	json_object *hosts;
	json_object *keys; /* the names of variables */
	json_object *login_object;
	struct agent_login login;
	enum api api; /* APIS if it has none */
};

struct agent_notice {
	const char *text;
	const char *pointer; /* shown only for each of the @files that has true there */
	json_object *files;
};

/* Where an agent saves whether it trusts a folder: at TABLE.FOLDER.KEY in a TOML file. */
struct agent_trust {
	const char *file;
	const char *table;
	const char *key;
	json_object *unless; /* patterns on arguments with which it does not ask */
	json_object *folder_options;
};

struct agent {
	char *file;
	json_object *top; /* which the members below point into */
	const char *title;
	const char *program;
	const char *commands_profile;
	bool has_shell_prefix;
	json_object *wrappers;
	json_object *directories;
	json_object *project_settings;
	json_object *moved_by;
	json_object *server_files;
	struct agent_notice notice;
	struct agent_trust trust;
	struct agent_part parts[AGENT_CASES];
	VEC(struct agent_provider) providers;
};

struct shipped_agent {
	const char *name;
	const char *text;
};

/* Built into the program from agents/. The last has no name. */
extern const struct shipped_agent shipped_agents[];

/* Release it even on failure. */
int agent_parse(const char *file, struct wire text, struct agent *agent, char **error);
int agent_read(const char *file, struct agent *agent, char **error);
/* The user's, or else the administrator's, or else the shipped one. @home may be NULL. */
int agent_find(const char *name, const char *home, struct agent *agent, char **error);
void agent_release(struct agent *agent);

#endif
