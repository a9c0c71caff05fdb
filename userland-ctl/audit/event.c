// SPDX-License-Identifier: GPL-2.0
#include "audit/event.h"

#include <inttypes.h>
#include <signal.h>

#include "base/json.h"
#include "base/text.h"
#include "policy/rules/budget.h"

json_object *event_parse(struct wire line)
{
	struct json_tokener *tokener;
	struct heading heading;
	json_object *event;

	if (line.left > MAX_LINE || !line_heading(line, &heading))
		return NULL;
	tokener = must(json_tokener_new());
	event = json_tokener_parse_ex(tokener, line.next, (int)line.left);
	json_tokener_free(tokener);
	return event;
}

const char *event_text(json_object *event, const char *key)
{
	return json_object_get_string(json_object_object_get(event, key)) ?: "";
}

uint64_t event_number(json_object *event, const char *key)
{
	return json_object_get_uint64(json_object_object_get(event, key));
}

char *event_object(json_object *event)
{
	const char *hex = event_text(event, "object_hex");
	size_t length = strlen(hex) / 2;
	char *bytes;

	if (!length)
		return copy_string(event_text(event, "object"));
	bytes = zalloc(length + 1);
	for (size_t i = 0; i < length; i++)
		bytes[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	return bytes;
}

uint64_t event_cost(json_object *event)
{
	uint64_t cost = 0;

	amount_parse(LIMIT_SPEND, "", event_text(event, "cost_usd"), &cost, &ignored_error);
	return cost;
}

bool event_is_for_host(json_object *event)
{
	const char *object = event_text(event, "object");

	return !strcmp(event_text(event, "op"), "connect") && !text_after(object, "unix:") &&
	       !text_after(object, CORDON_GATEWAY_HOST ":");
}

char *event_outcome(json_object *event)
{
	uint64_t number = event_number(event, "signal");
	const char *name = number < NSIG ? sigabbrev_np((int)number) : NULL;

	if (!number)
		return format("exited with %" PRIu64, event_number(event, "exit_code"));
	return name ? format("was killed by SIG%s", name) :
		      format("was killed by signal %" PRIu64, number);
}

void event_append_arguments(byte_vec *out, json_object *event)
{
	json_object *argv = json_object_object_get(event, "argv");

	for (size_t i = 1;
	     json_object_is_type(argv, json_type_array) && i < json_object_array_length(argv);
	     i++) {
		__free char *word = text_shell_word(
			json_object_get_string(json_object_array_get_idx(argv, i)) ?: "");

		bytes_printf(out, " %s", word);
	}
	if (json_object_object_get(event, "argv_cut"))
		bytes_append_string(out, " ...");
}

static void append_exit(byte_vec *out, json_object *event)
{
	__free char *outcome = event_outcome(event);

	bytes_printf(out, "%s[%" PRIu64 "] %s", event_text(event, "object"),
		     event_number(event, "pid"), outcome);
}

static void append_bill(byte_vec *out, json_object *event)
{
	uint64_t cached = event_number(event, "cache_read_tokens") +
			  event_number(event, "cache_write_tokens");

	if (!*event_text(event, "cost_usd"))
		return;
	bytes_printf(out, ", %" PRIu64 " tokens in and %" PRIu64 " out",
		     event_number(event, "input_tokens") + cached,
		     event_number(event, "output_tokens"));
	if (json_member(event, "cost_unknown"))
		bytes_append_string(out, " at an unknown cost");
	else
		bytes_printf(out, " for $%s", event_text(event, "cost_usd"));
	if (event_number(event, "status") >= 300)
		bytes_printf(out, ", status %" PRIu64, event_number(event, "status"));
}

static void append_why(byte_vec *out, json_object *event)
{
	const char *rule = event_text(event, "rule"), *reason = event_text(event, "reason");

	if (!*reason)
		return;
	bytes_append_string(out, " (");
	if (event_number(event, "refused_by"))
		bytes_printf(out, "cell %" PRIu64 ", ", event_number(event, "refused_by"));
	if (*rule && strcmp(rule, "otherwise") && strcmp(rule, "Cordon"))
		bytes_printf(out, "%s: ", rule);
	bytes_printf(out, "%s)", reason);
}

char *event_sentence(json_object *event)
{
	const char *op = event_text(event, "op"), *object = event_text(event, "object"),
		   *exe = event_text(event, "exe");
	const char *verdict = event_text(event, "verdict");
	uint64_t count = event_number(event, "count");
	byte_vec out = {};

	if (event_number(event, "cell") || !strcmp(op, "lost"))
		bytes_printf(&out, "cell %" PRIu64 ": ", event_number(event, "cell"));
	if (!strcmp(op, "lost") && !count) {
		bytes_append_string(&out, "some events may be lost");
	} else if (!strcmp(op, "lost")) {
		bytes_printf(&out, "lost %" PRIu64 " \"%s\" %s", count, verdict,
			     count == 1 ? "event" : "events");
	} else if (json_object_object_get(event, "hash")) {
		bytes_printf(&out, "%s with \"%s\"%s%s", op, event_text(event, "profile"),
			     *object ? " in " : "", object);
	} else if (ONE_OF(op, "relay", "binding", "drift", "checkpoint")) {
		const char *kind = event_text(event, "kind");

		bytes_printf(&out, "%s %s%s%s", op, object, *kind ? ": " : "", kind);
	} else if (!strcmp(op, "exit")) {
		append_exit(&out, event);
	} else if (!strcmp(op, "fork") && !strcmp(verdict, "allow")) {
		bytes_printf(&out, "process %" PRIu64 " is a fork of %s",
			     event_number(event, "pid"), exe);
	} else if (!strcmp(op, "authenticate")) {
		bytes_printf(&out, "deny %" PRIu64 " %s to %s, from %s", count ?: 1,
			     count > 1 ? "calls" : "call", object, event_text(event, "peer"));
	} else if (json_object_object_get(event, "folded")) {
		bytes_printf(&out, "%s %" PRIu64 " more in %s", op, count, object);
	} else if (!strcmp(op, "end")) {
		bytes_append_string(&out, op);
	} else if (ONE_OF(op, "grant", "revoke", "release", "kill", "freeze", "thaw", "renew")) {
		bytes_printf(&out, "%s%s%s by uid %" PRIu64, op, *object ? " " : "", object,
			     event_number(event, "uid"));
	} else if (!strcmp(op, "answer")) {
		bytes_printf(&out, "answer %s to %s by uid %" PRIu64, verdict, object,
			     event_number(event, "uid"));
	} else if (!strcmp(op, "question")) {
		bytes_printf(&out, "question %" PRIu64 " on %s from %s[%" PRIu64 "]",
			     event_number(event, "question"), object, basename(exe),
			     event_number(event, "pid"));
	} else {
		bytes_printf(&out, "%s %s %s", verdict, op, object);
		if (*event_text(event, "kind"))
			bytes_printf(&out, " (%s)", event_text(event, "kind"));
		event_append_arguments(&out, event);
		if (*event_text(event, "via"))
			bytes_printf(&out, " by way of %s", event_text(event, "via"));
		if (!strcmp(op, "exec") && !strcmp(exe, object))
			bytes_printf(&out, " as process %" PRIu64, event_number(event, "pid"));
		else
			bytes_printf(&out, " by %s[%" PRIu64 "]", basename(exe),
				     event_number(event, "pid"));
		if (count)
			bytes_printf(&out, ", %" PRIu64 " times", count);
		append_bill(&out, event);
	}
	if (*event_text(event, "pod"))
		bytes_printf(&out, ", in pod %s/%s", event_text(event, "namespace"),
			     event_text(event, "pod"));
	else if (*event_text(event, "container_name"))
		bytes_printf(&out, ", in container %s", event_text(event, "container_name"));
	else if (*event_text(event, "container"))
		bytes_printf(&out, ", in container %.12s", event_text(event, "container"));
	else if (*event_text(event, "cgroup"))
		bytes_printf(&out, ", in %s", basename(event_text(event, "cgroup")));
	if (event_number(event, "call"))
		bytes_printf(&out, ", in call %" PRIu64, event_number(event, "call"));
	append_why(&out, event);
	return out.items;
}
