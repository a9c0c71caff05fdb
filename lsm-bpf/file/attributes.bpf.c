// SPDX-License-Identifier: GPL-2.0
/* Changing a file without writing to it: size, mode, owner, times, extended attributes, ACLs. */
#include "file/edit.h"
#include "file/file.h"

/* Set by utimes() alone. Mode, owner and size have hooks of their own. */
#define ATTR_TIMES_SET (1 << 16)
#define ATTR_TOUCH     (1 << 17)
/* In place of a new mode. */
#define OWNER_ONLY (~0U)

/* No fast path knows of a file's other names. */
static __always_inline bool is_shared(const struct path *path)
{
	return inode_is_shared(inode_of(address_of(path->dentry)));
}

static __always_inline int judge_truncate(const struct path *path)
{
	struct cordon_label *label = current_label();
	u64 vfsmount = address_of(path->mnt), dentry = address_of(path->dentry);

	if (!label || file_held_as_stream(dentry, CORDON_RIGHT(WRITE)) ||
	    (!is_shared(path) && fast_path_allows(label, path, NULL, false, CORDON_RIGHT(WRITE))))
		return 0;
	return file_error(file_judge(vfsmount, dentry, CORDON_RIGHT(WRITE), CORDON_OP_WRITE));
}

SEC("lsm/path_truncate")
int BPF_PROG(path_truncate, const struct path *path)
{
	return edit_at_unless(judge_truncate(path), path->mnt, path->dentry, CORDON_EDIT_WRITE,
			      EDIT_AS_WRITER);
}

SEC("?lsm/file_truncate")
int BPF_PROG(file_truncate, struct file *file)
{
	return judge_truncate(&file->f_path);
}

/*
 * The right to write to a device must not allow changing its mode or owner. A cell may change its
 * own terminal.
 */
static __always_inline int judge_permissions(u64 vfsmount, u64 dentry, u32 flags)
{
	int cause;

	if (!is_device(peek((struct dentry *)dentry, d_inode, i_mode)))
		return file_judge(vfsmount, dentry, CORDON_RIGHT(WRITE) | flags, CORDON_OP_WRITE);

	cause = terminal_judge(vfsmount, dentry, CORDON_OP_WRITE);
	if (cause != NOT_A_TERMINAL)
		return cause;
	return file_refuse(vfsmount, dentry, CORDON_OP_WRITE, CORDON_DEVICE, 0);
}

static __always_inline int judge_path_permissions(struct cordon_label *label,
						  const struct path *path, bool is_idle)
{
	u64 vfsmount = address_of(path->mnt), dentry = address_of(path->dentry);

	if (!is_device(mode_at(path)) && (is_idle || !is_shared(path)) &&
	    fast_path_allows(label, path, NULL, false, CORDON_RIGHT(WRITE)))
		return 0;
	return file_error(judge_permissions(vfsmount, dentry, is_idle ? JUDGE_IDLE : 0));
}

static __always_inline int change_permissions(const struct path *path, u32 mode)
{
	struct cordon_label *label = current_label();
	struct inode *inode;
	int error;

	if (!label && !editing.watches)
		return 0;
	/* pnpm gives each program the mode that it has already. */
	error = label ? judge_path_permissions(label, path, mode == (mode_at(path) & ~S_IFMT)) : 0;
	/* That of a terminal, or of what has no name, is no edit. */
	inode = (void *)inode_of(address_of(path->dentry));
	if (is_device(load(inode, i_mode)) || !load(inode, i_nlink))
		return error;
	return edit_at_unless(error, path->mnt, path->dentry, CORDON_EDIT_ATTRIBUTES, 0);
}

SEC("lsm/path_chmod")
int BPF_PROG(path_chmod, const struct path *path, u16 mode)
{
	return change_permissions(path, mode & ~S_IFMT);
}

SEC("lsm/path_chown")
int BPF_PROG(path_chown, const struct path *path)
{
	return change_permissions(path, OWNER_ONLY);
}

/*
 * The remaining hooks get a dentry and no mount, but their callers have just asked for write access
 * to it. Should a tracing program be skipped, the note is an older one: the file is then judged by
 * another of its real names, or denied.
 */
