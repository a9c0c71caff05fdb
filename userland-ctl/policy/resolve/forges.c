// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/forges.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/parse/forge.h"
#include "policy/parse/git_config.h"
#include "policy/parse/request_rule.h"

#define MAX_REMOTES 32

/* gh and glab take a URL too. */
static const char *host_from(struct boundary *boundary, const char *variable)
{
	const char *value = getenv(variable) ?: "";

	value = text_after(value, "https://") ?: value;
	return *value ? arena_keep(&boundary->arena, must(strndup(value, strcspn(value, "/")))) :
			NULL;
}

void forges_find_hosts(struct boundary *boundary, const struct options *options)
{
	struct forges *forges = &boundary->forges;

	if (!options_for_another(options)) {
		forges->github = host_from(boundary, "GH_HOST");
		forges->gitlab = host_from(boundary, "GITLAB_HOST");
	}
	if (forges->github && !strcasecmp(forges->github, "github.com"))
		forges->github = NULL;
	forges->gitlab = forges->gitlab ?: "gitlab.com";
}

static bool names_remote(const struct rule *rule)
{
	return right_is_proxied(rule->right) &&
	       (strstr(rule->text, REMOTE_VARIABLE) ||
		vec_find(exception, &rule->exceptions, strstr(*exception, REMOTE_VARIABLE)));
}

bool forges_need_remotes(const struct boundary *boundary)
{
	return vec_find(rule, &boundary->rules, names_remote(rule));
}

static void find_remotes(struct boundary *boundary)
{
	const char *directory = variable_path(&boundary->values, VARIABLE_GIT_DIR);
	__free char *path = directory ? format("%s/config", directory) : NULL;
	__cleanup(git_config_release) struct git_config config = {};
	string_vec *remotes = &boundary->forges.remotes;
	__free byte_vec text = {};

	if (path && !read_regular_file(path, MAX_GIT_CONFIG_SIZE, &text))
		git_config_parse(wire_from(&text), &config);
	vec_for_each(setting, &config.settings) {
		__free char *remote = git_setting_is(setting, "remote", "url") ||
						      git_setting_is(setting, "remote", "pushurl") ?
					      forge_remote(setting->value) :
					      NULL;

		if (remote && remotes->count < MAX_REMOTES && !strings_have(remotes, remote))
			vec_push(remotes, boundary_keep(boundary, remote));
	}
}

static int expand(struct boundary *boundary, struct rule *rule, const char *text, bool except,
		  char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	size_t first = rule->patterns.count;
	__free string_vec texts = {};
	int ret = 0;

	if (strstr(text, "${"))
		forge_expand(&boundary->forges, text, &arena, &texts);
	for (size_t i = 0; !ret && i < texts.count; i++) {
		ret = request_add_expanded(boundary, rule, texts.items[i], except, error);
		if (ret)
			set_error(error, "\"%s\": %s", texts.items[i], *error);
	}
	for (size_t i = first; i < rule->patterns.count; i++)
		rule->patterns.items[i].except = except;
	return blame(ret, rule->origin, error);
}

int forges_expand_rules(struct boundary *boundary, char **error)
{
	int ret = 0;

	if (forges_need_remotes(boundary))
		find_remotes(boundary);
	vec_for_each(rule, &boundary->rules) {
		if (!right_is_proxied(rule->right))
			continue;
		ret = ret ?: expand(boundary, rule, rule->text, false, error);
		vec_for_each(exception, &rule->exceptions)
			ret = ret ?: expand(boundary, rule, *exception, true, error);
	}
	return ret;
}
