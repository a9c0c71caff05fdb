// SPDX-License-Identifier: GPL-2.0
#include "policy/compile/dfa.h"

#include <errno.h>

#include "abi/automaton.h"
#include "base/text.h"

/* Few states can still be slow to make if each is large. This is about a second's worth. */
#define MAX_WORK  120000000
#define MAX_ITEMS (1 << 24)

/*
 * An item is a node, shifted left, with INSIDE set while a ** is in the middle of a component or
 * a ? in the middle of a character. Or it is the STATUS of a rule that has exceptions: it matched
 * a directory above, or with EXCLUDED, one of its exceptions did. Statuses sort last.
 */
#define INSIDE	 1
#define STATUS	 (1U << 31)
#define EXCLUDED 1

/* What is known of one such rule at the end of a component, in the low bits after its number. */
#define WAS_MATCHED  0x1
#define WAS_EXCLUDED 0x2
#define ENDS(role)   (0x4 << (role))
#define FACT_BITS    5

static const struct nfa_node *node_of(const struct dfa *dfa, uint32_t item)
{
	return &dfa->nfa.nodes.items[item >> 1];
}

#define for_each_item(item, dfa, state)                                         \
	for (uint32_t at_ = (dfa)->states.items[state].first_item,              \
		      end_ = at_ + (dfa)->states.items[state].item_count, item; \
	     at_ < end_ && ((item) = (dfa)->items.items[at_], true); at_++)

#define for_each_child(child, dfa, node) \
	for (uint32_t child = (node)->child; child; (child) = (dfa)->nfa.nodes.items[child].sibling)

