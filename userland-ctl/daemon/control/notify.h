/* SPDX-License-Identifier: GPL-2.0 */
/* Having cordon-notify tell people of a question. */
#ifndef CORDON_DAEMON_CONTROL_NOTIFY_H
#define CORDON_DAEMON_CONTROL_NOTIFY_H

#include "daemon/cell/cell.h"
#include "proto/replies.h"

/* Only a few run at a time for each user, since a cell can raise questions without end. */
bool notify_has_room(const struct cell *cell);
/* Calls @done once that one has made room again. */
void notify_start(struct cell *cell, const struct question *question, void (*done)(void));

#endif
