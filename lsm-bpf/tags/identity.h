/* SPDX-License-Identifier: GPL-2.0 */
/* What tells one file from every other, for as long as its filesystem is mounted. */
#ifndef CORDON_TAGS_IDENTITY_H
#define CORDON_TAGS_IDENTITY_H

#include "abi/filesystems.h"
#include "abi/inode.h"
#include "core/label.h"

static __always_inline u64 inode_of(u64 dentry)
{
	return dentry ? (u64)load((struct dentry *)dentry, d_inode) : 0;
}

static __always_inline u64 inode_of_descriptor(u64 fd)
{
	struct fdtable *table = peek(current_task(), files, fdt);

	if (fd >= peek(table, max_fds))
		return 0;
	return (u64)peek((struct file *)peek_word(peek(table, fd) + fd), f_inode);
}

/* Its subvolume on Btrfs, or 0. */
static __always_inline u64 volume_of(struct inode *inode)
{
	if (load(load(inode, i_sb), s_magic) != BTRFS_SUPER_MAGIC)
		return 0;
	if (!state.btrfs_root_offset)
		return 0;
	return peek_word((void *)peek_word((void *)inode + state.btrfs_root_offset) +
			 state.btrfs_id_offset);
}

/* Until the daemon has looked at Btrfs's types, its files' identities may still change. */
static __always_inline bool has_identities(struct super_block *sb)
{
	return peek(sb, s_magic) != BTRFS_SUPER_MAGIC || state.btrfs_id_offset;
}

/* What stands for a file of overlayfs in its upper layer, or 0. */
static __always_inline u64 upper_inode(struct inode *inode)
{
	if (load(load(inode, i_sb), s_magic) != OVERLAYFS_SUPER_MAGIC)
		return 0;
	/* In struct ovl_inode, the upper dentry comes right after the inode. */
	return inode_of(peek_word((void *)inode + bpf_core_type_size(struct inode)));
}

/*
 * As stat() would tell it. Btrfs uses no number twice in a subvolume, and its generations tell
 * nothing apart.
 */
static __always_inline void identify_as_seen(struct cordon_inode *key, u64 address)
{
	struct inode *inode = (void *)address;

	key->number = load(inode, i_ino);
	key->device = load(load(inode, i_sb), s_dev);
	key->generation = volume_of(inode) ?: load(inode, i_generation);
}

/*
 * Overlayfs has no generations, and passes on the numbers of all its layers. So a file is known by
 * its upper inode, unless it has a lower one's number, which outlasts the copying up.
 */
static __always_inline void inode_identify(struct cordon_inode *key, u64 address)
{
	struct inode *inode = (void *)address, *upper = address ? (void *)upper_inode(inode) : NULL;

	*key = (struct cordon_inode){};
	if (upper && (load(upper, i_ino) == load(inode, i_ino) || S_ISDIR(peek(upper, i_mode))))
		address = (u64)upper;
	if (address)
		identify_as_seen(key, address);
}

static __always_inline bool inodes_are_same(const struct cordon_inode *one,
					    const struct cordon_inode *other)
{
	return one->number == other->number && one->device == other->device &&
	       one->generation == other->generation;
}

struct users {
	int readers;
	int writers;
};

int inode_find_key(struct cordon_inode *key, u64 inode);
/* Those who have it open or mapped. The counts are raised before a hook is called. */
int inode_count_users(struct users *users, u64 inode);

static __always_inline void *inode_lookup(void *map, u64 inode)
{
	struct cordon_inode key = {};

	inode_find_key(&key, inode);
	return bpf_map_lookup_elem(map, &key);
}

static __always_inline bool inode_has_writers(u64 inode)
{
	struct users users = {};

	inode_count_users(&users, inode);
	return users.writers > 0;
}

/* Besides the caller, who is about to change it. */
static __always_inline bool inode_has_other_users(u64 inode)
{
	struct users users = {};

	inode_count_users(&users, inode);
	return users.readers > 0 || users.writers > 1;
}

#endif
