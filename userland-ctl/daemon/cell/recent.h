/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules that cells had lately are compiled after a boot, so that the first cell need not
 * wait. Only rules are stored, so no table outlasts the compiler that made it.
 */
#ifndef CORDON_DAEMON_CELL_RECENT_H
#define CORDON_DAEMON_CELL_RECENT_H

#include "daemon/cell/compiler.h"

void recent_note(const struct compilation *compilation);
/* In the background, one at a time. */
void recent_compile(void);

#endif
