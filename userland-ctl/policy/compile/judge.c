// SPDX-License-Identifier: GPL-2.0
#include "policy/compile/judge.h"

#include <errno.h>

#include "abi/automaton.h"
#include "base/text.h"
#include "policy/compile/dfa.h"
#include "policy/compile/prefix_trie.h"
#include "policy/rules/named_rights.h"

int judge_compiled(const struct boundary *boundary, const char *key, uint32_t *verdict,
		   char **error)
{
	__cleanup(table_release) struct table table = {};
	__cleanup(prefix_trie_release) struct prefix_trie prefixes = {};
	uint32_t entries[VIEW_COUNT];
	__free uint32_t *words = NULL;
	int ret = table_compile(&table, &boundary->rules, &boundary->values, error);

	if (ret || !key)
		return ret;
	if (!prefix_trie_fit(&prefixes, &table, &boundary->values))
		return fail(error, EINVAL,
			    "the table does not fit the anchors that it was made for");

	words = zalloc((table.size + prefixes.size + AUTOMATON_ROW_WORDS) * sizeof(*words));
	table_emit(&table, 0, words);
	prefix_trie_emit(&prefixes, &table, 0, table.size, words + table.size, entries);
	*verdict = automaton_verdict(words, table_run(words, entries[VIEW_EXACT], key));
	return 0;
}

static int build_for_right(struct dfa *dfa, const struct boundary *boundary, enum right right,
			   char **error)
{
	__free rule_vec rules = {};

	vec_for_each(rule, &boundary->rules) {
		if (rule->right == right)
			vec_push(&rules, *rule);
	}
	return dfa_init(dfa, &rules, &boundary->values, error);
}

/* A slash in a name would put it beneath another, and so under that one's rules. */
static bool allows_name(struct dfa *dfa, uint32_t state, const char *name)
{
	for (; state && *name && *name != '='; name++)
		state = *name == '/' ? 0 : dfa_step(dfa, state, *name);
	return dfa_verdict(dfa, state) & right_bit(RIGHT_ENV);
}

static int judge_nesting(const struct boundary *boundary, uint64_t *capabilities, char **error)
{
	__cleanup(dfa_release) struct dfa dfa = {};
	int ret = build_for_right(&dfa, boundary, RIGHT_NAMESPACES, error);

	if (!ret && allows_name(&dfa, dfa_step(&dfa, dfa_start(&dfa, VIEW_EXACT), KEY_NAMESPACE),
				USER_NAMESPACE))
		*capabilities |= CORDON_MAY_NEST;
	return ret;
}

int judge_capabilities(const struct boundary *boundary, uint64_t *capabilities, char **error)
{
	__cleanup(dfa_release) struct dfa dfa = {};
	bool has_rule = rules_have(&boundary->rules, RIGHT_CAPABILITIES);
	uint32_t start;
	int ret;

	*capabilities = 0;
	ret = rules_have(&boundary->rules, RIGHT_NAMESPACES) ?
		      judge_nesting(boundary, capabilities, error) :
		      0;
	if (!ret && has_rule)
		ret = build_for_right(&dfa, boundary, RIGHT_CAPABILITIES, error);
	if (ret || !has_rule)
		return ret;
	start = dfa_step(&dfa, dfa_start(&dfa, VIEW_EXACT), KEY_CAPABILITY);
	for (int capability = 0; capability < CAPABILITY_COUNT; capability++)
		*capabilities |= (uint64_t)allows_name(&dfa, start, capability_names[capability])
				 << capability;
	return dfa_check(&dfa, error);
}

int judge_environment(const struct boundary *boundary, char *const *environment, string_vec *kept,
		      char **error)
{
	__cleanup(dfa_release) struct dfa dfa = {};
	int ret = build_for_right(&dfa, boundary, RIGHT_ENV, error);
	uint32_t start;

	if (ret)
		return ret;
	start = dfa_step(&dfa, dfa_start(&dfa, VIEW_EXACT), KEY_ENVIRONMENT);
	for (; *environment; environment++) {
		if (allows_name(&dfa, start, *environment))
			vec_push(kept, *environment);
	}
	return dfa_check(&dfa, error);
}
