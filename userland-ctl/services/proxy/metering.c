// SPDX-License-Identifier: GPL-2.0
/* The filter for calls to models: each is reserved, sent on with the real key, and settled. */
#include <errno.h>
#include <fnmatch.h>
#include <sys/socket.h>

#include "base/text.h"
#include "proto/gateway.h"
#include "services/proxy/exchange.h"
#include "services/proxy/filters.h"
#include "services/proxy/http2.h"
#include "services/proxy/login.h"
#include "services/proxy/meter/cloud.h"
#include "services/proxy/meter/meter.h"
#include "services/proxy/meter/refusal.h"
#include "services/proxy/meter/request.h"
#include "services/proxy/providers.h"

#define CONNECT_TIMEOUT_S     30L
#define SILENCE_S	      1800L
#define STRANGERS_PATIENCE_MS 30000
#define READ_SIZE	      (16 << 10)
#define PATH_CHARACTERS	      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:/"

/* Nothing that names another account, host or encoding. */
static const char *const request_headers[] = {
	"accept",      "content-type", "user-agent",	    "anthropic-version", "anthropic-beta",
	"openai-beta", "x-app",	       "x-goog-api-client", "x-stainless-*",	 NULL
};
/* Other servers may refuse a request that names a tier, until they show that they have some. */
static const char *const tiered_hosts[] = { "api.anthropic.com:*", "api.openai.com:*",
					    "*.api.openai.com:*", NULL };

struct metered_call {
	const struct exchange *exchange;
	struct upstream *upstream;
	struct arena arena;
	struct model_target target;
	const char *query; /* or NULL */
	const char *path;  /* as it is sent on, after the provider's root */
	bool has_messages; /* the reply is a stream of Bedrock's */
	byte_vec undecoded;
	byte_vec body;
	struct model_request parsed;
	struct meter meter;
	struct proxy proxy;
	uint64_t number; /* 0 once it is settled */
};

/* A proxy that gave up says nothing of what the provider did. */
static bool was_surely_free(const struct metered_call *call)
{
	return !call->exchange->was_sent ||
	       (call->exchange->status >= 300 && call->exchange->status != 502 &&
		call->exchange->status != 504 && call->exchange->status != 524);
}

/* By listing a rate as harmless, the administrator says that the prices cover it. */
static bool is_premium(const struct metered_call *call)
{
	const struct provider *provider = &call->upstream->provider;

	return (call->meter.has_premium_tier && !provider_is_harmless(provider, "service_tier")) ||
	       (call->meter.has_premium_speed && !provider_is_harmless(provider, "speed"));
}

static bool may_default_to_premium(const struct metered_call *call)
{
	const struct provider *provider = &call->upstream->provider;

	return (call->upstream->has_shown_tiers ||
		text_matches_any(provider->host, tiered_hosts, FNM_CASEFOLD)) &&
	       !provider_is_harmless(provider, "service_tier");
}

/* With another status, the error could be that of such a proxy. */
static bool has_failed(const struct metered_call *call)
{
	return call->exchange->status < 300 && call->meter.has_failed &&
	       !meter_is_final(&call->meter);
}

static void settle(struct metered_call *call)
{
	struct gateway_request request = { .kind = GATEWAY_SETTLE,
					   .is_premium = is_premium(call),
					   .has_failed = has_failed(call),
					   .call = call->number,
					   .usage = call->meter.usage,
					   .status = call->exchange->status };
	struct gateway_reply answer;

	if (!call->number)
		return;
	call->upstream->has_shown_tiers |= call->meter.has_premium_tier;
	if (request.has_failed)
		request.usage = meter_usage_at_failure(&call->meter, &call->parsed.most);
	request.cost = cost_of(&request.usage, &call->parsed.price, request.is_premium);
	request.is_unreported = call->parsed.kind > CALL_COUNT && !meter_is_final(&call->meter) &&
				!request.has_failed && !was_surely_free(call);
	request.is_unpriced = call->parsed.kind != CALL_CATALOG &&
			      call->parsed.kind != CALL_COUNT && !call->parsed.is_priced &&
			      !was_surely_free(call);
	gateway_ask(&request, &answer);
	call->number = 0;
}

/* A server would find another endpoint behind these than the one that was judged. */
static bool is_plain(const char *path)
{
	return !path[strspn(path, PATH_CHARACTERS)] && !strstr(path, "/.") && !strstr(path, "//");
}

