/* SPDX-License-Identifier: GPL-2.0 */
/* What a bound cell is for, if that is one cgroup and not all that a binding matches. */
#ifndef CORDON_DAEMON_WORKLOAD_H
#define CORDON_DAEMON_WORKLOAD_H

#include "base/message.h"
#include "daemon/kernel/cgroups.h"

struct cell;

enum workload_kind {
	WORKLOAD_NONE,
	WORKLOAD_TEMPLATE, /* of a binding that has a cell for each cgroup; it gets no process */
	WORKLOAD_SPARE,
	WORKLOAD_CGROUP, /* which has taken a spare */
	WORKLOAD_CONTAINER,
	WORKLOAD_KINDS
};

/* A string that is not known is NULL. */
struct workload {
	enum workload_kind kind;
	uint64_t template; /* the id of the cell that it is a copy of, or 0 */
	uint32_t place;	   /* among that one's spares */
	uint64_t cgroup_id;
	char *cgroup;
	char *key; /* that cordon-runtime knows a container by */
	char *container;
	char *name; /* that the container's engine has for it */
	char *image;
	char *pod;
	char *namespace;
	char *addresses; /* of a brokered container: a line "NAME NETWORK ADDRESS" for each name */
};

DECLARE_MESSAGE(workload);

static inline struct cordon_spare_key workload_spare_key(const struct workload *workload)
{
	return (struct cordon_spare_key){ workload->template, workload->place };
}

void workload_copy(struct workload *to, const struct workload *from);
void workload_release(struct workload *workload);

/* The cell's, in which a spare that the kernel has given away has got its cgroup. */
const struct workload *workload_of(struct cell *cell);
/* False once its cgroup is gone, or if its container never began. */
bool workload_exists(const struct cell *cell);
/* The kernel is to put no more processes in the cell. */
void workload_withdraw(const struct cell *cell);
/*
 * For a brokered container, whose cell may end before it has begun. Kills what is in its cgroup,
 * and withdraws the cell only once nothing is left to execute anything. Returns whether that is so.
 */
bool workload_stop(const struct cell *cell);

#endif
