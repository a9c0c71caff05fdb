/* SPDX-License-Identifier: GPL-2.0 */
/* Judging the requests of inspected flows, and handing out their credentials. */
#ifndef CORDON_DAEMON_INSPECTION_H
#define CORDON_DAEMON_INSPECTION_H

#include "proto/proxy.h"

/* Fills in the reply. Nothing in the request is trusted to be sound. */
void inspection_answer(struct proxy_request *request, struct proxy_reply *reply);

#endif
