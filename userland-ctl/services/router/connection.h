/* SPDX-License-Identifier: GPL-2.0 */
/* One connection to an endpoint, from its first request's head to its end. */
#ifndef CORDON_ROUTER_CONNECTION_H
#define CORDON_ROUTER_CONNECTION_H

#include <event2/bufferevent.h>

/* Takes over @client, which closes its socket when it is freed. */
void connection_open(struct bufferevent *client);

#endif
