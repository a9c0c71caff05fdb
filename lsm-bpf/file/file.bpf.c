// SPDX-License-Identifier: GPL-2.0
/* The full judgement of a file, and the hooks through which one is opened or received. */
#include <linux/fcntl.h>

#include "file/edit.h"
#include "file/file.h"
#include "net/socket.h"

#define FSNOTIFY_OBJ_TYPE_INODE 0

/*
 * Other calls override credentials too, but never with these: no cell may list CAP_SYS_ADMIN, no
 * process that holds an unlisted capability gets a ring, and a cell that can have it in a user
 * namespace of its own mounts no overlay there.
 */
__noinline int has_mounters_credentials(void)
{
	const struct cred *cred = load(current_task(), cred);

	return capability_set(cred, cap_effective) & 1ULL << CAP_SYS_ADMIN &&
	       (!load(load(cred, user_ns), level) ||
		!(label_flags(current_label()) & CORDON_CELL_OF_HOST));
}

__noinline int local_name(struct scratch *scratch, u64 vfsmount, u64 dentry)
{
	int cause = scratch_set_path(scratch, vfsmount, dentry);

	if (!cause && scratch &&
	    (u64)load((struct mount *)scratch->walk.mount, mnt_ns) != current_mounts())
		return CORDON_DETACHED;
	return cause;
}

__noinline int file_refuse(u64 vfsmount, u64 dentry, u32 op, int cause, u64 number)
{
	struct scratch *scratch = scratch_get();

	scratch_set_path(scratch, vfsmount, dentry);
	return refuse(op, cause, number, scratch_object(scratch));
}

/*
 * Reopening stdin, stdout or stderr gives a process nothing new, and /dev/stdout must work wherever
 * the caller pointed it.
 */
__noinline int file_held_as_stream(u64 dentry, u32 rights)
{
	struct file **table = peek(current_task(), files, fdt, fd);
	struct inode *inode = peek((struct dentry *)dentry, d_inode);

	for (int fd = 0; fd < 3; fd++) {
		struct file *file = (void *)peek_word(table + fd);
		u32 mode = peek(file, f_mode), held = 0;

		if (!file || peek(file, f_inode) != inode)
			continue;
		if (mode & FMODE_READ)
			held |= CORDON_RIGHT(READ);
		if (mode & FMODE_WRITE)
			held |= CORDON_RIGHT(WRITE);
		if (!(rights & ~held))
			return true;
	}
	return false;
}

/* Pipes, memfds and the like have no path, only a made-up name, so they are judged by kind. */
static __always_inline int judge_internal(struct dentry *dentry, u32 rights, u32 op)
{
	bool as_code = rights & (CORDON_RIGHT(LOAD) | CORDON_RIGHT(EXEC));

	if (acting_for_kernel())
		return CORDON_ALLOWED;
	if (peek(dentry, d_parent) != dentry)
		return refuse(CORDON_OP_IPC, CORDON_UNLISTED, 0, NULL);
	/* A private inode is plain shared memory, which is as executable as any other memory. */
	if (as_code && !(peek(dentry, d_inode, i_flags) & S_PRIVATE))
		return refuse(op, CORDON_NAMELESS, 0, NULL);
	return CORDON_ALLOWED;
}

static __always_inline bool is_named(struct dentry *dentry, const union short_name *names,
				     u32 count)
{
	union short_name name = {};

	bpf_probe_read_kernel_str(name.text, sizeof(name), peek(dentry, d_name.name));
	return short_name_is_among(&name, names, count);
}

/* The files of /proc/PID that change only it or its user namespace. Its "autogroup" is a whole
 * session's. */
__noinline int is_private_setting(u64 dentry)
{
	static const union short_name settings[] = {
		{ "comm" },	  { "mem" },	  { "oom_score_adj" },	 { "oom_adj" },
		{ "clear_refs" }, { "loginuid" }, { "coredump_filter" }, { "timerslack_ns" },
		{ "current" },	  { "exec" },	  { "fscreate" },	 { "sockcreate" },
		{ "keycreate" },  { "uid_map" },  { "gid_map" },	 { "setgroups" },
	};

	return is_named((void *)dentry, settings, sizeof(settings) / sizeof(*settings));
}

