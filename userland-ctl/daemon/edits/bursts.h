/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling the trail of each change that a cell makes. When many come in one burst, their directory
 * is folded: until the burst is over, the rest are only counted. So are repeats of one change.
 */
#ifndef CORDON_DAEMON_EDITS_BURSTS_H
#define CORDON_DAEMON_EDITS_BURSTS_H

#include "daemon/cell/cell.h"

/* The caller commits it. */
void bursts_add(struct cell *cell, const struct cordon_event *event, const char *exe,
		const char *path);
/* Tells the trail the counts. */
void bursts_flush(struct cell *cell);
/* The same. A burst is over when nothing has come since the last of these, or after a minute. */
void bursts_checkup(struct cell *cell, uint64_t milliseconds);
void bursts_end(struct cell *cell);

#endif
