/* SPDX-License-Identifier: GPL-2.0 */
/* Using what "cordon mcp login" has stored. */
#ifndef CORDON_MCP_BRIDGE_LOGINS_H
#define CORDON_MCP_BRIDGE_LOGINS_H

#include "mcp/bridge/server.h"

/* Before its cell is made. Returns NAME=HOST if the proxy is to put the token in, or else NULL. */
char *server_login_find(struct server *server);
/* The header for its relay, or NULL. It has the token itself only where no proxy can add that. */
char *server_login_field(struct server *server, bool *is_real);

#endif
