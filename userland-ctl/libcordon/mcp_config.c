// SPDX-License-Identifier: GPL-2.0
#include "libcordon/mcp_config.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"

static DEFINE_MESSAGE(flag_rule, FIELD_UP_TO(verb, VERB_REVIEW), FIELD_STRING(text));
static DEFINE_MESSAGE(options, FIELD_STRINGS(profiles, MAX_RULES, SIZE_MAX),
		      FIELD_STRINGS(limits, MAX_RULES, SIZE_MAX),
		      FIELD_STRINGS(credentials, MAX_RULES, SIZE_MAX),
		      FIELD_STRINGS(variables, MAX_RULES, SIZE_MAX),
		      FIELD_MESSAGES(rules, MAX_RULES, flag_rule),
		      FIELD_OPTIONAL(workspace, SIZE_MAX), FIELD_OPTIONAL(audit, SIZE_MAX),
		      FIELD_UP_TO(mode, MODE_DRY_RUN), FIELD_UP_TO(snapshot, SNAPSHOT_MODES - 1));
DEFINE_MESSAGE(mcp_config, FIELD_MESSAGE(plan.options, options),
	       FIELD_OPTIONAL(plan.name, SIZE_MAX), FIELD_NUMBER(plan.kin), FIELD_NUMBER(fresh_tmp),
	       FIELD_OPTIONAL(server_list_file, SIZE_MAX), FIELD_BLOB(server_list, SIZE_MAX),
	       FIELD_OPTIONAL(user, SIZE_MAX), FIELD_OPTIONAL(token_file, SIZE_MAX),
	       FIELD_OPTIONAL(token, SIZE_MAX), FIELD_NUMBER(is_one_of_many),
	       FIELD_NUMBER(serves_processes));

int mcp_config_execute(const struct mcp_config *config, int listener, char **error)
{
	int fds[] = { -1, listener }, count = 1 + (listener >= 0);
	__free byte_vec encoded = {};
	bool placed = true;

	mcp_config_encode(config, &encoded);
	fds[0] = memory_file("config", &encoded);
	if (fds[0] < 0)
		return fail(error, -fds[0], "cannot pass the settings on: %s", strerror(-fds[0]));
	/* By way of copies, since one may have the number that the other is to get. */
	for (int i = 0; i < count; i++)
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, MCP_CONFIG_FD + count);
	for (int i = 0; i < count; i++)
		placed &= dup2(fds[i], MCP_CONFIG_FD + i) >= 0;
	if (placed && !close_range(MCP_CONFIG_FD + count, ~0U, 0))
		execl(MCP_PROGRAM, "cordon-mcp", NULL);
	return fail(error, errno, "cannot run " MCP_PROGRAM ": %m");
}
