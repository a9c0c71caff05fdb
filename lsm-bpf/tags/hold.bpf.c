// SPDX-License-Identifier: GPL-2.0
/* What a hold means to those who did not make the change, and how it follows its file. */
#include <linux/fcntl.h>

#include "tags/tag.h"

HASH_MAP(held_names, u64, struct cordon_held_name, CORDON_MAX_HELD_NAMES);

/* Whether the caller is a git that only root can have installed. */
__noinline int runs_system_git(void)
{
	struct dentry *program = peek(current_task(), mm, exe_file, f_path.dentry);
	struct inode *file = peek(program, d_inode), *directory = peek(program, d_parent, d_inode);
	u64 name = 0;

	bpf_probe_read_kernel_str(&name, sizeof(name), peek(program, d_name.name));
	return name == cordon_name_start("git") && !peek(file, i_uid.val) &&
	       !peek(directory, i_uid.val) &&
	       !((peek(file, i_mode) | peek(directory, i_mode)) & (S_IWGRP | S_IWOTH));
}

static __always_inline bool is_snapshotter(void)
{
	u64 leader = current_leader();

	return bpf_map_lookup_elem(&snapshotters, &leader);
}

/* No dry run changes this, since it protects the caller. */
__noinline int hold_judge(u64 inode, enum use use)
{
	struct cordon_tag *tag = inode_lookup(&tags, inode);

	if (!tag || tag_kind(tag) != CORDON_TAG_HELD || tag_is_held_by_caller(tag) ||
	    current_reviewer())
		return CORDON_ALLOWED;
	if (tag->state & CORDON_TAG_SETTLED &&
	    ((tag->uid == acting_uid() && is_in_enforcing_cell()) ||
	     (use == USE_READ && is_snapshotter())))
		return CORDON_ALLOWED;
	if (use == USE_READ && tag->state & CORDON_TAG_FOR_GIT && runs_system_git())
		return CORDON_ALLOWED;
	/* A lookup may be in a state in which it cannot be made again. */
	return calls_can_wait && use != USE_FOLLOW && !(tag->state & CORDON_TAG_CHECKED) &&
			       check_await(inode, tag->slot) ?
		       CORDON_WAITING :
		       CORDON_HELD;
}

/* A directory is held until it has been looked into, and meanwhile nothing in it runs. */
static __always_inline int judge_with_parent(struct dentry *dentry, struct inode *inode,
					     enum use use)
{
	struct inode *parent = dentry->d_parent->d_inode;
	int cause = inode && may_have_tag(inode) ? hold_judge(address_of(inode), use) : 0;

	return cause || !parent || !may_have_tag(parent) ? cause :
							   hold_judge(address_of(parent), use);
}

/* A walk that takes no locks may go on with @inode after the dentry has lost it. */
SEC("lsm/inode_follow_link")
int BPF_PROG(inode_follow_link, struct dentry *dentry, struct inode *inode)
{
	return judge_with_parent(dentry, inode, USE_FOLLOW) ? -EACCES : 0;
}

/* Returns whether the daemon will hear of it. Both paths are sent, each ending in a NUL. */
__noinline int move_send(u64 vfsmount, u64 from, u64 to)
{
	struct event_buffer *buffer = event_buffer_get();
	struct scratch *scratch = scratch_get();
	struct object *object = scratch_object(scratch);
	struct cordon_change *change;
	u64 first, second;

	if (!buffer || !scratch)
		return false;
	vfsmount = mount_to_report(vfsmount, from);
	if (!vfsmount)
		return scratch->host_paths.cause == CORDON_ALLOWED;
	/* The paths overwrite the cached path of the program. */
	buffer->exec_id = 0;
	change = (void *)buffer->record.text;
	*change = (struct cordon_change){ .kind = CORDON_CHANGE_MOVED };
	change->cell = cell_at(innermost_slot(current_label()))->id;
	if (scratch_set_path(scratch, vfsmount, from))
		return false;
	first = object_length(object);
	bpf_probe_read_kernel(change + 1, first, object_text(object, object->start));
	((char *)(change + 1))[first] = '\0';
	if (scratch_set_path(scratch, vfsmount, to))
		return false;
	second = object_length(object);
	bpf_probe_read_kernel((char *)(change + 1) + first + 1, second,
			      object_text(object, object->start));
	return !bpf_ringbuf_output(&changes, change, sizeof(*change) + first + 1 + second, 0);
}

/*
 * Tells the daemon that a directory or a held file moves. If that fails, only a confined caller is
 * refused.
 */
__noinline int move_announce(u64 vfsmount, u64 from, u64 to)
{
	u64 inode = inode_of(from);

	if (!S_ISDIR(peek((struct inode *)inode, i_mode)) &&
	    (!*tag_filter(peek((struct inode *)inode, i_ino)) ||
	     tag_kind(inode_lookup(&tags, inode)) != CORDON_TAG_HELD || current_reviewer()))
		return CORDON_ALLOWED;
	return move_send(vfsmount, from, to) ? CORDON_ALLOWED :
					       refuse(CORDON_OP_RENAME, CORDON_NO_MEMORY, 0, NULL);
}

/* git and undo bring back what they have stored, which may be a cell's. @source is 0 for git. */
__noinline int hold_again_at(u64 vfsmount, u64 dentry, u64 source)
{
	struct cordon_held_name *name;
	struct scratch *scratch;
	u64 hash;

	if (source ? !is_snapshotter() || S_ISDIR(peek((struct dentry *)source, d_inode, i_mode)) :
		     !runs_system_git())
		return CORDON_ALLOWED;
	scratch = scratch_get();
	if (scratch_set_path(scratch, vfsmount, dentry))
		return CORDON_NO_MEMORY;
	object_hash(&scratch->access.object);
	hash = scratch->access.object.hash;
	name = bpf_map_lookup_elem(&held_names, &hash);
	if (!name)
		return CORDON_ALLOWED;
	scratch->access.file.judge = scratch->access.file.holder = 0;
	scratch->access.file.uid = name->uid;
	if (!has_room_for_tag(name->uid) ||
	    !change_send(&scratch->access.object, &scratch->access.file, CORDON_CHANGE_RESTORED, 0))
		return CORDON_NO_MEMORY;
	scratch->pending =
		(struct pending_tags){ source, dentry,	  ACTION_HOLD,
				       0,      name->uid, name->flags | CORDON_TAG_RESTORED };
	return CORDON_ALLOWED;
}
