// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/verdicts.h"

#include "abi/automaton.h"
#include "audit/advice.h"
#include "audit/describe.h"
#include "daemon/kernel/pool.h"

#define PORT_DIGITS 4

struct states {
	uint32_t of[CORDON_LABEL_CELLS * (1 + CORDON_MAX_TRIGGERS)];
};

/* Returns the pool, and in *@state where the cell's automaton stands after @key. */
static const uint32_t *run(const struct cell *cell, enum view view, enum cordon_part part,
			   const char *key, uint32_t *state)
{
	const struct cordon_cell *shared = cell_in_kernel(cell);
	const uint32_t *words = pool_show(shared->table) ? pool_show(shared->prefixes) : NULL;

	*state = words ? shared->entries >> 32 * view : 0;
	if (words && part)
		automaton_step(words, state, part);
	if (words)
		*state = table_run(words, *state, key);
	return words;
}

static uint32_t part_verdict(const struct cell *cell, enum view view, enum cordon_part part,
			     const char *key)
{
	uint32_t state, verdict = 0;
	const uint32_t *words = run(cell, view, part, key, &state);

	if (words)
		verdict = automaton_verdict(words, state);
	pool_hide_all();
	return verdict;
}

uint32_t cell_verdict(const struct cell *cell, enum view view, const char *key)
{
	uint32_t verdict = part_verdict(cell, view, CORDON_PART_MAIN, key);

	for (uint32_t fired = cell_fired(cell); fired; fired &= fired - 1)
		verdict = verdict_narrow(
			verdict,
			part_verdict(cell, view, CORDON_PART_THEN + __builtin_ctz(fired), key));
	return verdict;
}

uint32_t cell_triggers_on(const struct cell *cell, const char *key)
{
	uint32_t triggers = cell_in_kernel(cell)->triggers;

	return triggers ?
		       triggers & ~part_verdict(cell, VIEW_EXACT, CORDON_PART_OTHER_TRIGGERS, key) :
		       0;
}

enum outcome cell_outcome(const struct cell *cell, const char *key)
{
	uint32_t verdict = cell_verdict(cell, VIEW_EXACT, key);

	if (verdict & CORDON_PROCEED)
		return OUTCOME_ALLOW;
	return verdict_attainable(verdict) & CORDON_PROCEED ? OUTCOME_ASK : OUTCOME_DENY;
}

/* Most digits lead where the one before did, so few of the 65,536 ports are ever spelled out. */
static bool find_port(const uint32_t *words, const struct states *at, size_t count, int digits)
{
	struct states tried = {};
	uint32_t rights = CORDON_ALL_RIGHTS;

	for (size_t i = 0; !digits && i < count; i++)
		rights &= verdict_attainable(automaton_verdict(words, at->of[i]));
	if (!digits)
		return rights & CORDON_RIGHT(CONNECT);
	for (const char *digit = "0123456789abcdef"; *digit; digit++) {
		struct states next = *at;

		for (size_t i = 0; i < count; i++)
			automaton_step(words, &next.of[i], *digit);
		if (memcmp(&next, &tried, sizeof(next)) &&
		    find_port(words, &next, count, digits - 1))
			return true;
		tried = next;
	}
	return false;
}

bool cells_share_a_port(const struct confines *confines, const char *key)
{
	const uint32_t *words = NULL;
	struct states states = {};
	size_t count = 0;
	bool found;

	if (!confines->count)
		return true;
	for (size_t i = 0; i < confines->count; i++) {
		const struct cell *cell = confines->cells[i];

		words = run(cell, VIEW_EXACT, CORDON_PART_MAIN, key, &states.of[count++]);
		for (uint32_t fired = cell_fired(cell); fired; fired &= fired - 1)
			run(cell, VIEW_EXACT, CORDON_PART_THEN + __builtin_ctz(fired), key,
			    &states.of[count++]);
	}
	found = words && find_port(words, &states, count, PORT_DIGITS);
	pool_hide_all();
	return found;
}

char *cell_advice(const struct cell *innermost, struct cell *judge, enum right right,
		  const char *key)
{
	__free char *why = NULL;
	struct decision decision;
	const struct rule *rule;

	if (!cell_decide(judge, right, key, &decision))
		return copy_string(describe_cause(CORDON_BY_RULE));
	rule = decision.rule;
	why = describe_decision(decision);
	return advice_text(innermost->id, right, key,
			   &(struct explanation){ OUTCOME_DENY, judge->id, rule ? rule->text : "",
						  .why = why,
						  .liftable = rule && rule_is_written(rule) &&
							      !rule_is_of_entry(rule) });
}
