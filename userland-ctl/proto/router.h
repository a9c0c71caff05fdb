/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the daemon gives a router. That stands in front of an endpoint which has clients or TLS, and
 * passes each connection on to the worker whose token it shows.
 */
#ifndef CORDON_PROTO_ROUTER_H
#define CORDON_PROTO_ROUTER_H

#include <stdint.h>

#include "proto/service.h"

/* The paths of the certificate and of the key, as two strings, which are empty without TLS. */
#define ROUTER_CONFIG_FD   SERVICE_FIRST_FD
#define ROUTER_LISTENER_FD (SERVICE_FIRST_FD + 1)
/*
 * The routes, which the daemon writes over at a reload. One that is read half changed does no harm,
 * since the worker checks the token too. In the role "check", this takes what is wrong with the
 * files.
 */
#define ROUTER_ROUTES_FD (SERVICE_FIRST_FD + 2)

#define MAX_ROUTES 128

struct token_route {
	char digest[64]; /* the token's SHA-256, in hex */
	uint16_t port;	 /* on 127.0.0.1, in network order */
};

#endif
