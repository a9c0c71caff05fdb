/* SPDX-License-Identifier: GPL-2.0 */
/* Network rules, and the keys (see abi.h) that they match. */
#ifndef CORDON_NETWORK_H
#define CORDON_NETWORK_H

#include "policy/boundary.h"

int network_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			 char **error);

/* From one address and port, such as "udp:[::1]:53", to its key, and back. */
int network_key(const char *text, char **key, char **error);
char *network_text(const char *key);

#endif
