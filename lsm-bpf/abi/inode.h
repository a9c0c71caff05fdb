/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel remembers about single files, for the rights that have a condition (see
 * automaton.h), and how it talks to the daemon and to cordon-review about them.
 */
#ifndef CORDON_ABI_INODE_H
#define CORDON_ABI_INODE_H

#include "abi/core.h"

#define CORDON_MAX_TAGS		  (1 << 16)
#define CORDON_MAX_OWNERSHIPS	  (1 << 17)
#define CORDON_USER_SHARE	  4 /* one user may fill this fraction of either map */
#define CORDON_USER_BUCKETS	  1024
#define CORDON_TAG_FILTER	  (1 << 14)
#define CORDON_WORKSPACE_SET_SIZE 4
#define CORDON_CHANGES_BYTES	  (1 << 20)
#define CORDON_MAX_HELD_NAMES	  (1 << 17)
#define CORDON_NAME_FILTER	  (1 << 12)
#define CORDON_DEVICE_FILTER	  (1 << 10)

/* The distinct workspaces of nested cells, by cordon_workspace.id. It ends at a zero. */
struct cordon_workspace_set {
	__u64 ids[CORDON_WORKSPACE_SET_SIZE];
};

/* In the "ownerships" map: a cell made this entry of a shared directory. */
struct cordon_ownership {
	__u64 unused[11];
	struct cordon_workspace_set owners;
	__u64 uid;
};

enum cordon_tag_kind {
	CORDON_TAG_NONE,
	CORDON_TAG_HELD,    /* only @cell can open it, but for the flags below */
	CORDON_TAG_SAVED,   /* there is a copy, so cells of @workspaces may replace it at @path */
	CORDON_TAG_KNOWN,   /* its bytes are no secret to the cells of @workspaces */
	CORDON_TAG_UNKNOWN, /* the cell whose id is in @path need not ask about that again */
};

#define CORDON_TAG_KIND	    0x07
#define CORDON_TAG_CHECKED  0x08  /* held, and no use waiting for */
#define CORDON_TAG_FOR_GIT  0x10  /* the system's git can read it */
#define CORDON_TAG_SETTLED  0x20  /* its cell has ended: cells can open it, and snapshots copy it */
#define CORDON_TAG_RESTORED 0x40  /* git or undo has put it at a held name */
#define CORDON_TAG_PUBLIC   0x80  /* held or saved, and cells made it, or it is known */
#define CORDON_TAG_VERSION  0x100 /* counts changes of the tag, and opens for writing */

/* In the "tags" map. It stays until its file is deleted. */
struct cordon_tag {
	__u64 state;
	__u64 cell; /* or, once it has been known, the one that may have it open */
	__u64 path;
	__u32 slot;
	__u32 uid;
	struct cordon_workspace_set workspaces;
};

#define CORDON_PATH_HASH_START 0xcbf29ce484222325

static inline __u64 cordon_path_hash_step(__u64 hash, __u8 byte)
{
	return (hash ^ byte) * 0x100000001b3;
}

/* The one value of the "inodes" map. */
struct cordon_inodes {
	/* Tags by the low bits of an inode's number, so that most opens skip the real lookup. */
	__u32 filter[CORDON_TAG_FILTER];
	__u32 tags[CORDON_USER_BUCKETS];
	__u32 ownerships[CORDON_USER_BUCKETS];
	__u64 daemon; /* its task, or 0 while there is none to store a change */
};

/* In the "held_names" map, under the hash of a path: git may have undecided bytes for it. */
struct cordon_held_name {
	__u32 uid;
	__u32 flags; /* for the tag */
};

/* The first bytes of a name, as a number. */
static inline __u64 cordon_name_start(const char *name)
{
	__u64 start = 0;

	for (unsigned int i = 0; i < sizeof(start) - 1 && name[i]; i++)
		start |= (__u64)(__u8)name[i] << 8 * i;
	return start;
}

static inline __u32 cordon_name_bucket(__u64 start)
{
	return (start * 0x9e3779b97f4a7c15 >> 40) % CORDON_NAME_FILTER;
}

/* The one value of the "holds" map. */
struct cordon_holds {
	/* Moves are announced unless these two are equal and there is no open change. */
	__u64 announced;
	__u64 heard;
	__u32 has_open_changes;
	__u32 has_held_names;
	__u8 names[CORDON_NAME_FILTER];	    /* by the start of their last component */
	__u8 devices[CORDON_DEVICE_FILTER]; /* that may have a tag or an owner */
};

enum cordon_change_kind {
	CORDON_CHANGE_MADE,	/* @cell has made, written or removed a held file */
	CORDON_CHANGE_REPLACED, /* it has done that to a saved one */
	/* The rest are requests: @judge needs a tag on this file. */
	CORDON_CHANGE_UNSAVED,
	CORDON_CHANGE_UNKNOWN,
	CORDON_CHANGE_STALE, /* a file of @workspace has lost its tag; there is no path */
	/* And these are not. */
	CORDON_CHANGE_RESTORED, /* see CORDON_TAG_RESTORED */
	CORDON_CHANGE_MOVED,	/* a directory or a held file, by anyone; there are two paths */
};

/* The "changes" ring holds these, each followed by a path. */
struct cordon_change {
	struct cordon_inode inode; /* zeros if there is none yet, or no more */
	__u64 cell;
	__u64 judge; /* the outermost cell whose rule it is */
	__u64 workspace;
	__u32 uid;
	__u32 kind;
};

/*
 * prctl(CORDON_PR_REVIEW, command, ...) fails with CORDON_REPLY less its answer. Unless it says
 * otherwise, that is whether the command worked.
 */
#define CORDON_PR_REVIEW 0x43444e04
#define CORDON_REPLY	 4095
/* The real user of cordon-review, whose effective one is the cell's. */
#define CORDON_REVIEWER_UID 65534

enum cordon_review_command {
	CORDON_REVIEW_IS_OWN, /* fd, workspace; for anyone */
	/* On or off, outside cells: copy settled holds, and have what is put back held again. */
	CORDON_REVIEW_AS_SNAPSHOTTER,
	/* For unconfined root. */
	CORDON_REVIEW_AS_DAEMON,
	CORDON_REVIEW_AS_REVIEWER, /* lets the caller open held files, and give the rest */
	CORDON_REVIEW_WORKSPACE,   /* id: whom the next tags are for */
	CORDON_REVIEW_IS_INODE,	   /* fd, number, generation */
	CORDON_REVIEW_INSPECT,	 /* fd, cell or 0 -> the tag's kind and flags, and CORDON_FOUND_* */
	CORDON_REVIEW_TAG,	 /* fd, kind, path or cell; fails if it has changed since INSPECT */
	CORDON_REVIEW_GUARD,	 /* on or off: replace and remove only what is held or saved */
	CORDON_REVIEW_HOLD_LIKE, /* fd, and that of a held directory: for the same cell */
	CORDON_REVIEW_PUBLISH, /* fd; as TAG, but it only adds CORDON_TAG_PUBLIC, which TAG keeps */
};

#define CORDON_FOUND_FOREIGN 0x100 /* another cell holds it, and still lives */
#define CORDON_FOUND_NO_ROOM 0x200
#define CORDON_FOUND_WRITER  0x400

#endif
