// SPDX-License-Identifier: GPL-2.0
/* Seeded properties of the compiler, the tables and the comparison. */
#include "abi/automaton.h"
#include "config/load.h"
#include "policy/analyze/compare.h"
#include "policy/compile/prefix_trie.h"
#include "policy/match/decide.h"
#include "policy/match/shortlist.h"
#include "policy/rules/flatten.h"
#include "policy/rules/network.h"
#include "support/model.h"
#include "support/testing.h"

#define FILE_BITS ((1U << (RIGHT_DELETE + 1)) - 1)

/* A boundary as the kernel would hold it, well away from the start of the pool. */
struct loaded {
	struct boundary boundary;
	uint32_t *words;
	uint32_t entries[VIEW_COUNT];
};

static char root[] = "/tmp/cordon-XXXXXX";

static void loaded_release(struct loaded *loaded)
{
	boundary_release(&loaded->boundary);
	free(loaded->words);
}

static void load(struct loaded *loaded, const char *profile, const char *workspace)
{
	struct options options = { .profiles = { &profile, 1, 1 }, .workspace = workspace };
	__cleanup(table_release) struct table made = {}, table = {};
	__cleanup(prefix_trie_release) struct prefix_trie prefixes = {};
	struct boundary *boundary = &loaded->boundary;
	const uint32_t base = 1000;
	__free byte_vec bytes = {};
	__free char *error = NULL;

	if (boundary_load(boundary, &options, &error) ||
	    table_compile(&made, &boundary->rules, &boundary->values, &error))
		fail_msg("%s\n%s", error, profile);
	table_encode(&made, &bytes);
	assert_true(table_decode(wire_from(&bytes), &table));
	assert_true(prefix_trie_fit(&prefixes, &table, &boundary->values));

	loaded->words = zalloc((base + table.size + prefixes.size + AUTOMATON_ROW_WORDS) *
			       sizeof(uint32_t));
	table_emit(&table, base, loaded->words + base);
	prefix_trie_emit(&prefixes, &table, base, base + table.size,
			 loaded->words + base + table.size, loaded->entries);
}

static uint32_t verdict(const struct loaded *loaded, enum view view, const char *key)
{
	return automaton_verdict(loaded->words,
				 table_run(loaded->words, loaded->entries[view], key));
}

static uint32_t file_verdict(const struct loaded *loaded, const char *key)
{
	return verdict(loaded, VIEW_EXACT, key) & (FILE_BITS | FILE_BITS << VERDICT_ASK_SHIFT);
}

static uint32_t model_verdict(const struct model *model, const char *path)
{
	return model_rights(model, path) | model_asks(model, path) << VERDICT_ASK_SHIFT;
}

/* 0 for deny, 1 for ask and 2 for allow. */
static int rank(uint32_t verdict, enum right right)
{
	return (int)(verdict >> right & 1) + (int)(verdict_attainable(verdict) >> right & 1);
}

/* The workspace may be the home, lie in it, hold it, or have a name that rules mention. */
static void place_model(struct model *model, uint64_t *seed, struct arena *arena)
{
	static const char *const places[] = { "/h", "/h/w", "/h/a", "/a", "/a/b", "/h/a.k/é" };

	model->may_ask = random_below(seed, 2);
	model->root = root;
	model->home = arena_keep(arena, format("%s%s", root, PICK(seed, places)));
	model->workspace = arena_keep(arena, format("%s%s", root, PICK(seed, places)));
	make_directories(model->home);
	make_directories(model->workspace);
	setenv("HOME", model->home, true);
}

static void automaton_agrees_with_the_model(void **state)
{
	size_t allowed = 0, denied = 0;

	for (uint64_t round = 0; round < 1500; round++) {
		__cleanup(arena_release) struct arena arena = {};
		__cleanup(loaded_release) struct loaded loaded = {};
		uint64_t seed = round;
		struct model model;
		const char *profile;

		place_model(&model, &seed, &arena);
		model_draw(&model, &seed);
		profile = arena_keep(&arena, model_json(&model));
		load(&loaded, profile, model.workspace);

		for (int i = 0; i < 60; i++) {
			__free char *path = model_draw_path(&model, &seed);
			unsigned int expected = model_verdict(&model, path);
			unsigned int got = file_verdict(&loaded, path);

			if (got != expected)
				fail_msg("seed %ju: %s: %#x, not %#x (home %s, workspace %s)\n%s",
					 round, path, got, expected, model.home, model.workspace,
					 profile);
			allowed += __builtin_popcount(expected & FILE_BITS);
			denied += __builtin_popcount(~expected & FILE_BITS);
		}
	}
	assert_in_range(allowed, denied / 4, denied * 4);
}

