/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel keeps beside a cell: transitions, answers, and the labels of callers. */
#ifndef CORDON_DAEMON_KERNEL_CELLS_H
#define CORDON_DAEMON_KERNEL_CELLS_H

#include "abi/core.h"
#include "base/memory.h"

/* Under the id of the cell whose execs it is for. A failure sets errno. */
bool transition_store(uint64_t cell, const struct cordon_transition *transition);
bool transition_find(uint64_t cell, struct cordon_transition *transition);
void transition_delete(uint64_t cell);

/* Has the @entries of @cell, a bit each, lead to @target. A failure sets errno. */
bool program_targets_store(uint64_t cell, uint32_t entries, struct cordon_program target);
void program_targets_delete(uint64_t cell);

/* A person's yes for @thread, or with 0 for whichever tries first. A failure sets errno. */
bool answer_store(uint64_t cell, uint64_t thread, const char *object, uint32_t rights);
/* Deletes those that ran out before @time, and those of cells that are no more. */
void answers_expire(uint64_t time, bool (*cell_exists)(uint64_t id));

/* The label of whoever connected to the daemon. It stays empty for one that is unconfined. */
bool socket_find_label(int fd, struct cordon_label *label);

#endif
