// SPDX-License-Identifier: GPL-2.0
/*
 * The module's path walk. It only makes "yes" fast: for anything unusual it grants nothing, and the
 * BPF programs then walk the path themselves and have the last word.
 */
#include <linux/ctype.h>
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "abi/automaton.h"
#include "abi/filesystems.h"
#include "memo.h"
#include "walk.h"

/* Bounded by the stack. */
#define MAX_COMPONENTS 64

struct mount_layout cordon_mount_layout __read_mostly;
static struct memos __percpu *memos __read_mostly;
static const struct mnt_namespace *host_mounts __read_mostly;

static void *mount_field(const struct vfsmount *mnt, int offset)
{
	return READ_ONCE(*(void *const *)((const char *)mnt + offset));
}

static struct vfsmount *mount_parent(const struct vfsmount *mnt)
{
	return mount_field(mnt, cordon_mount_layout.parent) - cordon_mount_layout.start;
}

static bool mount_is_ours(const struct vfsmount *mnt)
{
	return mount_field(mnt, cordon_mount_layout.namespace) == current->nsproxy->mnt_ns;
}

static u64 mount_changes(const struct mnt_namespace *namespace)
{
	/* Pairs with mount_lock, under which the count is raised once a mount has moved. */
	return smp_load_acquire((const u64 *)((const char *)namespace + cordon_mount_layout.event));
}

/* Whether a name on this mount may mean more than its bytes say. */
static bool mount_may_fold(const struct vfsmount *mnt)
{
	const struct super_block *sb = mnt->mnt_sb;
	const struct xfs_start *xfs = sb->s_fs_info;

#if IS_ENABLED(CONFIG_UNICODE)
	if (sb->s_encoding)
		return true;
#endif
	if (sb->s_magic == XFS_SUPER_MAGIC)
		return !xfs_keeps_case(xfs->magic, xfs->version);
	return !fs_keeps_case(sb->s_magic);
}

