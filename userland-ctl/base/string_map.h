/* SPDX-License-Identifier: GPL-2.0 */
/* Structures by a string, which is their first member. No choice of keys makes it slow. */
#ifndef CORDON_BASE_STRING_MAP_H
#define CORDON_BASE_STRING_MAP_H

#include "base/memory.h"

struct string_map {
	void *root;
	size_t bytes; /* of its items and keys */
};

void *string_map_find(const struct string_map *map, const char *key);
/* If there is none, adds one of @size, with a copy of the key and otherwise zeros. */
void *string_map_get(struct string_map *map, const char *key, size_t size);
void string_map_release(struct string_map *map);

#endif
