// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/statfs.h>

#include "abi/automaton.h"
#include "abi/filesystems.h"
#include "audit/advice.h"
#include "audit/denials.h"
#include "audit/describe.h"
#include "audit/hint.h"
#include "base/files.h"
#include "base/paths.h"
#include "cli/common/cli.h"
#include "cli/common/condition.h"
#include "cli/common/object.h"
#include "cli/common/team.h"
#include "config/load.h"
#include "policy/compile/judge.h"
#include "policy/resolve/program.h"
#include "policy/rules/named_rights.h"

#define EXIT_ASK 3

/* What the kernel refuses before it looks at any rule. */
static enum cordon_cause refused_anyway(enum right right, const char *key)
{
	bool changes = right == RIGHT_WRITE || right == RIGHT_DELETE;
	__free char *existing = copy_string(key);
	struct stat status;
	struct statfs fs;

	for (int i = 0; right == RIGHT_CAPABILITIES && i < CAPABILITY_COUNT; i++) {
		if (forbidden_capabilities >> i & 1 && !strcmp(key + 1, capability_names[i]))
			return CORDON_ALWAYS;
	}
	if (*key != '/' || key_on_host(key))
		return CORDON_ALLOWED;
	if (strlen(key) >= CORDON_PATH_MAX)
		return CORDON_TOO_LONG;
	if (!lstat(key, &status) &&
	    (S_ISBLK(status.st_mode) || (S_ISCHR(status.st_mode) && right == RIGHT_DELETE)))
		return CORDON_DEVICE;

	while (changes && *existing && !path_beneath(key, "/proc/self")) {
		if (!statfs(existing, &fs))
			return is_kernel_fs(fs.f_type) ? CORDON_KERNEL_FS : CORDON_ALLOWED;
		*strrchr(existing, '/') = '\0';
	}
	return CORDON_ALLOWED;
}

static int print_verdict(const struct arguments *arguments, enum right right, const char *key,
			 struct explanation verdict)
{
	enum cordon_cause cause = refused_anyway(right, key);
	__free char *object = describe_key(right, key);
	json_object *result;

	if (cause)
		verdict = (struct explanation){ OUTCOME_DENY, verdict.cell, "", "",
						describe_cause(cause) };
	if (arguments->json) {
		result = json_object_new_object();
		json_add_text(result, "verdict", outcome_names[verdict.outcome]);
		json_add_text(result, "op", right_names[right]);
		json_add_text(result, "object", object);
		json_add_text(result, "rule", *verdict.rule ? verdict.rule : NULL);
		json_add_text(result, "pattern", *verdict.rule ? verdict.pattern : NULL);
		json_add_text(result, "why", verdict.why);
		if (verdict.cell)
			json_add_number(result, "cell", verdict.cell);
		json_print(result);
	} else {
		print_line(stdout, "%s %s %s: %s", outcome_names[verdict.outcome],
			   right_names[right], object, verdict.why);
	}
	return verdict.outcome == OUTCOME_ASK || verdict.outcome == OUTCOME_REVIEW ?
		       EXIT_ASK :
		       verdict.outcome == OUTCOME_DENY;
}

/* The verdict is the automaton's. The rules only put it into words. */
static int print_compiled(const struct arguments *arguments, const struct boundary *boundary,
			  enum right right, const char *key, uint32_t verdict, uint64_t cell)
{
	const struct rule *met = condition_met(boundary, right, key, verdict);
	struct decision decision = decide(boundary, right, key, NULL);
	__free char *place = NULL, *why = NULL;

	/* These have no one key that the automaton could be run on. */
	if (right > RIGHT_OWN)
		verdict = decision.outcome == OUTCOME_DENY ?
				  0 :
				  CORDON_PROCEED
					  << (decision.outcome == OUTCOME_ASK ? VERDICT_ASK_SHIFT :
										0);
	if (met && met->verb == VERB_REVIEW)
		decision = (struct decision){ OUTCOME_REVIEW, take(met) };
	else if (verdict & right_bit(right) || met)
		decision = (struct decision){ OUTCOME_ALLOW, met ?: decision.rule };
	else if (verdict_attainable(verdict) & right_bit(right))
		decision.outcome = OUTCOME_ASK;
	else if (!verdict_needs_review(verdict) || decision.outcome != OUTCOME_REVIEW)
		decision.outcome = OUTCOME_DENY;

