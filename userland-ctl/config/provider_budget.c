// SPDX-License-Identifier: GPL-2.0
/* Whether a budget would bind. The daemon has this, and no parser of providers. */
#include <errno.h>

#include "base/paths.h"
#include "base/text.h"
#include "config/provider.h"
#include "policy/match/decide.h"
#include "policy/match/match.h"

#define MAX_EFFORT 4000000

const char *const own_key_names[APIS] = { "=anthropic", "=openai", "=gemini" };

bool provider_is_named(const struct provider *provider, const struct pattern *pattern)
{
	const char *glob = pattern->glob + (*pattern->glob == KEY_MODEL);
	__free char *first = must(strndup(glob, strcspn(glob, "/")));

	return glob_matches(first, provider->name);
}

/* The first rule that allows models, if none of them names a provider that there is. */
static const struct rule *find_idle_rule(const provider_vec *providers, const rule_vec *rules)
{
	const struct rule *first = NULL;

	vec_for_each(rule, rules) {
		if (rule->right != RIGHT_MODELS || rule->verb != VERB_ALLOW)
			continue;
		first = first ?: rule;
		vec_for_each(pattern, &rule->patterns) {
			if (vec_find(provider, providers, provider_is_named(provider, pattern)))
				return NULL;
		}
	}
	return first;
}

int providers_check_budget(const provider_vec *providers, const struct boundary *boundary,
			   char **error)
{
	uint64_t effort = MAX_EFFORT;
	const struct rule *idle;

	if (boundary->limits[LIMIT_SPEND] == UNLIMITED)
		return 0;
	if (!providers->count)
		return fail(
			error, EINVAL,
			"spend_usd would not bind: no provider is configured in " CONFIG_DIR
			"/" PROVIDER_DIR
			", and there is no key of your own in ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY for a provider's usual address");
	idle = find_idle_rule(providers, &boundary->rules);
	if (idle)
		return fail(error, EINVAL,
			    "no provider is configured for \"%.200s\"; did you mean \"%s/*\"?",
			    idle->text, providers->items->name);
	vec_for_each(provider, providers) {
		struct decision direct =
			decide(boundary, RIGHT_CONNECT, provider->host_key, &effort);
		__free char *place = direct.rule ? origin_text(&direct.rule->origin) : NULL;

		if (!effort)
			return fail(
				error, E2BIG,
				"there are too many rules to tell whether spend_usd would bind");
		if (direct.outcome == OUTCOME_ALLOW)
			return fail(
				error, EINVAL,
				"spend_usd would not bind: %s allows connecting to the provider \"%s\" directly; add --deny connect=%s",
				place, provider->name, provider->host);
	}
	return 0;
}
