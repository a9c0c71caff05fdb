// SPDX-License-Identifier: GPL-2.0
/* The name gate. */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/sockets.h"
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
	in_order = relay(&connection->claim, connection->client, server);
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
	request.network = socket_network(listener);
	if (netgate_ask(&request, &connection.claim))
		connection_start(&connection);
	else
		socket_hang_up(connection.client, false);
}

static void serve_listener(int listener)
{
	int type = 0;

	getsockopt(listener, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
	if (type == SOCK_STREAM)
		admit(listener);
	else
		resolver_serve_datagram(listener);
}

typedef VEC(struct pollfd) poll_vec;

static void take_new_listeners(poll_vec *polled)
{
	static struct netgate_request request = { .kind = NETGATE_LISTENER };
	struct netgate_reply reply;

	eventfd_read(NETGATE_NETWORKS_FD, &(eventfd_t){ 0 });
	for (int fd; (fd = netgate_ask_for_fd(&request, &reply)) >= 0;
	     request.number = reply.number)
		vec_push(polled, { fd, POLLIN });
}

int serve_netgate(char **error)
{
	enum {
		PING,
		NETWORKS,
		LISTENERS
	};
	__free poll_vec polled = {};

	vec_push(&polled, { SERVICE_PING_FD, POLLIN });
	vec_push(&polled, { NETGATE_NETWORKS_FD, POLLIN });
	for (int i = 0; i < CORDON_LISTENERS; i++)
		vec_push(&polled, { FIRST_LISTENER + i, POLLIN });
	take_new_listeners(&polled);
	while (TEMP_FAILURE_RETRY(poll(polled.items, polled.count, -1)) >= 0) {
		if (polled.items[PING].revents)
			service_answer_ping(-1, 0, NULL);
		for (size_t i = polled.count - 1; i >= LISTENERS; i--) {
			struct pollfd *listener = &polled.items[i];

			/* Its namespace is given up, or it stands in for one of IPv6, which the
			 * host lacks. */
			if (listener->revents & (POLLHUP | POLLNVAL)) {
				close(listener->fd);
				*listener = polled.items[--polled.count];
			} else if (listener->revents) {
				serve_listener(listener->fd);
			}
		}
		if (polled.items[NETWORKS].revents)
			take_new_listeners(&polled);
	}
	return fail(error, errno, "cannot wait for connections: %m");
}
