/* SPDX-License-Identifier: GPL-2.0 */
/* Through which mounts the host has a file that was reached in another mount namespace. */
#ifndef CORDON_CORE_MOUNTS_H
#define CORDON_CORE_MOUNTS_H

#include "core/label.h"

#define MAX_HOST_PATHS 16

/* A visit of each of the host's mounts. For those of the file's filesystem, a climb to their root.
 */
struct host_paths {
	u64 dentry;
	u64 mount;
	u64 cursor;  /* of the climb, or 0 */
	u64 changes; /* to the mounts, before the search */
	u32 attempts;
	u32 height;
	u32 cause;
	bool has_seen_children;

	bool holds_a_root; /* a mount has an entry of this directory for its root */
	u32 count;
	u32 nearest; /* the one whose root is the fewest steps above the file */
	u32 least_height;
	u64 vfsmounts[MAX_HOST_PATHS];
};

enum origin {
	ORIGIN_HOST,	/* the paths have been found; there may be none */
	ORIGIN_SANDBOX, /* it was made for the sandbox */
	ORIGIN_PROC,	/* each instance of these two is taken for the host's */
	ORIGIN_SYS,
	ORIGIN_UNKNOWN, /* the paths have a cause */
};

/* That of process 1. It is not pinned, since each build finds it again. */
struct {
	__u64 mounts;
} host SEC(".data.host");

static __always_inline bool is_away_from_host(void)
{
	return state.has_sandboxes && current_mounts() != host.mounts;
}

static __always_inline u64 host_path_at(const struct host_paths *paths, u64 place)
{
	barrier_var(place);
	return paths->vfsmounts[place % MAX_HOST_PATHS];
}

/* Whether it is mounted on the root of its namespace, as an image is. */
int mount_is_on_top(u64 vfsmount);
int origin_at_sight(u64 vfsmount);
int origin_by_search(struct host_paths *paths);
u64 find_mount_to_report(u64 vfsmount, u64 dentry);

/* Inlined, since calls nest only 8 deep. */
static __always_inline enum origin origin_find(struct host_paths *paths, u64 vfsmount, u64 dentry)
{
	paths->count = paths->cause = 0;
	paths->dentry = dentry;
	return origin_at_sight(vfsmount) ?: origin_by_search(paths);
}

/* The mount by which the caller's cells know a file, or 0 if it is not on the host. */
static __always_inline u64 mount_to_report(u64 vfsmount, u64 dentry)
{
	return is_away_from_host() ? find_mount_to_report(vfsmount, dentry) : vfsmount;
}

#endif
