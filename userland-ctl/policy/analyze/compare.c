// SPDX-License-Identifier: GPL-2.0
/* Runs both automata side by side over every key there can be, shortest first. */
#include "policy/analyze/compare.h"

#include <errno.h>
#include <search.h>

#include "abi/automaton.h"
#include "base/text.h"
#include "policy/compile/dfa.h"
#include "policy/compile/judge.h"
#include "policy/match/decide.h"
#include "policy/rules/hostname.h"
#include "policy/rules/named_rights.h"
#include "policy/rules/operation.h"
#include "policy/rules/target.h"

#define MAX_VISITS (1 << 21)
/* Many excesses come from one rule. */
#define MAX_LOOKUPS (4 * MAX_EXCESSES)

/* A third automaton, which admits only keys that can occur. */
enum shape {
	SHAPE_INVALID,
	SHAPE_ROOT,
	SHAPE_FIRST_SLASH, /* with these three, CORDON_HOST_PREFIX */
	SHAPE_FIRST_DOT,
	SHAPE_FIRST_DOTS,
	SHAPE_SLASH,
	SHAPE_DOT,
	SHAPE_DOTS,
	SHAPE_PATH,
	SHAPE_ABSTRACT,
	SHAPE_NAME_START,
	SHAPE_NAME,
	SHAPE_PROVIDER_START,
	SHAPE_PROVIDER,
	SHAPE_LABEL_START,
	SHAPE_LABEL,
	SHAPE_FAMILY,
	SHAPE_PROGRAM_START,
	SHAPE_OPERAND, /* or the program's name */
	SHAPE_WORD_START,
	SHAPE_OPTION_START,
	SHAPE_DASH,
	SHAPE_OPTION,
	SHAPE_SEGMENT_START,
	SHAPE_SEGMENT,
	SHAPE_METHOD_START,
	SHAPE_METHOD,
	SHAPE_OPERATION_START,
	SHAPE_BODY,
	SHAPE_WORD, /* of an operation */
	SHAPE_NEXT_WORD,
	SHAPE_OPERATION,
	SHAPE_ADDRESS,		 /* plus the number of digits still to come */
	SHAPE_OF_REQUEST = 0x80, /* added to those of a name and its port */
};

struct visit {
	uint32_t states[2];
	uint8_t shape;
	uint8_t reported; /* rights whose excess began at a directory above */
	/* How it was reached, which is no part of what it is. */
	uint8_t byte;
	const struct visit *from;
};

struct search {
	const struct boundary *first;
	const struct boundary *second;
	struct dfa dfas[2];
	struct arena queue;
	void *seen;
	size_t lookups;
	bool has_requests;
	bool guards_host; /* the first does; if not, nothing there can be more */
	struct comparison *comparison;
};

static uint8_t shape_of_start(uint8_t byte)
{
	switch (byte) {
	case '/':
		return SHAPE_FIRST_SLASH;
	case CORDON_KEY_ABSTRACT:
		return SHAPE_ABSTRACT;
	case CORDON_KEY_TCP:
	case CORDON_KEY_UDP:
		return SHAPE_FAMILY;
	case CORDON_KEY_NAME:
		return SHAPE_LABEL_START;
	case KEY_TOOL:
	case KEY_ENVIRONMENT:
		return SHAPE_NAME_START;
	case KEY_MODEL:
	case KEY_IMAGE:
		return SHAPE_PROVIDER_START;
	case CORDON_KEY_COMMAND:
		return SHAPE_PROGRAM_START;
	case KEY_REQUEST:
		return SHAPE_LABEL_START | SHAPE_OF_REQUEST;
	default:
		return SHAPE_INVALID;
	}
}

static uint8_t next_in_command(uint8_t shape, uint8_t byte)
{
	switch (shape) {
	case SHAPE_PROGRAM_START:
		return byte == '/' ? SHAPE_INVALID : SHAPE_OPERAND;
	case SHAPE_OPERAND:
		return byte == '/' ? SHAPE_WORD_START : shape;
	case SHAPE_WORD_START:
	case SHAPE_OPTION_START:
		if (byte == CORDON_KEY_OPERAND && shape == SHAPE_WORD_START)
			return SHAPE_OPERAND;
		return byte == '-' ? SHAPE_DASH : SHAPE_INVALID;
	default:
		return byte != '/'	     ? SHAPE_OPTION :
		       shape == SHAPE_OPTION ? SHAPE_OPTION_START :
					       SHAPE_INVALID;
	}
}

