/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the caller's cells about an access. */
#ifndef CORDON_JUDGE_JUDGE_H
#define CORDON_JUDGE_JUDGE_H

#include "abi/automaton.h"
#include "core/report.h"

enum rank {
	RANK_DENY,
	RANK_ASK,
	RANK_ALLOW,
};

int matcher_run(struct matcher *matcher, struct object *object, u32 entry, bool as_self,
		bool folding);
int match_byte(struct matcher *matcher, u32 byte);
int part_entry(u32 entry, u32 part);
int access_run(struct access *access, u32 slot);
/* Narrows access->position by the triggers that have fired, and notes those that name the file. */
int access_tighten(struct access *access, u32 slot);
int triggers_foresee(struct access *access, u32 place, u32 slot, u32 op);
int triggers_fire(struct object *object, u32 slot, u32 triggers, u32 op);
int access_rank(struct access *access, u32 right);
int access_is_inspected(struct access *access);
int access_judge(struct access *access, u32 rights, u32 op);
static __always_inline int ask_or_refuse(struct object *object, u32 slot, u32 rights, u32 op);

/* Fills access->position for one cell. Returns the cause that a denial would have. */
static __always_inline int access_locate(struct access *access, u32 slot)
{
	int cause = access_run(access, slot);

	if (access && cell_at(slot)->triggers && !access->object.has_views)
		access_tighten(access, slot);
	return cause;
}

#endif
