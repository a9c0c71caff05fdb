// SPDX-License-Identifier: GPL-2.0
/* The name gate. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "proto/proxy.h"
#include "services/netgate/connection.h"
#include "services/netgate/relay.h"
#include "services/netgate/resolver.h"
#include "services/netgate/route.h"
#include "services/netgate/upstream.h"
#include "services/services.h"

#define FIRST_LISTENER (SERVICE_FIRST_FD + 1)

static bool carry(const struct connection *connection)
{
	int server = upstream_connect(&connection->claim, connection->client);
	bool in_order;

	if (server < 0)
		return false;
	socket_tune(connection->client);
	socket_tune(server);
	in_order = relay(&connection->claim.flow, connection->client, server);
	socket_hang_up(server, in_order);
	return in_order;
}

static bool serve(struct connection *connection)
{
	enum route route;

	if (!*connection->claim.flow.name) {
		resolver_serve_stream(connection->client, &connection->claim);
		return true;
	}
	route = route_choose(&connection->claim, connection->client);
	if (route == ROUTE_PROXY)
		return handover_send(&connection->claim, connection->client);
	return route == ROUTE_RELAY && carry(connection);
}

static void admit(int listener)
{
	struct netgate_request request = { .kind = NETGATE_CLAIM };
	struct connection connection = { .serve = serve };
	union address from = {};

	connection.client = accept(listener, &from.any, &(socklen_t){ sizeof(from) });
	if (connection.client < 0) {
		/* Out of descriptors, most likely. Trying again at once would only spin. */
		usleep(errno == EAGAIN ? 0 : 10000);
		return;
	}
	request.endpoint = address_endpoint(&from, false);
	if (netgate_ask(&request, &connection.claim))
		connection_start(&connection);
	else
		socket_hang_up(connection.client, false);
}

int serve_netgate(char **error)
{
	struct pollfd listeners[CORDON_LISTENERS + 1] = { [CORDON_LISTENERS] = { SERVICE_PING_FD,
										 POLLIN } };

	for (int i = 0; i < CORDON_LISTENERS; i++)
		listeners[i] = (struct pollfd){ FIRST_LISTENER + i, POLLIN };
	while (TEMP_FAILURE_RETRY(poll(listeners, ARRAY_SIZE(listeners), -1)) >= 0) {
		if (listeners[CORDON_LISTENERS].revents)
			service_answer_ping(-1, 0, NULL);
		for (int i = 0; i < CORDON_LISTENERS; i++) {
			/* Where the host has no IPv6, something closed stands in for those
			 * listeners.
			 */
			if (listeners[i].revents & (POLLHUP | POLLNVAL))
				listeners[i].fd = -1;
			else if (listeners[i].revents && i < CORDON_LISTENERS / 2)
				admit(listeners[i].fd);
			else if (listeners[i].revents)
				resolver_serve_datagram(listeners[i].fd);
		}
	}
	return fail(error, errno, "cannot wait for connections: %m");
}
