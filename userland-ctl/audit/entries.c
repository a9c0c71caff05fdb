// SPDX-License-Identifier: GPL-2.0
#include "audit/entries.h"

#include "audit/describe.h"
#include "audit/hint.h"
#include "base/files.h"
#include "base/text.h"
#include "policy/rules/entries.h"
#include "policy/rules/glob.h"

#define MAX_RULES_SHOWN 8

static void append_then(byte_vec *out, const rule_vec *rules, uint8_t fired)
{
	size_t count = 0;

	vec_for_each(rule, rules) {
		if (rule_is_then(rule) && fired >> rule->entry & 1 && count++ < MAX_RULES_SHOWN)
			bytes_printf(out, "%s %s %s %s", count > 1 ? "," : "",
				     rule->verb == VERB_THEN_DENY ? "denies" : "asks for",
				     right_names[rule->right], rule->text);
	}
	bytes_append_string(out, count > MAX_RULES_SHOWN ? ", and more" : "");
}

char *describe_tightening(const rule_vec *rules, const struct denial *event)
{
	uint8_t fired = event->number;
	const struct rule *trigger =
		fired ? entry_rule(rules, VERB_TRIGGER, __builtin_ctz(fired)) : NULL;
	__free char *object = describe_object(event),
		    *place = trigger ? origin_text(&trigger->origin) : NULL;
	byte_vec text = {};

	bytes_printf(&text, "after %s %s, the cell", describe_op(trigger_op(event)), object);
	append_then(&text, rules, fired);
	if (trigger)
		bytes_printf(&text, " (%s%s%s)", place, trigger->reason ? ": " : "",
			     trigger->reason ?: "");
	return text.items;
}

static const char *beneath(const struct boundary *boundary, enum variable variable,
			   const char *path)
{
	const char *top = variable_path(&boundary->values, variable);

	return top ? path_beneath(path, top) : NULL;
}

/* pip and uv unpack a package under another name each time. */
static void append_lasting_path(byte_vec *out, const struct boundary *parent, const char *directory)
{
	const char *rest = beneath(parent, VARIABLE_TMP, directory);
	__free char *path = copy_string(directory);
	char *suffix = strrchr(basename(path), '_');

	if (rest && strstr(rest, "/pip-") && suffix) {
		*suffix = '\0';
		bytes_append_string(out, "${TMP}/**/pip-*/");
		glob_quote(out, basename(path));
		bytes_append_string(out, "_????????????????????????????????");
	} else if (strstr(path, "/sdists-v") && text_ends_with(path, "/src")) {
		*strrchr(path, '/') = '\0';
		*strrchr(path, '/') = '\0';
		glob_quote(out, path);
		bytes_append_string(out, "/*/src");
	} else {
		bytes_append_string(out, rest ? "${TMP}" : "");
		glob_quote(out, rest ?: path);
	}
}

static char *opening_flag(const struct program_run *run, enum right right, const char *rule)
{
	const char *command = program_command(&run->parent->rules, run->entry);
	__free byte_vec text = {}, workdir = {};

	append_lasting_path(&workdir, run->parent, run->directory);
	bytes_append_string(&text, "{\"programs\":[{\"workdir\":");
	text_append_json(&text, workdir.items ?: "/");
	if (strcmp(command, "*")) {
		bytes_append_string(&text, ",\"command\":");
		text_append_json(&text, command);
	}
	bytes_append_string(&text, ",\"profile\":");
	text_append_json(&text, run->profile);
	bytes_printf(&text, ",\"allow\":{\"%s\":[", right_names[right]);
	text_append_json(&text, rule);
	bytes_append_string(&text, "]}}]}");
	return text_shell_word(text.items);
}

char *describe_program_denial(const struct program_run *run, const struct denial *denial,
			      const struct rule *rule, bool is_by_outer_cell)
{
	const char *rest = beneath(run->parent, VARIABLE_WORKSPACE, run->directory);
	const char *place = rest && *rest ? rest + 1 : run->directory;
	__free char *why = NULL, *needed = NULL, *flag = NULL, *pair = NULL, *word = NULL;
	enum right right;

	if (denial->cause != CORDON_BY_RULE || !op_has_right(denial->op))
		return format("started in %s: %s", place, describe_cause(denial->cause));
	if (rule) {
		why = describe_decision((struct decision){ OUTCOME_DENY, rule });
		return format("started in %s: %s", place, why);
	}
	right = op_right(denial->op);
	needed =
		hint_rule(variable_path(&run->parent->values, VARIABLE_TMP), right, denial->object);
	flag = opening_flag(run, right, needed);
	if (!is_by_outer_cell)
		return format(
			"started in %s: \"%s\" does not allow it; to allow it there alone, add -p %s",
			place, run->profile, flag);
	pair = format("%s=%s", right_names[right], needed);
	word = text_shell_word(pair);
	return format(
		"started in %s: no rule allows it; to allow it to the cell and to that program, add --allow %s -p %s",
		place, word, flag);
}
