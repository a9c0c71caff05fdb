/* SPDX-License-Identifier: GPL-2.0 */
/* A compiled rule list. It holds no variable's value, so many cells can share it. */
#ifndef CORDON_POLICY_TABLE_H
#define CORDON_POLICY_TABLE_H

#include "policy/compile/nfa.h"

#define MAX_TABLE_WORDS (CORDON_POOL_WORDS / 2)

/* Tells a verdict from the words that name a state, which change when the table is moved. */
#define TABLE_VERDICT_MARK (1U << 31)
/* With that mark, in place of VERDICT_WATCHED, whose bit it takes. */
#define TABLE_WATCHED 1

/* If the value of these @variables ends in state @from, matching goes on in state @to. */
struct join {
	uint32_t view;
	uint32_t part;
	uint32_t variables;
	uint32_t from;
	uint32_t to;
};

struct table {
	word_vec words; /* followed by a row of zeros, so that it can be run where it is */
	uint32_t size;
	uint32_t start[VIEW_COUNT];
	uint32_t variables[VIEW_COUNT]
			  [CORDON_PARTS]; /* those that some pattern begins with, a bit each */
	VEC(struct join) joins;
};

/* The table has the joins that @values need, and so fits any others that end in the same states.
 */
int table_compile(struct table *table, const rule_vec *rules, const variable_vec *values,
		  char **error);
void table_release(struct table *table);

uint32_t table_verdict_word(uint32_t verdict);
/* The same as the pool has it. */
uint32_t table_emit_verdict(uint32_t word);

void table_encode(const struct table *table, byte_vec *out);

/* Trusts nothing: on success, no word can affect a state outside the table. */
bool table_decode(struct wire in, struct table *table);

/* Writes the table to @out, as it must read when that is word @base of the pool. */
void table_emit(const struct table *table, uint32_t base, uint32_t *out);

/* Fails, in a table that was not compiled here, where a step would leave it. */
bool table_step(const struct table *table, uint32_t *state, uint8_t byte);

/* For words that are known to be sound. */
uint32_t table_run(const uint32_t *words, uint32_t state, const char *text);

#endif
