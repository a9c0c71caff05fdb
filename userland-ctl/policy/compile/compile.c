// SPDX-License-Identifier: GPL-2.0
/* From a rule list to a table: visit every state that can be reached, then pack their rows. */
#include <errno.h>

#include "base/text.h"
#include "policy/compile/dfa.h"
#include "policy/compile/pack.h"
#include "policy/compile/prefix_trie.h"

/* Until it is packed, a row names states by their number in the construction. */
struct row {
	uint32_t state; /* its place in the table */
	uint32_t verdict;
	uint32_t fallback;
	uint32_t end_edge; /* the edges of all rows lie in one vector */
	bool skips;	   /* nothing before the next slash can move it */
};

struct compiler {
	struct dfa dfa;
	struct packer packer;
	VEC(struct row) rows;
	word_vec edges;
};

static void compiler_release(struct compiler *compiler)
{
	dfa_release(&compiler->dfa);
	free(compiler->packer.taken.items);
	free(compiler->rows.items);
	free(compiler->edges.items);
}

static void find_joins(struct dfa *dfa, struct table *table, const variable_vec *values)
{
	__cleanup(prefix_trie_release) struct prefix_trie prefixes = {};

	for (int view = 0; view < VIEW_COUNT; view++) {
		table->start[view] = dfa_start(dfa, view);
		for (int part = 0; part < CORDON_PARTS; part++) {
			for (int variable = VARIABLE_NONE + 1; variable < VARIABLE_COUNT;
			     variable++)
				table->variables[view][part] |=
					!!dfa->nfa.roots[view][part][variable] << variable;
		}
	}

	prefix_trie_init(&prefixes, values, table->variables);
	vec_for_each(trie_node, &prefixes.nodes) {
		struct join join = { trie_node->view, trie_node->part, trie_node->variables,
				     table->start[trie_node->view], 0 };

		if (trie_node->byte)
			join.from = dfa_step(dfa, prefixes.nodes.items[trie_node->parent].shared,
					     trie_node->byte);
		trie_node->shared = join.from;
		if (join.variables) {
			trie_node->shared = join.to =
				dfa_join(dfa, join.from, join.view, join.part, join.variables);
			vec_push(&table->joins, join);
		}
	}
}

static void add_row(struct compiler *compiler, uint32_t state)
{
	struct dfa *dfa = &compiler->dfa;
	uint32_t background = dfa_background(dfa, state);
	bool defers = background != state;
	uint32_t otherwise = defers ? background : dfa_step(dfa, state, 0);
	struct row row = { .verdict = dfa_verdict(dfa, state) };
	struct byte_set special = {};
	uint8_t bytes[UINT8_MAX];
	size_t count = 0;

	dfa_bytes(dfa, state, defers, &special);
	for (size_t i = 0; i < ARRAY_SIZE(special.bits); i++) {
		for (uint64_t bits = special.bits[i]; bits; bits &= bits - 1) {
			uint8_t byte = i * 64 + __builtin_ctzll(bits);
			uint32_t next = byte ? dfa_step(dfa, state, byte) : otherwise;

			if (byte && (defers || next != otherwise)) {
				bytes[count++] = byte;
				vec_push(&compiler->edges, pack_word(next, byte));
			}
		}
	}

	row.fallback = pack_word(otherwise, defers ? AUTOMATON_DEFER : 0);
	row.skips = !defers && otherwise == state && (!count || (count == 1 && bytes[0] == '/'));
	/* A plain fallback to state 0 would be a zero word, which means "stay". */
	if (!otherwise)
		row.fallback |= AUTOMATON_DEFER;
	row.state = pack_row(&compiler->packer, bytes, count);
	row.end_edge = compiler->edges.count;
	vec_push(&compiler->rows, row);
}

static uint32_t renumber(const struct compiler *compiler, uint32_t word)
{
	return pack_word(compiler->rows.items[word >> AUTOMATON_STATE_SHIFT].state,
			 word & (AUTOMATON_DEFER | UINT8_MAX));
}

static void write_table(const struct compiler *compiler, struct table *table)
{
	const struct row *rows = compiler->rows.items;
	uint32_t *words, edge = 0;

	table->size = compiler->packer.size;
	words = vec_extend(&table->words, table->size + AUTOMATON_ROW_WORDS);
	vec_for_each(row, &compiler->rows) {
		words[row->state] = table_verdict_word(row->verdict);
		words[row->state + 1] = row->skips ? 0 : renumber(compiler, row->fallback);
		for (; edge < row->end_edge; edge++) {
			uint32_t word = compiler->edges.items[edge];

			words[row->state + 1 + (uint8_t)word] = renumber(compiler, word);
		}
	}

	for (int view = 0; view < VIEW_COUNT; view++)
		table->start[view] = rows[table->start[view]].state;
	vec_for_each(join, &table->joins) {
		join->from = rows[join->from].state;
		join->to = rows[join->to].state;
	}
}

int table_compile(struct table *table, const rule_vec *rules, const variable_vec *values,
		  char **error)
{
	__cleanup(compiler_release) struct compiler compiler = {};
	struct dfa *dfa = &compiler.dfa;
	int ret = dfa_init(dfa, rules, NULL, error);

	if (ret)
		return ret;

	nfa_find_twins(&dfa->nfa);
	find_joins(dfa, table, values);
	for (uint32_t state = 0; state < dfa->states.count && !dfa->exhausted; state++) {
		add_row(&compiler, state);
		if (compiler.packer.size > MAX_TABLE_WORDS)
			return fail(error, E2BIG,
				    "the rules are too intricate: their automaton passes %zu MiB",
				    MAX_TABLE_WORDS * sizeof(uint32_t) >> 20);
	}

	ret = dfa_check(dfa, error);
	if (!ret)
		write_table(&compiler, table);
	return ret;
}
