// SPDX-License-Identifier: GPL-2.0
/*
 * The fast "yes" where there is no module, and in a sandbox. It runs the automata over the
 * dentries' names in place, and for anything unusual it grants nothing, so that the full walk
 * decides.
 *
 * It writes only to its stack and to this processor's memos.
 */
#include "core/memo.h"
#include "file/file.h"

/* As many as the stack has room for. */
#define CHAIN_LENGTH 16
/* The names are not measured unless so many of them could make too long a path. */
#define ROOM	    (CORDON_PATH_MAX - (NAME_MAX + 2))
#define SHORT_CHAIN (ROOM / (NAME_MAX + 2))
#define SHORT_NAME  (ROOM / CHAIN_LENGTH - 2)
/* Few names are longer. */
#define NAME_WORDS 12

/* The dentries of a directory's path, from its last name up. */
struct chain {
	u32 count;
	u32 sequences; /* the sum of their counts, each of which only grows */
	u64 dentries[CHAIN_LENGTH];
};

static __always_inline bool mount_is_plain(struct mount *mount)
{
	struct super_block *sb = load(mount, mnt.mnt_sb);
	u32 magic = load(sb, s_magic);

	if (bpf_core_field_exists(sb->s_encoding) && load(sb, s_encoding))
		return false;
	return magic == XFS_SUPER_MAGIC ? folding_of(sb) == FOLDS_NOWHERE :
					  fs_keeps_case(magic) && !fs_has_own_rules(magic);
}

/* Adds the dentries beneath the mount's root. Returns whether they fit, and mean what they say. */
__noinline int chain_extend(struct chain *chain, u64 mount, u64 address)
{
	struct dentry *root = load((struct mount *)mount, mnt.mnt_root), *dentry = (void *)address;
	u64 count;
	u32 sum;

	if (!chain || !mount_is_plain((void *)mount))
		return false;
	sum = chain->sequences;
	/* One that was moved out of a bind mount spins at its top until the limit. */
	for (count = chain->count; dentry != root; count++) {
		barrier_var(count);
		if (count >= CHAIN_LENGTH)
			return false;
		chain->dentries[count] = (u64)dentry;
		/* An odd count, of a rename under way, then never adds up. */
		sum += load(dentry, d_seq.seqcount.sequence) & ~1U;
		read_barrier();
		dentry = load(dentry, d_parent);
	}
	chain->count = count;
	chain->sequences = sum;
	return true;
}

/* Returns whether the chain reaches the root of the caller's namespace. */
__noinline int chain_collect(struct chain *chain, u64 vfsmount, u64 dentry, u64 namespace)
{
	struct mount *mount = outer(vfsmount, struct mount, mnt);

	for (int crossed = 0; crossed < CHAIN_LENGTH; crossed++) {
		struct mount *parent;

		if (!chain_extend(chain, (u64)mount, dentry))
			return false;
		parent = load(mount, mnt_parent);
		if (parent == mount)
			return (u64)load(mount, mnt_ns) == namespace;

		/* A mount that moves is first detached, and so lies on its own root. */
		read_barrier();
		dentry = (u64)load(mount, mnt_mountpoint);
		read_barrier();
		if (dentry == (u64)load(mount, mnt.mnt_root) || parent != load(mount, mnt_parent))
			return false;
		mount = parent;
	}
	return false;
}

__noinline int match_deferred(struct cordon_pool *tables, u32 from, u32 byte)
{
	if (!tables)
		return 0;
	automaton_step(tables->words, &from, byte);
	return (int)from;
}

/* This is unrolled for each byte of a word, so the rare loop over rows is left to a call. */
static __always_inline bool match_step(struct cordon_pool *tables, u64 *at, u64 byte)
{
	unsigned long word;
	enum automaton_move move = automaton_read_row(tables->words, *at, byte, &word);

	if (move == AUTOMATON_STAYS)
		return false;
	if (move == AUTOMATON_DEFERS)
		word = (u32)match_deferred(tables, *at, byte) << AUTOMATON_STATE_SHIFT;
	*at = word >> AUTOMATON_STATE_SHIFT;
	return true;
}

/* Returns the state after a slash and the name. Names are aligned, and padded to whole words. */
__noinline int match_name(struct cordon_pool *tables, u64 from, u64 name)
{
	u64 at = from & (CORDON_POOL_WORDS - 1);

	if (!tables)
		return 0;
	if (!match_step(tables, &at, '/'))
		return (int)at;
#pragma nounroll
	for (int i = 0; i < NAME_WORDS; i++) {
		u64 bytes = load_bytes(name + i * sizeof(u64), sizeof(u64));

		/* No name is empty, so it could not be read. */
		if (!i && !bytes)
			return 0;
#pragma unroll
		for (unsigned int byte = 0; byte < sizeof(u64); byte++, bytes >>= 8) {
			if (!(u8)bytes || !match_step(tables, &at, (u8)bytes))
				return (int)at;
		}
	}
	return 0;
}

