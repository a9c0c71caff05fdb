/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The matcher: one source for the module, the BPF programs and userland.
 *
 * A state is an index into an array of words, in which the rows of all states interleave:
 *
 *   words[state]             its verdict
 *   words[state + 1]         its fallback, for a byte that has no edge
 *   words[state + 1 + byte]  its edge for that byte, if the word's low 8 bits are the byte
 *
 * The first two have zeros there, and no path holds a NUL. A word's top 23 bits name a state, so
 * no content can lead outside the pool. State 0 allows nothing and is never left.
 */
#ifndef CORDON_ABI_AUTOMATON_H
#define CORDON_ABI_AUTOMATON_H

#include "abi/core.h"

#define AUTOMATON_VERDICT_SHIFT 8
#define AUTOMATON_STATE_SHIFT	9
#define AUTOMATON_ROW_WORDS	257

/* In a fallback: do not go to that state, but do as it would. This keeps literal runs sparse. */
#define AUTOMATON_DEFER	     0x100
#define AUTOMATON_MAX_DEFERS 2

/* A verdict is the rights allowed, those denied quietly, those to ask for, and flags. */
#define VERDICT_QUIET_SHIFT 8
#define VERDICT_ASK_SHIFT   24
/* A deny names something beneath this path, so a symlink here would lead around it. */
#define VERDICT_NO_SYMLINK (1U << 16)

/* A verdict can allow more, in these three groups, to a file that meets one condition. */
#define VERDICT_MAY_READ	(1U << 17)
#define VERDICT_MAY_RUN		(1U << 18)
#define VERDICT_MAY_WRITE	(1U << 19)
#define VERDICT_CONDITION_SHIFT 20

#define VERDICT_CONDITION_BITS \
	(VERDICT_MAY_READ | VERDICT_MAY_RUN | VERDICT_MAY_WRITE | 7U << VERDICT_CONDITION_SHIFT)

/* Only in a word: another part has a rule on this path, so no fast path may answer for it. */
#define VERDICT_WATCHED (1U << 23)

/* From the module, in place of a verdict: the path is one for BPF's fast path. */
#define VERDICT_IN_SANDBOX (1U << 23)

#define READING_RIGHTS	(CORDON_RIGHT(LIST) | CORDON_RIGHT(READ))
#define RUNNING_RIGHTS	(CORDON_RIGHT(LOAD) | CORDON_RIGHT(EXEC))
#define CHANGING_RIGHTS (CORDON_RIGHT(WRITE) | CORDON_RIGHT(DELETE) | CORDON_RIGHT(LISTEN))

enum condition {
	CONDITION_NONE,
	CONDITION_OWN,		/* it is, or lies in, an entry that the cell owns */
	CONDITION_OWN_OR_NEW,	/* directly in a shared directory */
	CONDITION_KNOWN,	/* the cell wrote its bytes, or git has them */
	CONDITION_REVIEW,	/* the change can be held */
	CONDITION_REVIEW_ENTRY, /* the same, but a removal is free, and so is all beneath it */
	CONDITION_UNSHARED, /* it adds nothing: a file with a name elsewhere cannot be written */
	CONDITION_MASKED,   /* as CONDITION_KNOWN, and otherwise a reader gets a stand-in */
};

#define AUTOMATON_INLINE static inline __attribute__((always_inline))

/* A word has no room for the third set, and spells it as both allowed and quiet. */
AUTOMATON_INLINE __u32 automaton_verdict_word(__u32 verdict)
{
	__u32 asked = verdict >> VERDICT_ASK_SHIFT;

	return (verdict | asked | asked << VERDICT_QUIET_SHIFT) << AUTOMATON_VERDICT_SHIFT;
}

AUTOMATON_INLINE __u32 automaton_word_verdict(__u32 word)
{
	__u32 bits = word >> AUTOMATON_VERDICT_SHIFT;
	__u32 asked = bits & bits >> VERDICT_QUIET_SHIFT & CORDON_ALL_RIGHTS;

	return (bits & ~(asked | asked << VERDICT_QUIET_SHIFT)) | asked << VERDICT_ASK_SHIFT;
}

AUTOMATON_INLINE __u32 automaton_verdict(const __u32 *words, __u32 state)
{
	return automaton_word_verdict(words[state & (CORDON_POOL_WORDS - 1)]) & ~VERDICT_WATCHED;
}

/* For a fast path. */
AUTOMATON_INLINE __u32 automaton_sole_verdict(const __u32 *words, __u32 state)
{
	__u32 verdict = automaton_word_verdict(words[state & (CORDON_POOL_WORDS - 1)]);

	return verdict & VERDICT_WATCHED ? 0 : verdict;
}

/* The rights that are allowed, or that a person could allow. */
AUTOMATON_INLINE __u32 verdict_attainable(__u32 verdict)
{
	return (verdict | verdict >> VERDICT_ASK_SHIFT) & CORDON_ALL_RIGHTS;
}

AUTOMATON_INLINE enum condition verdict_condition(__u32 verdict)
{
	return verdict >> VERDICT_CONDITION_SHIFT & 7;
}

