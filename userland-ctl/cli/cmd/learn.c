// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "audit/describe.h"
#include "audit/event.h"
#include "base/files.h"
#include "base/privilege.h"
#include "cli/cmd/run.h"
#include "cli/feed.h"
#include "cli/learned.h"
#include "cli/outfile.h"
#include "config/load.h"
#include "policy/profile/named_rights.h"
#include "policy/profile/network.h"
#include "policy/request/rule.h"

#define SECRETS		 "secrets"
#define MAX_DENIAL_NOTES 8

struct lesson {
	struct feed feed;
	uint64_t cell;
	use_vec uses;
	struct learned_profile learned;
	uint64_t lost;
	bool ran;
	size_t unnoted;
	struct arena arena;
};

static void lesson_release(struct lesson *lesson)
{
	feed_release(&lesson->feed);
	free(lesson->uses.items);
	free(lesson->learned.suggestions.items);
	free(lesson->learned.notes.items);
	arena_release(&lesson->arena);
}

static void note(struct lesson *lesson, char *text)
{
	vec_push(&lesson->learned.notes, arena_keep(&lesson->arena, text));
}

static void note_denial(struct lesson *lesson, json_object *event)
{
	__free char *text = format("Still denied: %s %s (%s)", event_text(event, "op"),
				   event_text(event, "object"), event_text(event, "reason"));

	vec_for_each(known, &lesson->learned.notes) {
		if (!strcmp(*known, text))
			return;
	}
	if (lesson->learned.notes.count < MAX_DENIAL_NOTES)
		note(lesson, take(text));
	else
		lesson->unnoted++;
}

static void note_use(struct lesson *lesson, json_object *event)
{
	__free char *object = event_object(event), *key = NULL, *error = NULL;
	const char *path = object;
	enum right right;

	if (!strcmp(event_text(event, "op"), describe_op(CORDON_OP_TOOL))) {
		if (!named_right_key(RIGHT_TOOLS, object, &key, &error))
			vec_push(&lesson->uses,
				 { RIGHT_TOOLS, arena_keep(&lesson->arena, take(key)) });
		return;
	}
	if (!strcmp(event_text(event, "op"), describe_op(CORDON_OP_REQUEST))) {
		if (!request_key_from_text(object, &key, &error))
			vec_push(&lesson->uses,
				 { RIGHT_REQUESTS, arena_keep(&lesson->arena, take(key)) });
		return;
	}
	if (right_from_name(event_text(event, "op"), &right, &error))
		return;
	if (right == RIGHT_CONNECT || right == RIGHT_LISTEN)
		path = text_after(object, "unix:");
	if (path)
		key = copy_string(strcmp(path, "/") ? path : "");
	if (key || !network_key(object, &key, &error))
		vec_push(&lesson->uses, { right, arena_keep(&lesson->arena, take(key)) });
}

static void take_event(struct feed *feed, struct wire line)
{
	struct lesson *lesson = (struct lesson *)feed;
	json_object *event = event_parse(line);
	uint64_t judge = event_number(event, "refused_by") ?: event_number(event, "cell");

	lesson->ran |=
		strcmp(event_text(event, "op"), "start") && strcmp(event_text(event, "op"), "end");
	if (!strcmp(event_text(event, "op"), "lost"))
		lesson->lost += event_number(event, "count");
	else if (!strcmp(event_text(event, "verdict"), "deny") &&
		 !json_object_object_get(event, "quiet"))
		note_denial(lesson, event);
	else if (!strcmp(event_text(event, "verdict"), "would-deny") && judge == lesson->cell)
		note_use(lesson, event);
	json_object_put(event);
}

