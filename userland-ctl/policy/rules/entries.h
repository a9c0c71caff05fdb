/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entries under "after" and "programs". They are rules of the cell's one list, and so go
 * wherever that does.
 *
 * One under "after" has rules of VERB_TRIGGER, and of VERB_THEN_DENY or VERB_THEN_ASK. One under
 * "programs" has two of VERB_PROGRAM: its *head*, on the working directory, and one on the command.
 * The head's reason is the JSON of the members "profile" and "allow".
 */
#ifndef CORDON_POLICY_RULES_ENTRIES_H
#define CORDON_POLICY_RULES_ENTRIES_H

#include "policy/rules/rules.h"

/* In place of the entry of a VERB_THEN_* rule: for an automaton in which it holds from the start.
 */
#define ENTRY_IN_FORCE UINT8_MAX

static inline bool rule_is_then(const struct rule *rule)
{
	return rule->verb == VERB_THEN_DENY || rule->verb == VERB_THEN_ASK;
}

static inline bool rule_is_program_head(const struct rule *rule)
{
	return rule->verb == VERB_PROGRAM && rule->right == RIGHT_LIST;
}

enum cordon_part rule_part(const struct rule *rule);

/* The entries that have a rule of @verb, a bit each. */
uint32_t entries_with(const rule_vec *rules, enum verb verb);
/* The first rule of @verb in @entry, or NULL. */
const struct rule *entry_rule(const rule_vec *rules, enum verb verb, unsigned int entry);
/* The pattern for the program's name in an entry under "programs". */
const char *program_command(const rule_vec *rules, unsigned int entry);
bool program_adds_rules(const struct rule *head);
/* Those that name the same profile as @head's, a bit each. */
uint32_t programs_alike(const rule_vec *rules, const struct rule *head);
/* Of the entries that have @matched an exec, those that apply. */
uint32_t programs_applying(const rule_vec *rules, uint32_t matched);

/* Whether each entry under "after" is written alike in both. */
bool triggers_are_same(const rule_vec *one, const rule_vec *other);

#endif