/* A target is /PROVIDER/v1/..., perhaps after the gateway's address. */
static bool find_upstream(struct metered_call *call, const char *target)
{
	const char *authority = text_after(target, "http://");
	char *rest = arena_keep(&call->arena,
				copy_string(authority ? strchrnul(authority, '/') : target));

	target = strsep(&rest, "?");
	call->query = rest;
	vec_for_each(upstream, &upstreams) {
		const char *after =
			*target == '/' ? text_after(target + 1, upstream->provider.name) : NULL;

		if (!after || *after != '/')
			continue;
		call->upstream = upstream;
		if (!cloud_read_target(&upstream->provider, after, &call->arena, &call->target))
			call->target.path = text_after(after, api_version(upstream->provider.api));
		return call->target.path && *call->target.path == '/';
	}
	return false;
}

static int read_body(struct exchange *exchange, byte_vec *body, char **why)
{
	char buffer[READ_SIZE];
	ssize_t size = 0;

	bytes_append(body, "", 0);
	while (body->count + exchange->body.left <= MAX_JSON_SIZE &&
	       (size = exchange_read_body(exchange, buffer, sizeof(buffer), true)) > 0)
		bytes_append(body, buffer, size);
	if (size == -EPROTO)
		return refusal(why, 400, "cannot read the request: its chunks are malformed");
	if (size < 0)
		return (int)size;
	if (body->count + exchange->body.left > MAX_JSON_SIZE)
		return refusal(why, 413, "the request is over %d MiB", MAX_JSON_SIZE >> 20);
	return 0;
}

static void choose_fields(struct exchange *exchange, const struct metered_call *call)
{
	bool has_betas_in_body = call->upstream->provider.cloud == CLOUD_BEDROCK;

	vec_for_each(field, &exchange->request.head.fields) {
		if (text_matches_any(field->name, request_headers, FNM_CASEFOLD) &&
		    !(call->parsed.body && !strcasecmp(field->name, "Content-Type")) &&
		    !(has_betas_in_body &&
		      (!strncasecmp(field->name, "anthropic-", strlen("anthropic-")) ||
		       !strcasecmp(field->name, "Accept"))))
			exchange_add_field(exchange, field->name, field->value);
	}
	if (call->parsed.body)
		exchange_add_field(exchange, "Content-Type", "application/json");
}

static bool set_way(CURL *curl, const struct metered_call *call);

/* Once the call is allowed. */
static int prepare(struct exchange *exchange, struct metered_call *call,
		   const struct gateway_reply *answer, char **why)
{
	struct model_request *parsed = &call->parsed;
	struct upstream *upstream = call->upstream;

	if (answer->under_budget && may_default_to_premium(call))
		model_request_pin_tier(parsed);
	if (parsed->body)
		model_request_complete(parsed, answer->under_budget);
	call->path = arena_keep(&call->arena,
				cloud_shape(&upstream->provider, call->target.path,
					    head_find(&exchange->request.head, "anthropic-beta"),
					    parsed));
	if (!call->path)
		return refusal(why, 404, "the gateway cannot make this call on %s",
			       upstream->provider.cloud_name);
	if (upstream->provider.cloud == CLOUD_VERTEX &&
	    (!server_reset(exchange->server) || !set_way(exchange->server->curl, call) ||
	     login_renew(upstream, exchange->server->curl, why)))
		return refusal(why, 502, "cannot log in to Google for the provider \"%s\": %s",
			       upstream->provider.name, *why ?: "libcurl fails");
	exchange->new_body = wire_from(&call->body);
	if (parsed->body) {
		exchange->new_body.next = json_line(parsed->body);
		exchange->new_body.left = strlen(exchange->new_body.next);
	}
	call->meter = (struct meter){ parsed->kind, .hides_usage = parsed->hides_usage };
	/* Only the end of the reply says what it has cost. */
	exchange->outlasts_client = true;
	exchange->request.is_websocket = false;
	choose_fields(exchange, call);
	login_add_fields(exchange, upstream, upstream->key ?: answer->key, call->path);
	return 0;
}

static json_object *fetch_own_prices(const struct exchange *exchange)
{
	struct gateway_request request = { GATEWAY_PRICES, exchange->stream->claim.flow };
	struct gateway_reply answer;

	return gateway_ask(&request, &answer) && *answer.key ? json_tokener_parse(answer.key) :
							       NULL;
}

