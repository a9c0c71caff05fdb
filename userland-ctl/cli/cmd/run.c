// SPDX-License-Identifier: GPL-2.0
#include "cli/cmd/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/paths.h"
#include "cli/changes/summary.h"
#include "cli/common/report.h"
#include "cli/common/review.h"
#include "cli/common/supervise.h"
#include "cli/common/withheld.h"
#include "policy/analyze/hazards.h"
#include "policy/compile/judge.h"
#include "policy/match/decide.h"
#include "policy/resolve/program.h"
#include "policy/resolve/shell.h"

/* The command was typed in the caller's directory, with the caller's PATH. */
static char *locate(const struct launch *launch, const char *command)
{
	__free char *program = find_program(command), *directory = NULL;

	if (!program || *program == '/' || !launch->boundary.workdir)
		return take(program);
	directory = getcwd(NULL, 0);
	return directory ? format("%s/%s", directory, program) : NULL;
}

struct invocation {
	struct launch *launch;
	char **argv;
};

/* Runs in the child, and returns only on failure. */
static int become_command(void *context)
{
	struct launch *launch = ((struct invocation *)context)->launch;
	char **argv = ((struct invocation *)context)->argv;
	__free char *program = locate(launch, argv[0]), *error = NULL;
	__free string_vec environment = {};
	int status;

	if (judge_environment(&launch->boundary, environ, &environment, &error) ||
	    command_environment(launch, &environment, &error))
		return complain(EXIT_NOT_CONFINED, error);
	status = command_execute(launch, program, argv, environment, &error);
	return complain(status, error);
}

/* So that whoever is at the other end of a pipe sees it close when the command closes it. */
static void close_all_but_stderr(int kept)
{
	close_range(STDIN_FILENO, STDOUT_FILENO, 0);
	if (kept > STDERR_FILENO + 1)
		close_range(STDERR_FILENO + 1, kept - 1, 0);
	close_range(kept + 1, ~0U, 0);
}

static bool disk_is_full(void)
{
	struct statvfs disk;

	return !statvfs(STATE_DIR, &disk) &&
	       ((disk.f_blocks && !disk.f_bavail) || (disk.f_files && !disk.f_favail));
}

static int see_through(struct launch *launch, struct supervision *supervision,
		       const struct arguments *arguments, const struct run_summary *summary,
		       uint64_t closed, bool is_interactive)
{
	bool leaves_cell = arguments->plan.keep || arguments->join, in_full, awaits_review = false;
	int status = supervise_wait(supervision), ret;
	__free char *error = NULL;
	union reply reply;

	if (status && !arguments->quiet && disk_is_full())
		complain(status, "there is no room in " STATE_DIR ", where $TMPDIR lies");
	ret = client_call(&launch->client, &(struct request){ REQUEST_FINISH }, &reply, &error);
	if (ret && !leaves_cell)
		launch_end(&launch->admission);
	supervise_finish(supervision, supervision->timed_out || (ret && !leaves_cell));
	if (!leaves_cell)
		launch_remove_tmp(launch);

	if (supervision->timed_out) {
		status = EXIT_TIMEOUT;
		if (!arguments->quiet)
			complain(status, "the time limit was reached");
	}
	in_full = status || launch->boundary.mode == MODE_DRY_RUN;
	if (ret == -ETIMEDOUT)
		complain(status, error);
	else if (!arguments->quiet && ret && in_full)
		complain(
			status,
			"cordond was restarted or stopped; \"cordon audit --denied\" has what was denied");
	else if (!arguments->quiet && !ret)
		awaits_review = report_denials(launch, &reply.denials,
					       (in_full ? 0 : REPORT_BRIEFLY) |
						       (leaves_cell ? REPORT_CELL_LIVES : 0));
	if (!arguments->quiet && status && status < 128 && !supervision->timed_out)
		withheld_report(launch, arguments->operands, closed);
	else if (!arguments->quiet && !status)
		withheld_report_fresh(launch, arguments->operands);

	if (status == 128 + SIGKILL && !arguments->quiet && launch->admission.needs_settling)
		complain(status, "the command was killed, as happens at the limit on memory");
	run_summary_finish(summary, launch, arguments);
	if (awaits_review && !leaves_cell && is_interactive)
		review_ask(launch);
	/* A shell stops its script at Ctrl-C only if the command really died of it. */
	if (status == 128 + SIGINT && supervision->interrupted)
		raise(SIGINT);
	return status;
}

