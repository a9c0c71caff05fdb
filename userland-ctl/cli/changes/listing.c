// SPDX-License-Identifier: GPL-2.0
#include "cli/changes/listing.h"

#include <errno.h>

#include "base/files.h"

const char *listing_path(const struct history *history, const char *path)
{
	const char *rest = path_beneath(path, history->roots[0].path);

	return !rest ? path : *rest ? rest + 1 : ".";
}

static bool is_listed(const struct difference *difference)
{
	return difference->is_chosen && difference->standing != STANDING_FOREIGN;
}

/* Unless the halves fare differently, and so need a row each. */
static const struct difference *partner_of(const struct changeset *changeset,
					   const struct difference *difference)
{
	const struct difference *partner = changeset_at(changeset, difference->partner);

	return partner && is_listed(partner) && partner->standing == difference->standing ?
		       partner :
		       NULL;
}

static bool moves_with_directory(const struct changeset *changeset, const struct difference *from,
				 const struct difference *to)
{
	const struct difference *directory = changeset_at(changeset, to->parent);

	return directory && directory->partner != NO_DIFFERENCE &&
	       directory->partner == from->parent &&
	       !strcmp(basename(from->path), basename(to->path));
}

/* Returns false if it needs none. */
static bool make_row(const struct changeset *changeset, const struct difference *difference,
		     struct row *row)
{
	const struct difference *partner = partner_of(changeset, difference);
	const struct history *history = changeset->history;

	*row = (struct row){ difference, &difference->before, "changed",
			     listing_path(history, difference->path) };
	if (!partner) {
		if (!difference->before.mode || !difference->after.mode)
			row->verb = difference->after.mode ? "created" : "removed";
		return true;
	}
	if (difference->before.mode)
		return false;
	row->before = &partner->before;
	if (moves_with_directory(changeset, partner, difference))
		return !node_equals(history->store, row->before, &difference->after);
	row->verb = "moved";
	row->from = listing_path(history, partner->path);
	return true;
}

static size_t count_alike_beneath(const struct changeset *changeset, size_t index)
{
	const struct difference *top = changeset_at(changeset, index), *next = top + 1;

	for (; next < changeset->differences.items + changeset->differences.count &&
	       path_beneath(next->path, top->path);
	     next++) {
		if (next->standing != top->standing || !next->is_chosen ||
		    (partner_of(changeset, next) && next->after.mode))
			return 0;
	}
	return next - top - 1;
}

/* What a repository keeps for itself, as against its branches and settings. */
static bool is_bookkeeping(const struct difference *difference, size_t git_length)
{
	const char *name = basename(difference->path), *within = difference->path + git_length;

	if (!git_length || difference->standing == STANDING_CONFLICT ||
	    difference->standing == STANDING_FAILED || difference->standing == STANDING_NOT_KEPT)
		return false;
	if (S_ISDIR(difference->before.mode | difference->after.mode) || strstr(within, "/logs/"))
		return true;
	return !strstr(within, "/refs/") && !strstr(within, "/hooks/") && strcmp(name, "HEAD") &&
	       strcmp(name, "packed-refs") && strcmp(name, "config");
}

/* Into one row for each repository and standing, which is looked for among the last few. */
static void fold_into_repository(struct changeset *changeset, row_vec *rows, struct row row,
				 size_t git_length)
{
	const struct difference *difference = row.difference;
	char *directory = must(strndup(difference->path, git_length));

	for (size_t i = rows->count; i; i--) {
		struct row *earlier = &rows->items[i - 1];

		if (!path_beneath(earlier->difference->path, directory))
			break;
		if (!earlier->before && earlier->difference->standing == difference->standing) {
			earlier->folded++;
			free(directory);
			return;
		}
	}
	arena_keep(&changeset->arena, directory);
	vec_push(rows, { difference, NULL, "changed", listing_path(changeset->history, directory),
			 .folded = 1 });
}

void listing_build(struct changeset *changeset, size_t limit, row_vec *rows)
{
	for (size_t i = 0; i < changeset->differences.count; i++) {
		const struct difference *difference = changeset_at(changeset, i);
		size_t git_length, beneath = 0;
		struct row row;

		if (!is_listed(difference) || !make_row(changeset, difference, &row))
			continue;
		git_length = limit == NO_FOLDING ?
				     0 :
				     git_directory_of(changeset->history, difference->path);
		if (limit != NO_FOLDING && !row.from &&
		    (!difference->before.mode || !difference->after.mode))
			beneath = count_alike_beneath(changeset, i);
		if (git_length && !difference->path[git_length] ? beneath :
								  !git_length && beneath > limit) {
			row.folded = beneath;
			i += beneath;
		}
		if (!row.folded && is_bookkeeping(difference, git_length))
			fold_into_repository(changeset, rows, row, git_length);
		else
			vec_push(rows, row);
	}
}

char *row_name(const struct row *row)
{
	if (!row->before)
		return format("%s/ (%zu of git's own files)", row->path, row->folded);
	if (row->folded)
		return format("%s/ (and %zu in it)", row->path, row->folded);
	return format("%s%s", row->path,
		      S_ISDIR(row->difference->after.mode ?: row->before->mode) ? "/" : "");
}

char *row_text(const struct row *row)
{
	const struct node *after = &row->difference->after;
	__free char *name = row_name(row);
	byte_vec text = {};

	bytes_printf(&text, "%s%s%s", row->from ?: "", row->from ? " to " : "", name);
	if (row->folded)
		return text.items;
	if (after->target)
		bytes_printf(&text, " (a symlink to %s)", after->target);
	else if (row->before->mode && after->mode && (row->before->mode ^ after->mode) & S_IFMT)
		bytes_printf(&text, " (it was %s)",
			     S_ISDIR(row->before->mode) ? "a directory" :
			     S_ISLNK(row->before->mode) ? "a symlink" :
							  "a file");
	else if (row->before->mode && after->mode && row->before->mode != after->mode)
		bytes_printf(&text, " (mode %o to %o)", row->before->mode & PERMISSIONS,
			     after->mode & PERMISSIONS);
	return text.items;
}

const char *row_remark(const struct row *row)
{
	const struct difference *difference = row->difference;

	switch (difference->standing) {
	case STANDING_CONFLICT:
		return "someone else changed it too";
	case STANDING_UNCERTAIN:
		return "it is not known who did this";
	case STANDING_NOT_KEPT:
		return omission_texts[difference->before.omission ?: difference->after.omission] ?:
			       "it was moved from where nothing is kept";
	case STANDING_NEEDED:
		return "what stays needs it";
	case STANDING_FAILED:
		return difference->error == EBADMSG ? "its copy is damaged" :
						      strerror(difference->error);
	default:
		return NULL;
	}
}
