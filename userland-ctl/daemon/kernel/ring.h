/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the kernel's rings in place. libbpf's reader gives up each record as it hands it over,
 * before that can be safely stored. A position counts the bytes that a ring has ever had.
 */
#ifndef CORDON_DAEMON_KERNEL_RING_H
#define CORDON_DAEMON_KERNEL_RING_H

#include "base/wire.h"

enum ring_name {
	RING_EVENTS,
	RING_EDITS,
	RING_CHANGES, /* under review */
	RINGS
};

int rings_open(char **error);
/* It is readable while there are records that have not been released. */
int ring_fd(enum ring_name ring);
/* The first position that has not been released, and the one after the last record. */
uint64_t ring_start(enum ring_name ring);
uint64_t ring_end(enum ring_name ring);
/* Moves on to the record after it. Fails at @end, and at a record that is still being written. */
bool ring_next(enum ring_name ring, uint64_t *position, uint64_t end, struct wire *record);
/* Gives the kernel back the room up to @position. */
void ring_release(enum ring_name ring, uint64_t position);
/* Takes its records out of the daemon's memory until they are next needed. */
void ring_rest(enum ring_name ring);

#endif
