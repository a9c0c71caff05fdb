// SPDX-License-Identifier: GPL-2.0
/* The engine needs libraries that "cordon" does without, and so is a program of its own. */
#include <unistd.h>

#include "cli/cmd/mcp.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/syntax/fields.h"
#include "libcordon/command.h"

int mcp_execute(struct mcp_config config, int listener)
{
	__free byte_vec server_list = {};
	__free char *error = NULL;

	if (!config.server_list_file ||
	    !load_file(config.server_list_file, MAX_DOCUMENT_SIZE, &server_list, &error)) {
		config.server_list = wire_from(&server_list);
		mcp_config_execute(&config, listener, &error);
	}
	return complain(EXIT_NOT_CONFINED, error);
}

static int mcp(struct arguments *arguments)
{
	__free char *error = NULL;

	if (arguments_add_usual_profile(arguments, &error))
		return complain(EXIT_NOT_CONFINED, error);
	return mcp_execute((struct mcp_config){ arguments->plan, arguments->fresh_tmp,
						arguments->servers,
						.serves_processes = arguments->processes },
			   -1);
}

static int hand_over_logins(const struct command *command, int argc, char **argv)
{
	if (argc < 2 || !ONE_OF(argv[1], "login", "logout"))
		return 0;
	execv(OAUTH_PROGRAM, argv);
	print_line(stderr, "cordon: cannot run " OAUTH_PROGRAM ": %m");
	return EXIT_FAILURE;
}

const struct command mcp_command = {
	.name = "mcp",
	.synopsis = "[OPTION]...",
	.summary = "Serve MCP on stdio, with every tool call confined",
	.details =
		"Offers run_command, read_file, write_file, list_dir, fetch, boundary, denials and changes,\n"
		"and those tools of the --servers that the profile's \"tools\" rules allow.\n"
		"For a server that wants OAuth, see cordon mcp login --help.\n",
	.example = "cordon mcp --servers .mcp.json --allow tools='github_*' --limit tool_calls=25",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_DRY_RUN | TAKES_SERVERS |
		 TAKES_FRESH_TMP | TAKES_PROCESSES | TAKES_SNAPSHOT,
	.check = hand_over_logins,
	.run = mcp,
};
