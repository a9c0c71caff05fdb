// SPDX-License-Identifier: GPL-2.0
/* Whether a cell may change a file that is under review, and what is then due. */
#include "tags/tag.h"

/* cordon-review works as the cell's user, and sees the paths that the daemon or its parent sees. */
__noinline int cell_has_reviewer(u32 slot)
{
	struct mnt_namespace *own = peek(current_task(), nsproxy, mnt_ns);
	struct cordon_cell *cell = cell_at(slot);
	struct task_struct *daemon;

	if (!inodes.daemon)
		return false;
	daemon = (void *)inodes.daemon;
	/* It has exited, and is not yet freed. */
	if (!peek(daemon, files))
		return false;
	return cell->user == acting_uid() && !cell->journal_is_full &&
	       (cell->flags & CORDON_CELL_OF_HOST || own == peek(daemon, nsproxy, mnt_ns) ||
		own == peek(daemon, real_parent, nsproxy, mnt_ns));
}

static long hash_next(u32 index, struct object **context)
{
	struct object *object = *context;

	object->hash =
		cordon_path_hash_step(object->hash, *object_text(object, object->start + index));
	return 0;
}

__noinline int object_hash(struct object *object)
{
	struct object *context = object;

	if (!object)
		return 0;
	object->hash = CORDON_PATH_HASH_START;
	bpf_loop(CORDON_PATH_MAX - object->start, hash_next, &context, 0);
	return 0;
}

/* The copy is kept under the file's path, so it is of no use once the file has moved. */
static __always_inline bool is_saved(const struct cordon_tag *tag, struct object *object, u32 slot)
{
	if (!tag || tag_kind(tag) != CORDON_TAG_SAVED || tag->uid != acting_uid())
		return false;
	return tag->path == object->hash && workspaces_have(&tag->workspaces, workspace_of(slot));
}

/* Whether the file is itself a held change, so that the original is saved already. */
static __always_inline bool follows_a_change(const struct cordon_tag *tag, u32 rights)
{
	if (!tag || tag_kind(tag) != CORDON_TAG_HELD || tag->uid != acting_uid())
		return false;
	return tag->state &
		       (rights & (JUDGE_NEW_NAME | CORDON_RIGHT(DELETE)) ? CORDON_TAG_CHECKED :
									   CORDON_TAG_SETTLED) ||
	       tag_is_held_by_caller(tag);
}

/* Through a second name the bytes could be changed where no rule says so. */
static __always_inline int judge_kind(struct access *access, u32 rights)
{
	struct dentry *dentry = (void *)(access->file.source ?: access->object.dentry);

	if (S_ISDIR(access->file.mode))
		return CORDON_ALLOWED;
	if (!S_ISREG(access->file.mode) && !S_ISLNK(access->file.mode))
		return CORDON_UNHOLDABLE;
	if (rights & CORDON_RIGHT(DELETE) ||
	    (!(rights & JUDGE_SECOND_NAME) && peek(dentry, d_inode, i_nlink) <= 1))
		return CORDON_ALLOWED;
	/* Programs that link or move know to copy after this error. */
	return rights & JUDGE_NEW_NAME ? CORDON_GAINS : CORDON_UNHOLDABLE;
}

/* Cells come outermost first. The first one's workspace keeps the copy, and the last one holds. */
__noinline int judge_change(struct access *access, u32 slot, u32 rights, bool is_entry)
{
	u32 actions = ACTION_ANNOUNCE;
	struct cordon_tag *tag;
	bool is_made_by_cells;
	u64 inode;

	if (!access || !cell_has_reviewer(slot))
		return CORDON_NO_REVIEW;
	inode = access->file.source == access->object.dentry || S_ISDIR(access->file.mode) ?
			0 :
			inode_of(access->object.dentry);
	tag = inode ? inode_lookup(&tags, inode) : NULL;
	/* A secret may have that flag only because git has it. */
	is_made_by_cells = !inode || (tag && tag->state & CORDON_TAG_PUBLIC &&
				      !verdict_reviews_secret(access->position.verdict));
	actions |= is_made_by_cells ? ACTION_PUBLISH : 0;
	if (inode && !access->file.holder && !follows_a_change(tag, rights)) {
		if (is_saved(tag, &access->object, slot))
			actions |= ACTION_REPLACE_SAVED;
		/*
		 * Without the module nothing can wait for a copy. Entries, and files whose folder
		 * has just moved, may have none, and go ahead without.
		 */
		else if (calls_can_wait || (!is_entry && !is_made_by_cells))
			return needs_check(&access->file, slot, CORDON_UNSAVED);
		else
			actions |= ACTION_SKIP_COPY;
	}
	if (rights & JUDGE_NEW_NAME)
		actions |= ACTION_HOLD;
	else if (!(rights & CORDON_RIGHT(DELETE)))
		actions |= ACTION_HOLD_IN_PLACE;
	if (!access->file.holder)
		access->file.judge = slot;
	access->file.holder = slot;
	access->file.actions |= actions;
	return CORDON_ALLOWED;
}

static __always_inline int judge_review(struct access *access, u32 slot, u32 rights, u32 flags)
{
	bool is_entry = verdict_condition(access->position.verdict) == CONDITION_REVIEW_ENTRY;
	int cause;

	/* All that is in a directory is judged by itself, unless it comes along. */
	if ((is_entry && rights & CORDON_RIGHT(DELETE)) ||
	    (S_ISDIR(access->file.mode) && !(is_entry && access->file.source)))
		return CORDON_ALLOWED;
	/* A filesystem that ignores case may be remote, where tags see no change. */
	if (access->object.folded_from)
		return CORDON_BY_RULE;
	cause = judge_kind(access, rights);
	/* Hashed here, since the stack has no room for that inside judge_change(). */
	object_hash(&access->object);
	return cause || flags & CORDON_CELL_DRY_RUN ? cause :
						      judge_change(access, slot, rights, is_entry);
}
