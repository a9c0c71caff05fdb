// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "cli/common/cli.h"
#include "cli/common/survey.h"
#include "config/lockout.h"

#define STRAYS_SHOWN 20

static size_t count_in_force(const struct survey *survey)
{
	size_t count = 0;

	vec_for_each(binding, &survey->bindings)
		count += !binding->is_removed;
	return count;
}

static void print_changes(const struct survey *survey)
{
	vec_for_each(finding, &survey->findings) {
		__free char *text = finding_text(finding);

		if (finding->kind < FINDING_FLAW)
			print_line(stdout, "%s", text);
	}
}

static void warn(const struct survey *survey)
{
	vec_for_each(finding, &survey->findings) {
		if (finding->kind >= FINDING_FLAW)
			complain(0, finding->text);
	}
}

static void print_preview(const struct survey *survey)
{
	print_changes(survey);
	survey_print_strays(survey, "would confine", SIZE_MAX);
	if (!survey->strays.count)
		puts("no running process would be newly confined");
}

static void print_outcome(const struct survey *survey)
{
	__free char *left = duration_text(survey->revert_in + 999);
	size_t count = count_in_force(survey);

	print_changes(survey);
	survey_print_strays(survey, "confined", STRAYS_SHOWN);
	vec_for_each(binding, &survey->bindings) {
		if (binding->is_removed)
			print_line(stdout,
				   "%" PRIu64 " %s the rules of %s until \"cordon release %s\"",
				   binding->processes,
				   binding->processes == 1 ? "process keeps" : "processes keep",
				   binding->name, binding->name);
	}
	printf("%zu %s in force\n", count, count == 1 ? "binding is" : "bindings are");
	if (survey->revert_in)
		printf("this is taken back in %s; log in anew, and run \"cordon reload --confirm\" to keep it\n",
		       left);
}

static void print_json(const struct survey *survey)
{
	json_object *result = json_object_new_object();

	json_add_number(result, "bindings", count_in_force(survey));
	survey_add_json(result, survey, NULL, "changes", "confined");
	if (survey->revert_in)
		json_add_number(result, "revert_in_ms", survey->revert_in);
	json_print(result);
}

static int confirm(struct client *client, const struct arguments *arguments)
{
	__free char *error = NULL;

	if (arguments->preview || arguments->revert_after)
		return usage_error(&reload_command, "--confirm stands alone");
	if (client_call(client, &(struct request){ REQUEST_CONFIRM }, NULL, &error))
		return complain(EXIT_FAILURE, error);
	return puts(arguments->json ? "{\"confirmed\":true}" : "the reload stays in force") < 0;
}

static int reload(struct arguments *arguments)
{
	struct request request = { REQUEST_RELOAD, .reload = { arguments->preview } };
	uint64_t *patience = &request.reload.revert_after;
	__cleanup(client_release) struct client client = {};
	__free char *error = NULL;
	union reply reply;

	if (arguments->confirm)
		return confirm(&client, arguments);
	if (arguments->revert_after && amount_parse(LIMIT_TIMEOUT, "--revert-after",
						    arguments->revert_after, patience, &error))
		return usage_error(&reload_command, "%s", error);
	if (arguments->revert_after && (!*patience || *patience > MAX_TRIAL_MS))
		return usage_error(&reload_command,
				   "--revert-after takes a time of up to a day, such as 5m");
	if (client_call(&client, &request, &reply, &error))
		return complain(EXIT_FAILURE, error);

	warn(&reply.survey);
	if (*reply.survey.problem && !arguments->preview)
		complain(EXIT_SUCCESS, reply.survey.problem);
	(arguments->json    ? print_json :
	 arguments->preview ? print_preview :
			      print_outcome)(&reply.survey);
	fflush(stdout);
	if (arguments->preview && !*patience &&
	    vec_find(finding, &reply.survey.findings, finding->kind == FINDING_LOCKOUT))
		return complain(EXIT_FAILURE, "this reload would be refused; " LOCKOUT_ADVICE);
	return EXIT_SUCCESS;
}

const struct command reload_command = {
	.name = "reload",
	.synopsis = "[--dry-run] [--revert-after TIME] [--json] | --confirm",
	.summary = "Put the bindings and settings in /etc/cordon into force (root only)",
	.details =
		"Running processes that match are confined at once. A bad file changes nothing.\n"
		"A reload that would confine an administrator, or the way to log in, needs --revert-after.\n",
	.example = "sudo cordon reload --revert-after 5m",
	.takes = TAKES_RELOAD | TAKES_JSON,
	.run = reload,
};
