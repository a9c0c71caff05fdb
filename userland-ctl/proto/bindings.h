/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of bindings with all its names, users and symlinks looked up, so that putting it in force
 * needs no file. The last one that was sound is stored in BINDINGS_FILE, after a version number.
 *
 * A set's outline is the same set without the rules and the terms of its cells.
 */
#ifndef CORDON_PROTO_BINDINGS_H
#define CORDON_PROTO_BINDINGS_H

#include "proto/terms.h"

#define RESOLVED_VERSION 3

struct resolved_binding {
	const char *name;
	const char *flaw;	     /* of its files, or "" */
	struct cordon_binding match; /* of nobody if its own file is bad */
	struct wire matcher;	     /* a rule list */
	struct wire cells;
	const char *digest;  /* of its files */
	const char *lockout; /* how it would newly keep an administrator out, or "" */
};

struct resolved_cell {
	uid_t user;
	const char *name;
	const char *problem; /* for which it is to be denied everything, or "" */
	struct wire rules;
	struct wire terms;
	bool is_spared; /* an administrator, who gets no cell and stays free even in the group */
};

DECLARE_MESSAGE(resolved_binding);
DECLARE_MESSAGE(resolved_cell);

/* Goes through a set, or the cells of a binding. */
#define resolved_for_each(type, item, series)                                                      \
	for (struct wire item##_rest = (series); item##_rest.left && !item##_rest.failed;)         \
		for (struct type item, *item##_once = (type##_decode(&item##_rest, &item), &item); \
		     item##_once; item##_once = NULL)

/* These say whether there is one. */
bool resolved_find(struct wire set, const char *name, struct resolved_binding *found);
bool resolved_find_cell(const struct resolved_binding *binding, uid_t user,
			struct resolved_cell *found);

/* Whether the two are for the same processes. */
bool resolved_matches_alike(const struct resolved_binding *one,
			    const struct resolved_binding *other);

/* Replaces what @out has. */
void resolved_outline(struct wire set, byte_vec *out);

/* Appends a set of version 1 as it is now. */
bool resolved_set_upgrade(struct wire set, byte_vec *out);

#endif
