// SPDX-License-Identifier: GPL-2.0
#include "support/model.h"

#include <fnmatch.h>
#include <locale.h>

#include "support/testing.h"

#define BIT(right)  (1U << RIGHT_##right)
#define FILE_RIGHTS (RIGHT_DELETE + 1)

const char *const model_names[7] = { "a", "b", "ab", ".a", "a.k", "é", "a*" };

static const char *const globs[] = {
	"a",  "b",   "ab",  ".a", "a.k",  "é",	   "a\\*",  "*",  "*",
	"a*", "*.k", "*a*", "?",  "[ab]", "[!a]*", "{a,b}", "**", "**",
};

/* The manual's table, column by column. */
static const unsigned int also_grants[FILE_RIGHTS] = {
	0,
	BIT(LIST),
	BIT(LIST) | BIT(READ),
	BIT(LIST) | BIT(READ) | BIT(LOAD),
	BIT(LIST) | BIT(READ) | BIT(DELETE),
	0,
};
static const unsigned int also_covers[FILE_RIGHTS] = { 0,	    (1 << FILE_RIGHTS) - 1,
						       BIT(EXEC),   BIT(LOAD),
						       BIT(DELETE), 0 };

static void draw_pattern(const struct model *model, uint64_t *seed, struct model_pattern *pattern)
{
	const char *starts[] = { "", "", "~/", model->root };

	pattern->start = PICK(seed, starts);
	pattern->count = 1 + random_below(seed, MODEL_MAX_DEPTH - 1);
	for (size_t i = 0; i < pattern->count; i++)
		pattern->components[i] = PICK(seed, globs);
}

void model_draw(struct model *model, uint64_t *seed)
{
	static const enum verb verbs[] = { VERB_ALLOW, VERB_ALLOW, VERB_DENY, VERB_DENY,
					   VERB_LIFT };

	model->count = 2 + random_below(seed, MODEL_MAX_RULES - 1);
	for (size_t i = 0; i < model->count; i++) {
		struct model_rule *rule = &model->rules[i];

		*rule = (struct model_rule){ PICK(seed, verbs) };
		if (model->may_ask && !random_below(seed, 4))
			rule->verb = VERB_ASK;
		rule->right = random_below(seed, FILE_RIGHTS);
		rule->in_parent = random_below(seed, 2);
		draw_pattern(model, seed, &rule->match);
		if (!random_below(seed, 3))
			draw_pattern(model, seed, &rule->except);
	}
	model->otherwise_asks = model->may_ask && !random_below(seed, 4);
	/* Or most profiles would allow too little for a deny to show. */
	model->rules[0].verb = VERB_ALLOW;
	model->rules[0].match = (struct model_pattern){ model->root, { "*" }, 1 };
}

char *model_draw_path(const struct model *model, uint64_t *seed)
{
	const char *starts[] = { model->root, model->home, model->workspace };
	byte_vec path = {};

	bytes_append_string(&path, PICK(seed, starts));
	for (size_t depth = 1 + random_below(seed, MODEL_MAX_DEPTH); depth; depth--) {
		bytes_append_string(&path, "/");
		bytes_append_string(&path, PICK(seed, model_names));
	}
	return path.items;
}

static void append_pattern(byte_vec *json, const struct model_pattern *pattern)
{
	bytes_append_string(json, "\"");
	bytes_append_string(json, pattern->start);
	for (size_t i = 0; i < pattern->count; i++) {
		const char *glob = pattern->components[i];

		bytes_append_string(json, i || *pattern->start == '/' ? "/" : "");
		bytes_append_string(json, strchr(glob, '\\') ? "a\\\\*" : glob);
	}
	bytes_append_string(json, "\"");
}

static void append_rules(byte_vec *json, const struct model *model, bool in_parent)
{
	for (enum verb verb = VERB_ALLOW; verb <= VERB_ASK; verb++) {
		__free char *key = format("\"%s\": {", verb_names[verb]);

		bytes_append_string(json, key);
		for (enum right right = 0; right < FILE_RIGHTS; right++) {
			__free char *list = format("\"%s\": [", right_names[right]);

			bytes_append_string(json, list);
			for (const struct model_rule *rule = model->rules;
			     rule < model->rules + model->count; rule++) {
				if (rule->verb != verb || rule->right != right ||
				    rule->in_parent != in_parent)
					continue;
				bytes_append_string(json, "{\"match\": ");
				append_pattern(json, &rule->match);
				bytes_append_string(json, ", \"except\": [");
				if (rule->except.count)
					append_pattern(json, &rule->except);
				bytes_append_string(json, "]},");
			}
			bytes_append_string(json, "],");
		}
		bytes_append_string(json, "},");
	}
}

