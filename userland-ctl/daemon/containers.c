// SPDX-License-Identifier: GPL-2.0
/* The cells of a container that cordon-runtime starts: one for each of its profiles. */
#include <errno.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/audit/intake.h"
#include "daemon/bindings/revision.h"
#include "daemon/cell/cgroup.h"
#include "daemon/cell/record.h"
#include "daemon/create.h"
#include "daemon/docker/owner.h"
#include "daemon/kernel/sweep.h"
#include "daemon/requests.h"
#include "daemon/serving/providers.h"
#include "proto/control.h"

/* The rest of a label is for bindings, and for cells within the container. */
#define MAX_CONTAINER_CELLS (2 * MAX_CONTAINER_PROFILES)
/* Or a namespace could use them all up, and keep a later profile of the cluster's out. */
#define CELLS_FOR_CLUSTER 4

static void find_cells(const char *key, struct confines *found)
{
	found->count = 0;
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->stage == STAGE_LIVE && cell->workload.key &&
		    !strcmp(cell->workload.key, key) && found->count < CORDON_LABEL_CELLS)
			found->cells[found->count++] = cell;
	}
}

/* From now on, an exec in the cgroup joins these. */
static int tell_kernel(uint64_t cgroup, const struct confines *confines, bool replaces,
		       char **error)
{
	struct cordon_label label = {};

	for (size_t i = 0; i < confines->count; i++)
		label.cells[i] = confines->cells[i]->slot;
	if (!cgroup_cells_store(cgroup, &label, replaces))
		return 0;
	return errno == EEXIST ? fail(error, EEXIST, "another container has its cgroup") :
				 fail(error, errno, "the kernel has no room for the container: %m");
}

static struct confines without_open(const struct confines *all)
{
	struct confines closed = {};

	for (size_t i = 0; i < all->count; i++) {
		if (!cell_is_open(all->cells[i]))
			closed.cells[closed.count++] = all->cells[i];
	}
	return closed;
}

static int confine_running(const char *key, uint64_t cgroup, char **error)
{
	struct confines all, closed;
	int ret;

	find_cells(key, &all);
	closed = without_open(&all);
	ret = tell_kernel(cgroup, &closed, true, error);
	if (ret)
		return ret;
	kernel_synchronize();
	return sweep_until_stable((struct cordon_sweep){ CORDON_SWEEP_CONTAINERS }, error);
}

static int check_budget(const struct revision *revision, char **error)
{
	__cleanup(terms_release) struct terms terms = {};
	struct wire encoded = wire_from(&revision->terms);
	struct boundary view;

	terms_decode(&encoded, &terms);
	view = terms_view(&terms, ruleset_rules(revision->placement.table->ruleset));
	return providers_prepare_for(NULL, &view, error);
}

/* The container's cell lies within its owner's, which from now on meets files through its mounts.
 */
static int give_to_owner(struct cell *cell, const char *name, char **error)
{
	struct cell *owner = owner_find(name);
	struct confines confines;

	if (!owner)
		return fail(error, ESRCH, "the cell that made this container has ended");
	cell_set_parent(cell, owner);
	if (!owner_confines(cell, &confines))
		return fail(error, E2BIG, "its cell is nested too deep");
	kernel.state->has_brokered = true;
	cell->first_flags = CORDON_CELL_BROKERED;
	for (size_t i = 0; i + 1 < confines.count; i++)
		cell_tie_to_host(confines.cells[i]);
	return 0;
}

static int set_profile(struct call *call, const struct confines *existing,
		       const struct workload *workload)
{
	__cleanup(revision_release) struct revision revision = {};
	const struct create_request *request = &call->request->container.create;
	const char *name = call->request->container.profile;
	struct cell *cell = NULL;
	char **error = &call->error;
	int ret;

	if (!*name)
		return fail(error, EPROTO, "the request is malformed");
	for (size_t i = 0; i < existing->count; i++)
		cell = strcmp(existing->cells[i]->binding, name) ? cell : existing->cells[i];
	if (!cell &&
	    existing->count >= MAX_CONTAINER_CELLS - (strchr(name, '/') ? CELLS_FOR_CLUSTER : 0))
		return fail(error, E2BIG, "the container has had %zu profiles; start it again",
			    existing->count);

	ret = revision_begin(&revision, cell, name, call->request->container.user, error);
	if (!ret && !cell)
		workload_copy(&revision.cell->workload, workload);
	if (!ret && !cell && call->request->container.owner)
		ret = give_to_owner(revision.cell, call->request->container.owner, error);
	ret = ret   ?:
		      revision_place(&revision, request->rules, request->terms, request->secrets,
				     error);
	ret = ret ?: check_budget(&revision, error);
	ret = ret ?: revision_store(&revision, error);
	ret = ret ?: revision_seal(&revision, error);
	if (ret)
		return ret;

	/* While the rules that they were judged by can still be named. */
	if (cell)
		intake_drain_slot(cell->slot);
	revision_commit(&revision);
	cell_wake(revision.cell);
	/* This also waits until no hook uses the rules that were replaced. */
	ret = workload->cgroup ? confine_running(workload->key, workload->cgroup_id, error) : 0;
	return ret   ?:
		       call_answer(call, &(union reply){ .admission = cell_admission(revision.cell,
										     false) });
}

