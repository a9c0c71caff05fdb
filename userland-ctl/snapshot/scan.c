// SPDX-License-Identifier: GPL-2.0
#include "snapshot/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

/* Two writes within one tick of the filesystem's clock leave the same time. */
#define FINE_TICK_NS   (20 * NS_PER_MS)
#define COARSE_TICK_NS (2 * NS_PER_SECOND)

int open_parent(const char *path)
{
	struct open_how how = { O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	__free char *parent = must(strndup(path, basename(path) - path));
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, parent, &how, sizeof(how));

	return fd < 0 ? -errno : fd;
}

/* What is wrong with one file only leaves that file out. */
static int omit_or_fail(struct scan *scan, struct node *node, int code)
{
	if (code == ENOENT)
		node->mode = 0;
	else if (code == EACCES || code == EPERM || code == ELOOP || code == ENOTDIR ||
		 code == EINVAL || code == ENXIO || code == EWOULDBLOCK)
		node->omission = OMITTED_UNREADABLE;
	else
		return fail(scan->error, code, "cannot copy %s to %s: %s", scan->path.items,
			    scan->batch->store->path, strerror(code));
	node->content = (struct object){};
	return 0;
}

/* Or "chmod 0" could not be undone. */
static bool unlock(const struct scan *scan, int parent, const struct node *node, mode_t needed)
{
	return (node->mode & needed) != needed && scan->may_unlock && geteuid() &&
	       !fchmodat(parent, node->name, (node->mode & PERMISSIONS) | needed,
			 AT_SYMLINK_NOFOLLOW);
}

static int lock_again(int parent, const struct node *node)
{
	return fchmodat(parent, node->name, node->mode & PERMISSIONS, AT_SYMLINK_NOFOLLOW);
}

static bool is_cached(const struct scan *scan, const struct node *old, const struct node *node)
{
	uint64_t tick = node->changed % NS_PER_SECOND ? FINE_TICK_NS : COARSE_TICK_NS;

	return !old->omission && node_looks_unchanged(old, node) && old->changed == node->changed &&
	       node->changed + tick < scan->trusted_before &&
	       !(scan->mapped.count &&
		 bsearch(&node->identity.inode, scan->mapped.items, scan->mapped.count,
			 sizeof(uint64_t), compare_numbers));
}

static int copy_file(struct scan *scan, int fd, const struct node *old, struct node *node)
{
	uint64_t limit = scan->selection->max_store_size;
	__free char *text = NULL;
	int ret;

	if (S_ISREG(old->mode) && !old->omission && old->size == node->size &&
	    object_matches(scan->batch->store, old->content, old->size, fd)) {
		node->content = old->content;
		return 0;
	}
	if (scan->batch->bytes + node->size > limit && scan->is_first)
		return fail(
			scan->error, EFBIG,
			"the files come to more than %s, as far as %s; see \"skip\" and \"max_store_size\" in the profile's \"snapshot\"",
			text = limit_text(LIMIT_MEMORY, limit), scan->path.items);
	/* New files do not push out those that undo has to restore. */
	if (scan->batch->bytes + node->size > limit &&
	    (!old->mode || old->omission || node->size > limit)) {
		node->omission = OMITTED_NO_ROOM;
		return 0;
	}
	ret = batch_add_file(scan->batch, fd, &node->size, &node->content);
	return ret ? omit_or_fail(scan, node, -ret) : 0;
}

static int scan_file(struct scan *scan, int parent, const struct node *old, struct node *node)
{
	__close int fd = -1;
	bool was_locked;
	int code;

	if (!node->size)
		return 0;
	if (is_cached(scan, old, node)) {
		node->content = old->content;
		return 0;
	}
	was_locked = unlock(scan, parent, node, S_IRUSR);
	fd = openat(parent, node->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	code = errno;
	if (was_locked)
		lock_again(parent, node);
	return fd < 0 ? omit_or_fail(scan, node, code) : copy_file(scan, fd, old, node);
}

static int scan_link(struct scan *scan, int parent, struct node *node, struct arena *arena)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(parent, node->name, target, sizeof(target));

	if (length < 0)
		return omit_or_fail(scan, node, errno);
	node->target = arena_keep(arena, must(strndup(target, length)));
	return 0;
}

/* The sorted @names point into @text. */
static int list(DIR *directory, byte_vec *text, string_vec *names)
{
	struct dirent *entry;

	while (errno = 0, entry = readdir(directory)) {
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			bytes_append(text, entry->d_name, strlen(entry->d_name) + 1);
	}
	if (errno)
		return -errno;
	for (size_t at = 0; at < text->count; at += strlen(text->items + at) + 1)
		vec_push(names, text->items + at);
	if (names->count)
		qsort(names->items, names->count, sizeof(*names->items), compare_strings);
	return 0;
}

