/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept of each file under review, in a directory of the user's that no cell can reach. */
#ifndef CORDON_REVIEW_STORE_H
#define CORDON_REVIEW_STORE_H

#include "workspace/review/file.h"

#define MAX_EARLIER 8

#define BLOB_ID_SIZE 20

/* What the rules said of its path, for when there is no cell to take them from. */
#define RECORD_IS_KNOWN 0x1
#define RECORD_IS_ENTRY 0x2 /* only its name is under review */
#define RECORD_IS_GITS	0x4 /* git takes its configuration from it, or commands */
#define RECORD_KINDS	0x7

/* A change that awaits a decision. */
struct proposal {
	bool exists;
	struct content content;
	struct digest base;	/* of what it replaces */
	struct wire base_bytes; /* the same, where changes are merged */
	struct digest shown;	/* of the content that the person last saw, or empty */
	uint64_t cell;
	const char *cell_name;
};

struct record {
	uint64_t workspace;
	const char *path;
	struct directory_id parent;
	unsigned int kind;
	struct content former;		    /* the last that was the person's, or was cleared */
	struct digest earlier[MAX_EARLIER]; /* of those before it, the latest first */
	struct wire original; /* of git's configuration: the last that was the person's */

	struct proposal
		held; /* its content is kept when git replaces it, until there is a decision */
	bool stays;   /* its cell has ended */
	struct proposal aside;
	byte_vec undecided; /* the ids of git's blobs for this path that nobody has accepted */

	bool is_old;	 /* it has not been written for weeks */
	byte_vec stored; /* which the rest may point into */
	byte_vec merged; /* and this */
};

/* For root. Makes the user's directory the current one, and waits for whoever else has it. */
int store_enter(uid_t user, char **error);

/* With none stored, it has no former and no proposal. Release it even on failure. */
int record_load(struct record *record, uint64_t workspace, const char *path);
int record_save(const struct record *record);
char *record_find_undecided(const struct record *record, const void *id);
void record_add_undecided(struct record *record, const void *id);
/* Notes that its file is in @parent, so that it is found wherever that directory goes. */
int record_set_parent(struct record *record, struct directory_id parent);
/* Brings the record over from where @parent last was. Only its undecided blobs stay there too. */
int record_follow(struct record *record, struct directory_id parent);
void record_release(struct record *record);

/* Leaves it no former, and remembers that one among the earlier ones. */
void record_retire_former(struct record *record);
/* Makes @content the former, and drops a set-aside change that this outdates. */
void record_approve(struct record *record, const struct content *content);
bool record_has_approved(const struct record *record, const struct content *content);

/* For what would otherwise be gone for good. Returns the path of the copy, or NULL and errno. */
char *store_keep_copy(const char *path, const struct content *content, const struct file *file);

/* Of @workspace, or of all if that is 0. It drops those that have long been of no use. */
void store_for_each(uint64_t workspace, void (*visit)(struct record *record, void *context),
		    void *context);

#endif
