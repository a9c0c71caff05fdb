// SPDX-License-Identifier: GPL-2.0
#include "cli/learn/learned.h"

#include "base/text.h"

#define WIDTH	    100
#define RULE_INDENT "\n      "

static void append_comment(byte_vec *out, const char *before, const char *text)
{
	__free char *printable = text_printable(text);

	bytes_printf(out, "%s// %s", before, printable);
}

/* JSON cannot hold a byte that is not UTF-8, so a wildcard has to stand for it. */
static void append_pattern(byte_vec *out, const char *text, const char *end)
{
	__free char *pattern = format("%s%s", strcmp(text, "/") || !*end ? text : "", end);

	for (char *byte = text_is_valid(pattern) ? "" : pattern; *byte; byte++) {
		if (*byte & 0x80)
			*byte = '?';
	}
	text_append_json(out, pattern);
}

static void append_suggestion(byte_vec *out, const struct suggestion *suggestion)
{
	bytes_append_string(out, suggestion->exact ? "{ \"match\": " : "");
	append_pattern(out, suggestion->text, "");
	if (suggestion->exact) {
		bytes_append_string(out, ", \"except\": [");
		append_pattern(out, suggestion->text, "/*");
		bytes_append_string(out, "] }");
	}
}

/* As many to a line as fit. What is hazardous comes last, as comments. */
static void append_list(byte_vec *out, const suggestion_vec *all, enum right right)
{
	__free byte_vec list = {}, comments = {};
	size_t column = 0, count = 0;
	bool wraps = false;

	vec_for_each(suggestion, all) {
		__free byte_vec item = {};

		if (suggestion->right != right)
			continue;
		append_suggestion(&item, suggestion);
		if (suggestion->hazard) {
			bytes_printf(&comments, RULE_INDENT "// %s,  // sensitive, so left out: %s",
				     item.items, suggestion->hazard);
			continue;
		}
		column += item.count + 2;
		if (count++ && column + strlen(RULE_INDENT) + 10 > WIDTH) {
			bytes_append_string(&list, "," RULE_INDENT);
			column = item.count;
			wraps = true;
		} else if (count > 1) {
			bytes_append_string(&list, ", ");
		}
		bytes_append_string(&list, item.items);
	}
	if (!count && !comments.count)
		return;
	bytes_printf(out, "%s    \"%s\": [", out->items[out->count - 1] == '{' ? "\n" : ",\n",
		     right_names[right]);
	if (!wraps && !comments.count)
		bytes_printf(out, "%s]", list.items);
	else
		bytes_printf(out, "%s%s%s%s\n    ]", count ? RULE_INDENT : "", list.items ?: "",
			     count && comments.count ? "," : "", comments.items ?: "");
}

/* The flags become this profile's own rules, as they were those of one that extends the rest. */
static void append_verb(byte_vec *out, const struct learned_profile *learned, enum verb verb)
{
	__free suggestion_vec all = {};

	vec_for_each(flag, &learned->options->rules) {
		for (enum right right = 0; flag->verb == verb && right < RIGHT_COUNT; right++) {
			const char *rest = text_after(flag->text, right_names[right]);

			if (rest && *rest == '=')
				vec_push(&all, { right, rest + 1 });
		}
	}
	for (size_t i = 0; verb == VERB_ALLOW && i < learned->suggestions.count; i++)
		vec_push(&all, learned->suggestions.items[i]);
	if (!all.count)
		return;
	bytes_printf(out, ",\n  \"%s\": {", verb_names[verb]);
	for (enum right right = 0; right < RIGHT_COUNT; right++)
		append_list(out, &all, right);
	bytes_append_string(out, "\n  }");
}

static void append_parents(byte_vec *out, const string_vec *profiles)
{
	bytes_append_string(out, ",\n  \"extends\": [");
	vec_for_each(profile, profiles) {
		/* A path in a profile starts beside that profile, which may be stored anywhere. */
		bool is_path = strchr(*profile, '/') || strstr(*profile, ".json");
		__free char *path = is_path ? realpath(*profile, NULL) : NULL;

		bytes_append_string(out, profile == profiles->items ? "" : ", ");
		if ((*profile)[strspn(*profile, " \t\r\n")] == '{')
			bytes_printf(out, "%s\n  ", *profile);
		else
			text_append_json(out, path ?: *profile);
	}
	bytes_append_string(out, "]");
}

static void append_limits(byte_vec *out, const string_vec *flags)
{
	size_t count = 0;

	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		const char *value = NULL;

		vec_for_each(flag, flags)
			value = text_after(*flag, limit_names[limit]) ?: value;
		if (value)
			bytes_printf(out, "%s\"%s\": \"%s\"",
				     count++ ? ", " : ",\n  \"limits\": { ", limit_names[limit],
				     value + 1);
	}
	bytes_append_string(out, count ? " }" : "");
}

void learned_write(const struct learned_profile *learned, byte_vec *out)
{
	static const enum verb verbs[] = { VERB_ALLOW, VERB_ASK, VERB_REVIEW, VERB_DENY,
					   VERB_LIFT };
	__free char *description =
		format("Learned from a run of %s. Review it before use.", learned->command);
	__free byte_vec notes = {};

	bytes_append_string(out, "{\n  \"description\": ");
	text_append_json(out, description);
	append_parents(out, &learned->options->profiles);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		append_verb(out, learned, verbs[i]);
	append_limits(out, &learned->options->limits);
	vec_for_each(flag, &learned->options->credentials) {
		__free char *note =
			format("It ran with --credential %s, which is not in here.", *flag);

		append_comment(&notes, "\n  ", note);
	}
	if (learned->options->audit)
		bytes_printf(out, ",\n  \"audit\": \"%s\"", learned->options->audit);
	bytes_append_string(out, notes.items ?: "");
	vec_for_each(note, &learned->notes)
		append_comment(out, "\n  ", *note);
	bytes_append_string(out, "\n}\n");
}