static void check_shortlist(const struct boundary *boundary, uint64_t id, enum right right,
			    const char *path)
{
	uint64_t effort = UINT64_MAX;
	struct boundary few = *boundary;
	const struct rule *expected = decide_without_denies(boundary, right, path, &effort).rule,
			  *found;

	few.rules = shortlist_for(boundary, id, path);
	found = decide_without_denies(&few, right, path, &effort).rule;
	assert_ptr_equal(found ? found->patterns.items : NULL,
			 expected ? expected->patterns.items : NULL);
}

static void named_rule_explains_the_verdict(void **state)
{
	for (uint64_t round = 0; round < 200; round++) {
		__cleanup(arena_release) struct arena arena = {};
		__cleanup(loaded_release) struct loaded loaded = {};
		uint64_t seed = round;
		struct model model;

		place_model(&model, &seed, &arena);
		model_draw(&model, &seed);
		load(&loaded, arena_keep(&arena, model_json(&model)), model.workspace);

		for (int i = 0; i < 120; i++) {
			static const enum outcome outcomes[] = { OUTCOME_DENY, OUTCOME_ASK,
								 OUTCOME_ALLOW };
			__free char *path = model_draw_path(&model, &seed);
			enum right right = i % (RIGHT_DELETE + 1);

			assert_int_equal(decide(&loaded.boundary, right, path, NULL).outcome,
					 outcomes[rank(model_verdict(&model, path), right)]);
			check_shortlist(&loaded.boundary, round + 1, right, path);
		}
	}
}

static char *flatten(const struct boundary *boundary)
{
	byte_vec text = {};

	flatten_rules(&boundary->rules, &text);
	flatten_settings(boundary, &text);
	return text.items;
}

static void flat_profile_means_the_same_and_stays_as_it_is(void **state)
{
	for (uint64_t round = 0; round < 300; round++) {
		__cleanup(arena_release) struct arena arena = {};
		__cleanup(loaded_release) struct loaded loaded = {}, flat = {};
		uint64_t seed = round;
		struct model model;
		const char *text;

		place_model(&model, &seed, &arena);
		model_draw(&model, &seed);
		load(&loaded, arena_keep(&arena, model_json(&model)), model.workspace);
		text = arena_keep(&arena, flatten(&loaded.boundary));
		load(&flat, text, model.workspace);
		assert_string_equal(arena_keep(&arena, flatten(&flat.boundary)), text);
		for (int i = 0; i < 60; i++) {
			__free char *path = model_draw_path(&model, &seed);

			assert_int_equal(file_verdict(&flat, path), model_verdict(&model, path));
		}
	}
}

static void check_comparison(const struct model models[2], const struct loaded loaded[2],
			     uint64_t *seed, size_t *within)
{
	__cleanup(comparison_release) struct comparison comparison = {};
	__free char *error = NULL;

	assert_int_equal(compare_rules(&loaded[0].boundary,
				       &(const struct boundary *){ &loaded[1].boundary }, 1,
				       &comparison, &error),
			 0);
	vec_for_each(excess, &comparison.excesses)
		assert_true(rank(verdict(&loaded[1], VIEW_EXACT, excess->key), excess->right) >
			    rank(verdict(&loaded[0], VIEW_EXACT, excess->key), excess->right));
	*within += !comparison.excesses.count;

	for (int i = 0; !comparison.excesses.count && i < 300; i++) {
		__free char *path = model_draw_path(models, seed);
		uint32_t had = model_verdict(&models[0], path),
			 has = model_verdict(&models[1], path);

		for (enum right right = 0; right <= RIGHT_DELETE; right++)
			assert_true(rank(has, right) <= rank(had, right));
	}
}

