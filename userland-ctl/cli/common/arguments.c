// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>

#include "cli/common/cli.h"
#include "policy/resolve/usual.h"

#define FIELD(member) offsetof(struct arguments, member)
/* What getopt_long() returns for an option with no letter is this plus its place in the table. */
#define FIRST_KEY 256

enum action {
	SET_FLAG,
	SET_TEXT,
	ADD_TEXT,
	ADD_RULE, /* whose verb stands in place of a field */
	SET_DRY_RUN,
	SET_SNAPSHOT, /* the same, of a mode */
	PRINT_HELP,
};

static const struct known_option {
	const char *name;
	char letter;
	unsigned int group;
	enum action action;
	size_t field;
	const char *value;
	const char *help;
} known[] = {
	{ "profile", 'p', TAKES_PROFILE, ADD_TEXT, FIELD(plan.options.profiles), "PROFILE",
	  "a name, a file or JSON text; repeatable (the one from init, else workspace)" },
	{ "workspace", 'w', TAKES_WORKSPACE, SET_TEXT, FIELD(plan.options.workspace), "DIR",
	  "the workspace (the enclosing cell's, else this directory)" },
	{ "allow", 0, TAKES_PROFILE, ADD_RULE, VERB_ALLOW, "RIGHT=RULE",
	  "grant more, such as read=/srv/data" },
	{ "ask", 0, TAKES_PROFILE, ADD_RULE, VERB_ASK, "RIGHT=RULE",
	  "have a person say yes or no, in cordon watch" },
	{ "review", 0, TAKES_PROFILE, ADD_RULE, VERB_REVIEW, "write=RULE",
	  "hold changes until they are accepted in cordon review" },
	{ "deny", 0, TAKES_PROFILE, ADD_RULE, VERB_DENY, "RIGHT=RULE", "take something away" },
	{ "lift", 0, TAKES_PROFILE, ADD_RULE, VERB_LIFT, "RIGHT=RULE",
	  "exempt something from the profiles' denies" },
	{ "limit", 0, TAKES_PROFILE, ADD_TEXT, FIELD(plan.options.limits), "NAME=VALUE",
	  "timeout, processes, memory, cpus, tool_calls, tool_timeout, spend_usd, spend_period" },
	{ "credential", 0, TAKES_PROFILE, ADD_TEXT, FIELD(plan.options.credentials), "NAME=HOSTS",
	  "send this variable to these hosts, and show the cell a placeholder" },
	{ "env", 'e', TAKES_PROFILE, ADD_TEXT, FIELD(plan.options.variables), "NAME[=VALUE]",
	  "pass this variable on to the cell, or set it there" },
	{ "audit", 0, TAKES_PROFILE, SET_TEXT, FIELD(plan.options.audit), "LEVEL",
	  "what to record: denials, all or strict" },
	{ "name", 0, TAKES_NAME, SET_TEXT, FIELD(plan.name), "NAME",
	  "what other commands may call the cell" },
	{ "dry-run", 0, TAKES_DRY_RUN, SET_DRY_RUN, 0, NULL,
	  "record what this cell would deny, and allow it" },
	{ "snapshot", 0, TAKES_SNAPSHOT, SET_SNAPSHOT, SNAPSHOT_ON, NULL,
	  "keep the workspace as it was, for cordon undo" },
	{ "no-snapshot", 0, TAKES_SNAPSHOT, SET_SNAPSHOT, SNAPSHOT_OFF, NULL, "take no snapshot" },
	{ "keep", 0, TAKES_RUN, SET_FLAG, FIELD(plan.keep), NULL,
	  "let what the command leaves running live on, confined" },
	{ "join", 0, TAKES_RUN, SET_TEXT, FIELD(join), "CELL",
	  "run in a live cell and not in a new one" },
	{ "servers", 0, TAKES_SERVERS, SET_TEXT, FIELD(servers), "FILE",
	  "bridge the MCP servers of this .mcp.json" },
	{ "fresh-tmp", 0, TAKES_FRESH_TMP, SET_FLAG, FIELD(fresh_tmp), NULL,
	  "give each call a ${TMP} of its own" },
	{ "processes", 0, TAKES_PROCESSES, SET_FLAG, FIELD(processes), NULL,
	  "also start programs for Cordon's Python and TypeScript libraries" },
	{ "managed-settings", 0, TAKES_MANAGED, SET_FLAG, FIELD(managed), NULL,
	  "print the settings with which an administrator enforces this" },
	{ "output", 'o', TAKES_OUTPUT, SET_TEXT, FIELD(output), "FILE",
	  "where to write the profile" },
	{ "quiet", 'q', TAKES_COMMAND, SET_FLAG, FIELD(quiet), NULL, "do not report denials" },
	{ "config", 0, TAKES_CONFIG, SET_TEXT, FIELD(config), "DIR",
	  "check a directory laid out like /etc/cordon" },
	{ "cell", 0, TAKES_CELL, SET_TEXT, FIELD(cell), "CELL",
	  "the id or the name of a cell, or a binding's name" },
	{ "user", 0, TAKES_TRAIL, SET_TEXT, FIELD(user), "USER", "only what this name or uid did" },
	{ "op", 0, TAKES_QUERY, ADD_TEXT, FIELD(ops), "OP",
	  "only these events, such as exec or connect; repeatable" },
	{ "denied", 0, TAKES_DENIED, SET_FLAG, FIELD(denied), NULL,
	  "only what was denied, or would have been" },
	{ "since", 0, TAKES_TRAIL, SET_TEXT, FIELD(since), "TIME",
	  "10m, 2h, 2026-03-01, or a time as in RFC 3339" },
	{ "until", 0, TAKES_TRAIL, SET_TEXT, FIELD(until), "TIME", "only what came before this" },
	{ "summary", 0, TAKES_QUERY, SET_FLAG, FIELD(summary), NULL,
	  "count programs, changed files, hosts, denials and spend" },
	{ "tree", 0, TAKES_QUERY, SET_FLAG, FIELD(tree), NULL,
	  "show who started what, and how it ended" },
	{ "format", 0, TAKES_QUERY, SET_TEXT, FIELD(format), "FORMAT", "text, json or ocsf" },
	{ "key", 0, TAKES_QUERY, SET_TEXT, FIELD(key), "FILE",
	  "verify the checkpoints with this public key" },
	{ "checkpoint", 0, TAKES_QUERY, SET_TEXT, FIELD(checkpoint), "FILE",
	  "and against the last one that a collector has in this file" },
	{ "follow", 'f', TAKES_QUERY, SET_FLAG, FIELD(follow), NULL, "go on as events come" },
	{ "directory", 0, TAKES_TRAIL, SET_TEXT, FIELD(directory), "DIR",
	  "read a copy of the trail" },
	{ "all", 0, TAKES_ALL, SET_FLAG, FIELD(all), NULL,
	  "also bindings' idle cells, and what each team has spent" },
	{ "always", 0, TAKES_ALWAYS, SET_FLAG, FIELD(always), NULL,
	  "for as long as the cell lives, and not just once" },
	{ "lift", 0, TAKES_LIFT, SET_FLAG, FIELD(lift), NULL,
	  "also exempt it from the profiles' denies" },
	{ "accept", 0, TAKES_DECISION, ADD_TEXT, FIELD(accepted), "PATH",
	  "let the change take effect" },
	{ "discard", 0, TAKES_DECISION, ADD_TEXT, FIELD(discarded), "PATH", "drop it for good" },
	{ "html", 0, TAKES_VIEW, SET_TEXT, FIELD(html), "FILE", "write one self-contained page" },
	{ "diff", 0, TAKES_DIFF, SET_FLAG, FIELD(diff), NULL, "show what changed in each file" },
	{ "html", 0, TAKES_DIFF, SET_TEXT, FIELD(html), "FILE",
	  "write one page, with the diffs and all else that the cell did" },
	{ "cells", 0, TAKES_DIFF, SET_FLAG, FIELD(cells), NULL,
	  "list the cells that can be undone here" },
	{ "to", 0, TAKES_UNDO, SET_TEXT, FIELD(checkpoint), "N",
	  "go back to this checkpoint, and not to the start" },
	{ "dry-run", 0, TAKES_UNDO, SET_FLAG, FIELD(preview), NULL, "only say what would be done" },
	{ "dry-run", 0, TAKES_RELOAD, SET_FLAG, FIELD(preview), NULL,
	  "only say what would change, and who would be confined" },
	{ "revert-after", 0, TAKES_RELOAD, SET_TEXT, FIELD(revert_after), "TIME",
	  "go back by itself unless --confirm follows in time" },
	{ "confirm", 0, TAKES_RELOAD, SET_FLAG, FIELD(confirm), NULL,
	  "keep what that has put in force" },
	{ "fix", 0, TAKES_FIX, SET_FLAG, FIELD(fix), NULL,
	  "add bpf to the kernel's security modules, after asking" },
	{ "force", 0, TAKES_UNDO, SET_FLAG, FIELD(force), NULL,
	  "also where someone else has changed the same file" },
	{ "flatten", 0, TAKES_VIEW, SET_FLAG, FIELD(flatten), NULL,
	  "print the boundary as one profile" },
	{ "json", 0, TAKES_JSON, SET_FLAG, FIELD(json), NULL, "print one JSON object a line" },
	{ "help", 'h', 0, PRINT_HELP, 0, NULL, "print this" },
};

