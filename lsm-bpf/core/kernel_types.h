/* SPDX-License-Identifier: GPL-2.0 */
/*
 * As much of the kernel's structures as the programs look at. Fields are found by name when they
 * load, so one build serves every kernel.
 */
#ifndef CORDON_CORE_KERNEL_TYPES_H
#define CORDON_CORE_KERNEL_TYPES_H

#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/errno.h>
#include <linux/stat.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

/* BTF has no macros. These have one value in every kernel from 6.1; no other may stand here. */
#define FMODE_READ	  0x1
#define FMODE_WRITE	  0x2
#define FMODE_CREATED	  0x100000
#define OPENED_AS_TMPFILE 0x400000 /* __O_TMPFILE, in f_flags */
#define OPENED_FOR_EXEC	  0x20	   /* __FMODE_EXEC, in f_flags */
#define S_PRIVATE	  (1 << 9)
#define S_CASEFOLD	  (1 << 15)
#define MNT_NS_INTERNAL	  ((void *)-EINVAL)
#define PF_KTHREAD	  0x00200000
#define ERESTARTSYS	  512
#define ENOPARAM	  519
#define SIGKILL		  9
#define SIGCONT		  18
#define SIGSTOP		  19

#define MAJOR(dev) ((dev) >> 20)
#define MINOR(dev) ((dev) & 0xfffff)

/* clang-format off */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct { u32 val; } kuid_t;
typedef struct { u32 val; } kgid_t;
/* clang-format on */

struct list_head {
	struct list_head *next;
};

struct user_namespace {
	int level;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct hlist_head {
	struct hlist_node *first;
};

struct qstr {
	u32 len;
	const unsigned char *name;
};

struct super_block {
	u32 s_dev;
	unsigned long s_magic;
	void *s_fs_info;
	struct unicode_map *s_encoding;
	struct user_namespace *s_user_ns;
	struct file_system_type {
		const char *name;
	} *s_type;
};

struct fs_context {
	struct file_system_type *fs_type;
};

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
};

struct inode {
	u16 i_mode;
	kuid_t i_uid;
	unsigned int i_flags;
	u32 i_rdev;
	struct super_block *i_sb;
	unsigned long i_ino;
	u32 i_generation;
	unsigned int i_nlink;
	struct {
		int counter;
	} i_readcount, i_writecount;
	long long i_size;
	long long i_mtime_sec;
	u32 i_mtime_nsec;
};

struct inode___6_1 {
	struct timespec64 i_mtime;
};

struct inode___6_7 {
	struct timespec64 __i_mtime;
};

struct dentry_operations {
	int (*d_hash)(void);
	char *(*d_dname)(void);
};

struct dentry {
	struct seqcount_spinlock {
		struct seqcount {
			unsigned int sequence;
		} seqcount;
	} d_seq;
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	const struct dentry_operations *d_op;
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
	struct mnt_idmap *mnt_idmap;
};

struct vfsmount___6_1 {
	struct user_namespace *mnt_userns;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct list_head mnt_mounts, mnt_child;
	struct mnt_namespace *mnt_ns;
};