/* With the module the shell gets a stand-in, and nothing is missed. */
static void warn_of_start_up_files(struct launch *launch)
{
	__cleanup(client_release) struct client client = {};
	struct status status;

	vec_for_each(known, &launch->boundary.values) {
		if (known->variable != VARIABLE_SHELL_SECRETS ||
		    decide_without_denies(&launch->boundary, RIGHT_READ, known->path,
					  &(uint64_t){ UINT64_MAX })
				    .outcome != OUTCOME_ALLOW ||
		    decide(&launch->boundary, RIGHT_READ, known->path, NULL).outcome !=
			    OUTCOME_DENY ||
		    client_status(&client, &status, &ignored_error) || !*status.why_no_module)
			continue;
		print_line(
			stderr,
			"cordon: line %u of %s has a secret, so the cell cannot read that file; move the line to a file of its own, and source that",
			shell_secret_line(known->path), known->path);
	}
}

int run_launched(struct launch *launch, struct arguments *arguments, bool keeps_descriptors)
{
	uint64_t closed = withheld_descriptors(arguments->operands);
	bool is_interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	struct supervision supervision = {};
	struct run_summary summary = {};
	__free char *error = NULL;

	if (now_ms() < launch->deadline && run_summary_begin(&summary, launch, arguments, &error) &&
	    now_ms() < launch->deadline)
		return complain(EXIT_NOT_CONFINED, error);
	if (now_ms() >= launch->deadline)
		return complain(EXIT_TIMEOUT, "the time limit was reached");

	vec_for_each(rule, &launch->boundary.rules) {
		__free char *warning =
			arguments->quiet || arguments->join ? NULL : hazard_of_command_line(rule);

		if (warning)
			print_line(stderr, "cordon: warning: %s", warning);
	}
	if (!arguments->quiet)
		warn_of_start_up_files(launch);
	if (!supervise_start(&supervision, launch->deadline, become_command,
			     &(struct invocation){ launch, arguments->operands })) {
		print_line(stderr, "cordon: cannot start a process: %m");
		return EXIT_NOT_CONFINED;
	}
	if (!keeps_descriptors)
		close_all_but_stderr(launch->client.fd);
	return see_through(launch, &supervision, arguments, &summary, closed, is_interactive);
}

int run_in_cell(struct launch *launch, struct arguments *arguments)
{
	uint64_t start = now_ms();
	__free char *error = NULL;
	int ret;

	arguments->plan.options.command = arguments->operands[0];
	arguments->plan.options.can_snapshot = true;
	ret = arguments->join ? launch_existing(launch, REQUEST_JOIN, arguments->join, &error) :
				launch_create(launch, &arguments->plan, &error);
	/* Without the module, the time can run out while its files are being tagged. */
	if (ret == -ESRCH && !arguments->join && launch->boundary.name &&
	    now_ms() - start >= launch->boundary.limits[LIMIT_TIMEOUT])
		return complain(EXIT_TIMEOUT, "the time limit was reached");
	if (ret)
		return complain(EXIT_NOT_CONFINED, error);
	return run_launched(launch, arguments, launch->boundary.mode == MODE_LEARN);
}

static int run(struct arguments *arguments)
{
	/* Left to the exit: after the fork, freeing it would fault on every page. */
	static struct launch launch;
	__free char *error = NULL;

	if (arguments->join && shapes_a_cell(&arguments->plan))
		return usage_error(&run_command,
				   "--join takes a cell as it is, and no option but -q");
	if (arguments_add_usual_profile(arguments, &error))
		return complain(EXIT_NOT_CONFINED, error);
	return run_in_cell(&launch, arguments);
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[OPTION]... -- COMMAND...",
	.summary = "Run a command in a new cell",
	.details =
		"Rights: list, read, load, exec, write, delete, connect, listen, commands, requests, pushes,\n"
		"graphql, tools, models, images, env, capabilities, namespaces.\n"
		"Exits with the command's status, or: 124 time limit, 125 could not be confined\n"
		"and did not run, 126 not allowed to execute, 127 not found, 128+N signal N.\n",
	.example = "cordon run --allow connect=localhost:5432 --limit timeout=10m -- make test",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_RUN | TAKES_DRY_RUN |
		 TAKES_SNAPSHOT | TAKES_COMMAND,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
