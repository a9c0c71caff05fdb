// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/verdicts.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "policy/rules/operation.h"
#include "proto/proxy.h"
#include "services/proxy/parse/graphql.h"
#include "services/proxy/parse/push.h"

#define MAX_REPORT_SIZE (1 << 20)

struct reading {
	enum body body;
	struct operations operations;
	struct push push;
	byte_vec report;
	bool has_read_report;
};

static enum proxy_answer ask(const struct exchange *exchange, enum proxy_request_kind kind,
			     const char *key, struct proxy_reply *reply)
{
	struct proxy_request request = { kind, .flow = exchange->stream->claim.flow };

	if (snprintf(request.key, sizeof(request.key), "%s", key) >= (int)sizeof(request.key)) {
		strcpy(reply->text, "refused a request whose path and operation are too long");
		return reply->answer = PROXY_NO;
	}
	while (proxy_ask(&request, reply) == PROXY_PENDING &&
	       !downstream_is_gone(exchange->client, PROXY_POLL_MS)) {
		request.kind = PROXY_AWAIT;
		request.number = reply->number;
	}
	return reply->answer;
}

static int status_of(const struct proxy_reply *reply, char **why)
{
	if (reply->answer == PROXY_YES || reply->answer == PROXY_PENDING)
		return reply->answer == PROXY_YES ? 0 : -EPIPE;
	if (reply->answer == PROXY_NO)
		return refusal(why, 403, "%s", reply->text);
	return refusal(why, 503,
		       "cannot judge the request: the cell has ended, or cordond does not answer");
}

static int judge(const struct exchange *exchange, enum proxy_request_kind kind, const char *key,
		 char **why)
{
	struct proxy_reply reply;

	ask(exchange, kind, key, &reply);
	return status_of(&reply, why);
}

int verdict_ambiguous(const struct exchange *exchange, const char *flaw, char **why)
{
	struct proxy_reply reply;

	proxy_ask(&(struct proxy_request){ PROXY_AMBIGUOUS, .flow = exchange->stream->claim.flow },
		  &reply);
	return refusal(why, 400, "refused a request that could be read in more than one way: %s",
		       flaw);
}

/* The request's key without the path of the push, and the method. */
static int repository_length(const struct exchange *exchange)
{
	const char *key = exchange->request.key, *method = strrchr(key, KEY_METHOD);

	return (int)((const char *)memrchr(key, '/', method - 1 - key) - key);
}

static enum proxy_answer ask_about_branch(const struct exchange *exchange,
					  enum proxy_request_kind kind,
					  const struct operation *update, const char *commit)
{
	struct proxy_request request = { kind, .number = !strcmp(update->verb, "create"),
					 .flow = exchange->stream->claim.flow };
	int length = repository_length(exchange);
	struct proxy_reply reply;

	length -= strncmp(exchange->request.key + length - 4, ".git", 4) ? 0 : 4;
	snprintf(request.key, sizeof(request.key), "%.*s %s", length, exchange->request.key,
		 update->name);
	snprintf(request.commit, sizeof(request.commit), "%s", commit);
	return proxy_ask(&request, &reply);
}

/* The only field of that name, or "". NULL if there are several. */
static const char *only_field(const struct head *head, const char *name)
{
	size_t count = 0;

	vec_for_each(field, &head->fields) {
		__free char *plain = text_replace(field->name, "_", "-");

		count += !strcasecmp(plain, name);
	}
	return count ? count == 1 ? head_find(head, name) : NULL : "";
}

/* The pack is not read here, so a push of any size streams. */
static int read_push(struct exchange *exchange, struct reading *reading, const char *coding,
		     char **error)
{
	int ret = -EAGAIN;

	if (*coding && strcmp(coding, "gzip"))
		return fail(error, EINVAL, "its Content-Encoding is not gzip");
	for (size_t size = 1; ret == -EAGAIN; size = 2 * exchange->ahead.count) {
		__free byte_vec inflated = {};

		if (size > 2 * MAX_OPERATION_BYTES)
			return fail(error, E2BIG, "its list of refs is over %d MiB",
				    MAX_OPERATION_BYTES >> 20);
		operations_release(&reading->operations);
		reading->operations = (struct operations){};
		ret = exchange_read_ahead(exchange, size);
		if (!ret && *coding)
			ret = push_inflate(wire_from(&exchange->ahead), &inflated, error);
		ret = ret   ?:
			      push_read(wire_from(*coding ? &inflated : &exchange->ahead),
					&reading->push, &reading->operations, error);
		if (!exchange_has_more_body(exchange))
			break;
	}
	return ret;
}

