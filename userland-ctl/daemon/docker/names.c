// SPDX-License-Identifier: GPL-2.0
#include "daemon/docker/names.h"

#include <arpa/inet.h>
#include <string.h>

const struct cell *container_among(const struct confines *confines)
{
	for (size_t i = 0; i < confines->count; i++) {
		if (cell_is_brokered(confines->cells[i]))
			return confines->cells[i];
	}
	return NULL;
}

/* One that has only just started has no addresses yet, and is taken to be on every network. */
static uint32_t find_in(const char *lines, const char *name, const char *askers)
{
	__free char *copy = copy_string(lines);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const char *its = strsep(&line, " "), *network = strsep(&line, " ");
		struct in_addr address;

		if (line && !strcasecmp(its, name) && (!askers || strstr(askers, network)) &&
		    inet_pton(AF_INET, line, &address) == 1)
			return address.s_addr;
	}
	return 0;
}

uint32_t container_look_up(const struct confines *asker, const char *name)
{
	const struct cell *own = container_among(asker);
	uint32_t address = 0;

	for (const struct cell *cell = NULL; own && !address && (cell = cell_next(cell));) {
		if (cell->parent == own->parent && cell->stage == STAGE_LIVE &&
		    cell->workload.addresses)
			address = find_in(cell->workload.addresses, name, own->workload.addresses);
	}
	return address;
}
