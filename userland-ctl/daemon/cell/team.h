/* SPDX-License-Identifier: GPL-2.0 */
/* A team is all the cells of one binding. */
#ifndef CORDON_DAEMON_TEAM_H
#define CORDON_DAEMON_TEAM_H

#include "base/text.h"
#include "daemon/cell/cell.h"

/* The binding's name, or NULL if the cell is no binding's. */
static inline const char *team_of(const struct cell *cell)
{
	return cell->workload.kind == WORKLOAD_CONTAINER ? NULL : cell->binding;
}

static inline bool cell_is_in_team(const struct cell *cell, const char *team)
{
	return team && team_of(cell) && !strcmp(cell->binding, team);
}

/* Whether it is for the users that have no cell of their own in its team. */
static inline bool cell_is_for_anyone(const struct cell *cell)
{
	return cell->binding && cell->user == CORDON_ANY_UID && !cell->workload.kind;
}

/* What follows the team's name in that of the cell, such as ":ana". */
static inline const char *team_member_of(const struct cell *cell)
{
	return text_after(cell->terms.name, cell->binding) ?: "";
}

/* Whether @reference is the name of its team, and not only of the cell. */
bool cell_team_is_named(const struct cell *cell, const char *reference);

/* Of those that its team shares. */
uint64_t team_tool_calls_left(const struct cell *cell);
/* So that a cell which ends gives none back. */
void team_keep_tool_calls(struct cell *cell);

#endif
