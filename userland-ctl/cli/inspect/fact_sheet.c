// SPDX-License-Identifier: GPL-2.0
#include "cli/inspect/fact_sheet.h"

#include "config/load.h"
#include "config/program.h"
#include "policy/compile/judge.h"
#include "policy/parse/template.h"

static void add_fact(struct fact_sheet *sheet, const char *group, char *name, char *value)
{
	struct arena *arena = &sheet->boundary.arena;

	vec_push(&sheet->facts, { group, arena_keep(arena, name), arena_keep(arena, value) });
}

static void list_facts(struct fact_sheet *sheet)
{
	const struct boundary *boundary = &sheet->boundary;

	vec_for_each(known, &boundary->values)
		add_fact(sheet, "variables", format("${%s}", variable_name(known->variable)),
			 copy_string(*known->path ? known->path : "/"));
	vec_for_each(setting, &boundary->settings)
		add_fact(sheet, "env", copy_string(setting->name), copy_string(setting->value));
	vec_for_each(credential, &boundary->credentials) {
		byte_vec hosts = {};

		vec_for_each(host, &credential->hosts)
			bytes_printf(&hosts, "%s%s", hosts.count ? ", " : "", *host);
		add_fact(sheet, "credentials", copy_string(credential->name), hosts.items);
	}
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		if (boundary->limits[limit] != UNLIMITED)
			add_fact(sheet, "limits", copy_string(limit_names[limit]),
				 limit_text(limit, boundary->limits[limit]));
	}
	if (boundary->workdir)
		add_fact(sheet, "settings", copy_string("workdir"), copy_string(boundary->workdir));
	add_fact(sheet, "settings", copy_string("otherwise"),
		 copy_string(boundary->otherwise.file ? "ask" : "deny"));
	if (boundary->snapshot.mode)
		add_fact(sheet, "settings", copy_string("snapshot"),
			 copy_string(boundary->snapshot.mode == SNAPSHOT_ON ? "true" : "false"));
	add_fact(sheet, "settings", copy_string("audit"),
		 copy_string(audit_level_names[boundary->audit]));
}

int fact_sheet_fill(struct fact_sheet *sheet, const struct options *options, char **error)
{
	struct boundary *boundary = &sheet->boundary;
	int ret = boundary_load(boundary, options, error)	      ?:
			  judge_compiled(boundary, NULL, NULL, error) ?:
			  programs_check(boundary, options, error);

	if (ret)
		return ret;
	sheet->hash = digest_boundary(digest_rules(&boundary->rules), boundary);
	list_facts(sheet);
	hazards_warn(boundary, &sheet->warnings);
	return 0;
}

void fact_sheet_release(struct fact_sheet *sheet)
{
	boundary_release(&sheet->boundary);
	free(sheet->warnings.items);
	free(sheet->facts.items);
}

char *fact_sheet_pattern(const struct rule *rule)
{
	byte_vec text = {};

	if (rule_is_of_entry(rule))
		bytes_printf(&text, "(%d) ", rule->entry + 1);
	bytes_append_string(&text, rule->text);
	vec_for_each(exception, &rule->exceptions)
		bytes_printf(&text, "%s%s", exception == rule->exceptions.items ? " except " : ", ",
			     *exception);
	if (rule->qualifier)
		bytes_printf(&text, " %s", qualifiers[rule->qualifier].words);
	bytes_append_string(&text, rule->masks ? ", masked" : "");
	return text.items;
}
