/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the store within its size. */
#ifndef CORDON_SNAPSHOT_PRUNE_H
#define CORDON_SNAPSHOT_PRUNE_H

#include "snapshot/history.h"

/*
 * Drops the oldest histories, but not @current, nor that of a live cell. While anyone else has the
 * store open it does nothing. Afterwards the store is no longer locked.
 */
void store_prune(const struct history *current);

#endif
