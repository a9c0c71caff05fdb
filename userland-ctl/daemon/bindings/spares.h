/* SPDX-License-Identifier: GPL-2.0 */
/* The copies of a template that stand ready, for the kernel to give each new cgroup one. */
#ifndef CORDON_DAEMON_SPARES_H
#define CORDON_DAEMON_SPARES_H

#include "daemon/cell/cell.h"

/* Replaces those that were taken, or could not be made before. Returns whether it made any. */
bool spares_replenish(void);
/* The same, if this cell is one that was taken. */
void spares_notice(struct cell *cell);

#endif
