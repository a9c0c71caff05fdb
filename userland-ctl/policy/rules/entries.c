// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/entries.h"

#include <string.h>

enum cordon_part rule_part(const struct rule *rule)
{
	if (rule->verb == VERB_PROGRAM)
		return CORDON_PART_PROGRAMS + rule->entry / CORDON_RIGHTS;
	if (rule->verb == VERB_TRIGGER)
		return rule->right == RIGHT_READ ? CORDON_PART_FILE_TRIGGERS :
						   CORDON_PART_OTHER_TRIGGERS;
	return rule_is_then(rule) ? CORDON_PART_THEN + rule->entry : CORDON_PART_MAIN;
}

uint32_t entries_with(const rule_vec *rules, enum verb verb)
{
	uint32_t entries = 0;

	vec_for_each(rule, rules)
		entries |= rule->verb == verb ? 1U << rule->entry : 0;
	return entries;
}

const struct rule *entry_rule(const rule_vec *rules, enum verb verb, unsigned int entry)
{
	return vec_find(rule, rules, rule->verb == verb && rule->entry == entry);
}

const char *program_command(const rule_vec *rules, unsigned int entry)
{
	const struct rule *found = vec_find(rule, rules,
					    rule->verb == VERB_PROGRAM && rule->entry == entry &&
						    !rule_is_program_head(rule));

	return found ? found->text : "*";
}

/* The name is in JSON, and so has no bare quote. */
static size_t profile_length(const char *members)
{
	const char *end = strstr(members, "\", \"allow\"");

	return end ? (size_t)(end + 1 - members) : strlen(members);
}

bool program_adds_rules(const struct rule *head)
{
	return head->reason[profile_length(head->reason)];
}

uint32_t programs_alike(const rule_vec *rules, const struct rule *head)
{
	size_t length = profile_length(head->reason);
	uint32_t entries = 0;

	vec_for_each(rule, rules) {
		if (rule_is_program_head(rule) && profile_length(rule->reason) == length &&
		    !memcmp(rule->reason, head->reason, length))
			entries |= 1U << rule->entry;
	}
	return entries;
}

uint32_t programs_applying(const rule_vec *rules, uint32_t matched)
{
	uint32_t applying = matched;

	vec_for_each(rule, rules) {
		if (rule_is_program_head(rule) &&
		    (programs_alike(rules, rule) & matched) >> rule->entry > 1)
			applying &= ~(1U << rule->entry);
	}
	return applying;
}

static const struct rule *next_under_after(const rule_vec *rules, size_t *at)
{
	while (*at < rules->count) {
		const struct rule *rule = &rules->items[(*at)++];

		if (rule->verb == VERB_TRIGGER || rule_is_then(rule))
			return rule;
	}
	return NULL;
}

bool triggers_are_same(const rule_vec *one, const rule_vec *other)
{
	for (size_t in_one = 0, in_other = 0;;) {
		const struct rule *left = next_under_after(one, &in_one),
				  *right = next_under_after(other, &in_other);

		if (!left || !right)
			return left == right;
		if (left->verb != right->verb || left->right != right->right ||
		    left->entry != right->entry || strcmp(left->text, right->text))
			return false;
	}
}
