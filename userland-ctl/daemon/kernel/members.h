/* SPDX-License-Identifier: GPL-2.0 */
/* Listing and killing processes through the kernel's task iterators. The keeper has this too. */
#ifndef CORDON_DAEMON_MEMBERS_H
#define CORDON_DAEMON_MEMBERS_H

#include <sys/types.h>

#include "abi/core.h"
#include "base/memory.h"
#include "daemon/kernel/pins.h"

/* The iterators: what cordon_state.sweep asks for, and the processes of all cells that are ending.
 */
#define SWEPT_MEMBERS  PROGRAMS_LINK "/link_sweep_tasks"
#define SWEPT_SOCKETS  PROGRAMS_LINK "/link_sweep_sockets"
#define ENDING_MEMBERS PROGRAMS_LINK "/link_list_ending"

typedef VEC(pid_t) pid_vec;
typedef VEC(struct cordon_swept) swept_vec;

int pinned_open(const char *path);

int members_iterate(const char *iterator, swept_vec *results);
/* In ascending order. */
int members_list(const char *iterator, pid_vec *members);
/* Signals a batch of them. Returns whether there may be more to do. */
bool members_kill(const char *iterator);

#endif
