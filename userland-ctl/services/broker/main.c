// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "services/broker/broker.h"

#define PATIENCE_SECONDS 60

static struct exchange exchange = { .daemon.fd = BROKER_CONTROL_FD };

static int prepare(pid_t daemon, char **error)
{
	signal(SIGPIPE, SIG_IGN);
	fcntl(BROKER_ENGINE_FD, F_SETFL, 0);
	fcntl(BROKER_CLIENT_FD, F_SETFL, 0);
	setsockopt(BROKER_CLIENT_FD, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ PATIENCE_SECONDS },
		   sizeof(struct timeval));
	return sandbox_enter(SANDBOX_SERVE, BROKER_UID, daemon, error);
}

static int serve(pid_t daemon, char **error)
{
	int ret = prepare(daemon, error);
	union reply reply;
	char rest[4096];

	if (ret)
		return ret;
	ret = client_read_head(&exchange) ?:
		      client_call(&exchange.daemon, &(struct request){ REQUEST_BROKER_TERMS },
				  &reply, &exchange.error);
	if (!ret) {
		exchange.terms = reply.broker;
		ret = route_request(&exchange);
	}
	if (!ret)
		return 0;
	client_fail(ret, exchange.error);
	/* A client that is still sending would otherwise see only a broken pipe. */
	shutdown(BROKER_CLIENT_FD, SHUT_WR);
	while (read(BROKER_CLIENT_FD, rest, sizeof(rest)) > 0)
		;
	return 0;
}

static int sweep_up(pid_t daemon, char **error)
{
	int ret = prepare(daemon, error);

	exchange.target.version = "";
	if (!ret && (ret = sweep(&exchange)))
		*error = exchange.error;
	return ret;
}

int main(int argc, char **argv)
{
	static const struct service_role roles[] = { { "serve", serve },
						     { "sweep", sweep_up },
						     {} };

	return service_main(argc, argv, roles);
}
