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

#define MEMO_BITS 6
/* Far too short for the count of renames to wrap. */
#define MEMO_LIFETIME HZ

/* A directory, at a moment. Both counts are read before its path is. */
struct place {
	struct vfsmount *mnt;
	struct dentry *directory;
	u64 mount_changes;
	unsigned int renames;
};

struct progress {
	u32 state;
	u32 length; /* of the path */
};

struct memo {
	struct place place;
	u64 edition;
	unsigned long expires;
	struct rcu_gp_oldstate grace;
	struct progress progress;
};

struct memos {
	struct memo slots[1 << MEMO_BITS];
};

static inline struct memo *memo_slot(struct memos *memos, const struct place *place, u64 edition)
{
	/* The cells of one label are near in edition, and so keep out of each other's way. */
	return &memos->slots[(hash_ptr(place->directory, MEMO_BITS) + edition) % (1 << MEMO_BITS)];
}

static __always_inline bool memo_recall(struct memos __percpu *memos, const struct place *place,
					u64 edition, struct progress *progress)
{
	struct memo *memo = memo_slot(get_cpu_ptr(memos), place, edition);
	bool holds = memo->place.directory == place->directory && memo->place.mnt == place->mnt &&
		     memo->place.mount_changes == place->mount_changes &&
		     memo->place.renames == place->renames && memo->edition == edition &&
		     time_before(jiffies, memo->expires) &&
		     !poll_state_synchronize_rcu_full(&memo->grace);

	*progress = memo->progress;
	put_cpu_ptr(memos);
	return holds;
}

static inline void memo_note(struct memos __percpu *memos, const struct place *place, u64 edition,
			     struct progress progress)
{
	struct memo *memo = memo_slot(get_cpu_ptr(memos), place, edition);

	memo->place = *place;
	memo->edition = edition;
	memo->expires = jiffies + MEMO_LIFETIME;
	memo->progress = progress;
	get_state_synchronize_rcu_full(&memo->grace);
	put_cpu_ptr(memos);
}

#endif
