/* SPDX-License-Identifier: GPL-2.0 */
/* What agents' hooks do. They answer in the JSON that Claude Code, Codex and Gemini CLI share. */
#ifndef CORDON_CLI_AGENTS_HOOK_H
#define CORDON_CLI_AGENTS_HOOK_H

#include "libcordon/launch.h"

/* agent-hook denials EVENT, and agent-hook checkpoint. It runs in the inner cell. */
int agent_hook(int argc, char **argv);

/* Or a long one would meet a closed pipe. */
void hook_skip_input(void);
/* Tells the model what was denied since the last time. With no @event, only forgets that. */
int hook_report(const struct launch *inner, uint64_t outer, const char *event, char **error);
void hook_take_checkpoint(uint64_t outer);

#endif
