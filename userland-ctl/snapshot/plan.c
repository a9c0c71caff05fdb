// SPDX-License-Identifier: GPL-2.0
#include "snapshot/plan.h"

#include "base/files.h"

/* The trees on the way to the last path that was looked up, since the next is mostly near it. */
struct finder {
	const struct history *history;
	struct level {
		struct object content;
		struct tree tree;
	} levels[MAX_TREE_DEPTH];
};

static void finder_release(struct finder *finder)
{
	for (size_t i = 0; i < ARRAY_SIZE(finder->levels); i++)
		tree_release(&finder->levels[i].tree);
}

static int find_node(struct finder *finder, const struct snapshot *snapshot, const char *path,
		     struct node *node, char **error)
{
	const struct root *root = history_root_of(finder->history, path);
	__free char *copy = copy_string(path + strlen(root->path));
	struct level *level = finder->levels;
	char *rest, *name = strtok_r(copy, "/", &rest);
	int ret = 0;

	*node = snapshot->roots[root - finder->history->roots];
	for (; !ret && name; name = strtok_r(NULL, "/", &rest), level++) {
		if (!node_has_tree(node)) {
			*node = (struct node){};
			break;
		}
		if (!object_equals(level->content, node->content)) {
			tree_release(&level->tree);
			level->content = node->content;
			ret = tree_load(finder->history->store, node, &level->tree, error);
		}
		*node = *tree_find(&level->tree, name);
	}
	return ret;
}

/* A scan that was killed may have left something unlocked. */
static struct node unlocked(struct node node)
{
	node.mode |= S_ISDIR(node.mode) ? S_IRWXU : node.mode ? S_IRUSR : 0;
	return node;
}

/* Whether the cell left it so, or an undo did. Otherwise someone has changed it since the end. */
static int is_known(struct finder *finder, const struct difference *difference, char **error)
{
	const struct history *history = finder->history;
	struct node present = unlocked(difference->after), node;

	for (const struct snapshot *snapshot = history_end(history);
	     snapshot >= history->snapshots.items; snapshot--) {
		int ret;

		if (snapshot->occasion == BEFORE_UNDO)
			continue;
		ret = find_node(finder, snapshot, difference->path, &node, error);
		node = unlocked(node);
		if (ret || node_equals(history->store, &node, &present))
			return ret ?: true;
	}
	return false;
}

static int find_later_changes(struct changeset *changeset, char **error)
{
	__cleanup(finder_release) struct finder finder = { changeset->history };

	vec_for_each(difference, &changeset->differences) {
		int ret = true;

		if (difference->standing == STANDING_OWN ||
		    difference->standing == STANDING_UNCERTAIN)
			ret = is_known(&finder, difference, error);
		if (ret < 0)
			return ret;
		if (!ret)
			difference->standing = difference->standing == STANDING_OWN ?
						       STANDING_CONFLICT :
						       STANDING_FOREIGN;
	}
	return 0;
}

bool is_git_index(const struct history *history, const char *path)
{
	return !strcmp(basename(path), "index") && git_directory_of(history, path) &&
	       !strstr(path + git_directory_of(history, path), "/refs/");
}

/* Editors fetch by themselves, and mostly find nothing. */
static bool is_others_work(const struct history *history, const struct difference *difference)
{
	return (difference->standing == STANDING_FOREIGN ||
		difference->standing == STANDING_CONFLICT) &&
	       !difference->is_same && !is_git_index(history, difference->path) &&
	       strcmp(basename(difference->path), "FETCH_HEAD");
}

/* Someone else's commit may rest on the cell's objects, and needs the repository to be there. */
static void plan_repository(const struct history *history, struct difference *first,
			    const struct difference *end, size_t length)
{
	bool is_new = !first->path[length] && !first->before.mode, is_shared = false;

	for (const struct difference *one = first; one < end; one++)
		is_shared |= is_others_work(history, one);
	for (struct difference *one = first; one < end; one++) {
		if (!is_shared && one->standing == STANDING_CONFLICT &&
		    is_git_index(history, one->path))
			one->standing = STANDING_OWN;
		else if (is_shared && one->standing && is_new)
			one->standing = STANDING_CONFLICT;
		else if (is_shared && one->standing && !one->before.mode &&
			 strstr(one->path + length, "/objects/"))
			one->standing = STANDING_NEEDED;
	}
}

