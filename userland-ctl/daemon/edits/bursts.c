// SPDX-License-Identifier: GPL-2.0
#include "daemon/edits/bursts.h"

#include <sys/param.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/string_map.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"

#define MS_PER_DAY (24 * 3600 * 1000)
/* Paths beneath a directory, in one burst. The workspace and those above it get more. */
#define BULK		  100
#define BULK_IN_WORKSPACE 400
#define MAX_LEVELS	  24
/* Of all cells. Past it, repeats are named too. */
#define MAX_MEMORY (32 << 20)
/* Changes get this fraction of a share of the trail, besides the share itself. */
#define SHARE_FRACTION 4
#define REPEATS_NAMED  3
#define BURST_MS       60000

struct directory {
	const char *path;
	unsigned int weight;	   /* of the paths that were named beneath it */
	uint64_t count;		   /* that the trail has yet to be told */
	struct cordon_event event; /* the last of those */
};

struct named {
	const char *path;
	unsigned int times;
	struct repeats *repeats[CORDON_PATH_CHANGES]; /* that the trail has yet to be told */
};

struct repeats {
	struct named *named;
	uint64_t count;
	struct cordon_event event; /* the last */
	char *exe;
};

struct bursts {
	struct string_map named;
	struct string_map directories;
	VEC(struct directory *) folded;
	VEC(struct repeats *) repeats;
	uint64_t age; /* in milliseconds */
	bool is_active;
};

static size_t memory_used;

/* NULL if it is not there, and there is no memory for it within @limit. */
static void *remember(struct string_map *map, const char *path, size_t size, size_t limit)
{
	size_t before = map->bytes;
	void *item =
		memory_used < limit ? string_map_get(map, path, size) : string_map_find(map, path);

	memory_used += map->bytes - before;
	return item;
}

static void forget(struct string_map *map)
{
	memory_used -= map->bytes;
	string_map_release(map);
}

static uint64_t room_of(struct cell *cell)
{
	uint64_t share = config.cell_share / SHARE_FRACTION;

	return share - MIN(share, cell_outermost(cell)->change_bytes);
}

static void tell(struct cell *cell, const struct cordon_event *event, const char *exe,
		 const char *path, uint64_t count, bool is_folded)
{
	if (room_of(cell))
		cell_outermost(cell)->change_bytes +=
			audit_change(cell, event, exe, path, count, is_folded);
	else
		__atomic_fetch_add(&cell_in_kernel(cell)->lost[CORDON_VERDICT_ALLOW], count,
				   __ATOMIC_RELAXED);
}

static void count_repeat(struct bursts *bursts, struct named *named,
			 const struct cordon_event *event, const char *exe)
{
	struct repeats **repeats = &named->repeats[event->change % CORDON_PATH_CHANGES];

	if (!*repeats) {
		*repeats = zalloc(sizeof(**repeats));
		(*repeats)->named = named;
		vec_push(&bursts->repeats, *repeats);
	}
	free((*repeats)->exe);
	(*repeats)->exe = copy_string(exe);
	(*repeats)->count++;
	(*repeats)->event = *event;
}

static int earliest_first(const void *one, const void *other)
{
	return compare_numbers(&(*(struct repeats *const *)one)->event.time,
			       &(*(struct repeats *const *)other)->event.time);
}

static void tell_repeats(struct cell *cell)
{
	vec_sort(&cell->bursts->repeats, earliest_first);
	vec_for_each(place, &cell->bursts->repeats) {
		__free struct repeats *repeats = *place;

		tell(cell, &repeats->event, repeats->exe, repeats->named->path, repeats->count,
		     false);
		repeats->named->repeats[repeats->event.change % CORDON_PATH_CHANGES] = NULL;
		free(repeats->exe);
	}
	cell->bursts->repeats.count = 0;
}

/* Outermost first. Returns how many there are. */
static size_t find_ancestors(struct bursts *bursts, const char *path,
			     struct directory *ancestors[MAX_LEVELS])
{
	__free char *prefix = copy_string(path);
	size_t count = 0;

