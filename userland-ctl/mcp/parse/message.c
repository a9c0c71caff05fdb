// SPDX-License-Identifier: GPL-2.0
#include "mcp/parse/message.h"

#include <errno.h>
#include <limits.h>

#define MIN_HUGE_DIGITS 19

static const char *const versions[] = { MODERN_VERSION, LEGACY_VERSION, "2025-06-18", "2025-03-26",
					"2024-11-05" };

static bool overflows(struct wire number)
{
	__free char *digits = must(strndup(number.next, number.left));

	errno = 0;
	if (strpbrk(digits, ".eE"))
		return false;
	if (*digits == '-')
		return strtoll(digits, NULL, 10) == LLONG_MIN && errno;
	return strtoull(digits, NULL, 10) == ULLONG_MAX && errno;
}

static size_t number_length(const char *at, const char *end)
{
	const char *start = at;

	while (at < end && *at && strchr("0123456789+-.eE", *at))
		at++;
	return at - start;
}

/*
 * Even when strict, json-c takes NaN and Infinity and would pass them on. It clamps a huge integer,
 * but keeps the text of a fraction, so in @copy each of those becomes one.
 */
static int prepare(struct wire text, byte_vec *copy, const char **why)
{
	const char *end = text.next + text.left, *copied = text.next;
	size_t values = 0;
	bool quoted = false;

	for (const char *at = text.next; at < end && values <= MAX_MCP_VALUES; at++) {
		size_t digits = quoted ? 0 : number_length(at, end);

		if (digits >= MIN_HUGE_DIGITS && overflows((struct wire){ at, digits })) {
			bytes_append(copy, copied, at + digits - copied);
			bytes_append_string(copy, ".0");
			copied = at + digits;
		}
		if (!quoted && *at && strchr("NIi'", *at)) {
			*why = "NaN, Infinity and single quotes are not JSON";
			return RPC_PARSE_ERROR;
		}
		values += !quoted && (*at == ',' || *at == '[' || *at == '{');
		quoted ^= *at == '"';
		at += digits ? digits - 1 : quoted && *at == '\\';
	}
	bytes_append(copy, copied, end - copied);
	return values > MAX_MCP_VALUES ? RPC_INVALID_REQUEST : 0;
}

int message_parse_json(struct wire text, json_object **top, const char **why)
{
	enum json_tokener_error fault;
	struct json_tokener *tokener;
	__free byte_vec copy = {};
	size_t end;
	int code;

	*why = "the message is too large";
	text.next = text.next ?: "";
	code = text.left > MAX_MCP_MESSAGE ? RPC_INVALID_REQUEST : prepare(text, &copy, why);
	if (code)
		return code;

	tokener = must(json_tokener_new_ex(MAX_MCP_DEPTH));
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	*top = json_tokener_parse_ex(tokener, copy.items, (int)copy.count);
	fault = json_tokener_get_error(tokener);
	end = json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);

	if (fault == json_tokener_continue)
		*why = "the message ends too early";
	else
		*why = fault ? json_tokener_error_desc(fault) : "there is more after the message";
	return fault || end < copy.count ? RPC_PARSE_ERROR : 0;
}

static const char *find_flaw(struct message *message)
{
	json_object *top = message->top, *id = json_member(top, "id");

	if (!json_is_object(top))
		return "a message is one object; batches are not taken";
	if (json_object_is_type(id, json_type_int) || json_string(id))
		message->id = id;
	message->method = json_member_string(top, "method");
	message->params = json_member(top, "params");
	message->result = json_member(top, "result");
	message->error = json_member(top, "error");

	if (!json_member_is(top, "jsonrpc", "2.0"))
		return "\"jsonrpc\" must be \"2.0\"";
	/* An error may be about a message whose id could not be read. */
	if (!message->id && json_object_object_get_ex(top, "id", NULL) &&
	    (id || message->method || !message->error))
		return "the id must be a string or an integer";
	if (message->method)
		return !message->params || json_is_object(message->params) ?
			       NULL :
			       "\"params\" must be an object";
	if (message->error ? !message->result && rpc_code_of(message->error) :
			     message->id && json_is_object(message->result))
		return NULL;
	return "a message needs a method, a result or an error";
}

int message_parse(struct wire text, struct message *message, const char **why)
{
	int code;

	*message = (struct message){};
	code = message_parse_json(text, &message->top, why);
	if (code)
		return code;
	*why = find_flaw(message);
	return *why ? RPC_INVALID_REQUEST : 0;
}

void message_release(struct message *message)
{
	json_object_put(take(message->top));
}

json_object *message_version(const struct message *message)
{
	return json_member(json_member(message->params, "_meta"), META_VERSION);
}

bool version_is_legacy(const char *version)
{
	for (size_t i = 1; version && i < ARRAY_SIZE(versions); i++) {
		if (!strcmp(version, versions[i]))
			return true;
	}
	return false;
}

json_object *versions_supported(void)
{
	json_object *list = must(json_object_new_array());

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		json_object_array_add(list, json_from_text(versions[i]));
	return list;
}

static json_object *envelope(json_object *id)
{
	return json_build("jsonrpc", json_from_text("2.0"), "id", json_object_get(id));
}

json_object *rpc_request(json_object *id, const char *method, json_object *params)
{
	return json_set(envelope(id), "method", json_from_text(method), "params", params);
}

json_object *rpc_result(json_object *id, json_object *result)
{
	return json_set(envelope(id), "result", result);
}

json_object *rpc_failure(json_object *id, json_object *error)
{
	return json_set(envelope(id), "error", error);
}

json_object *rpc_error(enum rpc_code code, const char *text)
{
	return json_build("code", json_object_new_int(code), "message", json_from_text(text));
}

json_object *rpc_refusal(json_object *id, enum rpc_code code, const char *text)
{
	json_object *refusal = rpc_failure(id, rpc_error(code, text));

	if (!id)
		json_object_object_add(refusal, "id", NULL);
	return refusal;
}

int rpc_code_of(json_object *error)
{
	json_object *code = json_member(error, "code");

	if (!json_object_is_type(code, json_type_int))
		return 0;
	return json_object_get_int(code) ?: RPC_INTERNAL_ERROR;
}

json_object *implementation_info(void)
{
	return json_build("name", json_from_text("cordon"), "version", json_from_text(VERSION));
}