static uint8_t next_in_operation(uint8_t shape, uint8_t byte)
{
	switch (shape) {
	case SHAPE_OPERATION_START:
		return byte == KEY_OPERATION ? SHAPE_BODY : SHAPE_INVALID;
	case SHAPE_BODY:
		return byte == BODY_PUSH || byte == BODY_LFS || byte == BODY_GRAPHQL ||
				       byte == BODY_COMMENT ?
			       SHAPE_WORD :
			       SHAPE_INVALID;
	case SHAPE_WORD:
		return byte == '/' ? SHAPE_NEXT_WORD : byte > ' ' ? shape : SHAPE_INVALID;
	case SHAPE_NEXT_WORD:
		if (byte == KEY_END)
			return SHAPE_OPERATION;
		return byte > ' ' && byte != '/' ? SHAPE_WORD : SHAPE_INVALID;
	default:
		return SHAPE_INVALID;
	}
}

static uint8_t next_in_request(uint8_t shape, uint8_t byte)
{
	if (shape == SHAPE_METHOD && byte == '/')
		return SHAPE_OPERATION_START;
	if (shape >= SHAPE_METHOD_START)
		return byte >= 'A' && byte <= 'Z' ? SHAPE_METHOD : SHAPE_INVALID;
	if (byte == '/')
		return shape == SHAPE_SEGMENT ? SHAPE_SEGMENT_START : SHAPE_INVALID;
	if (byte == KEY_METHOD && shape == SHAPE_SEGMENT_START)
		return SHAPE_METHOD_START;
	return byte < ' ' ? SHAPE_INVALID : SHAPE_SEGMENT;
}

static uint8_t next_shape(uint8_t shape, uint8_t byte)
{
	if (shape == (SHAPE_ADDRESS | SHAPE_OF_REQUEST))
		return byte == '/' ? SHAPE_SEGMENT_START : SHAPE_INVALID;
	if (shape & SHAPE_OF_REQUEST) {
		shape = next_shape(shape & ~SHAPE_OF_REQUEST, byte);
		return shape ? shape | SHAPE_OF_REQUEST : SHAPE_INVALID;
	}
	switch (shape) {
	case SHAPE_PROGRAM_START ... SHAPE_OPTION:
		return next_in_command(shape, byte);
	case SHAPE_SEGMENT_START ... SHAPE_METHOD:
		return next_in_request(shape, byte);
	case SHAPE_OPERATION_START ... SHAPE_OPERATION:
		return next_in_operation(shape, byte);
	case SHAPE_ROOT:
		return shape_of_start(byte);
	case SHAPE_FIRST_DOTS:
		return byte == '/' ? SHAPE_SLASH : SHAPE_PATH;
	case SHAPE_FIRST_SLASH:
	case SHAPE_FIRST_DOT:
	case SHAPE_SLASH:
	case SHAPE_DOT:
	case SHAPE_DOTS:
		if (byte == '/')
			return SHAPE_INVALID;
		return byte == '.' ? shape + 1 : SHAPE_PATH;
	case SHAPE_PATH:
		return byte == '/' ? SHAPE_SLASH : SHAPE_PATH;
	case SHAPE_ABSTRACT:
		return shape;
	case SHAPE_NAME_START:
	case SHAPE_NAME:
		return byte == '/' || byte == '=' ? SHAPE_INVALID : SHAPE_NAME;
	case SHAPE_PROVIDER_START:
		return byte == '/' ? SHAPE_INVALID : SHAPE_PROVIDER;
	case SHAPE_PROVIDER:
		return byte == '/' ? SHAPE_SLASH : SHAPE_PROVIDER;
	case SHAPE_LABEL_START:
	case SHAPE_LABEL:
		if (shape == SHAPE_LABEL && (byte == '.' || byte == ':'))
			return byte == '.' ? SHAPE_LABEL_START : SHAPE_ADDRESS + 4;
		return strchr(HOSTNAME_CHARACTERS, byte) ? SHAPE_LABEL : SHAPE_INVALID;
	case SHAPE_FAMILY:
		return byte == '4' ? SHAPE_ADDRESS + 12 :
		       byte == '6' ? SHAPE_ADDRESS + 36 :
				     SHAPE_INVALID;
	default:
		return shape > SHAPE_ADDRESS && strchr("0123456789abcdef", byte) ? shape - 1 :
										   SHAPE_INVALID;
	}
}

