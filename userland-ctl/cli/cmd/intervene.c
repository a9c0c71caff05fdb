// SPDX-License-Identifier: GPL-2.0
#include "cli/common/cli.h"
#include "cli/common/team.h"

static enum request_kind wanted;

static int ask(const struct arguments *arguments, const char *cell)
{
	__cleanup(client_release) struct client client = {};
	__free char *error = NULL;

	return client_call(&client, &(struct request){ wanted, cell }, NULL, &error) ?
		       complain(EXIT_FAILURE, error) :
		       EXIT_SUCCESS;
}

static int intervene(struct arguments *arguments, enum request_kind kind)
{
	wanted = kind;
	/* The daemon knows an endpoint's clients where it is the endpoint that is meant. */
	return kind == REQUEST_RENEW ? ask(arguments, arguments->operands[0]) :
				       team_for_each_client(arguments, ask);
}

static int kill_cell(struct arguments *arguments)
{
	return intervene(arguments, REQUEST_KILL);
}

static int freeze(struct arguments *arguments)
{
	return intervene(arguments, REQUEST_FREEZE);
}

static int thaw(struct arguments *arguments)
{
	return intervene(arguments, REQUEST_THAW);
}

static int release(struct arguments *arguments)
{
	return intervene(arguments, REQUEST_RELEASE);
}

static int renew(struct arguments *arguments)
{
	return intervene(arguments, REQUEST_RENEW);
}

const struct command kill_command = {
	.name = "kill",
	.synopsis = "CELL",
	.summary = "End every process in a cell, and in the cells within it",
	.details =
		"CELL is an id or a name, also a container's. A binding's name means all its cells.\n"
		"Returns when they are gone.\n",
	.example = "cordon kill build",
	.min_operands = 1,
	.max_operands = 1,
	.run = kill_cell,
};

const struct command freeze_command = {
	.name = "freeze",
	.synopsis = "CELL",
	.summary = "Stop every process of a cell or a team, and let nothing new run in it",
	.details =
		"No signal wakes them. \"cordon thaw\" lets them go on, and \"cordon kill\" ends them.\n",
	.example = "sudo cordon freeze agents",
	.min_operands = 1,
	.max_operands = 1,
	.run = freeze,
};

const struct command thaw_command = {
	.name = "thaw",
	.synopsis = "CELL",
	.summary = "Let a frozen cell or team go on",
	.details = "Only root can thaw what root has frozen.\n",
	.example = "sudo cordon thaw agents",
	.min_operands = 1,
	.max_operands = 1,
	.run = thaw,
};

const struct command release_command = {
	.name = "release",
	.synopsis = "CELL",
	.summary = "Free the processes of a binding that was removed (root only)",
	.details = "Until then they keep its rules. The trail records it.\n",
	.example = "sudo cordon release agent",
	.min_operands = 1,
	.max_operands = 1,
	.run = release,
};

const struct command renew_command = {
	.name = "renew",
	.synopsis = "CELL",
	.summary = "Give an endpoint, a cell or a team all its tool calls again (root only)",
	.details = "An endpoint's calls that are under way are cut short.\n",
	.example = "sudo cordon renew tools",
	.min_operands = 1,
	.max_operands = 1,
	.run = renew,
};
