// SPDX-License-Identifier: GPL-2.0
#include "mcp/core/exchange.h"

struct session_list sessions = TAILQ_HEAD_INITIALIZER(sessions);
struct exchange_list exchanges;

struct session *session_new(void)
{
	struct session *session = zalloc(sizeof(*session));

	make_secret(session->id);
	session->subscriptions = json_build();
	TAILQ_INSERT_TAIL(&sessions, session, link);
	return session;
}

static struct exchange *find_exchange(const struct session *session, json_object *id)
{
	struct exchange *exchange;

	LIST_FOREACH(exchange, &exchanges, link) {
		if (exchange->session == session &&
		    (!id || json_object_equal(exchange->request.id, id)))
			break;
	}
	return exchange;
}

bool session_is_greeting(const struct session *session)
{
	const struct exchange *exchange;

	LIST_FOREACH(exchange, &exchanges, link) {
		if (exchange->session == session && !exchange->modern &&
		    !strcmp(exchange->request.method, "initialize"))
			return true;
	}
	return false;
}

void session_free(struct session *session)
{
	struct exchange *exchange;

	while ((exchange = find_exchange(session, NULL)))
		exchange_cancel(exchange);
	if (session->channel)
		session->channel->send(session->channel, NULL, true);
	TAILQ_REMOVE(&sessions, session, link);
	json_object_put(session->capabilities);
	json_object_put(session->log_level);
	json_object_put(session->subscriptions);
	free(session);
}

struct exchange *exchange_new(struct message *request, struct session *session,
			      struct channel *channel, bool modern)
{
	struct exchange *exchange = zalloc(sizeof(*exchange));

	*exchange = (struct exchange){
		.request = *request, .session = session, .channel = channel, .modern = modern
	};
	request->top = NULL;
	LIST_INSERT_HEAD(&exchanges, exchange, link);
	return exchange;
}

static void send_message(struct exchange *exchange, json_object *message, bool is_last)
{
	if (exchange->channel)
		exchange->channel->send(exchange->channel, message, is_last);
	json_object_put(message);
}

static void conclude(struct exchange *exchange, json_object *message)
{
	LIST_REMOVE(exchange, link);
	send_message(exchange, message, true);
	event_drop(&exchange->timer);
	json_object_put(exchange->questions);
	message_release(&exchange->request);
	free(exchange->notice);
	free(exchange);
}

static bool can_be_cached(const char *method)
{
	const char *last = strrchr(method, '/') ?: "";

	return !strcmp(last, "/list") || !strcmp(last, "/read") || !strcmp(last, "/discover");
}

static void add_default(json_object *object, const char *key, json_object *value)
{
	if (json_member(object, key))
		json_object_put(value);
	else
		json_set(object, key, value);
}

/* A grant, or a server's restart, may change anything at any moment. */
static void make_modern(json_object *result, const char *method)
{
	add_default(result, "resultType", json_from_text("complete"));
	json_set(json_own_member(result, "_meta"), META_SERVER, implementation_info());
	if (can_be_cached(method) && json_member_is(result, "resultType", "complete")) {
		add_default(result, "ttlMs", json_object_new_int(0));
		json_set(result, "cacheScope", json_from_text("private"));
	}
}

static void make_legacy(json_object *result)
{
	static const char *const modern_keys[] = { "resultType", "ttlMs", "cacheScope" };

	for (size_t i = 0; i < ARRAY_SIZE(modern_keys); i++)
		json_object_object_del(result, modern_keys[i]);
	if (!json_is_object(json_member(result, "structuredContent")))
		json_object_object_del(result, "structuredContent");
}

void exchange_reply(struct exchange *exchange, json_object *result)
{
	json_object *content = json_member(result, "content");

	if (exchange->notice && json_object_is_type(content, json_type_array))
		json_object_array_add(content, text_block(exchange->notice));
	if (exchange->modern)
		make_modern(result, exchange->request.method);
	else
		make_legacy(result);
	conclude(exchange, rpc_result(exchange->request.id, result));
}

void exchange_fail(struct exchange *exchange, json_object *error)
{
	if (exchange->modern && rpc_code_of(error) == RPC_NO_RESOURCE)
		json_set(error, "code", json_object_new_int(RPC_INVALID_PARAMS));
	conclude(exchange, rpc_failure(exchange->request.id, error));
}

void exchange_reject(struct exchange *exchange, enum rpc_code code, const char *template, ...)
{
	__free char *text = format_arguments(template);

	exchange_fail(exchange, rpc_error(code, text));
}

json_object *text_block(const char *text)
{
	return json_build("type", json_from_text("text"), "text", json_from_text(text));
}

void exchange_reply_text(struct exchange *exchange, const char *text, bool is_error)
{
	exchange_reply(exchange, json_build("content", json_list_of(text_block(text)), "isError",
					    json_object_new_boolean(is_error)));
}

void exchange_cancel(struct exchange *exchange)
{
	if (exchange->on_cancel)
		exchange->on_cancel(exchange->work);
	conclude(exchange, NULL);
}

void exchange_notify(struct exchange *exchange, const char *method, json_object *params)
{
	send_message(exchange, rpc_request(NULL, method, params), false);
}

void exchange_ask(struct exchange *exchange, const char *method, json_object *params,
		  json_object *tag)
{
	static uint64_t last;
	__json json_object *id = json_object_new_uint64(++last);

	exchange->questions = json_set(exchange->questions, json_line(id), json_object_get(tag));
	send_message(exchange, rpc_request(id, method, params), false);
}

static void take_answer(struct session *session, const struct message *answer)
{
	const char *key = json_line(answer->id);
	struct exchange *exchange;

	LIST_FOREACH(exchange, &exchanges, link) {
		__json json_object *tag = json_object_get(json_member(exchange->questions, key));

		if (tag && exchange->session == session) {
			json_object_object_del(exchange->questions, key);
			exchange->on_answer(exchange->work, tag, answer);
			return;
		}
	}
}

void session_take_note(struct session *session, const struct message *message)
{
	json_object *id = json_member(message->params, "requestId");
	struct exchange *exchange = id ? find_exchange(session, id) : NULL;

	if (!message->method)
		take_answer(session, message);
	else if (exchange && !strcmp(message->method, "notifications/cancelled"))
		exchange_cancel(exchange);
}

json_object *exchange_meta(const struct exchange *exchange, const char *key)
{
	return json_member(json_member(exchange->request.params, "_meta"), key);
}

json_object *exchange_capabilities(const struct exchange *exchange)
{
	return exchange->modern ? exchange_meta(exchange, META_CAPABILITIES) :
				  exchange->session->capabilities;
}

void exchanges_resume(void)
{
	struct exchange *exchange;

	LIST_FOREACH(exchange, &exchanges, link) {
		if (exchange->timer)
			event_active(exchange->timer, EV_TIMEOUT, 0);
	}
}
