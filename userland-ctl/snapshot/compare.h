/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between two snapshots, and whose doing that is. */
#ifndef CORDON_SNAPSHOT_COMPARE_H
#define CORDON_SNAPSHOT_COMPARE_H

#include "snapshot/authorship.h"

#define NO_DIFFERENCE SIZE_MAX

enum standing {
	STANDING_FOREIGN, /* the cell had no part in it */
	STANDING_OWN,
	STANDING_CONFLICT,
	STANDING_UNCERTAIN, /* the recording has a gap, and does not name it */
	STANDING_NOT_KEPT,
	STANDING_NEEDED, /* the cell made it, but what stays depends on it */
	STANDING_UNDONE,
	STANDING_FAILED,
	STANDINGS
};

struct difference {
	const char *path;
	struct node before; /* their names mean nothing */
	struct node after;
	size_t parent;	/* the nearest above it in the list */
	size_t partner; /* the other half of a move */
	uint32_t edits; /* EDITED_*, with what it inherits from above */
	enum standing standing;
	int error;	/* if it has failed */
	bool is_same;	/* it is listed only as a directory whose mode is in the way */
	bool is_chosen; /* for an undo */
};

struct changeset {
	const struct history *history;
	VEC(struct difference) differences; /* a directory comes before what it holds */
	bool has_gap;
	struct arena arena;
};

/* @to need not be in the history. Release it even on failure. */
int snapshots_compare(struct changeset *changeset, const struct history *history,
		      const struct snapshot *from, const struct snapshot *to, char **error);
void changeset_release(struct changeset *changeset);

/* NULL for NO_DIFFERENCE. */
struct difference *changeset_at(const struct changeset *changeset, size_t index);
/* The length of the git directory that @path is or lies in, or 0. */
size_t git_directory_of(const struct history *history, const char *path);

#endif
