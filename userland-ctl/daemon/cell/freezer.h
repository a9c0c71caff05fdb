/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Freezing cells. Each process is moved to a frozen cgroup just beneath its own. No signal undoes
 * that, as one would a SIGSTOP, its parent does not notice, and its limits go on applying.
 */
#ifndef CORDON_DAEMON_CELL_FREEZER_H
#define CORDON_DAEMON_CELL_FREEZER_H

#include "daemon/cell/cell.h"

/* Thaws them, unless @is_frozen. A process stays frozen while any of its cells is. */
int freezer_set(const cell_vec *chosen, bool is_frozen, char **error);
/* From time to time: for processes that a reload has added, and cgroups that a kill has emptied. */
void freezer_checkup(void);

#endif
