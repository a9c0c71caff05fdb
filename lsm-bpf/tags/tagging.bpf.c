// SPDX-License-Identifier: GPL-2.0
/* Tagging a file, once every cell has allowed an access on the condition that this is done. */
#include "core/memo.h"
#include "tags/tag.h"

__noinline int take_ownership(u64 inode)
{
	struct cordon_ownership *ownership =
		ownership_create(inode) ? inode_lookup(&ownerships, inode) : NULL;

	return ownership && workspaces_from_label(&ownership->owners);
}

/* A tag that is there may have just been taken back by a writer, and is left as it is. */
__noinline int make_known(u64 inode)
{
	struct cordon_tag *tag =
		tag_create(inode, acting_uid()) ? inode_lookup(&tags, inode) : NULL;

	if (!tag || tag->state)
		return !!tag;
	return workspaces_from_label(&tag->workspaces) && tag_advance(tag, 0, CORDON_TAG_KNOWN);
}

/* The opener is noted before the tag is read, and a writer does the reverse. */
__noinline int keep_known(u64 inode)
{
	struct cordon_tag *tag = inode_lookup(&tags, inode);
	struct cordon_label *label = current_label();
	struct cordon_cell *last;
	u64 noted, id;

	if (!tag || !label)
		return false;
	/* No outsider can write it, and @cell is the holder's. */
	if (tag_kind(tag) == CORDON_TAG_HELD)
		return tag_is_known(tag);
	id = cell_at(label->cells[0])->id;
	noted = tag->cell;
	last = cell_at(tag->slot);
	if (noted != id && (noted == SEVERAL_CELLS || (last->id == noted && last->processes)))
		id = SEVERAL_CELLS;
	tag->slot = label->cells[0] & CORDON_SLOT_MASK;
	if (__sync_val_compare_and_swap(&tag->cell, noted, id) != noted)
		__sync_lock_test_and_set(&tag->cell, SEVERAL_CELLS);
	return tag_is_known(tag);
}

static __always_inline bool tag_hold(struct cordon_tag *tag, u64 from, u32 slot, u32 flags)
{
	tag->slot = slot;
	tag->cell = cell_at(slot)->id;
	return tag_advance(tag, from, CORDON_TAG_HELD | flags);
}

/* Holds a file that gets a new name. It is a new change, even if it was held under the old one. */
__noinline int hold_anew(u64 inode, const struct pending_tags *due)
{
	struct cordon_tag *tag =
		due && tag_create(inode, due->uid) ? inode_lookup(&tags, inode) : NULL;

	for (int attempt = 0; due && tag && attempt < 3; attempt++) {
		u64 from = tag->state;

		if ((from & CORDON_TAG_KIND) == CORDON_TAG_HELD && !(from & CORDON_TAG_CHECKED) &&
		    !tag_is_held_by_caller(tag))
			break;
		if (tag_hold(tag, from, due->holder, due->flags))
			return true;
	}
	return false;
}

/* The file is held before its users are counted, and whoever opens it does the reverse. */
__noinline int hold_in_place(u64 inode, const struct pending_tags *due)
{
	struct cordon_tag *tag =
		due && tag_create(inode, due->uid) ? inode_lookup(&tags, inode) : NULL;

	for (int attempt = 0; due && tag && attempt < 3; attempt++) {
		u64 from = tag->state;
		bool was_closed = tag_is_held_by_caller(tag);

		if ((from & CORDON_TAG_KIND) == CORDON_TAG_HELD ?
			    !was_closed && !(from & CORDON_TAG_SETTLED) :
			    (from & CORDON_TAG_KIND) != CORDON_TAG_SAVED &&
				    !(due->actions & ACTION_SKIP_COPY))
			break;
		if (!tag_hold(tag, from, due->holder, (from & CORDON_TAG_FOR_GIT) | due->flags))
			continue;
		if (was_closed || !inode_has_other_users(inode))
			return CORDON_ALLOWED;
		/* Take the hold back, or the next try would find the file held and go ahead. */
		tag->cell = 0;
		tag_advance(tag, tag->state, from & (CORDON_TAG_VERSION - 1));
		break;
	}
	return CORDON_IN_USE;
}

