// SPDX-License-Identifier: GPL-2.0
#include "cli/run.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/report.h"
#include "cli/supervise.h"
#include "policy/judge.h"
#include "policy/variables.h"

/* Takes the place of any of the same name. */
static void set_variable(string_vec *environment, const char *variable)
{
	size_t length = strcspn(variable, "=") + 1, kept = 0;

	vec_for_each(old, environment) {
		if (strncmp(*old, variable, length))
			environment->items[kept++] = *old;
	}
	environment->count = kept;
	vec_push(environment, variable);
}

static int make_environment(struct launch *launch, string_vec *environment, char **error)
{
	__free string_vec own = {};
	int ret = judge_environment(&launch->boundary, environ, environment, error);

	ret = ret ?: launch_variables(launch, &own, error);
	vec_for_each(variable, &own)
		set_variable(environment, *variable);
	return ret;
}

/* The hooks would refuse these anyway. Really losing them lets programs see where they stand. */
static int shed_privilege(uint64_t listed, char **error)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capget, &header, sets))
		return fail(error, errno, "cannot give up privileges: %m");
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++, listed >>= 32) {
		sets[i].effective &= listed;
		sets[i].permitted &= listed;
		sets[i].inheritable &= listed;
	}
	return syscall(SYS_capset, &header, sets) ?
		       fail(error, errno, "cannot give up privileges: %m") :
		       0;
}

/* A dry run has to let root use them, to learn which it needs. */
static uint64_t kept_capabilities(const struct launch *launch)
{
	return launch->boundary.mode == MODE_DRY_RUN ? UINT64_MAX : launch->capabilities;
}

/* The command was typed in the caller's directory, with the caller's PATH. */
static char *locate(const struct launch *launch, const char *command)
{
	__free char *program = find_program(command), *directory = NULL;

	if (!program || *program == '/' || !launch->boundary.workdir)
		return take(program);
	directory = getcwd(NULL, 0);
	return directory ? format("%s/%s", directory, program) : NULL;
}

/* Runs in the child, and returns only on failure. */
static int become_command(struct launch *launch, char **argv)
{
	__free char *program = locate(launch, argv[0]), *error = NULL, *here = NULL, *pwd = NULL;
	__free string_vec environment = {};
	int ret;

	ret = make_environment(launch, &environment, &error);
	ret = ret ?: launch_change_directory(launch, &error);
	if (ret > 0 && (here = getcwd(NULL, 0)))
		set_variable(&environment, pwd = format("PWD=%s", here));
	if (ret < 0 || shed_privilege(kept_capabilities(launch), &error) ||
	    launch_enter(launch, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (close_range(STDERR_FILENO + 1, ~0U, 0))
		return complain(EXIT_NOT_CONFINED, "cannot close the inherited descriptors");

	vec_push(&environment, NULL);
	if (program)
		execvpe(program, argv, (char *const *)environment.items);
	if (!program || errno == ENOENT || errno == ENOTDIR) {
		print_line(stderr, "cordon: %s: not found", argv[0]);
		return EXIT_NOT_FOUND;
	}
	print_line(stderr, "cordon: cannot run %s: %m", argv[0]);
	return EXIT_CANNOT_EXECUTE;
}

/* So that whoever is at the other end of a pipe sees it close when the command closes it. */
static void close_all_but_stderr(int connection)
{
	close_range(STDIN_FILENO, STDOUT_FILENO, 0);
	if (connection > STDERR_FILENO + 1)
		close_range(STDERR_FILENO + 1, connection - 1, 0);
	close_range(connection + 1, ~0U, 0);
}

static int see_through(struct launch *launch, struct supervision *supervision,
		       const struct arguments *arguments)
{
	bool leaves_cell = arguments->plan.keep || arguments->join, reports;
	int status = supervise_wait(supervision), ret;
	__free char *error = NULL;
	struct wire reply;

	ret = client_call(&launch->client, &(struct request){ REQUEST_FINISH }, &reply, &error);
	supervise_finish(supervision, supervision->timed_out || (ret && !leaves_cell));

	if (supervision->timed_out) {
		status = EXIT_TIMEOUT;
		if (!arguments->quiet)
			complain(status, "the time limit was reached");
	}
	reports = !arguments->quiet && (status || launch->boundary.mode == MODE_DRY_RUN);
	if (reports && ret)
		complain(
			status,
			"cordond was restarted or stopped; \"cordon audit --denied\" has what was denied");
	else if (reports)
		report_denials(launch, reply);

	if (status == 128 + SIGKILL && !arguments->quiet && launch->admission.needs_settling)
		complain(status, "the command was killed, as happens at the limit on memory");
	/* A shell stops its script at Ctrl-C only if the command really died of it. */
	if (status == 128 + SIGINT && supervision->interrupted)
		raise(SIGINT);
	return status;
}

int run_in_cell(struct launch *launch, struct arguments *arguments)
{
	struct supervision supervision = {};
	__free char *error = NULL;
	pid_t child;

	arguments->plan.options.command = arguments->operands[0];
	if (arguments->join ? launch_existing(launch, REQUEST_JOIN, arguments->join, &error) :
			      launch_create(launch, &arguments->plan, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (!launch->admission.time_left)
		return complain(EXIT_TIMEOUT, "the time limit was reached");

	child = supervise_fork(&supervision, launch->admission.time_left);
	if (child < 0) {
		print_line(stderr, "cordon: cannot start a process: %m");
		return EXIT_NOT_CONFINED;
	}
	if (!child)
		_exit(become_command(launch, arguments->operands));
	if (launch->boundary.mode != MODE_LEARN)
		close_all_but_stderr(launch->client.fd);
	return see_through(launch, &supervision, arguments);
}

static int run(struct arguments *arguments)
{
	__cleanup(launch_release) struct launch launch = {};

	if (arguments->join && shapes_a_cell(&arguments->plan))
		return usage_error(&run_command,
				   "--join takes a cell as it is, and no option but -q");
	return run_in_cell(&launch, arguments);
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[OPTION]... -- COMMAND...",
	.summary = "Run a command in a new cell",
	.details =
		"Rights: list, read, load, exec, write, delete, connect, listen, env, capabilities.\n"
		"Exits with the command's status, or: 124 time limit, 125 could not be confined\n"
		"and did not run, 126 not allowed to execute, 127 not found, 128+N signal N.\n",
	.example = "cordon run --allow connect=localhost:5432 --limit timeout=10m -- make test",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_RUN | TAKES_COMMAND,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