/* If no dentry has moved since the climb, all the names held at its end. Returns the state. */
__noinline int match_chain(struct chain *chain, u32 at)
{
	struct cordon_pool *tables = singleton(&pool);
	u32 sum = 0, count;

	if (!chain || chain->count > CHAIN_LENGTH)
		return 0;
	count = chain->count;
	for (u64 i = count - 1ULL; i < CHAIN_LENGTH; i--) {
		struct dentry *dentry;

		barrier_var(i);
		dentry = (void *)chain->dentries[i];
		if (count > SHORT_CHAIN && load(dentry, d_name.len) > SHORT_NAME)
			return 0;
		at = match_name(tables, at, (u64)load(dentry, d_name.name));
		read_barrier();
		sum += load(dentry, d_seq.seqcount.sequence);
	}
	return sum == chain->sequences ? (int)at : 0;
}

/* With a slot: run the directory's path on the host, and that after CORDON_HOST_PREFIX. */
#define ON_HOST	     (1U << 30)
#define AFTER_PREFIX (1U << 31)
/* In place of a state. */
#define IN_OWN_MOUNT CORDON_POOL_WORDS

__noinline int match_prefix(u32 at)
{
	struct cordon_pool *tables = singleton(&pool);

	for (unsigned int i = 0; i < sizeof(CORDON_HOST_PREFIX) - 1; i++)
		at = match_deferred(tables, at, CORDON_HOST_PREFIX[i]);
	return (int)at;
}

/* Runs a directory's whole path. If in doubt, it ends in the state that allows nothing. */
__noinline int match_location(const struct location *location, u64 generation, u32 slot)
{
	struct chain chain = {};
	u64 vfsmount;
	int at = 0;

	if (!location)
		return 0;
	/* The daemon changes the generation after the start state. */
	read_barrier();
	vfsmount = slot & ON_HOST ? sole_mount_on_host(location->vfsmount, location->directory,
						       slot & AFTER_PREFIX) :
				    location->vfsmount;
	if (vfsmount == MOUNT_OF_SANDBOX)
		at = IN_OWN_MOUNT;
	else if (vfsmount && chain_collect(&chain, vfsmount, location->directory,
					   slot & ON_HOST ? host.mounts : location->namespace))
		at = match_chain(&chain, slot & AFTER_PREFIX ?
						 match_prefix(cell_at(slot)->entries) :
						 cell_at(slot)->entries);
	/* A memo holds only if no count has changed since the stamp, and so covers the walk too. */
	memo_note(location, generation, at);
	return at;
}

static __always_inline u32 view_verdict(struct cordon_pool *tables, struct location *location,
					u64 name, u32 slot, u64 generation)
{
	u32 at;

	if (!memo_recall(location, generation, &at))
		at = match_location(location, generation, slot);
	if (at == IN_OWN_MOUNT)
		return slot & AFTER_PREFIX ? ~0U : cell_at(slot)->sandbox_rights;
	return automaton_sole_verdict(tables->words, name ? match_name(tables, at, name) : at);
}

/* What all cells' verdicts have for @name in a directory, or with no name for the directory. */
__noinline int location_verdict(const struct cordon_label *label, struct location *location,
				u64 name)
{
	struct cordon_pool *tables = singleton(&pool);
	u32 verdict = ~0U;

	if (!tables || !label || !location)
		return 0;
	location_stamp(location);
	for_each_cell(i, slot, label) {
		u32 flags = cell_at(slot)->flags &
			    (CORDON_CELL_VERBOSE | CORDON_CELL_OPEN | CORDON_CELL_SEES_HOST);

		/* The full walk has to record it. */
		if (flags & CORDON_CELL_VERBOSE)
			return 0;
		if (flags & CORDON_CELL_OPEN)
			continue;
		if (flags && location->namespace != host.mounts) {
			if (flags & CORDON_CELL_GUARDS)
				verdict &= view_verdict(tables, location, name,
							slot | ON_HOST | AFTER_PREFIX,
							~cell_at(slot)->generation) |
					   ~CORDON_ALL_RIGHTS;
			slot |= flags & CORDON_CELL_OF_HOST ? ON_HOST : 0;
		}
		verdict &= view_verdict(tables, location, name, slot, cell_at(slot)->generation);
	}
	return (int)verdict;
}

/*
 * For a hook whose mount is only a note, and so must not reach the module. The caller has the
 * inode's lock, but not every kernel takes that for a rename, so the dentry may still move.
 */
__noinline int fast_path_allows_change(const struct cordon_label *label, u64 vfsmount, u64 address)
{
	struct dentry *dentry = (void *)address;
	u32 sequence = load(dentry, d_seq.seqcount.sequence) & ~1U, verdict;
	struct location location = { vfsmount, 0, current_mounts() };

	read_barrier();
	location.directory = (u64)load(dentry, d_parent);
	if (dentry == load((struct vfsmount *)vfsmount, mnt_root) ||
	    is_kernel_fs(load(load(dentry, d_sb), s_magic)))
		return false;
	verdict = location_verdict(label, &location, (u64)load(dentry, d_name.name));
	read_barrier();
	return verdict & CORDON_RIGHT(WRITE) && load(dentry, d_seq.seqcount.sequence) == sequence;
}

/* The loader runs this once. */
SEC("syscall")
int find_locks(void *context)
{
	char rename_lock[] = "rename_lock", mount_lock[] = "mount_lock";

	bpf_kallsyms_lookup_name(rename_lock, sizeof(rename_lock), 0, &path_changes.rename_lock);
	bpf_kallsyms_lookup_name(mount_lock, sizeof(mount_lock), 0, &path_changes.mount_lock);
	return 0;
}
