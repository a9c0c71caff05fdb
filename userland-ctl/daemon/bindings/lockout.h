/* SPDX-License-Identifier: GPL-2.0 */
/* The lockouts that show only in the processes that run. config/lockout.h has the others. */
#ifndef CORDON_DAEMON_BINDINGS_LOCKOUT_H
#define CORDON_DAEMON_BINDINGS_LOCKOUT_H

#include "daemon/bindings/drift.h"

/* Whoever logged in to start @caller, or root if nobody did. */
uid_t lockout_login_of(pid_t caller);
/* Adds a finding if a stray is @caller, started it, or is a server for logins. */
void lockout_find_running(struct drift *drift, pid_t caller);

#endif
