// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/amend.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "daemon/audit/audit.h"
#include "daemon/audit/intake.h"
#include "daemon/audit/trail.h"
#include "daemon/cell/record.h"
#include "daemon/cell/team.h"
#include "daemon/control/questions.h"
#include "daemon/supervisor/worker.h"

#define MAX_ATTEMPTS 16

/* What one cell is to get. It copies what it needs, since the cell may end meanwhile. */
struct step {
	uint64_t cell;
	struct ruleset *old;
	struct ruleset *new;
	variable_vec values;
	struct placement placement; /* after the swap, the one that was replaced */
};

/* The rule as it reads among one member's files. */
struct own_rule {
	uint64_t cell;
	rule_vec rule;
};

struct amendment {
	struct compilation compilation;
	struct pending pending;
	struct ucred by;
	bool from_outside;
	enum amendment_kind kind;
	uint64_t cell;
	uint64_t question;			/* that it answers, or 0 */
	uint64_t ancestors[CORDON_LABEL_CELLS]; /* those that the caller may change */
	byte_vec encoded_rule;
	rule_vec rule;	  /* one, which points into that */
	const char *team; /* if all of its cells are meant */
	VEC(struct own_rule) own_rules;
	const char *reason; /* marks what ancestors got for this cell's sake */
	VEC(struct step) steps;
	uint64_t last_cell; /* when they were planned */
	size_t placed;
	unsigned int attempts;
	bool undid;
	struct arena arena;
};

static void forget_steps(struct amendment *amendment)
{
	vec_for_each(step, &amendment->steps) {
		const struct cell *cell = cell_by_id(step->cell);

		if (cell)
			record_discard(cell, &step->placement);
		placement_release(&step->placement);
		ruleset_put(step->old);
		ruleset_put(step->new);
		free(step->values.items);
	}
	amendment->steps.count = amendment->placed = 0;
}

static void finish(struct amendment *amendment, int ret, const char *error)
{
	__free number_vec changed = {};

	vec_for_each(step, &amendment->steps) {
		const struct cell *cell = cell_by_id(step->cell);

		if (!cell || cell->workload.template != amendment->cell)
			vec_push(&changed, step->cell);
	}
	pending_finish(&amendment->pending, ret, error,
		       &(union reply){ .amended = { amendment->undid, changed } });
	forget_steps(amendment);
	free(amendment->steps.items);
	rules_release(&amendment->rule);
	vec_for_each(own, &amendment->own_rules)
		rules_release(&own->rule);
	free(amendment->own_rules.items);
	free(amendment->encoded_rule.items);
	arena_release(&amendment->arena);
	free(amendment);
}

/* As opposed to an ancestor. */
static bool is_target(const struct amendment *amendment, const struct cell *cell)
{
	return cell->id == amendment->cell || cell_is_in_team(cell, amendment->team);
}

/* The rule as one cell will have it. No lift reaches this layer, and its own reach all the others.
 */
static struct rule variant(const struct amendment *amendment, const struct cell *cell,
			   enum verb verb)
{
	struct rule rule = amendment->rule.items[0];

	vec_for_each(own, &amendment->own_rules) {
		if (own->cell == cell->id)
			rule = own->rule.items[0];
	}
	rule.verb = verb;
	rule.layer = MAX_LAYERS;
	rule.reach = (1ULL << MAX_LAYERS) - 1;
	rule.origin = (struct origin){ amendment->kind == AMEND_ANSWER ? "cordon answer" :
				       verb == VERB_DENY	       ? "cordon revoke" :
									 "cordon grant" };
	rule.reason = is_target(amendment, cell) ? NULL : amendment->reason;
	return rule;
}

/*
 * Two spellings of one path come to the same first pattern. In an ancestor, only what it got for
 * this cell's sake counts.
 */
static bool is_same(const struct rule *rule, const struct rule *model)
{
	return rule_is_amendment(rule) && rule->right == model->right && rule->patterns.count &&
	       (!model->reason || !strcmp(rule->reason ?: "", model->reason)) &&
	       (!strcmp(rule->text, model->text) ||
		(rule->patterns.count == model->patterns.count + rule->exceptions.count &&
		 model->patterns.count == 1 &&
		 !strcmp(rule->patterns.items->glob, model->patterns.items->glob)));
}

/* A grant and a revocation of the same thing cancel out. Returns whether the list has changed. */
static bool rewrite(struct amendment *amendment, const struct cell *cell, const rule_vec *old,
		    rule_vec *new)
{
	struct rule model = variant(amendment, cell, amendment->rule.items->verb);
	bool revoking = model.verb == VERB_DENY, undid = false;

	vec_for_each(rule, old) {
		bool same = amendment->kind != AMEND_ANSWER && is_same(rule, &model);

		/* Granting again must not take away a lift that came with the first. */
		if (!same || (rule->verb == VERB_LIFT && amendment->kind == AMEND_GRANT))
			vec_push(new, *rule);
		undid |= same && (rule->verb == VERB_DENY) != revoking;
	}
	if (!amendment->team && cell->id == amendment->cell)
		amendment->undid = undid;
	if (revoking && (!is_target(amendment, cell) || amendment->undid))
		return undid;
	vec_push(new, model);
	if (amendment->kind == AMEND_GRANT_AND_LIFT)
		vec_push(new, variant(amendment, cell, VERB_LIFT));
	return true;
}

