// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/exchange.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "services/gate/parse/http.h"
#include <sys/param.h>

#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

static void exchange_release(struct exchange *exchange)
{
	if (exchange->filter->release)
		exchange->filter->release(exchange);
	request_head_release(&exchange->request);
	secrets_release(&exchange->secrets);
	free(exchange->ahead.items);
	for (struct curl_slist *field = exchange->fields; field; field = field->next)
		explicit_bzero(field->data, strlen(field->data));
	curl_slist_free_all(exchange->fields);
}

static const char *status_text(int status)
{
	switch (status) {
	case 200:
		return "OK";
	case 400:
		return "Bad Request";
	case 402:
		return "Payment Required";
	case 403:
		return "Forbidden";
	case 404:
		return "Not Found";
	case 413:
		return "Content Too Large";
	case 501:
		return "Not Implemented";
	case 502:
		return "Bad Gateway";
	default:
		return "Service Unavailable";
	}
}

enum sequel exchange_refuse(struct exchange *exchange, int status, const char *why)
{
	bool goes_on = status != 400 && !exchange->request.wants_close &&
		       !exchange_has_more_body(exchange);
	__free byte_vec body = {}, reply = {};
	const char *fields = exchange->filter->refuse(exchange, status, why, &body);

	bytes_printf(&reply, "HTTP/1.1 %d %s\r\n%sContent-Length: %zu\r\n%s\r\n%s", status,
		     status_text(status), fields, body.count,
		     goes_on ? "" : "Connection: close\r\n",
		     strcmp(exchange->request.method ?: "", "HEAD") ? body.items ?: "" : "");
	if (!downstream_write(exchange->client, wire_from(&reply)))
		return SEQUEL_RESET;
	return goes_on ? SEQUEL_NEXT : SEQUEL_CLOSE;
}

void exchange_add_field(struct exchange *exchange, const char *name, const char *value)
{
	/* That is how libcurl is told of an empty one. */
	__free char *line =
		format(*value || exchange->request.is_websocket ? "%s: %s" : "%s;%s", name, value);

	exchange->fields = must(curl_slist_append(exchange->fields, line));
}

/* libcurl frames the bytes anew, so no server reads the client's framing. */
static ssize_t read_from_client(struct exchange *exchange, char *buffer, size_t room, bool waits)
{
	struct downstream *client = exchange->client;

	if (exchange->request.expects_continue && !exchange->status &&
	    !downstream_write(client, (struct wire){ CONTINUE, strlen(CONTINUE) }))
		return -EPIPE;
	exchange->request.expects_continue = false;
	while (exchange_has_more_body(exchange)) {
		bool is_data = exchange_body_is_at_data(exchange);
		struct wire bytes = downstream_unused(client);
		struct finding finding = {};
		ssize_t got;

		bytes.left = is_data ? MIN(bytes.left, room) : bytes.left;
		if (bytes.left)
			inspect(&exchange->body, bytes, &finding);
		if (finding.fault)
			return -EPROTO;
		got = finding.size ? 1 :
		      waits	   ? downstream_read(client) :
				     downstream_try_read(client);
		if (got <= 0)
			return got == -EAGAIN ? got : -EPIPE;
		client->used += finding.size;
		if (is_data && finding.size) {
			memcpy(buffer, bytes.next, finding.size);
			return (ssize_t)finding.size;
		}
	}
	return 0;
}

ssize_t exchange_read_body(struct exchange *exchange, char *buffer, size_t room, bool waits)
{
	size_t size = MIN(room, exchange->ahead.count - exchange->ahead_sent);

	if (!size)
		return read_from_client(exchange, buffer, room, waits);
	memcpy(buffer, exchange->ahead.items + exchange->ahead_sent, size);
	exchange->ahead_sent += size;
	return (ssize_t)size;
}

