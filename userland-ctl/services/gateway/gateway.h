/* SPDX-License-Identifier: GPL-2.0 */
/* cordon-gateway: it holds the providers' keys, and makes the calls of cells with them. */
#ifndef CORDON_SERVICES_GATEWAY_H
#define CORDON_SERVICES_GATEWAY_H

#include <curl/curl.h>
#include <event2/http.h>

#include "proto/gateway.h"
#include "services/gateway/parse/request.h"

struct upstream {
	struct provider provider;
	char *key;
	byte_vec certificates; /* of its "ca_file" */
	char *flaw;	       /* for which it cannot be called, or NULL */
};

typedef VEC(struct upstream) upstream_vec;

/* A request that is known to be for a provider, and to come from a cell. */
struct incoming_request {
	struct evhttp_request *http;
	const struct cordon_flow *flow;
	const struct upstream *upstream;
	uint32_t upstream_number;
	const char *method;
	const char *path;  /* after the version */
	const char *query; /* or NULL */
};

extern struct event_base *events;

/* Reads what the daemon has handed over, and the files that this names. It takes root. */
int upstreams_read(upstream_vec *upstreams, char **error);

/* Serves HTTP to cells. */
/* Has @server accept in the other network namespaces too, as they come and go. */
void networks_follow(struct evhttp *server);

int listener_open(const upstream_vec *upstreams, char **error);
/* Answers in the format of @api, and tells clients not to try again unless that could help. */
void listener_refuse(struct evhttp_request *http, enum api api, int status, const char *why);

void forward_start(const struct incoming_request *incoming);
/* The client has gone, and libevent has taken @connection from its request. */
void forwards_abandon(struct evhttp_connection *connection);

/* Runs libcurl's transfers in the event loop. */
struct transfer {
	CURL *curl;
	void (*on_done)(struct transfer *transfer, CURLcode code);
};

int transfers_start(char **error);
bool transfer_begin(struct transfer *transfer);

#endif
