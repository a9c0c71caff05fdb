// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <sys/eventfd.h>

#include "services/gateway/gateway.h"

static VEC(struct evhttp_bound_socket *) bound;

/* The daemon shuts a listener down when it is done with the namespace. */
static void on_error(struct evconnlistener *listener, void *server)
{
	for (size_t i = bound.count; errno == EINVAL && i; i--) {
		if (evhttp_bound_socket_get_listener(bound.items[i - 1]) != listener)
			continue;
		evhttp_del_accept_socket(server, bound.items[i - 1]);
		bound.items[i - 1] = bound.items[--bound.count];
		return;
	}
}

static void take_new_listeners(int fd, short what, void *server)
{
	static struct gateway_request request = { .kind = GATEWAY_LISTENER };
	struct gateway_reply reply;

	eventfd_read(GATEWAY_NETWORKS_FD, &(eventfd_t){ 0 });
	while ((fd = service_ask_for_fd(SERVICE_CHANNEL_FD, &request, sizeof(request), &reply,
					sizeof(reply))) >= 0) {
		struct evhttp_bound_socket *handle =
			must(evhttp_accept_socket_with_handle(server, fd));

		evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(handle), on_error);
		vec_push(&bound, handle);
		request.listener = reply.listener;
	}
}

void networks_follow(struct evhttp *server)
{
	struct event *signalled = must(event_new(events, GATEWAY_NETWORKS_FD, EV_READ | EV_PERSIST,
						 take_new_listeners, server));

	event_add(signalled, NULL);
	event_active(signalled, EV_READ, 0);
}
