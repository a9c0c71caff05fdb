// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/path.h"

#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/parse/template.h"
#include "policy/rules/glob.h"

/* Takes the variable off the front of @text, and leaves the rest in @glob. */
static int split_start(const char *text, enum variable *variable, const char **rest, byte_vec *glob,
		       char **error)
{
	*rest = text;
	*variable = VARIABLE_NONE;

	if (*text == '~') {
		if (text[1] && text[1] != '/')
			return fail(error, EINVAL, "~ must stand alone, as in ~/src");
		*variable = VARIABLE_HOME;
		++*rest;
	} else if (*text == '$' && !text_after(text, "${UID}")) {
		return variable_parse(rest, variable, error);
	} else if (*text != '/') {
		if (!text_after(text, "**/"))
			*variable = VARIABLE_WORKSPACE;
		bytes_append_string(glob, "/");
	}
	return 0;
}

static int expand_uid(const char *text, uid_t uid, byte_vec *glob, char **error)
{
	for (;;) {
		size_t plain = strcspn(text, "$\\");
		enum variable variable;

		bytes_append(glob, text, plain);
		text += plain;
		if (!*text)
			return 0;

		if (text_after(text, "${UID}")) {
			__free char *number = format("%u", uid);

			bytes_append_string(glob, number);
			text += strlen("${UID}");
		} else if (text_after(text, "${")) {
			return variable_parse(&text, &variable, error) ?:
				       fail(error, EINVAL, "${%s} can only begin a pattern",
					    variable_name(variable));
		} else {
			plain = *text == '\\' && text[1] ? 2 : 1;
			bytes_append(glob, text, plain);
			text += plain;
		}
	}
}

static void drop_last_component(byte_vec *text)
{
	const char *slash = strrchr(text->items, '/');

	text->count = slash ? slash - text->items : 0;
	bytes_append(text, "", 0);
}

/* Returns 1 if a ".." climbs out of the start. */
static int normalise(const char *glob, byte_vec *out, char **error)
{
	size_t length = strcspn(glob, "/");
	bool climbs_out = false;

	bytes_append(out, glob, length);
	for (glob += length; *glob; glob += length) {
		length = 1 + strcspn(glob + 1, "/");

		if (length == 3 && text_after(glob, "/..")) {
			__free byte_vec fixed = {};

			if (*glob_fixed_part(out->items, &fixed))
				return fail(error, EINVAL, ".. cannot follow a wildcard");
			climbs_out |= !strchr(out->items, '/');
			drop_last_component(out);
		} else if (length > 2 || (length == 2 && glob[1] != '.')) {
			bytes_append(out, glob, length);
		}
	}
	/* A pattern covers all that lies beneath it anyway. */
	while (out->count && text_ends_with(out->items, "/**"))
		drop_last_component(out);
	return climbs_out;
}

static int add_normalised(struct boundary *boundary, struct rule *rule, enum variable variable,
			  const char *glob, char **error)
{
	__free byte_vec normal = {}, absolute = {};
	int ret = normalise(glob, &normal, error);
	const char *value;

	if (ret < 0)
		return ret;
	if (!ret || !variable)
		return boundary_add_pattern(
			boundary, rule, (struct pattern){ variable, false, normal.items }, error);

	if (variable != VARIABLE_WORKSPACE && variable != VARIABLE_HOME)
		return fail(error, EINVAL, ".. cannot leave ${%s}", variable_name(variable));
	value = variable_path(&boundary->values, variable);
	if (!value)
		return 0;
	glob_quote(&absolute, value);
	bytes_append_string(&absolute, glob);
	return add_normalised(boundary, rule, VARIABLE_NONE, absolute.items, error);
}

static int add_host_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			     char **error)
{
	size_t first = rule->patterns.count;
	int ret;

	if ((rule->verb != VERB_DENY && rule->verb != VERB_LIFT) || rule->right > RIGHT_DELETE ||
	    *text != '/')
		return fail(error, EINVAL,
			    HOST_SCHEME " takes a path from /, in a deny or a lift on files");
	ret = path_add_patterns(boundary, rule, text, error);
	for (size_t i = first; i < rule->patterns.count; i++)
		rule->patterns.items[i].glob =
			arena_keep(&boundary->arena,
				   format(CORDON_HOST_PREFIX "%s", rule->patterns.items[i].glob));
	return ret;
}

