// SPDX-License-Identifier: GPL-2.0
#include "cli/changes/overview.h"

#include <inttypes.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "snapshot/plan.h"
#include "snapshot/restore.h"
#include "snapshot/take.h"

/* What has become of a change since the cell's end. */
static void bring_up_to_date(const struct history *history, struct difference *difference)
{
	enum presence presence = presence_of(history->store, difference);

	if (presence == PRESENT_BEFORE)
		difference->standing = STANDING_UNDONE;
	else if (presence != PRESENT_AFTER && difference->standing == STANDING_OWN)
		difference->standing = STANDING_CONFLICT;
}

int overview_take(struct overview *overview, struct history *history, char **error)
{
	int ret = history_catch_up(history, error);
	const struct snapshot *end = history_end(history);
	struct snapshot present;

	overview->history = history;
	if (!ret && !end)
		ret = snapshot_take(history, BEFORE_UNDO, &overview->batch, &present, error);
	ret = ret   ?:
		      snapshots_compare(&overview->changeset, history, history->snapshots.items,
					end ?: &present, error);
	vec_for_each(difference, &overview->changeset.differences) {
		difference->is_chosen = true;
		if (end && (difference->standing == STANDING_OWN ||
			    difference->standing == STANDING_CONFLICT))
			bring_up_to_date(history, difference);
		if (difference->standing == STANDING_CONFLICT &&
		    is_git_index(history, difference->path))
			difference->standing = STANDING_OWN;
	}
	return ret;
}

void overview_release(struct overview *overview)
{
	batch_release(&overview->batch);
	changeset_release(&overview->changeset);
	activity_release(&overview->activity);
}

void overview_read_trail(struct activity *activity, const struct history *history)
{
	__free char *cell = format("%" PRIu64, history->cell), *error = NULL;

	if (activity_read(activity, cell, history->trail, &error))
		print_line(stderr, "cordon: only the trail has what was changed elsewhere, and %s",
			   error);
	activity->feed.filter.cell = NULL;
}

void overview_find_outside(const struct activity *activity, const struct history *history,
			   string_vec *paths)
{
	vec_for_each(tally, &activity->topics[TOPIC_CHANGED].tallies) {
		if (!history_root_of(history, (*tally)->text))
			vec_push(paths, (*tally)->text);
	}
}

char *overview_title(const struct history *history)
{
	return format("cell %" PRIu64 "%s%s%s, in %s", history->cell, *history->name ? " (" : "",
		      history->name, *history->name ? ")" : "", history->roots[0].path);
}

char *overview_time(const struct snapshot *snapshot)
{
	time_t seconds = (time_t)(snapshot->time / NS_PER_SECOND);
	char text[32] = "";
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%F %T", &parts);
	return copy_string(text);
}
