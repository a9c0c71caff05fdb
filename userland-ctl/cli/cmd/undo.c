// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/changes/lookup.h"
#include "cli/changes/output.h"
#include "cli/cli.h"
#include "policy/profile/symlinks.h"
#include "snapshot/plan.h"
#include "snapshot/restore.h"
#include "snapshot/take.h"

#define EXIT_LEFT 1

struct undo {
	const struct arguments *arguments;
	struct store store;
	struct history history;
	struct batch batch;
	struct changeset changeset;
	char *directory;
	char **operands; /* those that are paths */
	string_vec paths;
	struct arena arena;
	uint64_t target;
	size_t way_back; /* the checkpoint that was taken before it, or 0 */
};

static void undo_release(struct undo *undo)
{
	changeset_release(&undo->changeset);
	batch_release(&undo->batch);
	history_release(&undo->history);
	store_release(&undo->store);
	arena_release(&undo->arena);
	free(undo->paths.items);
	free(undo->directory);
}

/* The first operand is a cell if there is such a cell. A number is one in any case. */
static int find_cell(struct undo *undo, char **error)
{
	int ret =
		lookup_directory(undo->arguments->plan.options.workspace, &undo->directory, error);
	const char *first = undo->arguments->operands[0];
	bool is_number = first && text_to_number(first, UINT64_MAX, &(uint64_t){ 0 });
	bool lacks_directory = ret;

	undo->operands = undo->arguments->operands;
	if (first) {
		ret = lookup_history(&undo->store, &undo->history, first, undo->directory, error);
		undo->operands += !ret;
		if (!ret && !is_number && !faccessat(AT_FDCWD, first, F_OK, AT_SYMLINK_NOFOLLOW))
			return fail(error, ENOTUNIQ,
				    "\"%s\" is both a cell and a path; write %" PRIu64 " or ./%s",
				    first, undo->history.cell, first);
		if (ret != -ESRCH || lacks_directory || is_number)
			return ret;
	}
	return lacks_directory ?
		       ret :
		       lookup_history(&undo->store, &undo->history, NULL, undo->directory, error);
}

/* As it is written, where it can be: the cell may have put a symlink in the place of a directory.
 */
static char *absolute(const struct history *history, const char *given)
{
	__free char *here = getcwd(NULL, 0), *copy = format("%s/%s",
							    *given == '/' ? "" :
							    here	  ?:
									    "",
							    given);
	__free byte_vec path = {};
	char *rest;

	bytes_append_string(&path, "");
	for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		if (!strcmp(name, "..") && path.count)
			path.items[path.count = strrchr(path.items, '/') - path.items] = '\0';
		else if (strcmp(name, ".") && strcmp(name, ".."))
			bytes_printf(&path, "/%s", name);
	}
	return history_root_of(history, path.items) ?
		       take(path.items) :
		       symlinks_final_path(path.count ? path.items : "/", false);
}

static bool has_change_in(const struct changeset *changeset, const char *path)
{
	vec_for_each(difference, &changeset->differences) {
		if (difference->standing && path_beneath(difference->path, path))
			return true;
	}
	return false;
}

/* A slip in a name must not pass for success, nor a cell's name for a path. */
static int read_paths(struct undo *undo, char **error)
{
	for (char **given = undo->operands; *given; given++) {
		char *path = arena_keep(&undo->arena, absolute(&undo->history, *given));
		struct stat status;

		if (!**given || (!has_change_in(&undo->changeset, path) && lstat(path, &status)))
			return fail(
				error, ENOENT,
				"\"%s\" is neither a cell with a snapshot, nor a path that cell %" PRIu64
				" changed",
				*given, undo->history.cell);
		if (!has_change_in(&undo->changeset, path) &&
		    !history_root_of(&undo->history, path))
			return fail(error, EINVAL,
				    "%s is outside the workspace, and so was not kept", path);
		vec_push(&undo->paths, path);
	}
	return 0;
}

static bool has_plans(const struct changeset *changeset)
{
	vec_for_each(difference, &changeset->differences) {
		if (is_planned(difference))
			return true;
	}
	return false;
}

static bool only_shows(const struct undo *undo)
{
	return undo->arguments->preview || (undo->changeset.has_gap && !undo->arguments->force);
}

