/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_FILESYSTEMS_H
#define CORDON_FILESYSTEMS_H

#include <linux/magic.h>
#include <stdbool.h>

/* Filesystems that <linux/magic.h> leaves out. */
#define MQUEUE_MAGIC	 0x19800202
#define CONFIGFS_MAGIC	 0x62656570
#define FUSE_CTL_MAGIC	 0x65735543
#define NFSD_MAGIC	 0x6e667364
#define RPC_PIPEFS_MAGIC 0x67596969

/* The filesystems in which a write changes the kernel and not a file. */
static inline bool is_kernel_fs(unsigned int magic)
{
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

#endif
