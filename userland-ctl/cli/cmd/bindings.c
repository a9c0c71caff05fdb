// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/param.h>

#include "cli/common/cli.h"
#include "cli/common/survey.h"

#define HASH_SHOWN 12

static bool has_drift(const struct survey *survey, const char *name)
{
	return vec_find(finding, &survey->findings,
			finding_is_drift(finding, survey) &&
				(!name || !strcmp(finding->binding, name))) ||
	       vec_find(stray, &survey->strays, !name || !strcmp(stray->binding, name));
}

static const char *state_of(const struct binding_summary *binding)
{
	return binding->is_removed ? "removed" : binding->dry_run ? "dry run" : "enforcing";
}

static void print_one_json(const struct survey *survey, const struct binding_summary *binding,
			   bool is_loaded)
{
	json_object *result = json_object_new_object();

	json_add_text(result, "name", *binding->name ? binding->name : NULL);
	json_add_text(result, "state", is_loaded ? state_of(binding) : "not loaded");
	json_add_text(result, "hash", is_loaded && *binding->hash ? binding->hash : NULL);
	json_add_number(result, "processes", binding->processes);
	json_add_bool(result, "frozen", binding->is_frozen);
	survey_add_json(result, survey, binding->name, "drift", "unconfined");
	if (survey->revert_in)
		json_add_number(result, "revert_in_ms", survey->revert_in);
	json_print(result);
}

static void print_json(const struct survey *survey)
{
	__free string_vec shown = {};

	vec_for_each(binding, &survey->bindings) {
		print_one_json(survey, binding, true);
		vec_push(&shown, binding->name);
	}
	vec_for_each(finding, &survey->findings) {
		if (!strings_have(&shown, finding->binding))
			print_one_json(survey, &(struct binding_summary){ finding->binding },
				       false);
		vec_push(&shown, finding->binding);
	}
}

static void print_table(const struct survey *survey)
{
	__free char *left = duration_text(survey->revert_in);
	int width = strlen("BINDING");

	vec_for_each(binding, &survey->bindings)
		width = MAX(width, (int)strlen(binding->name));
	printf("%-*s  %-*s  %5s  STATE\n", width, "BINDING", HASH_SHOWN, "HASH", "PROCS");
	vec_for_each(binding, &survey->bindings)
		print_line(stdout, "%-*s  %-*.*s  %5" PRIu64 "  %s%s%s", width, binding->name,
			   HASH_SHOWN, HASH_SHOWN, *binding->hash ? binding->hash : "-",
			   binding->processes, state_of(binding),
			   binding->is_frozen ? ", frozen" : "",
			   has_drift(survey, binding->name) ? ", with drift" : "");
	vec_for_each(finding, &survey->findings) {
		__free char *text = finding_text(finding);

		print_line(stdout, "%s: %s",
			   finding_is_drift(finding, survey) ? "drift" : "warning", text);
	}
	survey_print_strays(survey, "not confined:", SIZE_MAX);
	if (survey->revert_in)
		printf("the last reload is taken back in %s, unless \"cordon reload --confirm\" comes first\n",
		       left);
}

static int bindings(struct arguments *arguments)
{
	__cleanup(client_release) struct client client = {};
	__free char *error = NULL;
	union reply reply;

	if (client_call(&client, &(struct request){ REQUEST_BINDINGS }, &reply, &error))
		return complain(EXIT_FAILURE, error);
	(arguments->json ? print_json : print_table)(&reply.survey);
	fflush(stdout);
	return *reply.survey.problem ? complain(EXIT_SUCCESS, reply.survey.problem) : EXIT_SUCCESS;
}

const struct command bindings_command = {
	.name = "bindings",
	.synopsis = "[--json]",
	.summary = "List the bindings in force, and how they differ from the files (root only)",
	.details =
		"\"cordon doctor\" fails on any such drift, and on a process that matches and is not confined.\n",
	.example = "sudo cordon bindings",
	.takes = TAKES_JSON,
	.run = bindings,
};