char *model_json(const struct model *model)
{
	byte_vec json = {};

	bytes_append_string(&json, "{\"extends\": [{");
	append_rules(&json, model, true);
	bytes_append_string(&json, "}],");
	append_rules(&json, model, false);
	bytes_append_string(&json, model->otherwise_asks ? "\"otherwise\": \"ask\"}" : "}");
	return json.items;
}

/* @path is empty, or starts with a slash. */
static bool components_match(const char *const *globs, size_t count, const char *path)
{
	const char *next = *path ? strchrnul(path + 1, '/') : path;
	__free char *name = *path ? must(strndup(path + 1, next - path - 1)) : NULL;

	if (!count)
		return !*path;
	if (!strcmp(*globs, "**"))
		return components_match(globs + 1, count - 1, path) ||
		       (name && components_match(globs, count, next));
	return name && !fnmatch(strcmp(*globs, "{a,b}") ? *globs : "[ab]", name, 0) &&
	       components_match(globs + 1, count - 1, next);
}

static bool names(const struct model *model, const struct model_pattern *pattern, const char *path)
{
	size_t count = pattern->count;
	const char *start;

	if (!count)
		return false;
	start = *pattern->start == '~' ? model->home : pattern->start;
	if (!*start && (count == 1 || strcmp(pattern->components[0], "**")))
		start = model->workspace;
	while (count && !strcmp(pattern->components[count - 1], "**"))
		count--;
	path = text_after(path, start);
	return path && (!*path || *path == '/') &&
	       components_match(pattern->components, count, path);
}

static bool floats(const struct model_pattern *pattern)
{
	bool globstar = false;

	for (size_t i = 0; i < pattern->count; i++) {
		if (!strcmp(pattern->components[i], "**"))
			globstar = true;
		else if (globstar)
			return true;
	}
	return false;
}

static bool covers(const struct model *model, const struct model_rule *rule, const char *path)
{
	const struct model_pattern *except = &rule->except;
	bool only_narrows = rule->verb == VERB_DENY && floats(&rule->match) && floats(except);
	bool covered = false, excepted = false;

	for (const char *end = path;; end = strchrnul(end + 1, '/')) {
		__free char *above = must(strndup(path, end - path));

		if (only_narrows && strcmp(except->components[except->count - 1], "**"))
			excepted = false;
		excepted |= names(model, except, above);
		if (excepted && !only_narrows)
			return false;
		covered |= !excepted && names(model, &rule->match, above);
		if (!*end)
			return covered;
	}
}

static void weigh(const struct model *model, const char *path, unsigned int *rights,
		  unsigned int *asks)
{
	unsigned int allowed = 0, denied[2] = {}, lifted = 0, covered = 0, left;
	unsigned int offered = model->otherwise_asks ? (1 << FILE_RIGHTS) - 1 : 0;

	setlocale(LC_CTYPE, "C.UTF-8");
	for (const struct model_rule *rule = model->rules; rule < model->rules + model->count;
	     rule++) {
		if (!covers(model, rule, path))
			continue;
		if (rule->verb == VERB_ALLOW)
			allowed |= 1U << rule->right | also_grants[rule->right];
		if (rule->verb == VERB_DENY)
			denied[rule->in_parent] |= 1U << rule->right | also_covers[rule->right];
		if (rule->verb == VERB_LIFT && !rule->in_parent)
			lifted |= 1U << rule->right | also_grants[rule->right];
		if (rule->verb == VERB_ASK) {
			covered |= 1U << rule->right | also_covers[rule->right];
			offered |= 1U << rule->right | also_grants[rule->right];
		}
	}
	left = ~denied[false] & ~(denied[true] & ~lifted);
	*rights = allowed & ~covered & left;
	*asks = (allowed | offered) & ~*rights & left;
}

unsigned int model_rights(const struct model *model, const char *path)
{
	unsigned int rights, asks;

	weigh(model, path, &rights, &asks);
	return rights;
}

unsigned int model_asks(const struct model *model, const char *path)
{
	unsigned int rights, asks;

	weigh(model, path, &rights, &asks);
	return asks;
}
