// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>

#include "audit/advice.h"
#include "audit/denials.h"
#include "cli/common/cli.h"
#include "cli/common/object.h"
#include "cli/common/team.h"
#include "policy/parse/flags.h"
#include "policy/resolve/symlinks.h"
#include "policy/rules/glob.h"

/* The cells around it get the rule too, and their variables have other values. */
static void write_out_variables(struct boundary *boundary, struct rule *rule)
{
	__free typeof(rule->patterns) patterns = rule->patterns;

	rule->patterns = (typeof(patterns)){};
	vec_for_each(pattern, &patterns) {
		if (!pattern->variable)
			vec_push(&rule->patterns, *pattern);
		vec_for_each(known, &boundary->values) {
			byte_vec glob = {};

			if (known->variable != pattern->variable)
				continue;
			glob_quote(&glob, known->path);
			bytes_append_string(&glob, pattern->glob);
			vec_push(&rule->patterns,
				 { .glob = arena_keep(&boundary->arena, glob.items) });
		}
	}
}

/* It is read as the cell's own rules were, so a link that the cell planted leads nowhere. */
static struct rule *make_rule(struct boundary *boundary, enum verb verb, const char *flag,
			      bool is_for_team, char **error)
{
	struct rule model = { verb, .layer = MAX_LAYERS, .origin = { "the command line" } }, *rule;
	bool inspects = rules_inspect(&boundary->rules);

	if (boundary_add_flag(boundary, model, flag, error) || symlinks_resolve(boundary, error))
		return NULL;
	rule = &boundary->rules.items[boundary->rules.count - 1];
	if (!is_for_team)
		write_out_variables(boundary, rule);
	if (!right_is_live(rule->right))
		set_error(error, "\"%s\" is settled when a cell starts, and cannot be changed",
			  right_names[rule->right]);
	else if (right_is_proxied(rule->right) && !inspects)
		set_error(
			error,
			"the cell started with no rule on requests, so its programs would not trust the proxy");
	else if (!rule->patterns.count)
		set_error(error, "%s has a variable with no value in that cell", rule->text);
	else
		return rule;
	return NULL;
}

/* If the rule names one thing, and the change has not had the effect that was meant, says why. */
static char *find_obstacle(struct launch *launch, const struct rule *rule, bool undid)
{
	const char *glob = rule->patterns.items->glob;
	__free char *key = NULL, *error = NULL, *advice = NULL;
	struct explanation verdict;
	__free byte_vec path = {};

	bytes_append(&path, "", 0);
	if (rule->patterns.items->variable)
		return NULL;
	if (*glob == '/' && !*glob_fixed_part(glob, &path))
		key = symlinks_final_path(path.items, rule->right != RIGHT_DELETE);
	else if (*glob == '/' || (rule->right > RIGHT_OWN && strpbrk(rule->text, "*?[{")) ||
		 object_key(&launch->boundary, rule->right, rule->text, &key, &error))
		return NULL;
	if (denial_explain(&launch->client, launch->admission.id, rule->right, key, &verdict,
			   &error) ||
	    (verdict.outcome == OUTCOME_ALLOW) == (rule->verb != VERB_DENY))
		return NULL;
	if (rule->verb == VERB_DENY)
		return format("it is still %s%s", verdict.why,
			      undid ? "; revoke it again to deny it" : "");
	if (*path.items && strcmp(path.items, key))
		return format("it leads through a symlink to %s, which is still closed: %s", key,
			      verdict.why);
	advice = advice_text(launch->admission.id, rule->right, key, &verdict);
	return format("it is still closed: %s", advice);
}

static int announce(const struct arguments *arguments, struct launch *launch,
		    const struct rule *rule, const union reply *reply)
{
	bool undid = reply->amended.undid;
	__free char *obstacle = find_obstacle(launch, rule, undid);
	json_object *result = json_object_new_object(), *cells = json_object_new_array();
	__free byte_vec ids = {};

	vec_for_each(id, &reply->amended.cells) {

		bytes_printf(&ids, "%s%" PRIu64, ids.count ? ", " : "", *id);
		json_object_array_add(cells, json_object_new_uint64(*id));
	}
	json_add_text(result, "op", right_names[rule->right]);
	json_add_text(result, "pattern", rule->text);
	json_object_object_add(result, "cells", cells);
	json_add_text(result, "warning", obstacle);
	if (arguments->json) {
		json_print(result);
		return EXIT_SUCCESS;
	}
	print_line(stdout, "%s %s=%s in %s %s",
		   rule->verb != VERB_DENY ? "granted" :
		   undid		   ? "took back" :
					     "denied",
		   right_names[rule->right], rule->text,
		   json_object_array_length(cells) == 1 ? "cell" : "cells", ids.items);
	json_object_put(result);
	fflush(stdout);
	return obstacle ? complain(EXIT_SUCCESS, obstacle) : EXIT_SUCCESS;
}

