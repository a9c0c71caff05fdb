/* SPDX-License-Identifier: GPL-2.0 */
/* A provider of models, as the administrator describes it in providers.d. */
#ifndef CORDON_CONFIG_PROVIDER_H
#define CORDON_CONFIG_PROVIDER_H

#include "policy/parse/document.h"
#include "policy/rules/boundary.h"

#define PROVIDER_DIR	"providers.d"
#define MAX_PROVIDERS	64
#define OWN_PRICES_FILE "prices.json"

/* Among the values of a cell's credentials, under names that no variable has. */
#define OWN_PRICES "=prices"
extern const char *const own_key_names[APIS];

/* In dollars for a million tokens, which is also millionths of a dollar for one. */
struct price {
	double input;
	double output;
	double cache_read;
	double cache_write;
	double hour_cache_write;
	double premium;	     /* what a priority tier multiplies the others by */
	uint64_t max_output; /* in tokens, for a call that sets no limit itself */
	/* With more tokens of input than this, input and output cost so many times as much. */
	uint64_t long_above;
	double long_input;
	double long_output;
};

struct provider {
	byte_vec text;
	json_object *top; /* which the members below point into */
	const char *api_name;
	const char *url;
	const char *cloud_name; /* or NULL */
	const char *key_file;	/* NULL with @own_keys */
	const char *prices_of;	/* a date, or NULL */
	const char *ca_file;	/* or NULL */
	json_object *users;
	json_object *groups;
	json_object *prices;
	json_object *harmless; /* members of a request that do not change its cost */

	char *name;
	enum api api;
	enum cloud cloud;
	bool has_own_keys; /* each user brings one */
	char *root;	   /* the URL that its version stands for */
	char *host;	   /* with its port */
	char *host_key;	   /* see abi/core.h */

	/* What the loader works out for the daemon, which gets none of the JSON. */
	word_vec uids;
	word_vec gids;
	word_vec members;  /* that those groups listed */
	string_vec priced; /* models */
};

typedef VEC(struct provider) provider_vec;

int api_parse(const char *name, enum api *api, char **error);
/* What its paths begin with. */
const char *api_version(enum api api);

/* Release it even on failure. */
int provider_parse(const char *file, struct wire text, struct provider *provider, char **error);
int provider_read(const char *file, struct provider *provider, char **error);
void provider_release(struct provider *provider);

/* Whether a pattern on models could be about one of its own. */
bool provider_is_named(const struct provider *provider, const struct pattern *pattern);
bool provider_is_harmless(const struct provider *provider, const char *member);
/* @own_prices come first, and may be NULL. */
bool provider_price(const struct provider *provider, json_object *own_prices, const char *model,
		    struct price *price);
/* Between a model's name in rules and prices, and what a cloud calls it. Most are the same. */
const char *provider_id_of(const struct provider *provider, const char *model);
const char *provider_model_of(const struct provider *provider, const char *id);
/* An object with a price for each model. */
int prices_check(const char *file, json_object *prices, char **error);

/* Reads them all, but keeps the sound ones if it fails. @config_dir may be NULL. */
int providers_read(const char *config_dir, provider_vec *providers, char **error);
/* Adds those that are shipped, unless one of the same name is there. */
int providers_add_shipped(provider_vec *providers, char **error);
void providers_release(provider_vec *providers);

/* Fails if the boundary has a budget that would not bind. */
int providers_check_budget(const provider_vec *providers, const struct boundary *boundary,
			   char **error);
/* The same, with the providers of a configuration, and with @has_own_keys the shipped ones. */
int providers_check_budget_in(const char *config_dir, bool has_own_keys,
			      const struct boundary *boundary, char **error);

#endif
