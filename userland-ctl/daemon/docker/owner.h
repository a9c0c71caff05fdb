/* SPDX-License-Identifier: GPL-2.0 */
/* The cell that a brokered container belongs to. */
#ifndef CORDON_DAEMON_DOCKER_OWNER_H
#define CORDON_DAEMON_DOCKER_OWNER_H

#include "daemon/cell/cell.h"

/* See proto/broker.h. */
char *owner_name(const struct cell *cell);
/* NULL unless it is live. */
struct cell *owner_find(const char *name);
/* All the cells that a process of the container with this @cell is in. Fails if they are too many.
 */
bool owner_confines(struct cell *cell, struct confines *confines);

#endif
