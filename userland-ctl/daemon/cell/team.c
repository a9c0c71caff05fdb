// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/team.h"

#include <sys/param.h>

bool cell_team_is_named(const struct cell *cell, const char *reference)
{
	return team_of(cell) && strlen(cell->binding) == name_length(reference) &&
	       name_covers(reference, cell->binding);
}

uint64_t team_tool_calls_left(const struct cell *cell)
{
	uint64_t left = shared_limit(&cell->terms.shared, LIMIT_TOOL_CALLS);

	for (const struct cell *other = NULL; left != UNLIMITED && (other = cell_next(other));) {
		if (other->stage != STAGE_DRAFT && cell_is_in_team(other, team_of(cell)))
			left -= MIN(left, cell_in_kernel(other)->tool_calls);
	}
	return left;
}

void team_keep_tool_calls(struct cell *cell)
{
	struct cell *heir = NULL;

	while (cell->terms.shared.are_set && team_of(cell) && (heir = cell_next(heir))) {
		if (heir == cell || heir->stage != STAGE_LIVE ||
		    !cell_is_in_team(heir, cell->binding) ||
		    !(cell_is_for_anyone(heir) || heir->workload.kind == WORKLOAD_TEMPLATE))
			continue;
		cell_in_kernel(heir)->tool_calls += cell_in_kernel(cell)->tool_calls;
		cell_in_kernel(cell)->tool_calls = 0;
	}
}
