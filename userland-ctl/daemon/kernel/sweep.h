/* SPDX-License-Identifier: GPL-2.0 */
/* Acting on running processes, through the kernel's task iterator. */
#ifndef CORDON_DAEMON_SWEEP_H
#define CORDON_DAEMON_SWEEP_H

#include "daemon/kernel/members.h"

/* The live processes of a cell and of those within it, in ascending order. */
int sweep_members(uint32_t slot, pid_vec *members);

/* Signals a batch of them. Returns whether there may be more to do. */
bool sweep_kill(uint32_t slot);

/* The same for those whose run is over. */
bool sweep_kill_left_behind(uint32_t slot);
/* Their threads, each with the id of its run. */
int sweep_left_behind(uint32_t slot, swept_vec *threads);

/* Those that a stored @set of bindings would put in a further cell, each with a binding's id. */
int sweep_preview(uint32_t set, swept_vec *threads);

/* Repeats a sweep that changes labels until it finds nothing more to change. */
int sweep_until_stable(struct cordon_sweep sweep, char **error);

#endif