static int carry_out(struct undo *undo, char **error)
{
	struct history *history = &undo->history;
	struct snapshot present;
	int ret = history_catch_up(history, error);

	if (!ret && undo->target >= history->snapshots.count)
		return fail(error, ERANGE, "cell %" PRIu64 " has the checkpoints 0 to %zu",
			    history->cell, history->snapshots.count - 1);
	if (!ret && !undo->arguments->preview && restore_is_unfinished(history)) {
		complain(0, "first finishing the undo that was cut short");
		ret = restore_finish(history, error);
	}
	ret = ret ?: snapshot_take(history, BEFORE_UNDO, &undo->batch, &present, error);
	ret = ret   ?:
		      snapshots_compare(&undo->changeset, history,
					&history->snapshots.items[undo->target], &present, error);
	ret = ret ?: read_paths(undo, error);
	ret = ret ?: plan_undo(&undo->changeset, &undo->paths, undo->arguments->force, error);
	if (ret || only_shows(undo) || !has_plans(&undo->changeset))
		return ret;
	ret = snapshot_commit(history, &undo->batch, &present, error);
	undo->way_back = history->snapshots.count - 1;
	ret = ret ?: history_announce_undo(history, error);
	return ret ?: restore_planned(&undo->changeset, undo->target, error);
}

static void print_row(const struct row *row)
{
	static const char *const leads[STANDINGS] = {
		[STANDING_CONFLICT] = "conflict", [STANDING_UNCERTAIN] = "left",
		[STANDING_NOT_KEPT] = "not kept", [STANDING_NEEDED] = "left",
		[STANDING_FAILED] = "failed",
	};
	bool is_done = row->difference->standing == STANDING_UNDONE;
	__free char *name = row_name(row);

	if (row_remark(row))
		print_line(stdout, "%-8s %s: %s", leads[row->difference->standing], name,
			   row_remark(row));
	else if (row->from)
		print_line(stdout, "%-8s %s back to %s", is_done ? "moved" : "would move", name,
			   row->from);
	else if (row->before && !row->before->mode)
		print_line(stdout, "%-8s %s", is_done ? "removed" : "would remove", name);
	else
		print_line(stdout, "%-8s %s", is_done ? "restored" : "would restore", name);
}

static int report(struct undo *undo)
{
	__cleanup(activity_release) struct activity activity = {};
	bool json = undo->arguments->json;
	size_t counts[STANDINGS] = {};
	__free row_vec rows = {};

	listing_build(&undo->changeset, json ? NO_FOLDING : FOLD_OVER_ROWS, &rows);
	vec_for_each(row, &rows) {
		counts[row->difference->standing]++;
		if (json)
			json_print(row_json(row));
		else
			print_row(row);
	}
	if (!undo->paths.count) {
		overview_read_trail(&activity, &undo->history);
		print_outside(&activity, &undo->history, json);
	}
	if (!rows.count && !json)
		print_line(stdout, "Nothing of cell %" PRIu64 " is left to undo%s.",
			   undo->history.cell, undo->paths.count ? " at those paths" : "");
	fflush(stdout);
	print_gap(&undo->changeset, json);
	if (undo->way_back)
		print_line(stderr,
			   "cordon: to take this undo back: cordon undo %" PRIu64 " --to %zu%s",
			   undo->history.cell, undo->way_back,
			   undo->changeset.has_gap ? " --force" : "");
	if (undo->changeset.has_gap && !undo->arguments->force)
		return complain(EXIT_LEFT,
				"nothing was undone; --force puts back all that is listed");
	if (counts[STANDING_FAILED])
		return complain(
			EXIT_USAGE,
			"some paths could not be put back; once that is mended, run this again");
	if (counts[STANDING_CONFLICT])
		return complain(
			EXIT_LEFT,
			"what someone else changed too is left alone, unless you add --force");
	return EXIT_SUCCESS;
}

static int undo(struct arguments *arguments)
{
	__cleanup(undo_release) struct undo undo = { arguments };
	__free char *error = NULL;

	if (arguments->checkpoint &&
	    !text_to_number(arguments->checkpoint, UINT32_MAX, &undo.target))
		return usage_error(&undo_command, "--to takes a number that cordon changes lists");
	if (find_cell(&undo, &error) || carry_out(&undo, &error))
		return complain(EXIT_USAGE, error);
	return report(&undo);
}

const struct command undo_command = {
	.name = "undo",
	.synopsis = "[CELL] [PATH]... [--to N] [--dry-run] [--force] [--json]",
	.summary = "Put back what a cell changed, and leave others' changes alone",
	.details =
		"CELL is an id or a name. With none, it is the latest here that has a snapshot.\n"
		"An undo adds a checkpoint, and --to that one takes it back. Exits 1 if a conflict or a\n"
		"gap in the record left something, and 2 if it failed; running it again then finishes.\n",
	.example = "cordon undo --to 3 src",
	.takes = TAKES_WORKSPACE | TAKES_UNDO | TAKES_JSON,
	.max_operands = ANY_NUMBER,
	.run = undo,
};
