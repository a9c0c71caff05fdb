// SPDX-License-Identifier: GPL-2.0
#include "policy/match/shortlist.h"

#include "base/text.h"
#include "policy/match/match.h"

#define SHORTLISTS 31
#define MAX_LISTED 256

struct shortlist {
	uint64_t id;
	uint32_t variables;
	char initial;
	rule_vec rules; /* shallow copies */
};

uint32_t variables_leading(const struct boundary *boundary, const char *key)
{
	_Static_assert(VARIABLE_COUNT <= 32, "each needs a bit");
	uint32_t variables = 0;

	vec_for_each(known, &boundary->values) {
		if (text_after(key, known->path))
			variables |= 1U << known->variable;
	}
	return variables;
}

static bool may_match(const struct shortlist *list, const struct pattern *pattern)
{
	const char *glob = pattern->glob;

	if (pattern->variable)
		return list->variables >> pattern->variable & 1;
	return !glob_is_literal(*glob) ||
	       (*glob == '/' && (!glob_is_literal(glob[1]) || glob[1] == list->initial));
}

static void fill(struct shortlist *list, const rule_vec *rules)
{
	list->rules.count = 0;
	for (size_t i = 0; i < rules->count && list->rules.count < MAX_LISTED; i++) {
		const struct rule *rule = &rules->items[i];

		if (rule->verb != VERB_DENY && rule->verb != VERB_REVIEW &&
		    rule->verb != VERB_LIFT &&
		    vec_find(pattern, &rule->patterns,
			     !pattern->except && may_match(list, pattern)))
			vec_push(&list->rules, *rule);
	}
}

rule_vec shortlist_for(const struct boundary *boundary, uint64_t id, const char *key)
{
	static struct shortlist lists[SHORTLISTS];
	struct shortlist *list;
	uint32_t variables;

	if (*key != '/')
		return boundary->rules;
	variables = variables_leading(boundary, key);
	list = &lists[(id + variables + (uint8_t)key[1]) % SHORTLISTS];
	if (list->id != id || list->variables != variables || list->initial != key[1]) {
		*list = (struct shortlist){ id, variables, key[1], list->rules };
		fill(list, &boundary->rules);
	}
	return list->rules.count < MAX_LISTED ? list->rules : boundary->rules;
}
