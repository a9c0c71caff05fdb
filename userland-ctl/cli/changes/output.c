// SPDX-License-Identifier: GPL-2.0
#include "cli/changes/output.h"

#include <inttypes.h>
#include <sys/param.h>

#include "cli/cli.h"

#define MAX_OUTSIDE_ROWS 10

static const char *type_name(uint32_t mode)
{
	return S_ISDIR(mode) ? "directory" :
	       S_ISLNK(mode) ? "symlink" :
	       S_ISREG(mode) ? "file" :
			       "other";
}

json_object *row_json(const struct row *row)
{
	static const char *const states[STANDINGS] = {
		[STANDING_OWN] = "undoable",	    [STANDING_CONFLICT] = "conflict",
		[STANDING_UNCERTAIN] = "uncertain", [STANDING_NOT_KEPT] = "not kept",
		[STANDING_NEEDED] = "needed",	    [STANDING_UNDONE] = "undone",
		[STANDING_FAILED] = "failed",
	};
	json_object *object = json_object_new_object();

	json_add_text(object, "path", row->path);
	json_add_text(object, "change", row->verb);
	json_add_text(object, "from", row->from);
	json_add_text(object, "type", type_name(row->difference->after.mode ?: row->before->mode));
	json_add_text(object, "state", states[row->difference->standing]);
	json_add_text(object, "reason", row_remark(row));
	return object;
}

void print_outside(const struct activity *activity, const struct history *history, bool json)
{
	__free string_vec paths = {};

	overview_find_outside(activity, history, &paths);
	for (size_t i = 0; json && i < paths.count; i++) {
		json_object *object = json_object_new_object();

		json_add_text(object, "path", paths.items[i]);
		json_add_text(object, "change", "changed");
		json_add_text(object, "state", "not kept");
		json_add_text(object, "reason", "it is outside the workspace");
		json_print(object);
	}
	if (json || !paths.count)
		return;
	puts("Changed outside the workspace, and not kept:");
	for (size_t i = 0; i < MIN(paths.count, MAX_OUTSIDE_ROWS); i++)
		print_line(stdout, "  %s", paths.items[i]);
	if (paths.count > MAX_OUTSIDE_ROWS)
		print_line(stdout, "  and %zu more; see cordon changes %" PRIu64 " --json",
			   paths.count - MAX_OUTSIDE_ROWS, history->cell);
}

void print_gap(const struct changeset *changeset, bool json)
{
	json_object *object;

	if (!changeset->has_gap)
		return;
	complain(0, GAP_TEXT ", so it is not certain who changed what");
	if (!json)
		return;
	object = json_object_new_object();
	json_add_bool(object, "gap", true);
	json_print(object);
}