struct mnt_namespace {
	struct mount *root;
	u64 event;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct fown_struct {
	struct pid *pid;
};

struct file {
	unsigned int f_mode;
	unsigned int f_flags;
	struct inode *f_inode;
	struct path f_path;
	struct fown_struct *f_owner;
	void *private_data;
};

struct file___embedded_owner {
	struct fown_struct f_owner;
};

struct xa_node {
	unsigned char shift;
	void *slots[64];
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct idr {
		struct xarray {
			void *xa_head;
		} idr_rt;
	} idr;
};

struct ipc_namespace {
	struct ipc_ids {
		int in_use;
	} ids[3];
	struct ns_common ns;
};

struct kern_ipc_perm {
	int id;
};

struct net {
	struct ns_common ns;
	u64 net_cookie;
	struct user_namespace *user_ns;
};

struct backing_file {
	struct path user_path;
};

struct iattr {
	unsigned int ia_valid;
};

struct vm_area_struct {
	unsigned long vm_flags;
	struct file *vm_file;
};

struct group_info {
	int ngroups;
	kgid_t gid[];
};

struct cred {
	kuid_t uid, suid, euid;
	kgid_t gid, egid;
	struct group_info *group_info;
	struct user_namespace *user_ns;
};

/* A capability set is 64 bits in every kernel, but their type has changed. */
struct cred___sets {
	struct capability_set {
		u64 bits;
	} cap_permitted, cap_effective;
};

struct linux_binprm {
	int argc;
	unsigned long p; /* where the arguments begin, in the new memory */
	const char *filename, *interp;
	struct file *file;
	struct cred *cred;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

enum pid_type {
	PIDTYPE_PID,
	PIDTYPE_TGID,
	PIDTYPE_PGID,
};

struct pid {
	unsigned int level;
	struct hlist_head tasks[1];
	struct upid numbers[];
};

struct proc_inode {
	struct pid *pid;
	struct inode vfs_inode;
};

struct tty_operations;

struct tty_struct {
	int index;
	void *driver_data;
	struct tty_driver {
		int major;
		int minor_start;
		const struct tty_operations *ops;
	} *driver;
	const struct tty_operations *ops;
	struct {
		struct pid *pgrp;
	} ctrl;
};

struct tty_file_private {
	struct tty_struct *tty;
	struct file *file;
};

struct kernfs_node {
	struct kernfs_node *parent;
	const char *name;
	u64 id;
};

struct kernfs_node___rcu {
	struct kernfs_node *__parent;
};

struct task_struct {
	unsigned int flags;
	unsigned long atomic_flags;
	unsigned int in_execve : 1;
	int exit_state;
	int pid;
	int tgid;
	u64 start_time;
	kuid_t loginuid;
	char comm[16];
	struct task_struct *group_leader;
	struct task_struct *real_parent;
	struct pid *thread_pid;
	struct hlist_node pid_links[1];
	const struct cred *cred;
	const struct cred *real_cred;
	struct nsproxy {
		struct mnt_namespace *mnt_ns;
		struct ipc_namespace *ipc_ns;
		struct net *net_ns;
	} *nsproxy;
	struct signal_struct {
		struct {
			int counter;
		} live;
		int nr_threads;
		int group_exit_code;
		struct pid *pids[1];
		struct tty_struct *tty;
	} *signal;
	struct files_struct {
		struct fdtable {
			unsigned int max_fds;
			struct file **fd;
		} *fdt;
	} *files;
	struct fs_struct {
		struct path root, pwd;
	} *fs;
	struct mm_struct {
		struct file *exe_file;
	} *mm;
	u64 self_exec_id;
	struct css_set {
		struct cgroup {
			struct kernfs_node *kn;
		} *dfl_cgrp;
	} *cgroups;
};

struct sock_common {
	u32 skc_daddr;
	u32 skc_rcv_saddr;
	u16 skc_dport;
	u16 skc_num;
	u16 skc_family;
	u8 skc_state;
	u8 skc_reuse : 4;
	u8 skc_reuseport : 1;
	int skc_bound_dev_if;
	struct {
		struct net *net;
	} skc_net;
	struct {
		long long counter;
	} skc_cookie;
	struct in6_addr___words {
		u32 words[4];
	} skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
	struct sock_common __sk_common;
	struct {
		struct {
			int counter;
		} rmem_alloc;
	} sk_backlog;
	u8 sk_kern_sock : 1;
	u16 sk_type;
	u16 sk_protocol;
};

struct socket {
	short type;
	struct sock *sk;
};

struct unix_sock {
	struct unix_address {
		int len;
		struct sockaddr_un {
			char sun_path[108];
		} name[];
	} *addr;
	struct path path;
	struct sock *peer;
};

struct msghdr {
	void *msg_name;
	struct iov_iter {
		unsigned long count;
	} msg_iter;
	void *msg_control;
	unsigned long msg_controllen;
};

struct sk_buff {
	int skb_iif;
};

struct bpf_iter__task {
	struct bpf_iter_meta {
		struct seq_file *seq;
	} *meta;
	struct task_struct *task;
};

struct bpf_iter__task_file {
	struct task_struct *task;
	struct file *file;
};

#pragma clang attribute pop

#endif
