/* SPDX-License-Identifier: GPL-2.0 */
/* What a boundary is to be built from. */
#ifndef CORDON_POLICY_PARSE_OPTIONS_H
#define CORDON_POLICY_PARSE_OPTIONS_H

#include "policy/rules/boundary.h"

struct flag_rule {
	enum verb verb;
	const char *text; /* RIGHT=RULE */
};

enum purpose {
	PURPOSE_INSPECT,
	PURPOSE_COMPARE, /* where a profile is stored must make no difference */
	PURPOSE_TRY,	 /* all that a start does, but for no cell */
	PURPOSE_CONFINE,
};

/* For all but the caller, the environment does not count and the home holds no profiles. */
enum whom {
	FOR_CALLER,
	FOR_BOUND_USER, /* with no launcher: a binding's user, or that of an attached process */
	FOR_OTHER_USER, /* who may have a launcher */
	FOR_CONTAINER,	/* no value and no symlink is looked for among the host's files */
};

struct options {
	string_vec profiles; /* names, paths or JSON text */
	VEC(struct flag_rule) rules;
	string_vec limits;	    /* NAME=VALUE */
	string_vec credentials;	    /* NAME=HOST,HOST, or NAME for the profiles' hosts */
	string_vec variables;	    /* NAME to pass on, or NAME=VALUE to set */
	string_vec sealed;	    /* absolute paths of files that the cell may not write */
	string_vec secret;	    /* or read */
	relocation_vec relocations; /* borrowed */
	const char *workspace;	    /* NULL for the current directory */
	const char *command;	    /* as it would be typed, or NULL */
	const char *audit;	    /* a level, or NULL */
	enum mode mode;
	enum snapshot_mode snapshot;
	enum purpose purpose;
	bool can_snapshot;    /* the caller takes one if it is asked for */
	bool with_packages;   /* ${COMMAND} is also the node_modules that the command lies in */
	bool nested;	      /* the caller is in a cell already */
	bool guards_host;     /* Cordon's own files, even if no profile has a rule on the host's */
	bool impersonal;      /* the home directory holds no profiles */
	bool shuns_workspace; /* a profile that lies in it is refused */
	/* The name of a profile that a stranger gives as text. Such a one may name no file. */
	const char *untrusted_name;
	const char *config_dir; /* NULL for /etc/cordon */
	struct wire protected;	/* with that: the list that cordond is about to publish */

	/* For an agent: its own profile and these hosts stay reachable after any trigger. */
	const char *agents_profile;
	const char *spared_host;
	const rule_vec *enclosing; /* of a cell around it, whose entries need no repeating */
	const char *program_tmp;   /* makes it a program's: the ${TMP} of the cell around */

	enum whom whom;
	uid_t uid; /* these two unless it is for the caller */
	const char *home;
};

static inline bool options_for_another(const struct options *options)
{
	return options->whom != FOR_CALLER;
}

/* Whether the caller is about to run something, and so needs its ${CACHE} and its logins. */
static inline bool options_start(const struct options *options)
{
	return options->purpose == PURPOSE_TRY ||
	       (options->purpose == PURPOSE_CONFINE && !options_for_another(options));
}

static inline void options_release(struct options *options)
{
	free(options->profiles.items);
	free(options->rules.items);
	free(options->limits.items);
	free(options->credentials.items);
	free(options->variables.items);
	free(options->sealed.items);
	free(options->secret.items);
}

#endif
