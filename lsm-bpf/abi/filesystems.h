/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_ABI_FILESYSTEMS_H
#define CORDON_ABI_FILESYSTEMS_H

#include <linux/magic.h>
#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

/* In BPF, calls nest only 8 deep. */
#define FS_INLINE static inline __attribute__((always_inline))

/* Filesystems that <linux/magic.h> leaves out. */
#define MQUEUE_MAGIC	 0x19800202
#define CONFIGFS_MAGIC	 0x62656570
#define FUSE_CTL_MAGIC	 0x65735543
#define NFSD_MAGIC	 0x6e667364
#define RPC_PIPEFS_MAGIC 0x67596969
#define BCACHEFS_MAGIC	 0xca451a4e

/* The start of XFS's own superblock, which is first in its s_fs_info and has the disk's layout. */
struct xfs_start {
	__u32 magic;
	__u8 geometry[96];
	__u16 version;
};

#define XFS_VERSION_ASCII_CI 0x4000

FS_INLINE bool xfs_keeps_case(__u32 magic, __u16 version)
{
	return magic == XFS_SUPER_MAGIC && !(version & XFS_VERSION_ASCII_CI);
}

/* Asked first, which spares these the searches below. */
FS_INLINE bool fs_is_usual(unsigned int magic)
{
	return __builtin_expect(magic == TMPFS_MAGIC || magic == EXT4_SUPER_MAGIC, 1);
}

/* The filesystems in which a write changes the kernel and not a file. */
FS_INLINE bool is_kernel_fs(unsigned int magic)
{
	if (fs_is_usual(magic))
		return false;
	switch (magic) {
	case PROC_SUPER_MAGIC:
	case SYSFS_MAGIC:
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case RDTGROUP_SUPER_MAGIC:
	case BPF_FS_MAGIC:
	case DEBUGFS_MAGIC:
	case TRACEFS_MAGIC:
	case SECURITYFS_MAGIC:
	case SELINUX_MAGIC:
	case SMACK_MAGIC:
	case AAFS_MAGIC:
	case PSTOREFS_MAGIC:
	case EFIVARFS_MAGIC:
	case BINFMTFS_MAGIC:
	case XENFS_SUPER_MAGIC:
	case MQUEUE_MAGIC:
	case CONFIGFS_MAGIC:
	case FUSE_CTL_MAGIC:
	case NFSD_MAGIC:
	case RPC_PIPEFS_MAGIC:
		return true;
	}
	return false;
}

/*
 * The filesystems in which a name means just what its bytes say, but for directories that are
 * marked otherwise, and for xfs_keeps_case(). Any other may have a server behind it that does not.
 */
FS_INLINE bool fs_keeps_case(unsigned int magic)
{
	if (fs_is_usual(magic))
		return true;
	switch (magic) {
	case BTRFS_SUPER_MAGIC:
	case F2FS_SUPER_MAGIC:
	case BCACHEFS_MAGIC:
	case RAMFS_MAGIC:
	case HUGETLBFS_MAGIC:
	case OVERLAYFS_SUPER_MAGIC:
	case SQUASHFS_MAGIC:
	case EROFS_SUPER_MAGIC_V1:
	case DEVPTS_SUPER_MAGIC:
	case AUTOFS_SUPER_MAGIC:
	case NSFS_MAGIC:
		return true;
	}
	return is_kernel_fs(magic) && magic != EFIVARFS_MAGIC;
}

/* Where more than the automaton decides, so that no fast path can. */
FS_INLINE bool fs_has_own_rules(unsigned int magic)
{
	return magic == PROC_SUPER_MAGIC || magic == BPF_FS_MAGIC;
}

#endif
