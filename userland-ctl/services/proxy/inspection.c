// SPDX-License-Identifier: GPL-2.0
/* The filter for inspected hosts. */
#include <errno.h>

#include "base/text.h"
#include "services/gate/upstream.h"
#include "services/proxy/exchange.h"
#include "services/proxy/filters.h"
#include "services/proxy/http2.h"
#include "services/proxy/signing.h"
#include "services/proxy/verdicts.h"

#define GRPC_PERMISSION_DENIED 7
#define GRPC_UNAVAILABLE       14

static bool fetch_secrets(struct exchange *exchange, struct proxy_reply *reply)
{
	struct proxy_request request = { PROXY_CREDENTIAL,
					 ONE_OF(exchange->request.method, "GET", "HEAD") &&
						 !exchange->request.is_websocket,
					 .flow = exchange->stream->claim.flow };

	for (; proxy_ask(&request, reply) == PROXY_YES; request.number++)
		secrets_add(&exchange->secrets, (struct secret){ reply->placeholder, reply->text,
								 reply->name, reply->number });
	return reply->answer == PROXY_NO;
}

/*
 * A reply can be searched for secrets only if the proxy chooses how it is compressed. gRPC and
 * Connect have fields of their own for that.
 */
static bool is_sent_on(const struct exchange *exchange, const char *name)
{
	return !field_is_of_hop(&exchange->request.head, name) &&
	       ((!exchange->secrets.values.count && !exchange->filter->on_body) ||
		(!strcasestr(name, "Accept-Encoding") &&
		 strcasecmp(name, "Sec-WebSocket-Extensions")));
}

/* The server's TLS is verified before anything is sent. Without TLS, no value is. */
static int choose_fields(struct exchange *exchange, char **why)
{
	__cleanup(head_release) struct head sent = {};
	bool is_secure = exchange->client->is_secure;
	size_t size = 0;
	int status;

	if (is_secure &&
	    secrets_insert_in_target(&exchange->secrets, &exchange->request.target, why))
		return refusal(why, 400, "cannot send the request: %s", *why);
	vec_for_each(field, &exchange->request.head.fields) {
		const char *value = arena_keep(
			&sent.arena,
			is_secure ? secrets_insert(&exchange->secrets, field->name, field->value) :
				    copy_string(field->value));

		size += value ? strlen(value) : 0;
		if (!value || size > 2 * MAX_INSPECTED || strpbrk(value, "\r\n"))
			return refusal(
				why, 400,
				"cannot send the request: with the credentials in them, its headers are too long");
		if (is_sent_on(exchange, field->name))
			vec_push(&sent.fields, { field->name, value });
	}
	status = is_secure ? signing_renew(exchange, &sent, why) : 0;
	vec_for_each(field, &sent.fields)
		exchange_add_field(exchange, field->name, field->value);
	return status;
}

static const struct filter for_pushes;

static int admit(struct exchange *exchange, const char *flaw, char **why)
{
	const struct cordon_flow *flow = &exchange->stream->claim.flow;
	__free char *host = format("%c%s:%04x", CORDON_KEY_NAME, flow->name, flow->to.port);
	struct proxy_reply reply;
	int status;

	if (flaw || request_head_normalise(&exchange->request, host, flow->to.port, why))
		return verdict_ambiguous(exchange, flaw ?: *why, why);
	if (exchange->request.is_websocket && exchange_has_more_body(exchange))
		return verdict_ambiguous(exchange, "it has a body, and asks for a WebSocket", why);
	status = verdict_obtain(exchange, why);
	if (status)
		return status;
	if (verdict_is_on_push(exchange))
		exchange->filter = &for_pushes;
	if (!fetch_secrets(exchange, &reply))
		return refusal(
			why, 503,
			"cannot judge the request: the cell has ended, or cordond does not answer");
	return choose_fields(exchange, why);
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
	const struct stream *stream = context;
	int fd = upstream_connect(&stream->claim, stream->client);

	if (fd >= 0)
		socket_tune(fd);
	return fd;
}

static int say_connected(void *unused, curl_socket_t fd, curlsocktype purpose)
{
	return CURL_SOCKOPT_ALREADY_CONNECTED;
}

