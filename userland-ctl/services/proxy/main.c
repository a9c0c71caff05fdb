// SPDX-License-Identifier: GPL-2.0
/* The proxy for inspected hosts. It ends a cell's TLS, has each request judged, and sends it on. */
#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "base/text.h"
#include "services/proxy/authority.h"
#include "services/proxy/exchange.h"
#include "services/proxy/server.h"

static int make_authority(pid_t daemon, char **error)
{
	return sandbox_enter(SANDBOX_CONNECT, PROXY_UID, daemon, error) ?:
									  authority_print_new(error);
}

static int start(pid_t daemon, char **error)
{
	struct proxy_reply reply;
	int ret;

	/* It has a thread for each connection, and keeps to its own limit on those. */
	setrlimit(RLIMIT_NPROC, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	ret = sandbox_enter(SANDBOX_CONNECT, PROXY_UID, daemon, error);
	if (!ret && proxy_ask(&(struct proxy_request){ PROXY_AUTHORITY }, &reply) != PROXY_YES)
		return fail(error, EIO, "cordond has no certificate authority for it");
	return ret ?: authority_load(reply.text, error) ?: servers_init(error);
}

static int serve(pid_t daemon, char **error)
{
	struct pollfd polled[] = { { PROXY_HANDOVER_FD, POLLIN }, { SERVICE_PING_FD, POLLIN } };
	int ret = start(daemon, error);

	if (ret)
		return ret;
	while (TEMP_FAILURE_RETRY(poll(polled, ARRAY_SIZE(polled), -1)) >= 0) {
		struct connection connection = { .serve = exchanges_serve };

		if (polled[1].revents)
			service_answer_ping(-1, 0, NULL);
		if (polled[0].revents &&
		    (connection.client = handover_receive(&connection.claim)) >= 0)
			connection_start(&connection);
	}
	return fail(error, errno, "cannot wait for connections: %m");
}

int main(int argc, char **argv)
{
	static const struct service_role roles[] = { { "proxy", serve },
						     { "authority", make_authority },
						     {} };

	return service_main(argc, argv, roles);
}
