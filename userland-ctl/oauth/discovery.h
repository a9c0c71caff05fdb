/* SPDX-License-Identifier: GPL-2.0 */
/* From an MCP server to its authorization server (RFC 9728 and 8414, and OpenID Connect). */
#ifndef CORDON_OAUTH_DISCOVERY_H
#define CORDON_OAUTH_DISCOVERY_H

#include "base/json.h"

struct discovery {
	char *resource;
	char *issuer;
	char *scope;	       /* that the MCP server asks for, or NULL */
	json_object *metadata; /* the authorization server's */
};

/* Release it even on failure. */
int discover(const char *url, struct discovery *discovery, char **error);
void discovery_release(struct discovery *discovery);
/* Whether the metadata has @value in the list @name. */
bool discovery_lists(const struct discovery *discovery, const char *name, const char *value);

#endif
