// SPDX-License-Identifier: GPL-2.0
/* Whether a file meets the condition in one cell's verdict. Nothing is changed here. */
#include "tags/tag.h"

#define MAX_DEPTH (CORDON_PATH_MAX / 2)

static __always_inline bool climb_to_parent(struct owner_search *search)
{
	u64 parent = (u64)peek((struct dentry *)search->dentry, d_parent);

	if (parent == search->dentry)
		return false;
	search->dentry = parent;
	return true;
}

/* Reads it back from memory, since the verifier must see that a callback returns 0 or 1. */
static __always_inline bool was_found(struct owner_search *search)
{
	return *(volatile u32 *)&search->found;
}

static long find_owner(u32 index, struct owner_search **context)
{
	struct owner_search *search = *context;
	struct cordon_ownership *ownership;
	struct cordon_inode key = {};

	inode_find_key(&key, inode_of(search->dentry));
	ownership = bpf_map_lookup_elem(&ownerships, &key);
	search->found = (ownership && ownership->uid == acting_uid() &&
			 workspaces_have(&ownership->owners, search->owner)) ||
			(key.number && inodes_are_same(&key, &search->program_dir));
	return was_found(search) || !climb_to_parent(search);
}

__noinline int entry_is_own(struct owner_search *search, u64 dentry, u32 slot, u32 rights)
{
	struct cordon_label *label = current_label();
	struct owner_search *context = search;

	if (!search || !label)
		return false;
	*search = (struct owner_search){ dentry, workspace_of(slot) };
	if (cell_at(slot)->flags & CORDON_CELL_OF_PROGRAM) {
		search->owner = owner_for_run(label);
		if (!(rights & CORDON_ALL_RIGHTS & ~cell_at(slot)->program_rights) &&
		    bpf_map_lookup_elem(&runs, &(u64){ label->run }))
			search->program_dir = label->program_dir;
	}
	bpf_loop(MAX_DEPTH, find_owner, &context, 0);
	return search->found;
}

__noinline int directory_is_within(struct owner_search *search, u64 dentry,
				   const struct cordon_inode *top)
{
	struct owner_search *context = search;

	if (!search || !top)
		return false;
	*search = (struct owner_search){ dentry, .owner = ~0ULL, .program_dir = *top };
	bpf_loop(MAX_DEPTH, find_owner, &context, 0);
	return search->found;
}

static __always_inline int judge_own(struct access *access, u32 slot, u32 rights)
{
	if (!(rights & JUDGE_NEW_NAME) ||
	    verdict_condition(access->position.verdict) != CONDITION_OWN_OR_NEW)
		return entry_is_own(&access->owner_search, access->object.dentry, slot, rights) ?
			       CORDON_ALLOWED :
			       CORDON_BY_RULE;
	access->file.actions |= ACTION_TAKE_OWNERSHIP;
	return CORDON_ALLOWED;
}

/* A symlink or a second name would let the bytes be reached where no tag is looked at. */
static __always_inline bool can_be_tagged(struct file_access *file, u32 rights)
{
	return S_ISREG(file->mode) && !(rights & JUDGE_SECOND_NAME) &&
	       (!file->source || peek((struct dentry *)file->source, d_inode, i_nlink) == 1);
}

static __always_inline int ask_if_known(struct file_access *file, u32 slot,
					const struct cordon_tag *tag)
{
	struct cordon_cell *cell = cell_at(slot);

	if ((tag_kind(tag) == CORDON_TAG_UNKNOWN && tag->path == cell->id) ||
	    (!S_ISDIR(file->mode) && !S_ISREG(file->mode)) || cell->flags & CORDON_CELL_DRY_RUN ||
	    !cell_has_reviewer(slot))
		return CORDON_BY_RULE;
	return needs_check(file, slot, CORDON_BY_RULE);
}

/* Its tag is needed for the review, so a flag says that it is known. */
static __always_inline int judge_reviewed_secret(struct access *access, u32 slot, u32 rights)
{
	struct cordon_tag *tag;

	if (S_ISDIR(access->file.mode) || S_ISLNK(access->file.mode))
		return CORDON_ALLOWED;
	if (!(rights & JUDGE_NEW_NAME)) {
		tag = inode_lookup(&tags, inode_of(access->object.dentry));
		if (!tag || !(tag->state & CORDON_TAG_PUBLIC) || tag->uid != acting_uid())
			return ask_if_known(&access->file, slot, tag);
	}
	access->file.actions |= rights & CHANGING_RIGHTS ? ACTION_PUBLISH : ACTION_KEEP_KNOWN;
	return CORDON_ALLOWED;
}

static __always_inline int judge_known(struct access *access, u32 slot, u32 rights)
{
	struct cordon_tag *tag;

	if (rights & JUDGE_NEW_NAME) {
		if (S_ISDIR(access->file.mode) ? access->file.source :
						 !can_be_tagged(&access->file, rights))
			return CORDON_BY_RULE;
		access->file.actions |= ACTION_MAKE_KNOWN;
		return CORDON_ALLOWED;
	}
	tag = inode_lookup(&tags, inode_of(access->object.dentry));
	if (tag && tag_kind(tag) == CORDON_TAG_KNOWN && tag->uid == acting_uid() &&
	    workspaces_have(&tag->workspaces, workspace_of(slot))) {
		access->file.actions |= ACTION_KEEP_KNOWN;
		return CORDON_ALLOWED;
	}
	return ask_if_known(&access->file, slot, tag);
}

__noinline int condition_judge(struct access *access, u32 slot, u32 rights)
{
	struct cordon_cell *cell;
	u32 verdict, missing;
	int cause;

	if (!access)
		return CORDON_NO_MEMORY;
	cell = cell_at(slot);
	verdict = access->position.verdict;
	missing = rights & ~verdict & CORDON_ALL_RIGHTS;
	if (!missing || missing & ~verdict_conditional(verdict) || cell->flags & CORDON_CELL_OPEN)
		return CORDON_BY_RULE;

	if (verdict_needs_review(verdict)) {
		cause = verdict_reviews_secret(verdict) ?
				judge_reviewed_secret(access, slot, rights) :
				CORDON_ALLOWED;
		if (!cause && rights & CHANGING_RIGHTS)
			cause = judge_review(access, slot, rights, cell->flags);
	} else if (verdict_needs_known(verdict)) {
		cause = judge_known(access, slot, rights);
	} else {
		cause = judge_own(access, slot, rights);
	}
	if (!cause)
		access->position.verdict |= verdict_conditional(access->position.verdict);
	return cause ?: CORDON_BY_RULE;
}