AUTOMATON_INLINE int verdict_needs_own(__u32 verdict)
{
	return verdict_condition(verdict) == CONDITION_OWN ||
	       verdict_condition(verdict) == CONDITION_OWN_OR_NEW;
}

AUTOMATON_INLINE int verdict_needs_review(__u32 verdict)
{
	return verdict_condition(verdict) == CONDITION_REVIEW ||
	       verdict_condition(verdict) == CONDITION_REVIEW_ENTRY;
}

/* A masked file that is under review too. A review by itself puts no condition on reading. */
AUTOMATON_INLINE int verdict_reviews_secret(__u32 verdict)
{
	return verdict_condition(verdict) == CONDITION_REVIEW && verdict & VERDICT_MAY_READ;
}

AUTOMATON_INLINE int verdict_is_masked(__u32 verdict)
{
	return verdict_condition(verdict) == CONDITION_MASKED || verdict_reviews_secret(verdict);
}

AUTOMATON_INLINE int verdict_needs_known(__u32 verdict)
{
	return verdict_condition(verdict) == CONDITION_KNOWN || verdict_is_masked(verdict);
}

/* Whether a file that has met the condition in @had needs no more to meet the one in @has. */
AUTOMATON_INLINE int verdict_condition_covers(__u32 had, __u32 has)
{
	if (verdict_needs_review(had))
		return verdict_needs_review(has);
	return verdict_condition(had) == verdict_condition(has) ||
	       (verdict_needs_known(had) && verdict_needs_known(has));
}

AUTOMATON_INLINE int verdict_needs_unshared(__u32 verdict)
{
	return verdict_condition(verdict) == CONDITION_UNSHARED;
}

/* The rights that meeting the condition adds. With no branch, which the verifier would follow. */
AUTOMATON_INLINE __u32 verdict_conditional(__u32 verdict)
{
	return (verdict / VERDICT_MAY_READ & 1) * READING_RIGHTS |
	       (verdict / VERDICT_MAY_RUN & 1) * RUNNING_RIGHTS |
	       (verdict / VERDICT_MAY_WRITE & 1) * CHANGING_RIGHTS;
}

/* What is left of @verdict under that of a @part. A question cannot be put on a condition. */
AUTOMATON_INLINE __u32 verdict_narrow(__u32 verdict, __u32 part)
{
	__u32 allowed = verdict & part & CORDON_ALL_RIGHTS;
	__u32 asked = verdict_attainable(verdict) & verdict_attainable(part) & ~allowed;

	if (~part & READING_RIGHTS && !verdict_needs_unshared(verdict))
		verdict &= ~VERDICT_CONDITION_BITS;
	if (~part & RUNNING_RIGHTS)
		verdict &= ~VERDICT_MAY_RUN;
	if (~part & CHANGING_RIGHTS)
		verdict &= ~VERDICT_MAY_WRITE;
	return (verdict & ~(CORDON_ALL_RIGHTS | CORDON_ALL_RIGHTS << VERDICT_ASK_SHIFT)) | allowed |
	       asked << VERDICT_ASK_SHIFT;
}

enum automaton_move {
	AUTOMATON_STAYS,  /* no byte before the next '/' can change the state */
	AUTOMATON_MOVES,  /* to the state that the word names */
	AUTOMATON_DEFERS, /* to that state, which has yet to read the byte */
};

/* Finds the word for @byte in the row of @state, which must lie within the pool. */
AUTOMATON_INLINE enum automaton_move automaton_read_row(const __u32 *words, unsigned long state,
							unsigned long byte, unsigned long *word)
{
	const __u32 *row = words + state;

	*word = row[1 + byte];
	if (__builtin_expect((__u8)*word == (__u8)byte, 1))
		return AUTOMATON_MOVES;
	*word = row[1];
	if (!*word)
		return AUTOMATON_STAYS;
	return *word & AUTOMATON_DEFER ? AUTOMATON_DEFERS : AUTOMATON_MOVES;
}

/*
 * Reads one byte, from a state that lies within the pool. Returns 0 once no byte before the next
 * '/' can change the state, so the caller may skip them.
 */
AUTOMATON_INLINE int automaton_advance(const __u32 *words, unsigned long *state, unsigned long byte)
{
	for (int defers = 0; defers <= AUTOMATON_MAX_DEFERS; defers++) {
		unsigned long word;
		enum automaton_move move = automaton_read_row(words, *state, byte, &word);

		if (move == AUTOMATON_STAYS)
			return 0;
		*state = word >> AUTOMATON_STATE_SHIFT;
		if (move == AUTOMATON_MOVES)
			return 1;
	}
	*state = 0;
	return 0;
}

/* The same from any state, such as one that was kept in memory. */
AUTOMATON_INLINE int automaton_step(const __u32 *words, __u32 *state, __u8 byte)
{
	unsigned long at = *state & (CORDON_POOL_WORDS - 1);
	int moved = automaton_advance(words, &at, byte);

	*state = at;
	return moved;
}

/* Whether no byte at all can change the state. */
AUTOMATON_INLINE int automaton_is_final(const __u32 *words, __u32 state)
{
	const __u32 *row = &words[(state & (CORDON_POOL_WORDS - 1)) + 1UL];

	return !state || (!row[0] && (__u8)row['/'] != '/');
}

#endif
