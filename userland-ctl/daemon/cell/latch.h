/* SPDX-License-Identifier: GPL-2.0 */
/* The state of cells' triggers. See struct cordon_latch. */
#ifndef CORDON_DAEMON_CELL_LATCH_H
#define CORDON_DAEMON_CELL_LATCH_H

#include "daemon/cell/cell.h"

/* Before a cell gets @ruleset, at its start or later. */
int latch_prepare(const struct cell *cell, struct ruleset *ruleset, char **error);
/* That of the cell's kin, or else a new one. */
uint32_t latch_for(const struct cell *cell);
/* Returns those that had not fired before. */
uint32_t latch_fire(const struct cell *cell, uint32_t triggers);
/* Those that it gets later too. */
void latch_fire_all(const struct cell *cell);

#endif
