/* SPDX-License-Identifier: GPL-2.0 */
/* Noticing that the host's own users or groups have changed. */
#ifndef CORDON_DAEMON_BINDINGS_ACCOUNTS_H
#define CORDON_DAEMON_BINDINGS_ACCOUNTS_H

/* Call it after the bindings have changed, and from time to time. */
void accounts_follow(void);

#endif
