// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/queries.h"

#include <errno.h>
#include <inttypes.h>

#include "audit/describe.h"
#include "audit/span.h"
#include "base/paths.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
#include "daemon/audit/users.h"
#include "daemon/cell/transition.h"
#include "daemon/control/review.h"
#include "daemon/edits/edits.h"

/* As for live cells: an owner sees all from outside, and a cell what was refused within it. */
static bool may_read(const struct caller *caller, struct wire line)
{
	struct heading heading;
	bool from_outside = true;

	if (!caller->uid && !caller->confines.count)
		return true;
	if (!line_heading(line, &heading))
		return false;
	/* The uid was someone else's then. */
	if (caller->uid && heading.uid == caller->uid &&
	    line_is_of_other_user(line, users_name(caller->uid) ?: ""))
		return false;
	for (size_t i = 0; i < caller->confines.count; i++) {
		if (!heading_is_in(&heading, caller->confines.cells[i]->id) ||
		    strcmp(heading.boot_id, trail_boot_id()))
			return false;
		from_outside &= heading.cell != caller->confines.cells[i]->id;
	}
	if (from_outside && (!caller->uid || caller->uid == heading.owner))
		return true;
	return caller->confines.count && heading.verdict != CORDON_VERDICT_ALLOW &&
	       heading.uid == caller->uid;
}

int handle_trail(struct call *call)
{
	struct cursor cursor = call->request->cursor;
	__free byte_vec lines = {}, shown = {};
	struct wire text, line;
	int progress;

	audit_catch_up(caller_cell(&call->caller));
	/* A cell could ask as often as it likes, and get a line each time. */
	if (call->caller.confines.count)
		edits_catch_up();
	else
		edits_flush();
	trail_flush();
	progress = store_read(LOG_DIR, &cursor, &lines, &call->error);
	if (progress < 0)
		return progress;
	for (text = wire_from(&lines); line_next(&text, &line);) {
		if (may_read(&call->caller, line))
			bytes_append(&shown, line.next, line.left + 1);
	}
	return call_answer(call, &(union reply){ .trail = { progress, cursor, trail_problem(),
							    wire_from(&shown) } });
}

int handle_span(struct call *call)
{
	struct span span = span_find(LOG_DIR, call->request->span.since, call->request->span.until);

	return call_answer(call, &(union reply){ .span = span });
}

static void send_unread(struct connection *connection, struct cell *cell)
{
	if (!cell) {
		connection_fail(connection, -ESRCH, "the cell has ended");
		return;
	}
	audit_catch_up(cell);
	cell->unread = cell->unread ?: zalloc(sizeof(*cell->unread));
	connection_reply_denials(connection, cell->unread);
	denial_summary_release(cell->unread);
}

int handle_unread(struct call *call)
{
	struct cell *cell;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	/* An agent's hook runs in the inner cell, and speaks for the agent's own tools too. */
	if (!ret && is_target_of_transition(cell))
		cell = cell->parent;
	return ret ?: answer_after_review(call->connection, cell, send_unread);
}

static int explain(struct call *call, const struct cell *cell, struct decision decision)
{
	const struct rule *rule = decision.rule;
	__free char *place = rule ? origin_text(&rule->origin) : NULL,
		    *why = describe_decision(decision);

	if (cell->terms.mode == MODE_DRY_RUN && decision.outcome != OUTCOME_ALLOW)
		set_error(&why, "%s, but in this dry run it goes through", why);
	if (cell->terms.audit == AUDIT_STRICT && decision.outcome != OUTCOME_DENY &&
	    (*trail_problem() || cell_in_kernel(cell)->flags & CORDON_CELL_MUTED))
		set_error(&why, "%s, but the audit is strict and nothing can be recorded just now",
			  why);

	return call_answer(call,
			   &(union reply){ .explanation = { decision.outcome, cell->id, place ?: "",
							    rule ? rule->text : "", why,
							    rule &&
								    (rule->verb == VERB_DENY ||
								     rule->verb == VERB_REVIEW) &&
								    rule_is_written(rule) } });
}

int handle_explain(struct call *call)
{
	enum right right = call->request->explain.right;
	const char *key = call->request->explain.key;
	struct decision strictest = {};
	struct cell *cell, *judge = NULL;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	if (ret)
		return ret;
	for (int i = CORDON_LABEL_CELLS; i >= 0; i--) {
		bool is_own = i == CORDON_LABEL_CELLS;
		struct cell *one = is_own ? cell : cell_by_id(cell->enclosing[i]);
		struct decision decision;

		if (!is_own && (!one || cell_is_open(one) || one->terms.mode == MODE_DRY_RUN))
			continue;
		if (!cell_decide(one, right, key, &decision))
			return fail(&call->error, EAGAIN,
				    "the rules of cell %" PRIu64
				    " are lost, or take too long to look through",
				    one->id);
		if (!judge ||
		    outcome_strictness(decision.outcome) > outcome_strictness(strictest.outcome)) {
			judge = one;
			strictest = decision;
		}
	}
	return explain(call, judge ?: cell, strictest);
}
