/* SPDX-License-Identifier: GPL-2.0 */
/* An endpoint's worker or router tells the daemon of each caller who has no valid token. */
#ifndef CORDON_PROTO_STRANGERS_H
#define CORDON_PROTO_STRANGERS_H

#include "proto/service.h"

/* A socket for packets, each a union address. */
#define STRANGERS_FD (SERVICE_FIRST_FD + 3)

/* @connection is the caller's. It never waits, so in a flood some go uncounted. */
void stranger_report(int connection);

#endif
