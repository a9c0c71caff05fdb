// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>

#include "cli/cli.h"

/* Those with no letter. The first three are in the order of enum verb. */
enum {
	OPTION_ALLOW = 256,
	OPTION_DENY,
	OPTION_LIFT,
	OPTION_LIMIT,
	OPTION_NAME,
	OPTION_KEEP,
	OPTION_JOIN,
	OPTION_JSON,
	OPTION_CONFIG,
};

static const struct {
	const char *name;
	int key;
	unsigned int group;
	const char *value;
	const char *help;
} known[] = {
	{ "profile", 'p', TAKES_PROFILE, "PROFILE",
	  "a name, a file or JSON text; repeatable (workspace)" },
	{ "workspace", 'w', TAKES_WORKSPACE, "DIR",
	  "the workspace (the enclosing cell's, else this directory)" },
	{ "allow", OPTION_ALLOW, TAKES_PROFILE, "RIGHT=RULE",
	  "grant more, such as read=/srv/data" },
	{ "deny", OPTION_DENY, TAKES_PROFILE, "RIGHT=RULE", "take something away" },
	{ "lift", OPTION_LIFT, TAKES_PROFILE, "RIGHT=RULE",
	  "exempt something from the profiles' denies" },
	{ "limit", OPTION_LIMIT, TAKES_PROFILE, "NAME=VALUE",
	  "timeout=10m, processes=64, memory=2G or cpus=2" },
	{ "name", OPTION_NAME, TAKES_NAME, "NAME", "what ps, kill and --join may call the cell" },
	{ "keep", OPTION_KEEP, TAKES_RUN, NULL,
	  "let what the command leaves running live on, confined" },
	{ "join", OPTION_JOIN, TAKES_RUN, "CELL", "run in a live cell and not in a new one" },
	{ "quiet", 'q', TAKES_RUN, NULL, "do not report denials" },
	{ "config", OPTION_CONFIG, TAKES_CONFIG, "DIR",
	  "check a directory laid out like /etc/cordon" },
	{ "json", OPTION_JSON, TAKES_JSON, NULL, "print one JSON object a line" },
	{ "help", 'h', 0, NULL, "print this" },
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

		if (takes(command, i) && known[i].key < OPTION_ALLOW)
			printf("  -%c, %-20s %s\n", known[i].key, form, known[i].help);
		else if (takes(command, i))
			printf("      %-20s %s\n", form, known[i].help);
	}
	printf("\nExample: %s\n", command->example);
}

int usage_error(const struct command *command, const char *template, ...)
{
	__free char *message = NULL;
	va_list values;

	va_start(values, template);
	message = vformat(template, values);
	va_end(values);
	print_line(stderr, "cordon %s: %s", command->name, message);
	print_line(stderr, "usage: cordon %s %s", command->name, command->synopsis);
	return EXIT_USAGE;
}

static void store(int key, struct arguments *arguments)
{
	struct options *options = &arguments->plan.options;

	switch (key) {
	case 'p':
		vec_push(&options->profiles, optarg);
		break;
	case 'w':
		options->workspace = optarg;
		break;
	case OPTION_LIMIT:
		vec_push(&options->limits, optarg);
		break;
	case OPTION_NAME:
		arguments->plan.name = optarg;
		break;
	case OPTION_KEEP:
		arguments->plan.keep = true;
		break;
	case OPTION_JOIN:
		arguments->join = optarg;
		break;
	case 'q':
		arguments->quiet = true;
		break;
	case OPTION_CONFIG:
		arguments->config = optarg;
		break;
	case OPTION_JSON:
		arguments->json = true;
		break;
	default:
		vec_push(&options->rules, { key - OPTION_ALLOW, optarg });
	}
}

void arguments_parse(const struct command *command, int argc, char **argv,
		     struct arguments *arguments)
{
	struct option options[ARRAY_SIZE(known) + 1] = {}, *option = options;
	char letters[2 * ARRAY_SIZE(known) + 3], *letter = letters;
	int key;

	letter = stpcpy(letter, command->takes & TAKES_RUN ? "+:" : ":");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!takes(command, i))
			continue;
		*option++ = (struct option){ known[i].name, known[i].value != NULL, NULL,
					     known[i].key };
		if (known[i].key < OPTION_ALLOW) {
			*letter++ = (char)known[i].key;
			letter = stpcpy(letter, known[i].value ? ":" : "");
		}
	}

	while ((key = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (key == 'h') {
			print_help(command);
			exit(EXIT_SUCCESS);
		}
		if (key == ':')
			exit(usage_error(command, "%s needs a value", argv[optind - 1]));
		if (key == '?' && optopt && optopt < OPTION_ALLOW)
			exit(usage_error(command, "unknown option -%c; see --help", optopt));
		if (key == '?')
			exit(usage_error(command, "unknown option %s; see --help",
					 argv[optind - 1]));
		store(key, arguments);
	}

	arguments->operands = argv + optind;
	arguments->count = argc - optind;
	if (arguments->count < command->min_operands)
		exit(usage_error(command, "something is missing, as in: %s", command->example));
	if (arguments->count > command->max_operands)
		exit(usage_error(command, "unexpected argument \"%s\"",
				 arguments->operands[command->max_operands]));
}
