// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/workload.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "daemon/cell/cell.h"

#define CONTAINER_ID_LENGTH 64
/* For a runtime to get as far as making the container's cgroup. */
#define CREATION_PATIENCE_NS (300 * NS_PER_SECOND)

#define STRINGS(workload)                                                                  \
	{ &(workload)->cgroup, &(workload)->key, &(workload)->container, &(workload)->pod, \
	  &(workload)->namespace }

void workload_encode(const struct workload *workload, byte_vec *out)
{
	char *const *strings[] = STRINGS(workload);

	wire_put_number(out, workload->kind);
	wire_put_number(out, workload->template);
	wire_put_number(out, workload->place);
	wire_put_number(out, workload->cgroup_id);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		wire_put_string(out, *strings[i] ?: "");
}

void workload_decode(struct wire *in, struct workload *workload)
{
	char **strings[] = STRINGS(workload);

	workload->kind = wire_number(in, WORKLOAD_KINDS - 1);
	workload->template = wire_number(in, UINT64_MAX);
	workload->place = wire_number(in, CORDON_SPARES - 1);
	workload->cgroup_id = wire_number(in, UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		const char *text = wire_string(in, SIZE_MAX);

		*strings[i] = *text ? copy_string(text) : NULL;
	}
}

void workload_copy(struct workload *to, const struct workload *from)
{
	__free byte_vec encoded = {};
	struct wire in;

	workload_encode(from, &encoded);
	in = wire_from(&encoded);
	workload_decode(&in, to);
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
	struct cordon_spare_key key = { cell->workload.template, cell->workload.place };

	return !bpf_map_lookup_elem(kernel.spares, &key, spare) && spare->slot == cell->slot;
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
	struct cordon_label label, kept = {};
	struct cordon_spare spare;
	size_t count = 0;

	if (workload->kind == WORKLOAD_SPARE && find_spare(cell, &spare)) {
		key.cgroup = spare.cgroup;
		bpf_map_delete_elem(kernel.spares, &(struct cordon_spare_key){ workload->template,
									       workload->place });
	}
	if (!key.cgroup || bpf_map_lookup_elem(kernel.cgroup_cells, &key, &label))
		return;
	for (int i = 0; i < CORDON_LABEL_CELLS && label.cells[i]; i++) {
		if (label.cells[i] != cell->slot)
			kept.cells[count++] = label.cells[i];
	}
	if (!memcmp(&kept, &label, sizeof(label)))
		return;
	/* If the first fails, the slot must not be left there for its next cell. */
	if (!count || bpf_map_update_elem(kernel.cgroup_cells, &key, &kept, BPF_EXIST))
		bpf_map_delete_elem(kernel.cgroup_cells, &key);
}
