/* SPDX-License-Identifier: GPL-2.0 */
/* The cells that go with a cgroup, and the programs that put a workload into one. */
#ifndef CORDON_PROCESS_CGROUP_H
#define CORDON_PROCESS_CGROUP_H

#include "abi/binding.h"
#include "core/scratch.h"

static __always_inline u64 cgroup_of(u64 task)
{
	return (u64)peek((struct task_struct *)task, cgroups, dfl_cgrp, kn);
}

/* Both take a kernfs_node. A path that cannot be spelled out matches, so that doubt confines. */
int object_from_cgroup(struct object *object, struct walk *walk, u64 cgroup);
int cgroup_matches(u64 cgroup, u32 entry);

/* The slot of the cell that stands in for the one in @template, or 0 if there is no spare. */
int cell_of_cgroup(u64 cgroup, u32 template, bool takes_spare);
/* Adds the cells of the container that @task is in. */
int container_apply(u64 task, enum join_mode join_mode);

enum runtime {
	RUNTIME_NONE,
	RUNTIME_RUNC,
	RUNTIME_CRUN,
	RUNTIME_SYSTEMD,
	RUNTIME_EXECUTOR,
};

int runtime_of(u64 file);
/* Whether the caller's program is one that sets up a container or a service. */
int runs_a_runtime(void);
/* Whether its exec of @file only starts that program's next stage. */
int continues_runtime(u64 file);

#endif