static bool takes(const struct command *command, size_t option)
{
	return !known[option].group || command->takes & known[option].group;
}

static void print_help(const struct command *command)
{
	printf("usage: cordon %s %s\n%s.\n%s\n", command->name, command->synopsis, command->summary,
	       command->details);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		__free char *form = format("--%s %s", known[i].name, known[i].value ?: "");

		if (takes(command, i) && known[i].letter)
			printf("  -%c, %-20s %s\n", known[i].letter, form, known[i].help);
		else if (takes(command, i))
			printf("      %-20s %s\n", form, known[i].help);
	}
	printf("\nExample: %s\n", command->example);
}

int usage_error(const struct command *command, const char *template, ...)
{
	__free char *message = format_arguments(template);

	print_line(stderr, "cordon %s: %s", command->name, message);
	print_line(stderr, "usage: cordon %s %s", command->name, command->synopsis);
	return EXIT_USAGE;
}

bool shapes_a_cell(const struct launch_plan *plan)
{
	const struct options *options = &plan->options;

	return options->profiles.count || options->rules.count || options->limits.count ||
	       options->credentials.count || options->variables.count || options->workspace ||
	       options->audit || options->mode || options->snapshot || plan->name || plan->keep;
}

static void act(int key, struct arguments *arguments)
{
	const struct known_option *option = key < FIRST_KEY ? known : &known[key - FIRST_KEY];
	void *field;

	while (key < FIRST_KEY && option->letter != key)
		option++;
	field = (char *)arguments + option->field;
	switch (option->action) {
	case SET_FLAG:
		*(bool *)field = true;
		break;
	case SET_TEXT:
		*(const char **)field = optarg;
		break;
	case ADD_TEXT:
		vec_push((string_vec *)field, optarg);
		break;
	case ADD_RULE:
		vec_push(&arguments->plan.options.rules, { option->field, optarg });
		break;
	case SET_DRY_RUN:
		arguments->plan.options.mode = MODE_DRY_RUN;
		break;
	case SET_SNAPSHOT:
		arguments->plan.options.snapshot = option->field;
		break;
	case PRINT_HELP:
		break;
	}
}

