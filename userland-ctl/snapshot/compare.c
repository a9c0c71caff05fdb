// SPDX-License-Identifier: GPL-2.0
#include "snapshot/compare.h"

#include <errno.h>

#include "base/files.h"

#define BY_CELL (EDITED_BY_CELL | EDITED_EARLIER)

typedef VEC(struct difference *) difference_vec;

struct walk {
	struct changeset *changeset;
	const struct authorship *authorship;
	byte_vec path;
	char **error;
};

struct difference *changeset_at(const struct changeset *changeset, size_t index)
{
	return index == NO_DIFFERENCE ? NULL : &changeset->differences.items[index];
}

size_t git_directory_of(const struct history *history, const char *path)
{
	const struct root *root = history_root_of(history, path);

	if (!root || root->is_git)
		return root ? strlen(root->path) : 0;
	for (const char *at = path + strlen(root->path); (at = strstr(at, "/.git"));) {
		at += strlen("/.git");
		if (!*at || *at == '/')
			return at - path;
	}
	return 0;
}

static struct node keep_node(struct arena *arena, struct node node)
{
	node.name = NULL;
	node.target = node.target ? arena_keep(arena, copy_string(node.target)) : NULL;
	return node;
}

static int compare_nodes(struct walk *walk, const struct node *before, const struct node *after,
			 struct difference above, unsigned int depth);

static int compare_trees(struct walk *walk, const struct node *before, const struct node *after,
			 struct difference above, unsigned int depth)
{
	const struct store *store = walk->changeset->history->store;
	__cleanup(tree_release) struct tree old = {}, new = {};
	size_t length = walk->path.count, i = 0, j = 0;
	int ret = tree_load(store, before, &old, walk->error);

	ret = ret ?: tree_load(store, after, &new, walk->error);
	while (!ret && (i < old.nodes.count || j < new.nodes.count)) {
		int order = i == old.nodes.count ?
				    1 :
			    j == new.nodes.count ?
				    -1 :
				    strcmp(old.nodes.items[i].name, new.nodes.items[j].name);
		struct node one = order <= 0 ? old.nodes.items[i++] : (struct node){};
		struct node other = order >= 0 ? new.nodes.items[j++] : (struct node){};

		bytes_printf(&walk->path, "/%s", one.name ?: other.name);
		ret = compare_nodes(walk, &one, &other, above, depth + 1);
		walk->path.items[walk->path.count = length] = '\0';
	}
	return ret;
}

/* Of @above, only the parent and the edits count. */
static int compare_nodes(struct walk *walk, const struct node *before, const struct node *after,
			 struct difference above, unsigned int depth)
{
	struct changeset *changeset = walk->changeset;
	uint32_t trees = above.edits & EDITED_BY_ANYONE << AS_TREE;
	uint32_t edits =
		authorship_of(walk->authorship, walk->path.items) | trees | trees >> AS_TREE;
	bool is_omitted = before->omission || after->omission;
	bool is_same = node_equals(changeset->history->store, before, after);
	bool descends = !is_omitted && depth < MAX_TREE_DEPTH &&
			(S_ISDIR(before->mode) || S_ISDIR(after->mode)) &&
			(!object_equals(before->content, after->content) ||
			 edits & EDITED_BY_CELL << BENEATH);

	if (is_omitted && edits & EDITED_BY_CELL << BENEATH) {
		edits |= EDITED_BY_CELL;
		is_same = false;
	}
	if (!is_same || (descends && (after->mode & S_IRWXU) != S_IRWXU)) {
		vec_push(&changeset->differences,
			 { arena_keep(&changeset->arena, copy_string(walk->path.items)),
			   keep_node(&changeset->arena, *before),
			   keep_node(&changeset->arena, *after), above.parent, NO_DIFFERENCE, edits,
			   .is_same = is_same });
		above.parent = changeset->differences.count - 1;
	}
	above.edits = edits;
	return descends ? compare_trees(walk, before, after, above, depth) : 0;
}

static int find_differences(struct changeset *changeset, const struct authorship *authorship,
			    const struct snapshot *from, const struct snapshot *to, char **error)
{
	struct walk walk = { changeset, authorship, .error = error };
	int ret = 0;

	changeset->differences.count = 0;
	arena_release(&changeset->arena);
	for (size_t i = 0; !ret && i < changeset->history->root_count; i++) {
		walk.path.count = 0;
		bytes_append_string(&walk.path, changeset->history->roots[i].path);
		ret = compare_nodes(&walk, &from->roots[i], &to->roots[i],
				    (struct difference){ .parent = NO_DIFFERENCE }, 0);
	}
	free(walk.path.items);
	return ret;
}

/* The file that was there, or else the one that is. */
static struct identity identity_of(const struct difference *difference)
{
	return difference->before.mode ? difference->before.identity : difference->after.identity;
}

static int compare_identities(const void *one, const void *other)
{
	const struct difference *left = *(struct difference *const *)one;
	const struct difference *right = *(struct difference *const *)other;
	struct identity identities[] = { identity_of(left), identity_of(right) };

	return memcmp(&identities[0], &identities[1], sizeof(*identities)) ?:
		       (left > right) - (left < right);
}

/* Calls @visit for each run of those that are of one file. */
static void group_by_identity(difference_vec *list,
			      void (*visit)(struct difference **group, size_t count, void *context),
			      void *context)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(struct difference *), compare_identities);
	for (size_t first = 0, end = 0; first < list->count; first = end) {
		while (end < list->count && identity_equals(identity_of(list->items[first]),
							    identity_of(list->items[end])))
			end++;
		visit(list->items + first, end - first, context);
	}
}

