/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making the trail last. Within a second of being written it is synced, and its ends are then
 * copied to ANCHOR_FILE, apart from it. Only what is on the disk is signed, so a loss of power
 * never leaves the trail short of a checkpoint.
 */
#ifndef CORDON_DAEMON_AUDIT_SYNC_H
#define CORDON_DAEMON_AUDIT_SYNC_H

#include "audit/store.h"

/* Returns whether the daemon before this one never got to sync_stop(). */
bool sync_start(void);
/* Lines have been written. With @signs_now, the trail's start has moved. */
void sync_soon(bool signs_now);
void sync_stop(void);

/* Why no checkpoint can be signed, or NULL. */
const char *sync_problem(void);

#endif
