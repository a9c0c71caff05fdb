// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/spares.h"

#include <errno.h>

#include "daemon/bindings/revision.h"
#include "daemon/cell/record.h"
#include "daemon/supervisor/loader.h"

static bool is_in_force(const struct cell *cell, enum workload_kind kind)
{
	return cell->workload.kind == kind && cell_is_standing(cell);
}

static int offer(const struct cell *cell, char **error)
{
	return spare_offer(workload_spare_key(&cell->workload), cell->slot) ?
		       fail(error, errno, "the kernel has no room for it: %m") :
		       0;
}

static int make_spare(const struct cell *template, uint32_t place, char **error)
{
	__cleanup(revision_release) struct revision revision;
	int ret = revision_begin(&revision, NULL, template->binding, template->user, error);

	if (ret)
		return ret;
	/* What is there has been recorded by the cell that it led to. */
	spare_delete((struct cordon_spare_key){ template->id, place });
	revision.cell->workload = (struct workload){ WORKLOAD_SPARE, template->id, place };
	revision.cell->first_flags |= cell_in_kernel(template)->flags & CORDON_CELL_ON_TRIAL;
	ret = revision_place(&revision, wire_from(&template->placement.table->ruleset->bytes),
			     wire_from(&template->encoded_terms), (struct wire){}, error);
	ret = ret ?: revision_store(&revision, error);
	ret = ret ?: revision_seal(&revision, error);
	if (ret)
		return ret;
	revision_commit(&revision);
	return offer(revision.cell, error);
}

static void on_described(void *context, const struct loaded *loaded, const char *failure)
{
	__free uint64_t *id = context;
	struct cell *cell = cell_by_id(*id);

	if (!cell || cell->stage != STAGE_LIVE || !loaded || !loaded->container_name)
		return;
	cell->workload.name = copy_string(loaded->container_name);
	cell->workload.image = loaded->image ? copy_string(loaded->image) : NULL;
	record_write(cell, &cell->placement, &cell->encoded_terms, &ignored_error);
}

static void describe_container(const struct cell *cell)
{
	uint64_t *id = memcpy(zalloc(sizeof(*id)), &cell->id, sizeof(*id));

	if (loader_start("container",
			 &(struct loader_request){ .container = cell->workload.container },
			 on_described, id, &ignored_error))
		free(id);
}

/* Until it is recorded, only its entry can tell the next daemon which cgroup has it. */
static int record_if_taken(struct cell *cell, char **error)
{
	struct workload *workload = &cell->workload;
	int ret;

	if (!workload_of(cell)->cgroup)
		return offer(cell, error);
	workload->kind = WORKLOAD_CGROUP;
	ret = record_write(cell, &cell->placement, &cell->encoded_terms, error);
	if (ret) {
		workload->kind = WORKLOAD_SPARE;
		return ret;
	}
	spare_delete(workload_spare_key(workload));
	cell_wake(cell);
	if (workload->container)
		describe_container(cell);
	return 0;
}

static bool replenish(const struct cell *template)
{
	bool is_filled[CORDON_SPARES] = {}, made_any = false;
	__free char *error = NULL;
	int ret = 0;

	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->workload.template != template->id || !is_in_force(cell, WORKLOAD_SPARE))
			continue;
		ret = ret ?: record_if_taken(cell, &error);
		is_filled[cell->workload.place] |= cell->workload.kind == WORKLOAD_SPARE;
	}
	for (uint32_t place = 0; !ret && place < CORDON_SPARES; place++) {
		ret = is_filled[place] ? 0 : make_spare(template, place, &error);
		made_any |= !ret && !is_filled[place];
	}
	if (ret)
		log_line("%s has no spare cell for a new cgroup: %s", template->binding, error);
	return made_any;
}

bool spares_replenish(void)
{
	bool made_any = false;

	for (struct cell *cell = NULL; (cell = cell_next(cell));)
		made_any |= is_in_force(cell, WORKLOAD_TEMPLATE) && replenish(cell);
	return made_any;
}

void spares_notice(struct cell *cell)
{
	if (is_in_force(cell, WORKLOAD_SPARE) && workload_of(cell)->cgroup)
		spares_replenish();
}
