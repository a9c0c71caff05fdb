// SPDX-License-Identifier: GPL-2.0
#include "daemon/requests.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/audit/audit.h"
#include "daemon/audit/sync.h"
#include "daemon/audit/trail.h"
#include "daemon/cell/transition.h"
#include "daemon/configure.h"
#include "daemon/control/amend.h"
#include "daemon/control/limits.h"
#include "daemon/control/queries.h"
#include "daemon/control/questions.h"
#include "daemon/control/recording.h"
#include "daemon/control/review.h"
#include "daemon/control/tools.h"
#include "daemon/core/metrics.h"
#include "daemon/create.h"
#include "daemon/docker/broker.h"
#include "daemon/kernel/pool.h"
#include "daemon/supervisor/services.h"

static int handle_status(struct call *call)
{
	const struct cell *cell = caller_cell(&call->caller);
	struct status status = {
		.cell = cell ? cell->id : 0,
		.workspace = cell ? cell_workspace(cell) : "",
		.problem = configure_problem(),
		.trail_problem = trail_problem(),
		.sync_problem = sync_problem(),
		.drifts = metrics->drifts,
		.confined = call->caller.confines.count,
		.why_no_module = kernel.why_no_module ?: "",
		.compilations = metrics->compilations,
		.pool_words_used = pool_words_used(),
		.slots_used = cell_count(),
	};

	return call_answer(call, &(union reply){ .status = status });
}

static int handle_create(struct call *call)
{
	const char *parent = call->request->cell;
	int ret = *parent ? caller_step_into(&call->caller, parent, &call->error) : 0;

	ret = ret ?: create_cell(call->connection, &call->caller, call->request, &call->error);
	return ret ?: ANSWERED;
}

static int describe(struct call *call, const struct cell *cell, bool with_ticket)
{
	const byte_vec *rules = &cell->placement.table->ruleset->bytes;
	__free byte_vec terms = {};

	if (cell->stage != STAGE_LIVE)
		return fail(&call->error, ESRCH, "cell %" PRIu64 " is ending", cell->id);
	if (!rules->count)
		return fail(&call->error, ENOENT, "the rule list of cell %" PRIu64 " is lost",
			    cell->id);
	terms_encode(&cell->terms, &terms);
	return call_answer(
		call, &(union reply){ .description = { cell_admission(cell, with_ticket),
						       wire_from(rules), wire_from(&terms) } });
}

static int handle_describe(struct call *call)
{
	struct cell *cell;

	return caller_find(&call->caller, call->request->cell, &cell, &call->error) ?:
		       describe(call, cell, false);
}

static int handle_join(struct call *call)
{
	struct cell *cell;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	ret = ret ?: describe(call, cell, true);
	if (ret == ANSWERED)
		create_hold(call->connection, cell, false);
	return ret;
}

static int handle_watch(struct call *call)
{
	struct cell *cell;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	if (ret)
		return ret;
	/* What is still in the ring happened before. */
	audit_catch_up(cell);
	create_hold(call->connection, cell, false);
	call->connection->watcher.holds = false;
	return 0;
}

static int handle_denials(struct call *call)
{
	if (call->connection->watcher.cell)
		audit_catch_up(call->connection->watcher.cell);
	connection_reply_denials(call->connection, &call->connection->denied);
	return ANSWERED;
}

static void confirm(struct connection *connection, struct cell *cell)
{
	connection_reply(connection, NULL);
}

static int handle_settle(struct call *call)
{
	struct cell *cell = call->connection->watcher.cell;

	if (!cell || cell->stage != STAGE_LIVE)
		return fail(&call->error, ESRCH, "the cell has ended");
	limits_apply(call->connection, cell, confirm);
	return ANSWERED;
}

static void send_report(struct watcher *watcher)
{
	struct connection *connection = (struct connection *)watcher;

	trail_flush();
	connection_reply_denials(connection, &connection->denied);
}

static void leave_and_report(struct connection *connection, struct cell *cell)
{
	cell_unwatch(&connection->watcher);
	send_report(&connection->watcher);
}

