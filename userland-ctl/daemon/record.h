/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel does not need to know of a cell, kept under /run for the next daemon. */
#ifndef CORDON_RECORD_H
#define CORDON_RECORD_H

#include "daemon/cell.h"

int record_write(const struct cell *cell, char **error);
void record_remove(uint32_t slot);

/* Takes on every cell that the kernel has, and clears away what belongs to none. */
int records_adopt(char **error);

#endif