static __always_inline int note_writer(u64 vfsmount)
{
	u64 thread = bpf_get_current_task(), *noted;

	if (!current_label() || load(outer(vfsmount, struct mount, mnt), mnt_ns) == MNT_NS_INTERNAL)
		return 0;

	noted = bpf_map_lookup_elem(&writers, &thread);
	if (noted)
		*noted = vfsmount;
	else
		bpf_map_update_elem(&writers, &thread, &vfsmount, BPF_ANY);
	return 0;
}

SEC("fentry/mnt_want_write")
int BPF_PROG(want_write, struct vfsmount *mnt)
{
	return note_writer(address_of(mnt));
}

SEC("fentry/mnt_want_write_file")
int BPF_PROG(want_write_file, struct file *file)
{
	return note_writer(address_of(file->f_path.mnt));
}

/* Returns the mount that was noted, or 0 if that is of another filesystem. */
static __always_inline u64 mount_written_to(u64 dentry)
{
	u64 thread = bpf_get_current_task(), *noted = bpf_map_lookup_elem(&writers, &thread);
	struct vfsmount *mnt = noted ? (void *)*noted : NULL;

	return mnt && load(mnt, mnt_sb) == load((struct dentry *)dentry, d_sb) ? (u64)mnt : 0;
}

__noinline int judge_dentry(u64 address, bool times)
{
	struct dentry *dentry = (void *)address;
	u64 mnt = mount_written_to(address);

	/* A layer of an overlay. The note may be of an earlier call, on the same filesystem. */
	if (acting_for_kernel())
		return CORDON_ALLOWED;
	if (mnt) {
		struct inode *inode = (void *)inode_of(address);

		if (inode && !is_device(load(inode, i_mode)) && !inode_is_shared((u64)inode) &&
		    fast_path_allows_change(current_label(), mnt, address))
			return CORDON_ALLOWED;
		if (times && peek(dentry, d_sb, s_magic) != DEVPTS_SUPER_MAGIC)
			return file_judge(mnt, address, CORDON_RIGHT(WRITE), CORDON_OP_WRITE);
		return judge_permissions(mnt, address, 0);
	}

	/* Something nameless, such as a pipe or a memfd. */
	if (peek(dentry, d_parent) == dentry && peek(dentry, d_op, d_dname))
		return CORDON_ALLOWED;
	return refuse(CORDON_OP_WRITE, CORDON_DETACHED, 0, NULL);
}

SEC("lsm/inode_setattr")
int inode_setattr(u64 *ctx)
{
	u64 *arguments = (u64 *)address_of(ctx) + setattr_has_idmap;
	int cause;

	if ((!current_label() && !editing.watches) ||
	    !(peek((struct iattr *)peek_word(arguments + 1), ia_valid) &
	      (ATTR_TIMES_SET | ATTR_TOUCH)))
		return 0;
	cause = current_label() ? judge_dentry(peek_word(arguments), true) : CORDON_ALLOWED;
	/* Undo tells by a file's time whether a copy of it is still good. */
	return edit_unless(file_error(cause), 0, peek_word(arguments), 0, CORDON_EDIT_TIMES, 0);
}

/* What FS_IOC_FSSETXATTR does, by path. */
SEC("?lsm/inode_file_setattr")
int BPF_PROG(inode_file_setattr, struct dentry *dentry)
{
	return current_label() ? file_error(judge_dentry(address_of(dentry), false)) : 0;
}

/* An ACL sets the mode too. Not inlined, since the fast path needs the stack. */
__noinline int attribute_report(u64 dentry)
{
	if (peek((struct dentry *)dentry, d_inode, i_nlink) && !acting_for_kernel())
		edit_unless(0, mount_written_to(dentry), dentry, 0, CORDON_EDIT_ATTRIBUTES, 0);
	return CORDON_ALLOWED;
}

static __always_inline int judge_attribute(u64 dentry)
{
	return (current_label() ? judge_dentry(dentry, false) : CORDON_ALLOWED) ?:
		       attribute_report(dentry);
}

#define ATTRIBUTE_HOOK(section, hook)                                   \
	SEC(section #hook)                                              \
	int BPF_PROG(hook, void *idmap, struct dentry *dentry)          \
	{                                                               \
		return file_error(judge_attribute(address_of(dentry))); \
	}

ATTRIBUTE_HOOK("lsm/", inode_setxattr)
ATTRIBUTE_HOOK("lsm/", inode_removexattr)
ATTRIBUTE_HOOK("?lsm/", inode_set_acl)
ATTRIBUTE_HOOK("?lsm/", inode_remove_acl)