static int reserve(struct exchange *exchange, struct metered_call *call, char **why)
{
	static const int statuses[] = { [RULING_UNAVAILABLE] = 503,
					[RULING_FORBIDDEN] = 403,
					[RULING_TOO_DEAR] = 402,
					[RULING_UNBOUNDED] = 400 };
	struct model_request *parsed = &call->parsed;
	struct gateway_request request = { .kind = GATEWAY_RESERVE,
					   .flow = exchange->stream->claim.flow,
					   .provider = call->upstream - upstreams.items,
					   .call_kind = parsed->kind,
					   .others = parsed->others,
					   .cost = parsed->worst };
	struct gateway_reply answer;

	snprintf(request.model, sizeof(request.model), "%s", parsed->model ?: "");
	snprintf(request.unbounded_by, sizeof(request.unbounded_by), "%s",
		 parsed->unbounded_by ?: "");
	if (!gateway_ask(&request, &answer))
		return refusal(why, statuses[answer.ruling], "%s", answer.why);

	call->number = answer.call;
	call->proxy = answer.proxy;
	return prepare(exchange, call, &answer, why);
}

static int admit(struct exchange *exchange, const char *flaw, char **why)
{
	struct metered_call *call = exchange->state = zalloc(sizeof(*call));
	const char *method = exchange->request.method;
	bool is_known = !flaw && find_upstream(call, exchange->request.given_target);
	int status;

	call->exchange = exchange;
	if (flaw)
		return refusal(why, 400, "cannot read the request: %s", flaw);
	if (!exchange->stream->claim.yes) {
		exchange->request.wants_close = true;
		return refusal(why, 403,
			       "the gateway serves only cells, and %d connections of each user",
			       MAX_GATEWAY_CONNECTIONS);
	}
	if (!ONE_OF(method, "GET", "POST", "DELETE"))
		return refusal(why, 501, "the gateway takes only GET, POST and DELETE");
	status = read_body(exchange, &call->body, why);
	if (status)
		return status;
	if (!is_known || !is_plain(call->target.path))
		return refusal(
			why, 404,
			"the path must be /PROVIDER/v1/..., in plain characters, or for Gemini's API /PROVIDER/v1beta/...");
	if (call->upstream->flaw)
		return refusal(why, 503, "%s", call->upstream->flaw);
	if (call->upstream->provider.has_own_keys)
		call->target.own_prices = fetch_own_prices(exchange);
	if (model_request_parse(&call->parsed, &call->upstream->provider, method, &call->target,
				wire_from(&call->body), why))
		return 400;
	return reserve(exchange, call, why);
}

static bool set_proxy(CURL *curl, const struct proxy *proxy)
{
	__free char *url = format(strchr(proxy->host, ':') ? "http://[%s]:%s" : "http://%s:%s",
				  proxy->host, proxy->port);
	__free char *user = must(strndup(proxy->credentials, strcspn(proxy->credentials, ":")));
	const char *password = strchr(proxy->credentials, ':');

	return !curl_easy_setopt(curl, CURLOPT_PROXY, *proxy->host ? url : "") &&
	       (!password || (!curl_easy_setopt(curl, CURLOPT_PROXYUSERNAME, user) &&
			      !curl_easy_setopt(curl, CURLOPT_PROXYPASSWORD, password + 1)));
}

/* With a body, any other parameter could say what only the body is judged for. */
static const char *query_to_send(const struct metered_call *call, const char *query)
{
	const char *harmless = call->upstream->provider.api == API_GEMINI ? "alt=sse" : "beta=true";
	__free char *copy = copy_string(query ?: "");

	if (call->upstream->provider.cloud && call->upstream->provider.api != API_GEMINI)
		return NULL;
	if (!call->parsed.body)
		return query;
	for (char *rest = copy, *parameter; (parameter = strsep(&rest, "&"));) {
		if (!strcmp(parameter, harmless))
			return harmless;
	}
	return NULL;
}

static bool set_certificates(CURL *curl, const byte_vec *certificates)
{
	struct curl_blob blob = { certificates->items, certificates->count, CURL_BLOB_NOCOPY };

	return !certificates->items || (!curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, NULL) &&
					!curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob));
}

