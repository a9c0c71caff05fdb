// SPDX-License-Identifier: GPL-2.0
/* cordon claude */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/privilege.h"
#include "base/spawn.h"
#include "cli/agents/claude/claude.h"
#include "cli/cmd/mcp.h"
#include "cli/cmd/run.h"
#include "config/load.h"
#include "libcordon/inspection.h"
#include "policy/profile/network.h"
#include "policy/profile/variables.h"

#define TOKEN_VARIABLE	"CORDON_BRIDGE_TOKEN"
#define GATEWAY_PROFILE "claude-gateway"
#define OWN_TOOLS	"{run_command,read_file,write_file,list_dir,fetch,boundary,denials,changes}"

struct session {
	const struct arguments *arguments;
	struct launch outer;
	struct launch inner;
	struct arena arena;
	char *provider; /* connect=HOST:PORT, if the caller has chosen one */
	bool uses_gateway;
	bool names_models;
	uint16_t bridge_port;
	char token[33];
};

static void session_release(struct session *session)
{
	launch_release(&session->inner);
	launch_release(&session->outer);
	arena_release(&session->arena);
	free(session->provider);
}

/* The caller's options on top of @profile, in vectors of its own. */
static struct options options_for(struct session *session, const char *profile)
{
	const struct arguments *arguments = session->arguments;
	const struct options *given = &arguments->plan.options;
	struct options options = { .workspace = given->workspace,
				   .command = "claude",
				   .audit = given->audit,
				   .mode = given->mode,
				   .snapshot = SNAPSHOT_OFF };
	__free char *servers = arguments->servers ? realpath(arguments->servers, NULL) : NULL;

	vec_push(&options.profiles, profile);
	vec_for_each(other, &given->profiles)
		vec_push(&options.profiles, *other);
	vec_for_each(rule, &given->rules)
		vec_push(&options.rules, *rule);
	vec_for_each(limit, &given->limits)
		vec_push(&options.limits, *limit);
	vec_for_each(credential, &given->credentials)
		vec_push(&options.credentials, *credential);
	if (servers)
		vec_push(&options.secret, arena_keep(&session->arena, take(servers)));
	return options;
}

/* A budget, or a rule on models, would mean nothing if Claude Code had its own way to one. */
static int choose_gateway(struct session *session, char **error)
{
	__cleanup(options_release) struct options options = options_for(session, OUTER_PROFILE);
	__cleanup(boundary_release) struct boundary boundary = {};
	int ret;

	options.nested = confinement() > 0;
	ret = boundary_load(&boundary, &options, error);
	vec_for_each(rule, &boundary.rules) {
		session->uses_gateway |= rule->right == RIGHT_MODELS;
		session->names_models |= rule->right == RIGHT_MODELS && rule->verb == VERB_ALLOW;
	}
	session->uses_gateway |= boundary.limits[LIMIT_SPEND] != UNLIMITED;
	return ret;
}

static int find_provider(struct session *session, char **error)
{
	const char *url = getenv("ANTHROPIC_BASE_URL");
	__free char *host = NULL;

	if (!url || !*url || session->uses_gateway)
		return 0;
	if (network_of_url(url, &host, error))
		return fail(error, EINVAL, "ANTHROPIC_BASE_URL: %s", *error);
	session->provider = format("connect=%s", host);
	return 0;
}

struct bridge {
	struct session *session;
	int listener;
	int ready;
	pid_t launcher;
};

/* Claude Code has tools like Cordon's own, and its own say in which of the others are used. */
static int become_bridge(void *context)
{
	const struct bridge *bridge = context;
	struct session *session = bridge->session;
	struct mcp_config config = { { options_for(session, DEFAULT_PROFILE) },
				     .server_list_file = session->arguments->servers,
				     .token = session->token };

	vec_push(&config.plan.options.rules, { VERB_ALLOW, "tools=*" });
	/* Its cells lie beside Claude's, and would each have the whole budget again. */
	vec_push(&config.plan.options.rules, { VERB_DENY, "models=*" });
	vec_push(&config.plan.options.rules, { VERB_DENY, "tools=" OWN_TOOLS });
	/* Out of reach of Ctrl-C and Ctrl-Z, which are for Claude Code. */
	if (setsid() < 0 || dup2(bridge->ready, STDOUT_FILENO) < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != bridge->launcher)
		return EXIT_NOT_CONFINED;
	return mcp_execute(config, bridge->listener);
}

/* It serves HTTP on loopback, which the outer cell may reach and the inner one may not. */
static int start_bridge(struct session *session, char **error)
{
	__close int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	union address address = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } } };
	uint8_t secret[sizeof(session->token) / 2];
	int ready[2];
	bool is_up;

	arc4random_buf(secret, sizeof(secret));
	text_to_hex(session->token, secret, sizeof(secret));
	if (listener < 0 || bind(listener, &address.any, sizeof(address)) ||
	    listen(listener, SOMAXCONN) ||
	    getsockname(listener, &address.any, &(socklen_t){ sizeof(address) }) ||
	    pipe2(ready, O_CLOEXEC) ||
	    spawn_function(become_bridge,
			   &(struct bridge){ session, listener, ready[1], getpid() }) < 0)
		return fail(error, errno, "cannot start the bridge: %m");
	close(ready[1]);
	is_up = read(ready[0], secret, 1) == 1;
	close(ready[0]);
	session->bridge_port = ntohs(address.v4.sin_port);
	return is_up ? 0 :
		       fail(error, ECHILD, "the bridge did not start, and so Claude Code does not");
}

