// SPDX-License-Identifier: GPL-2.0
#include "policy/compile/prefix_trie.h"

#include "policy/compile/casefold.h"
#include "policy/compile/pack.h"

static uint32_t descend(struct prefix_trie *prefixes, uint32_t at, uint8_t byte)
{
	struct trie_node *all = prefixes->nodes.items;
	struct trie_node made = { at, 0, all[at].child, .view = all[at].view, .byte = byte };

	for (uint32_t child = all[at].child; child; child = all[child].sibling) {
		if (all[child].byte == byte)
			return child;
	}
	all[at].child = prefixes->nodes.count;
	vec_push(&prefixes->nodes, made);
	return prefixes->nodes.count - 1;
}

static void spell(struct prefix_trie *prefixes, enum view view, enum cordon_part part,
		  const struct variable_value *known)
{
	__free char *folded = view == VIEW_FOLDED ? casefold_path(known->path, false) : NULL;
	uint32_t at = part ? descend(prefixes, view, part) : view;

	for (const char *byte = folded ?: known->path; *byte; byte++)
		at = descend(prefixes, at, view == VIEW_FOLDED ? fold_case(*byte) : *byte);
	prefixes->nodes.items[at].part = part;
	prefixes->nodes.items[at].variables |= 1 << known->variable;
}

void prefix_trie_init(struct prefix_trie *prefixes, const variable_vec *values,
		      const uint32_t variables[VIEW_COUNT][CORDON_PARTS])
{
	for (int view = 0; view < VIEW_COUNT; view++)
		vec_push(&prefixes->nodes, { .view = view });

	for (int view = 0; view < VIEW_COUNT; view++) {
		for (int part = 0; part < CORDON_PARTS; part++) {
			for (size_t i = 0; variables[view][part] && i < values->count; i++) {
				if (variables[view][part] >> values->items[i].variable & 1)
					spell(prefixes, view, part, &values->items[i]);
			}
		}
	}
}

void prefix_trie_release(struct prefix_trie *prefixes)
{
	free(prefixes->nodes.items);
	*prefixes = (struct prefix_trie){};
}

static bool join(const struct table *table, struct trie_node *trie_node)
{
	vec_for_each(known, &table->joins) {
		if (known->view == trie_node->view && known->part == trie_node->part &&
		    known->variables == trie_node->variables && known->from == trie_node->shared) {
			trie_node->shared = known->to;
			return true;
		}
	}
	return false;
}

static void lay_out(struct prefix_trie *prefixes)
{
	const struct trie_node *all = prefixes->nodes.items;
	__free struct packer packer = {};

	vec_for_each(trie_node, &prefixes->nodes) {
		uint8_t bytes[UINT8_MAX];
		size_t count = 0;

		for (uint32_t child = trie_node->child; child; child = all[child].sibling)
			bytes[count++] = all[child].byte;
		if (count)
			trie_node->own = pack_row(&packer, bytes, count);
	}
	prefixes->size = packer.size;
}

bool prefix_trie_fit(struct prefix_trie *prefixes, const struct table *table,
		     const variable_vec *values)
{
	prefix_trie_release(prefixes);
	prefix_trie_init(prefixes, values, table->variables);

	vec_for_each(trie_node, &prefixes->nodes) {
		trie_node->shared = table->start[trie_node->view];
		if (trie_node->byte) {
			trie_node->shared = prefixes->nodes.items[trie_node->parent].shared;
			if (!table_step(table, &trie_node->shared, trie_node->byte))
				return false;
		}
		if (trie_node->variables && !join(table, trie_node))
			return false;
	}
	lay_out(prefixes);
	return true;
}

static uint32_t state_of(const struct trie_node *trie_node, uint32_t table_base, uint32_t base)
{
	return trie_node->child ? base + trie_node->own : table_base + trie_node->shared;
}

void prefix_trie_emit(const struct prefix_trie *prefixes, const struct table *table,
		      uint32_t table_base, uint32_t base, uint32_t *out,
		      uint32_t entries[VIEW_COUNT])
{
	const struct trie_node *all = prefixes->nodes.items;

	vec_for_each(trie_node, &prefixes->nodes) {
		uint32_t *row = out + trie_node->own;

		if (!trie_node->child)
			continue;
		row[0] = table_emit_verdict(table->words.items[trie_node->shared]);
		row[1] = pack_word(table_base + trie_node->shared, AUTOMATON_DEFER);
		for (uint32_t at = trie_node->child; at; at = all[at].sibling) {
			row[1 + all[at].byte] =
				pack_word(state_of(&all[at], table_base, base), all[at].byte);
			if (all[at].byte == '/')
				row[0] |= VERDICT_NO_SYMLINK << AUTOMATON_VERDICT_SHIFT;
		}
	}
	for (int view = 0; view < VIEW_COUNT; view++)
		entries[view] = state_of(&all[view], table_base, base);
}
