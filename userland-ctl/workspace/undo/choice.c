// SPDX-License-Identifier: GPL-2.0
#include "workspace/undo/choice.h"

#include "base/files.h"

/* "cordon changes" lists a byte that is not UTF-8 as \xNN, so @given may be written that way. */
static bool lies_in(const char *path, const char *given)
{
	__free char *listed = strstr(given, "\\x") ? text_valid(path) : NULL;

	return path_beneath(path, given) || (listed && path_beneath(listed, given));
}

static bool is_wanted_in(const struct difference *difference, const char *path)
{
	const struct name *name = difference->moved_from ?: difference->name;
	__free char *wanted = name ? name_path(name, directory_home) : NULL;

	return wanted && lies_in(wanted, path);
}

bool difference_lies_in(const struct difference *difference, const char *path)
{
	return lies_in(difference->path, path) || is_wanted_in(difference, path);
}

/* The directories above it. Those that have only moved come back if @by_path says so. */
static void choose_above(const struct name *name, bool by_path)
{
	for (int depth = 0; name->directory && depth < MAX_TREE_DEPTH; depth++) {
		struct name *home = directory_home(name->directory);

		if (home->wanted == name->directory && home->holds != home->wanted &&
		    (by_path || !file_exists(name->directory)))
			home->is_chosen = true;
		name = home;
	}
}

static void choose(struct difference *difference, const char *path)
{
	if (!difference_lies_in(difference, path))
		return;
	difference->is_chosen = true;
	if (difference->ref && difference->ref->packed && !*difference->ref->before)
		difference->ref->packed->is_chosen = true;
	if (!difference->name)
		return;
	difference->name->is_chosen = true;
	choose_above(difference->moved_from ?: difference->name,
		     !lies_in(difference->path, path) || difference->moved_from);
}

void changeset_choose(struct changeset *changeset, const string_vec *paths)
{
	static const struct verdict unchosen = { CHANGE_UNCHOSEN };

	vec_for_each(difference, &changeset->differences) {
		difference->is_chosen = false;
		vec_for_each(path, paths)
			choose(difference, *path);
	}
	/* Half a move would lose the file. */
	vec_for_each(difference, &changeset->differences) {
		struct name *name = difference->name, *moved_from = difference->moved_from;

		difference->is_chosen |=
			(name && name->is_chosen) || (moved_from && moved_from->is_chosen);
		if (difference->is_chosen && name && moved_from)
			name->is_chosen = moved_from->is_chosen = true;
		if (difference->is_chosen && difference->file)
			difference->file->is_chosen = true;
	}
	vec_for_each(difference, &changeset->differences) {
		struct file *file = difference->file;

		if (difference->is_chosen || !difference->name)
			continue;
		difference->name->verdict = unchosen;
		if (file && !file->is_chosen)
			file->content = file->attributes = (struct aspect){};
	}
}
