// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/host.h"

#include <string.h>

/* Whose home or project a mounted directory is, nobody knows. */
static const char *const *starts_for(const struct pattern *pattern)
{
	static const char *const homes[] = { "/home/*", "/root", "/var/home/*", NULL };
	static const char *const root[] = { "", NULL }, *const none[] = { NULL };

	if (pattern->variable == VARIABLE_HOME)
		return homes;
	return !pattern->variable && *pattern->glob == '/' ? root : none;
}

static int move_rule(struct boundary *boundary, struct rule *rule, char **error)
{
	__free typeof(rule->patterns) old = rule->patterns;
	int ret = 0;

	rule->patterns = (typeof(old)){};
	rule->qualifier = QUALIFIER_NONE;
	rule->masks = false;
	for (size_t i = 0; rule->verb == VERB_DENY && rule->right <= RIGHT_DELETE && i < old.count;
	     i++) {
		for (const char *const *start = starts_for(&old.items[i]); !ret && *start;
		     start++) {
			__free char *glob =
				format(CORDON_HOST_PREFIX "%s%s", *start, old.items[i].glob);

			ret = boundary_add_pattern(
				boundary, rule,
				(struct pattern){ VARIABLE_NONE, old.items[i].except, glob },
				error);
		}
	}
	rule->text = arena_keep(&boundary->arena, format(HOST_SCHEME "%s", rule->text));
	return ret;
}

int host_move_rules(struct boundary *boundary, size_t first, char **error)
{
	int ret = 0;

	for (size_t i = boundary->rules.count; !ret && i-- > first;) {
		struct rule *rule = &boundary->rules.items[i];

		ret = move_rule(boundary, rule, error);
		if (!vec_find(pattern, &rule->patterns, !pattern->except)) {
			rule_release(rule);
			vec_remove(&boundary->rules, rule);
		}
	}
	return ret;
}
