/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lines pass through a file under /run on their way to the trail, together with a note of how far
 * they account for what the kernel holds. One write makes both true, so whenever the daemon dies,
 * the next stores each event exactly once.
 */
#ifndef CORDON_DAEMON_WAL_H
#define CORDON_DAEMON_WAL_H

#include "abi/core.h"
#include "base/wire.h"

/* What the kernel is told once the lines are safe. Zeros say nothing. */
struct receipt {
	uint64_t ring_position;
	/* How many of one cell's losses are now known. */
	uint64_t cell;
	uint64_t slot;
	uint64_t lost_told[CORDON_VERDICTS];
	/* How far that slot's events are stored, out of turn. */
	uint64_t stored_to;
};

/* Appends the lines that an earlier daemon left, and repeats its receipts. */
int wal_open(byte_vec *lines, char **error);
/* Returns whether it has them. */
bool wal_append(struct wire lines, const struct receipt *receipt);
void receipt_apply(const struct receipt *receipt);
/* They are all in the trail. */
void wal_clear(void);

#endif
