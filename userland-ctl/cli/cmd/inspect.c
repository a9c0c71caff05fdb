// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "cli/common/cli.h"
#include "cli/common/outfile.h"
#include "cli/inspect/fact_sheet.h"
#include "policy/rules/flatten.h"

#define PATTERN_COLUMN 44

static const char *branch(bool last)
{
	return last ? "└─" : "├─";
}

static bool has_rule(const struct rule *from, const rule_vec *rules, enum verb verb,
		     enum right first, enum right last)
{
	for (; from < rules->items + rules->count; from++) {
		if (from->verb == verb && from->right >= first && from->right <= last)
			return true;
	}
	return false;
}

static const char *heading(enum verb verb, enum right right)
{
	if (verb != VERB_PROGRAM)
		return right_names[right];
	return right == RIGHT_LIST ? "workdir" : "command";
}

static void print_right(const rule_vec *rules, enum verb verb, enum right right)
{
	bool last_right = !has_rule(rules->items, rules, verb, right + 1, RIGHT_COUNT);

	if (has_rule(rules->items, rules, verb, right, right))
		print_line(stdout, "│  %s %s", branch(last_right), heading(verb, right));
	vec_for_each(rule, rules) {
		__free char *pattern = NULL, *place = NULL;

		if (rule->verb != verb || rule->right != right)
			continue;
		pattern = fact_sheet_pattern(rule);
		place = origin_text(&rule->origin);
		print_line(stdout, "│  %s  %s %-*s  %s%s%s", last_right ? " " : "│",
			   branch(!has_rule(rule + 1, rules, verb, right, right)), PATTERN_COLUMN,
			   pattern, place, rule->reason ? ": " : "", rule->reason ?: "");
	}
}

static void print_facts(const struct fact_sheet *sheet)
{
	const struct fact *end = sheet->facts.items + sheet->facts.count;

	vec_for_each(fact, &sheet->facts) {
		bool last_group = !strcmp(fact->group, end[-1].group);

		if (fact == sheet->facts.items || strcmp(fact->group, fact[-1].group))
			print_line(stdout, "%s %s", branch(last_group), fact->group);
		print_line(stdout, "%s  %s %-13s %s", last_group ? " " : "│",
			   branch(fact + 1 == end || strcmp(fact->group, fact[1].group)),
			   fact->name, fact->value);
	}
}

static void print_tree(const struct fact_sheet *sheet)
{
	const rule_vec *rules = &sheet->boundary.rules;

	print_line(stdout, "%s  (hash %s)", sheet->boundary.name, sheet->hash.hex);
	for (size_t i = 0; i < ARRAY_SIZE(shown_verbs); i++) {
		if (has_rule(rules->items, rules, shown_verbs[i], 0, RIGHT_COUNT))
			print_line(stdout, "%s %s", branch(false), verb_names[shown_verbs[i]]);
		for (enum right right = 0; right < RIGHT_COUNT; right++)
			print_right(rules, shown_verbs[i], right);
	}
	print_facts(sheet);
}

static json_object *rule_as_json(const struct rule *rule)
{
	json_object *result = json_object_new_object(), *exceptions = json_object_new_array();
	__free char *place = origin_text(&rule->origin);

	vec_for_each(exception, &rule->exceptions) {
		__free char *valid = text_valid(*exception);

		json_object_array_add(exceptions, json_object_new_string(valid));
	}
	json_add_text(result, "verb", verb_names[rule->verb]);
	if (rule_is_of_entry(rule))
		json_add_number(result, "entry", rule->entry + 1);
	json_add_text(result, "op", right_names[rule->right]);
	json_add_text(result, "pattern", rule->text);
	json_object_object_add(result, "except", exceptions);
	if (rule->qualifier)
		json_object_object_add(result, qualifiers[rule->qualifier].key,
				       json_tokener_parse(qualifiers[rule->qualifier].value));
	json_add_text(result, "rule", place);
	if (rule->masks)
		json_object_object_add(result, "mask", json_object_new_boolean(true));
	json_add_text(result, "reason", rule->reason);
	return result;
}

static void print_json(const struct fact_sheet *sheet)
{
	json_object *result = json_object_new_object(), *list;

	json_add_text(result, "profile", sheet->boundary.name);
	json_add_text(result, "hash", sheet->hash.hex);
	json_object_object_add(result, "rules", list = json_object_new_array());
	vec_for_each(rule, &sheet->boundary.rules) {
		if (rule->verb != VERB_OTHERWISE)
			json_object_array_add(list, rule_as_json(rule));
	}
	vec_for_each(fact, &sheet->facts) {
		json_object *group = json_object_object_get(result, fact->group);

		if (!group)
			json_object_object_add(result, fact->group,
					       group = json_object_new_object());
		json_add_text(group, fact->name, fact->value);
	}
	json_object_object_add(result, "warnings", list = json_object_new_array());
	vec_for_each(warning, &sheet->warnings) {
		json_object *item = json_object_new_object();

		json_add_text(item, "kind", warning->kind);
		json_add_text(item, "text", warning->text);
		json_add_text(item, "rule", warning->rule);
		json_object_array_add(list, item);
	}
	json_print(result);
}

static int print_flat(const struct boundary *boundary, char **error)
{
	__free byte_vec text = {};

	vec_for_each(rule, &boundary->rules) {
		if (rule_is_written(rule) && !text_is_valid(rule->text))
			return fail(error, EILSEQ,
				    "\"%s\" is not UTF-8, so no profile can say it; use a wildcard",
				    rule->text);
	}
	flatten_rules(&boundary->rules, &text);
	flatten_settings(boundary, &text);
	fputs(text.items, stdout);
	return 0;
}

static int write_page(const struct fact_sheet *sheet, const char *file, char **error)
{
	__cleanup(outfile_release) struct outfile output = { -1 };
	__free byte_vec page = {};

	fact_sheet_write_page(sheet, &page);
	return outfile_open(&output, file, error) ?: outfile_write(&output, &page, error);
}

static int inspect(struct arguments *arguments)
{
	__cleanup(fact_sheet_release) struct fact_sheet sheet = {};
	bool prints_tree = !arguments->flatten && !arguments->html && !arguments->json;
	__free char *error = NULL;

	if (arguments->flatten && arguments->json)
		return usage_error(&inspect_command, "give --flatten or --json, not both");
	if (arguments_add_usual_profile(arguments, &error) ||
	    fact_sheet_fill(&sheet, &arguments->plan.options, &error) ||
	    (arguments->html && write_page(&sheet, arguments->html, &error)) ||
	    (arguments->flatten && print_flat(&sheet.boundary, &error)))
		return complain(EXIT_FAILURE, error);
	if (arguments->json) {
		print_json(&sheet);
		return EXIT_SUCCESS;
	}
	if (prints_tree)
		print_tree(&sheet);
	vec_for_each(warning, &sheet.warnings)
		print_line(prints_tree ? stdout : stderr, "warning: %s (%s)", warning->text,
			   warning->rule);
	return EXIT_SUCCESS;
}

const struct command inspect_command = {
	.name = "inspect",
	.synopsis = "[OPTION]...",
	.summary = "Show the whole boundary that these options make, with warnings",
	.details =
		"Needs no daemon. The hash is the SHA-256 of what --flatten prints, and a cell's\n"
		"\"start\" event repeats it.\n",
	.example = "cordon inspect -p ./agent.json --html agent.html",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_NAME | TAKES_VIEW | TAKES_JSON,
	.run = inspect,
};
