/* SPDX-License-Identifier: GPL-2.0 */
/* A client's request, from its arrival to its answer, in whichever generation it speaks. */
#ifndef CORDON_MCP_CORE_EXCHANGE_H
#define CORDON_MCP_CORE_EXCHANGE_H

#include <sys/queue.h>

#include "mcp/core/engine.h"

/* The way back to a client. */
struct channel {
	/* Shares the message. With @is_last, an exchange is over; it has none if it was cancelled.
	 */
	void (*send)(struct channel *channel, json_object *message, bool is_last);
};

/* What a legacy client has said once and for all. A modern one on stdio has an empty one. */
struct session {
	TAILQ_ENTRY(session) link; /* the one that was used last comes last */
	char id[SECRET_SIZE];
	json_object *capabilities; /* NULL until "initialize" */
	json_object *log_level;
	json_object *subscriptions; /* has a member for each URI */
	struct channel *channel;    /* for what belongs to no request; or NULL */
};

struct exchange {
	LIST_ENTRY(exchange) link;
	struct message request;
	struct session *session; /* NULL for a modern request over HTTP */
	struct channel *channel; /* NULL once the client has gone */
	bool modern;
	struct event *timer;
	char *notice;		/* for the model, with the result of a tool; or NULL */
	json_object *questions; /* to the client: the asker's tag for each id */

	/* Whoever is working on it. Neither is called after the answer. */
	void *work;
	void (*on_cancel)(void *work);
	void (*on_answer)(void *work, json_object *tag, const struct message *answer);
};

extern TAILQ_HEAD(session_list, session) sessions;
extern LIST_HEAD(exchange_list, exchange) exchanges;

struct session *session_new(void);
/* Whether its "initialize" awaits the answer, which nothing may overtake. */
bool session_is_greeting(const struct session *session);
/* Cancels its exchanges. */
void session_free(struct session *session);

/* Takes over the request. */
struct exchange *exchange_new(struct message *request, struct session *session,
			      struct channel *channel, bool modern);

/* Each of these frees the exchange, and takes over the JSON. */
void exchange_reply(struct exchange *exchange, json_object *result);
void exchange_fail(struct exchange *exchange, json_object *error);
void exchange_reject(struct exchange *exchange, enum rpc_code code, const char *template, ...)
	__printf(3, 4);
/* Of a tool, which fails with a result so that the model gets to read it. */
void exchange_reply_text(struct exchange *exchange, const char *text, bool is_error);
void exchange_cancel(struct exchange *exchange);

/* These take over @params. */
void exchange_notify(struct exchange *exchange, const char *method, json_object *params);
/* Only of a legacy client. Its answer comes to on_answer. */
void exchange_ask(struct exchange *exchange, const char *method, json_object *params,
		  json_object *tag);

/* A response, or a notification, from a client. */
void session_take_note(struct session *session, const struct message *message);

/* These may be NULL. */
json_object *exchange_meta(const struct exchange *exchange, const char *key);
json_object *exchange_capabilities(const struct exchange *exchange);

json_object *text_block(const char *text);

/* Tries again those that were waiting for a server's lists. */
void exchanges_resume(void);

#endif