static void diff_is_exact(void **state)
{
	size_t within = 0;

	for (uint64_t round = 0; round < 200; round++) {
		__cleanup(arena_release) struct arena arena = {};
		struct loaded loaded[2] = {};
		struct model models[2];
		uint64_t seed = round;

		/* Two that differ by one rule are the hardest to tell apart. */
		place_model(models, &seed, &arena);
		model_draw(models, &seed);
		models[1] = models[0];
		models[round % 2].count--;
		for (int side = 0; side < 2; side++)
			load(&loaded[side], arena_keep(&arena, model_json(&models[side])),
			     models->workspace);
		check_comparison(models, loaded, &seed, &within);
		loaded_release(&loaded[0]);
		loaded_release(&loaded[1]);
	}
	assert_in_range(within, 20, 180);
}

static void networks_and_port_ranges_are_exact(void **state)
{
	for (uint64_t round = 0; round < 300; round++) {
		uint64_t seed = round;
		uint32_t prefix = random_below(&seed, 33), mask = prefix ? ~0U << (32 - prefix) : 0;
		uint32_t base = random_below(&seed, UINT32_MAX) & mask;
		uint32_t first = random_below(&seed, 65536) >> random_below(&seed, 16);
		uint32_t last =
			first + (random_below(&seed, 65536 - first) >> random_below(&seed, 16));
		__free char *profile =
			format("{\"allow\": {\"connect\": [\"%u.%u.%u.%u/%u:%u-%u\"]}}", base >> 24,
			       base >> 16 & 255, base >> 8 & 255, base & 255, prefix, first, last);
		__cleanup(loaded_release) struct loaded loaded = {};

		load(&loaded, profile, root);
		for (int i = 0; i < 100; i++) {
			uint32_t ports[] = { first - 1,
					     first,
					     last,
					     last + 1,
					     first + random_below(&seed, last - first + 1),
					     random_below(&seed, 65536) };
			uint32_t port = PICK(&seed, ports) & 0xffff,
				 address = base ^ 1U << random_below(&seed, 32);
			__free char *key = format("t4%08x%04x", address, port);

			assert_int_equal(verdict(&loaded, VIEW_EXACT, key) >> RIGHT_CONNECT & 1,
					 (address & mask) == base && port >= first && port <= last);
		}
	}
}

static void keys_and_addresses_convert_both_ways(void **state)
{
	static const char *const texts[] = { "10.1.2.3:443", "udp:127.0.0.1:0", "[::1]:80",
					     "udp:[fd00::53]:65535" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		__free char *key = NULL, *error = NULL, *text = NULL;

		assert_int_equal(network_key(texts[i], &key, &error), 0);
		text = network_text(key);
		assert_string_equal(text, texts[i]);
	}
}

static void folded_view_holds_denies_in_lower_case(void **state)
{
	__cleanup(loaded_release) struct loaded loaded = {};

	load(&loaded, "{\"deny\": {\"read\": [\"**/Secret[A-C]\"]}}", root);
	assert_int_equal(verdict(&loaded, VIEW_FOLDED, "/x/secretb") & FILE_BITS, 0);
	assert_int_equal(verdict(&loaded, VIEW_FOLDED, "/x/secretd") & FILE_BITS, FILE_BITS);
}

static void many_words_anywhere_in_a_name_compile(void **state)
{
	__cleanup(loaded_release) struct loaded loaded = {};
	__free char *open = format("%s/a/tokes", root), *closed = format("%s/a/my-backups/b", root);

	load(&loaded,
	     "{\"extends\": [\"workspace\"], \"deny\": {\"read\": [\"**/*secret*\", \"**/*password*\", "
	     "\"**/*token*\", \"**/*credential*\", \"**/*private*\", \"**/*backup*\"]}}",
	     root);
	assert_int_equal(file_verdict(&loaded, open), FILE_BITS);
	assert_int_equal(file_verdict(&loaded, closed), 0);
}

