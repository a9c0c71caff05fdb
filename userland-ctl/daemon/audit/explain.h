/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel gives only a verdict. The rule behind it is found here. */
#ifndef CORDON_DAEMON_EXPLAIN_H
#define CORDON_DAEMON_EXPLAIN_H

#include "audit/line.h"
#include "daemon/cell/cell.h"

/* Adds the rule and the reason to @entry. The caller frees @denial->why. */
void explain_event(const struct cordon_event *event, const struct confines *confines,
		   struct cell *judge, struct denial *denial, struct entry *entry,
		   struct arena *arena);

#endif
