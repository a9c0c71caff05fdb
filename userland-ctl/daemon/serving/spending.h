/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a cell has spent on models, in millionths of a dollar. A reservation counts as spent until
 * it is settled, so whatever dies in between, nothing is given back that may have been charged.
 */
#ifndef CORDON_DAEMON_SPENDING_H
#define CORDON_DAEMON_SPENDING_H

#include "daemon/cell/cell.h"

/* A cell's own budget, or the one that it shares with the rest of its binding. */
struct payer {
	struct cell *cell;
	bool is_team;
};

/* For a new cell. That of a binding or an endpoint goes on from where the last one was. */
void spending_start(struct cell *cell);

/* For a binding that is renamed: the first before that is sure, and the second after. */
int spending_copy_ledgers(const char *from, const char *to, char **error);
void spending_remove_ledgers(const char *binding);
bool spending_has_ledgers(const char *binding);

/* In the present period. */
uint64_t spending_so_far(struct payer payer);
/* UNLIMITED if it has no budget. */
uint64_t spending_left(struct payer payer);

/* Tells which period it has gone to. Changes nothing if it fails. A team pays before its cell. */
int spending_reserve(struct payer payer, uint64_t amount, uint64_t *period, char **error);
void spending_settle(struct payer payer, uint64_t period, uint64_t reserved, uint64_t cost);

#endif
