// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/explain.h"

#include "audit/describe.h"
#include "audit/entries.h"
#include "daemon/cell/runs.h"
#include "policy/rules/entries.h"

/* A user chooses these texts, and they are repeated in every event. */
#define MAX_RULE_TEXT 1024

static const char *keep_short(struct arena *arena, char *text)
{
	if (strnlen(text, MAX_RULE_TEXT + 1) > MAX_RULE_TEXT)
		memcpy(text + MAX_RULE_TEXT - 3, "...", sizeof("..."));
	return arena_keep(arena, text);
}

/* Returns the deciding rule, if it is known. */
static const struct rule *name_rule(struct cell *judge, struct denial *denial, struct entry *entry,
				    struct arena *arena)
{
	typeof(cell_decide) *find_rule = denial->cause ? cell_decide : cell_decide_allowed;
	struct decision decision;

	if (denial->cause) {
		entry->rule = "Cordon";
		entry->reason = describe_cause(denial->cause);
	}
	if (!cause_is_of_rules(denial->cause) || !op_has_right(denial->op))
		return NULL;
	if (!find_rule(judge, op_right(denial->op), denial->object, &decision)) {
		entry->rule = "unknown";
		return NULL;
	}
	/* The kernel knows better, as of letter case, and a rule that disagrees is not the one. */
	if (denial->cause && decision.outcome == OUTCOME_ALLOW) {
		entry->rule = "unknown";
	} else if (!decision.rule ||
		   (decision.rule->verb == VERB_OTHERWISE && judge->terms.mode == MODE_LEARN)) {
		entry->rule = denial->cause ? "otherwise" : NULL;
		entry->reason = denial->cause ? "no rule allows it" : NULL;
	} else {
		entry->rule = keep_short(arena, origin_text(&decision.rule->origin));
		denial->amended = rule_is_amendment(decision.rule);
		if (denial->cause == CORDON_BY_RULE || denial->cause == CORDON_MASKED ||
		    denial->verdict == CORDON_VERDICT_WOULD_DENY)
			entry->reason = keep_short(
				arena, must(strndup(decision.rule->reason ?: decision.rule->text,
						    MAX_RULE_TEXT + 1)));
	}
	return decision.outcome == OUTCOME_ALLOW ? NULL : decision.rule;
}

/* The cell of the program that an event comes from: the judge, or one within it. */
static const struct cell *find_program_cell(const struct confines *confines,
					    const struct cell *judge, uint32_t run)
{
	bool is_within = false;

	for (size_t i = 0; run && i < confines->count; i++) {
		is_within |= confines->cells[i] == judge;
		if (is_within && recent_runs_find(confines->cells[i]->runs, run))
			return confines->cells[i];
	}
	return NULL;
}

/* What no launcher can work out, since it knows neither the triggers' state nor the runs. */
static char *explain_entry(struct cell *judge, const struct cell *program,
			   const struct cordon_event *event, const struct denial *denial,
			   const struct rule *rule)
{
	const struct run *run;
	struct boundary parent;

	if (event->op == CORDON_OP_TIGHTEN)
		return describe_tightening(ruleset_rules(judge->placement.table->ruleset), denial);
	if (rule && rule_is_then(rule) && event->cause == CORDON_BY_RULE)
		return describe_decision((struct decision){ OUTCOME_DENY, rule });
	if (!event->cause || !program || !program->parent)
		return NULL;
	run = recent_runs_find(program->runs, event->label.run);
	parent = terms_view(&program->parent->terms,
			    ruleset_rules(program->parent->placement.table->ruleset));
	return describe_program_denial(&(struct program_run){ &parent, run->entry, run->directory,
							      program->terms.profile },
				       denial, rule, program != judge);
}

void explain_event(const struct cordon_event *event, const struct confines *confines,
		   struct cell *judge, struct denial *denial, struct entry *entry,
		   struct arena *arena)
{
	const struct cell *program = find_program_cell(confines, judge, event->label.run);
	const struct rule *rule = name_rule(judge, denial, entry, arena);

	denial->why = explain_entry(judge, program, event, denial, rule);
	if (event->op == CORDON_OP_TIGHTEN)
		entry->reason = keep_short(arena, copy_string(denial->why));
	if (program && event->cause)
		entry->program_dir = recent_runs_find(program->runs, event->label.run)->directory;
}
