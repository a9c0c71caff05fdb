// SPDX-License-Identifier: GPL-2.0
#include "cli/changes/summary.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/changes/overview.h"

#define SLOW_SECONDS 2
#define MAX_ROWS     8

static void tell_of_delay(int signal)
{
	static const char text[] =
		"cordon: taking a snapshot of the workspace; later ones copy only what differs\n";

	/* NOLINTNEXTLINE(bugprone-signal-handler): it only calls write() */
	write_all(STDERR_FILENO, text, sizeof(text) - 1);
}

static int take_first(struct run_summary *summary, struct launch *launch, bool is_quiet,
		      char **error)
{
	struct sigaction action = { .sa_handler = tell_of_delay, .sa_flags = SA_RESTART }, former;
	bool tells = !is_quiet && isatty(STDERR_FILENO) && !sigaction(SIGALRM, &action, &former);
	unsigned int callers_alarm = tells ? alarm(SLOW_SECONDS) : 0;
	int ret = snapshot_begin(launch, &summary->start, error);

	if (tells) {
		alarm(callers_alarm);
		sigaction(SIGALRM, &former, NULL);
	}
	return ret;
}

int run_summary_begin(struct run_summary *summary, struct launch *launch,
		      const struct arguments *arguments, char **error)
{
	enum snapshot_mode mode =
		arguments->plan.options.snapshot ?: launch->boundary.snapshot.mode;
	int ret;

	if (arguments->join || (mode != SNAPSHOT_ON && !arguments->is_agent))
		return 0;
	summary->start = (struct snapshot_start){ activity_cursor(), arguments->commands };
	if (mode == SNAPSHOT_OFF)
		return 0;
	ret = take_first(summary, launch, arguments->quiet, error);
	if (ret && mode == SNAPSHOT_ON)
		return fail(error, -ret, "cannot take a snapshot, so the command was not run: %s",
			    *error);
	if (ret)
		print_line(stderr,
			   "cordon: going on with no snapshot, so nothing can be undone: %s",
			   *error);
	if (summary->start.notice)
		complain(0, summary->start.notice);
	free(take(summary->start.notice));
	return 0;
}

static void print_changes(struct overview *overview, bool in_full)
{
	uint64_t cell = overview->history->cell;
	__free row_vec rows = {};
	size_t count = 0;

	listing_build(&overview->changeset, 0, &rows);
	vec_for_each(row, &rows)
		count += row->folded + !row->is_bookkeeping;
	if (overview->changeset.model.has_gap)
		complain(0, GAP_TEXT);
	if (count)
		print_line(stderr,
			   "cordon: cell %" PRIu64 " changed %zu %s; see cordon changes %" PRIu64
			   ", or cordon undo %" PRIu64,
			   cell, count, count == 1 ? "path" : "paths", cell, cell);
	else if (in_full)
		print_line(stderr, "cordon: cell %" PRIu64 " changed nothing in the workspace",
			   cell);
	for (size_t i = 0; in_full && i < MIN(rows.count, MAX_ROWS); i++) {
		__free char *text = row_text(&rows.items[i]);

		print_line(stderr, "  %-8s %s", rows.items[i].verb, text);
	}
	if (in_full && rows.count > MAX_ROWS)
		print_line(stderr, "  and %zu more", rows.count - MAX_ROWS);
}

static int finish_history(uint64_t id, const struct arguments *arguments, char **error)
{
	__cleanup(store_release) struct store store = {};
	__cleanup(history_release) struct history history = {};
	__cleanup(overview_release) struct overview overview = {};
	int ret = store_open(&store, error);

	ret = ret ?: history_load(&history, &store, id, true, error);
	ret = ret ?: history_catch_up(&history, error);
	if (ret || !history_end(&history))
		return ret;
	if (!arguments->quiet && !(ret = overview_take(&overview, &history, true, error)))
		print_changes(&overview, arguments->is_agent);
	return ret;
}

static void print_topic(const struct activity *activity, enum topic topic, const char *lead,
			const char *directory)
{
	__free byte_vec line = {};
	size_t count = 0;

	vec_for_each(tally, &activity->topics[topic].tallies) {
		const char *text =
			directory ? path_beneath((*tally)->text, directory) : (*tally)->text;

		if (text && count++ < MAX_ROWS)
			bytes_printf(&line, "%s%s", line.count ? ", " : "",
				     text + (directory && *text));
	}
	if (count > MAX_ROWS)
		bytes_printf(&line, " and %zu more", count - MAX_ROWS);
	if (count)
		print_line(stderr, "cordon: %s %s", lead, line.items);
}

void run_summary_finish(const struct run_summary *summary, const struct launch *launch,
			const struct arguments *arguments)
{
	__cleanup(activity_release) struct activity activity = {};
	__free char *cell = NULL, *error = NULL, *spending = NULL;

	if (summary->start.history && finish_history(summary->start.history, arguments, &error))
		print_line(stderr, "cordon: the last snapshot is left to cordon changes: %s",
			   error);
	if (!arguments->is_agent || arguments->quiet ||
	    activity_read(&activity, cell = format("%" PRIu64, launch->admission.id),
			  summary->start.trail, &error))
		return;
	if (!summary->start.history)
		print_topic(&activity, TOPIC_CHANGED, "changed",
			    variable_path(&launch->boundary.values, VARIABLE_WORKSPACE) ?: "");
	print_topic(&activity, TOPIC_REACHED, "reached", NULL);
	spending = activity_spending(&activity);
	if (spending)
		print_line(stderr, "cordon: spent %s", spending);
}
