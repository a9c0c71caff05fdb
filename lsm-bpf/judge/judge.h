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
int access_locate(struct access *access, u32 slot);
int access_rank(struct access *access, u32 right);
int access_is_inspected(struct access *access);
int access_judge(struct access *access, u32 rights, u32 op);
static __always_inline int ask_or_refuse(struct object *object, u32 slot, u32 rights, u32 op);

#endif
