/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all parts of cordon-mcp share. It has one thread. It runs beside the cells that it makes, as
 * their owner, and does nothing for a client but start processes in them and pass messages on.
 */
#ifndef CORDON_MCP_CORE_ENGINE_H
#define CORDON_MCP_CORE_ENGINE_H

#include <event2/event.h>

#include "base/clock.h"
#include "base/text.h"
#include "config/servers/list.h"
#include "libcordon/mcp_config.h"
#include "mcp/core/parent_cell.h"
#include "mcp/parse/message.h"

/* Where the profile sets no "tool_timeout". */
#define DEFAULT_TIMEOUT_MS 600000
/* What may wait for a peer that does not read. */
#define MAX_BACKLOG (2 * MAX_MCP_MESSAGE)

struct engine {
	struct event_base *events;
	uint64_t started;
	const char *problem; /* why an endpoint cannot serve */
	struct mcp_config config;
	struct server_list server_list;
	struct parent_cell parent; /* the connection's cell */
};

extern struct engine engine;

/* One line on stderr, whatever the arguments hold. */
void say(const char *template, ...) __printf(1, 2);
/* Whether the connection's cell has reached its own "timeout". */
bool engine_is_out_of_time(void);

/* Sets a timer, and makes it first if there is none. */
void timer_set(struct event **timer, uint64_t milliseconds, event_callback_fn fire, void *context);
/* Calls @ready when the reply is there, and from time to time before. It then asks the second. */
struct event *reply_watch(const struct client *client, event_callback_fn ready, void *context);
/* Whether to go on waiting. If not, there is a reply, or else *@error says why there is none. */
bool reply_is_pending(short what, char **error);
void event_drop(struct event **event);

/* Hex digits that nobody can guess. */
#define SECRET_SIZE 33
void make_secret(char secret[SECRET_SIZE]);

/* The listeners. */
int stdio_open(char **error);
int http_open(char **error);

#endif