static bool is_same_file(const char *one, const char *other)
{
	struct stat first, second;

	return !stat(one, &first) && !stat(other, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* Whatever it starts from, neither the run nor the learned profile gets at the user's keys. */
static int choose_profiles(struct arguments *arguments, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	struct options *options = &arguments->plan.options;
	__cleanup(boundary_release) struct boundary with_secrets = {};
	int ret;

	if (!options->profiles.count)
		vec_push(&options->profiles, DEFAULT_PROFILE);
	options->nested = confinement() > 0;
	ret = boundary_load(&boundary, options, error);
	vec_for_each(rule, &boundary.rules) {
		if (rule->origin.line && strchr(rule->origin.file, '.') &&
		    is_same_file(rule->origin.file, arguments->output))
			ret = -EEXIST;
	}
	vec_for_each(profile, &options->profiles) {
		if (is_same_file(*profile, arguments->output))
			ret = -EEXIST;
	}
	if (ret == -EEXIST)
		return fail(error, EEXIST,
			    "the draft would extend %s, and so cannot take its place",
			    arguments->output);
	/* A profile is read once, so if this adds nothing it is there already. */
	vec_push(&options->profiles, SECRETS);
	ret = ret ?: boundary_load(&with_secrets, options, error);
	options->profiles.count -= with_secrets.rules.count == boundary.rules.count;
	return ret;
}

/* What inspect would say of the learned profile. Loading it also shows that it is sound. */
static int add_warnings(struct lesson *lesson, const struct boundary *learned, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	struct options options = { .workspace = variable_path(&learned->values, VARIABLE_WORKSPACE),
				   .nested = lesson->learned.options->nested };
	__free warning_vec warnings = {};
	__free byte_vec text = {};
	int ret;

	learned_write(&lesson->learned, &text);
	options.workspace = *options.workspace ? options.workspace : "/";
	vec_push(&options.profiles, text.items);
	ret = boundary_load(&boundary, &options, error);
	options_release(&options);
	if (!ret)
		hazards_warn(&boundary, &warnings);
	vec_for_each(warning, &warnings)
		note(lesson, format("Warning: %s", warning->text));
	return ret;
}

static int conclude(struct lesson *lesson, struct launch *launch, byte_vec *text, char **error)
{
	__free char *id = format("%" PRIu64, launch->admission.id), *flaw = NULL;
	int ret;

	lesson->cell = launch->admission.id;
	lesson->feed.cell = id;
	ret = feed_read(&lesson->feed, error);
	lesson->feed.cell = NULL;
	if (ret)
		return ret;
	generalize_uses(&launch->boundary, &lesson->uses, &lesson->learned.suggestions);
	if (lesson->unnoted)
		note(lesson, format("More was denied; see cordon audit --denied --cell %s", id));
	if (lesson->lost || lesson->feed.warned)
		note(lesson,
		     copy_string(
			     "Warning: some events were not stored, so this may lack rules. Learn again, starting from it."));
	if (add_warnings(lesson, &launch->boundary, &flaw))
		note(lesson, format("Warning: this does not load as it is: %s", flaw));
	learned_write(&lesson->learned, text);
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

static int learn(struct arguments *arguments)
{
	__cleanup(lesson_release) struct lesson lesson = {
		{ CURSOR_AT_END, .on_line = take_event },
		.learned = { &arguments->plan.options, arguments->operands[0] },
	};
	__cleanup(outfile_release) struct outfile output = { -1 };
	__cleanup(launch_release) struct launch launch = {};
	__free byte_vec text = {};
	__free char *error = NULL;
	int status;

	if (!arguments->output)
		return usage_error(&learn_command, "say where the profile is to go, with -o FILE");
	if (choose_profiles(arguments, &error) ||
	    outfile_open(&output, arguments->output, &error) || feed_read(&lesson.feed, &error))
		return complain(EXIT_NOT_CONFINED, error);
	client_release(&lesson.feed.client);

	arguments->plan.options.mode = MODE_LEARN;
	status = run_in_cell(&launch, arguments);
	if (!launch.admission.id)
		return status;
	if (status)
		note(&lesson,
		     format("The command exited with %d, so it may not have done all that it needs to.",
			    status));
	if (conclude(&lesson, &launch, &text, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (status && !lesson.ran)
		return complain(status, "the command did not run, so nothing was written");
	if (outfile_write(&output, &text, &error))
		return complain(EXIT_NOT_CONFINED, error);
	if (!arguments->quiet)
		summarise(&lesson.learned, arguments->output);
	return status;
}

const struct command learn_command = {
	.name = "learn",
	.synopsis = "[OPTION]... -o FILE -- COMMAND...",
	.summary = "Run a command that you trust, and draft a profile from what it uses",
	.details =
		"What no rule covers is allowed and noted. Denies stay in force, in the run and in the\n"
		"draft. Exits as \"run\" does.\n",
	.example = "cordon learn -p base -o build.json -- make",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_OUTPUT | TAKES_COMMAND,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = learn,
};
