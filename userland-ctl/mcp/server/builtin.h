/* SPDX-License-Identifier: GPL-2.0 */
/* What Cordon's own tools are. */
#ifndef CORDON_MCP_BUILTIN_H
#define CORDON_MCP_BUILTIN_H

#include "mcp/server/local.h"

#define BUILTIN_TOOLS 8

void builtin_fill(struct local_tool tools[BUILTIN_TOOLS]);

#endif