/* Others, such as a ring or a BPF map, act with the rights of whoever made them. */
__noinline int is_plain_descriptor(u64 dentry)
{
	static const union short_name kinds[] = {
		{ "[eventfd]" }, { "[timerfd]" }, { "[signalfd]" }, { "[eventpoll]" },
		{ "[pidfd]" },	 { "inotify" },	  { "sync_file" },  { "syncobj_file" },
	};

	return is_named((void *)dentry, kinds, sizeof(kinds) / sizeof(*kinds));
}

/* Of all kernel filesystems, a cell may change only its own processes' files in /proc. */
static __always_inline int judge_kernel_fs(struct object *object, struct dentry *dentry, u32 op)
{
	struct inode *inode = peek(dentry, d_inode);
	u32 magic = peek(dentry, d_sb, s_magic);
	const struct cordon_label *owner = NULL;
	int cause;

	if (!is_kernel_fs(magic))
		return CORDON_ALLOWED;
	if (magic == PROC_SUPER_MAGIC && inode &&
	    peek(outer(inode, struct proc_inode, vfs_inode), pid))
		owner = &object->peer;
	cause = refuse_outsider(owner, op, CORDON_KERNEL_FS, 0, object);
	if (cause || !owner || is_private_setting((u64)dentry))
		return cause;
	return refuse(op, CORDON_SHARED_SETTING, 0, object);
}

__noinline int file_judge(u64 vfsmount, u64 dentry, u32 rights, u32 op)
{
	struct scratch *scratch;
	struct access *access;
	int cause;

	if (peek(outer(vfsmount, struct mount, mnt), mnt_ns) == MNT_NS_INTERNAL)
		return judge_internal((void *)dentry, rights, op);

	scratch = scratch_get();
	if (!scratch)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);
	access = &scratch->access;

	cause = file_name(scratch, vfsmount, dentry, rights, op);
	if (!cause && rights & CHANGING_RIGHTS)
		cause = judge_kernel_fs(&access->object, (void *)dentry, op);
	if (cause)
		return cause;

	access->object.dentry = dentry;
	access->file.actions = access->file.holder = 0;
	if (!(rights & JUDGE_NEW_NAME)) {
		access->file.source = 0;
		access->file.mode = peek((struct dentry *)dentry, d_inode, i_mode);
	}
	cause = access_judge(access, rights, op);
	if (cause == CORDON_UNCHECKED)
		return check_request(&access->object, &access->file, op);
	if (WITH_MODULE && cause == CORDON_MASKED)
		return stand_in_request(&access->object, access->masker, access->mask_op);
	/* A new name has more to pass, and its caller sees to the actions. */
	return cause || rights & JUDGE_NEW_NAME ?
		       cause :
		       actions_perform(access, &scratch->pending, op, true);
}

static __always_inline u32 rights_of_file(struct file *file, u16 mode)
{
	if (S_ISDIR(mode))
		return CORDON_RIGHT(LIST);
	/*
	 * The dynamic loader is opened like a program. The program itself is judged in
	 * process/exec.bpf.c.
	 */
	if (file->f_flags & OPENED_FOR_EXEC)
		return CORDON_RIGHT(LOAD);

	/* Overlayfs truncates while it copies up, before the hook for truncating is asked. */
	if (file->f_flags & O_TRUNC && file->f_mode & FMODE_READ)
		return CORDON_RIGHT(READ) | CORDON_RIGHT(WRITE);

	switch (file->f_mode & (FMODE_READ | FMODE_WRITE)) {
	case FMODE_READ:
		return CORDON_RIGHT(READ);
	case FMODE_WRITE:
		return CORDON_RIGHT(WRITE);
	default: /* with neither, it is open for ioctls, which may do both */
		return CORDON_RIGHT(READ) | CORDON_RIGHT(WRITE);
	}
}

