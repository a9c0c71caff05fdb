// SPDX-License-Identifier: GPL-2.0
/* cordon agent, and cordon claude */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "cli/agents/misplaced.h"
#include "cli/agents/session.h"
#include "cli/cmd/run.h"
#include "libcordon/command.h"
#include "libcordon/inspection.h"
#include "policy/resolve/program.h"
#include "policy/resolve/variables.h"

static void session_release(struct session *session)
{
	launch_release(&session->inner);
	launch_release(&session->outer);
	arena_release(&session->arena);
	agent_release(&session->agent);
	server_list_release(&session->own_servers);
	free(session->relocations.items);
	free(session->outer_rules.items);
	free(session->inner_rules.items);
	free(session->credentials.items);
	free(session->real_keys.items);
	free(session->login_files.items);
}

struct options session_options(struct session *session, const char *profile)
{
	const struct arguments *arguments = session->arguments;
	const struct options *given = &arguments->plan.options;
	struct options options = { .relocations = session->relocations,
				   .workspace = given->workspace,
				   .command = session->agent.program,
				   .audit = given->audit,
				   .mode = given->mode,
				   .snapshot = SNAPSHOT_OFF,
				   .with_packages = true };
	__free char *servers = arguments->servers ? realpath(arguments->servers, NULL) : NULL;

	vec_push(&options.profiles, profile);
	vec_push_all(&options.profiles, &given->profiles);
	vec_push_all(&options.rules, &given->rules);
	vec_push_all(&options.limits, &given->limits);
	vec_push_all(&options.credentials, &given->credentials);
	vec_push_all(&options.variables, &given->variables);
	if (servers)
		vec_push(&options.secret, arena_keep(&session->arena, take(servers)));
	return options;
}

void session_add_rule(struct session *session, flag_rule_vec *rules, enum verb verb,
		      enum right right, const char *text)
{
	vec_push(rules,
		 { verb, arena_keep(&session->arena, format("%s=%s", right_names[right], text)) });
}

static int make_cell(struct launch *launch, struct launch_plan plan, const flag_rule_vec *rules,
		     char **error)
{
	int ret;

	vec_push_all(&plan.options.rules, rules);
	ret = launch_create(launch, &plan, error);
	options_release(&plan.options);
	return ret;
}

static int make_outer_cell(struct session *session, char **error)
{
	const struct agent_part *parts = session->agent.parts;
	struct launch_plan plan = { session_options(session, parts[AGENT_ALWAYS].profile),
				    session->arguments->plan.name };

	plan.options.snapshot = session->arguments->plan.options.snapshot;
	plan.options.can_snapshot = true;
	/* The only secret is the file of servers. */
	while (session->reads_server_file && plan.options.secret.count)
		vec_push(&plan.options.sealed,
			 plan.options.secret.items[--plan.options.secret.count]);
	for (int i = AGENT_ALWAYS + 1; i < AGENT_CASES; i++) {
		if (session->applies[i] && parts[i].profile)
			vec_push(&plan.options.profiles, parts[i].profile);
	}
	vec_push_all(&plan.options.credentials, &session->credentials);
	vec_push_all(&plan.options.secret, &session->login_files);
	plan.login = session->described_login ? &session->login : NULL;
	plan.has_steady_placeholders = true;
	plan.kin = session->kin;
	plan.options.agents_profile = parts[AGENT_ALWAYS].profile;
	plan.options.spared_host = session->bridge_host;
	return make_cell(&session->outer, plan, &session->outer_rules, error);
}

static int make_inner_cell(struct session *session, char **error)
{
	const char *profile = session->agent.commands_profile, *tmp = session->outer.admission.tmp;
	__free char *outer = format("%" PRIu64, session->outer.admission.id);
	struct launch_plan plan = { session_options(session, profile), profile, outer };
	__free string_vec placeholders = {};

	/* It draws on those of the outer cell. */
	plan.options.limits.count = 0;
	plan.options.enclosing = &session->outer.boundary.rules;
	credentials_list(&session->outer, &placeholders);
	plan.variables = placeholders;
	/* An exec leaves the variables as they are, and so $TMPDIR too. */
	if (!session->agent.has_shell_prefix) {
		/* The outer cell keeps it from other cells'. A new path would mean compiling anew.
		 */
		tmp = path_beneath(tmp, CELL_TMP_DIR) ? CELL_TMP_DIR "/*" : tmp;
		session_add_rule(session, &session->inner_rules, VERB_ALLOW, RIGHT_WRITE, tmp);
		session_add_rule(session, &session->inner_rules, VERB_ALLOW, RIGHT_EXEC, tmp);
	}
	return make_cell(&session->inner, plan, &session->inner_rules, error);
}

/* The launcher is the first wrapper. From here on, denials are also kept for the hook. */
static int make_transition(struct session *session, char **error)
{
	__free char *inner = format("%" PRIu64, session->inner.admission.id);
	__free char *self = realpath("/proc/self/exe", NULL);
	__cleanup(client_release) struct client client = {};
	__free string_vec wrappers = {};

	vec_push(&wrappers, self ? basename(self) : "cordon");
	json_for_each(wrapper, session->agent.wrappers)
		vec_push(&wrappers, json_string(wrapper));
	if (client_call(&client,
			&(struct request){ REQUEST_TRANSITION, inner, .wrappers = wrappers }, NULL,
			error))
		return -EIO;
	return client_call(&client, &(struct request){ REQUEST_UNREAD, inner }, NULL, error);
}

