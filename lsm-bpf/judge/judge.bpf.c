// SPDX-License-Identifier: GPL-2.0
/* Combines the verdicts of all the caller's cells, with their conditions and questions. */
#include "judge/judge.h"
#include "tags/tag.h"

/* Whether the cell would give a stand-in. The other cells must still allow the open. */
__noinline int cell_masks(struct access *access, u32 slot, u32 op)
{
	if (!access || !verdict_is_masked(access->position.verdict) ||
	    cell_at(slot)->flags & (CORDON_CELL_OPEN | CORDON_CELL_DRY_RUN) ||
	    !cell_has_reviewer(slot) || runs_any_git())
		return false;
	if (!access->masker) {
		access->masker = slot;
		access->mask_op = op;
	}
	return true;
}

/*
 * Nothing has been refused or recorded yet when it returns CORDON_ASKED or CORDON_UNCHECKED.
 * Inlined, since calls nest only 8 deep.
 */
static __always_inline int cell_judge(struct access *access, u32 place, u32 slot, u32 rights,
				      u32 op)
{
	u32 verdict, missing;
	int cause;

	/* Talk within a cell is free. */
	if (op == CORDON_OP_CONNECT && !access->object.pid_start &&
	    label_has(&access->object.peer, slot))
		return CORDON_ALLOWED;

	cause = access_locate(access, slot);
	if (cell_at(slot)->triggers)
		triggers_foresee(access, place, slot, op);
	/* A tag can say for only one cell that its file is not known. */
	if (access->object.dentry && verdict_condition(access->position.verdict) &&
	    !(WITH_MODULE && access->masker && verdict_is_masked(access->position.verdict)))
		cause = condition_judge(access, slot, rights);
	if (cause == CORDON_UNCHECKED)
		return cause;

	verdict = access->position.verdict;
	missing = rights & ~verdict_attainable(verdict) & CORDON_ALL_RIGHTS;
	if (!missing && verdict_needs_unshared(verdict) &&
	    (rights & (CORDON_RIGHT(WRITE) | JUDGE_NEW_NAME | JUDGE_IDLE)) == CORDON_RIGHT(WRITE) &&
	    inode_is_shared(inode_of(access->object.dentry))) {
		cause = CORDON_SHARED_FILE;
	} else if (!missing) {
		if (!(rights & verdict & VERDICT_NO_SYMLINK))
			return rights & ~verdict & CORDON_ALL_RIGHTS ? CORDON_ASKED :
								       CORDON_ALLOWED;
		cause = CORDON_NO_SYMLINK;
	} else if (!(missing & ~(verdict >> VERDICT_QUIET_SHIFT))) {
		op |= REPORT_QUIETLY;
	}
	if (WITH_MODULE && rights & JUDGE_MASKABLE && cause == CORDON_BY_RULE &&
	    cell_masks(access, slot, op))
		return CORDON_ALLOWED;
	cause = cell_refuse(slot, op, cause, 0, &access->object);
	if (!cause || !(op & REPORT_QUIETLY))
		return cause;
	/* An agent is expected to try its login. Its commands are not, so their cell has a say. */
	access->quiet_cause = cause;
	return CORDON_ALLOWED;
}

/* What the strictest cell's rules say to @right, with nothing refused or recorded. */
__noinline int access_rank(struct access *access, u32 right)
{
	struct cordon_label *label = current_label();

	if (!label || !access)
		return RANK_DENY;
	access->rank = RANK_ALLOW;
	for_each_cell(i, slot, label) {
		u32 verdict = matcher_run(&access->matcher, &access->object, cell_at(slot)->entries,
					  false, false);

		if (cell_at(slot)->flags & CORDON_CELL_OPEN || verdict & right)
			continue;
		if (!(verdict_attainable(verdict) & right))
			return RANK_DENY;
		access->rank = RANK_ASK;
	}
	return access->rank;
}

__noinline int access_is_inspected(struct access *access)
{
	struct cordon_label *label = current_label();

	if (!label || !access)
		return false;
	for_each_cell(i, slot, label) {
		if (cell_at(slot)->flags & CORDON_CELL_INSPECTS &&
		    matcher_run(&access->matcher, &access->object, cell_at(slot)->entries, false,
				false) &
			    CORDON_INSPECTED)
			return true;
	}
	return false;
}

/* Every cell must grant @rights. With VERDICT_NO_SYMLINK among them, none may have that flag. */
__noinline int access_judge(struct access *access, u32 rights, u32 op)
{
	struct cordon_label *label = current_label();

	if (!label)
		return CORDON_ALLOWED;
	if (!access)
		return CORDON_NO_MEMORY;
	access->asking = access->masker = access->quiet_cause = access->has_consequences = 0;
	for_each_cell(i, slot, label) {
		int cause = cell_judge(access, i, slot, rights, op);

		if (cause == CORDON_ASKED)
			access->asking |= 1U << i;
		else if (cause)
			return cause;
	}
	if (access->quiet_cause)
		return (int)access->quiet_cause;
	/* Questions come last, so that nobody is asked about what another cell denies. */
	for (u32 i = 0; i < CORDON_LABEL_CELLS && access->asking >> i; i++) {
		int cause = access->asking >> i & 1 ?
				    ask_or_refuse(&access->object, label->cells[i], rights, op) :
				    0;

		if (cause)
			return cause;
	}
	if (WITH_MODULE && access->masker)
		return CORDON_MASKED;
	for (u32 i = 0; i < CORDON_LABEL_CELLS && access->has_consequences; i++)
		triggers_fire(&access->object, label->cells[i] & CORDON_SLOT_MASK,
			      access->consequences[i].fires, op);
	return report_allowed(&access->object, op);
}
