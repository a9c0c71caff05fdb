// SPDX-License-Identifier: GPL-2.0
#include "daemon/net/netgate.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "daemon/cell/synthetic.h"
#include "daemon/net/flow.h"
#include "daemon/net/hosts.h"
#include "daemon/net/proxy.h"
#include "daemon/supervisor/channel.h"
#include "daemon/supervisor/services.h"

#define RECEIVE_BUFFER (4 << 20)

static struct service gate = { "gate", .fd_count = SERVICE_SLOT(NETGATE_HANDOVER_FD) + 1 };

int netgate_listen(bool udp, bool ipv6, struct cordon_listener *listener)
{
	__close int fd = socket(ipv6 ? AF_INET6 : AF_INET,
				(udp ? SOCK_DGRAM : SOCK_STREAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	union address address = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } } };

	*listener = (struct cordon_listener){};
	if (ipv6)
		address.v6 = (struct sockaddr_in6){ AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	if (fd < 0 || bind(fd, &address.any, sizeof(address)) || (!udp && listen(fd, SOMAXCONN)) ||
	    getsockname(fd, &address.any, &(socklen_t){ sizeof(address) }) ||
	    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &listener->cookie,
		       &(socklen_t){ sizeof(listener->cookie) }))
		return -errno;
	if (udp)
		setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ RECEIVE_BUFFER }, sizeof(int));
	listener->port = ntohs(address.v4.sin_port);
	return take_fd(fd);
}

static void answer(void *request, void *reply)
{
	flow_answer(request, reply);
}

static struct channel channel = { sizeof(struct netgate_request), sizeof(struct netgate_reply),
				  answer };

int netgate_start(char **error)
{
	struct stat namespace;

	synthetics_adopt();
	hosts_refresh();
	if (stat("/proc/self/ns/net", &namespace) || (gate.fds[0] = channel_open(&channel)) < 0 ||
	    (gate.fds[SERVICE_SLOT(NETGATE_HANDOVER_FD)] = proxy_open_handover()) < 0)
		return fail(error, errno, "cannot start the name gate: %m");
	kernel.host->network_namespace = namespace.st_ino;
	for (int i = 0; i < CORDON_LISTENERS; i++) {
		int fd = netgate_listen(i / 2, i % 2, &kernel.state->listeners[i]);

		if (fd < 0 && !(i % 2))
			log_line(
				"the name gate cannot listen on loopback: %s; no cell can use names",
				strerror(-fd));
		gate.fds[1 + i] = fd < 0 ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : fd;
	}
	service_start(&gate);
	return 0;
}
