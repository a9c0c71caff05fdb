/* SPDX-License-Identifier: GPL-2.0 */
/* A job's process, until it executes its program. */
#ifndef CORDON_MCP_CORE_CHILD_H
#define CORDON_MCP_CORE_CHILD_H

#include "mcp/core/job.h"

#define STREAMS 3

/*
 * Starts it in the cell that @admission is for and @connection holds. @ends are its streams, of
 * which stderr may be -1 to join stdout. Once it exists, it reports failures there and in its
 * status.
 */
int child_start(const struct job_plan *plan, struct admission admission, int connection,
		const int ends[STREAMS], pid_t *pid, char **error);

#endif