static int compare_words(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

static void sort_unique(struct dfa *dfa, word_vec *words)
{
	uint32_t *items = words->items;
	size_t kept = 0;

	if (words->count > 24) {
		qsort(items, words->count, sizeof(*items), compare_words);
		dfa->work += words->count * 16;
	}
	for (size_t i = 0; i < words->count; i++) {
		uint32_t word = items[i];
		size_t place = kept;

		while (place && items[place - 1] > word)
			place--;
		if (place && items[place - 1] == word)
			continue;
		for (size_t j = kept++; j > place; j--)
			items[j] = items[j - 1];
		items[place] = word;
	}
	words->count = kept;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

static void grow_index(struct dfa *dfa)
{
	size_t size = dfa->index_size ? dfa->index_size * 2 : 64;
	uint64_t *index = zalloc(size * sizeof(*index));

	for (size_t i = 0; i < dfa->index_size; i++) {
		size_t place = dfa->index[i] >> 32;

		while (dfa->index[i] && index[place & (size - 1)])
			place++;
		if (dfa->index[i])
			index[place & (size - 1)] = dfa->index[i];
	}
	free(dfa->index);
	dfa->index = index;
	dfa->index_size = size;
}

static bool is_next(const struct dfa *dfa, const struct dfa_state *state,
		    const struct effect *above)
{
	return state->item_count == dfa->next.count &&
	       !memcmp(&state->above, above, sizeof(*above)) &&
	       !memcmp(&dfa->items.items[state->first_item], dfa->next.items,
		       dfa->next.count * sizeof(uint32_t));
}

/* The state that has the items in dfa->next. */
static uint32_t intern(struct dfa *dfa, struct effect above)
{
	uint64_t words[sizeof(above) / sizeof(uint64_t)], hash = 0, *place;

	memcpy(words, &above, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = mix(hash, words[i]);
	sort_unique(dfa, &dfa->next);
	vec_for_each(item, &dfa->next)
		hash = mix(hash, *item);
	hash >>= 32;

	if (dfa->states.count * 2 >= dfa->index_size)
		grow_index(dfa);
	for (size_t probe = hash; *(place = &dfa->index[probe & (dfa->index_size - 1)]); probe++) {
		uint32_t state = (uint32_t)*place - 1;

		if (*place >> 32 == hash && is_next(dfa, &dfa->states.items[state], &above))
			return state;
	}

	if (dfa->states.count == MAX_DFA_STATES || dfa->items.count > MAX_ITEMS) {
		dfa->exhausted = true;
		return 0;
	}
	vec_push(&dfa->states, { above, dfa->items.count, dfa->next.count });
	memcpy(vec_extend(&dfa->items, dfa->next.count), dfa->next.items,
	       dfa->next.count * sizeof(uint32_t));
	*place = hash << 32 | dfa->states.count;
	return dfa->states.count - 1;
}

static bool is_loop(const struct nfa_node *node)
{
	return node->kind == TOKEN_STAR || node->kind == TOKEN_GLOBSTAR;
}

static uint32_t item_for(const struct dfa *dfa, uint32_t node)
{
	return (dfa->nfa.nodes.items[node].twin ?: node) << 1;
}

/* Wildcards may match nothing, so reaching a node also reaches those that follow it. */
static void reach(struct dfa *dfa, uint32_t at)
{
	size_t done = dfa->next.count;

	vec_push(&dfa->next, item_for(dfa, at));
	while (done < dfa->next.count) {
		const struct nfa_node *node = node_of(dfa, dfa->next.items[done++]);

		if (!node->opens_loop)
			continue;
		for_each_child(child, dfa, node)
		{
			dfa->work++;
			if (is_loop(&dfa->nfa.nodes.items[child]))
				vec_push(&dfa->next, item_for(dfa, child));
		}
	}
}

static void advance(struct dfa *dfa, uint32_t item, uint8_t byte)
{
	const struct nfa_node *node = node_of(dfa, item);

	if (node->kind == TOKEN_GLOBSTAR && byte != '/')
		vec_push(&dfa->next, item | INSIDE);
	else if (node->kind == TOKEN_STAR ? byte != '/' :
					    node->kind == TOKEN_GLOBSTAR && item & INSIDE)
		reach(dfa, item >> 1);

	if (item & INSIDE) {
		if (node->kind == TOKEN_SET && (byte & 0xc0) == 0x80) {
			vec_push(&dfa->next, item);
			reach(dfa, item >> 1);
		}
		return;
	}

	for_each_child(child, dfa, node)
	{
		const struct nfa_node *next = &dfa->nfa.nodes.items[child];

		dfa->work++;
		if (next->kind == TOKEN_BYTE && next->byte == byte) {
			reach(dfa, child);
		} else if (next->kind == TOKEN_SET &&
			   byte_set_has(&dfa->nfa.sets.items[next->set], byte)) {
			reach(dfa, child);
			if (byte >= 0xc0)
				vec_push(&dfa->next, item_for(dfa, child) | INSIDE);
		}
	}
}

static uint32_t status_from(uint32_t facts)
{
	if (facts & (WAS_EXCLUDED | ENDS(ROLE_EXCLUDES)))
		return STATUS | EXCLUDED;
	if (facts & WAS_MATCHED || (facts & ENDS(ROLE_MATCHES) && !(facts & ENDS(ROLE_NARROWS))))
		return STATUS;
	return 0;
}

/* Ends a component: returns the effect of the plain rules, and leaves the rest in statuses. */
static struct effect settle(struct dfa *dfa, uint32_t state)
{
	struct effect effect = dfa->states.items[state].above;
	word_vec *facts = &dfa->statuses;
	size_t kept = 0;

	facts->count = 0;
	for_each_item(item, dfa, state)
	{
		const struct ending *endings = dfa->nfa.endings.items;

		if (item & STATUS) {
			vec_push(facts, (item & ~STATUS) >> 1 << FACT_BITS |
						(item & EXCLUDED ? WAS_EXCLUDED : WAS_MATCHED));
		} else if (!(item & INSIDE)) {
			effect_add(&effect, &dfa->nfa.effects.items[node_of(dfa, item)->effect]);
			for (uint32_t at = node_of(dfa, item)->endings; at; at = endings[at].next)
				vec_push(facts,
					 endings[at].rule << FACT_BITS | ENDS(endings[at].role));
		}
	}
	dfa->work += facts->count;
	sort_unique(dfa, facts);

	for (size_t i = 0; i < facts->count;) {
		uint32_t rule = facts->items[i] >> FACT_BITS, known = 0, status;

		for (; i < facts->count && facts->items[i] >> FACT_BITS == rule; i++)
			known |= facts->items[i];
		status = status_from(known);
		if (status)
			facts->items[kept++] = status | rule << 1;
	}
	facts->count = kept;
	return effect;
}

static const struct excepting_rule *rule_of(const struct dfa *dfa, uint32_t status)
{
	return &dfa->nfa.excepting.items[(status & ~STATUS) >> 1];
}

/* Whether one of a rule's patterns with this @role lies ahead of dfa->next. */
static bool can_still_end(struct dfa *dfa, const struct excepting_rule *rule, enum role role)
{
	for (uint32_t at = rule->first_ending; at < rule->end_ending; at++) {
		const struct ending *ending = &dfa->nfa.endings.items[at];
		uint32_t order = dfa->nfa.nodes.items[ending->node].order;

		dfa->work += 1 + dfa->next.count;
		if (ending->role != role)
			continue;
		if (ending->may_start_later)
			return true;
		vec_for_each(item, &dfa->next) {
			if (!(*item & STATUS) && node_of(dfa, *item)->order <= order &&
			    order <= node_of(dfa, *item)->last)
				return true;
		}
	}
	return false;
}

static bool adds_nothing(const struct effect *effect, const struct effect *to)
{
	struct effect sum = *to;

	effect_add(&sum, effect);
	return !memcmp(&sum, to, sizeof(sum));
}

/* Or all that may match at any depth would be built again beneath each of its own matches. */
static void drop_idle_loops(struct dfa *dfa, const struct effect *above)
{
	size_t kept = 0;

	vec_for_each(item, &dfa->next) {
		const struct nfa_node *node = *item & STATUS ? NULL : node_of(dfa, *item);
		const struct effect *effect = node ? &dfa->nfa.effects.items[node->subtree] : NULL;

		if (!node || !node->subtree || effect->owned || !adds_nothing(effect, above))
			dfa->next.items[kept++] = *item;
	}
	dfa->next.count = kept;
}

/* Goes into a directory, keeping only the statuses that can still change anything. */
static struct effect enter_directory(struct dfa *dfa, uint32_t state)
{
	struct effect above = settle(dfa, state);

	above.entry_reviewed = 0;
	vec_for_each(status, &dfa->statuses) {
		const struct excepting_rule *rule = rule_of(dfa, *status);
		bool excluded = *status & EXCLUDED;

		if (rule->effect.entry_reviewed && !excluded)
			continue;
		if (adds_nothing(&rule->effect, &above) || dfa->work > MAX_WORK)
			continue;
		if (can_still_end(dfa, rule, excluded ? ROLE_MATCHES : ROLE_EXCLUDES))
			vec_push(&dfa->next, *status);
		else if (!excluded)
			effect_add(&above, &rule->effect);
	}
	drop_idle_loops(dfa, &above);
	return above;
}

/*
 * A pattern that has only a last * left matches however the name goes on. Or each set of patterns
 * such as *secret* that have matched so far would need states of its own.
 */
static struct effect take_sure_matches(struct dfa *dfa, struct effect above)
{
	size_t kept = 0, count = dfa->next.count;

	vec_for_each(item, &dfa->next) {
		const struct nfa_node *node = *item & STATUS ? NULL : node_of(dfa, *item);

		if (node && node->kind == TOKEN_STAR && !node->child && !node->endings &&
		    !node->is_shared_entry)
			effect_add(&above, &dfa->nfa.effects.items[node->effect]);
		else
			dfa->next.items[kept++] = *item;
	}
	dfa->next.count = kept;
	if (kept < count && !above.entry_reviewed)
		drop_idle_loops(dfa, &above);
	return above;
}

uint32_t dfa_step(struct dfa *dfa, uint32_t state, uint8_t byte)
{
	uint32_t next;

	dfa->next.count = 0;
	dfa->work += 16 + dfa->states.items[state].item_count;
	for_each_item(item, dfa, state)
	{
		if (!(item & STATUS))
			advance(dfa, item, byte);
		else if (byte != '/')
			vec_push(&dfa->next, item);
	}
	next = intern(dfa, byte == '/' ? enter_directory(dfa, state) :
					 take_sure_matches(dfa, dfa->states.items[state].above));
	dfa->exhausted |= dfa->work > MAX_WORK;
	return dfa->exhausted ? 0 : next;
}

uint32_t dfa_run(struct dfa *dfa, uint32_t state, const char *text)
{
	while (*text)
		state = dfa_step(dfa, state, *text++);
	return state;
}

struct effect dfa_effect(struct dfa *dfa, uint32_t state)
{
	struct effect effect = settle(dfa, state);

	vec_for_each(status, &dfa->statuses) {
		if (!(*status & EXCLUDED))
			effect_add(&effect, &rule_of(dfa, *status)->effect);
	}
	return effect;
}

uint32_t dfa_verdict(struct dfa *dfa, uint32_t state)
{
	struct effect effect = dfa_effect(dfa, state);
	uint32_t verdict = effect.file_triggers ? VERDICT_WATCHED : 0;
	bool is_shared_entry = false;

	for_each_item(item, dfa, state)
	{
		if (item & (STATUS | INSIDE))
			continue;
		verdict |= node_of(dfa, item)->no_symlink ? VERDICT_NO_SYMLINK : 0;
		is_shared_entry |= node_of(dfa, item)->is_shared_entry;
	}
	return verdict | effect_verdict(&effect, is_shared_entry);
}

uint32_t dfa_join(struct dfa *dfa, uint32_t state, enum view view, enum cordon_part part,
		  uint32_t variables)
{
	dfa->next.count = 0;
	for_each_item(item, dfa, state) vec_push(&dfa->next, item);
	for (int variable = 0; variable < VARIABLE_COUNT; variable++) {
		if (variables >> variable & 1 && dfa->nfa.roots[view][part][variable])
			reach(dfa, dfa->nfa.roots[view][part][variable]);
	}
	return intern(dfa, dfa->states.items[state].above);
}

uint32_t dfa_start(struct dfa *dfa, enum view view)
{
	/* The folded view can only take away what the exact one grants. */
	struct effect above = { .allowed = view == VIEW_FOLDED ? CORDON_ALL_RIGHTS : 0 };

	dfa->next.count = 0;
	return dfa_join(dfa, intern(dfa, above), view, CORDON_PART_MAIN, 1 << VARIABLE_NONE);
}

static bool in_background(const struct dfa *dfa, uint32_t item)
{
	return item & (STATUS | INSIDE) || is_loop(node_of(dfa, item)) ||
	       node_of(dfa, item)->has_wide_set;
}

uint32_t dfa_background(struct dfa *dfa, uint32_t state)
{
	dfa->next.count = 0;
	for_each_item(item, dfa, state)
	{
		if (in_background(dfa, item))
			vec_push(&dfa->next, item);
	}
	return intern(dfa, dfa->states.items[state].above);
}

static void add_node_bytes(const struct dfa *dfa, const struct nfa_node *node,
			   struct byte_set *bytes)
{
	if (node->effect || node->endings)
		byte_set_add(bytes, '/');

	for_each_child(child, dfa, node)
	{
		const struct nfa_node *next = &dfa->nfa.nodes.items[child];
		const struct byte_set *set = &dfa->nfa.sets.items[next->set];

		if (next->kind == TOKEN_BYTE)
			byte_set_add(bytes, next->byte);
		if (next->kind != TOKEN_SET)
			continue;
		for (int half = 0; half < 2; half++)
			bytes->bits[half] |=
				byte_set_has(set, 0) ? ~set->bits[half] : set->bits[half];
		if (byte_set_has(set, 0))
			bytes->bits[3] = ~0ULL; /* these begin a longer character */
	}
}

void dfa_bytes(struct dfa *dfa, uint32_t state, bool beyond_background, struct byte_set *bytes)
{
	if (!beyond_background)
		byte_set_add(bytes, '/');

	for_each_item(item, dfa, state)
	{
		if (item & STATUS || (beyond_background && in_background(dfa, item)))
			continue;
		if (!(item & INSIDE))
			add_node_bytes(dfa, node_of(dfa, item), bytes);
		else if (node_of(dfa, item)->kind == TOKEN_SET)
			bytes->bits[2] = ~0ULL; /* these continue one */
	}
}

int dfa_init(struct dfa *dfa, const rule_vec *rules, const variable_vec *values, char **error)
{
	int ret = nfa_build(&dfa->nfa, rules, values, error);

	vec_extend(&dfa->next, 0);
	intern(dfa, (struct effect){});
	return ret;
}

int dfa_check(const struct dfa *dfa, char **error)
{
	if (!dfa->exhausted)
		return 0;
	return fail(
		error, E2BIG,
		"the rules are too intricate: their automaton passes %d states, or takes too long to build; use fewer patterns with several wildcards",
		MAX_DFA_STATES);
}

void dfa_release(struct dfa *dfa)
{
	nfa_release(&dfa->nfa);
	free(dfa->states.items);
	free(dfa->items.items);
	free(dfa->index);
	free(dfa->next.items);
	free(dfa->statuses.items);
}
