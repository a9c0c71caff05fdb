// SPDX-License-Identifier: GPL-2.0
#include "config/provider.h"

#include <errno.h>

#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/syntax/fields.h"
#include "policy/rules/network.h"

#define NAME_CHARACTERS	   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define MAX_NAME	   64
#define MAX_FIGURE	   1e7
#define DEFAULT_MAX_OUTPUT 16384
#define DEFAULT_PREMIUM	   3

static const char *const api_names[APIS] = { "anthropic", "openai", "gemini" };

static const char *const cloud_names[CLOUDS] = { "", "azure", "bedrock", "vertex" };

static const struct field fields[] = {
	{ "api", json_type_string, offsetof(struct provider, api_name) },
	{ "url", json_type_string, offsetof(struct provider, url) },
	{ "key_file", json_type_string, offsetof(struct provider, key_file) },
	{ "users", json_type_array, offsetof(struct provider, users) },
	{ "groups", json_type_array, offsetof(struct provider, groups) },
	{ "prices", json_type_object, offsetof(struct provider, prices) },
	{ "ca_file", json_type_string, offsetof(struct provider, ca_file) },
	{ "harmless", json_type_array, offsetof(struct provider, harmless) },
	{ "cloud", json_type_string, offsetof(struct provider, cloud_name) },
	{ "own_keys", json_type_boolean, offsetof(struct provider, has_own_keys) },
	{ "prices_of", json_type_string, offsetof(struct provider, prices_of) },
	{},
};

#define NEEDED_FIELDS 2 /* the first ones */

static int check_price(const char *file, json_object *price, char **error);

static int check_figure(const char *file, const char *name, json_object *value, char **error)
{
	static const char *const names[] = { "input",	    "output",	  "cache_read",
					     "cache_write", "max_output", "premium",
					     "above",	    "long",	  "id" };
	const char *nearest = text_nearest(name, names, ARRAY_SIZE(names), sizeof(*names));
	bool is_whole = json_object_is_type(value, json_type_int);
	double figure = json_object_get_double(value);

	if (strcmp(name, nearest))
		return reject_value(file, value, error, "unknown key \"%s\"; did you mean \"%s\"?",
				    name, nearest);
	if (!strcmp(name, "id"))
		return json_object_is_type(value, json_type_string) ?
			       0 :
			       reject_value(file, value, error,
					    "this must be a model's id, in quotes");
	if (!strcmp(name, "long"))
		return json_object_object_get(value, "above") ?
			       check_price(file, value, error) :
			       reject_value(
				       file, value, error,
				       "this is as in { \"above\": 200000, \"input\": 6, \"output\": 22.5 }");
	if (ONE_OF(name, "max_output", "above") && (!is_whole || figure < 1 || figure > MAX_FIGURE))
		return reject_value(file, value, error, "this must be a number of tokens");
	if (!strcmp(name, "premium") && figure < 1)
		return reject_value(file, value, error, "this must be a factor of 1 or more");
	if ((!is_whole && !json_object_is_type(value, json_type_double)) || figure < 0 ||
	    figure > MAX_FIGURE)
		return reject_value(file, value, error,
				    "a price is a number of dollars for a million tokens");
	return 0;
}

static int check_price(const char *file, json_object *price, char **error)
{
	if (!json_object_object_get(price, "input") || !json_object_object_get(price, "output"))
		return reject_value(file, price, error,
				    "a price is as in { \"input\": 3, \"output\": 15 }");
	json_object_object_foreach(price, name, value) {
		if (check_figure(file, name, value, error))
			return -EINVAL;
	}
	return 0;
}

int prices_check(const char *file, json_object *prices, char **error)
{
	if (!json_object_is_type(prices, json_type_object))
		return reject_value(file, prices, error,
				    "this must be an object, with a price for each model");
	json_object_object_foreach(prices, model, price) {
		(void)model;
		if (check_price(file, price, error))
			return -EINVAL;
	}
	return 0;
}

static int check_names(const char *file, json_object *list, char **error)
{
	for (size_t i = 0; list && i < json_object_array_length(list); i++) {
		json_object *name = json_object_array_get_idx(list, i);

		if (!json_object_is_type(name, json_type_string) &&
		    !json_object_is_type(name, json_type_int))
			return reject_value(file, name, error, "this must be a name, in quotes");
	}
	return 0;
}

