// SPDX-License-Identifier: GPL-2.0
#include "config/program.h"

#include <errno.h>

#include "base/json.h"
#include "base/text.h"
#include "config/load.h"
#include "policy/compile/judge.h"
#include "policy/resolve/source.h"
#include "policy/rules/entries.h"

static json_object *members_of(const struct rule *head)
{
	__free char *text = format("{%s}", head->reason);

	return json_tokener_parse(text);
}

/* What earlier entries for the same directory allow still holds, so that hints add up. */
static json_object *compose(const rule_vec *rules, const struct rule *head, const char *name)
{
	json_object *parents = must(json_object_new_array());
	uint32_t alike = programs_alike(rules, head);

	json_object_array_add(parents, json_from_text(name));
	vec_for_each(rule, rules) {
		__json json_object *members = NULL;

		if (rule > head || !rule_is_program_head(rule) || !(alike >> rule->entry & 1) ||
		    strcmp(rule->text, head->text) ||
		    strcmp(program_command(rules, rule->entry),
			   program_command(rules, head->entry)))
			continue;
		members = members_of(rule);
		json_object_array_add(
			parents,
			json_build("allow", json_object_get(json_member(members, "allow"))));
	}
	return json_build("extends", parents);
}

static int check_settings(const struct boundary *boundary, char **error)
{
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		if (limit != LIMIT_PROCESSES && boundary->limits[limit] != UNLIMITED)
			return fail(error, EINVAL,
				    "a program's profile cannot have the limit \"%s\"",
				    limit_names[limit]);
	}
	return boundary->credentials.count ?
		       fail(error, EINVAL, "a program's profile cannot have credentials") :
		       0;
}

int program_load(struct boundary *boundary, const struct boundary *parent, const struct rule *head,
		 struct options options, const char *tmp, char **error)
{
	__json json_object *members = members_of(head);
	const char *name = json_member_string(members, "profile");
	__json json_object *profile = compose(&parent->rules, head, name);
	const char *text = json_object_get_string(profile);
	int ret = boundary_load(
		boundary,
		&(struct options){ .profiles = { &text, 1, 1 },
				   .relocations = options.relocations,
				   .workspace = variable_path(&parent->values, VARIABLE_WORKSPACE),
				   .command = options.command,
				   .mode = options.mode == MODE_LEARN ? MODE_DRY_RUN : options.mode,
				   .snapshot = SNAPSHOT_OFF,
				   .purpose = options.purpose,
				   .nested = true,
				   .impersonal = options.impersonal,
				   .config_dir = options.config_dir,
				   .program_tmp = tmp,
				   .whom = options.whom,
				   .uid = options.uid,
				   .home = options.home },
		error);

	boundary->name = boundary_keep(boundary, name);
	/* Nobody wrote that text, so a place in it says nothing. */
	if (ret && text_after(*error, INLINE_PROFILE ":") && strstr(*error, ": "))
		set_error(error, "%s", strstr(*error, ": ") + 2);
	return blame(ret ?: check_settings(boundary, error), head->origin, error);
}

int programs_check(const struct boundary *parent, const struct options *options, char **error)
{
	vec_for_each(rule, &parent->rules) {
		__cleanup(boundary_release) struct boundary boundary = {};
		int ret = rule_is_program_head(rule) ?
				  program_load(&boundary, parent, rule, *options, "/tmp", error) ?:
				  judge_compiled(&boundary, NULL, NULL, error) :
				  0;

		if (ret)
			return ret;
	}
	return 0;
}
