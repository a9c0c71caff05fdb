/* SPDX-License-Identifier: GPL-2.0 */
/* The control socket. A connection has one request in hand at a time. */
#ifndef CORDON_DAEMON_CONNECTION_H
#define CORDON_DAEMON_CONNECTION_H

#include <event2/listener.h>
#include <sys/socket.h>

#include "config/settings.h"
#include "daemon/cell/cell.h"
#include "daemon/cell/denial_summary.h"

/* Begins whatever goes on after a request's handler has returned, and will answer it. */
struct pending {
	struct connection *connection; /* NULL once it has gone */
};

struct connection {
	struct watcher watcher; /* of the cell that it made, joined or is waiting for */
	struct bufferevent *stream;
	struct ucred peer;
	struct cordon_label label;    /* of the process that connected; empty if it is unconfined */
	size_t charged;		      /* for the request that is being read */
	TAILQ_ENTRY(connection) link; /* while its request waits for its turn */
	enum request_kind asked;      /* last */
	bool is_brokers;	      /* a broker has it, and speaks for the peer */
	bool queued;
	bool busy;    /* a reply is due */
	bool closing; /* once the reply is out */

	struct denial_summary denied;
	struct pending *pending;
	char *why_no_engine;	     /* for a broker's client */
	struct tool_call *tool_call; /* that a person is being asked about */
	uint64_t call;		     /* the number of the last one that was allowed */
};

/* Answers, now or later. The request is valid only during the call. */
typedef void request_fn(struct connection *connection, const struct request *request);

int connections_start(request_fn *handler, char **error);
/* Calls @accept with each socket that anyone connects at @path. */
int socket_serve(const char *path, evconnlistener_cb accept, char **error);
/* Serves @fd as if the peer of @client had connected it. Returns NULL, having closed it, on
 * failure. */
struct connection *connection_open(int fd, int client);
/* By the groups that the kernel saw when it connected. */
bool peer_is_in_groups(int fd, const struct groups *groups);

/* One of these answers each request. Neither frees the connection at once. */
void connection_reply(struct connection *connection, const union reply *reply);
void connection_fail(struct connection *connection, int ret, const char *error);

void connection_reply_denials(struct connection *connection, const struct denial_summary *denied);

void pending_begin(struct pending *pending, struct connection *connection);
/* Answers with @reply, which may be NULL if it is empty, or else with the failure. */
void pending_finish(struct pending *pending, int ret, const char *error, const union reply *reply);

/* Or has @answer do that. It gets NULL for a cell that has gone meanwhile. */
typedef void answer_fn(struct connection *connection, struct cell *cell);
void pending_answer(struct pending *pending, uint64_t cell, answer_fn *answer);

#endif
