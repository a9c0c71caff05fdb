// SPDX-License-Identifier: GPL-2.0
/* Tells the model what was denied, and has checkpoints taken. The event is its argument, so that it
 * need parse no input. */
#include <inttypes.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "audit/advice.h"
#include "base/spawn.h"
#include "cli/agents/claude/claude.h"
#include "cli/cli.h"
#include "snapshot/take.h"

struct unread {
	byte_vec all;
	byte_vec notices; /* which the person is shown too */
};

static void unread_release(struct unread *unread)
{
	free(unread->all.items);
	free(unread->notices.items);
}

static int take_unread(uint64_t cell, struct unread *unread, char **error)
{
	__cleanup(client_release) struct client client = {};
	__free char *id = format("%" PRIu64, cell);
	struct wire denied;
	int ret = client_call(&client, &(struct request){ REQUEST_UNREAD, id }, &denied, error);

	if (!ret && unread) {
		advice_append_denials(&unread->all, cell, denied);
		advice_append_notices(&unread->notices, denied);
	}
	return ret;
}

static int await_exit(void *pidfd)
{
	close_range(STDIN_FILENO, STDERR_FILENO, 0);
	setsid();
	return poll(&(struct pollfd){ *(int *)pidfd, POLLIN }, 1, -1) < 0;
}

/* So that its ${TMP} and its grants last from call to call, even with no launcher to hold it. */
static void hold_while_claude_runs(void)
{
	__close int claude = pidfd_open(getppid(), 0);

	if (claude >= 0)
		spawn_function(await_exit, &claude);
}

static void print_context(const char *event, const struct launch *inner, struct unread *unread)
{
	const char *workspace = variable_path(&inner->boundary.values, VARIABLE_WORKSPACE);
	json_object *result = json_object_new_object(), *output = json_object_new_object();

	if (unread->all.count > unread->notices.count)
		bytes_printf(
			&unread->all,
			"That is the Cordon sandbox, not a fault, and there is no way around it. You may write in %s, and "
			"keep temporary files in %s. If the task needs what was denied, ask the user to run the "
			"\"cordon grant\" command in another terminal, and then try again.",
			workspace ?: "the workspace", inner->admission.tmp);
	json_add_text(output, "hookEventName", event);
	json_add_text(output, "additionalContext", unread->all.items);
	json_object_object_add(result, "hookSpecificOutput", output);
	if (unread->notices.count)
		json_add_text(result, "systemMessage", unread->notices.items);
	json_print(result);
}

/* The prompt goes on without one, so the person is told. */
static void take_checkpoint(uint64_t outer)
{
	__free char *error = NULL;
	json_object *result;

	if (!snapshot_request(outer, &error))
		return;
	set_error(&error, "Cordon took no checkpoint for this prompt: %s", error);
	result = json_object_new_object();
	json_add_text(result, "systemMessage", error);
	json_print(result);
}

/* Or a long one would meet a closed pipe. */
static void skip_input(void)
{
	char chunk[16384];

	while (read(STDIN_FILENO, chunk, sizeof(chunk)) > 0)
		;
}

int claude_hook(int argc, char **argv)
{
	__cleanup(launch_release) struct launch inner = {};
	__cleanup(unread_release) struct unread unread = {};
	__free char *error = NULL;
	bool follows_tool;
	uint64_t outer;

	if (argc != 2)
		return complain(EXIT_FAILURE,
				"this is Claude Code's hook, and takes the name of an event");
	skip_input();
	/* What Claude Code tried by itself before the prompt is none of the model's business. */
	follows_tool = text_after(argv[1], "PostToolUse");
	if (inner_cell_open(&inner, &outer, &error) ||
	    take_unread(inner.admission.id, follows_tool ? &unread : NULL, &error) ||
	    take_unread(outer, follows_tool ? &unread : NULL, &error))
		return complain(EXIT_FAILURE, error);
	if (!strcmp(argv[1], "SessionStart"))
		hold_while_claude_runs();
	if (!strcmp(argv[1], "UserPromptSubmit"))
		take_checkpoint(outer);
	if (unread.all.count)
		print_context(argv[1], &inner, &unread);
	return EXIT_SUCCESS;
}
