/* SPDX-License-Identifier: GPL-2.0 */
/* What the daemon does for the entries under "after" and "programs". */
#ifndef CORDON_DAEMON_CONTROL_ENTRIES_H
#define CORDON_DAEMON_CONTROL_ENTRIES_H

#include "daemon/cell/cell.h"

/* For a tool or a site that the daemon allows. @event says who asked. Returns what has fired, in
 * words, or NULL. */
char *triggers_fire(const struct confines *confines, struct cell *innermost,
		    struct cordon_event event, enum cordon_op op, const char *key);

/* Makes a new cell the one that these entries of its parent lead to. */
int program_register(struct cell *cell, uint32_t entries, uint32_t alike, char **error);
/* Kills and reports what runs that are over have left in a program's cell. */
void program_clean_up(struct cell *cell);

#endif