__noinline int open_judge(u64 vfsmount, u64 dentry, u32 rights)
{
	u16 mode = peek((struct dentry *)dentry, d_inode, i_mode);
	u32 op = CORDON_OP_READ;

	if (rights & CORDON_RIGHT(WRITE))
		op = CORDON_OP_WRITE;
	else if (rights & CORDON_RIGHT(LOAD))
		op = CORDON_OP_EXEC;
	else if (rights & CORDON_RIGHT(LIST))
		op = CORDON_OP_LIST;

	if (S_ISBLK(mode))
		return file_refuse(vfsmount, dentry, op, CORDON_DEVICE, 0);
	/* Reading a pin prints a map, or runs a program. */
	if (peek((struct dentry *)dentry, d_sb, s_magic) == BPF_FS_MAGIC && !S_ISDIR(mode))
		return file_refuse(vfsmount, dentry, op, CORDON_ALWAYS, 0);
	if (file_held_as_stream(dentry, rights))
		return CORDON_ALLOWED;
	if (S_ISCHR(mode)) {
		int cause = terminal_judge(vfsmount, dentry, op);

		if (cause != NOT_A_TERMINAL)
			return cause;
		if (!device_is_harmless(peek((struct dentry *)dentry, d_inode, i_rdev)))
			return file_refuse(vfsmount, dentry, op, CORDON_DRIVER, 0);
	}
	if (WITH_MODULE && calls_can_wait && S_ISREG(mode) && rights == CORDON_RIGHT(READ))
		rights |= JUDGE_MASKABLE;
	return file_judge(vfsmount, dentry, rights | JUDGE_BEGINNING, op);
}

/* O_TMPFILE passes no hook for creating, and makes a name that is no directory's entry. */
__noinline int tmpfile_judge(u64 vfsmount, u64 dentry)
{
	struct scratch *scratch = scratch_get();
	u32 rights = CORDON_RIGHT(READ) | CORDON_RIGHT(WRITE);

	/* It refuses for want of memory, unless the file has no path. */
	if (!scratch)
		return file_judge(vfsmount, dentry, rights | JUDGE_NEW_NAME, CORDON_OP_WRITE);
	return name_judge(&scratch->access.file, vfsmount, dentry, dentry, rights) ?:
		       actions_perform(&scratch->access, &scratch->pending, CORDON_OP_WRITE, true);
}

static __always_inline int judge_confined_open(struct cordon_label *label, struct file *file,
					       bool is_new)
{
	u16 mode = file->f_inode->i_mode;
	u32 rights = rights_of_file(file, mode);

	/* Of the devices, only /dev/null and its kin are surely neither disks nor terminals. */
	if ((!is_device(mode) || (S_ISCHR(mode) && is_safe_memory_device(file->f_inode->i_rdev))) &&
	    !(rights & CORDON_RIGHT(WRITE) && file->f_inode->i_nlink > 1 &&
	      inode_is_shared(address_of(file->f_inode))) &&
	    fast_path_allows(label, &file->f_path, NULL, false, rights))
		return CORDON_ALLOWED;
	if (is_new && file->f_flags & OPENED_AS_TMPFILE)
		return tmpfile_judge(address_of(file->f_path.mnt), address_of(file->f_path.dentry));
	return open_judge(address_of(file->f_path.mnt), address_of(file->f_path.dentry), rights);
}

static __always_inline enum use use_of(struct file *file)
{
	return file->f_mode & FMODE_WRITE || file->f_flags & (O_TRUNC | OPENED_FOR_EXEC) ?
		       USE_OTHER :
		       USE_READ;
}

/* Whether git is creating the file. It is still empty, so its hold has nothing to hide. */
static __always_inline bool is_being_made(struct file *file)
{
	return !file->f_inode->i_size && file->f_mode & FMODE_WRITE && runs_system_git() &&
	       !(file->f_mode & FMODE_READ) && !current_label();
}

