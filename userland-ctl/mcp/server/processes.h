/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The methods that "cordon mcp --processes" adds for the libraries in sdk/. They need no handshake.
 * A process is known by the id of the request that started it, and bytes travel in base64.
 *
 * cordon/cell    Answers with the connection's cell: {id, workspace, tmp}.
 * cordon/spawn   {argv | read | write, cwd, env, timeout_ms, max_output, stdin, paced}. "read" and
 *                "write" copy a file to stdout or from stdin, and exit with an errno. Output comes
 *                as cordon/output {process, stream, data}. The answer comes when nothing is left of
 *                the process: {exit_code, timed_out, truncated, denials, notes}.
 * cordon/write   {process, data}, or without data the end of the input. One at a time.
 * cordon/resume  {process, stream}. A paced stream waits for this after each piece.
 * cordon/drop    {process, stream}. Its reader has gone, so it is closed as a pipe would be.
 * cordon/kill    {process}.
 * cordon/close   Kills them all, and exits when they have been answered for.
 */
#ifndef CORDON_MCP_SERVER_PROCESSES_H
#define CORDON_MCP_SERVER_PROCESSES_H

#include "mcp/core/exchange.h"

#define PROCESSES_PREFIX "cordon/"

int processes_start(char **error);
void processes_serve(struct exchange *exchange);
/* In place of any answer: why there is no cell. Its data say whose fault that is. */
void processes_refuse(int number, const char *why);

#endif
