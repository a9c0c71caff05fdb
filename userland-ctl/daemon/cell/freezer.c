// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/freezer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "daemon/cell/cgroup.h"
#include "daemon/kernel/sweep.h"

#define MAX_PROCS_SIZE (64 << 20)

/* The frozen cgroups. A new daemon finds them again by their processes. */
static VEC(char *) cgroups;

static int move(pid_t pid, const char *cgroup)
{
	__free char *number = format("%d", pid);
	int ret = write_setting(cgroup, "cgroup.procs", number);

	return ret == -ESRCH ? 0 : ret;
}

static int freeze(pid_t pid, char **error)
{
	__free char *own = NULL, *frozen = NULL;
	int ret = cgroup_exactly_of(pid, &own, error);
	bool is_there = !ret && !strcmp(basename(own), FROZEN_CGROUP);

	if (ret)
		return ret == -ESRCH ? 0 : ret;
	frozen = is_there ? take(own) : format("%s/" FROZEN_CGROUP, own);
	if (!strings_have(&cgroups, frozen))
		vec_push(&cgroups, copy_string(frozen));
	ret = mkdir(frozen, 0755) && errno != EEXIST ? -errno :
						       write_setting(frozen, "cgroup.freeze", "1");
	return fail_on(error, ret || is_there ? ret : move(pid, frozen), "cannot freeze process %d",
		       pid);
}

/* Of the frozen cells, and of @also. */
static int list_members(const cell_vec *also, pid_vec *members, char **error)
{
	int ret = 0;

	for (struct cell *cell = NULL; !ret && (cell = cell_next(cell));) {
		__free pid_vec own = {};

		if (cell->stage == STAGE_DRAFT || !cell_in_kernel(cell)->processes ||
		    !(cell_has_flag(cell, CORDON_CELL_FROZEN) || vec_has(also, cell)))
			continue;
		ret = sweep_members(cell->slot, &own);
		vec_push_all(members, &own);
	}
	return fail_on(error, ret, "cannot go through the processes");
}

static int freeze_members(const cell_vec *also, char **error)
{
	__free pid_vec members = {};
	int ret = list_members(also, &members, error);

	vec_for_each(pid, &members)
		ret = freeze(*pid, error) ?: ret;
	return ret;
}

/* That is also a stranger who was moved because it had just taken over a pid. */
static int thaw_others_in(const char *frozen, const pid_vec *members, char **error)
{
	__free char *list = format("%s/cgroup.procs", frozen),
		    *parent = must(strndup(frozen, basename(frozen) - frozen));
	__free byte_vec text = {};
	int ret = 0;

	read_file(list, MAX_PROCS_SIZE, &text);
	for (char *rest = text.items; rest && *rest;) {
		pid_t pid = (pid_t)strtol(strsep(&rest, "\n"), NULL, 10);

		if (pid && !vec_has(members, pid))
			ret = fail_on(error, move(pid, parent), "cannot thaw process %d", pid) ?:
												 ret;
	}
	return ret;
}

static int thaw_others(char **error)
{
	__free pid_vec members = {};
	int ret = list_members(&(cell_vec){}, &members, error), failure = 0;

	for (size_t i = cgroups.count; !ret && i--;) {
		failure = thaw_others_in(cgroups.items[i], &members, error) ?: failure;
		if (rmdir(cgroups.items[i]) && errno != ENOENT)
			continue;
		free(cgroups.items[i]);
		vec_remove(&cgroups, &cgroups.items[i]);
	}
	return ret ?: failure;
}

/* The processes come before the flag, which would make a fork fail that can as well wait. */
int freezer_set(const cell_vec *chosen, bool is_frozen, char **error)
{
	int ret = 0;

	freeze_members(is_frozen ? chosen : &(cell_vec){}, error);
	vec_for_each(cell, chosen)
		cell_set_flags(*cell, CORDON_CELL_FROZEN, is_frozen ? CORDON_CELL_FROZEN : 0);
	if (is_frozen) {
		kernel_synchronize();
		ret = freeze_members(chosen, error);
	}
	return thaw_others(error) ?: ret;
}

void freezer_checkup(void)
{
	freeze_members(&(cell_vec){}, &ignored_error);
	thaw_others(&ignored_error);
}