/* libcurl gets a socket that is found as the gate finds its own. */
static bool route(struct exchange *exchange)
{
	/* So that libcurl resolves nothing. It never connects there either. */
	static struct curl_slist nowhere = { "::127.0.0.1:" };
	const struct cordon_flow *flow = &exchange->stream->claim.flow;
	__free char *url = format("%s://%s:%u/", exchange->client->is_secure ? "https" : "http",
				  flow->name, flow->to.port);
	CURL *curl = exchange->server->curl;

	return !curl_easy_setopt(curl, CURLOPT_URL, url) &&
	       !curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, exchange->request.target) &&
	       !curl_easy_setopt(curl, CURLOPT_CONNECT_TO, &nowhere) &&
	       !curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
	       !curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, exchange->stream) &&
	       !curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, say_connected);
}

static const char *fields_for_grpc(int status, const char *message)
{
	static __thread char fields[2048];
	char *escaped = must(curl_easy_escape(NULL, message, (int)strnlen(message, 600)));

	snprintf(fields, sizeof(fields),
		 "Content-Type: application/grpc\r\ngrpc-status: %d\r\ngrpc-message: %s\r\n",
		 status < 500 ? GRPC_PERMISSION_DENIED : GRPC_UNAVAILABLE, escaped);
	curl_free(escaped);
	return fields;
}

/* git shows a reason only as plain text, and clients of an API only as JSON. */
static const char *refuse(const struct exchange *exchange, int status, const char *why,
			  byte_vec *body)
{
	__free char *printable = text_printable(why), *message = format("Cordon %s", printable);

	if (text_after(head_find(&exchange->request.head, "Content-Type") ?: "",
		       "application/grpc"))
		return fields_for_grpc(status, message);
	if (status == 200) {
		verdict_append_report(exchange, message, body);
		return "Content-Type: application/x-git-receive-pack-result\r\n";
	}
	if (!strstr(head_find(&exchange->request.head, "Accept") ?: "", "json")) {
		bytes_printf(body, "%s\n", message);
		return "Content-Type: text/plain; charset=utf-8\r\n";
	}
	bytes_append_string(body, "{\"message\": ");
	text_append_json(body, message);
	bytes_append_string(body, ", \"error\": ");
	text_append_json(body, message);
	bytes_append_string(body, "}\n");
	return "Content-Type: application/json; charset=utf-8\r\n";
}

/* The trail is told too. */
static char *on_failure(struct exchange *exchange, CURLcode code)
{
	const struct server *server = exchange->server;
	const struct cordon_flow *flow = &exchange->stream->claim.flow;
	bool is_of_tls = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CONNECT_ERROR;
	/* Other messages can quote a reply, and so a credential. */
	const char *why =
		is_of_tls && *server->trouble ? server->trouble : curl_easy_strerror(code);

	if (code == CURLE_COULDNT_CONNECT)
		return format("cannot connect to %s; \"cordon audit\" says why", flow->name);
	gate_ask_about(flow, GATE_OUTCOME, why);
	return format("cannot get a reply from %s: %s", flow->name, why);
}

static const struct filter for_pushes = { admit,      route,
					  refuse,     .on_body = verdict_follow_report,
					  on_failure, verdict_release };

static const struct filter for_requests = { admit, route, refuse, .on_failure = on_failure,
					    verdict_release };

/* The requests of a connection in HTTP/2, each of which comes here as one of HTTP/1.1. */
static bool serve_streams(struct stream *stream)
{
	struct downstream client;

	downstream_open(&client, stream->client);
	client.host = stream->claim.flow.name;
	client.is_secure = client.is_stream = true;
	return exchanges_serve(&for_requests, stream, &client);
}

bool inspection_serve(struct stream *stream)
{
	const struct cordon_flow *flow = &stream->claim.flow;
	__free char *error = NULL;
	struct downstream client;

	downstream_open(&client, stream->client);
	if (!downstream_pass_for(&client, flow->name, &error))
		return downstream_is_http2(&client) ?
			       http2_serve(stream, &client, serve_streams) :
			       exchanges_serve(&for_requests, stream, &client);
	gate_ask_about(flow, GATE_OUTCOME, error);
	downstream_close(&client, false);
	return true;
}
