// SPDX-License-Identifier: GPL-2.0
/* What "cordon ps" is told of the cells. */
#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "daemon/cell/team.h"
#include "daemon/create.h"
#include "daemon/requests.h"
#include "daemon/serving/endpoints.h"
#include "daemon/serving/spending.h"

/* A cell may have asked for more than those around it have left. */
static void cap_limits(struct cell *cell, uint64_t limits[LIMIT_COUNT])
{
	uint64_t own = cell_in_kernel(cell)->processes;

	memset(limits, 0xff, LIMIT_COUNT * sizeof(*limits));
	for (; cell; cell = cell->parent) {
		const uint64_t *asked = cell->terms.limits;
		uint64_t others = MAX(cell_in_kernel(cell)->processes, own) - own;
		uint64_t left[LIMIT_COUNT];

		memcpy(left, asked, sizeof(left));
		left[LIMIT_TIMEOUT] = cell_time_left(cell);
		left[LIMIT_SPEND] = MIN(spending_left((struct payer){ cell }),
					spending_left((struct payer){ cell, true }));
		if (asked[LIMIT_TOOL_CALLS] != UNLIMITED)
			left[LIMIT_TOOL_CALLS] -=
				MIN(cell_in_kernel(cell)->tool_calls, asked[LIMIT_TOOL_CALLS]);
		left[LIMIT_TOOL_CALLS] = MIN(left[LIMIT_TOOL_CALLS], team_tool_calls_left(cell));
		if (asked[LIMIT_PROCESSES] != UNLIMITED)
			left[LIMIT_PROCESSES] -= MIN(others, asked[LIMIT_PROCESSES]);
		for (int limit = 0; limit < LIMIT_COUNT; limit++)
			limits[limit] = MIN(limits[limit], left[limit]);
	}
}

/* A binding that can match anyone has a cell ready for each, most of them idle. */
static bool is_left_out(const struct cell *cell, bool with_idle)
{
	if (cell_in_kernel(cell)->processes)
		return false;
	if (cell_has_flag(cell, CORDON_CELL_RETIRED | CORDON_CELL_OF_PROGRAM))
		return true;
	if (cell->workload.kind)
		return cell->workload.kind == WORKLOAD_SPARE;
	return !with_idle && cell->binding && strcmp(cell->binding, cell->terms.name);
}

static struct summary summarize(struct cell *cell)
{
	const struct cordon_cell *in_kernel = cell_in_kernel(cell);
	struct payer team = { cell, true };
	struct summary summary = {
		.id = cell->id,
		.parent = cell->parent ? cell->parent->id : 0,
		.owner = cell->owner,
		.name = cell->terms.name,
		.profile = cell->terms.profile,
		.workspace = cell_workspace(cell),
		.is_bound = cell->binding,
		.dry_run = cell->terms.mode != MODE_ENFORCE,
		.is_frozen = cell_has_flag(cell, CORDON_CELL_FROZEN),
		.is_retired = cell_has_flag(cell, CORDON_CELL_RETIRED),
		.is_tightened = cell_fired(cell),
		.is_released = cell_is_open(cell),
		.age = (now_ns() - in_kernel->born) / NS_PER_MS,
		.processes = in_kernel->processes,
		.spent = spending_so_far((struct payer){ cell }),
		.cgroup = workload_of(cell)->cgroup ?: "",
		.binding = team_of(cell) && !cell_is_open(cell) ? cell->binding : "",
		.is_endpoint = endpoints_host(cell->terms.name, cell->launcher),
		.user = cell->user,
		.team_spent = spending_so_far(team),
		.team_left = cell->terms.shared,
	};

	cap_limits(cell, summary.limits);
	summary.limits[LIMIT_SPEND_PERIOD] = cell->terms.limits[LIMIT_SPEND_PERIOD];
	summary.team_left.limits[LIMIT_SPEND] = spending_left(team);
	summary.team_left.limits[LIMIT_TOOL_CALLS] = team_tool_calls_left(cell);
	return summary;
}

int handle_list(struct call *call)
{
	__free summary_vec shown = {};

	/* The event of a cell losing its last process may still be in the ring. */
	for (uint32_t slot = 0; slot < CORDON_MAX_CELLS; slot++) {
		if (cells[slot] && cells[slot]->stage == STAGE_LIVE &&
		    !cell_in_kernel(cells[slot])->processes)
			cell_advance(cells[slot]);
	}
	if (caller_identify(call->connection, &call->caller, &call->error))
		return -ESRCH;

	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (caller_may_see(&call->caller, cell) &&
		    !is_left_out(cell, call->request->with_idle))
			vec_push(&shown, summarize(cell));
	}
	return call_answer(call, &(union reply){ .cells = shown });
}
