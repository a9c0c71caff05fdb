/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A prefix trie fits a shared table to one cell. It is a small automaton that spells out the cell's
 * values, defers to the table for every other byte, and enters the table for good where a
 * variable's value ends. So the kernel knows nothing of variables, and each directory above a
 * variable's value has a state of its own, which is what stops it from being renamed.
 */
#ifndef CORDON_POLICY_PREFIX_TRIE_H
#define CORDON_POLICY_PREFIX_TRIE_H

#include "policy/compile/table.h"

struct trie_node {
	uint32_t parent;
	uint32_t child;
	uint32_t sibling;
	uint32_t variables; /* whose value ends here */
	uint32_t shared;    /* the table's state for the same text */
	uint32_t own;	    /* its state in the prefix trie, if it has children */
	uint8_t view;
	uint8_t part; /* of those variables */
	uint8_t byte;
};

/* The first nodes are the roots of the views. A parent comes before its children. */
struct prefix_trie {
	VEC(struct trie_node) nodes;
	uint32_t size; /* in words */
};

void prefix_trie_init(struct prefix_trie *prefixes, const variable_vec *values,
		      const uint32_t variables[VIEW_COUNT][CORDON_PARTS]);
void prefix_trie_release(struct prefix_trie *prefixes);

/* Makes the prefix trie for @values. Fails if @table lacks a join that they need. */
bool prefix_trie_fit(struct prefix_trie *prefixes, const struct table *table,
		     const variable_vec *values);

/* Writes the prefix trie to @out, which is word @base of the pool, and yields the cell's entry
 * states. */
void prefix_trie_emit(const struct prefix_trie *prefixes, const struct table *table,
		      uint32_t table_base, uint32_t base, uint32_t *out,
		      uint32_t entries[VIEW_COUNT]);

#endif
