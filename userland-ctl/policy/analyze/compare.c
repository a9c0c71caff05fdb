// SPDX-License-Identifier: GPL-2.0
/* Runs both automata side by side over every key there can be, shortest first. */
#include "policy/analyze/compare.h"

#include <errno.h>
#include <search.h>

#include "abi/automaton.h"
#include "base/text.h"
#include "policy/analyze/shape.h"
#include "policy/compile/dfa.h"
#include "policy/compile/judge.h"
#include "policy/match/decide.h"
#include "policy/rules/entries.h"
#include "policy/rules/named_rights.h"
#include "policy/rules/operation.h"
#include "policy/rules/target.h"

#define MAX_VISITS    (1 << 21)
#define MAX_SIDES     (1 + MAX_CONJUNCTS)
#define MAX_HISTORIES 256
/* Many excesses come from one rule. */
#define MAX_LOOKUPS (4 * MAX_EXCESSES)

struct visit {
	uint32_t states[MAX_SIDES];
	uint8_t shape;
	uint8_t reported; /* rights whose excess began at a directory above */
	/* How it was reached, which is no part of what it is. */
	uint8_t byte;
	const struct visit *from;
};

/* The triggers that have fired in the first boundary, and in the second. */
struct history {
	uint8_t fired[2];
};

typedef VEC(struct history) history_vec;

struct search {
	const struct boundary *first;
	const struct boundary *const *second;
	size_t sides;
	struct history history;
	history_vec *histories; /* all that have been found */
	struct dfa dfas[MAX_SIDES];
	struct arena queue;
	void *seen;
	size_t lookups;
	bool has_requests;
	bool has_triggers;
	bool only_matches; /* of entries under "programs", which no other search has */
	bool guards_host;  /* the first does; if not, nothing there can be more */
	struct comparison *comparison;
};

static uint8_t excess_of(uint32_t had, uint32_t has)
{
	uint32_t covered = verdict_condition_covers(had, has) ? verdict_conditional(had) : 0;

	if (verdict_reviews_secret(had) && verdict_needs_known(has))
		covered |= verdict_conditional(had) & ~CHANGING_RIGHTS;
	/* A stand-in shows more than a denial does. */
	if (verdict_is_masked(has) && !verdict_is_masked(had) && !(had & CORDON_RIGHT(READ)))
		has |= CORDON_RIGHT(READ);
	if (verdict_needs_unshared(had) && !verdict_needs_unshared(has))
		had &= ~(has & CORDON_RIGHT(WRITE));
	/* To ask, or to allow on a condition, is more than to deny and less than to allow. */
	return (has & ~had) | (verdict_attainable(has) & ~verdict_attainable(had)) |
	       (verdict_conditional(has) & ~had & ~covered);
}

static uint8_t excess_at(struct search *search, const struct visit *visit)
{
	uint8_t excess = shape_is_complete(visit->shape) ? ~visit->reported : 0;

	for (size_t side = 1; excess && side < search->sides; side++)
		excess &= excess_of(dfa_verdict(&search->dfas[0], visit->states[0]),
				    dfa_verdict(&search->dfas[side], visit->states[side]));
	return excess;
}

static int compare_visits(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct visit, byte));
}

static void enqueue(struct search *search, const struct visit *visit)
{
	if (!tfind(visit, &search->seen, compare_visits)) {
		struct visit *kept = arena_keep(&search->queue, zalloc(sizeof(*kept)));

		*kept = *visit;
		must(tsearch(kept, &search->seen, compare_visits));
	}
}

static void follow(struct search *search, const struct visit *from, uint8_t excess, uint8_t byte)
{
	struct visit next = { .shape = shape_after(from->shape, byte),
			      .byte = byte,
			      .from = from,
			      .reported = from->reported | (byte == '/' ? excess : 0) };

	if (from->shape == SHAPE_FIRST_DOTS && byte == '/' && !search->guards_host)
		return;
	if (next.shape == SHAPE_INVALID || (next.shape & SHAPE_OF_REQUEST && !search->has_requests))
		return;
	for (size_t side = 0; side < search->sides; side++)
		next.states[side] = dfa_step(&search->dfas[side], from->states[side], byte);
	/* From state 0 a boundary allows nothing more. */
	for (size_t side = 1; side < search->sides; side++) {
		if (!next.states[search->only_matches ? 0 : side])
			return;
	}
	enqueue(search, &next);
}

/* All bytes that neither automaton mentions behave alike, so one stands for them: a readable one.
 */
