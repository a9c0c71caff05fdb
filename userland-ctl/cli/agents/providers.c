// SPDX-License-Identifier: GPL-2.0
/* How an agent reaches its models, and how its commands are kept from doing the same. */
#include <errno.h>

#include "base/json.h"
#include "base/privilege.h"
#include "cli/agents/session.h"
#include "config/load.h"
#include "config/provider.h"
#include "policy/match/decide.h"
#include "policy/rules/network.h"

/* A budget, or a rule on models, would mean nothing if the agent had its own way to one. */
static void choose_gateway(struct session *session, const struct boundary *boundary)
{
	bool uses_gateway = boundary->limits[LIMIT_SPEND] != UNLIMITED, names_models = false;

	vec_for_each(rule, &boundary->rules) {
		uses_gateway |= rule->right == RIGHT_MODELS;
		names_models |= rule->right == RIGHT_MODELS && rule->verb == VERB_ALLOW;
	}
	session->applies[AGENT_WITH_GATEWAY] = uses_gateway;
	if (uses_gateway && !names_models)
		session_add_rule(session, &session->outer_rules, VERB_ALLOW, RIGHT_MODELS, "*");
}

static void close_provider(struct session *session, const struct boundary *boundary,
			   const struct agent_provider *provider)
{
	login_hide(session, boundary, provider, NULL);
	json_for_each(host, provider->hosts)
		session_add_rule(session, &session->outer_rules, VERB_DENY, RIGHT_CONNECT,
				 json_string(host));
	json_for_each(key, provider->keys)
		session_add_rule(session, &session->outer_rules, VERB_DENY, RIGHT_ENV,
				 json_string(key));
}

bool variable_is_denied(const struct boundary *boundary, const char *name)
{
	__free char *key = format("%c%s", KEY_ENVIRONMENT, name);
	struct decision decision = decide(boundary, RIGHT_ENV, key, &(uint64_t){ UINT64_MAX });

	return decision.rule && decision.outcome == OUTCOME_DENY;
}

/* @hosts is NULL if the proxy cannot put the key in on the way. */
static void add_key(struct session *session, const struct boundary *boundary, const char *name,
		    const char *hosts)
{
	bool is_named = vec_find(rule, &boundary->rules,
				 rule->verb == VERB_ALLOW && rule->right == RIGHT_ENV &&
					 !strcmp(rule->text, name));
	size_t length = strlen(getenv(name) ?: "");

	if (!length || credentials_have(&boundary->credentials, name) ||
	    variable_is_denied(boundary, name))
		return;
	/* A short one is a dummy, as for a local server. */
	if (hosts && !is_named && length >= MIN_CREDENTIAL_LENGTH) {
		vec_push(&session->credentials,
			 arena_keep(&session->arena, format("%s=%s", name, hosts)));
		return;
	}
	session_add_rule(session, &session->outer_rules, VERB_ALLOW, RIGHT_ENV, name);
	vec_push(&session->real_keys, name);
	session->applies[AGENT_WITH_REAL_KEY] = true;
}

static int open_provider(struct session *session, const struct boundary *boundary,
			 const struct agent_provider *provider, char **error)
{
	const char *url = provider->url_variable ? getenv(provider->url_variable) : NULL;
	__free char *chosen = NULL, *key = NULL;
	__free byte_vec hosts = {};
	bool is_inspectable = true;

	json_for_each(host, provider->hosts)
		bytes_printf(&hosts, "%s%s", hosts.count ? "," : "", json_string(host));
	if (url && *url) {
		if (network_of_url(url, &chosen, error) || network_key(chosen, &key, error))
			return fail(error, EINVAL, "%s: %s", provider->url_variable, *error);
		is_inspectable = text_after(url, "https://") && *key == CORDON_KEY_NAME;
		bytes_printf(&hosts, ",%s", chosen);
		session_add_rule(session, &session->outer_rules, VERB_ALLOW, RIGHT_CONNECT, chosen);
		session_add_rule(session, &session->outer_rules, VERB_ALLOW, RIGHT_ENV,
				 provider->url_variable);
		session_add_rule(session, &session->inner_rules, VERB_DENY, RIGHT_CONNECT, chosen);
	}
	json_for_each(name, provider->keys)
		add_key(session, boundary, json_string(name), is_inspectable ? hosts.items : NULL);
	login_hide(session, boundary, provider, is_inspectable ? hosts.items : NULL);
	return 0;
}

int providers_prepare(struct session *session, char **error)
{
	__cleanup(options_release) struct options options =
		session_options(session, session->agent.parts[AGENT_ALWAYS].profile);
	__cleanup(boundary_release) struct boundary boundary = {};
	int ret;

	options.nested = confinement() > 0;
	ret = boundary_load(&boundary, &options, error);
	if (ret)
		return ret;
	choose_gateway(session, &boundary);
	vec_for_each(provider, &session->agent.providers) {
		if (session->applies[AGENT_WITH_GATEWAY])
			close_provider(session, &boundary, provider);
		else
			ret = ret ?: open_provider(session, &boundary, provider, error);
	}
	login_prepare(session);
	return ret;
}

static int check_gateway(const struct session *session, char **error)
{
	__free byte_vec apis = {};

	vec_for_each(provider, &session->agent.providers) {
		if (provider->api == APIS)
			continue;
		if (*session->outer.admission.providers[provider->api])
			return 0;
		bytes_printf(&apis, "%s\"%s\"", apis.count ? " or " : "", provider->api_name);
	}
	if (!apis.count)
		return fail(error, ENOENT, "%s names no \"api\", so %s cannot use the gateway",
			    session->agent.file, session->agent.title);
	return fail(error, ENOENT, "no provider with \"api\": %s is both configured and allowed",
		    apis.items);
}

/* Commands inherit the placeholder, so the caller's own hosts for it count too. */
static void deny_hosts_of_key(struct session *session, const char *name)
{
	vec_for_each(credential, &session->outer.boundary.credentials) {
		for (size_t i = 0; !strcmp(credential->name, name) && i < credential->hosts.count;
		     i++)
			session_add_rule(session, &session->inner_rules, VERB_DENY, RIGHT_CONNECT,
					 credential->hosts.items[i]);
	}
}

int providers_settle(struct session *session, char **error)
{
	session_add_rule(session, &session->inner_rules, VERB_DENY, RIGHT_MODELS, "*");
	vec_for_each(provider, &session->agent.providers) {
		json_for_each(host, provider->hosts)
			session_add_rule(session, &session->inner_rules, VERB_DENY, RIGHT_CONNECT,
					 json_string(host));
		json_for_each(key, provider->keys)
			deny_hosts_of_key(session, json_string(key));
	}
	return session->applies[AGENT_WITH_GATEWAY] ? check_gateway(session, error) : 0;
}
