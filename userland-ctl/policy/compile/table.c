// SPDX-License-Identifier: GPL-2.0
#include "policy/compile/table.h"

#include "policy/compile/pack.h"

void table_release(struct table *table)
{
	free(table->words.items);
	free(table->joins.items);
	*table = (struct table){};
}

uint32_t table_verdict_word(uint32_t verdict)
{
	return automaton_verdict_word(verdict) | TABLE_VERDICT_MARK |
	       (verdict & VERDICT_WATCHED ? TABLE_WATCHED : 0);
}

uint32_t table_emit_verdict(uint32_t word)
{
	return (word & ~TABLE_VERDICT_MARK & ~UINT8_MAX) |
	       (word & TABLE_WATCHED ? VERDICT_WATCHED << AUTOMATON_VERDICT_SHIFT : 0);
}

void table_encode(const struct table *table, byte_vec *out)
{
	wire_put_blob(out, table->words.items, table->size * sizeof(uint32_t));
	for (int view = 0; view < VIEW_COUNT; view++) {
		wire_put_number(out, table->start[view]);
		for (int part = 0; part < CORDON_PARTS; part++)
			wire_put_number(out, table->variables[view][part]);
	}
	wire_put_number(out, table->joins.count);
	vec_for_each(join, &table->joins) {
		wire_put_number(out, join->view);
		wire_put_number(out, join->part);
		wire_put_number(out, join->variables);
		wire_put_number(out, join->from);
		wire_put_number(out, join->to);
	}
}

static bool word_is_sound(uint32_t word, uint32_t place, uint32_t size)
{
	uint8_t byte = word;

	if (word & TABLE_VERDICT_MARK)
		return byte <= TABLE_WATCHED;
	/* An edge belongs to the state before it, which must not be a neighbour's. */
	return word >> AUTOMATON_STATE_SHIFT < size && (!byte || place > byte);
}

bool table_decode(struct wire in, struct table *table)
{
	struct wire words = wire_blob(&in);

	table->size = words.left / sizeof(uint32_t);
	if (table->size < 2 || words.left > MAX_TABLE_WORDS * sizeof(uint32_t))
		return false;
	memcpy(vec_extend(&table->words, table->size + AUTOMATON_ROW_WORDS), words.next,
	       table->size * sizeof(uint32_t));

	for (int view = 0; view < VIEW_COUNT; view++) {
		table->start[view] = wire_number(&in, table->size - 1);
		for (int part = 0; part < CORDON_PARTS; part++)
			table->variables[view][part] = wire_number(&in, (1 << VARIABLE_COUNT) - 1);
	}
	for (size_t count =
		     wire_number(&in, (MAX_VARIABLE_VALUES + 1UL) * VIEW_COUNT * CORDON_PARTS);
	     count; count--) {
		struct join *join = vec_extend(&table->joins, 1);

		join->view = wire_number(&in, VIEW_COUNT - 1);
		join->part = wire_number(&in, CORDON_PARTS - 1);
		join->variables = wire_number(&in, UINT32_MAX);
		join->from = wire_number(&in, table->size - 1);
		join->to = wire_number(&in, table->size - 1);
	}

	for (uint32_t place = 0; place < table->size; place++) {
		if (!word_is_sound(table->words.items[place], place, table->size))
			return false;
	}
	return wire_finished(&in);
}

void table_emit(const struct table *table, uint32_t base, uint32_t *out)
{
	for (uint32_t place = 0; place < table->size; place++) {
		uint32_t word = table->words.items[place];

		if (word & TABLE_VERDICT_MARK)
			out[place] = table_emit_verdict(word);
		else
			out[place] = word ? word + pack_word(base, 0) : 0;
	}
}

/* Unlike the pool, a table is smaller than the states that a verdict could be taken for. */
bool table_step(const struct table *table, uint32_t *state, uint8_t byte)
{
	for (uint32_t at = *state, defers = 0; defers <= AUTOMATON_MAX_DEFERS; defers++) {
		uint32_t fallback = table->words.items[at + 1];

		if (fallback & TABLE_VERDICT_MARK)
			return false;
		if (!(fallback & AUTOMATON_DEFER))
			break;
		at = fallback >> AUTOMATON_STATE_SHIFT;
	}
	automaton_step(table->words.items, state, byte);
	return *state < table->size;
}

uint32_t table_run(const uint32_t *words, uint32_t state, const char *text)
{
	while (*text)
		automaton_step(words, &state, *text++);
	return state;
}