static void plan_repositories(struct changeset *changeset)
{
	struct difference *all = changeset->differences.items;

	for (size_t first = 0, end; first < changeset->differences.count; first = end) {
		size_t length = git_directory_of(changeset->history, all[first].path);

		for (end = first + 1; length && end < changeset->differences.count &&
				      !strncmp(all[end].path, all[first].path, length) &&
				      all[end].path[length] == '/';)
			end++;
		if (length)
			plan_repository(changeset->history, all + first, all + end, length);
	}
}

static bool can_be_forced(const struct difference *difference)
{
	/* What the cell has blown up can be restored, though no copy is kept of that. */
	if (difference->standing == STANDING_NOT_KEPT)
		return S_ISREG(difference->before.mode) && !difference->before.omission &&
		       (difference->after.omission == OMITTED_TOO_LARGE ||
			difference->after.omission == OMITTED_NO_ROOM);
	return difference->standing == STANDING_CONFLICT ||
	       difference->standing == STANDING_UNCERTAIN;
}

static bool lies_in_any(const char *path, const string_vec *paths)
{
	vec_for_each(one, paths) {
		if (path_beneath(path, *one))
			return true;
	}
	return !paths->count;
}

/* Half a move would lose the file. */
static void choose(struct changeset *changeset, const string_vec *paths, bool forces)
{
	vec_for_each(difference, &changeset->differences) {
		const struct difference *partner = changeset_at(changeset, difference->partner);

		difference->is_chosen = lies_in_any(difference->path, paths) ||
					(partner && lies_in_any(partner->path, paths));
		if (forces && can_be_forced(difference))
			difference->standing = STANDING_OWN;
	}
	vec_for_each(difference, &changeset->differences) {
		const struct difference *partner = changeset_at(changeset, difference->partner);

		if (partner && partner->standing == STANDING_CONFLICT &&
		    difference->standing == STANDING_OWN && !S_ISDIR(partner->before.mode) &&
		    !difference->before.mode)
			difference->standing = STANDING_CONFLICT;
	}
}

static bool lacks_directory(const struct difference *difference)
{
	return S_ISDIR(difference->before.mode) && !S_ISDIR(difference->after.mode);
}

static bool loses_directory(const struct difference *difference)
{
	return !S_ISDIR(difference->before.mode) && S_ISDIR(difference->after.mode);
}

/* Whether something that stays has taken the place of a directory above it. */
static bool is_blocked(const struct changeset *changeset, const struct difference *difference)
{
	while ((difference = changeset_at(changeset, difference->parent))) {
		if (lacks_directory(difference) && difference->after.mode &&
		    difference->standing != STANDING_OWN)
			return true;
	}
	return false;
}

/* What is restored needs the directories above it, and what stays needs them too. */
static void plan_directories(struct changeset *changeset)
{
	for (size_t i = changeset->differences.count; i--;) {
		struct difference *difference = changeset_at(changeset, i);
		struct difference *parent = changeset_at(changeset, difference->parent);

		if (is_planned(difference) && is_blocked(changeset, difference))
			difference->standing = STANDING_CONFLICT;
		if (parent && is_planned(difference) && lacks_directory(parent)) {
			parent->standing = STANDING_OWN;
			parent->is_chosen = true;
		} else if (parent && !is_planned(difference) && loses_directory(parent) &&
			   parent->standing == STANDING_OWN) {
			parent->standing =
				parent->before.mode ? STANDING_CONFLICT : STANDING_NEEDED;
		}
	}
}

int plan_undo(struct changeset *changeset, const string_vec *paths, bool forces, char **error)
{
	int ret = history_end(changeset->history) ? find_later_changes(changeset, error) : 0;

	if (ret)
		return ret;
	plan_repositories(changeset);
	choose(changeset, paths, forces);
	plan_directories(changeset);
	return 0;
}
