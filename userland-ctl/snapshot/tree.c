// SPDX-License-Identifier: GPL-2.0
#include "snapshot/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/clock.h"

#define MAX_TREE_SIZE (1 << 30)

const char *const omission_texts[OMISSIONS] = {
	[OMITTED_SKIPPED] = "snapshots skip it",
	[OMITTED_TOO_LARGE] = "it is over max_file_size",
	[OMITTED_NO_ROOM] = "it did not fit in max_store_size",
	[OMITTED_SECRET] = "the cell may not read it",
	[OMITTED_UNREADABLE] = "it could not be read",
	[OMITTED_MOUNT] = "it is another mount",
	[OMITTED_TOO_DEEP] = "it lies too deep",
};

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

int node_stat(int directory, const char *name, struct node *node, bool *is_mount)
{
	struct statx status;

	*node = (struct node){ name };
	if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH,
		  STATX_BASIC_STATS | STATX_BTIME, &status))
		return errno == ENOENT ? 0 : -errno;
	node->mode = status.stx_mode;
	node->uid = status.stx_uid;
	node->gid = status.stx_gid;
	node->identity.inode = status.stx_ino;
	node->identity.born = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0;
	if (is_mount)
		*is_mount = status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
	if (S_ISDIR(node->mode))
		return 0;
	node->links = status.stx_nlink;
	node->size = status.stx_size;
	node->modified = nanoseconds(status.stx_mtime);
	node->changed = nanoseconds(status.stx_ctime);
	return 0;
}

bool node_looks_unchanged(const struct node *old, const struct node *now)
{
	return old->mode == now->mode && identity_equals(old->identity, now->identity) &&
	       old->size == now->size && old->modified == now->modified;
}

bool node_equals(const struct store *store, const struct node *one, const struct node *other)
{
	__close int fd = -1;

	if (one->omission || other->omission)
		return node_looks_unchanged(one, other);
	if (one->mode != other->mode)
		return false;
	if (S_ISLNK(one->mode))
		return !strcmp(one->target, other->target);
	if (!S_ISREG(one->mode) || object_equals(one->content, other->content))
		return true;
	if (one->size != other->size)
		return false;
	fd = object_open(store, other->content);
	return object_matches(store, one->content, one->size, fd);
}

void node_encode(const struct node *node, byte_vec *out)
{
	const uint64_t numbers[] = {
		node->mode,
		node->uid,
		node->gid,
		node->omission,
		node->identity.inode,
		node->identity.born,
		node->content.batch,
		node->content.number,
		node->links,
		node->size,
		node->modified,
		node->changed,
	};

	wire_put_string(out, node->name ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		wire_put_number(out, numbers[i]);
	if (S_ISLNK(node->mode))
		wire_put_string(out, node->target ?: "");
}

void node_decode(struct wire *in, struct node *node)
{
	node->name = wire_string(in, PATH_MAX);
	node->mode = wire_number(in, UINT16_MAX);
	node->uid = wire_number(in, UINT32_MAX);
	node->gid = wire_number(in, UINT32_MAX);
	node->omission = wire_number(in, OMISSIONS - 1);
	node->identity.inode = wire_number(in, UINT64_MAX);
	node->identity.born = wire_number(in, UINT64_MAX);
	node->content.batch = wire_number(in, UINT64_MAX);
	node->content.number = wire_number(in, UINT32_MAX);
	node->links = wire_number(in, UINT32_MAX);
	node->size = wire_number(in, INT64_MAX);
	node->modified = wire_number(in, UINT64_MAX);
	node->changed = wire_number(in, UINT64_MAX);
	node->target = S_ISLNK(node->mode) ? wire_string(in, PATH_MAX) : NULL;
}

bool tree_decode(struct tree *tree)
{
	struct wire in = wire_from(&tree->bytes);
	const char *last = "";

	while (in.left) {
		struct node *node = vec_extend(&tree->nodes, 1);

		node_decode(&in, node);
		if (in.failed || strcmp(node->name, last) <= 0 || strchr(node->name, '/') ||
		    !strcmp(node->name, ".") || !strcmp(node->name, "..")) {
			tree->nodes.count = 0;
			return false;
		}
		last = node->name;
	}
	return true;
}

int tree_load(const struct store *store, const struct node *node, struct tree *tree, char **error)
{
	int ret;

	if (!node_has_tree(node) || !node->content.batch)
		return 0;
	ret = object_read(store, node->content, MAX_TREE_SIZE, &tree->bytes);
	if (ret && ret != -ENOENT)
		return fail(error, -ret, "cannot read in %s: %s", store->path, strerror(-ret));
	if (ret || !tree->bytes.count || !tree_decode(tree))
		return fail(error, EBADMSG, "a snapshot in %s is damaged", store->path);
	return 0;
}

static int compare_name(const void *name, const void *node)
{
	return strcmp(name, ((const struct node *)node)->name);
}

const struct node *tree_find(const struct tree *tree, const char *name)
{
	static const struct node nothing;

	if (!tree->nodes.count)
		return &nothing;
	return bsearch(name, tree->nodes.items, tree->nodes.count, sizeof(nothing), compare_name) ?:
		       &nothing;
}

void tree_release(struct tree *tree)
{
	free(tree->nodes.items);
	free(tree->bytes.items);
	*tree = (struct tree){};
}
