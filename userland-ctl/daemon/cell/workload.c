// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/workload.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/cell/cell.h"
#include "daemon/cell/cgroup.h"

#define CONTAINER_ID_LENGTH 64
/* For a runtime to get as far as making the container's cgroup. */
#define CREATION_PATIENCE_NS (300 * NS_PER_SECOND)

#define STRINGS(workload)                                                                   \
	{ &(workload)->cgroup, &(workload)->key, &(workload)->container, &(workload)->name, \
	  &(workload)->image,  &(workload)->pod, &(workload)->namespace, &(workload)->addresses }

DEFINE_MESSAGE(workload, FIELD_UP_TO(kind, WORKLOAD_KINDS - 1), FIELD_NUMBER(template),
	       FIELD_UP_TO(place, CORDON_SPARES - 1), FIELD_NUMBER(cgroup_id),
	       FIELD_OPTIONAL(cgroup, SIZE_MAX), FIELD_OPTIONAL(key, SIZE_MAX),
	       FIELD_OPTIONAL(container, SIZE_MAX), FIELD_OPTIONAL(name, SIZE_MAX),
	       FIELD_OPTIONAL(image, SIZE_MAX), FIELD_OPTIONAL(pod, SIZE_MAX),
	       FIELD_OPTIONAL(namespace, SIZE_MAX), FIELD_OPTIONAL(addresses, SIZE_MAX));

void workload_copy(struct workload *to, const struct workload *from)
{
	char **strings[] = STRINGS(to);

	*to = *from;
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = *strings[i] ? copy_string(*strings[i]) : NULL;
}

void workload_release(struct workload *workload)
{
	char **strings[] = STRINGS(workload);

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		free(take(*strings[i]));
}

/* Docker, podman and containerd all put the id in the name of the cgroup. */
static char *container_in(const char *cgroup)
{
	for (const char *at = basename(cgroup); *at; at++) {
		size_t length = strspn(at, "0123456789abcdef");

		if (length == CONTAINER_ID_LENGTH)
			return must(strndup(at, length));
		at += length - !!length;
	}
	return NULL;
}

static bool find_spare(const struct cell *cell, struct cordon_spare *spare)
{
	return spare_find(workload_spare_key(&cell->workload), spare) && spare->slot == cell->slot;
}

const struct workload *workload_of(struct cell *cell)
{
	struct workload *workload = &cell->workload;
	struct cordon_spare spare;

	if (workload->kind == WORKLOAD_SPARE && !workload->cgroup && find_spare(cell, &spare) &&
	    spare.has_path) {
		workload->cgroup_id = spare.cgroup;
		workload->cgroup = copy_string(*spare.path ? spare.path : "/");
		workload->container = container_in(workload->cgroup);
	}
	return workload;
}

bool workload_exists(const struct cell *cell)
{
	const struct workload *workload = &cell->workload;
	__free char *path = NULL;
	struct stat status;

	if (workload->kind < WORKLOAD_CGROUP)
		return true;
	if (!workload->cgroup)
		return now_ns() - cell_in_kernel(cell)->born < CREATION_PATIENCE_NS;
	path = format(CGROUP_FS "%s", workload->cgroup);
	return stat(path, &status) ? errno != ENOENT : status.st_ino == workload->cgroup_id;
}

void workload_withdraw(const struct cell *cell)
{
	const struct workload *workload = &cell->workload;
	struct cordon_cgroup_key key = { workload->cgroup_id, workload->template };
	struct cordon_spare spare;

	if (workload->kind == WORKLOAD_SPARE && find_spare(cell, &spare)) {
		key.cgroup = spare.cgroup;
		spare_delete(workload_spare_key(workload));
	}
	cgroup_cells_remove(key, cell->slot);
}

bool workload_stop(const struct cell *cell)
{
	__free char *path =
		cell->workload.cgroup ? format(CGROUP_FS "%s", cell->workload.cgroup) : NULL;

	if (path && workload_exists(cell) && cgroup_is_populated(path)) {
		write_setting(path, "cgroup.kill", "1");
		return false;
	}
	cgroup_cells_forget(cell->workload.cgroup_id);
	container_peers_forget(cell->id);
	return true;
}
