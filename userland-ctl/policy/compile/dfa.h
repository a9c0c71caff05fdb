/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subset construction, on demand. A state is the set of places in the tree that the text so far
 * can have reached, together with the effect of the rules that matched a directory above. Folding
 * those rules into one effect is what keeps the number of states from multiplying.
 */
#ifndef CORDON_POLICY_DFA_H
#define CORDON_POLICY_DFA_H

#include "policy/compile/nfa.h"

#define MAX_DFA_STATES (1 << 20)

struct dfa_state {
	struct effect above;
	uint32_t first_item;
	uint32_t item_count;
};

struct dfa {
	struct nfa nfa;
	VEC(struct dfa_state) states; /* state 0 allows nothing */
	word_vec items;
	uint64_t *index; /* open addressing: a state's hash, then its number plus one */
	size_t index_size;
	word_vec next; /* the items of the state being made */
	word_vec statuses;
	uint64_t work;
	bool exhausted; /* past a limit: from then on, every step leads to state 0 */
};

/* See nfa_build() for @values. Release it even on failure. */
int dfa_init(struct dfa *dfa, const rule_vec *rules, const variable_vec *values, char **error);
void dfa_release(struct dfa *dfa);

/* Fails if the construction has run into a limit. */
int dfa_check(const struct dfa *dfa, char **error);

uint32_t dfa_start(struct dfa *dfa, enum view view);
struct effect dfa_effect(struct dfa *dfa, uint32_t state);
uint32_t dfa_verdict(struct dfa *dfa, uint32_t state);
uint32_t dfa_run(struct dfa *dfa, uint32_t state, const char *text);

/* Byte 0 stands for each byte that dfa_bytes() leaves out. */
uint32_t dfa_step(struct dfa *dfa, uint32_t state, uint8_t byte);

/* Starts the patterns of the @variables, a bit each, whose value ends at @state. */
uint32_t dfa_join(struct dfa *dfa, uint32_t state, enum view view, enum cordon_part part,
		  uint32_t variables);

/* The state that has only the wildcards of @state. It may be @state itself. */
uint32_t dfa_background(struct dfa *dfa, uint32_t state);

/* Adds the bytes that @state may treat specially: all of them, or those its background does not. */
void dfa_bytes(struct dfa *dfa, uint32_t state, bool beyond_background, struct byte_set *bytes);

#endif
