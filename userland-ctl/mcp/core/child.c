// SPDX-License-Identifier: GPL-2.0
#include "mcp/core/child.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/spawn.h"
#include "base/text.h"
#include "libcordon/command.h"
#include "libcordon/inspection.h"
#include "mcp/core/vfork.h"
#include "policy/resolve/program.h"

/* It may outlast its job, so it points to nothing of that. */
struct child {
	struct prepared_command command;
	int ends[STREAMS];
	char *error; /* why it is not to start, or NULL */
};

static void child_free(void *context)
{
	struct child *child = context;

	command_release(&child->command);
	free(child->error);
	free(child);
}

static const char *search_path_of(const struct job_plan *plan)
{
	const char *path = own_search_path();

	vec_for_each(variable, &plan->variables)
		path = text_after(*variable, "PATH=") ?: path;
	return path;
}

/* @launch is a shallow copy of the parent cell's, which is turned into that of the job's cell. */
static void prepare(struct child *child, const struct job_plan *plan, struct launch *launch)
{
	struct boundary *boundary = &launch->boundary;
	__free char *program = plan->finds_program ? NULL : job_locate(plan->argv.items[0]);
	__free string_vec argv = {}, environment = {};
	__free typeof(boundary->values) values = {};

	vec_push_all(&values, &boundary->values);
	vec_for_each(known, &values) {
		if (known->variable == VARIABLE_TMP)
			known->path = launch->admission.tmp;
	}
	boundary->values = values;
	boundary->arena = (struct arena){};
	boundary->workdir = plan->directory ?: boundary->workdir ?: "${WORKSPACE}";

	vec_push_all(&argv, &plan->argv);
	credentials_hide(launch, &argv);
	vec_push_all(&environment, &plan->parent->environment);
	if (!command_environment(launch, &environment, &child->error)) {
		vec_for_each(variable, &plan->variables)
			environment_set(&environment, *variable);
		child->command =
			(struct prepared_command){ argv, environment, program,
						   plan->finds_program ? search_path_of(plan) :
									 NULL };
		command_prepare(&child->command, launch, &child->error);
	}
	arena_release(&boundary->arena);
}

/* Not with stdio, which locks. */
static int report(int status, const char *const *pieces)
{
	for (; *pieces; pieces++)
		write_all(STDERR_FILENO, *pieces, strlen(*pieces));
	return status;
}

/* From glibc 2.41, sigaction() takes a lock for SIGABRT. To the kernel, zeros are the default. */
static void reset_signals(void)
{
	static const struct sigaction zeros;
	sigset_t none;

	for (int number = 1; number < SIGRTMIN; number++)
		syscall(SYS_rt_sigaction, number, &zeros, NULL, sizeof(uint64_t));
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static int run(void *context)
{
	struct child *child = context;
	struct prepared_command *command = &child->command;
	int status;

	/* Away from the terminal, and from libevent's handlers. */
	setsid();
	reset_signals();
	for (int which = 0; which < STREAMS; which++) {
		if (dup2(child->ends[which] < 0 ? STDOUT_FILENO : child->ends[which], which) < 0)
			return EXIT_NOT_CONFINED;
	}
	if (child->error)
		return report(EXIT_NOT_CONFINED,
			      (const char *[]){ "cordon: ", child->error, "\n", NULL });
	status = command_start(command);
	return report(status, (const char *[]){ "cordon: ", command->what, command->object, ": ",
						command->why, "\n", NULL });
}

/*
 * With vfork, the child is in the cell for a moment while it still has the engine's memory. That is
 * not dumpable, so only a cell with CAP_SYS_PTRACE could reach it. Settling allocates.
 */
static bool needs_own_memory(const struct prepared_command *command)
{
	return command->admission.needs_settling || command->capabilities & 1ULL << CAP_SYS_PTRACE;
}

int child_start(const struct job_plan *plan, struct admission admission, int connection,
		const int ends[STREAMS], pid_t *pid, char **error)
{
	struct child *child = zalloc(sizeof(*child));
	struct launch launch = plan->parent->launch;

	if (plan->shares_tmp)
		admission.tmp = launch.admission.tmp;
	launch.admission = admission;
	launch.client = (struct client){ connection };
	memcpy(child->ends, ends, sizeof(child->ends));
	prepare(child, plan, &launch);

	if (needs_own_memory(&child->command)) {
		*pid = spawn_function(run, child);
		child_free(child);
	} else {
		*pid = vfork_function(run, child_free, child);
	}
	return *pid < 0 ? fail(error, errno, "cannot start a process: %m") : 0;
}
