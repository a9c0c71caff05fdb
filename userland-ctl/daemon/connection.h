/* SPDX-License-Identifier: GPL-2.0 */
/* The control socket. A connection has one request in hand at a time. */
#ifndef CORDON_CONNECTION_H
#define CORDON_CONNECTION_H

#include <sys/socket.h>

#include "daemon/cell.h"
#include "daemon/tally.h"

struct connection {
	struct watcher watcher; /* of the cell that it made, joined or is waiting for */
	struct bufferevent *stream;
	struct ucred peer;
	struct cordon_label label; /* of the process that connected; empty if it is unconfined */
	size_t charged;		   /* for the request that is being read */
	bool busy;		   /* a reply is due */
	bool closing;		   /* once the reply is out */

	struct tally tally;
	struct amendment *amendment; /* that it is waiting for */
	struct tool_call *tool_call; /* that a person is being asked about */
	uint64_t call;		     /* the number of the last one that was allowed */
	struct draft *draft;	     /* a cell that is being compiled for it */
};

int connections_start(char **error);

/* One of these answers each request. Neither frees the connection at once. */
void connection_reply(struct connection *connection, const byte_vec *fields);
void connection_fail(struct connection *connection, int ret, const char *error);

#endif
