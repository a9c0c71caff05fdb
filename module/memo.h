/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each processor remembers where a few directories' paths took a cell's automaton, so that opening
 * a file costs one name at any depth.
 *
 * A memo holds no reference, and nothing ever clears it. It is believed only while all that could
 * make it wrong stands still: renames, mounts, the cell's rules, and RCU, since a dentry or a mount
 * is reused only after a grace period.
 */
#ifndef CORDON_MEMO_H
#define CORDON_MEMO_H

#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>

#include "compat.h"

#define MEMO_BITS 6
/* Far too short for the count of renames to wrap. */
#define MEMO_LIFETIME HZ

/* A directory, at a moment. Both counts are read before its path is. */
struct location {
	struct vfsmount *mnt;
	struct dentry *directory;
	u64 mount_changes;
	unsigned int renames;
};

#define KEEPS_CASE (~0U)

struct progress {
	u32 state;
	u32 length; /* of the path */
	u32 folded; /* the state after its folded spelling, or KEEPS_CASE */
};

struct memo {
	struct location location;
	u64 generation;
	unsigned long expires;
	struct rcu_gp_seq grace;
	struct progress progress;
};

struct memos {
	struct memo slots[1 << MEMO_BITS];
};

static inline struct memo *memo_slot(struct memos *memos, const struct location *location,
				     u64 generation)
{
	/* The cells of one label are near in generation, and so keep out of each other's way. */
	return &memos->slots[(hash_ptr(location->directory, MEMO_BITS) + generation) %
			     (1 << MEMO_BITS)];
}

static __always_inline bool memo_recall(struct memos __percpu *memos,
					const struct location *location, u64 generation,
					struct progress *progress)
{
	struct memo *memo = memo_slot(get_cpu_ptr(memos), location, generation);
	bool holds = memo->location.directory == location->directory &&
		     memo->location.mnt == location->mnt &&
		     memo->location.mount_changes == location->mount_changes &&
		     memo->location.renames == location->renames &&
		     memo->generation == generation && time_before(jiffies, memo->expires) &&
		     !poll_state_synchronize_rcu_full(&memo->grace);

	*progress = memo->progress;
	put_cpu_ptr(memos);
	return holds;
}

static inline void memo_note(struct memos __percpu *memos, const struct location *location,
			     u64 generation, const struct progress *progress)
{
	struct memo *memo = memo_slot(get_cpu_ptr(memos), location, generation);

	memo->location = *location;
	memo->generation = generation;
	memo->expires = jiffies + MEMO_LIFETIME;
	memo->progress = *progress;
	get_state_synchronize_rcu_full(&memo->grace);
	put_cpu_ptr(memos);
}

#endif
