// SPDX-License-Identifier: GPL-2.0
#include "snapshot/prune.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "libcordon/client.h"

#define MAX_HISTORIES 200

/* So that it is not due again at once. */
#define PRUNED_TO(limit) ((limit) / 4 * 3)

/* Which of a batch's objects some history needs. */
struct usage {
	uint64_t batch; /* first, to be compared as a number */
	byte_vec is_used;
};

struct pruning {
	const struct store *store;
	VEC(struct usage) batches;
	uint64_t bytes; /* of what is used */
	bool has_failed;
};

static void pruning_release(struct pruning *pruning)
{
	vec_for_each(usage, &pruning->batches)
		free(usage->is_used.items);
	free(pruning->batches.items);
}

static char *size_path(const struct store *store, uint64_t batch)
{
	return format("%s/objects/%" PRIu64 "/" BATCH_SIZE_FILE, store->path, batch);
}

/* Returns their size. Those that were never committed go at once. */
static uint64_t list_batches(struct pruning *pruning)
{
	__directory DIR *directory = open_directory(pruning->store->objects, ".");
	uint64_t total = 0, batch, size;

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		__free byte_vec bytes = {};
		__free char *path = NULL;

		if (!text_to_number(entry->d_name, UINT64_MAX, &batch))
			continue;
		if (read_file(path = size_path(pruning->store, batch), sizeof(size), &bytes) ==
		    -ENOENT) {
			remove_with_files(pruning->store->objects, entry->d_name);
			continue;
		}
		if (bytes.count == sizeof(size))
			total += *(uint64_t *)memcpy(&size, bytes.items, sizeof(size));
		vec_push(&pruning->batches, { batch });
	}
	if (pruning->batches.count)
		qsort(pruning->batches.items, pruning->batches.count, sizeof(struct usage),
		      compare_numbers);
	return total;
}

/* Returns whether it was not known to be used. */
static bool use(struct pruning *pruning, struct object object)
{
	struct usage *usage =
		!pruning->batches.count ?
			NULL :
			bsearch(&object.batch, pruning->batches.items, pruning->batches.count,
				sizeof(*usage), compare_numbers);

	if (!usage)
		return false;
	if (object.number >= usage->is_used.count)
		vec_extend(&usage->is_used, object.number + 1 - usage->is_used.count);
	if (usage->is_used.items[object.number])
		return false;
	usage->is_used.items[object.number] = true;
	return true;
}

static void use_node(struct pruning *pruning, const struct node *node, unsigned int depth)
{
	__cleanup(tree_release) struct tree tree = {};
	__free char *error = NULL;
	int ret;

	if (depth > MAX_TREE_DEPTH || !use(pruning, node->content))
		return;
	ret = tree_load(pruning->store, node, &tree, &error);
	pruning->has_failed |= ret && ret != -EBADMSG;
	pruning->bytes += object_cost(node->size + tree.bytes.count);
	vec_for_each(child, &tree.nodes)
		use_node(pruning, child, depth + 1);
}

static void use_history(struct pruning *pruning, const struct history *history)
{
	vec_for_each(snapshot, &history->snapshots) {
		for (size_t i = 0; i < history->root_count; i++)
			use_node(pruning, &snapshot->roots[i], 0);
	}
}

static bool list_live_cells(number_vec *cells)
{
	__cleanup(client_release) struct client client = {};
	__free char *error = NULL;
	struct summary cell;
	struct wire reply;

	if (client_call(&client, &(struct request){ REQUEST_LIST }, &reply, &error))
		return false;
	while (reply.left) {
		summary_decode(&reply, &cell);
		vec_push(cells, cell.id);
	}
	return true;
}

static bool is_live(const struct history *history, const number_vec *cells)
{
	vec_for_each(cell, cells) {
		if (*cell == history->cell)
			return !history_end(history);
	}
	return false;
}

/* Newest first, for as long as they fit. The ids of those that went become 0. */
static void drop_oldest(struct pruning *pruning, const struct history *current, number_vec *ids)
{
	__free number_vec live = {};
	size_t kept = 0;

	pruning->has_failed = !list_live_cells(&live);
	for (size_t i = ids->count; i-- && !pruning->has_failed;) {
		__cleanup(history_release) struct history history = {};
		__free char *error = NULL;
		int ret = history_load(&history, pruning->store, ids->items[i], false, &error);

		pruning->has_failed |= ret && ret != -ENOENT && ret != -EBADMSG;
		if (!ret && pruning->bytes <= PRUNED_TO(current->max_store_size))
			use_history(pruning, &history);
		if (pruning->has_failed ||
		    (!ret && (history.id == current->id || is_live(&history, &live) ||
			      (pruning->bytes <= PRUNED_TO(current->max_store_size) &&
			       kept++ < PRUNED_TO(MAX_HISTORIES)))))
			continue;
		history_remove(pruning->store, ids->items[i]);
		ids->items[i] = 0;
	}
}

static void sweep(const struct store *store, const struct usage *usage)
{
	__free char *name = format("%" PRIu64, usage->batch),
		    *path = size_path(store, usage->batch);
	__directory DIR *directory = open_directory(store->objects, name);
	uint64_t bytes = 0, number;
	struct stat status;

	if (!usage->is_used.count) {
		remove_with_files(store->objects, name);
		return;
	}
	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		if (!text_to_number(entry->d_name, UINT64_MAX, &number))
			continue;
		if (number >= usage->is_used.count || !usage->is_used.items[number])
			unlinkat(dirfd(directory), entry->d_name, 0);
		else if (!fstatat(dirfd(directory), entry->d_name, &status, 0))
			bytes += object_cost(status.st_size);
	}
	replace_file(path, &bytes, sizeof(bytes));
}

void store_prune(const struct history *current)
{
	__cleanup(pruning_release) struct pruning pruning = { current->store };
	__free number_vec ids = {};
	__free char *error = NULL;

	if (flock(pruning.store->fd, LOCK_EX | LOCK_NB))
		return;
	if (history_list(pruning.store, &ids, &error) ||
	    (list_batches(&pruning) <= current->max_store_size && ids.count <= MAX_HISTORIES))
		return;
	drop_oldest(&pruning, current, &ids);

	vec_for_each(usage, &pruning.batches)
		usage->is_used.count = 0;
	vec_for_each(id, &ids) {
		__cleanup(history_release) struct history history = {};

		pruning.has_failed |=
			*id && history_load(&history, pruning.store, *id, false, &error);
		use_history(&pruning, &history);
	}
	for (size_t i = 0; !pruning.has_failed && i < pruning.batches.count; i++)
		sweep(pruning.store, &pruning.batches.items[i]);
}