static __always_inline int judge_tagged_open(struct file *file)
{
	struct cordon_label *label = current_label();
	struct scratch *scratch = scratch_find();
	u64 inode = address_of(file->f_inode);
	int cause = CORDON_ALLOWED;

	/* Overlayfs opens the file of its layer, for an open that has been judged. */
	if (label && acting_for_kernel())
		return CORDON_ALLOWED;
	if (scratch && scratch->untagged == inode) {
		scratch->untagged = 0;
		__sync_fetch_and_sub(tag_filter(file->f_inode->i_ino), 1);
		return CORDON_NO_MEMORY;
	}
	if (!S_ISDIR(file->f_inode->i_mode) && !is_being_made(file))
		cause = hold_judge(inode, use_of(file));
	if (scratch)
		scratch->access.file.actions = 0;
	if (!cause && label)
		cause = judge_confined_open(label, file, true);
	if (WITH_MODULE && !label && cause == CORDON_HELD && use_of(file) == USE_READ)
		return former_version_request(address_of(file->f_path.mnt),
					      address_of(file->f_path.dentry));
	if (label && cause == CORDON_HELD)
		file_refuse(address_of(file->f_path.mnt), address_of(file->f_path.dentry),
			    CORDON_OP_READ, cause, 0);
	if (cause || !(file->f_mode & FMODE_WRITE || file->f_flags & O_TRUNC))
		return cause;
	return tag_note_writer(inode);
}

/* Writes pass no hook of ours, so an open for writing counts as the edit. */
static __always_inline int edit_by_file_unless(int error, struct file *file, u32 created)
{
	u32 mode = file->f_mode;
	u32 flags = EDIT_AS_WRITER | (mode & FMODE_READ ? CORDON_EDIT_MAPPABLE : 0);

	if ((!(mode & (FMODE_WRITE | created)) && !(file->f_flags & O_TRUNC)) ||
	    !S_ISREG(file->f_inode->i_mode) || !file->f_inode->i_nlink)
		return error;
	if (!(mode & created))
		return edit_at_unless(error, file->f_path.mnt, file->f_path.dentry,
				      CORDON_EDIT_WRITE, flags);
	/* The file is there, whatever becomes of the open. */
	edit_unless(0, address_of(file->f_path.mnt), 0, address_of(file->f_path.dentry),
		    CORDON_EDIT_CREATE, flags);
	return error;
}

static __always_inline int judge_open(struct file *file)
{
	struct cordon_label *label;

	if (may_have_tag(file->f_inode))
		return file_error(judge_tagged_open(file));
	label = current_label();
	return label ? file_error(judge_confined_open(label, file, true)) : 0;
}

/* The one hook on the path of open and close, and the hottest. */
SEC("lsm/file_open")
int BPF_PROG(file_open, struct file *file)
{
	return edit_by_file_unless(judge_open(file), file, FMODE_CREATED);
}

SEC("lsm/file_receive")
int BPF_PROG(file_receive, struct file *file)
{
	struct cordon_label *label = current_label();
	struct socket *socket;

	/* An O_PATH descriptor is only a name, and whatever is done through it is judged. */
	if (!label || file->f_flags & O_PATH)
		return 0;

	socket = bpf_sock_from_file(file);
	if (socket) {
		struct sock *sk = socket->sk;

		if (!sk)
			return -EACCES;
		cuts_forget();
		return file_error(cuts_note_unless(
			socket_judge_received(address_of(sk),
					      bpf_sk_storage_get(&socket_marks, sk, NULL, 0)),
			sk));
	}

	if (file->f_inode->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	    !is_plain_descriptor(address_of(file->f_path.dentry)))
		return file_error(refuse(CORDON_OP_IPC, CORDON_UNLISTED, 0, NULL));
	/* This is how sshd hands a session its terminal. */
	if (terminal_adopt(address_of(file->f_inode)))
		return 0;
	return edit_by_file_unless(file_error(judge_confined_open(label, file, false)), file, 0);
}

SEC("lsm/path_notify")
int BPF_PROG(path_notify, const struct path *path, u64 mask, unsigned int type)
{
	if (!current_label())
		return 0;
	if (type != FSNOTIFY_OBJ_TYPE_INODE)
		return file_error(refuse(CORDON_OP_LIST, CORDON_ALWAYS, 0, NULL));
	return file_error(
		path_judge(path, S_ISDIR(mode_at(path)) ? CORDON_OP_LIST : CORDON_OP_READ));
}