/* Gathers the names up to the root of the caller's namespace. Returns their end, or NULL. */
static const u8 **collect_names(struct vfsmount *mnt, struct dentry *dentry, const u8 **names,
				u32 *total, bool *may_fold)
{
	const u8 **limit = names + MAX_COMPONENTS;
	u32 length = 0;

	for (;;) {
		struct dentry *root = mnt->mnt_root;
		struct vfsmount *parent;

		if (fs_has_own_rules(mnt->mnt_sb->s_magic))
			return NULL;
		*may_fold |= mount_may_fold(mnt);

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

	*total = length;
	return mount_is_ours(mnt) ? names : NULL;
}

/* Returns the state after a slash and @name. Most of an open's cost is here. */
static __always_inline unsigned long match_name(const u32 *words, unsigned long state,
						const u8 *name)
{
	/* During a rename the length may be another name's, but there is always a NUL. */
	for (unsigned long byte = '/'; byte; byte = READ_ONCE(*name), name++) {
		if (!automaton_advance(words, &state, byte))
			break;
	}
	return state;
}

/* The same in lower case. A name that judge/casefold.h would change in any other way gets state 0.
 */
static noinline u32 match_folded_name(const u32 *words, unsigned long state, const u8 *name)
{
	bool moves = true;
	u8 last = 0;

	for (u8 byte = '/'; byte; byte = READ_ONCE(*name), name++) {
		if (!isascii(byte))
			return 0;
		moves = moves && automaton_advance(words, &state, tolower(byte));
		last = byte;
	}
	return last == '.' || last == ' ' ? 0 : state;
}

/* Runs a directory's whole path. If in doubt, it ends in the state that allows nothing. */
static noinline void match_location(const struct location *location, const u32 *words,
				    const struct cordon_cell *cell, u64 generation,
				    struct progress *progress)
{
	const u8 *names[MAX_COMPONENTS] __uninitialized;
	u64 entries = READ_ONCE(cell->entries);
	unsigned long state = entries & (CORDON_POOL_WORDS - 1);
	bool may_fold = false;
	const u8 **end = collect_names(location->mnt, location->directory, names, &progress->length,
				       &may_fold);

	progress->state = 0;
	progress->folded = may_fold ? entries >> 32 & (CORDON_POOL_WORDS - 1) : KEEPS_CASE;
	if (!end)
		return;
	while (end-- != names) {
		state = match_name(words, state, *end);
		if (may_fold)
			progress->folded = match_folded_name(words, progress->folded, *end);
	}
	progress->state = state;
	memo_note(memos, location, generation, progress);
}

static __always_inline u32 cell_verdict(const struct location *location,
					const struct dentry *dentry, const u32 *words,
					const struct cordon_cell *cell)
{
	/* Pairs with the daemon, which changes this after the start state. */
	u64 generation = smp_load_acquire(&cell->generation);
	struct progress at;
	u32 verdict;

	if (!memo_recall(memos, location, generation, &at))
		match_location(location, words, cell, generation, &at);
	if (dentry != location->directory) {
		const u8 *name = smp_load_acquire(&dentry->d_name.name);

		at.state = match_name(words, at.state, name);
		at.length += READ_ONCE(dentry->d_name.len) + 1;
		if (unlikely(at.folded != KEEPS_CASE))
			at.folded = match_folded_name(words, at.folded, name);
	}
	verdict = at.length < CORDON_PATH_MAX ? automaton_sole_verdict(words, at.state) : 0;
	return likely(at.folded == KEEPS_CASE) ? verdict :
						 verdict & automaton_sole_verdict(words, at.folded);
}

/* Whether a cell with these @flags has to know the file's path on the host. */
static bool is_in_sandbox(const struct vfsmount *mnt, u32 flags)
{
	if (current->nsproxy->mnt_ns == host_mounts)
		return false;
	if (flags & CORDON_CELL_OF_HOST)
		return true;
	/* What is mounted on the root is the image, which needs no guarding. */
	for (const struct vfsmount *parent; (parent = mount_parent(mnt)) != mnt; mnt = parent) {
		if (mount_field(mnt, cordon_mount_layout.mountpoint) != parent->mnt_root)
			return true;
	}
	return false;
}

/* The bits that the verdicts of all cells of @label have for a path, or none if in doubt. */
u32 cordon_walk_verdict(struct vfsmount *mnt, struct dentry *dentry,
			const struct cordon_label *label, const struct cordon_cells *cells,
			const struct cordon_pool *pool)
{
	const struct cordon_cell *slots = (const void *)cells;
	u32 verdict = ~0U;
	struct location location;

	/* An exiting task has no namespace left. */
	if (unlikely(!current->nsproxy || !mount_is_ours(mnt)))
		return 0;

	rcu_read_lock();
	location.renames = raw_seqcount_begin(&rename_lock.seqcount);
	location.mount_changes = mount_changes(current->nsproxy->mnt_ns);
	location.mnt = mnt;
	location.directory = dentry == mnt->mnt_root ? dentry : READ_ONCE(dentry->d_parent);

	for (int i = 0; i < CORDON_LABEL_CELLS && label->cells[i]; i++) {
		const struct cordon_cell *cell = &slots[label->cells[i] & CORDON_SLOT_MASK];
		u32 flags = READ_ONCE(cell->flags) &
			    (CORDON_CELL_OPEN | CORDON_CELL_VERBOSE | CORDON_CELL_SEES_HOST);

		if (unlikely(flags)) {
			if (flags & CORDON_CELL_VERBOSE)
				verdict = 0; /* BPF has to record it */
			if (flags & ~CORDON_CELL_SEES_HOST)
				continue;
			if (is_in_sandbox(mnt, flags)) {
				verdict = VERDICT_IN_SANDBOX;
				break;
			}
		}
		verdict &= cell_verdict(&location, dentry, pool->words, cell);
	}

	if (read_seqretry(&rename_lock, location.renames))
		verdict = 0;
	rcu_read_unlock();
	return verdict;
}

int cordon_walk_init(void)
{
	host_mounts = init_pid_ns.child_reaper->nsproxy->mnt_ns;
	memos = alloc_percpu(struct memos);
	return memos ? 0 : -ENOMEM;
}

void cordon_walk_exit(void)
{
	free_percpu(memos);
}
