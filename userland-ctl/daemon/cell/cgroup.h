/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups of cells that limit memory or processor time. Paths are absolute. */
#ifndef CORDON_DAEMON_CGROUP_H
#define CORDON_DAEMON_CGROUP_H

#include <stdbool.h>
#include <sys/types.h>

#include "policy/rules/budget.h"

#define FROZEN_CGROUP "cordon-frozen"

/* The second does not name the one to which a cell's neighbours are moved for a while. */
int cgroup_exactly_of(pid_t pid, char **path, char **error);
int cgroup_of(pid_t pid, char **path, char **error);
char *cgroup_name(const char *parent, uint64_t id);
/* Whether it is a cell's, in a scope of ours. */
bool cgroup_is_a_cells(const char *path);
bool cgroup_is_populated(const char *path);

int cgroup_create(const char *path, const uint64_t limits[LIMIT_COUNT], char **error);
/* Makes a cgroup with the limits and the BPF programs that @source has of its own. */
int cgroup_copy(const char *source, const char *path, char **error);

/* Refuses a move that would take @pid out of @own, which is its cgroup or a copy of that. */
int cgroup_admit(const char *path, pid_t pid, const char *own, char **error);

/* Returns false while it is still busy. */
bool cgroup_remove(const char *path);

#endif
