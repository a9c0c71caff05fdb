/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a worker running for each MCP endpoint in mcp.d. */
#ifndef CORDON_ENDPOINTS_H
#define CORDON_ENDPOINTS_H

#include "common/memory.h"

typedef VEC(struct hosted *) hosted_vec;

/* Reads the files and takes the addresses. Release @next even on failure. */
int endpoints_prepare(hosted_vec *next, char **error);
/* Cannot fail. With @renew, the budgets of tool calls start again. */
void endpoints_apply(hosted_vec *next, bool renew);
void endpoints_release(hosted_vec *next);

/* Whether @worker serves the endpoint of this name. */
bool endpoints_host(const char *name, pid_t worker);

#endif
