// SPDX-License-Identifier: GPL-2.0
/* The inner cell, and the shell prefix that enters it. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/agents/claude/claude.h"
#include "cli/common/cli.h"
#include "libcordon/command.h"
#include "policy/compile/judge.h"
#include "policy/resolve/variables.h"

#define MAX_ATTEMPTS 50
#define RETRY_US     20000

/* Leaves *@inner 0 if there is none. What runs in it already has nowhere further to go. */
static int find_cells(uint64_t *outer, uint64_t *inner, char **error)
{
	__cleanup(client_release) struct client client = {};
	struct status status;
	union reply reply;
	int ret = client_status(&client, &status, error);

	if (!ret && !status.cell)
		return fail(error, ENOTCONN,
			    "Claude Code is in no cell; start it with \"cordon claude\"");
	ret = ret ?: client_call(&client, &(struct request){ REQUEST_LIST }, &reply, error);
	if (ret)
		return ret;
	*outer = status.cell;
	*inner = 0;
	vec_for_each(cell, &reply.cells) {
		if (!strcmp(cell->name, INNER_PROFILE) &&
		    (cell->parent == *outer || cell->id == *outer))
			*inner = cell->id > *inner ? cell->id : *inner;
	}
	return 0;
}

/* Under a binding. It takes nothing from the environment that could make it wider. */
static int create(struct launch *launch, char **error)
{
	__free char *home = home_from_passwd(getuid());
	const char *profile = INNER_PROFILE;
	struct launch_plan plan = { { .profiles = { &profile, 1, 1 },
				      .command = getenv("CLAUDE_CODE_EXECPATH"),
				      .impersonal = true },
				    INNER_PROFILE,
				    .keep = true };

	if ((home && setenv("HOME", home, true)) || unsetenv("CLAUDE_CONFIG_DIR"))
		return fail(error, errno, "cannot set HOME: %m");
	return launch_create(launch, &plan, error);
}

/* Several may come at once, and one that nobody holds may end meanwhile. */
int inner_cell_open(struct launch *launch, uint64_t *outer, char **error)
{
	for (int attempt = 1;; attempt++) {
		__free char *id = NULL;
		uint64_t inner = 0;
		int ret = find_cells(outer, &inner, error);

		if (ret)
			return ret;
		id = format("%" PRIu64, inner);
		ret = inner ? launch_existing(launch, REQUEST_JOIN, id, error) :
			      create(launch, error);
		if ((ret != -EEXIST && ret != -ESRCH) || attempt == MAX_ATTEMPTS)
			return ret;
		launch_release(launch);
		usleep(RETRY_US);
	}
}

/* Claude Code writes the command for the user's own shell, if that is one of these two. */
static const char *choose_shell(void)
{
	const char *shell = getenv("CLAUDE_CODE_SHELL") ?: getenv("SHELL") ?: "";

	return *shell == '/' &&
			       (strstr(basename(shell), "bash") || strstr(basename(shell), "zsh")) ?
		       shell :
		       "/bin/bash";
}

int claude_shell(int argc, char **argv)
{
	__cleanup(launch_release) struct launch launch = {};
	__free string_vec environment = {};
	const char *shell = choose_shell();
	__free char *error = NULL;
	uint64_t outer;
	int status;

	if (argc != 2)
		return complain(EXIT_USAGE,
				"this is Claude Code's shell prefix, and takes one command");
	if (inner_cell_open(&launch, &outer, &error) ||
	    judge_environment(&launch.boundary, environ, &environment, &error) ||
	    command_environment(&launch, &environment, &error))
		return complain(EXIT_NOT_CONFINED, error);
	/* Claude Code keeps track of the directory itself. */
	launch.boundary.workdir = NULL;
	/* With a socket for its input, bash takes itself for a remote shell and reads ~/.bashrc. */
	if (strstr(basename(shell), "bash"))
		status = command_execute(
			&launch, shell,
			(char *const[]){ (char *)shell, "--norc", "-c", argv[1], NULL },
			environment, &error);
	else
		status = command_execute(&launch, shell,
					 (char *const[]){ (char *)shell, "-c", argv[1], NULL },
					 environment, &error);
	return complain(status, error);
}