static void follow_all(struct search *search, const struct visit *from, uint8_t excess)
{
	struct byte_set bytes = {};

	for (size_t side = 0; side < search->sides; side++)
		dfa_bytes(&search->dfas[side], from->states[side], false, &bytes);

	for (int i = 0; i < 256; i++) {
		uint8_t byte = 'x' - i;

		if (byte && !byte_set_has(&bytes, byte) && byte != '.' &&
		    shape_after(from->shape, byte)) {
			follow(search, from, excess, byte);
			break;
		}
	}
	byte_set_add(&bytes, '.');
	if ((from->shape & ~SHAPE_OF_REQUEST) == SHAPE_LABEL)
		byte_set_add(&bytes, ':');
	if (from->shape == SHAPE_SEGMENT_START)
		byte_set_add(&bytes, KEY_METHOD);
	if (from->shape == SHAPE_WORD)
		byte_set_add(&bytes, '/');
	if (from->shape == SHAPE_NEXT_WORD)
		byte_set_add(&bytes, KEY_END);
	if (from->shape == SHAPE_WORD_START) {
		byte_set_add(&bytes, CORDON_KEY_OPERAND);
		byte_set_add(&bytes, '-');
	}
	for (int byte = 1; byte < 256; byte++) {
		if (byte_set_has(&bytes, byte))
			follow(search, from, excess, byte);
	}
}

static char *key_of(const struct visit *visit)
{
	size_t length = 0;
	char *key;

	for (const struct visit *at = visit; at->from; at = at->from)
		length++;
	key = zalloc(length + 1);
	for (; visit->from; visit = visit->from)
		key[--length] = (char)visit->byte;
	return key;
}

static void record(struct search *search, enum right right, const char *key)
{
	struct comparison *comparison = search->comparison;
	struct boundary first = *search->first, innermost = *search->second[search->sides - 2];
	const struct rule *rule;

	if (comparison->excesses.count == MAX_EXCESSES || search->lookups++ == MAX_LOOKUPS) {
		comparison->more = true;
		return;
	}
	innermost.fired = search->sides == 2 ? search->history.fired[1] : 0;
	rule = decide(&innermost, right, key, NULL).rule ?: decide_own(&innermost, key).rule;
	/* No rule grants a command, so these are told apart by the one that is missing. */
	first.fired = search->history.fired[0];
	if (right == RIGHT_COMMANDS)
		rule = decide(&first, right, key, NULL).rule;
	if (vec_find(known, &comparison->excesses,
		     known->right == right && known->granted_by == rule))
		return;
	vec_push(&comparison->excesses, { right, copy_string(key), rule, first.fired });
}

/* If the first cannot reach its host at all, the excess on "connect" says so. */
static void record_request(struct search *search, const char *key)
{
	__free char *host = request_host(key);
	struct dfa *first = &search->dfas[0];

	if (verdict_attainable(
		    dfa_verdict(first, dfa_run(first, dfa_start(first, VIEW_EXACT), host))) &
	    CORDON_RIGHT(CONNECT))
		record(search, operation_right(key), key);
}

static void record_all(struct search *search, const struct visit *visit, uint8_t excess)
{
	__free char *key = key_of(visit);

	if (*key == KEY_MODEL || *key == CORDON_KEY_COMMAND) {
		record(search, *key == KEY_MODEL ? RIGHT_MODELS : RIGHT_COMMANDS, key);
		return;
	}
	if (*key == KEY_IMAGE) {
		record(search, RIGHT_IMAGES, key);
		return;
	}
	if (*key == KEY_REQUEST) {
		record_request(search, key);
		return;
	}
	if (*key == CORDON_KEY_NAME)
		excess &= ~CORDON_INSPECTED;
	if (visit->shape == SHAPE_NAME) {
		record(search, *key == KEY_TOOL ? RIGHT_TOOLS : RIGHT_ENV, key);
		return;
	}
	/* Leave out what follows from another excess, as reading does from writing. */
	for (enum right right = 0; right < CORDON_RIGHTS; right++) {
		if (excess & right_bit(right))
			excess &= ~right_grants(right) | right_bit(right);
	}
	for (enum right right = 0; right < CORDON_RIGHTS; right++) {
		if (excess & right_bit(right))
			record(search, right, key);
	}
}

static int compare_capabilities(struct search *search, const struct boundary *first, char **error)
{
	uint64_t had = 0, has = UINT64_MAX, listed = 0;
	int ret = judge_capabilities(first, &had, error);

	for (size_t side = 1; side < search->sides; side++) {
		ret = ret ?: judge_capabilities(search->second[side - 1], &listed, error);
		has &= listed;
	}
	for (int capability = 0; capability < CAPABILITY_COUNT; capability++) {
		__free char *key = format("%c%s", KEY_CAPABILITY, capability_names[capability]);

		if ((has & ~had) >> capability & 1)
			record(search, RIGHT_CAPABILITIES, key);
	}
	if (has & ~had & CORDON_MAY_NEST)
		record(search, RIGHT_NAMESPACES,
		       (const char[]){ KEY_NAMESPACE, 'u', 's', 'e', 'r', 0 });
	return ret;
}

static void leave_to_arena(void *visit)
{
}

static void search_release(struct search *search)
{
	tdestroy(search->seen, leave_to_arena);
	arena_release(&search->queue);
	for (size_t side = 0; side < search->sides; side++)
		dfa_release(&search->dfas[side]);
}

static void note_history(struct search *search, uint8_t in_first, uint8_t in_second)
{
	struct history next = { { search->history.fired[0] | in_first,
				  search->history.fired[1] | in_second } };

	if (!vec_find(known, search->histories, !memcmp(known, &next, sizeof(next))))
		vec_push(search->histories, next);
}