static int make_cells(struct session *session, char **error)
{
	int ret = providers_prepare(session, error);

	if (!ret && session->arguments->servers)
		ret = bridge_start(session, error);
	ret = ret ?: make_outer_cell(session, error);
	session->outer.bridge = session->bridge;
	ret = ret ?: state_check_holds(session, error);
	ret = ret ?: login_copy_make(session, error);
	ret = ret ?: providers_settle(session, error);
	ret = ret ?: make_inner_cell(session, error);
	return ret || session->agent.has_shell_prefix ? ret : make_transition(session, error);
}

static int run_session(struct session *session, struct arguments *arguments, const char *home)
{
	const struct agent *agent = &session->agent;
	__free char *error = NULL, *program = find_program(agent->program);
	__free string_vec argv = {};

	if (!program) {
		print_line(stderr, "cordon: there is no \"%s\" on the PATH; install %s first",
			   agent->program, agent->title);
		return EXIT_NOT_FOUND;
	}
	if (arguments_add_usual_profile(arguments, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (home &&
	    (state_prepare(session, home, &error) || own_servers_find(session, home, &error)))
		return complain(EXIT_NOT_CONFINED, error);
	if (home)
		trust_ask(session, home);
	if (make_cells(session, &error) || invocation_prepare(session, &argv, &error))
		return complain(EXIT_NOT_CONFINED, error);
	notice_print(session);

	if (arguments->plan.options.workspace && !session->outer.boundary.workdir)
		session->outer.boundary.workdir = "${WORKSPACE}";
	arguments->operands = (char **)argv.items;
	arguments->is_agent = true;
	arguments->commands = session->inner.admission.id ? &session->inner.boundary : NULL;
	return run_launched(&session->outer, arguments, true);
}

static int launch_agent(const char *name, struct arguments *arguments)
{
	__cleanup(session_release) struct session session = { arguments,
							      .applies[AGENT_ALWAYS] = true };
	__free char *error = NULL, *listed = home_from_passwd(getuid());
	const char *named = getenv("HOME"), *home = named && *named == '/' ? named : listed;

	session.home = home;
	if (agent_find(name, home, &session.agent, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (arguments->servers && !json_member(session.agent.top, "with_servers"))
		return usage_error(&agent_command,
				   "%s has no \"with_servers\", which --servers needs",
				   session.agent.file);
	if (!arguments->managed)
		return run_session(&session, arguments, home);
	if (!session.agent.parts[AGENT_MANAGED].settings)
		return usage_error(&agent_command, "%s has no managed settings",
				   session.agent.title);
	invocation_print_managed(&session);
	return EXIT_SUCCESS;
}

static int agent(struct arguments *arguments)
{
	const char *name = arguments->operands[0];

	if (!name)
		return usage_error(&agent_command, "name an agent, as in: %s",
				   agent_command.example);
	/* More options follow the name. */
	optind = 0;
	arguments_parse(&agent_command, arguments->count, arguments->operands, arguments);
	return launch_agent(name, arguments);
}

static int claude(struct arguments *arguments)
{
	return launch_agent("claude", arguments);
}

#define TAKEN_BY_AGENTS                                                                 \
	(TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_DRY_RUN | TAKES_SERVERS | \
	 TAKES_MANAGED | TAKES_SNAPSHOT | TAKES_COMMAND)

const struct command agent_command = {
	.name = "agent",
	.synopsis = "NAME [OPTION]... [-- ARGUMENT...]",
	.summary = "Run a coding agent in a cell, and its commands in a tighter one",
	.details =
		"NAME is codex, gemini, opencode, claude, or one that you have described. The options add to\n"
		"both cells. The agent's own sandbox is not needed there, and is switched off. It takes a\n"
		"snapshot, and a checkpoint at each prompt. Exits as \"run\" does.\n",
	.example = "cordon agent codex -p node -- exec 'Fix the tests'",
	.takes = TAKEN_BY_AGENTS,
	.max_operands = ANY_NUMBER,
	.check = misplaced_check,
	.run = agent,
};

const struct command claude_command = {
	.name = "claude",
	.synopsis = "[OPTION]... [-- ARGUMENT...]",
	.summary = "Run Claude Code in a cell, and its commands in a tighter one",
	.details =
		"The profiles are claude-code and claude-bash, and the options add to both. Claude's own\n"
		"sandbox is not needed there, and is switched off. It takes a snapshot, and a checkpoint\n"
		"at each prompt. Exits as \"run\" does.\n",
	.example = "cordon claude -p node -p github -- --dangerously-skip-permissions",
	.takes = TAKEN_BY_AGENTS,
	.max_operands = ANY_NUMBER,
	.check = misplaced_check,
	.run = claude,
};
