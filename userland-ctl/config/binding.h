/* SPDX-License-Identifier: GPL-2.0 */
/* The files in bindings.d. */
#ifndef CORDON_CONFIG_BINDING_H
#define CORDON_CONFIG_BINDING_H

#include "policy/rules/boundary.h"

/* Stands in for the home of whichever user a binding will match. */
#define SOME_HOME "/nonexistent"

/* The strings are those of the file, or NULL. */
#define LOCKS_OUT_ROOT \
	"this would confine all of root, and nobody could undo it; add an exe or a cgroup"

struct binding {
	const char *name;
	const char *file;
	const char *user;
	const char *group;
	const char *exe;
	const char *cgroup;
	const char *profile;
	const char *workspace;
	const char *each;
	bool dry_run;
	struct shared_limits shared;
	/* Allows exec on the programs and connect on the cgroups that match. Owns the strings. */
	struct boundary matcher;
	byte_vec sources; /* its text, and once it is checked those of its profiles */
};

/* Adds the paths of the files that hold bindings, in order. They belong to @arena. */
int binding_files(const char *config_dir, struct arena *arena, string_vec *files, char **error);

/* Release it even on failure. */
int binding_read(const char *file, struct binding *binding, char **error);
int binding_parse(const char *file, const byte_vec *text, struct binding *binding, char **error);
void binding_release(struct binding *binding);

/* The boundary of one user's cell. @home may be NULL. For @protected, see protected.h. */
int binding_boundary(const struct binding *binding, uid_t uid, const char *home,
		     struct wire protected, struct boundary *boundary, char **error);

/* What can be checked apart from any user, and from files that one could have changed.
 * Adds its profiles to @protected. */
int binding_check(struct binding *binding, const char *config_dir, bool compiles,
		  byte_vec *protected, char **error);

#endif