int arguments_read_options(const struct command *command, int argc, char **argv,
			   struct arguments *arguments)
{
	struct option options[ARRAY_SIZE(known) + 1] = {}, *option = options;
	char letters[2 * ARRAY_SIZE(known) + 3], *letter = letters;
	int key;

	letter = stpcpy(letter, command->takes & TAKES_COMMAND ? "+:" : ":");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!takes(command, i))
			continue;
		*option++ = (struct option){ known[i].name, known[i].value != NULL, NULL,
					     known[i].letter ?: FIRST_KEY + (int)i };
		if (known[i].letter) {
			*letter++ = known[i].letter;
			letter = stpcpy(letter, known[i].value ? ":" : "");
		}
	}

	while ((key = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (key == ':' || key == '?' || key == 'h')
			return key;
		act(key, arguments);
	}
	arguments->operands = argv + optind;
	arguments->count = argc - optind;
	return 0;
}

void arguments_parse(const struct command *command, int argc, char **argv,
		     struct arguments *arguments)
{
	int key = arguments_read_options(command, argc, argv, arguments);

	if (key == 'h') {
		print_help(command);
		exit(EXIT_SUCCESS);
	}
	if (key == ':')
		exit(usage_error(command, "%s needs a value", argv[optind - 1]));
	if (key == '?' && optopt && optopt < FIRST_KEY)
		exit(usage_error(command, "unknown option -%c; see --help", optopt));
	if (key == '?')
		exit(usage_error(command, "unknown option %s; see --help", argv[optind - 1]));
	if (arguments->count < command->min_operands)
		exit(usage_error(command, "something is missing, as in: %s", command->example));
	if (arguments->count > command->max_operands)
		exit(usage_error(command, "unexpected argument \"%s\"",
				 arguments->operands[command->max_operands]));
}

int arguments_add_usual_profile(struct arguments *arguments, char **error)
{
	/* Left to the exit, as the other profiles' names are. */
	static char *name;
	struct options *options = &arguments->plan.options;
	int ret;

	if (options->profiles.count || arguments->join || arguments->cell)
		return 0;
	ret = usual_profile_find(options, &name, error);
	if (ret || !name)
		return ret;
	vec_push(&options->profiles, name);
	if (!arguments->quiet)
		print_line(stderr, "cordon: using your profile \"%s\", which is for this workspace",
			   name);
	return 0;
}