int exchange_read_ahead(struct exchange *exchange, size_t size)
{
	char chunk[16 << 10];
	ssize_t got = 0;

	bytes_append(&exchange->ahead, "", 0);
	while (exchange->ahead.count < size &&
	       (got = read_from_client(exchange, chunk, sizeof(chunk), true)) > 0)
		bytes_append(&exchange->ahead, chunk, got);
	return (int)MIN(got, 0);
}

/* A new connection, on which libcurl speaks only TLS. */
CURLcode exchange_connect(struct exchange *exchange, bool offers_http2)
{
	struct server *server = exchange->server;

	server_release(server);
	if (!server_reset(server) || !exchange->filter->route(exchange) ||
	    (offers_http2 && !server_offer_http2(server)) ||
	    curl_easy_setopt(server->curl, CURLOPT_CONNECT_ONLY, 1L))
		return CURLE_FAILED_INIT;
	return curl_easy_perform(server->curl) ?:
		       curl_easy_getinfo(server->curl, CURLINFO_ACTIVESOCKET, &server->fd);
}

void exchange_append_reply(const struct exchange *exchange, const struct head *reply,
			   bool is_decoded, byte_vec *out)
{
	__cleanup(blanker_release) struct blanker blanker = { &exchange->secrets };
	__free byte_vec text = {};

	bytes_printf(&text, "HTTP/1.1%s\r\n", strchrnul(reply->first_line, ' '));
	vec_for_each(field, &reply->fields) {
		if (!field_is_of_hop(reply, field->name) &&
		    (!is_decoded || strcasecmp(field->name, "Content-Encoding")))
			bytes_printf(&text, "%s: %s\r\n", field->name, field->value);
	}
	blanker_feed(&blanker, wire_from(&text), true, out);
}

/* Fails with ENODATA if the client has no more requests. */
static int read_request(struct exchange *exchange, char **error)
{
	struct downstream *client = exchange->client;
	struct finding finding = {};

	for (;;) {
		struct wire text = downstream_unused(client);

		http_read_head(&exchange->body, text, &finding, &exchange->request.head);
		if (finding.size > MAX_INSPECTED || (!finding.size && text.left >= MAX_INSPECTED))
			return fail(error, E2BIG, "its head is over %d KiB", MAX_INSPECTED >> 10);
		if (finding.fault)
			return fail(
				error, EINVAL,
				"it is not HTTP/1.1 with one Host, and one way to tell its length");
		if (finding.size)
			break;
		if (!downstream_read(client))
			return -ENODATA;
	}
	client->used += finding.size;
	request_head_interpret(&exchange->request);
	exchange->body_size =
		exchange->body.phase == PHASE_CHUNK_SIZE ? -1 : (int64_t)exchange->body.left;
	if (client->host && strcmp(finding.site, client->host))
		return fail(error, EINVAL, "its Host is %s, on a connection to %s", finding.site,
			    client->host);
	return 0;
}

static enum sequel serve_one(struct exchange *exchange)
{
	__free char *flaw = NULL, *why = NULL;
	int status = read_request(exchange, &flaw);

	if (status == -ENODATA)
		return SEQUEL_CLOSE;
	status = exchange->filter->admit(exchange, flaw, &why);
	if (status)
		return status < 0 ? SEQUEL_RESET : exchange_refuse(exchange, status, why);
	return exchange->request.is_websocket ? exchange_open_websocket(exchange) :
						exchange_forward(exchange);
}

bool exchanges_serve(const struct filter *filter, const struct stream *stream,
		     struct downstream *client)
{
	enum sequel sequel = SEQUEL_NEXT;
	struct server server = {};

	while (sequel == SEQUEL_NEXT) {
		__cleanup(exchange_release) struct exchange exchange = { filter, stream, client,
									 &server };

		sequel = serve_one(&exchange);
	}
	server_release(&server);
	downstream_close(client, sequel == SEQUEL_CLOSE);
	return sequel == SEQUEL_CLOSE;
}
