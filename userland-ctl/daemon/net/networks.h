/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The other network namespaces that cells run in. The gate and the gateway have no privilege to
 * enter one, so the daemon makes their sockets there.
 */
#ifndef CORDON_DAEMON_NETWORKS_H
#define CORDON_DAEMON_NETWORKS_H

#include "daemon/core/daemon.h"

enum listener_user {
	FOR_GATE,
	FOR_GATEWAY,
	LISTENER_USERS
};

/* On loopback, in the namespace that the daemon is in at the moment. Returns the socket. */
int loopback_listen(bool udp, bool ipv6, struct cordon_listener *listener);

/* Calls @done, perhaps at once, when the namespace of @pid has its listeners or cannot have any. */
void networks_prepare(pid_t pid, void (*done)(void *context), void *context);
/* At the start, for the cells that are running. */
void networks_adopt(void);
/* For the processes that the kernel has put in "new_networks". */
void networks_notice(void);
/* From time to time: lets go of those in which nothing confined is left. */
void networks_checkup(void);

bool network_is_own(uint64_t cookie);
/* NULL for the daemon's own, as for any that is not known. */
const struct cordon_network *network_find(uint64_t cookie);
/* These three return a descriptor to close, or -1. */
int network_socket(uint64_t cookie, bool udp, bool ipv6);
int networks_eventfd(enum listener_user user);
/* The first whose number is above *@number, which it becomes. */
int networks_next_listener(enum listener_user user, uint64_t *number);

#endif