static bool is_identical(const struct node *old, const struct node *node)
{
	return node_looks_unchanged(old, node) && old->changed == node->changed &&
	       old->uid == node->uid && old->gid == node->gid && old->links == node->links &&
	       old->omission == node->omission && object_equals(old->content, node->content);
}

static int store_tree(struct scan *scan, struct tree *tree, struct node *node)
{
	int ret;

	vec_for_each(child, &tree->nodes)
		node_encode(child, &tree->bytes);
	ret = tree->bytes.count ? batch_add_bytes(scan->batch, &tree->bytes, &node->content) : 0;
	return ret ? omit_or_fail(scan, node, -ret) : 0;
}

static int scan_node(struct scan *scan, int parent, struct place place, const struct node *old,
		     struct node *node, struct arena *arena);

static int scan_children(struct scan *scan, DIR *directory, struct place place,
			 const struct node *old, struct node *node)
{
	__cleanup(tree_release) struct tree before = {}, now = {};
	__cleanup(arena_release) struct arena targets = {};
	size_t length = scan->path.count;
	__free string_vec names = {};
	__free char *damage = NULL;
	__free byte_vec text = {};
	int ret = list(directory, &text, &names);
	bool is_same;

	if (ret)
		return omit_or_fail(scan, node, -ret);
	/* It only saves work. */
	is_same = !tree_load(scan->batch->store, old, &before, &damage);
	for (size_t i = 0; !ret && i < names.count; i++) {
		struct node child = { names.items[i] };
		const struct node *former = tree_find(&before, child.name);

		if (i && !strcmp(child.name, names.items[i - 1]))
			continue;
		bytes_append(&scan->path, "/", 1);
		bytes_append_string(&scan->path, child.name);
		ret = scan_node(scan, dirfd(directory),
				selection_descend(scan->selection, place, child.name), former,
				&child, &targets);
		scan->path.items[scan->path.count = length] = '\0';
		is_same = is_same && is_identical(former, &child);
		if (child.mode)
			vec_push(&now.nodes, child);
	}
	if (!ret && is_same && now.nodes.count && now.nodes.count == before.nodes.count) {
		node->content = old->content;
		return 0;
	}
	return ret ?: store_tree(scan, &now, node);
}

static int scan_directory(struct scan *scan, int parent, struct place place, const struct node *old,
			  struct node *node)
{
	bool was_locked = unlock(scan, parent, node, S_IRUSR | S_IXUSR);
	__directory DIR *directory = open_directory(parent, node->name);
	int ret = directory ? scan_children(scan, directory, place, old, node) :
			      omit_or_fail(scan, node, errno);

	if (was_locked && node->mode)
		lock_again(parent, node);
	return ret;
}

static int scan_node(struct scan *scan, int parent, struct place place, const struct node *old,
		     struct node *node, struct arena *arena)
{
	bool is_mount = false;
	int ret = node_stat(parent, node->name, node, &is_mount);

	if (ret) {
		node->mode = S_IFREG;
		return omit_or_fail(scan, node, -ret);
	}
	if (!node->mode)
		return 0;
	if (is_mount && place.depth)
		node->omission = OMITTED_MOUNT;
	else if (place.depth >= MAX_TREE_DEPTH || scan->path.count >= PATH_MAX)
		node->omission = OMITTED_TOO_DEEP;
	else if (S_ISCHR(node->mode) || S_ISBLK(node->mode))
		node->omission = OMITTED_UNREADABLE;
	else
		node->omission = selection_judge(scan->selection, place, node);

	if (node->omission)
		return 0;
	if (S_ISDIR(node->mode))
		return scan_directory(scan, parent, place, old, node);
	if (S_ISLNK(node->mode))
		return scan_link(scan, parent, node, arena);
	return S_ISREG(node->mode) ? scan_file(scan, parent, old, node) : 0;
}

int scan_root(struct scan *scan, const struct root *root, const struct node *old, struct node *node)
{
	__close int parent = open_parent(root->path);
	int ret;

	*node = (struct node){ basename(root->path) };
	if (parent < 0)
		return fail(scan->error, -parent, "cannot reach %s: %s", root->path,
			    strerror(-parent));
	bytes_append_string(&scan->path, root->path);
	ret = scan_node(scan, parent, selection_root(scan->selection, root->path, root->is_git),
			old, node, scan->arena);
	free(scan->path.items);
	scan->path = (byte_vec){};
	return ret ?: selection_check(scan->selection, scan->error);
}
