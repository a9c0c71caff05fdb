// SPDX-License-Identifier: GPL-2.0
#include "cli/agents/claude/claude.h"
#include "cli/agents/hook.h"
#include "cli/common/cli.h"
#include "cli/trail/export.h"

static const struct command *const commands[] = {
	&run_command,	   &attach_command,  &ps_command,	 &kill_command,	  &grant_command,
	&revoke_command,   &watch_command,   &questions_command, &answer_command, &review_command,
	&changes_command,  &undo_command,    &audit_command,	 &check_command,  &explain_command,
	&diff_command,	   &inspect_command, &learn_command,	 &init_command,	  &import_command,
	&mcp_command,	   &agent_command,   &claude_command,	 &doctor_command, &reload_command,
	&bindings_command, &release_command, &freeze_command,	 &thaw_command,	  &renew_command,
	&env_command,
};

static int print_help(FILE *stream, int status)
{
	fputs("usage: cordon COMMAND [OPTION]...\n"
	      "Confines a program, and all that it starts, to what a profile grants.\n\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nEach command has --help.\nExample: cordon run -- make test\n", stream);
	return status;
}

static int dispatch(int argc, char **argv)
{
	const char *names[ARRAY_SIZE(commands)];

	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help"))
		return print_help(stdout, EXIT_SUCCESS);
	if (!strcmp(argv[0], "--version"))
		return puts("cordon " VERSION) < 0;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct arguments arguments = {};
		int status;

		names[i] = commands[i]->name;
		if (strcmp(argv[0], names[i]))
			continue;
		status = commands[i]->check ? commands[i]->check(commands[i], argc, argv) : 0;
		if (status)
			return status;
		arguments_parse(commands[i], argc, argv, &arguments);
		status = commands[i]->run(&arguments);
		options_release(&arguments.plan.options);
		return status;
	}
	print_line(stderr, "cordon: unknown command \"%s\"; did you mean \"%s\"?", argv[0],
		   text_nearest(argv[0], names, ARRAY_SIZE(names), sizeof(*names)));
	return EXIT_USAGE;
}

static void tell_of_delay(const char *message)
{
	complain(EXIT_SUCCESS, message);
}

int main(int argc, char **argv)
{
	int status;

	client_on_delay = tell_of_delay;
	if (argc && !strcmp(basename(argv[0]), basename(CLAUDE_SHELL)))
		status = claude_shell(argc, argv);
	else if (argc && !strcmp(basename(argv[0]), basename(CLAUDE_HOOK)))
		status = claude_hook(argc, argv);
	else if (argc && !strcmp(basename(argv[0]), basename(AGENT_HOOK)))
		status = agent_hook(argc, argv);
	else if (argc && !strcmp(basename(argv[0]), basename(RSYSLOG_FILTER)))
		status = export_for_rsyslog();
	else
		status = argc > 1 ? dispatch(argc - 1, argv + 1) : print_help(stderr, EXIT_USAGE);

	if (fflush(stdout) || ferror(stdout))
		return complain(EXIT_USAGE, "cannot write the output");
	return status;
}
