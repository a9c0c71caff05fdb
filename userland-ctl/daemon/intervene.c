// SPDX-License-Identifier: GPL-2.0
/* Acting on cells or on whole teams from outside: ending, freezing, releasing and renewing them. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
#include "daemon/bindings/revision.h"
#include "daemon/cell/freezer.h"
#include "daemon/cell/team.h"
#include "daemon/kernel/secrets.h"
#include "daemon/kernel/sweep.h"
#include "daemon/requests.h"
#include "daemon/serving/endpoints.h"

#define MAX_KILL_PASSES 40

static void add_team(const struct call *call, const char *team, cell_vec *chosen)
{
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->stage == STAGE_LIVE && !cell_is_open(cell) &&
		    cell_team_is_named(cell, team) && caller_may_change(&call->caller, cell))
			vec_push(chosen, cell);
	}
}

/* The one cell that the request names, or all those of its team. @verb is for the error. */
static int choose(struct call *call, const char *verb, cell_vec *chosen)
{
	const char *reference = call->request->cell;
	struct cell *cell = NULL;
	uint64_t id;
	int ret;

	add_team(call, reference, chosen);
	/* A binding's name may be a number too. */
	cell = chosen->count && text_to_number(reference, UINT64_MAX, &id) ? cell_by_id(id) : NULL;
	if (cell && !vec_has(chosen, cell))
		return fail(&call->error, ENOTUNIQ,
			    "%s is both a binding's name and another cell's id; rename the binding",
			    reference);
	cell = NULL;
	ret = chosen->count ? 0 : caller_find(&call->caller, reference, &cell, &call->error);
	if (ret || !cell)
		return ret;
	if (!caller_may_change(&call->caller, cell))
		return fail(&call->error, EPERM, "a cell can be %s only from outside it", verb);
	if (cell->workload.kind == WORKLOAD_TEMPLATE)
		add_team(call, cell->binding, chosen);
	if (!chosen->count)
		vec_push(chosen, cell);
	return 0;
}

/* A team may have hundreds of cells that nobody uses. */
static void record(struct call *call, const cell_vec *chosen, const char *op)
{
	vec_for_each(cell, chosen) {
		if ((cell == chosen->items || cell_in_kernel(*cell)->processes) &&
		    (!call->caller.confines.count || audit_admits(*cell, CORDON_VERDICT_ALLOW)))
			audit_control_event(
				*cell, &call->connection->peer,
				&(struct entry){ .op = op, .object = call->request->cell });
	}
}

static void confirm_gone(struct watcher *watcher)
{
	trail_flush();
	connection_reply((struct connection *)watcher, NULL);
}

/* A binding's cell must stay, or the account could not be used again until the next reload. */
static int kill_bound_cell(struct call *call, struct cell *cell)
{
	struct cordon_cell *shared = cell_in_kernel(cell);
	bool busy = true;

	shared->max_processes = 0;
	for (int pass = 0; pass < MAX_KILL_PASSES && (busy = sweep_kill(cell->slot)); pass++)
		usleep(1000 * pass);
	shared->max_processes = MIN(cell->terms.limits[LIMIT_PROCESSES], UINT32_MAX);
	return busy ? fail(&call->error, EBUSY, "some processes have not died yet; try again") : 0;
}

static int await(struct call *call, struct cell *cell)
{
	call->connection->watcher = (struct watcher){ .on_gone = confirm_gone };
	cell_watch(cell, &call->connection->watcher);
	return ANSWERED;
}

int handle_kill(struct call *call)
{
	__free cell_vec chosen = {};
	int ret = choose(call, "ended", &chosen);

	if (ret)
		return ret;
	record(call, &chosen, "kill");
	if (!chosen.items[0]->binding || cell_is_open(chosen.items[0])) {
		ret = await(call, chosen.items[0]);
		cell_end(chosen.items[0]);
		return ret;
	}
	vec_for_each(cell, &chosen) {
		if (cell_in_kernel(*cell)->processes)
			ret = kill_bound_cell(call, *cell) ?: ret;
	}
	return ret;
}

