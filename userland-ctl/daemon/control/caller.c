// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/caller.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/cell/team.h"

#define MIN_SHORT_ID 4
#define MAX_CELL_ID  9999999999

int caller_identify(const struct connection *connection, struct caller *caller, char **error)
{
	struct confines all;

	*caller = (struct caller){ .uid = connection->peer.uid };
	confines_from_label(&all, &connection->label);
	if (all.count < CORDON_LABEL_CELLS && connection->label.cells[all.count])
		return fail(error, ESRCH, "the caller's cell has ended");

	for (size_t i = 0; i < all.count; i++) {
		if (all.cells[i]->stage != STAGE_LIVE)
			return fail(error, ESRCH, "the caller's cell has ended");
		if (!cell_is_open(all.cells[i]))
			caller->confines.cells[caller->confines.count++] = all.cells[i];
	}
	return 0;
}

struct cell *caller_cell(const struct caller *caller)
{
	struct cell *innermost = NULL;

	for (size_t i = 0; i < caller->confines.count; i++) {
		struct cell *cell = caller->confines.cells[i];

		if (!cell->binding || !innermost || innermost->binding)
			innermost = cell;
	}
	return innermost;
}

bool caller_is_in(const struct caller *caller, const struct cell *cell)
{
	for (size_t i = 0; i < caller->confines.count; i++) {
		if (caller->confines.cells[i] == cell)
			return true;
	}
	return false;
}

static bool was_started_in(const struct cell *cell, const struct cell *outer)
{
	for (int i = 0; i < CORDON_LABEL_CELLS; i++) {
		if (cell->enclosing[i] == outer->id)
			return true;
	}
	return false;
}

/* No cell was started in itself, so this also keeps a caller from its own cell and those above. */
bool caller_may_change(const struct caller *caller, const struct cell *cell)
{
	for (size_t i = 0; i < caller->confines.count; i++) {
		if (!was_started_in(cell, caller->confines.cells[i]))
			return false;
	}
	return !caller->uid || caller->uid == cell->owner;
}

bool caller_may_see(const struct caller *caller, const struct cell *cell)
{
	if (cell->stage == STAGE_DRAFT || cell->stage == STAGE_GONE)
		return false;
	return caller_may_change(caller, cell) || cell == caller_cell(caller) ||
	       (cell->binding && caller_is_in(caller, cell));
}

/* By its engine's name for it, or by the start of its id. */
static bool is_container(const struct cell *cell, const char *name)
{
	const struct workload *workload = &cell->workload;

	return (workload->name && !strcmp(workload->name, name)) ||
	       (workload->container && strlen(name) >= MIN_SHORT_ID &&
		text_after(workload->container, name));
}

/* Anyone can choose a name, so a binding's comes first, and then the caller's own. */
static int claim_to_name(const struct caller *caller, const struct cell *cell, const char *name)
{
	bool is_named = !strcmp(cell->terms.name, name);

	if (cell->stage == STAGE_LIVE && !is_named && is_container(cell, name) &&
	    !cell_is_open(cell))
		return 2;
	if (cell->stage != STAGE_LIVE || cell->workload.template)
		return 0;
	/* A team's name leads root to the cell that stands for any member, and a member to its own.
	 */
	if (!is_named && !(cell_team_is_named(cell, name) &&
			   (caller->uid ? caller->uid == cell->user : cell_is_for_anyone(cell))))
		return 0;
	if (cell->binding && !caller->uid)
		return cell_is_standing(cell) ? 5 : cell_is_open(cell) ? 3 : 4;
	return cell->owner == caller->uid ? 2 : 1;
}

int caller_find(const struct caller *caller, const char *reference, struct cell **found,
		char **error)
{
	struct cell *match = NULL;
	bool ambiguous = false;
	uint64_t id = 0;
	int best = 0;

	/* A container's short id may have only digits, and no cell's id gets as long. */
	text_to_number(reference, MAX_CELL_ID, &id);
	for (struct cell *cell = NULL; *reference && (cell = cell_next(cell));) {
		int claim = id ? cell->id == id : claim_to_name(caller, cell, reference);

		if (!claim || claim < best || !caller_may_see(caller, cell))
			continue;
		/* A container may have several cells, and each has all of its processes. */
		if (match && claim == best && cell->workload.container &&
		    match->workload.container &&
		    !strcmp(cell->workload.container, match->workload.container))
			continue;
		ambiguous = claim == best;
		best = claim;
		match = cell;
	}
	if (ambiguous)
		return fail(error, ENOTUNIQ, "several cells are named \"%s\"; use an id",
			    reference);
	if (!match)
		return fail(error, ESRCH, "there is no cell \"%.*s\"; \"cordon ps\" lists yours",
			    MAX_NAME_LENGTH, reference);
	*found = match;
	return 0;
}

int caller_step_into(struct caller *caller, const char *reference, char **error)
{
	struct cell *cell;
	int ret = caller_find(caller, reference, &cell, error);

	if (ret)
		return ret;
	if (!caller_may_change(caller, cell) || cell->binding)
		return fail(error, EPERM, "only the one who started a cell can act in its name");

	caller->confines.count = 0;
	for (int i = 0; i <= CORDON_LABEL_CELLS; i++) {
		uint64_t id = i < CORDON_LABEL_CELLS ? cell->enclosing[i] : cell->id;
		struct cell *one = cell_by_id(id);

		if (!id || (one && cell_is_open(one)))
			continue;
		if (!one || one->stage != STAGE_LIVE ||
		    caller->confines.count == CORDON_LABEL_CELLS)
			return fail(error, ESRCH, "cell %" PRIu64 " has ended", id);
		caller->confines.cells[caller->confines.count++] = one;
	}
	return 0;
}