static bool set_way(CURL *curl, const struct metered_call *call)
{
	return set_certificates(curl, &call->upstream->certificates) &&
	       set_proxy(curl, &call->proxy);
}

static bool route(struct exchange *exchange)
{
	const struct metered_call *call = exchange->state;
	const char *query = query_to_send(call, call->query);
	__free char *url = format("%s%s%s%s", call->upstream->provider.root, call->path,
				  query ? "?" : "", query ?: "");
	CURL *curl = exchange->server->curl;

	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_S);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	/* When a used connection dies, nobody knows whether the call is to be paid for. */
	curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
	return !curl_easy_setopt(curl, CURLOPT_URL, url) && set_way(curl, call);
}

static const char *refuse(const struct exchange *exchange, int status, const char *why,
			  byte_vec *body)
{
	const struct upstream *upstream = ((const struct metered_call *)exchange->state)->upstream;

	return refusal_append(body, upstream ? upstream->provider.api : API_ANTHROPIC, status, why);
}

static void on_head(struct exchange *exchange, struct head *reply)
{
	struct metered_call *call = exchange->state;
	const char *type = head_find(reply, "Content-Type") ?: "";
	size_t kept = 0;

	call->has_messages = strcasestr(type, "vnd.amazon.eventstream");
	call->meter.is_stream = call->has_messages || strcasestr(type, "text/event-stream");
	vec_for_each(field, &reply->fields) {
		if (call->has_messages && !call->target.is_native &&
		    !strcasecmp(field->name, "Content-Type"))
			field->value = "text/event-stream";
		if (strcasecmp(field->name, "Set-Cookie"))
			reply->fields.items[kept++] = *field;
	}
	reply->fields.count = kept;
}

static bool on_body(struct exchange *exchange, struct wire bytes, bool is_last, byte_vec *out)
{
	struct metered_call *call = exchange->state;
	__free byte_vec events = {}, unused = {};

	if (call->has_messages) {
		bytes_append(&call->undecoded, bytes.next, bytes.left);
		bytes_append(&events, "", 0);
		if (!cloud_decode_events(&call->undecoded, &events))
			return false;
		if (call->target.is_native) {
			bytes_append(out, bytes.next, bytes.left);
			out = &unused;
		}
		bytes = wire_from(&events);
	}
	if (is_last)
		meter_finish(&call->meter, out);
	else if (!meter_feed(&call->meter, bytes, out))
		return false;
	/* Before the client sees the end, so that its next call finds the money back. */
	if (is_last || meter_is_final(&call->meter) || (has_failed(call) && call->meter.has_ended))
		settle(call);
	return true;
}

static char *on_failure(struct exchange *exchange, CURLcode code)
{
	__cleanup(blanker_release) struct blanker blanker = { &exchange->secrets };
	const char *trouble = exchange->server->trouble;
	struct metered_call *call = exchange->state;
	__free byte_vec text = {};
	byte_vec blanked = {};

	settle(call);
	bytes_printf(&text, "cannot call the provider \"%s\": %s", call->upstream->provider.name,
		     *trouble ? trouble : curl_easy_strerror(code));
	blanker_feed(&blanker, wire_from(&text), true, &blanked);
	return blanked.items;
}

static void release(struct exchange *exchange)
{
	__free struct metered_call *call = exchange->state;

	if (!call)
		return;
	settle(call);
	model_request_release(&call->parsed);
	meter_release(&call->meter);
	free(call->body.items);
	free(call->undecoded.items);
	json_object_put(call->target.own_prices);
	arena_release(&call->arena);
}

static const struct filter filter = { admit, route, refuse, on_head, on_body, on_failure, release };

static bool serve_requests(struct stream *stream)
{
	struct downstream client;

	downstream_open(&client, stream->client);
	if (!stream->claim.yes)
		client.patience = STRANGERS_PATIENCE_MS;
	return exchanges_serve(&filter, stream, &client);
}

/* AWS's client for Node speaks HTTP/2, with no TLS here. */
bool metering_serve(struct stream *stream)
{
	struct downstream client;
	char start[3];

	if (!stream->claim.yes ||
	    recv(stream->client, start, sizeof(start), MSG_PEEK | MSG_WAITALL) != sizeof(start) ||
	    memcmp(start, "PRI", sizeof(start)))
		return serve_requests(stream);
	downstream_open(&client, stream->client);
	return http2_serve(stream, &client, serve_requests);
}
