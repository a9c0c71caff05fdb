// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "audit/describe.h"
#include "cli/common/cli.h"
#include "config/load.h"
#include "config/program.h"
#include "policy/analyze/compare.h"
#include "policy/parse/template.h"
#include "policy/rules/entries.h"

static const struct options comparing = { .purpose = PURPOSE_COMPARE };

/* A variable with no value here and now will have one elsewhere, so its rules count. */
static void add_missing_values(struct boundary *boundary)
{
	for (enum variable variable = VARIABLE_NONE + 1; variable < VARIABLE_COUNT; variable++) {
		const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE);
		char *synthetic;

		if (variable_path(&boundary->values, variable) || variable == VARIABLE_GIT_FILE)
			continue;
		synthetic = variable == VARIABLE_GIT_DIR ?
				    format("%s/.git", workspace) :
				    format("/${%s}", variable_name(variable));
		vec_push(&boundary->values, { variable, arena_keep(&boundary->arena, synthetic) });
	}
}

static int load(const struct arguments *arguments, const char *profile, struct boundary *boundary,
		char **error)
{
	struct options options = comparing;
	int ret;

	options.profiles = (string_vec){ &profile, 1, 1 };
	options.workspace = arguments->plan.options.workspace;
	ret = boundary_load(boundary, &options, error);
	if (!ret)
		add_missing_values(boundary);
	return ret;
}

static void print_excess(const struct arguments *arguments, const char *op, const char *example,
			 const char *rule, const char *why)
{
	json_object *result;

	if (!arguments->json) {
		print_line(stdout, "%-8s %s   %s", op, example, why);
		return;
	}
	result = json_object_new_object();
	json_add_text(result, "op", op);
	json_add_text(result, "example", example);
	json_add_text(result, "rule", rule);
	json_add_text(result, "why", why);
	json_print(result);
}

static const char *how_granted(const struct rule *rule)
{
	if (!rule || rule->verb == VERB_ALLOW)
		return rule && rule->right == RIGHT_OWN ? "allowed for the cell's own" : "allowed";
	if (rule->right == RIGHT_COMMANDS)
		return rule_denies(rule) ? "no longer denied" : "no longer asked for";
	if (rule->verb == VERB_REVIEW)
		return "held for review";
	if (rule->masks)
		return "masked";
	return rule->qualifier == UNLESS_KNOWN ? "allowed for known bytes" : "asked for";
}

/* A synthetic address reads better without the slash that made it a path. */
static const char *shown(const char *key)
{
	return text_after(key, "/${") ? key + 1 : key;
}

/* @directory is where a program starts that has these rights, or NULL. */
static size_t print_rights(const struct arguments *arguments, const struct boundary *first,
			   const struct comparison *comparison, const char *directory)
{
	vec_for_each(excess, &comparison->excesses) {
		const struct rule *rule = excess->granted_by;
		__free char *key = describe_key(excess->right, excess->key);
		__free char *place = rule ? origin_text(&rule->origin) : NULL;
		__free char *why = format("%s by %s: %s", how_granted(rule), place ?: "?",
					  rule ? rule->text : "?");

		for (uint32_t fired = excess->fired; fired; fired &= fired - 1) {
			const struct rule *trigger =
				entry_rule(&first->rules, VERB_TRIGGER, __builtin_ctz(fired));

			set_error(&why, "%s, after %s %s", why, right_names[trigger->right],
				  trigger->text);
		}
		if (directory)
			set_error(&why, "%s, for a program that starts in %s", why,
				  *directory ? shown(directory) : "/");
		print_excess(arguments, right_names[excess->right], shown(key), place, why);
	}
	if (comparison->more)
		complain(EXIT_FAILURE, "there may be more than these");
	return comparison->excesses.count;
}

static bool is_wider(const uint64_t *had, const uint64_t *has, enum limit limit)
{
	if (limit == LIMIT_SPEND_PERIOD)
		return had[LIMIT_SPEND] != UNLIMITED && has[limit] < had[limit];
	return has[limit] > had[limit];
}

static size_t print_limits(const struct arguments *arguments, const struct boundary *first,
			   const struct boundary *second)
{
	size_t count = 0;

	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		__free char *had = limit_text(limit, first->limits[limit]);
		__free char *has = limit_text(limit, second->limits[limit]);
		__free char *example = format("%s=%s", limit_names[limit], has);
		__free char *why = format("%s has %s", first->name, had);

		if (is_wider(first->limits, second->limits, limit)) {
			print_excess(arguments, "limit", example, NULL, why);
			count++;
		}
	}
	return count;
}

static bool has_host(const credential_vec *credentials, const char *name, const char *host)
{
	vec_for_each(credential, credentials) {
		for (size_t i = 0; !strcmp(credential->name, name) && i < credential->hosts.count;
		     i++) {
			if (!strcmp(credential->hosts.items[i], host))
				return true;
		}
	}
	return false;
}

