/* SPDX-License-Identifier: GPL-2.0 */
/* A bridged server: keeping it running in its own cell, and putting requests to it. */
#ifndef CORDON_MCP_SERVER_H
#define CORDON_MCP_SERVER_H

#include <sys/queue.h>

#include "base/framing.h"
#include "libcordon/login.h"
#include "mcp/core/engine.h"
#include "mcp/core/job.h"

enum listing {
	LISTING_TOOLS,
	LISTING_PROMPTS,
	LISTING_RESOURCES,
	LISTING_TEMPLATES,
	LISTINGS
};

enum server_state {
	SERVER_DOWN,
	SERVER_STARTING,
	SERVER_READY,
	SERVER_STOPPING,
};

/* A request that awaits its answer. If the server ends first, that is an error. */
struct outgoing_request {
	LIST_ENTRY(outgoing_request) link;
	struct server *server; /* NULL while it awaits none */
	int64_t id;
	void (*on_answer)(struct outgoing_request *outgoing, struct server *server,
			  json_object *result, json_object *error);
};

/* One of a server's lists, while its pages come in. */
struct gathering {
	struct outgoing_request outgoing;
	enum listing listing;
	json_object *items;
	unsigned int pages;
	bool is_stale; /* it has changed again meanwhile */
};

struct server {
	const struct server_entry *entry;
	struct parent_cell parent;
	struct login login; /* its file is NULL if it has none */
	struct job *job;
	struct framer messages;
	struct framer log;
	uint64_t log_since;
	size_t logged;
	enum server_state state;
	struct event *timer;   /* to start it, or to give up on its start or its pulse */
	char *problem;	       /* why it is being stopped */
	unsigned int failures; /* in a row */
	uint64_t started;
	LIST_HEAD(, outgoing_request) outgoing;
	LIST_HEAD(, bridged_request) bridged_requests; /* the latest first */

	bool modern;
	bool skips_probe;	/* it has died of one */
	bool has_started;	/* this run of it has been ready */
	bool has_settled;	/* its first start has gone one way or the other */
	uint64_t awaited_until; /* by those who want its lists */
	struct outgoing_request probe;
	struct event *probe_timer;
	struct event *greeting_timer; /* while it waits for a client */
	struct outgoing_request greeting;
	struct outgoing_request pulse;
	struct outgoing_request listener;
	json_object *capabilities;
	char *instructions;
	json_object *lists[LISTINGS];
	struct gathering gatherings[LISTINGS];
	json_object *subscriptions; /* has a member for each URI */
	json_object *elicitations;  /* the id of a session, for each that may yet complete */
};

/* None is added once they are open. */
extern struct server_vec {
	struct server *items;
	size_t count;
} servers;

int servers_open(char **error);
void server_start(struct server *server);
void server_is_ready(struct server *server);
/* Fails what it has in hand, and has it started again. */
void server_give_up(struct server *server, const char *template, ...) __printf(2, 3);
/* Gives up on it unless it shows soon that it still answers. */
void server_take_pulse(struct server *server);

/* These take over the JSON. Without an @outgoing the answer is dropped. */
void server_send(struct server *server, json_object *message);
void server_request(struct server *server, struct outgoing_request *outgoing, const char *method,
		    json_object *params);
/* Does nothing if it has been answered. */
void outgoing_cancel(struct outgoing_request *outgoing);
void outgoing_forget(struct outgoing_request *outgoing);

/* Adds what a modern request needs, where @params lacks it. Returns @params. */
json_object *in_modern_dress(json_object *params);

#endif
