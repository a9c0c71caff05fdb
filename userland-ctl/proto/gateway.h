/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the model gateway asks the daemon, which has the rules, the budgets and the trail. No
 * request or reply holds any text of a call.
 */
#ifndef CORDON_PROTO_GATEWAY_H
#define CORDON_PROTO_GATEWAY_H

#include "config/settings.h"
#include "proto/service.h"
#include "proto/usage.h"

#define GATEWAY_LISTENER_FD (SERVICE_FIRST_FD + 1)
/* For each provider, as fields of wire.h: its name, and its file as a blob. */
#define GATEWAY_CONFIG_FD (SERVICE_FIRST_FD + 2)
/* An eventfd, which is signalled when there is a listener in one more network namespace. */
#define GATEWAY_NETWORKS_FD (SERVICE_FIRST_FD + 3)
/* For what is below. Its first channel is like the gate's, to claim connections and get listeners.
 */
#define GATEWAY_CHANNEL_FD (SERVICE_FIRST_FD + 4)
/* In the role "check", it writes here why a key is bad or "", and then a digest of all that it
 * read. */
#define GATEWAY_CHECK_FD SERVICE_FIRST_FD

enum gateway_request_kind {
	GATEWAY_START,	 /* the calls of the gateway before this one are over */
	GATEWAY_PRICES,	 /* which has the flow's user given, for their own keys? */
	GATEWAY_RESERVE, /* may the flow make this call? */
	GATEWAY_SETTLE,
};

struct gateway_request {
	uint32_t kind;

	/* To reserve. */
	struct cordon_flow flow;
	uint32_t provider;
	uint32_t call_kind;
	char model[MAX_MODEL_LENGTH + 1];
	struct other_models others;
	char unbounded_by[256]; /* empty if @cost is a bound */
	uint64_t cost;		/* also to settle */

	/* To settle. */
	uint64_t call;
	struct usage usage;
	uint32_t status;
	uint8_t is_premium;
	uint8_t has_failed;    /* the provider said so in place of the final usage */
	uint8_t is_unreported; /* so what was reserved stays spent */
	uint8_t is_unpriced;
};

enum ruling {
	RULING_UNAVAILABLE,
	RULING_GRANTED,
	RULING_FORBIDDEN,
	RULING_TOO_DEAR,
	RULING_UNBOUNDED,
};

struct gateway_reply {
	enum ruling ruling;
	uint64_t call;
	bool under_budget;
	struct proxy proxy;
	char why[1024];
	char key[MAX_CREDENTIAL_LENGTH + 1]; /* the user's own, or their prices */
};

/* Returns whether it is granted, which it is not if the daemon does not answer. */
bool gateway_ask(struct gateway_request *request, struct gateway_reply *reply);

#endif