int handle_await(struct call *call)
{
	struct cell *cell;

	return caller_find(&call->caller, call->request->cell, &cell, &call->error) ?:
		       await(call, cell);
}

int handle_freeze(struct call *call)
{
	bool freezes = call->request->kind == REQUEST_FREEZE;
	__free cell_vec chosen = {};
	int ret = choose(call, freezes ? "frozen" : "thawed", &chosen);

	if (ret)
		return ret;
	/* Or its owner could undo what root did in an incident. */
	if (call->caller.uid &&
	    vec_find(cell, &chosen, cell_has_flag(*cell, CORDON_CELL_FROZEN_BY_ROOT)))
		return fail(&call->error, EPERM,
			    "root has frozen it, and only root can change that");
	vec_for_each(cell, &chosen)
		cell_set_flags(*cell, CORDON_CELL_FROZEN_BY_ROOT,
			       freezes && !call->caller.uid ? CORDON_CELL_FROZEN_BY_ROOT : 0);
	ret = freezer_set(&chosen, freezes, &call->error);
	record(call, &chosen, freezes ? "freeze" : "thaw");
	return ret;
}

static int check_root(struct call *call, const char *verb)
{
	if (call->caller.uid || call->caller.confines.count)
		return fail(&call->error, EPERM, "only root, outside any cell, may %s", verb);
	return 0;
}

int handle_release(struct call *call)
{
	__free cell_vec chosen = {}, retired = {};
	int ret = check_root(call, "release a cell") ?: choose(call, "released", &chosen);

	vec_for_each(cell, &chosen) {
		if (cell_has_flag(*cell, CORDON_CELL_RETIRED))
			vec_push(&retired, *cell);
	}
	if (ret)
		return ret;
	if (!retired.count)
		return fail(&call->error, EBUSY,
			    "only the cells of a binding that was removed can be released; %s",
			    team_of(chosen.items[0]) ? "remove its file and reload first" :
						       "\"cordon kill\" ends others");
	if (vec_find(cell, &retired, cell_has_flag(*cell, CORDON_CELL_FROZEN)))
		return fail(&call->error, EBUSY, "it is frozen; thaw it first");
	if (vec_find(cell, &retired, cell_has_flag(*cell, CORDON_CELL_ON_TRIAL)))
		return fail(&call->error, EBUSY,
			    "the reload that removed it is on trial; confirm that first");
	record(call, &retired, "release");
	vec_for_each(cell, &retired)
		cell_open(*cell);
	return 0;
}

int handle_renew(struct call *call)
{
	const char *reference = call->request->cell;
	__free cell_vec chosen = {};
	int ret = check_root(call, "renew tool calls");

	if (!ret)
		ret = endpoints_renew(reference, &call->error);
	if (!ret)
		audit_control_event(NULL, &call->connection->peer,
				    &(struct entry){ .op = "renew", .object = reference });
	if (ret != -ENOENT)
		return ret;
	ret = choose(call, "renewed", &chosen);
	vec_for_each(cell, &chosen)
		cell_in_kernel(*cell)->tool_calls = 0;
	record(call, &chosen, "renew");
	return ret;
}

int handle_refresh(struct call *call)
{
	const struct refresh_request *request = &call->request->refresh;
	struct entry entry = { .op = "refresh", .object = request->name };
	__free char *reason = NULL;
	struct cell *cell;
	int ret = caller_find(&call->caller, call->request->cell, &cell, &call->error);

	if (ret)
		return ret;
	if (!caller_may_change(&call->caller, cell) || cell->binding)
		return fail(&call->error, EPERM,
			    "a cell can be changed only by its owner, from outside it");
	if (!*request->failure)
		ret = credential_check(&(struct credential){ request->name }, request->value, &call->error) ?:
			      secrets_replace(cell->id, request->name, request->value,
					      &call->error);
	if (ret || *request->failure)
		entry.reason = reason =
			format("the old value stays: %.512s", ret ? call->error : request->failure);
	if (audit_admits(cell, CORDON_VERDICT_ALLOW))
		audit_control_event(cell, &call->connection->peer, &entry);
	return ret;
}
