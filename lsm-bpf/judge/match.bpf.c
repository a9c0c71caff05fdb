// SPDX-License-Identifier: GPL-2.0
/* Runs the cells' automata over an object. */
#include "judge/casefold.h"
#include "judge/judge.h"

static __always_inline void step(struct matcher *matcher, u8 byte)
{
	struct cordon_pool *tables = singleton(&pool);
	u32 next;

	if (!tables)
		return;
	next = matcher->state;
	automaton_step(tables->words, &next, byte);
	matcher->state = next;
}

__noinline int match_byte(struct matcher *matcher, u32 byte)
{
	if (matcher)
		step(matcher, byte);
	return 0;
}

struct match_context {
	struct matcher *matcher;
	struct object *object;
};

/* A call for each byte would cost more than the matching. */
#define MATCH_STRIDE 8

static long match_next(u32 index, struct match_context *context)
{
	struct cordon_pool *tables = singleton(&pool);
	struct matcher *matcher = context->matcher;
	u32 next = matcher->state, at = matcher->cursor;

	for (int i = 0; tables && i < MATCH_STRIDE && at < matcher->end; i++) {
		/* Only the name of an abstract socket can hold a NUL. */
		automaton_step(tables->words, &next,
			       *object_text(context->object, at++) ?: CORDON_KEY_ABSTRACT);
	}
	matcher->state = next;
	matcher->cursor = at;
	return tables && automaton_is_final(tables->words, next);
}

static long match_next_folded(u32 index, struct match_context *context)
{
	struct matcher *matcher = context->matcher;
	int byte = fold_next(matcher, context->object);

	if (byte > 0)
		step(matcher, byte);
	return byte == FOLD_FINISHED;
}

static __always_inline void match_range(struct matcher *matcher, struct object *object, u32 start,
					u32 end, bool folding)
{
	struct match_context context = { matcher, object };

	matcher->cursor = start;
	if (!folding) {
		matcher->end = end;
		if (end < start || bpf_loop((end - start + MATCH_STRIDE - 1) / MATCH_STRIDE,
					    match_next, &context, 0) < 0)
			matcher->state = 0;
		return;
	}
	fold_begin(matcher, end);
	if ((u64)bpf_loop(FOLD_MAX_STEPS, match_next_folded, &context, 0) >= FOLD_MAX_STEPS)
		matcher->state = 0;
}

/* Returns the verdict, and leaves the state in @matcher. */
__noinline int matcher_run(struct matcher *matcher, struct object *object, u32 entry, bool as_self,
			   bool folding)
{
	struct cordon_pool *tables = singleton(&pool);
	u32 start;

	if (!matcher || !object || !tables)
		return 0;

	matcher->state = entry;
	start = object->start;
	if (as_self) {
		match_range(matcher, object, start, object->pid_start, folding);
		match_byte(matcher, 's');
		match_byte(matcher, 'e');
		match_byte(matcher, 'l');
		match_byte(matcher, 'f');
		start = object->pid_end;
	}
	match_range(matcher, object, start, CORDON_PATH_MAX, folding);
	return automaton_verdict(tables->words, matcher->state);
}

static __always_inline bool may_change_entry(u32 verdict)
{
	return verdict & CORDON_RIGHT(WRITE) ||
	       verdict_condition(verdict) == CONDITION_REVIEW_ENTRY;
}

static __always_inline bool shows_something(u32 verdict)
{
	return verdict & CORDON_RIGHT(READ) || verdict_is_masked(verdict);
}

/*
 * Combines the verdicts on the exact and the folded name. Most conditions are dropped: a filesystem
 * that ignores case may be remote, and tags do not see changes made on its server.
 */
static __always_inline u32 stricter(u32 one, u32 other)
{
	u32 allowed = one & other & CORDON_ALL_RIGHTS;
	u32 asked = verdict_attainable(one) & verdict_attainable(other) & ~allowed;
	u32 rest = (one | other) & (CORDON_ALL_RIGHTS << VERDICT_QUIET_SHIFT | VERDICT_NO_SYMLINK);

	if (!(allowed & CORDON_RIGHT(READ)) && shows_something(one) && shows_something(other))
		rest |= CONDITION_MASKED << VERDICT_CONDITION_SHIFT;
	else if (!(allowed & CORDON_RIGHT(WRITE)) && may_change_entry(one) &&
		 may_change_entry(other))
		rest |= VERDICT_MAY_WRITE | CONDITION_REVIEW_ENTRY << VERDICT_CONDITION_SHIFT;
	else if (verdict_needs_unshared(one) || verdict_needs_unshared(other))
		rest |= CONDITION_UNSHARED << VERDICT_CONDITION_SHIFT;
	return allowed | rest | asked << VERDICT_ASK_SHIFT;
}

static __always_inline int recall_view(struct access *access, u32 slot)
{
	access->position = (struct position){};
	for (int i = 0; i < CORDON_LABEL_CELLS; i++) {
		if (access->views[i].slot == slot) {
			access->position = access->views[i].position;
			return (int)access->views[i].cause;
		}
	}
	/* The label has grown meanwhile. */
	return CORDON_UNSTABLE;
}

/* The state in which @part of an automaton starts. */
__noinline int part_entry(u32 entry, u32 part)
{
	struct cordon_pool *tables = singleton(&pool);

	if (!tables)
		return 0;
	automaton_step(tables->words, &entry, part);
	return (int)entry;
}

/* For the main part alone. */
__noinline int access_run(struct access *access, u32 slot)
{
	struct position *position;
	struct cordon_cell *cell;
	bool as_self;
	u32 folded;

	if (!access)
		return CORDON_NO_MEMORY;

	if (access->object.has_views)
		return recall_view(access, slot);
	cell = cell_at(slot);
	position = &access->position;
	as_self = access->object.pid_start && label_has(&access->object.peer, slot);

	position->verdict =
		matcher_run(&access->matcher, &access->object, cell->entries, as_self, false);
	match_byte(&access->matcher, '/');
	position->beneath = access->matcher.state;
	position->folded_beneath = position->further_beneath = 0;
	position->fired = position->file_triggers = 0;
	if (!access->object.folded_from)
		return CORDON_BY_RULE;

	folded = matcher_run(&access->matcher, &access->object, cell->entries >> 32, as_self, true);
	position->verdict = stricter(position->verdict, folded);
	match_byte(&access->matcher, '/');
	position->folded_beneath = access->matcher.state;
	return access->matcher.state ? CORDON_BY_RULE : CORDON_UNFOLDABLE;
}