/* The rule that is named must be the one that the kernel goes by. */
static void a_file_is_masked_only_if_every_deny_says_so(void **state)
{
	static const char *const denies[] = {
		"\"a*\"",
		"{\"match\": \"*b\", \"mask\": true}",
		"{\"match\": \"**/a\", \"mask\": true, \"unless\": \"known\"}",
		"{\"match\": \".*\", \"unless\": \"known\"}",
		"{\"match\": \"*\", \"except\": [\"b\"], \"mask\": true}",
		"\"none\"",
	};
	size_t masked = 0;

	for (uint64_t round = 0; round < 200; round++) {
		uint64_t seed = round;
		__free char *profile = format(
			"{\"extends\": [{\"deny\": {\"read\": [%s, %s]}}], \"deny\": {\"read\": [%s]}, \"allow\": {\"write\": [\"%s\"]}, "
			"\"lift\": {\"read\": [\"%s\"]}, \"review\": {\"write\": [\"%s\"]}}",
			PICK(&seed, denies), PICK(&seed, denies), PICK(&seed, denies),
			round % 4 ? "." : "b", model_names[random_below(&seed, 4)],
			model_names[random_below(&seed, 4)]);
		__cleanup(loaded_release) struct loaded loaded = {};

		load(&loaded, profile, root);
		for (size_t i = 0; i < 16; i++) {
			__free char *path =
				format("%s/%s/%s", root, model_names[i / 4], model_names[i % 4]);
			const struct rule *rule =
				decide(&loaded.boundary, RIGHT_READ, path, NULL).rule;
			bool expected = rule && rule->masks && (round % 4 || i / 4 == 1);

			if (!!verdict_is_masked(verdict(&loaded, VIEW_EXACT, path)) != expected)
				fail_msg("%s\n%s", path, profile);
			masked += expected;
		}
	}
	assert_in_range(masked, 300, 2900);
}

static void ordinary_workspaces_share_a_table(void **state)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	__cleanup(table_release) struct table table = {};
	__cleanup(prefix_trie_release) struct prefix_trie prefixes = {};
	__free char *error = NULL;

	setenv("HOME", "/home/ana", true);
	assert_int_equal(boundary_load(&boundary, &(struct options){ .workspace = root }, &error),
			 0);
	assert_int_equal(boundary.values.items[1].variable, VARIABLE_WORKSPACE);
	boundary.values.items[1].path = "/home/ana/app";
	assert_int_equal(table_compile(&table, &boundary.rules, &boundary.values, &error), 0);

	boundary.values.items[1].path = "/home/ana/src/other project";
	assert_true(prefix_trie_fit(&prefixes, &table, &boundary.values));
	boundary.values.items[1].path = "/home/ana/.ssh";
	assert_false(prefix_trie_fit(&prefixes, &table, &boundary.values));
}

static void table_that_points_outside_is_refused(void **state)
{
	static const uint32_t words[][3] = {
		{ 0, 0, 3 << AUTOMATON_STATE_SHIFT },
		{ 0, 0, 'a' }, /* an edge of a state before the table */
		{ 0, 0, TABLE_VERDICT_MARK | (TABLE_WATCHED + 1) },
		{ 0, 0, 2 << AUTOMATON_STATE_SHIFT }, /* the control */
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		struct table bad = { .words = { (uint32_t *)words[i] }, .size = 3 };
		__cleanup(table_release) struct table table = {};
		__free byte_vec bytes = {};

		table_encode(&bad, &bytes);
		assert_int_equal(table_decode(wire_from(&bytes), &table),
				 i == ARRAY_SIZE(words) - 1);
	}
}

int main(void)
{
	int failed;

	must(mkdtemp(root));
	SUITE_ADD(automaton_agrees_with_the_model);
	SUITE_ADD(named_rule_explains_the_verdict);
	SUITE_ADD(flat_profile_means_the_same_and_stays_as_it_is);
	SUITE_ADD(diff_is_exact);
	SUITE_ADD(networks_and_port_ranges_are_exact);
	SUITE_ADD(keys_and_addresses_convert_both_ways);
	SUITE_ADD(folded_view_holds_denies_in_lower_case);
	SUITE_ADD(many_words_anywhere_in_a_name_compile);
	SUITE_ADD(a_file_is_masked_only_if_every_deny_says_so);
	SUITE_ADD(ordinary_workspaces_share_a_table);
	SUITE_ADD(table_that_points_outside_is_refused);
	failed = suite_run("automaton");
	remove_tree(root);
	return failed;
}