int path_add_patterns(struct boundary *boundary, struct rule *rule, const char *text, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec globs = {};
	__free byte_vec glob = {};
	enum variable variable;
	int ret;

	if (text_after(text, HOST_SCHEME))
		return add_host_patterns(boundary, rule, text + strlen(HOST_SCHEME), error);
	ret = split_start(text, &variable, &text, &glob, error);
	if (!ret && variable == VARIABLE_PROGRAM_DIR &&
	    (*text || rule->verb != VERB_ALLOW || rule->right > RIGHT_DELETE ||
	     rule->exceptions.count))
		return fail(error, EINVAL, "${PROGRAM_DIR} must stand alone, in an allow on files");
	if (!ret && variable == VARIABLE_WORKSPACE && boundary->anchor) {
		__free char *rest = take(glob.items);

		glob = (byte_vec){};
		glob_quote(&glob, boundary->anchor);
		bytes_append_string(&glob, rest ?: "");
		variable = VARIABLE_NONE;
	}
	ret = ret ?: expand_uid(text, boundary->uid, &glob, error);
	ret = ret ?: glob_expand(glob.items, &arena, &globs, error);
	for (size_t i = 0; !ret && i < globs.count; i++)
		ret = add_normalised(boundary, rule, variable, globs.items[i], error);
	return ret;
}

char *path_of_workspace_key(const variable_vec *values, const char *text)
{
	const char *start = text_after(text, "~/") ? variable_path(values, VARIABLE_HOME) : "";
	size_t length;

	if (!start || *(text += !!*start) != '/')
		return NULL;
	for (length = strlen(text); length > 1 && text[length - 1] == '/';)
		length--;
	return format("%s%.*s", start, (int)length, text);
}

int path_add_literal(struct boundary *boundary, struct rule *rule, const char *path,
		     const char *glob, bool except, char **error)
{
	struct pattern pattern = { VARIABLE_NONE, except, NULL };
	const char *shortest = path;
	__free byte_vec text = {};

	for (enum variable variable = VARIABLE_WORKSPACE; variable <= VARIABLE_HOME; variable++) {
		const char *value = variable_path(&boundary->values, variable);
		const char *rest = value ? path_beneath(path, value) : NULL;

		if (rest && rest > shortest) {
			shortest = rest;
			pattern.variable = variable;
		}
	}
	glob_quote(&text, shortest);
	bytes_append_string(&text, glob);
	pattern.glob = text.items;
	return boundary_add_pattern(boundary, rule, pattern, error);
}

/* A copy shows its own directory, so that it means the same when it is printed as a profile. */
static const char *spell_parent(struct boundary *boundary, const char *text, const char *parent)
{
	__free byte_vec quoted = {};
	__free char *spelled = NULL;

	bytes_append(&quoted, "", 0);
	glob_quote(&quoted, parent);
	spelled = text_replace(text, "${PARENTS}", quoted.items);
	return boundary_keep(boundary, *spelled ? spelled : "/");
}

static int copy_for_parent(struct boundary *boundary, struct rule original, const char *parent,
			   char **error)
{
	struct rule *copy = boundary_add_rule(boundary, &original, error);
	int ret = 0;

	if (!copy)
		return -E2BIG;
	copy->patterns = (typeof(copy->patterns)){};
	copy->exceptions = (string_vec){};
	copy->text = spell_parent(boundary, original.text, parent);
	vec_for_each(text, &original.exceptions)
		vec_push(&copy->exceptions, spell_parent(boundary, *text, parent));
	vec_for_each(pattern, &original.patterns) {
		if (!ret && pattern->variable == VARIABLE_PARENTS)
			ret = path_add_literal(boundary, copy, parent, pattern->glob,
					       pattern->except, error);
		else if (!ret)
			ret = boundary_add_pattern(boundary, copy, *pattern, error);
	}
	return ret;
}

int path_repeat_for_parents(struct boundary *boundary, char **error)
{
	const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE) ?: "";
	int ret = 0;

	for (size_t i = 0, count = boundary->rules.count; i < count; i++) {
		struct rule rule = boundary->rules.items[i];

		if (!rule.patterns.count || rule.patterns.items->variable != VARIABLE_PARENTS)
			continue;
		for (const char *at = workspace; !ret && (at = strchr(at, '/')); at++) {
			__free char *parent = must(strndup(workspace, at - workspace));

			ret = copy_for_parent(boundary, rule, parent, error);
		}
	}
	return ret;
}
