// SPDX-License-Identifier: GPL-2.0
#include "snapshot/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "snapshot/plan.h"
#include "snapshot/scan.h"
#include "snapshot/take.h"

#define STEPS_FILE     "undo"
#define MAX_STEPS_SIZE (1ULL << 32)

struct restoration {
	struct changeset *changeset;
	const struct store *store;
	char *draft; /* the name under which a file is made */
	/* The files of the target that have several names, by identity. */
	VEC(struct difference) links;
	struct arena arena;
};

/* One step, in its directory. */
typedef int step_fn(struct restoration *restoration, int parent, const struct difference *step);

static bool has_content(const struct store *store, int parent, const struct node *present,
			const struct node *node)
{
	char target[PATH_MAX] = {};
	__close int fd = -1;

	if (S_ISDIR(node->mode))
		return S_ISDIR(present->mode);
	if (node->omission || present->mode != node->mode || present->size != node->size)
		return false;
	if (S_ISLNK(node->mode))
		return readlinkat(parent, present->name, target, sizeof(target) - 1) > 0 &&
		       !strcmp(target, node->target);
	if (!S_ISREG(node->mode) || !node->size)
		return true;
	fd = openat(parent, present->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	return object_matches(store, node->content, node->size, fd);
}

static enum presence presence_in(const struct store *store, int parent,
				 const struct difference *difference)
{
	struct node present = {};

	if (parent >= 0 && node_stat(parent, basename(difference->path), &present, NULL))
		return PRESENT_OTHER;
	if (node_looks_unchanged(&difference->after, &present))
		return PRESENT_AFTER;
	if (has_content(store, parent, &present, &difference->before))
		return PRESENT_BEFORE;
	if (has_content(store, parent, &present, &difference->after))
		return PRESENT_AFTER;
	return present.mode ? PRESENT_OTHER : PRESENT_NOTHING;
}

enum presence presence_of(const struct store *store, const struct difference *difference)
{
	__close int parent = open_parent(difference->path);

	return parent == -EACCES ? PRESENT_AFTER : presence_in(store, parent, difference);
}

static int set_directory_mode(int parent, const char *name, mode_t mode, mode_t kept)
{
	struct node present;
	int ret = node_stat(parent, name, &present, NULL);

	mode = (mode | (present.mode & kept)) & PERMISSIONS;
	if (ret || !S_ISDIR(present.mode) || (present.mode & PERMISSIONS) == mode)
		return ret;
	return fchmodat(parent, name, mode, AT_SYMLINK_NOFOLLOW) ? -errno : 0;
}

/* If it cannot be done, what needed it fails. */
static int unlock_directory(struct restoration *restoration, int parent,
			    const struct difference *step)
{
	unlinkat(parent, restoration->draft, 0);
	if (S_ISDIR(step->before.mode) || S_ISDIR(step->after.mode))
		set_directory_mode(parent, basename(step->path), S_IRWXU, PERMISSIONS);
	return 0;
}

static int remove_old(struct restoration *restoration, int parent, const struct difference *step)
{
	bool is_directory = S_ISDIR(step->after.mode);
	enum presence presence;

	/* Anything else is replaced in one step. */
	if (!step->after.mode || (step->before.mode && S_ISDIR(step->before.mode) == is_directory))
		return 0;
	presence = presence_in(restoration->store, parent, step);
	if (presence != PRESENT_AFTER)
		return presence == PRESENT_OTHER ? -ESTALE : 0;
	if (!unlinkat(parent, basename(step->path), is_directory ? AT_REMOVEDIR : 0))
		return 0;
	return errno == ENOTEMPTY ? -ESTALE : -errno;
}

static int compare_links(const void *one, const void *other)
{
	return memcmp(&((const struct difference *)one)->before.identity,
		      &((const struct difference *)other)->before.identity,
		      sizeof(struct identity));
}

/* All the names that the file of @step had. Those that this undo has put back have @is_same. */
static struct difference *links_of(struct restoration *restoration, const struct difference *step,
				   size_t *count)
{
	struct difference *first = restoration->links.items, *link = NULL;

	if (step->before.links > 1 && first)
		link = bsearch(step, first, restoration->links.count, sizeof(*link), compare_links);
	while (link && link > first && !compare_links(link - 1, step))
		link--;
	for (*count = 0; link && link + *count < first + restoration->links.count &&
			 !compare_links(link + *count, step);)
		++*count;
	return link;
}

/* Its mode may keep it from being read and compared. */
static void note_put_back(struct restoration *restoration, const struct difference *step)
{
	size_t count;

	for (struct difference *link = links_of(restoration, step, &count); count--; link++)
		link->is_same |= !strcmp(link->path, step->path);
}

/* To another of its names. Fails with ENOENT if none has what it had. */
static int link_draft(struct restoration *restoration, int parent, const struct difference *step)
{
	size_t count;

	for (struct difference *link = links_of(restoration, step, &count); count--; link++) {
		__close int directory = open_parent(link->path);

		if (!link->is_same &&
		    presence_in(restoration->store, directory, link) != PRESENT_BEFORE)
			continue;
		if (!linkat(directory, basename(link->path), parent, restoration->draft, 0))
			return 0;
		/* A copy would pass for done, and the next undo would not mend it. */
		if (errno == ENOSPC || errno == EDQUOT || errno == EIO)
			return -errno;
	}
	return -ENOENT;
}

/* It gets the present time, or a build would take what was made from the other version as new. */
static int write_draft(struct restoration *restoration, int parent, const struct node *node)
{
	__close int fd =
		openat(parent, restoration->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int ret =
		fd < 0 ? -errno : object_copy_to(restoration->store, node->content, node->size, fd);
	mode_t mode = node->mode & PERMISSIONS;

	if (!ret && fchown(fd, node->uid, node->gid))
		mode &= ~(S_ISUID | S_ISGID);
	return ret ?: fchmod(fd, mode) ? -errno : 0;
}

/* Only root can give a file away, so this may well fail. */
static int give_back(int parent, const char *name, const struct node *node)
{
	return fchownat(parent, name, node->uid, node->gid, AT_SYMLINK_NOFOLLOW);
}

static int make_draft(struct restoration *restoration, int parent, const struct difference *step)
{
	const struct node *node = &step->before;
	const char *draft = restoration->draft;
	int ret = link_draft(restoration, parent, step);

	if (ret != -ENOENT)
		return ret;
	if (S_ISREG(node->mode))
		return write_draft(restoration, parent, node);
	if (S_ISLNK(node->mode) ?
		    symlinkat(node->target, parent, draft) :
		    mknodat(parent, draft, node->mode, 0) ||
			    fchmodat(parent, draft, node->mode & PERMISSIONS, AT_SYMLINK_NOFOLLOW))
		return -errno;
	give_back(parent, draft, node);
	return 0;
}

static int make_directory(int parent, const char *name, const struct node *node)
{
	struct node present;

	if (!mkdirat(parent, name, S_IRWXU)) {
		give_back(parent, name, node);
		return 0;
	}
	if (errno != EEXIST)
		return -errno;
	return node_stat(parent, name, &present, NULL) ?: S_ISDIR(present.mode) ? 0 : -ESTALE;
}

static int put_back(struct restoration *restoration, int parent, const struct difference *step)
{
	const char *name = basename(step->path);
	enum presence presence;
	int ret;

	if (!step->before.mode)
		return 0;
	if (S_ISDIR(step->before.mode))
		return make_directory(parent, name, &step->before);
	ret = make_draft(restoration, parent, step);
	/* As late as can be, since the copy may have taken a while. */
	presence = presence_in(restoration->store, parent, step);
	if (presence == PRESENT_OTHER || presence == PRESENT_BEFORE)
		ret = presence == PRESENT_OTHER ? -ESTALE : 0;
	else if (!ret && renameat(parent, restoration->draft, parent, name))
		ret = -errno;
	if (!ret)
		note_put_back(restoration, step);
	unlinkat(parent, restoration->draft, 0);
	return ret;
}

/* One that should have gone, and could not, is left as it was found. */
static int lock_directory(struct restoration *restoration, int parent,
			  const struct difference *step)
{
	mode_t mode =
		S_ISDIR(step->before.mode) && !step->is_same ? step->before.mode : step->after.mode;

	return S_ISDIR(mode) ? set_directory_mode(parent, basename(step->path), mode, 0) : 0;
}

static bool is_step(const struct difference *difference)
{
	return is_planned(difference) || difference->is_same;
}

static void run_pass(struct restoration *restoration, step_fn *function, bool is_backwards)
{
	bool is_for_modes = function == unlock_directory || function == lock_directory;
	size_t count = restoration->changeset->differences.count;

	for (size_t i = 0; i < count; i++) {
		struct difference *step =
			changeset_at(restoration->changeset, is_backwards ? count - 1 - i : i);
		__close int parent = -1;
		int ret;

		if (!is_step(step) || ((step->error || step->is_same) && !is_for_modes))
			continue;
		parent = open_parent(step->path);
		/* Its directory is yet to come, or has gone. */
		if (parent < 0 && parent != -EACCES && (function != put_back || !step->before.mode))
			continue;
		ret = parent < 0 ? parent : function(restoration, parent, step);
		step->error = step->error ?: -ret;
	}
}

static int find_links(struct restoration *restoration, const char *path, const struct node *node,
		      char **error)
{
	__cleanup(tree_release) struct tree tree = {};
	int ret = strlen(path) < PATH_MAX ? tree_load(restoration->store, node, &tree, error) : 0;

	if (!S_ISDIR(node->mode) && node->links > 1)
		vec_push(&restoration->links,
			 { arena_keep(&restoration->arena, copy_string(path)), *node });
	for (size_t i = 0; !ret && i < tree.nodes.count; i++) {
		__free char *beneath = format("%s/%s", path, tree.nodes.items[i].name);

		ret = find_links(restoration, beneath, &tree.nodes.items[i], error);
	}
	return ret;
}

static int prepare_links(struct restoration *restoration, size_t target, char **error)
{
	const struct history *history = restoration->changeset->history;
	bool is_needed = false;
	int ret = 0;

	vec_for_each(step, &restoration->changeset->differences)
		is_needed |= is_planned(step) && step->before.links > 1;
	for (size_t i = 0; !ret && is_needed && i < history->root_count; i++)
		ret = find_links(restoration, history->roots[i].path,
				 &history->snapshots.items[target].roots[i], error);
	if (restoration->links.count)
		qsort(restoration->links.items, restoration->links.count, sizeof(struct difference),
		      compare_links);
	return ret;
}

static void restoration_release(struct restoration *restoration)
{
	free(restoration->draft);
	free(restoration->links.items);
	arena_release(&restoration->arena);
}

static bool may_pass(int error)
{
	return error == ENOSPC || error == EDQUOT || error == EIO || error == EROFS;
}

static int run_steps(struct changeset *changeset, size_t target, char **error)
{
	const struct history *history = changeset->history;
	__cleanup(restoration_release) struct restoration restoration = {
		changeset, history->store, format(".cordon-undo-%" PRIx64, history->born)
	};
	__free char *path = history_path(history, STEPS_FILE);
	bool is_finished = true;
	int ret = prepare_links(&restoration, target, error);

	if (ret)
		return ret;
	run_pass(&restoration, unlock_directory, false);
	run_pass(&restoration, remove_old, true);
	run_pass(&restoration, put_back, false);
	run_pass(&restoration, lock_directory, true);
	vec_for_each(step, &changeset->differences) {
		is_finished &= !may_pass(step->error);
		if (is_planned(step))
			step->standing = step->error == ESTALE ? STANDING_CONFLICT :
					 step->error	       ? STANDING_FAILED :
								 STANDING_UNDONE;
	}
	if (is_finished)
		unlink(path);
	return 0;
}

/* A directory whose mode is in the way, and that is not itself undone, gets that mode back. */
static void plan_passages(struct changeset *changeset)
{
	vec_for_each(difference, &changeset->differences)
		difference->is_same = false;
	for (size_t i = changeset->differences.count; i--;) {
		const struct difference *difference = changeset_at(changeset, i);
		struct difference *parent = changeset_at(changeset, difference->parent);

		if (parent && is_step(difference) && !is_planned(parent) &&
		    S_ISDIR(parent->after.mode))
			parent->is_same = true;
	}
}

int restore_planned(struct changeset *changeset, size_t target, char **error)
{
	const struct history *history = changeset->history;
	__free char *path = history_path(history, STEPS_FILE);
	byte_vec bytes = {};
	int ret;

	plan_passages(changeset);
	wire_put_number(&bytes, target);
	vec_for_each(step, &changeset->differences) {
		if (!is_step(step))
			continue;
		wire_put_string(&bytes, step->path);
		wire_put_number(&bytes, step->is_same);
		node_encode(&step->before, &bytes);
		node_encode(&step->after, &bytes);
	}
	ret = replace_file(path, bytes.items, bytes.count);
	free(bytes.items);
	/* What is about to be replaced must be on the disk first. */
	if (!ret && syncfs(history->store->fd))
		ret = -errno;
	if (ret)
		return fail(error, -ret, "cannot write %s: %s", path, strerror(-ret));
	return run_steps(changeset, target, error);
}

bool restore_is_unfinished(const struct history *history)
{
	__free char *path = history_path(history, STEPS_FILE);

	return !access(path, F_OK);
}

bool restore_decode(struct wire in, struct changeset *steps, size_t *target)
{
	*target = wire_number(&in, steps->history->snapshots.count - 1);
	while (in.left && !in.failed) {
		struct difference *step = vec_extend(&steps->differences, 1);

		step->path = wire_string(&in, SIZE_MAX);
		step->is_same = wire_number(&in, 1);
		step->is_chosen = !step->is_same;
		step->standing = STANDING_OWN;
		node_decode(&in, &step->before);
		node_decode(&in, &step->after);
		in.failed |= !history_root_of(steps->history, step->path);
	}
	return !in.failed;
}

int restore_finish(struct history *history, char **error)
{
	__cleanup(changeset_release) struct changeset steps = { history };
	__free char *path = history_path(history, STEPS_FILE);
	__free byte_vec bytes = {};
	int ret = read_file(path, MAX_STEPS_SIZE, &bytes);
	size_t target;

	if (ret)
		return fail(error, -ret, "cannot read %s: %s", path, strerror(-ret));
	/* Then it was never on the disk, and no step had been made. */
	if (!restore_decode(wire_from(&bytes), &steps, &target))
		return unlink(path) ? fail(error, errno, "cannot remove %s: %m", path) : 0;
	ret = history_announce_undo(history, error) ?: run_steps(&steps, target, error);
	vec_for_each(step, &steps.differences) {
		if (!ret && may_pass(step->error))
			ret = fail(error, step->error, "cannot put back %s: %s", step->path,
				   strerror(step->error));
	}
	return ret;
}
