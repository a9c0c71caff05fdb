// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/tell.h"

static void tell_watchers(const struct confines *confines, const struct denial *denial)
{
	struct watcher *watcher;

	for (size_t i = 0; i < confines->count; i++) {
		const struct cell *cell = confines->cells[i];

		/* What was not really refused matters only to whoever asked for a dry run. */
		if (denial->verdict == CORDON_VERDICT_WOULD_DENY &&
		    (cell->id != denial->cell || cell->terms.mode != MODE_DRY_RUN))
			continue;
		LIST_FOREACH(watcher, &cell->watchers, link) {
			if (watcher->on_denial)
				watcher->on_denial(watcher, denial);
		}
	}
}

/* Only for the innermost that has a reader, so that nobody is told twice. */
static void keep_as_unread(const struct confines *confines, const struct denial *denial)
{
	size_t count = confines->count;

	while (count && !confines->cells[count - 1]->unread)
		count--;
	/* Programs look at their ancestors unasked, which explains no failure. */
	if (count && denial->verdict == CORDON_VERDICT_DENY && denial->op != CORDON_OP_TRACE)
		denial_summary_add(confines->cells[count - 1]->unread, denial);
}

void tell_denial(const struct confines *confines, const struct denial *denial)
{
	tell_watchers(confines, denial);
	keep_as_unread(confines, denial);
}

void tell_tightening(const struct cell *cell, const struct denial *tightening)
{
	for (struct cell *other = NULL; (other = cell_next(other));) {
		const struct cell *kin = other;

		while (kin && cell_in_kernel(kin)->latch != cell_in_kernel(cell)->latch)
			kin = kin->parent;
		if (!kin || other->stage != STAGE_LIVE)
			continue;
		tell_watchers(&(struct confines){ { other }, 1 }, tightening);
		if (other->unread && kin == other)
			denial_summary_add(other->unread, tightening);
	}
}

void tell_notice(struct cell *cell, enum cordon_cause cause, const char *path)
{
	struct denial notice = {
		CORDON_OP_WRITE, cause,	   CORDON_VERDICT_DENY, cell->id, cell->terms.profile,
		.object = path,	 .via = ""
	};

	for (struct cell *other = NULL; (other = cell_next(other));) {
		if (other == cell || cell_is_within(other, cell->id) ||
		    cell_is_within(cell, other->id))
			tell_watchers(&(struct confines){ { other }, 1 }, &notice);
	}
	while (cell && !cell->unread)
		cell = cell->parent;
	if (cell)
		denial_summary_add(cell->unread, &notice);
}
