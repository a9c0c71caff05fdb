// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/pattern.h"

#include <errno.h>

#include "base/text.h"
#include "policy/command/words.h"
#include "policy/parse/path.h"
#include "policy/parse/request_rule.h"
#include "policy/rules/image.h"
#include "policy/rules/named_rights.h"
#include "policy/rules/network.h"

static int add_socket_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			       char **error)
{
	const char *path = text_after(text, "unix:");

	if (*text == '/' || *text == '~' || (path && !*path))
		return fail(error, EINVAL, "write a socket's path as unix:/run/name.sock");
	if (!path)
		return network_add_patterns(boundary, rule, text, error);
	if (*path == CORDON_KEY_ABSTRACT)
		return boundary_add_glob(boundary, rule, path, error);
	return path_add_patterns(boundary, rule, path, error);
}

/* Not every exception covers what lies beneath it, so one that ends in ** has to name that. */
static int add_what_lies_beneath(struct boundary *boundary, struct rule *rule, const char *text,
				 char **error)
{
	const char *first = strstr(text, "**/"), *last = strrchr(text, '/');
	__free char *beneath = format("%s/*", text);

	return first && !strcmp(last, "/**") ? path_add_patterns(boundary, rule, beneath, error) :
					       0;
}

int boundary_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			  bool except, char **error)
{
	size_t first = rule->patterns.count;
	int ret;

	if (strlen(text) > MAX_PATTERN_LENGTH)
		return fail(error, E2BIG, "a pattern may be %d bytes long", MAX_PATTERN_LENGTH);
	if (!*text)
		return fail(error, EINVAL, "a rule cannot be empty");
	if (rule->verb == VERB_THEN_DENY && !right_is_live(rule->right) &&
	    rule->right != RIGHT_MODELS)
		return fail(
			error, EINVAL,
			"\"%s\" is settled when the cell starts, so no trigger can take it away",
			right_names[rule->right]);
	if ((rule->verb == VERB_ASK || rule->verb == VERB_THEN_ASK) && !right_is_live(rule->right))
		return fail(error, EINVAL,
			    "\"%s\" is settled when the cell starts, so nobody can be asked",
			    right_names[rule->right]);
	if (rule->verb == VERB_REVIEW && rule->right != RIGHT_WRITE)
		return fail(error, EINVAL, "only \"write\" can be reviewed, and not \"%s\"",
			    right_names[rule->right]);
	if (rule->verb == VERB_QUIET && rule->right == RIGHT_OWN)
		return fail(error, EINVAL,
			    "\"own\" cannot be quiet; what is denied is a read or a write");
	if (except)
		vec_push(&rule->exceptions, boundary_keep(boundary, text));

	switch (rule->right) {
	case RIGHT_CONNECT:
	case RIGHT_LISTEN:
		ret = add_socket_patterns(boundary, rule, text, error);
		break;
	case RIGHT_TOOLS:
	case RIGHT_ENV:
	case RIGHT_CAPABILITIES:
	case RIGHT_MODELS:
	case RIGHT_NAMESPACES:
		ret = named_right_add_patterns(boundary, rule, text, error);
		break;
	case RIGHT_IMAGES:
		ret = image_add_patterns(boundary, rule, text, error);
		break;
	case RIGHT_COMMANDS:
		ret = command_add_patterns(boundary, rule, text, error);
		break;
	case RIGHT_REQUESTS:
	case RIGHT_PUSHES:
	case RIGHT_GRAPHQL:
		ret = request_add_patterns(boundary, rule, text, except, error);
		break;
	default:
		ret = path_add_patterns(boundary, rule, text, error);
		if (!ret && except)
			ret = add_what_lies_beneath(boundary, rule, text, error);
	}
	if (ret)
		set_error(error, "\"%s\": %s", text, *error);

	for (size_t i = first; i < rule->patterns.count; i++)
		rule->patterns.items[i].except = except;
	return ret;
}

int boundary_add_text_rule(struct boundary *boundary, const struct rule *model, char **error)
{
	struct rule *rule = boundary_add_rule(boundary, model, error);
	int ret = rule ? boundary_add_patterns(boundary, rule, rule->text, false, error) : -E2BIG;

	return blame(ret, model->origin, error);
}
