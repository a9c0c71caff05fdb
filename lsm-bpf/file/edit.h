/* SPDX-License-Identifier: GPL-2.0 */
/* Reporting edits, once they have been allowed. */
#ifndef CORDON_FILE_EDIT_H
#define CORDON_FILE_EDIT_H

#include "abi/edit.h"
#include "tags/tag.h"

/* Above an edit's flags: the call has the file open for writing. S_IFMT has a new file's type. */
#define EDIT_AS_WRITER 0x100

struct cordon_editing editing SEC(".data.editing");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, CORDON_EDITS_BYTES);
} edits SEC(".maps");

/* @from and @to are dentries, or 0. Returns whether the call has to wait and be made again. */
int watches_tell(u64 vfsmount, u64 from, u64 to, enum cordon_edit_kind kind, u32 flags);
int watch_request(u32 slot, u64 ticket, u64 fd);
int edit_tell_trail(u32 slot, u64 vfsmount, u64 dentry, enum cordon_path_change change);

/* See file/edit_wait.bpf.c. */
int last_edit_note(u64 inode, enum cordon_edit_kind kind, u64 watch);
int last_edit_find_watch(u64 inode, struct cordon_edit *edit);
int copy_is_due(u64 inode);
int copy_await(void);
int probe_writers(u64 fd);

enum copy_need {
	COPY_NOT_DUE,
	COPY_DUE,
	COPY_ASKED_FOR,
};

/* What becomes of the name that an edit starts from. */
static __always_inline enum cordon_path_change change_at_source(enum cordon_edit_kind kind)
{
	switch (kind) {
	case CORDON_EDIT_REMOVE:
		return CORDON_PATH_REMOVED;
	case CORDON_EDIT_MOVE:
		return CORDON_PATH_RENAMED_FROM;
	case CORDON_EDIT_EXCHANGE:
		return CORDON_PATH_RENAMED_TO;
	case CORDON_EDIT_WRITE:
		return CORDON_PATH_WRITTEN;
	default:
		return CORDON_PATH_ATTRIBUTES;
	}
}

/* Passes on the @error of a hook. With no @vfsmount, the edit is only for the watches. */
static __always_inline int edit_unless(int error, u64 vfsmount, u64 from, u64 to,
				       enum cordon_edit_kind kind, u32 flags)
{
	struct cordon_label *label;
	u32 slot;

	if (error)
		return error;
	if (editing.watches && watches_tell(vfsmount, from, to, kind, flags))
		return -ERESTARTSYS;
	label = vfsmount ? current_label() : NULL;
	slot = label ? innermost_slot(label) : 0;
	if (!slot)
		return 0;
	if (from && kind != CORDON_EDIT_LINK)
		edit_tell_trail(slot, vfsmount, from, change_at_source(kind));
	if (to)
		edit_tell_trail(slot, vfsmount, to,
				from && kind != CORDON_EDIT_LINK ? CORDON_PATH_RENAMED_TO :
								   CORDON_PATH_CREATED);
	return 0;
}

/* For a file that is changed where it is, or removed. */
static __always_inline int edit_at_unless(int error, struct vfsmount *mnt, struct dentry *dentry,
					  enum cordon_edit_kind kind, u32 flags)
{
	return edit_unless(error, address_of(mnt), address_of(dentry), 0, kind, flags);
}

static __always_inline int creation_unless(int error, struct vfsmount *mnt, struct dentry *dentry,
					   u16 mode)
{
	return edit_unless(error, address_of(mnt), 0, address_of(dentry), CORDON_EDIT_CREATE,
			   mode & S_IFMT ?: S_IFREG);
}

#endif
