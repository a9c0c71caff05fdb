// SPDX-License-Identifier: GPL-2.0
/*
 * The native path walk. It only makes "yes" fast: for anything unusual it grants nothing, and the
 * BPF programs then walk the path themselves and have the last word.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/nsproxy.h>
#include <linux/sched.h>

#include "automaton.h"
#include "walk.h"

/* Bounded by the stack. */
#define MAX_COMPONENTS 64

struct mount_layout cordon_mount_layout __read_mostly;

static void *mount_field(const struct vfsmount *mnt, int offset)
{
	return READ_ONCE(*(void *const *)((const char *)mnt + offset));
}

static struct vfsmount *mount_parent(const struct vfsmount *mnt)
{
	return mount_field(mnt, cordon_mount_layout.parent) - cordon_mount_layout.start;
}

/* Whether a name on this mount means just what its bytes say. */
static bool mount_is_plain(const struct vfsmount *mnt)
{
#if IS_ENABLED(CONFIG_UNICODE)
	if (mnt->mnt_sb->s_encoding)
		return false;
#endif
	return mnt->mnt_sb->s_magic != PROC_SUPER_MAGIC &&
	       !(mnt->mnt_root->d_flags & DCACHE_OP_HASH);
}

/* Gathers the names up to the root of the caller's namespace. Returns their end, or NULL. */
static const u8 **collect_names(struct vfsmount *mnt, struct dentry *dentry, const u8 **names)
{
	const u8 **limit = names + MAX_COMPONENTS;
	u32 length = 0;

	for (;;) {
		struct dentry *root = mnt->mnt_root;
		struct vfsmount *parent;

		if (dentry != root && !mount_is_plain(mnt))
			return NULL;

		/* A dentry that was moved out of a bind mount spins at its top until the limit. */
		for (; dentry != root; dentry = READ_ONCE(dentry->d_parent)) {
			if (names == limit)
				return NULL;
			/* Pairs with the release that publishes a new name. */
			*names++ = smp_load_acquire(&dentry->d_name.name);
			length += READ_ONCE(dentry->d_name.len) + 1;
		}

		parent = mount_parent(mnt);
		if (parent == mnt)
			break;

		/* mount_lock is not exported, but a mount that moves is first detached. */
		smp_rmb();
		dentry = mount_field(mnt, cordon_mount_layout.mountpoint);
		smp_rmb();
		if (dentry == root || parent != mount_parent(mnt))
			return NULL;
		mnt = parent;
	}

	if (length >= CORDON_PATH_MAX ||
	    mount_field(mnt, cordon_mount_layout.namespace) != current->nsproxy->mnt_ns)
		return NULL;
	return names;
}

static noinline unsigned long deferred_step(const u32 *words, u32 state, unsigned long byte)
{
	automaton_step(words, &state, byte);
	return state;
}

/* As automaton_step() for a slash and each byte of @name. Most of an open's cost is here. */
static __always_inline unsigned long match_name(const u32 *words, unsigned long state,
						const u8 *name)
{
	/* During a rename the length may be another name's, but there is always a NUL. */
	for (unsigned long byte = '/'; byte; byte = READ_ONCE(*name), name++) {
		const u32 *row = words + state;
		unsigned long word = row[1 + byte];

		if ((u8)word != (u8)byte) {
			word = row[1];
			if (!word)
				break;
			if (unlikely(word & AUTOMATON_DEFER)) {
				state = deferred_step(words, state, byte);
				continue;
			}
		}
		state = word >> AUTOMATON_STATE_SHIFT;
	}
	return state;
}

static u32 match_names(const u32 *words, u32 state, const u8 **names, const u8 **end)
{
	unsigned long at = state & (CORDON_POOL_WORDS - 1);

	while (end != names)
		at = match_name(words, at, *--end);
	return automaton_verdict(words, at) & CORDON_ALL_RIGHTS;
}

/* The rights that every cell of @label grants on a path, or none if in doubt. */
u32 cordon_walk_rights(struct vfsmount *mnt, struct dentry *dentry,
		       const struct cordon_label *label, const struct cordon_cells *cells,
		       const struct cordon_pool *pool)
{
	const u8 *names[MAX_COMPONENTS] __uninitialized;
	const struct cordon_cell *slots = (const void *)cells;
	u32 rights = CORDON_ALL_RIGHTS;
	unsigned int sequence;
	const u8 **end;

	/* An exiting task has no namespace left. */
	if (unlikely(!current->nsproxy))
		return 0;

	rcu_read_lock();
	sequence = raw_seqcount_begin(&rename_lock.seqcount);
	end = collect_names(mnt, dentry, names);

	for (int i = 0; end && i < CORDON_LABEL_CELLS && label->cells[i]; i++) {
		const struct cordon_cell *cell = &slots[label->cells[i] & CORDON_SLOT_MASK];
		u32 flags = READ_ONCE(cell->flags) & (CORDON_CELL_OPEN | CORDON_CELL_VERBOSE);

		if (likely(!flags))
			rights &= match_names(pool->words, READ_ONCE(cell->entries), names, end);
		else if (flags & CORDON_CELL_VERBOSE)
			rights = 0; /* BPF has to record it */
	}

	if (!end || read_seqretry(&rename_lock, sequence))
		rights = 0;
	rcu_read_unlock();
	return rights;
}