	for (char *slash = prefix; count < MAX_LEVELS && (slash = strchr(slash + 1, '/'));
	     count++) {
		*slash = '\0';
		ancestors[count] = remember(&bursts->directories, prefix, sizeof(struct directory),
					    MAX_MEMORY);
		*slash = '/';
		if (!ancestors[count])
			break;
	}
	return count;
}

/* The deepest directory that has most of a bulk is folded, so what lies beside it is still named.
 */
static void weigh(struct cell *cell, const char *path)
{
	const char *workspace = variable_path(&cell->terms.values, VARIABLE_WORKSPACE) ?: "";
	struct directory *ancestors[MAX_LEVELS];
	size_t count = find_ancestors(cell->bursts, path, ancestors);
	unsigned int bulk = 0;

	for (size_t i = 0; i < count; i++) {
		unsigned int limit =
			path_beneath(workspace, ancestors[i]->path) ? BULK_IN_WORKSPACE : BULK;

		bulk = ++ancestors[i]->weight >= limit ? limit : bulk;
	}
	while (bulk && count && ancestors[count - 1]->weight < bulk * 3 / 4)
		count--;
	if (!bulk || !count)
		return;
	count--;
	vec_push(&cell->bursts->folded, ancestors[count]);
	while (count--)
		ancestors[count]->weight -= MIN(ancestors[count]->weight, bulk * 2 / 5);
}

/* The latest first, since it may lie around an earlier one. */
static struct directory *find_folded(const struct bursts *bursts, const char *path)
{
	for (size_t i = bursts->folded.count; i--;) {
		if (path_beneath(path, bursts->folded.items[i]->path))
			return bursts->folded.items[i];
	}
	return NULL;
}

void bursts_add(struct cell *cell, const struct cordon_event *event, const char *exe,
		const char *path)
{
	struct directory *folded;
	struct bursts *bursts;
	struct named *named;

	if (!*path || path_beneath(path, CELL_TMP_DIR))
		return;
	bursts = cell->bursts = cell->bursts ?: zalloc(sizeof(*bursts));
	bursts->is_active = true;
	named = string_map_find(&bursts->named, path);
	folded = named ? NULL : find_folded(bursts, path);
	if (folded) {
		folded->count++;
		folded->event = *event;
	} else if (named && ++named->times >= REPEATS_NAMED) {
		count_repeat(bursts, named, event, exe);
	} else {
		tell(cell, event, exe, path, 1, false);
	}
	if (named || folded || !room_of(cell))
		return;
	remember(&bursts->named, path, sizeof(*named), MAX_MEMORY / 2);
	weigh(cell, path);
}

static void tell_folded(struct cell *cell)
{
	vec_for_each(folded, &cell->bursts->folded) {
		if ((*folded)->count)
			tell(cell, &(*folded)->event, "", (*folded)->path, (*folded)->count, true);
		(*folded)->count = 0;
	}
}

void bursts_flush(struct cell *cell)
{
	if (!cell->bursts || (!cell->bursts->folded.count && !cell->bursts->repeats.count))
		return;
	tell_folded(cell);
	tell_repeats(cell);
	trail_commit((struct receipt){});
}

void bursts_checkup(struct cell *cell, uint64_t milliseconds)
{
	uint64_t share = config.cell_share / SHARE_FRACTION;
	struct bursts *bursts = cell->bursts;

	cell->change_bytes -= MIN(cell->change_bytes, share * milliseconds / MS_PER_DAY + 1);
	if (!bursts)
		return;
	bursts->age += milliseconds;
	/* A cell that is short of room stays folded, since counts say more than a loss does. */
	if (!bursts->is_active || (bursts->age >= BURST_MS && room_of(cell) > share / 2)) {
		bursts_end(cell);
		return;
	}
	if (bursts->age % BURST_MS < milliseconds)
		tell_repeats(cell);
	tell_folded(cell);
	trail_commit((struct receipt){});
	bursts->is_active = false;
}

void bursts_end(struct cell *cell)
{
	if (!cell->bursts)
		return;
	bursts_flush(cell);
	forget(&cell->bursts->directories);
	forget(&cell->bursts->named);
	free(cell->bursts->folded.items);
	free(cell->bursts->repeats.items);
	free(take(cell->bursts));
}