static int end_cells(const struct confines *existing, char **error)
{
	for (size_t i = 0; i < existing->count; i++) {
		if (existing->cells[i]->workload.cgroup && workload_exists(existing->cells[i]))
			return fail(error, EEXIST, "a container with this id exists");
	}
	for (size_t i = 0; i < existing->count; i++)
		cell_end(existing->cells[i]);
	return 0;
}

static int create(struct call *call, const struct confines *existing)
{
	const struct container_request *request = &call->request->container;
	struct workload workload = { WORKLOAD_CONTAINER,
				     .key = (char *)call->request->cell,
				     .container = (char *)request->id,
				     .name = (char *)request->name,
				     .image = (char *)request->image,
				     .pod = (char *)request->pod,
				     .namespace = (char *)request->namespace };

	return end_cells(existing, &call->error) ?:
						   set_profile(call, &(struct confines){}, &workload);
}

static int keep_profiles(const string_vec *names, const struct confines *existing, char **error)
{
	const struct workload *workload = &existing->cells[0]->workload;
	struct confines closed = without_open(existing), kept = {}, dropped = {};
	int ret;

	for (size_t i = 0; i < closed.count; i++) {
		struct confines *list =
			strings_have(names, closed.cells[i]->binding) ? &kept : &dropped;

		list->cells[list->count++] = closed.cells[i];
	}
	if (!kept.count)
		return fail(error, EINVAL, "a container must keep a profile");
	ret = dropped.count && workload->cgroup ?
		      tell_kernel(workload->cgroup_id, &kept, true, error) :
		      0;
	for (size_t i = 0; !ret && i < dropped.count; i++)
		cell_open(dropped.cells[i]);
	return ret;
}

static int record_cgroup(struct cell *cell, const char *cgroup, uint64_t id, char **error)
{
	cell->workload.cgroup = copy_string(cgroup);
	cell->workload.cgroup_id = id;
	return record_write(cell, &cell->placement, &cell->encoded_terms, error);
}

static int bind_cgroup(struct call *call, const struct confines *existing)
{
	struct confines closed = without_open(existing);
	__free char *cgroup = NULL, *callers = NULL;
	char **error = &call->error;
	struct stat status;
	int ret = cgroup_of(call->request->pid, &cgroup, error);

	ret = ret ?: cgroup_of(call->connection->peer.pid, &callers, error);
	if (ret)
		return ret;
	if (existing->cells[0]->workload.cgroup)
		return fail(error, EEXIST, "a container with this id exists");
	if (path_beneath(callers, cgroup))
		return fail(error, EINVAL, "the container has no cgroup of its own");
	if (stat(cgroup, &status))
		return fail(error, errno, "cannot look at %s: %m", cgroup);

	if (cell_is_brokered(existing->cells[0]) && !owner_confines(existing->cells[0], &closed))
		return fail(error, ESRCH, "the cell that made this container has ended");
	/* First, so that a cgroup which is another container's is never taken for this one's. */
	ret = tell_kernel(status.st_ino, &closed, false, error);
	if (ret)
		return ret;
	for (size_t i = 0; i < existing->count; i++)
		ret = record_cgroup(existing->cells[i], cgroup + strlen(CGROUP_FS), status.st_ino, error) ?:
			      ret;
	return ret;
}

int handle_container(struct call *call)
{
	enum request_kind kind = call->request->kind;
	struct confines existing;

	if (call->caller.uid || call->caller.confines.count)
		return fail(&call->error, EPERM,
			    "only root, outside any cell, may confine a container");
	if (!*call->request->cell)
		return fail(&call->error, EPROTO, "the request is malformed");
	find_cells(call->request->cell, &existing);
	if (kind == REQUEST_CREATE_CONTAINER)
		return create(call, &existing);
	if (kind == REQUEST_END_CONTAINER)
		return end_cells(&existing, &call->error);
	if (!existing.count)
		return fail(&call->error, ESRCH, "the container has no cell");
	if (kind != REQUEST_BIND_CONTAINER && cell_is_brokered(existing.cells[0]))
		return fail(&call->error, EPERM, "a cell's container has its cell's rules");
	if (kind == REQUEST_SET_PROFILE)
		return set_profile(call, &existing, &existing.cells[0]->workload);
	return kind == REQUEST_BIND_CONTAINER ?
		       bind_cgroup(call, &existing) :
		       keep_profiles(&call->request->profiles, &existing, &call->error);
}
