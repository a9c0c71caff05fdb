// SPDX-License-Identifier: GPL-2.0
/* Claude Code's permission rules, such as Read(./.env). Some of them also shape its sandbox. */
#include "cli/import/convert.h"

static void unescape(char *text)
{
	for (char *at = text; (at = strchr(at, '\\')); at++) {
		if (at[1] && strchr("()\\", at[1]))
			memmove(at, at + 1, strlen(at));
	}
}

static int add_path(struct item item, const char *tool, char *text)
{
	item.right = strcmp(tool, "Read") ? RIGHT_WRITE : RIGHT_READ;
	item.is_final = true;
	unescape(text);
	if (item.verb != VERB_ALLOW && strpbrk(text, "{$"))
		remark(&item, FATE_ENFORCED, "in %s(%s), braces and $ are plain text", tool, text);
	if (*text == '!') {
		remark(&item, item.verb == VERB_ALLOW ? FATE_WIDER : FATE_STRICTER,
		       "the exception %s(%s) is not made", tool, text);
		return 0;
	}
	return add_rule(&item, path_in_permission(item.conversion, text, item.verb != VERB_ALLOW));
}

/* No exec happens for these. */
static bool is_shell_syntax(const char *word)
{
	__free char *spaced = format(" %s ", word);

	return strchr(word, '=') ||
	       strstr(" . alias cd echo eval exec exit export kill printf read set source test trap unset ",
		      spaced);
}

/* Only a star is a wildcard there, and a rule of Cordon's takes in whatever follows its words. */
static char *command_pattern(const char *text)
{
	size_t first = strcspn(text, " "), length = strlen(text);
	const char *slash = memrchr(text, '/', first);
	byte_vec pattern = {};

	if (length > 2 && (!strcmp(text + length - 2, ":*") || !strcmp(text + length - 2, " *")))
		length -= 2;
	bytes_append(&pattern, "", 0);
	for (const char *at = slash ? slash + 1 : text; at < text + length; at++)
		bytes_printf(&pattern, "%s%c", strchr("?[{}", *at) ? "\\" : "", *at);
	return pattern.items;
}

static int add_command(struct item item, const char *rule, char *text)
{
	__cleanup(boundary_release) struct boundary trial = {};
	__free char *program = NULL, *error = NULL, *flag = NULL;
	const char *pattern;

	unescape(text);
	pattern = arena_keep(&item.conversion->arena, command_pattern(text + strspn(text, " ")));
	program = must(strndup(pattern, strcspn(pattern, " ")));
	flag = format("commands=%s", pattern);
	if (!strcmp(pattern, "*") || is_shell_syntax(program) ||
	    boundary_add_flag(&trial, (struct rule){ item.verb, .origin = { rule } }, flag,
			      &error)) {
		remark(&item, FATE_UNSUPPORTED,
		       "%s is not one program with its arguments; only Claude Code itself enforces it",
		       rule);
		return 0;
	}
	if (strstr(pattern, "* "))
		remark(&item, FATE_WIDER, "in %s, a * now stands for one word", rule);
	else if (*text && text[strlen(text) - 1] != '*')
		remark(&item, FATE_STRICTER, "%s now holds with more arguments too", rule);
	item.right = RIGHT_COMMANDS;
	return add_rule(&item, (struct imported_path){ pattern });
}

int read_permission(const struct item *item, json_object *value)
{
	const char *rule = json_object_get_string(value), *open = strchr(rule, '(');
	bool has_argument = open && rule[strlen(rule) - 1] == ')' && open[1] != ')';
	__free char *tool = must(strndup(rule, strcspn(rule, "(")));
	__free char *argument = has_argument ? must(strndup(open + 1, strlen(open) - 2)) : NULL;
	struct item host = *item;

	if (!json_object_is_type(value, json_type_string))
		return malformed(item, value, "a string");
	if (argument && (!strcmp(tool, "Read") || !strcmp(tool, "Edit") || !strcmp(tool, "Write")))
		return add_path(*item, tool, argument);
	if (argument && !strcmp(tool, "Bash") && item->verb != VERB_ALLOW)
		return add_command(*item, rule, argument);
	if (argument && !strcmp(tool, "WebFetch") && text_after(argument, "domain:")) {
		host.right = RIGHT_CONNECT;
		if (item->verb == VERB_ALLOW && !strcmp(argument, "domain:*")) {
			remark(item, FATE_STRICTER,
			       "%s is left out, since it would open every host to every command",
			       rule);
			return 0;
		}
		return add_domain(&host, text_after(argument, "domain:"));
	}
	if (item->verb == VERB_ALLOW)
		remark(item, FATE_IRRELEVANT, "%s only spares a prompt", rule);
	else
		remark(item, FATE_UNSUPPORTED,
		       "%s is not in the profile; only Claude Code itself enforces it", rule);
	return 0;
}
