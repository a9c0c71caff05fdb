/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The snapshots of one cell, which users know as its checkpoints. Its directory holds:
 *
 *   history    this
 *   boundary   the cell's rules and terms, which say what is kept
 *   recording  as much of the daemon's as has been fetched
 *   undo       the steps of an undo that has not finished
 */
#ifndef CORDON_SNAPSHOT_HISTORY_H
#define CORDON_SNAPSHOT_HISTORY_H

#include "audit/store.h"
#include "proto/recording.h"
#include "snapshot/tree.h"

#define MAX_SNAPSHOTS 10000

enum occasion {
	AT_START,
	AT_PROMPT,
	AT_END,
	BEFORE_UNDO,
	OCCASIONS
};

extern const char *const occasion_names[OCCASIONS];

struct snapshot {
	enum occasion occasion;
	uint64_t time; /* when it began, by CLOCK_REALTIME */
	uint64_t boot; /* after another, its copies may be damaged */
	uint64_t mark; /* how many marks the recording had; all, once it has ended */
	struct node roots[MAX_ROOTS];
};

struct history {
	const struct store *store;
	uint64_t id; /* the later, the higher */
	uint64_t cell;
	uint64_t born;
	const char *name;
	struct cursor trail;	/* where it stood at the start */
	struct identity output; /* of a file that the cell inherited for writing, or zeros */
	uint64_t bytes;		/* that its snapshots have added to the store */
	uint64_t max_store_size;
	size_t root_count;
	struct root {
		const char *path; /* the first is the workspace */
		bool is_git;
	} roots[MAX_ROOTS];
	VEC(struct snapshot) snapshots;

	struct arena arena;
	int lock; /* or 0 */
};

/* Oldest first. */
int history_list(const struct store *store, number_vec *ids, char **error);
/* Gives it an id and a directory. */
int history_create(struct history *history, char **error);
/* With @locks, nobody else changes it until it is released. Release it even on failure. */
int history_load(struct history *history, const struct store *store, uint64_t id, bool locks,
		 char **error);
/* What is decoded points into the input. */
bool history_decode(struct wire in, struct history *history);
int history_save(const struct history *history, char **error);
void history_remove(const struct store *store, uint64_t id);
void history_release(struct history *history);

char *history_path(const struct history *history, const char *file);
/* NULL while there is none. */
const struct snapshot *history_end(const struct history *history);
/* The root in which @path lies, or NULL. */
const struct root *history_root_of(const struct history *history, const char *path);

#endif
