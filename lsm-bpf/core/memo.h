/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each processor remembers where some directories' paths took a cell's automaton, so that an open
 * without the module, or in a sandbox, costs one name at any depth.
 *
 * A memo holds no reference, and nothing clears it. It is believed only while all that could make
 * it wrong stands still: renames, mounts, the cell's rules, and the dentry's being the same
 * directory.
 */
#ifndef CORDON_CORE_MEMO_H
#define CORDON_CORE_MEMO_H

#include "core/label.h"

#define MEMO_BITS 12
/* In jiffies. Far too short for a count to wrap. */
#define MEMO_LIFETIME 1000

/* A directory, at a moment. The counts are read before its path is. */
struct location {
	u64 vfsmount;
	u64 directory;
	u64 namespace; /* the caller's */
	u32 renames;
	u32 mounts;
	u32 births;
};

struct memo {
	u32 version; /* odd while it is written, since a program can be preempted */
	u32 state;
	u64 generation;
	u64 expires;
	struct location location;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1 << MEMO_BITS);
	__type(key, u32);
	__type(value, struct memo);
} memos SEC(".maps");

/* Tells whether a memo is still good. It is not pinned, so each build has its own. */
struct {
	/* Where the kernel counts renames and mounts. If it hides that, there are no memos. */
	__u64 rename_lock;
	__u64 mount_lock;
	bool counts_births; /* the hook that does so is attached */
	/* How often a dentry has become a directory, by a hash of its address. */
	__u32 births[1 << MEMO_BITS] __attribute__((aligned(64)));
} path_changes SEC(".data.path_changes");

static __always_inline u32 hash_address(u64 address)
{
	return (u32)address * 0x9e3779b1 >> (32 - MEMO_BITS);
}

static __always_inline void memo_note_birth(struct dentry *dentry, struct inode *inode)
{
	if (WITH_MODULE && !state.has_sandboxes)
		return;
	if (!path_changes.counts_births)
		path_changes.counts_births = path_changes.rename_lock && path_changes.mount_lock;
	if (inode && S_ISDIR(inode->i_mode))
		__sync_fetch_and_add(&path_changes.births[hash_address(address_of(dentry))], 1);
}

static __always_inline void location_stamp(struct location *location)
{
	location->renames = location->mounts = 1;
	location->births = 0;
	if (path_changes.counts_births) {
		location->renames = load_bytes(path_changes.rename_lock, sizeof(u32));
		location->mounts = load_bytes(path_changes.mount_lock, sizeof(u32));
		location->births = path_changes.births[hash_address(location->directory)];
	}
	read_barrier();
}

static __always_inline struct memo *memo_slot(const struct location *location, u64 generation)
{
	/* The cells of one label are near in generation, and so keep out of each other's way. */
	u32 key = (hash_address(location->directory) + generation) % (1 << MEMO_BITS);

	return bpf_map_lookup_elem(&memos, &key);
}

static __always_inline bool memo_recall(const struct location *location, u64 generation, u32 *found)
{
	struct memo *memo = memo_slot(location, generation);
	u32 version = memo ? *(volatile u32 *)&memo->version : 0;

	barrier();
	if (!memo || memo->location.directory != location->directory ||
	    memo->location.vfsmount != location->vfsmount ||
	    memo->location.namespace != location->namespace ||
	    memo->location.renames != location->renames ||
	    memo->location.mounts != location->mounts ||
	    memo->location.births != location->births || memo->generation != generation ||
	    memo->expires < bpf_jiffies64())
		return false;
	*found = memo->state;
	barrier();
	return *(volatile u32 *)&memo->version == (version & ~1U);
}

static __always_inline void memo_note(const struct location *location, u64 generation, u32 found)
{
	struct memo *memo = memo_slot(location, generation);
	u32 version = memo ? memo->version & ~1U : 0;

	/* While a count is odd, a change is under way. */
	if (!memo || (location->renames | location->mounts) & 1 ||
	    __sync_val_compare_and_swap(&memo->version, version, version + 1) != version)
		return;
	memo->location = *location;
	memo->generation = generation;
	memo->expires = bpf_jiffies64() + MEMO_LIFETIME;
	memo->state = found;
	barrier();
	*(volatile u32 *)&memo->version = version + 2;
}

#endif
