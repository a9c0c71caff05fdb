/* SPDX-License-Identifier: GPL-2.0 */
/* The pinned maps. No file outside this folder includes this, or calls libbpf. */
#ifndef CORDON_DAEMON_KERNEL_MAPS_H
#define CORDON_DAEMON_KERNEL_MAPS_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/memory.h"

#define FOR_EACH_MAP(map)                                                                        \
	map(pool) map(events) map(changes) map(edits) map(watches) map(held_names)               \
		map(socket_marks) map(standing) map(binding_index) map(cgroup_cells) map(spares) \
			map(networks) map(new_networks) map(answers) map(names) map(gate_flows)  \
				map(drivers) map(ipc_objects) map(secrets) map(transitions)      \
					map(container_peers) map(programs)
#define DECLARE_MAP(name) int name;

extern struct maps {
	FOR_EACH_MAP(DECLARE_MAP)
} maps;

/* Before @object is loaded: gives it the maps that are pinned, and has it pin the others. */
int maps_share(struct bpf_object *object, char **error);
/* Gives @object the maps of one that is loaded. */
int maps_reuse(struct bpf_object *object, struct bpf_object *loaded, char **error);
/* Once they are all pinned. */
int maps_open(char **error);
/* The one value of a map, in the daemon's memory. NULL on failure. */
void *map_value(const char *name, size_t size, char **error);

static inline bool map_find(int map, const void *key, void *value)
{
	return !bpf_map_lookup_elem(map, key, value);
}

/* A key that is deleted meanwhile starts the walk again, so it needs a bound. */
#define MAX_LISTED_KEYS (1 << 20)
/* Appends them to a VEC of the map's type of key. */
#define map_list_keys(map, keys)                                                          \
	for (typeof(*(keys)->items) key_, *last_ = NULL;                                  \
	     (keys)->count < MAX_LISTED_KEYS && !bpf_map_get_next_key(map, last_, &key_); \
	     last_ = &key_)                                                               \
	vec_push(keys, key_)

#endif
