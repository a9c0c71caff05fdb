/* SPDX-License-Identifier: GPL-2.0 */
/* Starting brokers, and answering them. See proto/broker.h. */
#ifndef CORDON_DAEMON_DOCKER_BROKER_H
#define CORDON_DAEMON_DOCKER_BROKER_H

#include "daemon/control/call.h"

int broker_start(char **error);
/* Has what it has left in the engine removed. */
void broker_note_end(const struct cell *cell);
/* From time to time, for when the engine was down. */
void broker_checkup(void);
int handle_broker(struct call *call);

#endif
