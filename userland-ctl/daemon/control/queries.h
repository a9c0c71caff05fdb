/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that ask what a cell did, and what it could do. */
#ifndef CORDON_DAEMON_QUERIES_H
#define CORDON_DAEMON_QUERIES_H

#include "daemon/control/call.h"

int handle_trail(struct call *call);
int handle_span(struct call *call);
int handle_unread(struct call *call);
int handle_explain(struct call *call);

#endif
