/* SPDX-License-Identifier: GPL-2.0 */
/* Judging, charging and recording the calls that cells make to models. */
#ifndef CORDON_DAEMON_MODELS_H
#define CORDON_DAEMON_MODELS_H

#include "config/provider.h"
#include "daemon/cell/cell.h"
#include "proto/gateway.h"

/* Fills in the answer. Nothing in the request is trusted to be sound. */
void models_serve(struct gateway_request *request, struct gateway_reply *answer);
/* Ends the calls that are under way, at their worst cost. */
void models_give_up(void);

/* The name of the provider that the cell's variables for @api lead to, or "". */
const struct provider *models_provider_for(const struct cell *cell, enum api api);

#endif
