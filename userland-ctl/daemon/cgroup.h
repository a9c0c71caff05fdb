/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups of cells that limit memory or processor time. Paths are absolute. */
#ifndef CORDON_CGROUP_H
#define CORDON_CGROUP_H

#include <stdbool.h>
#include <sys/types.h>

#include "policy/budget.h"

/* Where the cgroup of cell @id belongs: beneath the one that @pid is in. */
int cgroup_name(pid_t pid, uint64_t id, char **path, char **error);
int cgroup_create(const char *path, const uint64_t limits[LIMIT_COUNT], char **error);

/* Refuses a move that would take @pid out of any cgroup that it is in. */
int cgroup_admit(const char *path, pid_t pid, char **error);

/* Returns false while it is still busy. */
bool cgroup_remove(const char *path);

#endif
