/* SPDX-License-Identifier: GPL-2.0 */
/* Network rules, and the keys (see abi.h) that they match. */
#ifndef CORDON_NETWORK_H
#define CORDON_NETWORK_H

#include <netinet/in.h>

#include "policy/boundary.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

int network_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			 char **error);

/* From one address and port, such as "udp:[::1]:53", to its key, and back. */
int network_key(const char *text, char **key, char **error);
char *network_text(const char *key);
/* As opposed to a unix socket's. */
bool network_key_is_internet(const char *key);
bool network_key_is_loopback(const char *key);

/* From one TCP address and port, such as "[::1]:9464". */
int network_address(const char *text, union address *address, char **error);

#endif
