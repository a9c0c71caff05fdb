// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/queries.h"

#include <errno.h>
#include <inttypes.h>

#include "audit/describe.h"
#include "audit/span.h"
#include "base/paths.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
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
	struct wire in = call->request->details, text, line;
	struct cursor cursor;
	__free byte_vec lines = {};
	int progress;

	cursor.file = wire_number(&in, UINT64_MAX);
	cursor.offset = wire_number(&in, INT64_MAX - MAX_LINE);
	if (!wire_finished(&in))
		return fail(&call->error, EPROTO, "the request is malformed");
	audit_catch_up(caller_cell(&call->caller));
	edits_catch_up();
	trail_flush();
	progress = store_read(LOG_DIR, &cursor, &lines, &call->error);
	if (progress < 0)
		return progress;

	wire_put_number(&call->reply, progress);
	wire_put_number(&call->reply, cursor.file);
	wire_put_number(&call->reply, cursor.offset);
	wire_put_string(&call->reply, trail_problem());
	for (text = wire_from(&lines); line_next(&text, &line);) {
		if (may_read(&call->caller, line))
			bytes_append(&call->reply, line.next, line.left + 1);
	}
	return 0;
}

int handle_span(struct call *call)
{
	struct wire in = call->request->details;
	const char *since = wire_string(&in, TIME_LENGTH), *until = wire_string(&in, TIME_LENGTH);
	struct span span;

	if (!wire_finished(&in))
		return fail(&call->error, EPROTO, "the request is malformed");
	span = span_find(LOG_DIR, since, until);
	wire_put_number(&call->reply, span.start.file);
	wire_put_number(&call->reply, span.start.offset);
	wire_put_number(&call->reply, span.end.file);
	wire_put_number(&call->reply, span.end.offset);
	return 0;
}

static void send_unread(struct connection *connection, struct cell *cell)
{
	__free byte_vec reply = {};

	if (!cell) {
		connection_fail(connection, -ESRCH, "the cell has ended");
		return;
	}
	audit_catch_up(cell);
	cell->unread = cell->unread ?: zalloc(sizeof(*cell->unread));
	denial_summary_encode(cell->unread, &reply);
	denial_summary_release(cell->unread);
	*cell->unread = (struct denial_summary){};
	connection_reply(connection, &reply);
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

static void explain(struct call *call, const struct cell *cell, struct decision decision)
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

	explanation_encode(
		&(struct explanation){
			decision.outcome, cell->id, place ?: "", rule ? rule->text : "", why,
			rule && (rule->verb == VERB_DENY || rule->verb == VERB_REVIEW) &&
				rule_is_written(rule) },
		&call->reply);
}

int handle_explain(struct call *call)
{
	struct wire in = call->request->details;
	enum right right = wire_number(&in, RIGHT_COUNT - 1);
	const char *key = wire_string(&in, MAX_PATTERN_LENGTH);
	struct decision strictest = {};
	struct cell *cell, *judge = NULL;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	if (ret || !wire_finished(&in))
		return ret ?: fail(&call->error, EPROTO, "the request is malformed");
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
	explain(call, judge ?: cell, strictest);
	return 0;
}
