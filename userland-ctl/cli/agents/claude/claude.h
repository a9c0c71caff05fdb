/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Claude Code runs in one cell, and what it starts through its shell prefix in one more within it.
 * The prefix and the hook find that by asking the daemon, since a repository can set any variable.
 */
#ifndef CORDON_CLI_CLAUDE_H
#define CORDON_CLI_CLAUDE_H

#include "base/paths.h"
#include "libcordon/launch.h"

#define INNER_PROFILE "claude-bash" /* and the name of its cell */

/* Programs that Claude Code runs. */
int claude_shell(int argc, char **argv);
int claude_hook(int argc, char **argv);

/* For those two: holds the inner cell, and makes it where no launcher has. */
int inner_cell_open(struct launch *launch, uint64_t *outer, char **error);

#endif
