/* SPDX-License-Identifier: GPL-2.0 */
/* The names by which the containers of one cell know each other. */
#ifndef CORDON_DAEMON_DOCKER_NAMES_H
#define CORDON_DAEMON_DOCKER_NAMES_H

#include "daemon/cell/cell.h"

/* The cell of a brokered container, or NULL. */
const struct cell *container_among(const struct confines *confines);
/* The address of the sibling of that name, in network order, or 0. */
uint32_t container_look_up(const struct confines *asker, const char *name);

#endif