static void add_edits(struct authorship *authorship, struct difference *difference, uint32_t edits)
{
	if (edits & ~difference->edits)
		authorship_add(authorship, difference->path, edits);
	difference->edits |= edits;
}

/* The kernel names only the one that was used. */
static void share_among_links(struct difference **links, size_t count, void *authorship)
{
	uint32_t edits = 0;

	for (size_t i = 0; i < count; i++)
		edits |= links[i]->edits;
	for (size_t i = 0; i < count; i++) {
		if (!identity_equals(links[i]->before.identity, links[i]->after.identity))
			continue;
		add_edits(authorship, links[i],
			  edits & (links[i]->edits & EDITED_BY_OTHERS ? 0 : EDITED_BY_ANYONE));
	}
}

/* The scan unlocks a file to read it, which shows in the ctime of its other names. */
static uint64_t last_edit_of(const struct node *node)
{
	return S_ISREG(node->mode) && node->links > 1 && !(node->mode & S_IRUSR) ? node->modified :
										   node->changed;
}

/* What the recording cannot have, from the differences over the cell's whole life. */
static void infer_edits(struct changeset *changeset, struct authorship *authorship,
			bool counts_late_edits)
{
	struct identity output = changeset->history->output;
	__free difference_vec linked = {};

	vec_for_each(difference, &changeset->differences) {
		if (output.inode && identity_equals(difference->before.identity, output))
			add_edits(authorship, difference, EDITED_EARLIER);
		if (counts_late_edits && last_edit_of(&difference->after) > authorship->end_time)
			add_edits(authorship, difference, EDITED_BY_OTHERS);
		if (difference->before.links > 1)
			vec_push(&linked, difference);
	}
	group_by_identity(&linked, share_among_links, authorship);
}

static enum standing standing_of(const struct changeset *changeset,
				 const struct difference *difference)
{
	uint32_t edits = difference->edits;
	bool is_shared = edits & EDITED_BY_OTHERS;

	if (difference->is_same || (is_shared && !(edits & EDITED_BY_CELL)))
		return STANDING_FOREIGN;
	if (!(edits & BY_CELL) && !changeset->has_gap)
		return STANDING_FOREIGN;
	if (difference->before.omission || difference->after.omission)
		return STANDING_NOT_KEPT;
	if (!(edits & BY_CELL))
		return STANDING_UNCERTAIN;
	/* Unless the cell had it open itself, under another name or from the start. */
	if (edits & EDITED_WHILE_OPEN && !(edits & BY_CELL << AS_TREE) &&
	    (S_ISDIR(difference->before.mode) || difference->before.links <= 1))
		is_shared |=
			!identity_equals(difference->before.identity, changeset->history->output);
	return is_shared ? STANDING_CONFLICT : STANDING_OWN;
}

static void pair_move(struct difference **group, size_t count, void *changeset)
{
	struct difference *first = changeset_at(changeset, 0), *from = NULL, *to = NULL;

	for (size_t i = count; i--;)
		*(group[i]->before.mode ? &from : &to) = group[i];
	if (!from || !to || (from->before.mode ^ to->after.mode) & S_IFMT ||
	    (!from->before.identity.born && from->before.modified != to->after.modified))
		return;
	from->partner = to - first;
	to->partner = from - first;
	/* Undo would remove the only copy. */
	if (from->before.omission)
		to->standing = STANDING_NOT_KEPT;
}

static void find_moves(struct changeset *changeset)
{
	__free difference_vec halves = {};

	vec_for_each(difference, &changeset->differences) {
		if (difference->standing && (!difference->before.mode || !difference->after.mode))
			vec_push(&halves, difference);
	}
	group_by_identity(&halves, pair_move, changeset);
	vec_for_each(difference, &changeset->differences) {
		const struct difference *parent = changeset_at(changeset, difference->parent);

		if (parent && parent->standing == STANDING_NOT_KEPT)
			difference->standing = STANDING_NOT_KEPT;
	}
}

/* The kernel watched the old one. */
static bool has_new_root(const struct history *history, const struct snapshot *last)
{
	for (size_t i = 0; i < history->root_count; i++) {
		if (last->roots[i].content.batch &&
		    !identity_equals(history->snapshots.items[0].roots[i].identity,
				     last->roots[i].identity))
			return true;
	}
	return false;
}

int snapshots_compare(struct changeset *changeset, const struct history *history,
		      const struct snapshot *from, const struct snapshot *to, char **error)
{
	const struct snapshot *start = history->snapshots.items, *end = history_end(history);
	__cleanup(authorship_release) struct authorship authorship = {};
	const struct snapshot *last = end ?: to;
	int ret = authorship_load(&authorship, history, from->mark, error);

	changeset->history = history;
	changeset->has_gap =
		authorship.lost || (end && !authorship.end_time) || has_new_root(history, last);
	ret = ret ?: find_differences(changeset, &authorship, start, last, error);
	if (ret)
		return ret;
	infer_edits(changeset, &authorship, authorship.end_time && from < end);
	if (from != start || to != last)
		ret = find_differences(changeset, &authorship, from, to, error);
	vec_for_each(difference, &changeset->differences) {
		/* An undo has replaced the file, so whoever has the former one open changes
		 * nothing. */
		if (from->occasion == BEFORE_UNDO)
			difference->edits &= ~EDITED_WHILE_OPEN;
		difference->standing = standing_of(changeset, difference);
	}
	find_moves(changeset);
	return ret;
}

void changeset_release(struct changeset *changeset)
{
	free(changeset->differences.items);
	arena_release(&changeset->arena);
	*changeset = (struct changeset){};
}
