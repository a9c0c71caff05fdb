// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/latch.h"

#include <errno.h>

#include "daemon/kernel/programs.h"
#include "policy/rules/entries.h"

static const struct cell *find_kin(const struct cell *cell)
{
	for (const struct cell *other = NULL; cell->kin && (other = cell_next(other));) {
		if (other != cell && other->kin == cell->kin && other->owner == cell->owner &&
		    other->stage == STAGE_LIVE && cell_in_kernel(other)->latch)
			return other;
	}
	return NULL;
}

int latch_prepare(const struct cell *cell, struct ruleset *ruleset, char **error)
{
	const rule_vec *rules = ruleset_rules(ruleset);
	const struct cell *kin = ruleset->triggers ? find_kin(cell) : NULL;

	if (kin && !triggers_are_same(rules, ruleset_rules(kin->placement.table->ruleset)))
		return fail(
			error, EINVAL,
			"an agent and its servers must have the same entries under \"after\"; put them in a profile that you give with -p");
	if (!ruleset->triggers || kernel.state->has_triggers)
		return 0;
	if (programs_attach_cuts(error))
		return -EIO;
	kernel.state->has_triggers = true;
	return 0;
}

static bool is_taken(uint32_t number)
{
	for (const struct cell *cell = NULL; (cell = cell_next(cell));) {
		uint32_t latch = cell_in_kernel(cell)->latch;

		if (latch && !((latch ^ number) & CORDON_SLOT_MASK))
			return true;
	}
	return false;
}

/* There are as many places as cells, so one is free. */
uint32_t latch_for(const struct cell *cell)
{
	const struct cell *kin = find_kin(cell);
	struct cordon_latch *latch;
	uint32_t number;

	if (kin)
		return cell_in_kernel(kin)->latch;
	do
		number = ++kernel.state->last_latch;
	while (!number || is_taken(number));
	latch = &kernel.state->latches[number & CORDON_SLOT_MASK];
	__atomic_store_n(&latch->number, number, __ATOMIC_SEQ_CST);
	__atomic_store_n(&latch->fired, 0, __ATOMIC_SEQ_CST);
	return number;
}

uint32_t latch_fire(const struct cell *cell, uint32_t triggers)
{
	struct cordon_latch *latch =
		&kernel.state->latches[cell_in_kernel(cell)->latch & CORDON_SLOT_MASK];

	triggers &= cell_in_kernel(cell)->triggers;
	return triggers & ~__atomic_fetch_or(&latch->fired, triggers, __ATOMIC_SEQ_CST);
}

void latch_fire_all(const struct cell *cell)
{
	__atomic_store_n(
		&kernel.state->latches[cell_in_kernel(cell)->latch & CORDON_SLOT_MASK].fired,
		UINT32_MAX, __ATOMIC_SEQ_CST);
}
