// SPDX-License-Identifier: GPL-2.0
/* A provider's file, and a request and a reply of each kind. */
#include "fuzz/fuzz.h"
#include "services/proxy/meter/cloud.h"
#include "services/proxy/meter/meter.h"
#include "services/proxy/meter/request.h"

static void try_request(enum api api, const char *path, struct wire body)
{
	static json_object *prices;
	__cleanup(model_request_release) struct model_request parsed = {};
	__free char *error = NULL;

	prices = prices ?: json_tokener_parse("{\"m\": {\"input\": 3, \"output\": 15}}");
	if (model_request_parse(&parsed,
				&(struct provider){ .name = "p", .api = api, .prices = prices },
				"POST", &(struct model_target){ path }, body, &error))
		return;
	model_request_complete(&parsed, true);
	if ((!parsed.unbounded_by && !parsed.worst) || *json_line(parsed.body) != '{')
		abort();
}

/* The first line is the target. Whatever it is, the call cannot leave the provider's root. */
static void try_cloud(enum cloud cloud, enum api api, const char *text)
{
	const struct provider provider = { .name = "p", .api = api, .cloud = cloud };
	__cleanup(model_request_release) struct model_request parsed = {};
	__cleanup(arena_release) struct arena arena = {};
	const char *body = strchrnul(text, '\n');
	__free char *rest = must(strndup(text, body - text)), *error = NULL, *path = NULL;
	struct model_target target = {};

	if (!cloud_read_target(&provider, rest, &arena, &target) ||
	    model_request_parse(&parsed, &provider, "POST", &target,
				(struct wire){ body, strlen(body) }, &error))
		return;
	path = cloud_shape(&provider, target.path, "a, b", &parsed);
	if (path && cloud != CLOUD_AZURE && strstr(path, "/../"))
		abort();
}

static void try_bedrocks_stream(struct wire bytes)
{
	__free byte_vec input = {}, events = {};

	bytes_append(&input, bytes.next, bytes.left);
	cloud_decode_events(&input, &events);
}

static void try_reply(enum call_kind kind, bool is_stream, struct wire reply)
{
	__cleanup(meter_release) struct meter meter = { kind, is_stream, kind == CALL_CHAT };
	size_t half = reply.left / 2;
	__free byte_vec out = {};

	meter_feed(&meter, (struct wire){ reply.next, half }, &out);
	meter_feed(&meter, (struct wire){ reply.next + half, reply.left - half }, &out);
	meter_finish(&meter, &out);
	if (!meter.hides_usage && out.count != reply.left)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__cleanup(provider_release) struct provider provider = {};
	__free byte_vec text = fuzz_bytes(data, size);
	__free char *error = NULL;

	if (!provider_parse("p.json", wire_from(&text), &provider, &error) && !provider.root)
		abort();
	try_request(API_ANTHROPIC, "/messages", wire_from(&text));
	try_request(API_OPENAI, size % 2 ? "/chat/completions" : "/responses", wire_from(&text));
	try_request(API_GEMINI, "/models/m:generateContent", wire_from(&text));
	try_cloud(CLOUD_AZURE, API_OPENAI, text.items);
	try_cloud(CLOUD_BEDROCK, API_ANTHROPIC, text.items);
	try_cloud(CLOUD_VERTEX, size % 2 ? API_GEMINI : API_ANTHROPIC, text.items);
	try_bedrocks_stream(wire_from(&text));
	try_reply(CALL_CONTENT, size % 2, wire_from(&text));
	for (enum call_kind kind = CALL_MESSAGES; kind <= CALL_RESPONSES; kind++)
		try_reply(kind, *text.items != '{', wire_from(&text));
	return 0;
}