static int check_members(const char *file, const struct provider *provider, char **error)
{
	static const char *const paths[] = { "key_file", "ca_file" };

	for (size_t i = 0; i < NEEDED_FIELDS; i++) {
		if (!json_object_object_get(provider->top, fields[i].name))
			return reject_value(file, provider->top, error, "a provider needs \"%s\"",
					    fields[i].name);
	}
	if (provider->has_own_keys &&
	    (provider->key_file || provider->users || provider->groups || provider->cloud_name))
		return reject_value(
			file, provider->top, error,
			"with \"own_keys\", a provider has no \"key_file\", \"users\", \"groups\" or \"cloud\"");
	if (!provider->has_own_keys && !provider->key_file)
		return reject_value(file, provider->top, error, "a provider needs \"key_file\"");
	if (!provider->has_own_keys && !provider->users && !provider->groups)
		return reject_value(file, provider->top, error,
				    "a provider needs \"users\" or \"groups\"");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		json_object *value = json_object_object_get(provider->top, paths[i]);

		if (value && *json_object_get_string(value) != '/')
			return reject_value(file, value, error, "this must be a path from /");
	}
	if (provider->prices && prices_check(file, provider->prices, error))
		return -EINVAL;
	return check_names(file, provider->users, error)	  ?:
		       check_names(file, provider->groups, error) ?:
		       check_names(file, provider->harmless, error);
}

int api_parse(const char *name, enum api *api, char **error)
{
	for (*api = 0; *api < APIS; ++*api) {
		if (!strcmp(name, api_names[*api]))
			return 0;
	}
	return fail(error, EINVAL, "\"api\" must be \"anthropic\", \"openai\" or \"gemini\"");
}

static int read_cloud(struct provider *provider, char **error)
{
	static const unsigned int apis[CLOUDS] = { ~0U, 1 << API_OPENAI, 1 << API_ANTHROPIC,
						   1 << API_ANTHROPIC | 1 << API_GEMINI };

	while (provider->cloud < CLOUDS &&
	       strcmp(provider->cloud_name ?: "", cloud_names[provider->cloud]))
		provider->cloud++;
	if (provider->cloud == CLOUDS || !(apis[provider->cloud] >> provider->api & 1))
		return fail(
			error, EINVAL,
			"\"cloud\" is \"azure\" for OpenAI's API, \"bedrock\" for Anthropic's, or \"vertex\" for Anthropic's or Gemini's");
	return 0;
}

const char *api_version(enum api api)
{
	return api == API_GEMINI ? "/v1beta" : "/v1";
}

/* Anthropic's base URLs end before /v1 and OpenAI's after it, and people write both either way. */
static int read_url(struct provider *provider, char **error)
{
	const char *url = provider->url, *plain = text_after(url, "http://");
	const char *host = plain ?: text_after(url, "https://");
	const char *version = api_version(provider->api);
	int length = (int)strlen(url), ret;
	bool is_whole;

	if (!host || strpbrk(host, "@?# "))
		return fail(error, EINVAL, "write the URL as in https://api.example.com");
	ret = network_of_url(url, &provider->host, error);
	ret = ret ?: network_key(provider->host, &provider->host_key, error);
	if (ret)
		return ret;
	if (plain && !network_key_is_loopback(provider->host_key))
		return fail(error, EINVAL,
			    "plain HTTP would show the key, and is taken only for loopback");

	while (url[length - 1] == '/')
		length--;
	is_whole = provider->api == API_OPENAI ?
			   strchrnul(host, '/') < url + length :
			   text_after(url + length - strlen(version), version) != NULL;
	if (provider->cloud == CLOUD_VERTEX && !strstr(url, "/locations/"))
		return fail(
			error, EINVAL,
			"write the URL as in https://REGION-aiplatform.googleapis.com/v1/projects/PROJECT/locations/REGION");
	if (provider->cloud == CLOUD_BEDROCK && !strstr(host, "bedrock-runtime"))
		return fail(error, EINVAL,
			    "write the URL as in https://bedrock-runtime.REGION.amazonaws.com");
	if (provider->cloud == CLOUD_AZURE)
		provider->root = format("%.*s/openai/v1", (int)(strchrnul(host, '/') - url), url);
	else
		provider->root =
			format("%.*s%s", length, url, is_whole || provider->cloud ? "" : version);
	return 0;
}

static struct origin origin_of(const char *file, const struct provider *provider, const char *key)
{
	return document_origin(file, json_object_object_get(provider->top, key));
}

int provider_parse(const char *file, struct wire text, struct provider *provider, char **error)
{
	const char *name = basename(file);
	size_t length = strspn(name, NAME_CHARACTERS);
	int ret;

	provider->name = must(strndup(name, length));
	bytes_append(&provider->text, text.next, text.left);
	if (!length || length > MAX_NAME || strcmp(name + length, ".json"))
		return fail(error, EINVAL,
			    "%s: a provider's name has up to %d letters, digits, - and _", file,
			    MAX_NAME);
	ret = document_parse(file, text.next, text.left, &provider->top, error);
	ret = ret ?: fields_read(file, provider->top, fields, provider, NULL, error);
	ret = ret ?: check_members(file, provider, error);
	ret = ret   ?:
		      blame(api_parse(provider->api_name, &provider->api, error),
			    origin_of(file, provider, "api"), error);
	ret = ret ?: blame(read_cloud(provider, error), origin_of(file, provider, "cloud"), error);
	return ret ?: blame(read_url(provider, error), origin_of(file, provider, "url"), error);
}

