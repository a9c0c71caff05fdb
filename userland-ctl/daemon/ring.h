/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's events: denials go to those who watch the cell, and an empty cell moves on. */
#ifndef CORDON_RING_H
#define CORDON_RING_H

int ring_start(char **error);

/* Handles every event so far, and so may free cells. */
void ring_drain(void);

#endif