static size_t print_credentials(const struct arguments *arguments, const struct boundary *first,
				const struct boundary *second)
{
	__free char *why = format("%s does not send it there", first->name);
	size_t count = 0;

	if (second->logins.count && !first->logins.count) {
		print_excess(arguments, "logins", *second->logins.items, NULL, why);
		count++;
	}
	vec_for_each(credential, &second->credentials) {
		vec_for_each(host, &credential->hosts) {
			__free char *example = format("%s=%s", credential->name, *host);

			if (!has_host(&first->credentials, credential->name, *host)) {
				print_excess(arguments, "credential", example, NULL, why);
				count++;
			}
		}
	}
	return count;
}

/* The boundaries of the programs' cells that one exec enters. */
struct entered {
	struct boundary boundaries[CORDON_MAX_PROGRAMS];
	size_t count;
};

static void entered_release(struct entered *entered)
{
	while (entered->count)
		boundary_release(&entered->boundaries[--entered->count]);
}

static int enter(struct entered *entered, const struct boundary *parent, uint32_t matched,
		 const char *directory, char **error)
{
	for (uint32_t left = programs_applying(&parent->rules, matched); left; left &= left - 1) {
		const struct rule *head =
			entry_rule(&parent->rules, VERB_PROGRAM, __builtin_ctz(left));
		struct boundary *boundary = &entered->boundaries[entered->count++];
		int ret = program_load(boundary, parent, head, comparing, NULL, error);

		if (ret)
			return ret;
		boundary_add_value(boundary, VARIABLE_PROGRAM_DIR, directory);
		add_missing_values(boundary);
	}
	return 0;
}

/* Returns the number of excesses of an exec that matches in this way. */
static int compare_exec(const struct arguments *arguments, const struct boundary *first,
			const struct boundary *second, struct program_match exec, char **error)
{
	__cleanup(entered_release) struct entered had = {}, has = {};
	const struct boundary *conjuncts[1 + CORDON_MAX_PROGRAMS] = { second };
	int ret = enter(&had, first, exec.entries[0], exec.key, error) ?:
			  enter(&has, second, exec.entries[1], exec.key, error);

	for (size_t i = 0; i < has.count; i++)
		conjuncts[1 + i] = &has.boundaries[i];
	for (size_t i = 0; ret >= 0 && i < had.count; i++) {
		__cleanup(comparison_release) struct comparison comparison = {}, quick = {};

		/* Mostly the programs' own profiles settle it, and they are far smaller. */
		if (has.count &&
		    !compare_rules(&had.boundaries[i], conjuncts + 1, has.count, &quick,
				   &ignored_error) &&
		    !quick.excesses.count)
			continue;
		if (compare_rules(&had.boundaries[i], conjuncts, 1 + has.count, &comparison, error))
			return -E2BIG;
		ret += (int)print_rights(arguments, first, &comparison, exec.key);
	}
	return ret;
}

static int compare_programs(const struct arguments *arguments, const struct boundary *first,
			    const struct boundary *second, const struct comparison *comparison,
			    char **error)
{
	__free program_match_vec done = {};
	int count = 0;

	vec_for_each(directory, &comparison->directories) {
		vec_for_each(command, &comparison->commands) {
			struct program_match exec = { { directory->entries[0] & command->entries[0],
							directory->entries[1] &
								command->entries[1] },
						      directory->key };
			int ret;

			if (!exec.entries[0] ||
			    vec_find(known, &done,
				     !memcmp(known->entries, exec.entries, sizeof(exec.entries))))
				continue;
			vec_push(&done, exec);
			ret = compare_exec(arguments, first, second, exec, error);
			if (ret < 0)
				return ret;
			count += ret;
		}
	}
	return count;
}

static int diff(struct arguments *arguments)
{
	__cleanup(boundary_release) struct boundary first = {}, second = {};
	__cleanup(comparison_release) struct comparison comparison = {};
	__free char *error = NULL;
	size_t count;
	int ret;

	if (load(arguments, arguments->operands[0], &first, &error) ||
	    load(arguments, arguments->operands[1], &second, &error) ||
	    compare_rules(&first, &(const struct boundary *){ &second }, 1, &comparison, &error))
		return complain(EXIT_USAGE, error);

	count = print_rights(arguments, &first, &comparison, NULL);
	ret = compare_programs(arguments, &first, &second, &comparison, &error);
	if (ret < 0)
		return complain(EXIT_USAGE, error);
	count += ret;
	count += print_credentials(arguments, &first, &second);
	count += print_limits(arguments, &first, &second);
	if (!count && !arguments->json)
		print_line(stdout, "%s is within %s", second.name, first.name);
	return count > 0;
}

const struct command diff_command = {
	.name = "diff",
	.synopsis = "[OPTION]... A B",
	.summary = "Show what profile B grants beyond profile A, each with an example",
	.details =
		"Needs no daemon. Exits 0 if B is within A, 1 if not, and 2 if it cannot tell.\n",
	.example = "cordon diff workspace ./agent.json",
	.takes = TAKES_WORKSPACE | TAKES_JSON,
	.min_operands = 2,
	.max_operands = 2,
	.run = diff,
};
