/* SPDX-License-Identifier: GPL-2.0 */
/* A directory as it was. One that has not changed is shared between snapshots. */
#ifndef CORDON_SNAPSHOT_TREE_H
#define CORDON_SNAPSHOT_TREE_H

#include <sys/stat.h>

#include "base/wire.h"
#include "snapshot/objects.h"

#define MAX_TREE_DEPTH 200
#define PERMISSIONS    07777

/* Why a snapshot has no copy of something. */
enum omission {
	OMITTED_NOTHING,
	OMITTED_SKIPPED,
	OMITTED_TOO_LARGE,
	OMITTED_NO_ROOM,
	OMITTED_SECRET,
	OMITTED_UNREADABLE,
	OMITTED_MOUNT,
	OMITTED_TOO_DEEP,
	OMISSIONS
};

extern const char *const omission_texts[OMISSIONS];

/* Inode numbers are soon used again. */
struct identity {
	uint64_t inode;
	uint64_t born;
};

/* What is at a name. If nothing is, its mode is 0. */
struct node {
	const char *name;
	const char *target; /* of a symlink */
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	enum omission omission;
	struct identity identity;
	struct object content;
	/* 0 for a directory, whose own times say nothing. */
	uint64_t links;
	uint64_t size;
	uint64_t modified;
	uint64_t changed;
};

struct tree {
	VEC(struct node) nodes; /* by name */
	byte_vec bytes;		/* which they point into */
};

static inline bool identity_equals(struct identity one, struct identity other)
{
	return one.inode == other.inode && one.born == other.born;
}

static inline bool node_has_tree(const struct node *node)
{
	return S_ISDIR(node->mode) && !node->omission;
}

/* Fills in all but the texts and the content. Returns a negative errno, and ENOENT as no mode. */
int node_stat(int directory, const char *name, struct node *node, bool *is_mount);
/* Whether, going by size and time, it is the same file with the same bytes. */
bool node_looks_unchanged(const struct node *old, const struct node *now);
/* Whether they have the same type, mode and bytes. What directories hold is not compared. */
bool node_equals(const struct store *store, const struct node *one, const struct node *other);

void node_encode(const struct node *node, byte_vec *out);
void node_decode(struct wire *in, struct node *node);

/* Decodes its own bytes. Names are checked, since they become paths. */
bool tree_decode(struct tree *tree);
/* An empty one, unless @node has a tree. Release it even on failure. */
int tree_load(const struct store *store, const struct node *node, struct tree *tree, char **error);
/* Never NULL. */
const struct node *tree_find(const struct tree *tree, const char *name);
void tree_release(struct tree *tree);

#endif
