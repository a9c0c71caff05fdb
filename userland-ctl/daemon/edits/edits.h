/* SPDX-License-Identifier: GPL-2.0 */
/* Taking edits out of the kernel's ring, for the trail and for recordings. */
#ifndef CORDON_DAEMON_EDITS_H
#define CORDON_DAEMON_EDITS_H

#include "daemon/cell/cell.h"

/* Once the cells have been adopted. */
void edits_start(void);
/* Handles every edit so far. It frees no cell. */
void edits_catch_up(void);
/* The same, and tells the trail how many have been folded. */
void edits_flush(void);
void edits_checkup(uint64_t milliseconds);
void edits_end(struct cell *cell);

#endif
