// SPDX-License-Identifier: GPL-2.0
/* The engine needs libraries that "cordon" does without, and so is a program of its own. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "common/files.h"
#include "common/paths.h"
#include "lib/brief.h"
#include "lib/command.h"
#include "policy/document.h"

static int mcp(struct arguments *arguments)
{
	struct brief brief = { arguments->plan, arguments->fresh_tmp, arguments->servers };
	__free byte_vec roster = {};
	__free char *error = NULL;
	int fd = arguments->servers ? read_file(arguments->servers, MAX_DOCUMENT_SIZE, &roster) : 0;

	if (fd) {
		print_line(stderr, "cordon: cannot read %s: %s", arguments->servers, strerror(-fd));
		return EXIT_NOT_CONFINED;
	}
	brief.roster = wire_from(&roster);
	fd = brief_write(&brief, &error);
	if (fd < 0)
		return complain(EXIT_NOT_CONFINED, error);

	if (dup2(fd, BRIEF_FD) >= 0 && !fcntl(BRIEF_FD, F_SETFD, 0) &&
	    !close_range(BRIEF_FD + 1, ~0U, 0))
		execl(MCP_PROGRAM, "cordon-mcp", NULL);
	print_line(stderr, "cordon: cannot run " MCP_PROGRAM ": %m");
	return EXIT_NOT_CONFINED;
}

const struct command mcp_command = {
	.name = "mcp",
	.synopsis = "[OPTION]...",
	.summary = "Serve MCP on stdio, with every tool call confined",
	.details =
		"Offers run_command, read_file, write_file, list_dir, fetch, boundary and denials,\n"
		"and those tools of the --servers that the profile's \"tools\" rules allow.\n",
	.example = "cordon mcp --servers .mcp.json --allow tools='github_*' --limit tool_calls=25",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_DRY_RUN | TAKES_SERVERS |
		 TAKES_FRESH_TMP,
	.run = mcp,
};
