// SPDX-License-Identifier: GPL-2.0
#include "base/string_map.h"

#include <search.h>

void *string_map_find(const struct string_map *map, const char *key)
{
	void **found = tfind(&key, &map->root, compare_strings);

	return found ? *found : NULL;
}

void *string_map_get(struct string_map *map, const char *key, size_t size)
{
	const char **item = string_map_find(map, key);
	size_t key_size = strlen(key) + 1;

	if (item)
		return item;
	item = zalloc(size + key_size);
	*item = memcpy((char *)item + size, key, key_size);
	map->bytes += size + key_size;
	must(tsearch(item, &map->root, compare_strings));
	return item;
}

void string_map_release(struct string_map *map)
{
	tdestroy(map->root, free);
	*map = (struct string_map){};
}