/* The reply waits until nothing is left of a cell that ends with its command. */
static int handle_finish(struct call *call)
{
	struct watcher *watcher = &call->connection->watcher;
	struct cell *cell;

	cell = watcher->cell;
	watcher->holds = false;
	if (cell) {
		audit_catch_up(cell);
		call->connection->denied.unlisted += cell_lost_denials(cell) - watcher->lost_before;
	}

	if (cell && watcher->ends_it) {
		watcher->on_gone = send_report;
		cell_end(cell);
		return ANSWERED;
	}
	return answer_after_review(call->connection, cell, leave_and_report);
}

static int handle_transition(struct call *call)
{
	struct cell *target;
	int ret = caller_find(&call->caller, call->request->cell, &target, &call->error);

	if (ret)
		return ret;
	if (!target->parent || target->parent->binding || target->stage != STAGE_LIVE ||
	    !caller_may_change(&call->caller, target->parent))
		return fail(&call->error, EPERM,
			    "only the one who started a cell can give it a transition");
	return transition_add(target, &call->request->wrappers, &call->error);
}

static int handle_helpers(struct call *call)
{
	__cleanup(arena_release) struct arena names = {};
	__free helper_vec helpers = {};

	services_ping(&helpers, &names);
	return call_answer(call, &(union reply){ .helpers = helpers });
}

static const struct {
	int (*handle)(struct call *call);
	bool takes_cell; /* of which a connection can have one */
} handlers[REQUEST_COUNT] = {
	[REQUEST_STATUS] = { handle_status, false },
	[REQUEST_CREATE] = { handle_create, true },
	[REQUEST_JOIN] = { handle_join, true },
	[REQUEST_SETTLE] = { handle_settle, false },
	[REQUEST_FINISH] = { handle_finish, false },
	[REQUEST_ATTACH] = { handle_create, true },
	[REQUEST_LIST] = { handle_list, false },
	[REQUEST_KILL] = { handle_kill, true },
	[REQUEST_DESCRIBE] = { handle_describe, false },
	[REQUEST_RELOAD... REQUEST_BINDINGS] = { handle_reload, false },
	[REQUEST_RELEASE] = { handle_release, false },
	[REQUEST_FREEZE... REQUEST_THAW] = { handle_freeze, false },
	[REQUEST_RENEW] = { handle_renew, false },
	[REQUEST_TRAIL] = { handle_trail, false },
	[REQUEST_QUESTIONS] = { handle_questions, false },
	[REQUEST_ANSWER] = { handle_answer, false },
	[REQUEST_AMEND] = { handle_amend, false },
	[REQUEST_REFRESH] = { handle_refresh, false },
	[REQUEST_EXPLAIN] = { handle_explain, false },
	[REQUEST_TOOL] = { handle_tool, false },
	[REQUEST_OFFERS] = { handle_offers, false },
	[REQUEST_WATCH] = { handle_watch, true },
	[REQUEST_DENIALS] = { handle_denials, false },
	[REQUEST_UNREAD] = { handle_unread, false },
	[REQUEST_AWAIT] = { handle_await, true },
	[REQUEST_HELPERS] = { handle_helpers, false },
	[REQUEST_REVIEW] = { handle_review, false },
	[REQUEST_TRANSITION] = { handle_transition, false },
	[REQUEST_SPAN] = { handle_span, false },
	[REQUEST_START_RECORDING... REQUEST_CHECKPOINT] = { handle_recording, false },
	[REQUEST_BROKER_TERMS... REQUEST_FIND_OWNER] = { handle_broker, false },
	[REQUEST_CREATE_CONTAINER... REQUEST_END_CONTAINER] = { handle_container, false },
};

void request_handle(struct connection *connection, const struct request *request)
{
	struct call call = { connection, request };
	int ret = caller_identify(connection, &call.caller, &call.error);

	if (!ret && connection->is_brokers && handlers[request->kind].handle != handle_broker &&
	    request->kind != REQUEST_EXPLAIN)
		ret = fail(&call.error, EPERM, "a broker may not ask this");
	if (!ret && handlers[request->kind].takes_cell && connection->watcher.cell)
		ret = fail(&call.error, EBUSY, "this connection already has a cell");
	ret = ret ?: handlers[request->kind].handle(&call);

	if (ret < 0)
		connection_fail(connection, ret, call.error);
	else if (ret != ANSWERED)
		connection_reply(connection, NULL);
	free(call.error);
}