/* Adds the rule as it reads among the files of @member. */
static int add_member(const struct arguments *arguments, enum verb verb, uint64_t member,
		      struct amend_request *request, struct arena *arena, char **error)
{
	__cleanup(launch_release) struct launch launch = {};
	__free char *id = format("%" PRIu64, member);
	byte_vec encoded = {};
	struct rule *rule;

	if (launch_existing(&launch, REQUEST_DESCRIBE, id, error) ||
	    !(rule = make_rule(&launch.boundary, verb, arguments->operands[1], true, error)))
		return -EINVAL;
	rules_encode(&(rule_vec){ rule, 1 }, &encoded);
	arena_keep(arena, encoded.items);
	vec_push(&request->members, { member, wire_from(&encoded) });
	return 0;
}

static int change(const struct arguments *arguments, const char *reference, enum verb verb)
{
	__cleanup(launch_release) struct launch launch = {};
	__free char *error = NULL, *cell = NULL;
	__cleanup(arena_release) struct arena arena = {};
	struct request request = { REQUEST_AMEND, .amend = {} };
	__free byte_vec encoded = {};
	__free summary_vec members = {};
	union reply reply;
	struct rule *rule;

	if (launch_existing(&launch, REQUEST_DESCRIBE, reference, &error))
		return complain(EXIT_FAILURE, error);
	team_find_members(&launch.client, reference, &members);
	rule = make_rule(&launch.boundary, verb, arguments->operands[1], members.count, &error);
	if (!rule)
		return complain(EXIT_USAGE, error);
	if (arguments->lift)
		rule->verb = VERB_LIFT;
	vec_for_each(member, &members) {
		if (add_member(arguments, verb, member->id, &request.amend, &arena, &error))
			return complain(EXIT_FAILURE, error);
	}

	rules_encode(&(rule_vec){ rule, 1 }, &encoded);
	arena_keep(&arena, request.amend.members.items);
	request.amend.rule = wire_from(&encoded);
	request.cell = cell = format("%" PRIu64, launch.admission.id);
	if (client_call(&launch.client, &request, &reply, &error))
		return complain(EXIT_FAILURE, error);
	return announce(arguments, &launch, rule, &reply);
}

static int grant_in(const struct arguments *arguments, const char *cell)
{
	return change(arguments, cell, VERB_GRANT);
}

static int revoke_in(const struct arguments *arguments, const char *cell)
{
	return change(arguments, cell, VERB_DENY);
}

static int grant(struct arguments *arguments)
{
	return team_for_each_client(arguments, grant_in);
}

static int revoke_rule(struct arguments *arguments)
{
	return team_for_each_client(arguments, revoke_in);
}

const struct command grant_command = {
	.name = "grant",
	.synopsis = "[OPTION]... CELL RIGHT=RULE",
	.summary = "Let a running cell do more",
	.details =
		"The cells around it that you may change get it too, and those within it do not.\n"
		"A deny still wins, unless you add --lift. A relative path is in the cell's workspace.\n"
		"A binding's name means all its cells, and those that it gets later.\n",
	.example = "cordon grant build read=/srv/data",
	.takes = TAKES_LIFT | TAKES_JSON,
	.min_operands = 2,
	.max_operands = 2,
	.run = grant,
};

const struct command revoke_command = {
	.name = "revoke",
	.synopsis = "[--json] CELL RIGHT=RULE",
	.summary = "Take back a grant, or deny a running cell something",
	.details = "If just this was granted, that is undone. Otherwise it becomes a deny.\n"
		   "Files that are open stay open. A binding's name means all its cells.\n",
	.example = "cordon revoke build read=/srv/data",
	.takes = TAKES_JSON,
	.min_operands = 2,
	.max_operands = 2,
	.run = revoke_rule,
};