/* For all alike, or a member with a grant of its own would lose only that. */
static bool undoes_for_team(const struct amendment *amendment, const struct cell *cell)
{
	struct rule model = variant(amendment, cell, amendment->rule.items->verb);

	return vec_find(rule, ruleset_rules(cell->placement.table->ruleset),
			amendment->kind != AMEND_ANSWER && is_same(rule, &model) &&
				(rule->verb == VERB_DENY) != (model.verb == VERB_DENY));
}

static int plan_step(struct amendment *amendment, struct cell *cell, char **error)
{
	struct ruleset *old = cell->placement.table->ruleset;
	__free byte_vec encoded = {};
	__free rule_vec rules = {};
	struct step *step;

	if (!ruleset_rules(old)->count)
		return fail(error, ENOENT, "the rule list of cell %" PRIu64 " is lost", cell->id);
	if (!rewrite(amendment, cell, ruleset_rules(old), &rules))
		return 0;
	rules_encode(&rules, &encoded);
	if (rules.count > MAX_RULES || encoded.count > MAX_MESSAGE_SIZE)
		return fail(error, E2BIG, "cell %" PRIu64 " has all the rules that it can",
			    cell->id);

	step = vec_extend(&amendment->steps, 1);
	step->cell = cell->id;
	step->old = old;
	old->users++;
	vec_for_each(known, &cell->terms.values)
		vec_push(&step->values, { known->variable, arena_keep(&amendment->arena,
								      copy_string(known->path)) });
	return ruleset_get(cell_creator(cell), wire_from(&encoded), &step->new, error);
}

static int plan(struct amendment *amendment, char **error)
{
	struct cell *cell = cell_by_id(amendment->cell);
	int ret = 0;

	forget_steps(amendment);
	amendment->last_cell = kernel.state->last_id;
	if (!cell || cell->stage != STAGE_LIVE)
		return fail(error, ESRCH, "cell %" PRIu64 " has ended", amendment->cell);
	if (++amendment->attempts > MAX_ATTEMPTS)
		return fail(error, EBUSY, "the cell's rules keep changing; try again");
	if (amendment->team)
		amendment->undid = undoes_for_team(amendment, cell);
	for (int i = 0; !ret && i < CORDON_LABEL_CELLS && amendment->ancestors[i]; i++) {
		struct cell *ancestor = cell_by_id(amendment->ancestors[i]);

		if (ancestor && ancestor->stage == STAGE_LIVE)
			ret = plan_step(amendment, ancestor, error);
	}
	/* One that is denied everything gets its amendments along with its rules. */
	for (struct cell *other = NULL; !ret && amendment->team && (other = cell_next(other));) {
		if (other != cell && is_target(amendment, other) && other->stage == STAGE_LIVE &&
		    ruleset_rules(other->placement.table->ruleset)->count)
			ret = plan_step(amendment, other, error);
	}
	return ret ?: plan_step(amendment, cell, error);
}

static bool is_outdated(const struct amendment *amendment)
{
	for (const struct cell *other = NULL; amendment->team && (other = cell_next(other));) {
		if (is_target(amendment, other) && other->id > amendment->last_cell)
			return true;
	}
	vec_for_each(step, &amendment->steps) {
		const struct cell *cell = cell_by_id(step->cell);

		if (!cell || cell->stage != STAGE_LIVE ||
		    cell->placement.table->ruleset != step->old)
			return true;
	}
	return false;
}

static void note(const struct amendment *amendment, struct cell *cell)
{
	static const char *const ops[] = { "grant", "grant", "revoke", "answer" };
	const struct rule *rule = amendment->rule.items;
	__free char *object = format("%s=%s", right_names[rule->right], rule->text);
	struct entry entry = { .op = ops[amendment->kind], .object = object };

	if (amendment->kind == AMEND_GRANT_AND_LIFT)
		entry.reason = "with a lift";
	if (amendment->kind == AMEND_ANSWER) {
		entry.reason = "always";
		entry.question = amendment->question;
		entry.heading.verdict =
			rule->verb == VERB_DENY ? CORDON_VERDICT_DENY : CORDON_VERDICT_ALLOW;
	}
	if (amendment->from_outside || audit_admits(cell, entry.heading.verdict))
		audit_control_event(cell, &amendment->by, &entry);
}

static bool wait_for_hooks(void *context)
{
	kernel_synchronize();
	return true;
}

static void on_synchronized(void *context, bool succeeded)
{
	struct amendment *amendment = context;

	if (!succeeded)
		kernel_synchronize();
	vec_for_each(step, &amendment->steps) {
		struct cell *cell = cell_by_id(step->cell);

		if (cell)
			questions_review(cell);
	}
	trail_flush();
	finish(amendment, 0, NULL);
}