int provider_read(const char *file, struct provider *provider, char **error)
{
	__free byte_vec text = {};

	return load_file(file, MAX_DOCUMENT_SIZE, &text, error) ?:
		       provider_parse(file, wire_from(&text), provider, error);
}

void provider_release(struct provider *provider)
{
	json_object_put(provider->top);
	free(provider->text.items);
	free(provider->name);
	free(provider->root);
	free(provider->host);
	free(provider->host_key);
}

bool provider_is_harmless(const struct provider *provider, const char *member)
{
	for (size_t i = 0; provider->harmless && i < json_object_array_length(provider->harmless);
	     i++) {
		if (!strcmp(json_object_get_string(
				    json_object_array_get_idx(provider->harmless, i)),
			    member))
			return true;
	}
	return false;
}

static double figure_or(json_object *price, const char *name, double otherwise)
{
	json_object *value = json_object_object_get(price, name);

	return value ? json_object_get_double(value) : otherwise;
}

static double factor(json_object *price, json_object *dearer, const char *name)
{
	double usual = figure_or(price, name, 0);

	return usual && figure_or(dearer, name, 0) > usual ? figure_or(dearer, name, 0) / usual : 1;
}

bool provider_price(const struct provider *provider, json_object *own_prices, const char *model,
		    struct price *price)
{
	__free char *in_rules = format("%s/%s", provider->name, model);
	json_object *entry = json_object_object_get(own_prices, in_rules)      ?:
				     json_object_object_get(own_prices, model) ?:
				     json_object_object_get(provider->prices, model);
	json_object *dearer = json_object_object_get(entry, "long");
	double input = figure_or(entry, "input", 0);
	double write = figure_or(entry, "cache_write", 1.25 * input);

	/* Anthropic has one rule for caches. The others differ, so no discount is assumed. */
	*price = (struct price){
		.input = input,
		.output = figure_or(entry, "output", 0),
		.cache_read = figure_or(entry, "cache_read",
					provider->api == API_ANTHROPIC ? input / 10 : input),
		.cache_write = write,
		.hour_cache_write = write > 2 * input ? write : 2 * input,
		.premium = figure_or(entry, "premium", DEFAULT_PREMIUM),
		.max_output = (uint64_t)figure_or(entry, "max_output", DEFAULT_MAX_OUTPUT),
		.long_above = (uint64_t)figure_or(dearer, "above", 0),
		.long_input = factor(entry, dearer, "input"),
		.long_output = factor(entry, dearer, "output"),
	};
	return entry;
}

const char *provider_id_of(const struct provider *provider, const char *model)
{
	return json_member_string(json_member(provider->prices, model), "id") ?: model;
}

const char *provider_model_of(const struct provider *provider, const char *id)
{
	if (provider->prices) {
		json_object_object_foreach(provider->prices, model, price) {
			if (json_member_is(price, "id", id))
				return model;
		}
	}
	return id;
}

static int add_providers(const char *directory, provider_vec *providers, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec files = {};
	int ret = fields_files(directory, &arena, &files, error);

	if (files.count > MAX_PROVIDERS)
		return fail(error, E2BIG, "%s: more than %d providers", directory, MAX_PROVIDERS);
	vec_for_each(file, &files) {
		struct provider provider = {};
		int flaw = provider_read(*file, &provider, error);

		if (flaw || vec_find(known, providers, !strcmp(known->name, provider.name)))
			provider_release(&provider);
		else
			vec_push(providers, provider);
		ret = flaw ?: ret;
	}
	return ret;
}

int providers_read(const char *config_dir, provider_vec *providers, char **error)
{
	__free char *directory = format("%s/" PROVIDER_DIR, config_dir ?: CONFIG_DIR);

	return add_providers(directory, providers, error);
}

int providers_add_shipped(provider_vec *providers, char **error)
{
	return add_providers(SHIPPED_PROVIDER_DIR, providers, error);
}

void providers_release(provider_vec *providers)
{
	vec_for_each(provider, providers)
		provider_release(provider);
	free(providers->items);
	*providers = (provider_vec){};
}

int providers_check_budget_in(const char *config_dir, bool has_own_keys,
			      const struct boundary *boundary, char **error)
{
	__cleanup(providers_release) provider_vec providers = {};

	if (boundary->limits[LIMIT_SPEND] == UNLIMITED)
		return 0;
	/* One whose file is bad serves nobody. If that leaves none, it is the better reason. */
	if (providers_read(config_dir, &providers, error) && !providers.count)
		return -EINVAL;
	/* Which of the shipped ones a cell gets depends on the keys that its launcher has. */
	if (has_own_keys && !vec_find(provider, &providers, !provider->has_own_keys))
		return 0;
	return providers_check_budget(&providers, boundary, error);
}