	place = decision.rule ? origin_text(&decision.rule->origin) : NULL;
	why = decision.outcome == OUTCOME_DENY ? hint_refusal(boundary, right, key) :
						 describe_decision(decision);
	if (met)
		set_error(&why, "%s, %s", why,
			  met->right == RIGHT_OWN ? "as the workspace's own" :
						    "since its bytes are no secret");
	return print_verdict(arguments, right, key,
			     (struct explanation){ decision.outcome, cell, place ?: "",
						   place ? decision.rule->text : "", why });
}

static int explain_cell(const struct arguments *arguments, const char *cell, enum right right,
			const char *object)
{
	__cleanup(launch_release) struct launch launch = {};
	__free char *error = NULL, *key = NULL, *why = NULL;
	struct explanation verdict;
	uint32_t compiled;

	if (launch_existing(&launch, REQUEST_DESCRIBE, cell, &error) ||
	    object_key(&launch.boundary, right, object, &key, &error) ||
	    denial_explain(&launch.client, launch.admission.id, right, key, &verdict, &error))
		return complain(EXIT_USAGE, error);
	/* The daemon looks at no file. */
	if (verdict.outcome == OUTCOME_DENY && verdict.cell == launch.admission.id && *key == '/' &&
	    !judge_compiled(&launch.boundary, key, &compiled, &error) &&
	    condition_met(&launch.boundary, right, key, compiled))
		return print_compiled(arguments, &launch.boundary, right, key, compiled,
				      verdict.cell);
	verdict.why = why = advice_text(launch.admission.id, right, key, &verdict);
	return print_verdict(arguments, right, key, verdict);
}

/* For a team, the status is that of the strictest answer. */
static int explain_cells(const struct arguments *arguments, enum right right, const char *object)
{
	__cleanup(client_release) struct client client = {};
	__free summary_vec members = {};
	int strictest = 0;

	if (shapes_a_cell(&arguments->plan))
		return usage_error(&explain_command,
				   "--cell takes a cell as it is, and no option but --json");
	team_find_members(&client, arguments->cell, &members);
	if (!members.count)
		return explain_cell(arguments, arguments->cell, right, object);
	vec_for_each(member, &members) {
		__free char *id = format("%" PRIu64, member->id),
			    *name = text_printable(member->name);
		int status;

		if (!arguments->json)
			printf("%s: ", name);
		fflush(stdout);
		status = explain_cell(arguments, id, right, object);
		if (status == EXIT_USAGE)
			return status;
		strictest = status && strictest != EXIT_FAILURE ? status : strictest;
	}
	return strictest;
}

static int explain_options(const struct arguments *arguments, enum right right, const char *object)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	__free char *error = NULL, *key = NULL;
	uint32_t verdict;

	if (boundary_load(&boundary, &arguments->plan.options, &error))
		return complain(EXIT_USAGE, error);
	vec_push(&boundary.values, { VARIABLE_TMP, SOME_TMP });
	if (object_key(&boundary, right, object, &key, &error) ||
	    judge_compiled(&boundary, key, &verdict, &error))
		return complain(EXIT_USAGE, error);
	return print_compiled(arguments, &boundary, right, key, verdict, 0);
}

static int explain(struct arguments *arguments)
{
	__free char *error = NULL, *program = NULL;
	const char *object = arguments->operands[1];
	enum right right;

	if (right_from_name(arguments->operands[0], &right, &error))
		return usage_error(&explain_command, "%s", error);
	if (right == RIGHT_OWN)
		return usage_error(&explain_command,
				   "\"own\" is no access; ask about read or write");
	if (arguments_add_usual_profile(arguments, &error))
		return complain(EXIT_USAGE, error);
	if (right == RIGHT_EXEC)
		program = find_program(object);
	if (program)
		arguments->plan.options.command = object = program;
	return arguments->cell ? explain_cells(arguments, right, object) :
				 explain_options(arguments, right, object);
}

const struct command explain_command = {
	.name = "explain",
	.synopsis = "[OPTION... | --cell CELL] RIGHT OBJECT",
	.summary = "Say whether a cell could do something, and by which rule",
	.details =
		"OBJECT is a path, HOST:PORT, unix:PATH, a tool's, variable's or capability's name,\n"
		"a command line, an image, or METHOD HOST/PATH.\n"
		"With --cell it answers for that running cell and those around it. Without, it\n"
		"answers for these options alone, and needs no daemon.\n"
		"Exits 0 for allow, 1 for deny, 3 for ask or review, and 2 if it cannot tell.\n",
	.example = "cordon explain read ~/.ssh/id_ed25519",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_CELL | TAKES_JSON,
	.min_operands = 2,
	.max_operands = 2,
	.run = explain,
};