static uint8_t excess_at(struct search *search, const struct visit *visit)
{
	static const uint8_t complete[] = { SHAPE_ROOT,	  SHAPE_PATH,	 SHAPE_ABSTRACT,
					    SHAPE_NAME,	  SHAPE_ADDRESS, SHAPE_OPERAND,
					    SHAPE_OPTION, SHAPE_METHOD,	 SHAPE_OPERATION };
	uint32_t had, has, covered;

	if (!memchr(complete, visit->shape, sizeof(complete)))
		return 0;
	had = dfa_verdict(&search->dfas[0], visit->states[0]);
	has = dfa_verdict(&search->dfas[1], visit->states[1]);
	covered = verdict_condition_covers(had, has) ? verdict_conditional(had) : 0;
	if (verdict_reviews_secret(had) && verdict_needs_known(has))
		covered |= verdict_conditional(had) & ~CHANGING_RIGHTS;
	/* A stand-in shows more than a denial does. */
	if (verdict_is_masked(has) && !verdict_is_masked(had) && !(had & CORDON_RIGHT(READ)))
		has |= CORDON_RIGHT(READ);
	if (verdict_needs_unshared(had) && !verdict_needs_unshared(has))
		had &= ~(has & CORDON_RIGHT(WRITE));
	/* To ask, or to allow on a condition, is more than to deny and less than to allow. */
	return ((has & ~had) | (verdict_attainable(has) & ~verdict_attainable(had)) |
		(verdict_conditional(has) & ~had & ~covered)) &
	       ~visit->reported;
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
	struct visit next = { .shape = next_shape(from->shape, byte),
			      .byte = byte,
			      .from = from,
			      .reported = from->reported | (byte == '/' ? excess : 0) };

	if (from->shape == SHAPE_FIRST_DOTS && byte == '/' && !search->guards_host)
		return;
	if (next.shape == SHAPE_INVALID || (next.shape & SHAPE_OF_REQUEST && !search->has_requests))
		return;
	for (int side = 0; side < 2; side++)
		next.states[side] = dfa_step(&search->dfas[side], from->states[side], byte);
	/* From state 0 the second boundary allows nothing more. */
	if (next.states[1])
		enqueue(search, &next);
}

/* All bytes that neither automaton mentions behave alike, so one stands for them: a readable one.
 */
static void follow_all(struct search *search, const struct visit *from, uint8_t excess)
{
	struct byte_set bytes = {};

	for (int side = 0; side < 2; side++)
		dfa_bytes(&search->dfas[side], from->states[side], false, &bytes);

	for (int i = 0; i < 256; i++) {
		uint8_t byte = 'x' - i;

		if (byte && !byte_set_has(&bytes, byte) && byte != '.' &&
		    next_shape(from->shape, byte)) {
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
	const struct rule *rule;

	if (comparison->excesses.count == MAX_EXCESSES || search->lookups++ == MAX_LOOKUPS) {
		comparison->more = true;
		return;
	}
	rule = decide(search->second, right, key, NULL).rule ?:
							       decide_own(search->second, key).rule;
	/* No rule grants a command, so these are told apart by the one that is missing. */
	if (right == RIGHT_COMMANDS)
		rule = decide(search->first, right, key, NULL).rule;
	if (vec_find(known, &comparison->excesses,
		     known->right == right && known->granted_by == rule))
		return;
	vec_push(&comparison->excesses, { right, copy_string(key), rule });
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
	uint64_t had = 0, has = 0;
	int ret = judge_capabilities(first, &had, error) ?:
			  judge_capabilities(search->second, &has, error);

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
	dfa_release(&search->dfas[0]);
	dfa_release(&search->dfas[1]);
}

int compare_rules(const struct boundary *first, const struct boundary *second,
		  struct comparison *comparison, char **error)
{
	__cleanup(search_release) struct search search = { first, second,
							   .comparison = comparison };
	struct visit start = { .shape = SHAPE_ROOT };
	int ret;

	search.has_requests = rules_inspect(&first->rules) || rules_inspect(&second->rules);
	search.guards_host = rules_guard_host(&first->rules);
	ret = dfa_init(&search.dfas[0], &first->rules, &first->values, error);
	ret = ret ?: dfa_init(&search.dfas[1], &second->rules, &second->values, error);
	ret = ret ?: compare_capabilities(&search, first, error);
	if (ret)
		return ret;

	for (int side = 0; side < 2; side++)
		start.states[side] = dfa_start(&search.dfas[side], VIEW_EXACT);
	enqueue(&search, &start);

	for (size_t i = 0; i < search.queue.blocks.count && !comparison->more; i++) {
		const struct visit *visit = search.queue.blocks.items[i];
		uint8_t excess = excess_at(&search, visit);

		ret = dfa_check(&search.dfas[0], error) ?: dfa_check(&search.dfas[1], error);
		if (ret)
			return ret;
		if (search.queue.blocks.count > MAX_VISITS)
			return fail(error, E2BIG, "these profiles are too intricate to compare");
		if (excess)
			record_all(&search, visit, excess);
		follow_all(&search, visit, excess);
	}
	return dfa_check(&search.dfas[0], error) ?: dfa_check(&search.dfas[1], error);
}

void comparison_release(struct comparison *comparison)
{
	vec_for_each(excess, &comparison->excesses)
		free(excess->key);
	free(comparison->excesses.items);
}
