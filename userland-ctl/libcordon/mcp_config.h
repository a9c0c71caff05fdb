/* SPDX-License-Identifier: GPL-2.0 */
/* All that cordon-mcp is told, by "cordon mcp" or by the daemon. It comes in a file of no name. */
#ifndef CORDON_LIBCORDON_MCP_CONFIG_H
#define CORDON_LIBCORDON_MCP_CONFIG_H

#include "libcordon/launch.h"

#define MCP_CONFIG_FD	3
#define MCP_LISTENER_FD 4 /* with a token */
#define MCP_SPENDING_FD 5 /* with a user: keeps the count of calls for the next worker */

#define MAX_MCP_CONFIG_SIZE (16 << 20)

/* Absent strings are NULL. */
struct mcp_config {
	struct launch_plan plan;
	bool fresh_tmp;
	const char *server_list_file;
	struct wire server_list;

	bool serves_processes; /* on stdio */
	const char *token;     /* makes it serve HTTP */

	/* For the daemon's endpoints. */
	const char *user;
	const char *token_file;
	bool is_one_of_many; /* clients, between whose workers the router chooses */
};

/* Release the options of one that is decoded. */
DECLARE_MESSAGE(mcp_config);

/* Becomes cordon-mcp, with @listener unless that is -1. Returns only on failure. */
int mcp_config_execute(const struct mcp_config *config, int listener, char **error);

#endif
