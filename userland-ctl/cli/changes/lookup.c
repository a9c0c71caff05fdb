// SPDX-License-Identifier: GPL-2.0
#include "cli/changes/lookup.h"

#include <errno.h>
#include <inttypes.h>

#include "base/files.h"
#include "base/privilege.h"

int lookup_directory(const char *workspace, char **directory, char **error)
{
	*directory = realpath(workspace ?: ".", NULL);
	return *directory ? 0 :
			    fail(error, errno, "cannot find %s: %m", workspace ?: "this directory");
}

int lookup_store(struct store *store, char **error)
{
	if (confinement() > 0)
		return fail(error, EPERM, "no cell can reach the snapshots; run this outside it");
	store_release(store);
	return store_open(store, error);
}

static bool is_called(const struct history *history, const char *cell)
{
	__free char *exact = format("%" PRIu64 "@%" PRIu64, history->cell, history->id);
	uint64_t id;

	if (text_to_number(cell, UINT64_MAX, &id))
		return history->cell == id;
	return !strcmp(cell, exact) || (*cell && !strcmp(history->name, cell));
}

/* A name may have been used in several workspaces, and then this one's comes first. */
static int find(const struct store *store, const char *cell, const char *directory, uint64_t *found,
		char **error)
{
	__free number_vec ids = {};
	int ret = history_list(store, &ids, error);

	for (size_t i = ids.count; !ret && i--;) {
		__cleanup(history_release) struct history history = {};

		ret = history_load(&history, store, ids.items[i], false, error);
		/* It may be the one that is meant, so an earlier one must not be taken for it. */
		if (ret && ret != -ENOENT && !cell)
			return fail(error, -ret, "%s; name a cell, or remove that directory",
				    *error);
		if (!ret && (!cell || is_called(&history, cell))) {
			bool is_here = directory && path_beneath(directory, history.roots[0].path);

			*found = is_here || (cell && !*found) ? history.id : *found;
			if (is_here)
				break;
		}
		ret = 0;
	}
	return ret;
}

int lookup_history(struct store *store, struct history *history, const char *cell,
		   const char *directory, char **error)
{
	uint64_t id = 0;
	int ret = lookup_store(store, error);

	ret = ret ?: find(store, cell, directory, &id, error);
	if (ret && ret != -ENOENT)
		return ret;
	if (id)
		return history_load(history, store, id, true, error);
	if (cell)
		return fail(error, ESRCH, "you have no snapshot of a cell \"%s\"", cell);
	return fail(error, ESRCH, "you have no snapshot of %s; cordon run --snapshot takes one",
		    directory);
}
