/* SPDX-License-Identifier: GPL-2.0 */
/* The names that go into the trail beside uids, which may later be given to others. */
#ifndef CORDON_DAEMON_AUDIT_USERS_H
#define CORDON_DAEMON_AUDIT_USERS_H

#include <sys/types.h>

/* NULL if it has none, or a network's directory has yet to answer. It lasts until the next call. */
const char *users_name(uid_t user);
/* The host's own accounts have changed. */
void users_forget(void);

#endif