/* The innermost cell comes last, so for its processes a grant takes effect at one instant. */
static void commit(struct amendment *amendment)
{
	struct work work = { NOBODY, STDERR_FILENO, wait_for_hooks, on_synchronized, amendment };
	__free char *error = NULL;

	vec_for_each(step, &amendment->steps) {
		const struct cell *cell = cell_by_id(step->cell);
		int ret = record_write(cell, &step->placement, &cell->encoded_terms, &error);

		if (ret) {
			set_error(&error, "%s; nothing was changed", error);
			finish(amendment, ret, error);
			return;
		}
		/* While the rules that they were judged by can still be named. */
		intake_drain_slot(cell->slot);
	}
	vec_for_each(step, &amendment->steps) {
		struct cell *cell = cell_by_id(step->cell);
		struct placement replaced = cell->placement;

		note(amendment, cell);
		cell->placement = step->placement;
		step->placement = replaced;
		cell_update_kernel(cell);
		record_discard(cell, &replaced);
	}
	if (worker_start(&work))
		on_synchronized(amendment, false);
}

static void on_placed(struct compilation *compilation, int ret, const char *message);

static void place_next(struct amendment *amendment)
{
	__free char *error = NULL;
	struct step *step;
	int ret = 0;

	if (!amendment->attempts || is_outdated(amendment))
		ret = plan(amendment, &error);
	if (ret || !amendment->pending.connection) {
		finish(amendment, ret, error);
	} else if (amendment->placed == amendment->steps.count) {
		commit(amendment);
	} else {
		step = &amendment->steps.items[amendment->placed++];
		amendment->compilation = (struct compilation){ .ruleset = step->new,
							       .values = &step->values,
							       .placement = &step->placement,
							       .done = on_placed };
		compiler_submit(&amendment->compilation);
	}
}

static void on_placed(struct compilation *compilation, int ret, const char *message)
{
	if (ret)
		finish((struct amendment *)compilation, ret, message);
	else
		place_next((struct amendment *)compilation);
}

static bool read_own_rules(struct amendment *amendment, const struct amend_request *request)
{
	vec_for_each(member, &request->members) {
		struct own_rule *own = vec_extend(&amendment->own_rules, 1);
		byte_vec copy = {};

		bytes_append(&copy, member->rule.next, member->rule.left);
		arena_keep(&amendment->arena, copy.items);
		own->cell = member->cell;
		if (!rules_decode(wire_from(&copy), &own->rule) || own->rule.count != 1 ||
		    own->rule.items->right != amendment->rule.items->right)
			return false;
	}
	return true;
}

int amend(struct call *call, struct cell *cell, const struct rule *rule, enum amendment_kind kind)
{
	struct amendment *amendment = zalloc(sizeof(*amendment));
	struct amend_request request =
		kind == AMEND_ANSWER ? (struct amend_request){} : call->request->amend;

	*amendment = (struct amendment){ .by = call->connection->peer,
					 .from_outside = !call->caller.confines.count,
					 .kind = kind,
					 .cell = cell->id,
					 .question = kind == AMEND_ANSWER ?
							     call->request->answer.question :
							     0 };
	pending_begin(&amendment->pending, call->connection);
	amendment->reason =
		arena_keep(&amendment->arena, format("granted to cell %" PRIu64, cell->id));
	rules_encode(&(rule_vec){ (struct rule *)rule, 1 }, &amendment->encoded_rule);
	if (!rules_decode(wire_from(&amendment->encoded_rule), &amendment->rule)) {
		finish(amendment, -E2BIG, "that is too long to be a rule");
		return ANSWERED;
	}
	if (team_of(cell) && (request.members.count || cell->workload.kind == WORKLOAD_TEMPLATE))
		amendment->team = arena_keep(&amendment->arena, copy_string(cell->binding));
	if (amendment->team && !read_own_rules(amendment, &request)) {
		finish(amendment, -EPROTO, "the request is malformed");
		return ANSWERED;
	}
	for (int i = 0, count = 0; kind != AMEND_ANSWER && i < CORDON_LABEL_CELLS; i++) {
		const struct cell *ancestor = cell_by_id(cell->enclosing[i]);

		if (ancestor && caller_may_change(&call->caller, ancestor))
			amendment->ancestors[count++] = ancestor->id;
	}
	place_next(amendment);
	return ANSWERED;
}

int handle_amend(struct call *call)
{
	__cleanup(rules_release) rule_vec rules = {};
	struct cell *cell;
	struct rule *rule;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	if (ret)
		return ret;
	if (!caller_may_change(&call->caller, cell))
		return fail(&call->error, EPERM,
			    "a cell can be changed only by its owner, from outside it");
	if (!rules_decode(call->request->amend.rule, &rules) || rules.count != 1 ||
	    !right_is_live(rules.items->right) || !rules.items->patterns.count)
		return fail(&call->error, EPROTO, "the request is malformed");
	rule = rules.items;
	if (rule->verb == VERB_DENY)
		return amend(call, cell, rule, AMEND_REVOKE);
	ret = rule->verb == VERB_LIFT ? AMEND_GRANT_AND_LIFT : AMEND_GRANT;
	rule->verb = VERB_GRANT;
	return amend(call, cell, rule, ret);
}
