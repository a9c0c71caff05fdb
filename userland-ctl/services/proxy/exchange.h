/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One request of a cell's, and its reply. This is the one path that HTTP takes. What is particular
 * to an inspected host, or to a provider of models, is in a filter.
 */
#ifndef CORDON_SERVICES_PROXY_EXCHANGE_H
#define CORDON_SERVICES_PROXY_EXCHANGE_H

#include "proto/proxy.h"
#include "services/gate/parse/inspect.h"
#include "services/proxy/downstream.h"
#include "services/proxy/parse/request_head.h"
#include "services/proxy/parse/secrets.h"
#include "services/proxy/server.h"

struct exchange {
	const struct filter *filter;
	const struct stream *stream;
	struct downstream *client;
	struct server *server;
	struct request_head request;
	struct inspector body; /* how far the request's body has been read */
	int64_t body_size;     /* or -1 for chunks */
	byte_vec ahead;	       /* the start of the body, if the filter has read it */
	size_t ahead_sent;

	/* The filter's say in what is sent on. */
	struct curl_slist *fields;
	struct wire new_body;	/* in place of the client's, if it has a start */
	struct secrets secrets; /* are blanked out of the reply */
	bool outlasts_client;	/* the reply is read to its end, whatever the client does */
	void *state;

	bool was_sent;
	int status; /* of the reply, or 0 */
};

/* What becomes of the client's connection after an exchange. */
enum sequel {
	SEQUEL_RESET,
	SEQUEL_CLOSE,
	SEQUEL_NEXT,
};

/* on_head(), on_body() and release() may be NULL. */
struct filter {
	/*
	 * Judges the request, whose head is unusable if there is a @flaw. Returns 0, a status to
	 * refuse it with, or a negative errno if the client has gone.
	 */
	int (*admit)(struct exchange *exchange, const char *flaw, char **why);
	/* Says to libcurl where the request goes. */
	bool (*route)(struct exchange *exchange);
	/* Writes the body of a refusal. Returns the fields that go with it. */
	const char *(*refuse)(const struct exchange *exchange, int status, const char *why,
			      byte_vec *body);
	/* Sees the head of the reply, and may take fields out of it. */
	void (*on_head)(struct exchange *exchange, struct head *reply);
	/* Appends what the client gets for these bytes of the reply. A failure ends the transfer.
	 */
	bool (*on_body)(struct exchange *exchange, struct wire bytes, bool is_last, byte_vec *out);
	/* Says why no whole reply came. */
	char *(*on_failure)(struct exchange *exchange, CURLcode code);
	void (*release)(struct exchange *exchange);
};

/* For admit(): return refusal(why, 403, "..."). */
#define refusal(why, status, ...) (set_error(why, __VA_ARGS__), (status))

/* Until the connection ends. Returns whether it did so in order. */
bool exchanges_serve(const struct filter *filter, const struct stream *stream,
		     struct downstream *client);

/* The next bytes of the request's body: how many, 0 at its end, -EPROTO for bad framing, or
 * -EAGAIN. */
ssize_t exchange_read_body(struct exchange *exchange, char *buffer, size_t room, bool waits);
/* Adds to @ahead until it has @size bytes, or all. Returns a negative errno. */
int exchange_read_ahead(struct exchange *exchange, size_t size);
void exchange_add_field(struct exchange *exchange, const char *name, const char *value);
/* The proxy's own reply. */
enum sequel exchange_refuse(struct exchange *exchange, int status, const char *why);
/* Appends the status line and the fields of a reply that pass, with no secret in them. */
void exchange_append_reply(const struct exchange *exchange, const struct head *reply,
			   bool is_decoded, byte_vec *out);

/* For a request that is allowed. */
CURLcode exchange_connect(struct exchange *exchange, bool offers_http2);
enum sequel exchange_forward(struct exchange *exchange);
enum sequel exchange_open_websocket(struct exchange *exchange);

static inline bool exchange_has_more_body(const struct exchange *exchange)
{
	return exchange->body.phase != PHASE_NEXT;
}

static inline bool exchange_body_is_at_data(const struct exchange *exchange)
{
	return exchange->body.phase == PHASE_BODY || exchange->body.phase == PHASE_CHUNK;
}

#endif
