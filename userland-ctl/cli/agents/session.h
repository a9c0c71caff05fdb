/* SPDX-License-Identifier: GPL-2.0 */
/* One run of an agent: it has the outer cell, and what it starts has one more within that. */
#ifndef CORDON_CLI_AGENTS_SESSION_H
#define CORDON_CLI_AGENTS_SESSION_H

#include "cli/common/cli.h"
#include "config/agent.h"
#include "config/servers/list.h"
#include "libcordon/login.h"
#include "policy/parse/options.h"

#define TOKEN_VARIABLE "CORDON_BRIDGE_TOKEN"

typedef VEC(struct flag_rule) flag_rule_vec;

struct login_copy {
	const struct agent_login *login; /* NULL if no copy is needed */
	const char *file;
	const char *directory;
};

struct session {
	const struct arguments *arguments;
	struct agent agent;
	struct arena arena;
	relocation_vec relocations;
	bool applies[AGENT_CASES];
	/* What the launcher adds to the profiles. */
	flag_rule_vec outer_rules;
	flag_rule_vec inner_rules;
	string_vec credentials;
	string_vec real_keys; /* the names of those that no placeholder can stand for */
	const struct agent_login *described_login; /* the one that is hidden, or NULL */
	struct login login;
	const char *login_hosts;
	string_vec login_files;		/* which neither cell may read */
	const char *about_unused_login; /* or NULL */
	struct login_copy copy;
	const char *home;   /* or NULL */
	const char *folder; /* that trust was asked about, in quotes */
	bool reads_server_file;
	struct server_list own_servers; /* those in it that the bridge runs in the agent's place */
	struct launch outer;
	struct launch inner;
	pid_t bridge;
	uint16_t bridge_port;
	const char *bridge_host;
	uint64_t kin; /* of the outer cell and the bridge's */
	char token[33];
};

/* The caller's options on top of @profile, in vectors of its own. */
struct options session_options(struct session *session, const char *profile);
void session_add_rule(struct session *session, flag_rule_vec *rules, enum verb verb,
		      enum right right, const char *text);

/* Finds where the agent keeps its state, and makes those directories. */
int state_prepare(struct session *session, const char *home, char **error);
/* After that: where @path, which starts with ~, really is. */
char *state_locate(const struct session *session, const char *home, const char *path);
int own_servers_find(struct session *session, const char *home, char **error);
void trust_ask(struct session *session, const char *home);
/* Once the outer cell is there. That could read settings which the person has not accepted. */
int state_check_holds(const struct session *session, char **error);
/* Chooses between the gateway and the agent's own providers, and how its keys are hidden. */
int providers_prepare(struct session *session, char **error);
bool variable_is_denied(const struct boundary *boundary, const char *name);
/* Keeps the provider's login, if there is one, from both cells. @hosts is as for a key. */
void login_hide(struct session *session, const struct boundary *boundary,
		const struct agent_provider *provider, const char *hosts);
/* NULL if @file has a variable with no value. */
const char *login_locate(struct session *session, const struct boundary *boundary,
			 const char *file);
/* Closes each file that has the token. Returns whether @file itself does. */
bool login_copy_plan(struct session *session, const struct boundary *boundary,
		     const struct agent_login *login, const char *file);
/* Once the outer cell is there. */
int login_copy_make(struct session *session, char **error);
/* Once each provider has been seen. */
void login_prepare(struct session *session);
/* Once the outer cell is there: keeps the inner one from the providers. */
int providers_settle(struct session *session, char **error);
int bridge_start(struct session *session, char **error);

/* Gives the outer cell the agent's variables, and fills @argv. */
int invocation_prepare(struct session *session, string_vec *argv, char **error);
void invocation_print_managed(struct session *session);
void notice_print(const struct session *session);

#endif