static bool is_json_in_utf8(const char *type)
{
	__free char *plain = text_replace(type, " ", "");

	for (char *at = plain; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (text_ends_with(plain, ";charset=utf-8"))
		*strrchr(plain, ';') = '\0';
	return ONE_OF(plain, "application/json", "application/vnd.git-lfs+json");
}

static int read_body(struct exchange *exchange, struct reading *reading, char **error)
{
	const struct request_head *request = &exchange->request;
	const char *coding = only_field(&request->head, "Content-Encoding"),
		   *type = only_field(&request->head, "Content-Type");
	int ret;

	/* Many servers let the query's parameters take the place of the body's. */
	if (strcmp(request->method, "POST") || strchr(request->target, '?') || !coding || !type)
		return fail(error, EINVAL, "it must be a POST with no query, and one type");
	if (reading->body == BODY_PUSH)
		return read_push(exchange, reading, coding, error);
	if (*coding || !is_json_in_utf8(type))
		return fail(error, EINVAL, "its body must be JSON in UTF-8, and not be compressed");
	ret = exchange_read_ahead(exchange, MAX_OPERATION_BYTES + 1);
	if (!ret && exchange->ahead.count > MAX_OPERATION_BYTES)
		return fail(error, E2BIG, "its body is over %d MiB", MAX_OPERATION_BYTES >> 20);
	return ret   ?:
		       (reading->body == BODY_GRAPHQL ? graphql_read :
			reading->body == BODY_LFS     ? lfs_batch_read :
							comment_read)(wire_from(&exchange->ahead),
								  &reading->operations, error);
}

static void list_keys(const struct exchange *exchange, struct reading *reading, string_vec *keys)
{
	struct arena *arena = &reading->operations.arena;
	const char *request = exchange->request.key;

	if (reading->body == BODY_COMMENT)
		vec_push(keys, request);
	/* Before a large push, git sends one with no update to see whether it is logged in. */
	if (reading->body == BODY_PUSH && !reading->operations.list.count)
		vec_push(keys, arena_keep(arena, format("%.*s" REFS_PATH "/%cGET",
							repository_length(exchange), request,
							KEY_METHOD)));
	vec_for_each(one, &reading->operations.list) {
		if (!strcmp(one->verb, "update") &&
		    ask_about_branch(exchange, PROXY_RECALL, one, one->from) == PROXY_YES)
			one->verb = "update-own";
		vec_push(keys, arena_keep(arena, operation_key(request, reading->body, one->verb,
							       one->name)));
	}
}

static bool drain(struct exchange *exchange)
{
	char ignored[16 << 10];
	ssize_t got;

	while ((got = exchange_read_body(exchange, ignored, sizeof(ignored), true)) > 0)
		;
	return !got;
}

static int judge_operations(struct exchange *exchange, struct reading *reading, char **why)
{
	__free string_vec keys = {};
	__free char *flaw = NULL;
	int status = read_body(exchange, reading, &flaw);

	if (status)
		return status == -EPIPE ?
			       status :
			       verdict_ambiguous(exchange, flaw ?: "its chunks are faulty", why);
	list_keys(exchange, reading, &keys);
	if (!keys.count)
		return verdict_ambiguous(exchange, "it has no operation", why);
	/* So that nobody is asked in vain, and nothing is recorded as allowed that was not sent. */
	for (size_t i = 0; !status && keys.count > 1 && i < keys.count; i++)
		status = judge(exchange, PROXY_SCREEN, keys.items[i], why);
	for (size_t i = 0; !status && i < keys.count; i++)
		status = judge(exchange, PROXY_JUDGE, keys.items[i], why);
	if (status == 403 && reading->push.wants_report)
		return drain(exchange) ? 200 : -EPIPE;
	return status;
}

int verdict_obtain(struct exchange *exchange, char **why)
{
	struct proxy_reply reply;
	struct reading *reading;

	if (ask(exchange, PROXY_ADMIT, exchange->request.key, &reply) != PROXY_READ_BODY)
		return status_of(&reply, why);
	exchange->state = reading = zalloc(sizeof(*reading));
	reading->body = reply.number;
	return judge_operations(exchange, reading, why);
}

void verdict_release(struct exchange *exchange)
{
	__free struct reading *reading = exchange->state;

	if (!reading)
		return;
	operations_release(&reading->operations);
	free(reading->report.items);
}

bool verdict_is_on_push(const struct exchange *exchange)
{
	const struct reading *reading = exchange->state;

	return reading && reading->push.wants_report;
}

void verdict_append_report(const struct exchange *exchange, const char *why, byte_vec *body)
{
	const struct reading *reading = exchange->state;

	push_append_refusal(&reading->push, &reading->operations, why, body);
}

bool verdict_follow_report(struct exchange *exchange, struct wire bytes, bool is_last,
			   byte_vec *out)
{
	__cleanup(arena_release) struct arena arena = {};
	struct reading *reading = exchange->state;
	__free string_vec taken = {};

	bytes_append(out, bytes.next, bytes.left);
	if (exchange->status != 200 || reading->has_read_report ||
	    reading->report.count > MAX_REPORT_SIZE)
		return true;
	bytes_append(&reading->report, bytes.next, bytes.left);
	/* A report ends with a flush. */
	if (!is_last && !memmem(bytes.next, bytes.left, "0000", 4))
		return true;
	reading->has_read_report =
		push_read_report(&reading->push, wire_from(&reading->report), &arena, &taken);
	vec_for_each(update, &reading->operations.list) {
		/* With one ref in two updates, the report would not say which was taken. */
		if (reading->has_read_report && update->to && strings_have(&taken, update->name) &&
		    !vec_find(other, &reading->operations.list,
			      other != update && !strcmp(other->name, update->name)))
			ask_about_branch(exchange, PROXY_REMEMBER, update, update->to);
	}
	return true;
}