static __always_inline int tags_apply(u64 inode, const struct pending_tags *due)
{
	if ((due->actions & ACTION_TAKE_OWNERSHIP && !take_ownership(inode)) ||
	    (due->actions & ACTION_MAKE_KNOWN && !make_known(inode)) ||
	    (due->actions & ACTION_HOLD && !hold_anew(inode, due)))
		return CORDON_NO_MEMORY;
	if (due->actions & ACTION_KEEP_KNOWN && !keep_known(inode))
		return CORDON_BY_RULE;
	return due->actions & ACTION_HOLD_IN_PLACE ? hold_in_place(inode, due) : CORDON_ALLOWED;
}

/* A creation cannot be refused once there is an inode to tag, so ask beforehand. */
static __always_inline bool has_room_for(u32 actions)
{
	u32 uid = acting_uid();

	return (!(actions & ACTION_TAKE_OWNERSHIP) ||
		inodes.ownerships[uid % CORDON_USER_BUCKETS] <
			CORDON_MAX_OWNERSHIPS / CORDON_USER_SHARE) &&
	       (!(actions & (ACTION_MAKE_KNOWN | ACTION_HOLD)) || has_room_for_tag(uid));
}

/* The daemon hears of it first, so that nothing is held that it does not know of. */
static __always_inline bool announce(struct access *access, u64 inode)
{
	u32 actions = access->file.actions;

	return !(actions & ACTION_ANNOUNCE) ||
	       change_send(&access->object, &access->file,
			   actions & ACTION_REPLACE_SAVED ? CORDON_CHANGE_REPLACED :
							    CORDON_CHANGE_MADE,
			   actions & (ACTION_HOLD | ACTION_HOLD_IN_PLACE) ? inode : 0);
}

__noinline int actions_perform(struct access *access, struct pending_tags *pending, u32 op,
			       bool at_once)
{
	int cause = CORDON_NO_MEMORY;
	u64 inode;

	if (!access || !pending || !access->file.actions)
		return CORDON_ALLOWED;
	inode = inode_of(access->file.source ?: access->object.dentry);
	access->file.uid = acting_uid();
	*pending = (struct pending_tags){ access->file.source, 0, access->file.actions,
					  access->file.holder, access->file.uid };
	if (access->file.actions & ACTION_PUBLISH)
		pending->flags = CORDON_TAG_PUBLIC;
	if (!has_identities(peek((struct dentry *)access->object.dentry, d_sb)) ||
	    !announce(access, inode))
		return refuse(op, cause, 0, &access->object);

	if (inode && at_once) {
		cause = tags_apply(inode, pending);
	} else if (has_room_for(access->file.actions)) {
		pending->dentry = access->object.dentry;
		return CORDON_ALLOWED;
	}
	return cause ? refuse(op, cause, 0, &access->object) : CORDON_ALLOWED;
}

/* The thread's scratch area, if tags are due now that @dentry gets the inode of @source. */
static __always_inline struct scratch *take_pending(struct dentry *dentry, u64 source)
{
	struct scratch *scratch =
		current_label() || may_be_held_name(dentry) ? scratch_find() : NULL;

	if (!scratch || scratch->pending.dentry != address_of(dentry) ||
	    scratch->pending.source != source)
		return NULL;
	scratch->pending.dentry = 0;
	return scratch;
}

/*
 * Nobody else can see the file yet. A lookup comes here too, also after open() has asked to create
 * a name that turns out to exist; but its dentry is not yet hashed.
 */
SEC("lsm/d_instantiate")
int BPF_PROG(d_instantiate, struct dentry *dentry, struct inode *inode)
{
	struct scratch *scratch = take_pending(dentry, 0);

	memo_note_birth(dentry, inode);
	if (!scratch || !peek((struct dentry *)address_of(dentry), d_hash.pprev) ||
	    !tags_apply(address_of(inode), &scratch->pending))
		return 0;
	/* It stays empty, since the open that made it is then refused. */
	scratch->untagged = address_of(inode);
	__sync_fetch_and_add(tag_filter(inode->i_ino), 1);
	return 0;
}

/* Unlike path_rename, this comes after the kernel's own checks. */
SEC("lsm/inode_rename")
int BPF_PROG(inode_rename, struct inode *old_dir, struct dentry *old, struct inode *new_dir,
	     struct dentry *new)
{
	struct scratch *scratch = take_pending(new, address_of(old));

	if (!scratch || !tags_apply(address_of(old->d_inode), &scratch->pending))
		return 0;
	refuse(CORDON_OP_RENAME, CORDON_NO_MEMORY, 0, NULL);
	return -EACCES;
}
