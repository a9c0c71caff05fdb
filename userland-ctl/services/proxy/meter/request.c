// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/meter/request.h"

#include <errno.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "services/proxy/meter/estimate.h"
#include "services/proxy/meter/gemini.h"
#include "services/proxy/meter/models.h"

static const struct route {
	enum api api;
	const char *path;
	enum call_kind kind;
} routes[] = {
	{ API_ANTHROPIC, "/messages", CALL_MESSAGES },
	{ API_ANTHROPIC, "/messages/count_tokens", CALL_COUNT },
	{ API_OPENAI, "/chat/completions", CALL_CHAT },
	{ API_OPENAI, "/responses", CALL_RESPONSES },
	{ API_OPENAI, "/responses/input_tokens", CALL_COUNT },
	{ API_OPENAI, "/embeddings", CALL_EMBEDDINGS },
	/* These follow /models/MODEL. */
	{ API_GEMINI, ":generateContent", CALL_CONTENT },
	{ API_GEMINI, ":streamGenerateContent", CALL_CONTENT },
	{ API_GEMINI, ":countTokens", CALL_COUNT },
};

static enum call_kind kind_of(const struct provider *provider, const char *method, const char *path)
{
	const char *model = text_after(path, "/models/");
	const char *verb = provider->api == API_GEMINI && model ? strchr(model, ':') : NULL;

	if (!strcmp(method, "GET") && (!strcmp(path, "/models") || model) && !verb)
		return CALL_CATALOG;
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		if (!strcmp(method, "POST") && routes[i].api == provider->api &&
		    !strcmp(verb ?: path, routes[i].path))
			return routes[i].kind;
	}
	return CALL_UNKNOWN;
}

static int read_body(struct model_request *parsed, enum api api, const struct model_target *target,
		     struct wire text, char **error)
{
	bool is_optional = parsed->kind == CALL_COUNT && api == API_OPENAI;
	const char *why;

	if (json_parse_strictly(text, &parsed->body, &why))
		return fail(error, EINVAL, "cannot read the request: %s", why);
	if (target->model && json_is_object(parsed->body)) {
		parsed->betas = json_object_get(json_member(parsed->body, "anthropic_beta"));
		json_object_object_del(parsed->body, "anthropic_beta");
		json_object_object_del(parsed->body, "anthropic_version");
		json_set(parsed->body, "model", json_from_text(target->model), "stream",
			 target->streams ? json_object_new_boolean(true) : NULL);
	}
	if (api == API_GEMINI && json_is_object(parsed->body))
		gemini_drop_own_model(parsed);
	else if (api != API_GEMINI)
		parsed->model = json_member_string(parsed->body, "model");
	if (!json_is_object(parsed->body) ||
	    (!is_a_model(parsed->model) && (!is_optional || json_member(parsed->body, "model"))))
		return fail(error, EINVAL, "the request needs a \"model\", of up to %d characters",
			    MAX_MODEL_LENGTH);
	/* Some servers would take "Model" for "model". */
	json_object_object_foreach(parsed->body, member, value) {
		(void)value;
		if (strcmp(member, "model") && !strcasecmp(member, "model"))
			return fail(error, EINVAL, "write \"%s\" in lower case", member);
	}
	find_other_models(parsed->body, api, &parsed->others);
	return 0;
}

int model_request_parse(struct model_request *parsed, const struct provider *provider,
			const char *method, const struct model_target *target, struct wire body,
			char **error)
{
	const char *path = target->path;
	int ret;

	parsed->own_prices = target->own_prices;
	parsed->kind = kind_of(provider, method, path);
	if (parsed->kind == CALL_UNKNOWN)
		parsed->unbounded_by = format("%s %s%.100s cannot be metered", method,
					      api_version(provider->api), path);
	else if (provider->api == API_GEMINI && parsed->kind >= CALL_COUNT)
		parsed->model = parsed->model_in_path = gemini_model_of(path);
	ret = parsed->kind < CALL_COUNT ? 0 : read_body(parsed, provider->api, target, body, error);
	if (ret || parsed->kind <= CALL_COUNT)
		return ret;

	parsed->is_priced =
		provider_price(provider, target->own_prices, parsed->model, &parsed->price);
	if (parsed->is_priced)
		estimate_worst(parsed, provider);
	else if (provider->has_own_keys)
		parsed->unbounded_by =
			format("the prices of %.32s lack it; add it to ~/" USER_CONFIG_DIR
			       "/" OWN_PRICES_FILE,
			       provider->prices_of ?: "the provider");
	else
		parsed->unbounded_by =
			format("it has no price in " PROVIDER_DIR "/%s.json", provider->name);
	return 0;
}

static bool is_true(json_object *object, const char *member)
{
	return json_object_get_boolean(json_member(object, member));
}

void model_request_complete(struct model_request *parsed, bool under_budget)
{
	const char *limit = estimate_limit_member(parsed->kind);
	json_object *body = parsed->body;

	if (under_budget && limit && !json_member(body, limit) && !json_member(body, "max_tokens"))
		json_set(body, limit, json_object_new_uint64(parsed->price.max_output));
	if (under_budget && parsed->kind == CALL_CONTENT)
		gemini_limit_output(parsed);
	if (parsed->kind == CALL_CHAT && is_true(body, "stream")) {
		json_object *options = json_own_member(body, "stream_options");

		parsed->hides_usage = !is_true(options, "include_usage");
		json_set(options, "include_usage", json_object_new_boolean(true));
	}
}

void model_request_pin_tier(struct model_request *parsed)
{
	if (estimate_limit_member(parsed->kind) &&
	    (!json_member(parsed->body, "service_tier") ||
	     json_member_is(parsed->body, "service_tier", "auto")))
		json_set(parsed->body, "service_tier",
			 json_from_text(parsed->kind == CALL_MESSAGES ? "standard_only" :
									"default"));
}

void model_request_release(struct model_request *parsed)
{
	json_object_put(parsed->body);
	json_object_put(parsed->betas);
	free(parsed->model_in_path);
	free(parsed->unbounded_by);
}

uint64_t cost_of(const struct usage *usage, const struct price *price, bool is_premium)
{
	bool is_long = price->long_above && usage->input + usage->cache_read + usage->cache_write +
							    usage->hour_cache_write >
						    price->long_above;
	double cost = (double)usage->input * price->input +
		      (double)usage->cache_read * price->cache_read +
		      (double)usage->cache_write * price->cache_write +
		      (double)usage->hour_cache_write * price->hour_cache_write;

	cost = cost * (is_long ? price->long_input : 1) +
	       (double)usage->output * price->output * (is_long ? price->long_output : 1);
	cost *= is_premium ? price->premium : 1;
	/* Not quite 1, or the error in a price such as 0.3 would cost a millionth. */
	return (uint64_t)MIN(cost + 0.9999, (double)MAX_LIMIT);
}