static void note_match(program_match_vec *matches, const struct visit *visit, uint32_t in_first,
		       uint32_t in_second)
{
	if (in_first && !vec_find(known, matches,
				  known->entries[0] == in_first && known->entries[1] == in_second))
		vec_push(matches, { { in_first, in_second }, key_of(visit) });
}

/* Where a cell of the second boundary can get to from this key. */
static void note_entries(struct search *search, const struct visit *visit)
{
	struct effect had = dfa_effect(&search->dfas[0], visit->states[0]),
		      has = dfa_effect(&search->dfas[1], visit->states[1]);
	uint32_t verdict = dfa_verdict(&search->dfas[1], visit->states[1]);
	uint32_t rights = verdict_attainable(verdict) | verdict_conditional(verdict);
	struct comparison *comparison = search->comparison;

	if (!search->has_triggers)
		rights = 0;
	if (rights & ~CORDON_RIGHT(CONNECT))
		note_history(search, had.file_triggers, has.file_triggers);
	if (rights & (visit->shape == SHAPE_NAME ? CORDON_PROCEED : CORDON_RIGHT(CONNECT)))
		note_history(search, had.other_triggers, has.other_triggers);
	if (visit->shape == SHAPE_OPERAND)
		note_match(&comparison->commands, visit, had.programs, has.programs);
	else if (visit->shape == SHAPE_PATH || visit->shape == SHAPE_FIRST_SLASH)
		note_match(&comparison->directories, visit, had.programs, has.programs);
}

static int side_init(struct search *search, size_t side, const struct boundary *boundary,
		     char **error)
{
	uint8_t fired = side < 2 ? search->history.fired[side] : 0;
	__free rule_vec rules = {};

	vec_for_each(rule, &boundary->rules) {
		if ((rule->verb == VERB_PROGRAM) == search->only_matches)
			vec_push(&rules, *rule);
	}
	vec_for_each(rule, &rules) {
		if (rule_is_then(rule) && fired >> rule->entry & 1)
			rule->entry = ENTRY_IN_FORCE;
	}
	return dfa_init(&search->dfas[side], &rules, &boundary->values, error);
}

static int check_sides(const struct search *search, char **error)
{
	int ret = 0;

	for (size_t side = 0; !ret && side < search->sides; side++)
		ret = dfa_check(&search->dfas[side], error);
	if (!ret &&
	    (search->queue.blocks.count > MAX_VISITS || search->histories->count > MAX_HISTORIES))
		return fail(error, E2BIG, "these profiles are too intricate to compare");
	return ret;
}

static int search_keys(struct search *search, char **error)
{
	struct visit start = { .shape = SHAPE_ROOT };
	int ret = 0;

	for (size_t side = 0; side < search->sides; side++) {
		const struct boundary *boundary = side ? search->second[side - 1] : search->first;

		search->has_requests |= rules_inspect(&boundary->rules);
		ret = ret ?: side_init(search, side, boundary, error);
		start.states[side] = ret ? 0 : dfa_start(&search->dfas[side], VIEW_EXACT);
	}
	ret = ret ?: compare_capabilities(search, search->first, error);
	if (ret)
		return ret;

	enqueue(search, &start);
	for (size_t i = 0; !ret && i < search->queue.blocks.count && !search->comparison->more;
	     i++) {
		const struct visit *visit = search->queue.blocks.items[i];
		uint8_t excess = excess_at(search, visit);

		if (excess && !check_sides(search, error))
			record_all(search, visit, excess);
		if ((search->has_triggers || search->only_matches) &&
		    shape_is_complete(visit->shape))
			note_entries(search, visit);
		follow_all(search, visit, excess);
		ret = check_sides(search, error);
	}
	return ret;
}

int compare_rules(const struct boundary *first, const struct boundary *const *second, size_t count,
		  struct comparison *comparison, char **error)
{
	__free history_vec histories = {};
	int ret = count > MAX_CONJUNCTS ?
			  fail(error, E2BIG, "too many entries match one exec to compare them") :
			  0;

	vec_extend(&histories, 1);
	for (size_t i = 0; !ret && i < histories.count; i++) {
		__cleanup(search_release) struct search search = {
			first,
			second,
			1 + count,
			histories.items[i],
			&histories,
			/* If only the second has some, it is at its widest at the start. */
			.has_triggers = entries_with(&first->rules, VERB_TRIGGER),
			.guards_host = rules_guard_host(&first->rules),
			.comparison = comparison,
		};

		ret = search_keys(&search, error);
	}
	if (!ret && entries_with(&first->rules, VERB_PROGRAM)) {
		__cleanup(search_release) struct search search = { first,
								   second,
								   2,
								   .histories = &histories,
								   .only_matches = true,
								   .comparison = comparison };

		ret = search_keys(&search, error);
	}
	return ret;
}

static void matches_release(program_match_vec *matches)
{
	vec_for_each(match, matches)
		free(match->key);
	free(matches->items);
}

void comparison_release(struct comparison *comparison)
{
	vec_for_each(excess, &comparison->excesses)
		free(excess->key);
	free(comparison->excesses.items);
	matches_release(&comparison->directories);
	matches_release(&comparison->commands);
}
