/* SPDX-License-Identifier: GPL-2.0 */
/* What a request is for, and the most that it can cost. */
#ifndef CORDON_SERVICES_PROXY_METER_REQUEST_H
#define CORDON_SERVICES_PROXY_METER_REQUEST_H

#include "base/json.h"
#include "config/provider.h"
#include "proto/usage.h"

struct model_request {
	enum call_kind kind;
	json_object *body;   /* NULL unless it is of a kind that names a model */
	const char *model;   /* or NULL */
	char *model_in_path; /* which that points to, for Gemini */
	struct other_models others;
	json_object *own_prices; /* the target's */
	struct price price;
	bool is_priced;
	struct usage most;
	uint64_t worst;	    /* in millionths of a dollar */
	char *unbounded_by; /* why @worst means nothing, or NULL */
	json_object *betas; /* that a cloud's client had in the body, or NULL */
	bool hides_usage;   /* the gateway has asked for it, and the client has not */
};

/* What a cloud's own clients say in the target, and others in the body. */
struct model_target {
	const char *path;  /* in the provider's API, after the version */
	const char *model; /* or NULL */
	bool streams;
	bool is_native; /* it is in the cloud's form */
	json_object *own_prices;
};

/* Fails if the request is malformed. Release it even then. */
int model_request_parse(struct model_request *parsed, const struct provider *provider,
			const char *method, const struct model_target *target, struct wire body,
			char **error);
/* The body is sent as it was understood, so that no other parser reads it otherwise. */
void model_request_complete(struct model_request *parsed, bool under_budget);
/* Makes a request that leaves its tier to the account's settings ask for the standard one. */
void model_request_pin_tier(struct model_request *parsed);
void model_request_release(struct model_request *parsed);

/* In millionths of a dollar, rounded up. */
uint64_t cost_of(const struct usage *usage, const struct price *price, bool is_premium);

#endif
