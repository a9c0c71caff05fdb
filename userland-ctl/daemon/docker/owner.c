// SPDX-License-Identifier: GPL-2.0
#include "daemon/docker/owner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *owner_name(const struct cell *cell)
{
	return format("%" PRIu64 ".%llu", cell->id, cell_in_kernel(cell)->born);
}

struct cell *owner_find(const char *name)
{
	struct cell *cell = cell_by_id(strtoull(name, NULL, 10));
	__free char *its = cell && cell->stage == STAGE_LIVE ? owner_name(cell) : NULL;

	return its && !strcmp(its, name) ? cell : NULL;
}

bool owner_confines(struct cell *cell, struct confines *confines)
{
	confines->count = 0;
	for (int i = 0; i < CORDON_LABEL_CELLS && cell->parent->enclosing[i]; i++) {
		struct cell *outer = cell_by_id(cell->parent->enclosing[i]);

		if (!outer || confines->count == CORDON_LABEL_CELLS - 2)
			return false;
		confines->cells[confines->count++] = outer;
	}
	confines->cells[confines->count++] = cell->parent;
	confines->cells[confines->count++] = cell;
	return true;
}
