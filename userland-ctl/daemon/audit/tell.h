/* SPDX-License-Identifier: GPL-2.0 */
/* Passing denials and notices on to the launchers and agents that wait for them. */
#ifndef CORDON_DAEMON_TELL_H
#define CORDON_DAEMON_TELL_H

#include "daemon/cell/cell.h"

void tell_denial(const struct confines *confines, const struct denial *denial);
/* To each cell that shares @cell's latch, and those within them. */
void tell_tightening(const struct cell *cell, const struct denial *tightening);
/* To @cell, and the cells around and within it. */
void tell_notice(struct cell *cell, enum cordon_cause cause, const char *path);

#endif
