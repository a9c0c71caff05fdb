// SPDX-License-Identifier: GPL-2.0
#include "proto/strangers.h"

#include <sys/socket.h>

#include "policy/rules/address.h"

void stranger_report(int connection)
{
	union address peer = {};

	getpeername(connection, &peer.any, &(socklen_t){ sizeof(peer) });
	send(STRANGERS_FD, &peer, sizeof(peer), MSG_DONTWAIT | MSG_NOSIGNAL);
}
