// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/meter/cloud.h"

#include <endian.h>
#include <string.h>

#include "base/base64.h"
#include "base/text.h"

/* A message has its two sizes and a checksum, its headers, its payload and another checksum. */
#define PRELUDE_SIZE  12
#define CHECKSUM_SIZE 4
#define MAX_MESSAGE   (16 << 20)

/* The name of the model whose id begins at @id and ends at @end. */
static const char *model_at(const struct provider *provider, const char *id, const char *end,
			    struct arena *arena)
{
	__free char *given = must(strndup(id, end - id)), *colons = text_replace(given, "%3A", ":"),
		    *slashes = text_replace(colons, "%2F", "/");

	return provider_model_of(provider, arena_keep(arena, text_replace(slashes, "%40", "@")));
}

static bool read_azure(const struct provider *provider, const char *rest, struct arena *arena,
		       struct model_target *target)
{
	const char *deployment = text_after(rest, "/openai/deployments/");

	if (!text_after(rest, "/openai/"))
		return false;
	target->path = deployment ? strchrnul(deployment, '/') :
				    rest + strlen(text_after(rest, "/openai/v1/") ? "/openai/v1" :
										    "/openai");
	target->model = deployment ? model_at(provider, deployment, target->path, arena) : NULL;
	return true;
}

static bool read_bedrock(const struct provider *provider, const char *rest, struct arena *arena,
			 struct model_target *target)
{
	const char *id = text_after(rest, "/model/"), *verb = id ? strrchr(id, '/') : NULL;

	if (!verb || !ONE_OF(verb, "/invoke", "/invoke-with-response-stream"))
		return false;
	target->path = "/messages";
	target->model = model_at(provider, id, verb, arena);
	target->streams = strcmp(verb, "/invoke");
	return true;
}

/* The client's project and location do not count. */
static bool read_vertex(const struct provider *provider, const char *rest, struct arena *arena,
			struct model_target *target)
{
	const char *models = provider->api == API_GEMINI ? "/publishers/google/models/" :
							   "/publishers/anthropic/models/";
	const char *found = strstr(rest, models), *id = found ? found + strlen(models) : NULL,
		   *verb = id ? strrchr(id, ':') : NULL;

	if (!verb ||
	    (provider->api != API_GEMINI && !ONE_OF(verb, ":rawPredict", ":streamRawPredict")))
		return false;
	if (provider->api == API_GEMINI) {
		target->path = arena_keep(
			arena, format("/models/%s%s", model_at(provider, id, verb, arena), verb));
	} else {
		target->path = "/messages";
		target->model = model_at(provider, id, verb, arena);
		target->streams = strcmp(verb, ":rawPredict");
	}
	return true;
}

bool cloud_read_target(const struct provider *provider, const char *rest, struct arena *arena,
		       struct model_target *target)
{
	target->is_native = provider->cloud && (provider->cloud == CLOUD_AZURE	 ? read_azure :
						provider->cloud == CLOUD_BEDROCK ? read_bedrock :
										   read_vertex)(
						       provider, rest, arena, target);
	return target->is_native;
}

static json_object *list_betas(const char *field)
{
	json_object *list = json_object_new_array();
	__free char *copy = copy_string(field);
	char *rest;

	for (char *beta = strtok_r(copy, ", ", &rest); beta; beta = strtok_r(NULL, ", ", &rest))
		json_object_array_add(list, json_from_text(beta));
	return list;
}

static char *shape_for_anthropic(const struct provider *provider, const char *betas,
				 struct model_request *parsed)
{
	__free char *colons = text_replace(provider_id_of(provider, parsed->model), ":", "%3A"),
		    *id = text_replace(colons, "/", "%2F");
	bool streams = json_object_get_boolean(json_member(parsed->body, "stream"));

	parsed->model = parsed->model_in_path = copy_string(parsed->model);
	json_object_object_del(parsed->body, "model");
	json_set(parsed->body, "anthropic_beta", json_object_get(parsed->betas));
	if (provider->cloud == CLOUD_VERTEX) {
		json_set(parsed->body, "anthropic_version", json_from_text("vertex-2023-10-16"));
		return format("/publishers/anthropic/models/%s:%s", id,
			      streams ? "streamRawPredict" : "rawPredict");
	}
	json_object_object_del(parsed->body, "stream");
	json_set(parsed->body, "anthropic_version", json_from_text("bedrock-2023-05-31"),
		 "anthropic_beta", betas && !parsed->betas ? list_betas(betas) : NULL);
	return format("/model/%s/invoke%s", id, streams ? "-with-response-stream" : "");
}

char *cloud_shape(const struct provider *provider, const char *path, const char *betas,
		  struct model_request *parsed)
{
	const char *id = parsed->model ? provider_id_of(provider, parsed->model) : NULL;

	if (provider->cloud == CLOUD_AZURE && id && id != parsed->model) {
		parsed->model = parsed->model_in_path = copy_string(parsed->model);
		json_set(parsed->body, "model", json_from_text(id));
	}
	if (provider->cloud <= CLOUD_AZURE)
		return copy_string(path);
	/* The name becomes part of a path. */
	if (!id || id[strspn(id, VARIABLE_NAME_CHARACTERS ":@/")] || *id == '.' ||
	    (provider->api == API_GEMINI && strchr(id, '/')))
		return NULL;
	if (provider->api == API_GEMINI)
		return format("/publishers/google/models/%s%s", id, strrchr(path, ':'));
	return parsed->kind == CALL_MESSAGES ? shape_for_anthropic(provider, betas, parsed) : NULL;
}

static uint32_t number_at(const char *bytes)
{
	uint32_t number;

	memcpy(&number, bytes, sizeof(number));
	return be32toh(number);
}

/* An event is in "bytes". A message with none is an exception. */
static bool append_event(struct wire payload, byte_vec *events)
{
	__json json_object *outer = NULL, *event = NULL;
	__free char *text = NULL;
	const char *why, *type;

	if (json_parse_strictly(payload, &outer, &why))
		return false;
	text = base64_decode(json_member_string(outer, "bytes") ?: "");
	if (!json_member(outer, "bytes"))
		event = json_build(
			"type", json_from_text("error"), "error",
			json_build("type", json_from_text("api_error"), "message",
				   json_from_text(json_member_string(outer, "message") ?: "")));
	else if (!text || json_parse_strictly((struct wire){ text, strlen(text) }, &event, &why))
		return false;
	type = json_member_string(event, "type") ?: "";
	bytes_printf(events, "event: %.*s\ndata: %s\n\n", (int)strcspn(type, "\r\n"), type,
		     json_line(event));
	return true;
}

bool cloud_decode_events(byte_vec *input, byte_vec *events)
{
	struct wire in = wire_from(input);

	while (in.left >= PRELUDE_SIZE) {
		uint64_t size = number_at(in.next),
			 start = PRELUDE_SIZE + (uint64_t)number_at(in.next + 4);

		if (size > MAX_MESSAGE || start + CHECKSUM_SIZE > size)
			return false;
		if (size > in.left)
			break;
		if (!append_event((struct wire){ in.next + start, size - start - CHECKSUM_SIZE },
				  events))
			return false;
		wire_bytes(&in, size);
	}
	bytes_consume(input, input->count - in.left);
	return true;
}
