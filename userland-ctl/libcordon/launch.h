/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a cell from the daemon, and into it. */
#ifndef CORDON_LIBCORDON_LAUNCH_H
#define CORDON_LIBCORDON_LAUNCH_H

#include "libcordon/client.h"
#include "policy/parse/options.h"

struct login;

struct launch {
	struct client client;
	struct boundary boundary; /* with ${TMP} */
	struct admission admission;
	uint64_t deadline; /* as now_ms() gives it, or UNLIMITED */
	uint64_t capabilities;
	string_vec variables;		      /* NAME=VALUE: more for the command, as they are */
	const char *name;		      /* of a new cell, or NULL */
	const char *own_tmp;		      /* a ${TMP} that the daemon has not made, or NULL */
	bool is_inspected_outside;	      /* by a cell whose variables it does not inherit */
	pid_t bridge;			      /* which runs MCP servers for it, or 0 */
	struct login *login;		      /* the plan's */
	const char *secrets[MAX_CREDENTIALS]; /* the values of a new cell's credentials, or NULL */
};

static inline bool launch_is_inspected(const struct launch *launch)
{
	return launch->is_inspected_outside || rules_inspect(&launch->boundary.rules);
}

/* By these, clients of each API find the model gateway. */
extern const struct gateway_variables {
	const char *url, *path, *key;
} gateway_variables[APIS];

/* How to make a new cell. */
struct launch_plan {
	struct options options;
	const char *name;
	const char *within; /* a cell of the caller's to make it in, or NULL */
	bool keep;
	pid_t attach;	      /* a running process to put in it, or 0 */
	bool is_for_caller;   /* which enters it without an exec */
	string_vec variables; /* NAME=VALUE: where credentials are looked for first */
	struct login *login;  /* where one of them is kept, or NULL; it outlives the launch */
	uint64_t kin;	      /* see struct create_request */
	bool has_steady_placeholders; /* for a program that remembers which keys were approved */
};

/* Release it even on failure. */
int launch_create(struct launch *launch, const struct launch_plan *plan, char **error);
int launch_existing(struct launch *launch, enum request_kind kind, const char *cell, char **error);
/* Makes a cell within @parent's that has no rules of its own, and that @client then holds. */
int launch_create_job(const struct launch *parent, struct client *client, bool shares_tmp,
		      uint64_t timeout, struct admission *admission, char **error);
void launch_release(struct launch *launch);
/* Once the cell has ended. */
void launch_remove_tmp(const struct launch *launch);

/* Confines the calling process, with all its threads. Success is the kernel's own word for it. */
int launch_enter(struct launch *launch, char **error);
/* The same, but returns why not and sets errno. It allocates only for a cell that needs settling.
 */
const char *admission_enter(const struct admission *admission, struct client *client);

/* Has the keeper kill a cell's processes, for when the daemon cannot be asked to. */
void launch_end(const struct admission *admission);

/* Adds NAME=VALUE for each variable that the cell sets. The last of a name is the one to hold. */
int launch_variables(struct launch *launch, string_vec *variables, char **error);

/* Sets *@path if the profile has a "workdir". */
int launch_workdir(const struct launch *launch, char **path, char **error);

#endif
