// SPDX-License-Identifier: GPL-2.0
/* The MCP bridge of --servers, which runs beside the agent's cells. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/spawn.h"
#include "cli/agents/session.h"
#include "cli/cmd/mcp.h"
#include "libcordon/command.h"
#include "policy/rules/address.h"

#define OWN_TOOLS "{run_command,read_file,write_file,list_dir,fetch,boundary,denials,changes}"

struct bridge {
	struct session *session;
	int listener;
	int ready;
	pid_t launcher;
};

/* An agent has tools like Cordon's own, and its own say in which of the others are used. */
static int become_bridge(void *context)
{
	const struct bridge *bridge = context;
	struct session *session = bridge->session;
	struct mcp_config config = { { session_options(session, DEFAULT_PROFILE),
				       .kin = session->kin },
				     .server_list_file = session->arguments->servers,
				     .token = session->token };

	vec_push(&config.plan.options.rules, { VERB_ALLOW, "tools=*" });
	/* Its cells lie beside the agent's, and would each have the whole budget again. */
	vec_push(&config.plan.options.rules, { VERB_DENY, "models=*" });
	vec_push(&config.plan.options.rules, { VERB_DENY, "tools=" OWN_TOOLS });
	/* Out of reach of Ctrl-C and Ctrl-Z, which are for the agent. */
	if (setsid() < 0 || dup2(bridge->ready, STDOUT_FILENO) < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != bridge->launcher)
		return EXIT_NOT_CONFINED;
	return mcp_execute(config, bridge->listener);
}

/* It serves HTTP on loopback, which the outer cell may reach and the inner one may not. */
int bridge_start(struct session *session, char **error)
{
	__close int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	union address address = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } } };
	uint8_t secret[sizeof(session->token) / 2];
	const char *host;
	int ready[2];
	bool is_up;

	arc4random_buf(secret, sizeof(secret));
	arc4random_buf(&session->kin, sizeof(session->kin));
	text_to_hex(session->token, secret, sizeof(secret));
	if (listener < 0 || bind(listener, &address.any, sizeof(address)) ||
	    listen(listener, SOMAXCONN) ||
	    getsockname(listener, &address.any, &(socklen_t){ sizeof(address) }) ||
	    pipe2(ready, O_CLOEXEC))
		return fail(error, errno, "cannot listen for the bridge: %m");
	session->bridge = spawn_function(become_bridge,
					 &(struct bridge){ session, listener, ready[1], getpid() });
	if (session->bridge < 0)
		return fail(error, errno, "cannot start the bridge: %m");
	close(ready[1]);
	is_up = read(ready[0], secret, 1) == 1;
	close(ready[0]);
	if (!is_up)
		return fail(error, ECHILD, "the bridge did not start, and so %s does not",
			    session->agent.title);

	session->bridge_port = ntohs(address.v4.sin_port);
	host = session->bridge_host =
		arena_keep(&session->arena, format("127.0.0.1:%u", session->bridge_port));
	session_add_rule(session, &session->outer_rules, VERB_ALLOW, RIGHT_CONNECT, host);
	session_add_rule(session, &session->inner_rules, VERB_DENY, RIGHT_CONNECT, host);
	session->applies[AGENT_WITH_SERVERS] = true;
	return 0;
}
