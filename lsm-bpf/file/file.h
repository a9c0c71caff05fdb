/* SPDX-License-Identifier: GPL-2.0 */
/* Judging one file: by a fast path if that says yes, and otherwise in full. */
#ifndef CORDON_FILE_FILE_H
#define CORDON_FILE_FILE_H

#include <linux/major.h>

#include "abi/filesystems.h"
#include "core/memo.h"
#include "judge/judge.h"
#include "tags/tag.h"

/* From terminal_judge(), in place of a cause. */
#define NOT_A_TERMINAL (-1)

#define TTY_DEVICE     CORDON_DEVICE_KEY(TTYAUX_MAJOR, 0)
#define CONSOLE_DEVICE CORDON_DEVICE_KEY(TTYAUX_MAJOR, 1)
#define PTMX_DEVICE    CORDON_DEVICE_KEY(TTYAUX_MAJOR, 2)

/* From sole_mount_on_host(). */
#define MOUNT_IN_DOUBT	 0
#define MOUNT_OF_SANDBOX 1

u32 cordon_path_verdict(const struct path *path, const struct cordon_label *label,
			const struct cordon_cells *cells,
			const struct cordon_pool *pool) __weak __ksym;
u32 cordon_entry_verdict(const struct path *dir, struct dentry *entry,
			 const struct cordon_label *label, const struct cordon_cells *cells,
			 const struct cordon_pool *pool) __weak __ksym;

int location_verdict(const struct cordon_label *label, struct location *location, u64 name);
int fast_path_allows_change(const struct cordon_label *label, u64 vfsmount, u64 dentry);
int sandbox_name(struct scratch *scratch, u64 vfsmount, u64 dentry, u32 rights);
u64 sole_mount_on_host(u64 vfsmount, u64 directory, bool guards);
int has_mounters_credentials(void);
int local_name(struct scratch *scratch, u64 vfsmount, u64 dentry);
int file_judge(u64 vfsmount, u64 dentry, u32 rights, u32 op);
int file_refuse(u64 vfsmount, u64 dentry, u32 op, int cause, u64 number);
int file_held_as_stream(u64 dentry, u32 rights);
int device_is_harmless(u32 device);
int terminal_judge(u64 vfsmount, u64 dentry, u32 op);
int terminal_adopt(u64 inode);
int terminal_unlocked(u64 master);
int terminal_judge_ioctl(u64 file, u32 command, u64 argument);
int group_judge(u64 pid);
int group_judge_number(int number);

union short_name {
	char text[16];
	u64 words[2];
};

static __always_inline bool short_name_is_among(const union short_name *name,
						const union short_name *names, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		if (name->words[0] == names[i].words[0] && name->words[1] == names[i].words[1])
			return true;
	}
	return false;
}

/* Which mount each confined thread last asked to write to. */
HASH_MAP(writers, u64, u64, 1);

/* Overlayfs works on its layers as the calling task, with the credentials of whoever mounted it. */
static __always_inline bool acting_for_kernel(void)
{
	struct task_struct *task = current_task();

	return load(task, cred) != load(task, real_cred) && has_mounters_credentials();
}

/* Makes a file the thread's object, or refuses @op because that cannot be done. */
static __always_inline int file_name(struct scratch *scratch, u64 vfsmount, u64 dentry, u32 rights,
				     u32 op)
{
	int cause = is_away_from_host() && label_flags(current_label()) & CORDON_CELL_SEES_HOST ?
			    sandbox_name(scratch, vfsmount, dentry, rights) :
			    local_name(scratch, vfsmount, dentry);

	return cause ? refuse(op, cause, 0, scratch_object(scratch)) : CORDON_ALLOWED;
}

/* Inline, since only in a hook do the pointers have types, and so can be followed on any kernel. */
static __always_inline u32 dentry_verdict(struct cordon_label *label, struct vfsmount *mnt,
					  struct dentry *dentry)
{
	u32 sequence = dentry->d_seq.seqcount.sequence & ~1U, verdict;
	struct location location = { address_of(mnt), address_of(dentry),
				     address_of(bpf_get_current_task_btf()->nsproxy->mnt_ns) };
	u64 name = 0;

	read_barrier();
	if (location.directory != address_of(mnt->mnt_root)) {
		location.directory = address_of(dentry->d_parent);
		name = address_of(dentry->d_name.name);
	}
	verdict = location_verdict(label, &location, name);
	read_barrier();
	return dentry->d_seq.seqcount.sequence == sequence ? verdict : 0;
}

/* The bits that the verdicts of all cells have, by the module's fast path or else by BPF's. */
static __always_inline u32 fast_path_verdict(struct cordon_label *label, const struct path *path,
					     struct dentry *entry, bool has_entry)
{
	if (WITH_MODULE) {
		struct cordon_pool *tables = singleton(&pool);
		u32 verdict;

		if (!tables)
			return 0;
		verdict = has_entry ? cordon_entry_verdict(path, entry, label, (void *)state.cells,
							   tables) :
				      cordon_path_verdict(path, label, (void *)state.cells, tables);
		if (verdict != VERDICT_IN_SANDBOX)
			return verdict;
	}
	return dentry_verdict(label, path->mnt, has_entry ? entry : path->dentry);
}

/* Whether every cell grants @rights. */
static __always_inline bool fast_path_allows(struct cordon_label *label, const struct path *path,
					     struct dentry *entry, bool has_entry, u32 rights)
{
	if (rights & CHANGING_RIGHTS && is_kernel_fs(path->mnt->mnt_sb->s_magic))
		return false;
	return !(rights & ~fast_path_verdict(label, path, entry, has_entry));
}

static __always_inline int path_judge(const struct path *path, u32 op)
{
	struct cordon_label *label = current_label();

	if (!label || fast_path_allows(label, path, NULL, false, 1U << op))
		return CORDON_ALLOWED;
	return file_judge(address_of(path->mnt), address_of(path->dentry), 1U << op, op);
}

/* For a name in a directory, which need not exist yet. */
static __always_inline int entry_judge(const struct path *dir, struct dentry *entry, u32 op)
{
	struct cordon_label *label = current_label();

	if (!label || fast_path_allows(label, dir, entry, true, 1U << op))
		return CORDON_ALLOWED;
	return file_judge(address_of(dir->mnt), address_of(entry), 1U << op, op);
}

/* For giving the name @dentry to @source. The actions are left to the caller. */
static __always_inline int name_judge(struct file_access *file, u64 vfsmount, u64 dentry,
				      u64 source, u32 rights)
{
	file->source = source;
	file->mode = peek((struct dentry *)source, d_inode, i_mode);
	return file_judge(vfsmount, dentry, rights | JUDGE_NEW_NAME, CORDON_OP_WRITE);
}

static __always_inline u16 mode_at(const struct path *path)
{
	return load((struct inode *)inode_of(address_of(path->dentry)), i_mode);
}

static __always_inline bool is_device(u16 mode)
{
	return S_ISCHR(mode) || S_ISBLK(mode);
}

/* null, zero, full, random, urandom and kmsg. The others of their driver are memory and ports. */
static __always_inline bool is_safe_memory_device(u32 device)
{
	u32 minor = device - CORDON_DEVICE_KEY(MEM_MAJOR, 0);

	return minor < 32 && (1 << 3 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 11) >> minor & 1;
}

#endif
