// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/boundary.h"

#include <errno.h>

#include "base/text.h"
#include "policy/rules/glob.h"

const char *const audit_level_names[AUDIT_LEVELS] = { "denials", "all", "strict" };

const char *boundary_keep(struct boundary *boundary, const char *string)
{
	return arena_keep(&boundary->arena, copy_string(string));
}

void boundary_add_value(struct boundary *boundary, enum variable variable, const char *path)
{
	path = strcmp(path, "/") ? path : "";
	if (vec_find(known, &boundary->values,
		     known->variable == variable && !strcmp(known->path, path)))
		return;
	vec_push(&boundary->values, { variable, boundary_keep(boundary, path) });
}

struct rule *boundary_add_rule(struct boundary *boundary, const struct rule *model, char **error)
{
	if (boundary->rules.count >= MAX_RULES) {
		set_error(error, "more than %d rules", MAX_RULES);
		return NULL;
	}
	vec_push(&boundary->rules, *model);
	return &boundary->rules.items[boundary->rules.count - 1];
}

int boundary_add_pattern(struct boundary *boundary, struct rule *rule, struct pattern pattern,
			 char **error)
{
	if (strlen(pattern.glob) > MAX_PATTERN_LENGTH)
		return fail(error, E2BIG, "a pattern may be %d bytes long", MAX_PATTERN_LENGTH);
	if (++boundary->pattern_count > MAX_PATTERNS)
		return fail(error, E2BIG, "the rules come to more than %d patterns", MAX_PATTERNS);
	boundary->pattern_bytes += strlen(pattern.glob);
	if (boundary->pattern_bytes > MAX_PATTERN_BYTES)
		return fail(error, E2BIG, "the rules come to more than %d MiB of patterns",
			    MAX_PATTERN_BYTES >> 20);
	pattern.glob = boundary_keep(boundary, pattern.glob);
	vec_push(&rule->patterns, pattern);
	return 0;
}

int boundary_set_audit(struct boundary *boundary, const char *level, char **error)
{
	for (enum audit_level known = 0; known < AUDIT_LEVELS; known++) {
		if (!strcmp(level, audit_level_names[known])) {
			boundary->audit = known;
			return 0;
		}
	}
	return fail(error, EINVAL, "audit cannot be \"%s\"; it takes denials, all or strict",
		    level);
}

int boundary_add_glob(struct boundary *boundary, struct rule *rule, const char *glob, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec globs = {};
	int ret = glob_expand(glob, &arena, &globs, error);

	for (size_t i = 0; !ret && i < globs.count; i++)
		ret = boundary_add_pattern(boundary, rule,
					   (struct pattern){ .glob = globs.items[i] }, error);
	return ret;
}

/* The kernel denies a file there for want of a reviewer. Other names are too common for that. */
static void keep_hidden_names(struct rule *rule)
{
	size_t kept = 0;

	vec_for_each(pattern, &rule->patterns) {
		if (*basename(pattern->glob) == '.')
			rule->patterns.items[kept++] = *pattern;
	}
	rule->patterns.count = kept;
}

void boundary_forgo_review(struct boundary *boundary)
{
	vec_for_each(rule, &boundary->rules) {
		if (rule->qualifier == NOT_BENEATH) {
			keep_hidden_names(rule);
			continue;
		}
		rule->verb = rule->verb == VERB_REVIEW ? VERB_DENY : rule->verb;
		rule->masks = false;
		if (rule->qualifier != UNLESS_UNSHARED)
			rule->qualifier = QUALIFIER_NONE;
	}
}

void boundary_release(struct boundary *boundary)
{
	rules_release(&boundary->rules);
	arena_release(&boundary->arena);
	free(boundary->sources.items);
	free(boundary->values.items);
	free(boundary->settings.items);
	free(boundary->logins.items);
	free(boundary->forges.remotes.items);
	free(boundary->exposures.items);
	credentials_release(&boundary->credentials);
	snapshot_settings_release(&boundary->snapshot);
	*boundary = (struct boundary){};
}
