/* SPDX-License-Identifier: GPL-2.0 */
/* Running cells' automata in the daemon, on the very words that the kernel has. */
#ifndef CORDON_DAEMON_VERDICTS_H
#define CORDON_DAEMON_VERDICTS_H

#include "daemon/cell/cell.h"

/* On any failure, these allow nothing. */
uint32_t cell_verdict(const struct cell *cell, enum view view, const char *key);
/* For a key that only the daemon judges, such as a tool's. */
enum outcome cell_outcome(const struct cell *cell, const char *key);
/* Those that a connection or a tool would fire, a bit each. On failure, all. */
uint32_t cell_triggers_on(const struct cell *cell, const char *key);
/* Whether some port after @key is one that all of them allow, or would ask for. */
bool cells_share_a_port(const struct confines *confines, const char *key);

/* Why @judge denies @key to @innermost, and what would allow it. */
char *cell_advice(const struct cell *innermost, struct cell *judge, enum right right,
		  const char *key);

/* Whether it records @outcome, and lets the access go on. */
static inline bool cell_only_pretends(const struct cell *cell, enum outcome outcome)
{
	return cell->terms.mode == MODE_DRY_RUN ||
	       (cell->terms.mode == MODE_LEARN && outcome == OUTCOME_ASK);
}

#endif
