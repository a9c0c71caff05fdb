// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "audit/event.h"
#include "cli/cmd/run.h"
#include "cli/common/outfile.h"
#include "cli/learn/dry_run.h"

struct run {
	struct draft draft;
	uint64_t cell;
	use_vec uses;
	bool began;
};

static void run_release(struct run *run)
{
	draft_release(&run->draft);
	free(run->uses.items);
}

static void take_event(struct feed *feed, struct wire line)
{
	struct run *run = (struct run *)feed;
	json_object *event = event_parse(line);
	uint64_t judge = event_number(event, "refused_by") ?: event_number(event, "cell");

	run->began |= !ONE_OF(event_text(event, "op"), "start", "exit", "end");
	if (!strcmp(event_text(event, "op"), "lost"))
		run->draft.lost += event_number(event, "count");
	else if (!strcmp(event_text(event, "verdict"), "deny") &&
		 !json_object_object_get(event, "quiet"))
		draft_note_denial(&run->draft, event);
	else if (!strcmp(event_text(event, "verdict"), "would-deny") && judge == run->cell)
		draft_note_use(&run->draft, event, &run->uses);
	json_object_put(event);
}

static int conclude(struct run *run, struct launch *launch, byte_vec *text, char **error)
{
	struct draft *draft = &run->draft;
	int ret;

	run->cell = launch->admission.id;
	draft->feed.filter.cell = arena_keep(&draft->arena, format("%" PRIu64, run->cell));
	ret = feed_read(&draft->feed, error);
	if (ret)
		return ret;
	generalize_uses(&launch->boundary, &run->uses, &draft->learned.suggestions);
	draft_conclude(draft, &launch->boundary, text);
	return 0;
}

static void summarise(const struct learned_profile *learned, const char *file)
{
	size_t rules = 0;

	vec_for_each(suggestion, &learned->suggestions)
		rules += !suggestion->hazard;
	print_line(stderr, "cordon: wrote %s, with %zu new %s; review it before use", file, rules,
		   rules == 1 ? "rule" : "rules");
	vec_for_each(suggestion, &learned->suggestions) {
		if (suggestion->hazard)
			print_line(stderr, "  Sensitive, so left out: %s %s (%s)",
				   right_names[suggestion->right], suggestion->text,
				   suggestion->hazard);
	}
	vec_for_each(line, &learned->notes)
		print_line(stderr, "  %s", *line);
}

static int learn_from_run(struct arguments *arguments)
{
	__cleanup(run_release) struct run run = { {
		{ CURSOR_AT_END, .on_line = take_event },
		{ &arguments->plan.options, arguments->operands[0] },
	} };
	__cleanup(outfile_release) struct outfile output = { -1 };
	__cleanup(launch_release) struct launch launch = {};
	struct draft *draft = &run.draft;
	__free byte_vec text = {};
	__free char *error = NULL;
	int status;

	if (draft_choose_profiles(&arguments->plan.options, arguments->output, &error) ||
	    outfile_open(&output, arguments->output, &error) || feed_read(&draft->feed, &error))
		return complain(EXIT_NOT_CONFINED, error);
	client_release(&draft->feed.client);

	arguments->plan.options.mode = MODE_LEARN;
	status = run_in_cell(&launch, arguments);
	if (!launch.admission.id)
		return status;
	if (status)
		draft_note(
			draft,
			format("The command exited with %d, so it may not have done all that it needs to.",
			       status));
	if (conclude(&run, &launch, &text, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (status && !run.began)
		return complain(status, "the command did not run, so nothing was written");
	if (outfile_write(&output, &text, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (!arguments->quiet)
		summarise(&draft->learned, arguments->output);
	return status;
}

static int learn_from_trail(struct arguments *arguments)
{
	__cleanup(draft_release) struct draft draft = {
		{ .directory = arguments->directory },
		{ &arguments->plan.options, arguments->cell },
	};
	__cleanup(outfile_release) struct outfile output = { -1 };
	__free byte_vec text = {};
	__free char *error = NULL;

	if (filter_read(arguments, &draft.feed.filter, &error))
		return usage_error(&learn_command, "%s", error);
	if (dry_run_learn(arguments, &draft, &text, &error) ||
	    outfile_open(&output, arguments->output, &error) ||
	    outfile_write(&output, &text, &error))
		return complain(EXIT_FAILURE, error);
	if (!arguments->quiet)
		summarise(&draft.learned, arguments->output);
	return EXIT_SUCCESS;
}

static int learn(struct arguments *arguments)
{
	bool has_filter =
		arguments->user || arguments->since || arguments->until || arguments->directory;

	if (!arguments->cell && !arguments->count)
		return usage_error(&learn_command, "something is missing, as in: %s",
				   learn_command.example);
	if (!arguments->output)
		return usage_error(&learn_command, "say where the profile is to go, with -o FILE");
	if (arguments->cell &&
	    (arguments->count || arguments->plan.name || arguments->plan.options.workspace))
		return usage_error(
			&learn_command,
			"--cell learns from what has run, and takes no command, -w or --name");
	if (!arguments->cell && has_filter)
		return usage_error(&learn_command,
				   "--user, --since, --until and --directory go with --cell");
	return arguments->cell ? learn_from_trail(arguments) : learn_from_run(arguments);
}

const struct command learn_command = {
	.name = "learn",
	.synopsis = "[OPTION]... -o FILE {-- COMMAND... | --cell CELL}",
	.summary = "Draft a profile from a command that you trust, or from a dry run",
	.details =
		"What no rule covers is allowed and noted. Denies stay in force, in the run and in the\n"
		"draft. Exits as \"run\" does. With --cell it runs nothing, and reads in the trail what\n"
		"a cell or a binding would have been denied.\n",
	.example = "cordon learn -p base -o build.json -- make",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_OUTPUT | TAKES_COMMAND |
		 TAKES_CELL | TAKES_TRAIL,
	.max_operands = ANY_NUMBER,
	.run = learn,
};