static int make_cell(struct session *session, struct launch *launch, struct launch_plan plan,
		     enum verb verb, char **error)
{
	__free char *bridge = format("connect=127.0.0.1:%u", session->bridge_port);
	int ret;

	if (session->provider)
		vec_push(&plan.options.rules, { verb, session->provider });
	if (session->bridge_port)
		vec_push(&plan.options.rules, { verb, arena_keep(&session->arena, take(bridge)) });
	ret = launch_create(launch, &plan, error);
	options_release(&plan.options);
	return ret;
}

static int make_cells(struct session *session, char **error)
{
	struct launch_plan plan = { options_for(session, OUTER_PROFILE),
				    session->arguments->plan.name };
	__free string_vec placeholders = {};
	__free char *outer = NULL;
	int ret;

	plan.options.snapshot = session->arguments->plan.options.snapshot;
	plan.options.can_snapshot = true;
	if (session->uses_gateway)
		vec_push(&plan.options.profiles, GATEWAY_PROFILE);
	if (session->uses_gateway && !session->names_models)
		vec_push(&plan.options.rules, { VERB_ALLOW, "models=*" });
	ret = make_cell(session, &session->outer, plan, VERB_ALLOW, error);
	if (ret)
		return ret;
	if (session->uses_gateway && !*session->outer.admission.providers[API_ANTHROPIC])
		return fail(
			error, ENOENT,
			"no provider with \"api\": \"anthropic\" is both configured and allowed");
	outer = format("%" PRIu64, session->outer.admission.id);
	plan = (struct launch_plan){ options_for(session, INNER_PROFILE), INNER_PROFILE, outer };
	/* It draws on those of the outer cell. */
	plan.options.limits.count = 0;
	credentials_list(&session->outer, &placeholders);
	plan.variables = placeholders;
	return make_cell(session, &session->inner, plan, VERB_DENY, error);
}

static void prepare_command(struct session *session, string_vec *argv)
{
	setting_vec *settings = &session->outer.boundary.settings;
	struct arena *arena = &session->arena;

	/* Also as a variable, in case the caller's own --settings takes the place of these. */
	vec_push(settings, { "CLAUDE_CODE_SHELL_PREFIX", CLAUDE_SHELL });
	/* A command leaves its last directory there for Claude Code to read. */
	vec_push(settings, { "CLAUDE_CODE_TMPDIR", session->inner.admission.tmp });
	vec_push(argv, "claude");
	if (session->bridge_port) {
		vec_push(settings, { TOKEN_VARIABLE, session->token });
		vec_push(argv, "--mcp-config");
		vec_push(
			argv,
			arena_keep(
				arena,
				format("{\"mcpServers\": {\"cordon\": {\"type\": \"http\", "
				       "\"url\": \"http://127.0.0.1:%u/mcp\", "
				       "\"headers\": {\"Authorization\": \"Bearer ${" TOKEN_VARIABLE
				       "}\"}}}}",
				       session->bridge_port)));
		vec_push(argv, "--strict-mcp-config");
	}
	vec_push(argv, "--settings");
	vec_push(argv, arena_keep(arena, claude_settings(false)));
	for (int i = 0; i < session->arguments->count; i++)
		vec_push(argv, session->arguments->operands[i]);
	vec_push(argv, NULL);
}

static int claude(struct arguments *arguments)
{
	__cleanup(session_release) struct session session = { arguments };
	__free char *error = NULL, *program = find_program("claude"), *managed = NULL;
	__free string_vec argv = {};

	if (arguments->managed)
		return puts(managed = claude_settings(true)) < 0;
	if (!program)
		return complain(EXIT_NOT_FOUND,
				"there is no \"claude\" on the PATH; install Claude Code first");
	if (choose_gateway(&session, &error) || find_provider(&session, &error) ||
	    (arguments->servers && start_bridge(&session, &error)) || make_cells(&session, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (!arguments->quiet)
		claude_warn_of_sandbox(&session.outer.boundary);

	prepare_command(&session, &argv);
	if (arguments->plan.options.workspace && !session.outer.boundary.workdir)
		session.outer.boundary.workdir = "${WORKSPACE}";
	arguments->operands = (char **)argv.items;
	arguments->is_agent = true;
	return run_launched(&session.outer, arguments, true);
}

const struct command claude_command = {
	.name = "claude",
	.synopsis = "[OPTION]... [-- ARGUMENT...]",
	.summary = "Run Claude Code in a cell, and its commands in a tighter one",
	.details =
		"The profiles are claude-code and claude-bash, and the options add to both. Claude's own\n"
		"sandbox cannot start in a cell, and is switched off. It takes a snapshot, and a checkpoint\n"
		"at each prompt. Exits as \"run\" does.\n",
	.example = "cordon claude -p node -p github -- --dangerously-skip-permissions",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_DRY_RUN | TAKES_SERVERS |
		 TAKES_MANAGED | TAKES_SNAPSHOT | TAKES_COMMAND,
	.max_operands = ANY_NUMBER,
	.run = claude,
};
