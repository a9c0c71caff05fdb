/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the kernel's structures. Whatever differs between kernels is dealt with here. */
#ifndef CORDON_CORE_KERNEL_H
#define CORDON_CORE_KERNEL_H

#include "core/kernel_types.h"

/* Set by the loader, from the running kernel's BTF. */
const volatile bool setattr_has_idmap;
const volatile bool has_rdonly_cast;

void *bpf_rdonly_cast(const void *address, u32 type) __weak __ksym;

/*
 * The verifier lets no kernel pointer into a global function or a hash. Negating it twice leaves
 * the same address as a plain number, which peek() can follow.
 */
static __always_inline u64 address_of(const void *pointer)
{
	u64 address = (u64)pointer;

	asm volatile("%0 = -%0; %0 = -%0" : "+r"(address));
	return address;
}

/* BPF_CORE_READ() would look for every structure in its first argument in the kernel, ours too. */
#define peek(pointer, ...)                         \
	({                                         \
		typeof(pointer) base_ = (pointer); \
		BPF_CORE_READ(base_, __VA_ARGS__); \
	})

#define offset_of(type, field)	       __builtin_preserve_field_info(((type *)0)->field, 0)
#define outer(pointer, type, field)    ((type *)((u64)(pointer) - offset_of(type, field)))
#define inner(pointer, type, field)    ((void *)((u64)(pointer) + offset_of(type, field)))
#define capability_set(pointer, field) peek_word(inner(pointer, struct cred___sets, field))

static __always_inline u64 peek_word(const void *address)
{
	u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

/* From Linux 6.2 this takes no call. Any structure that begins with a number would do for it. */
static __always_inline u64 load_bytes(u64 address, u32 size)
{
	u64 value = 0;

	if (has_rdonly_cast) {
		void *cast = bpf_rdonly_cast((void *)address,
					     bpf_core_type_id_kernel(struct timespec64));

		return size == sizeof(u64) ? *(u64 *)cast :
		       size == sizeof(u32) ? *(u32 *)cast :
					     *(u16 *)cast;
	}
	bpf_probe_read_kernel(&value, size, (void *)address);
	return value;
}

/* As peek(), but far faster, for one field of 2, 4 or 8 bytes in an object that is surely there. */
#define load(pointer, field)                                                                \
	((typeof((pointer)->field))load_bytes((u64)(pointer) +                              \
						      offset_of(typeof(*(pointer)), field), \
					      sizeof(typeof((pointer)->field))))

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

/* Overlayfs makes a file with the credentials of whoever mounted it. */
static __always_inline u32 current_uid(void)
{
	return load(load(current_task(), real_cred), uid.val);
}

static __always_inline u64 current_mounts(void)
{
	return (u64)load(load(current_task(), nsproxy), mnt_ns);
}

/* Equal for all mounts that map no ids. */
static __always_inline u64 mount_idmap(struct vfsmount *mnt)
{
	struct vfsmount___6_1 *old = (void *)mnt;

	return bpf_core_field_exists(old->mnt_userns) ? (u64)peek(old, mnt_userns) :
							(u64)peek(mnt, mnt_idmap);
}

static __always_inline u32 login_uid_of(struct task_struct *task)
{
	return bpf_core_field_exists(task->loginuid) ? peek(task, loginuid.val) : (u32)-1;
}

static __always_inline struct pid *file_signal_owner(struct file *file)
{
	struct file___embedded_owner *old = (void *)file;

	if (bpf_core_field_exists(old->f_owner))
		return peek(old, f_owner.pid);
	return peek(file, f_owner, pid);
}

/*
 * A mapping of an overlayfs file holds the layer's file, which remembers the name users know. The
 * flag that says so moves between kernels, but nothing else lies in a directory of an internal
 * mount.
 */
static __always_inline struct path *file_user_path(struct file *file)
{
	struct dentry *dentry = peek(file, f_path.dentry);

	if (bpf_core_field_exists(((struct backing_file *)0)->user_path) &&
	    peek(outer(peek(file, f_path.mnt), struct mount, mnt), mnt_ns) == MNT_NS_INTERNAL &&
	    peek(dentry, d_parent) != dentry)
		return inner(file, struct backing_file, user_path);
	return inner(file, struct file, f_path);
}

/* How the caller's own pid namespace numbers @pid. */
static __always_inline struct upid *own_upid(struct pid *pid)
{
	u32 level = peek(current_task(), thread_pid, level);

	return inner(pid, struct pid, numbers) + level * bpf_core_type_size(struct upid);
}

/* The tasks that have @pid as their own, or as their group's. */
static __always_inline struct hlist_node *pid_first_link(struct pid *pid, enum pid_type type)
{
	struct hlist_node **heads = inner(pid, struct pid, tasks);

	return (void *)peek_word(heads + type);
}

static __always_inline struct task_struct *task_of_link(struct hlist_node *link, enum pid_type type)
{
	return outer((u64)link - type * bpf_core_type_size(struct hlist_node), struct task_struct,
		     pid_links);
}

/* NULL unless the file is open on a terminal, of whichever driver. */
static __always_inline struct tty_struct *file_terminal(struct file *file)
{
	struct tty_file_private *private = peek(file, private_data);
	struct tty_struct *tty = peek(private, tty);

	if (peek(private, file) != file || !peek(tty, ops) ||
	    peek(tty, ops) != peek(tty, driver, ops))
		return NULL;
	return tty;
}

#define nanoseconds(pointer, seconds, rest) \
	(load(pointer, seconds) * 1000000000ULL + load(pointer, rest))

static __always_inline u64 inode_modified(struct inode *inode)
{
	struct inode___6_1 *public = (void *)inode;
	struct inode___6_7 *private = (void *)inode;

	if (bpf_core_field_exists(public->i_mtime))
		return nanoseconds(public, i_mtime.tv_sec, i_mtime.tv_nsec);
	if (bpf_core_field_exists(private->__i_mtime))
		return nanoseconds(private, __i_mtime.tv_sec, __i_mtime.tv_nsec);
	return nanoseconds(inode, i_mtime_sec, i_mtime_nsec);
}

static __always_inline bool super_has_encoding(struct super_block *sb)
{
	return bpf_core_field_exists(sb->s_encoding) && peek(sb, s_encoding);
}

static __always_inline struct kernfs_node *kernfs_parent(struct kernfs_node *node)
{
	struct kernfs_node___rcu *renamed = (void *)node;

	if (bpf_core_field_exists(renamed->__parent))
		return peek(renamed, __parent);
	return peek(node, parent);
}

/* Returns its size with the NUL. For an empty string, older kernels write that but say 0. */
static __always_inline long read_user_string(void *to, u32 room, u64 from)
{
	return bpf_probe_read_user_str(to, room, (void *)from) ?: room > 0;
}

#endif
