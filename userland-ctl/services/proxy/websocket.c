// SPDX-License-Identifier: GPL-2.0
/* A request that opens a WebSocket, and then the bytes both ways. libcurl only connects. */
#include <errno.h>
#include <poll.h>

#include "base/text.h"
#include "services/gate/parse/http.h"
#include "services/proxy/exchange.h"
#include "services/proxy/parse/frames.h"

#define READ_SIZE   (16 << 10)
#define MAX_REFUSAL (1 << 20)
#define PATIENCE_MS 120000
#define END_OF_HEAD "\r\n\r\n"

struct tunnel {
	struct exchange *exchange;
	struct frames frames;
	byte_vec received;
	byte_vec inward; /* on its way to the client */
};

static void tunnel_release(struct tunnel *tunnel)
{
	frames_release(&tunnel->frames);
	free(tunnel->received.items);
	free(tunnel->inward.items);
}

/* These two return a count or a negative errno, as the client's do. */
static ssize_t try_receive(struct tunnel *tunnel)
{
	char bytes[READ_SIZE];
	size_t size = 0;
	CURLcode code = curl_easy_recv(tunnel->exchange->server->curl, bytes, sizeof(bytes), &size);

	bytes_append(&tunnel->received, bytes, size);
	return !code ? (ssize_t)size : code == CURLE_AGAIN ? -EAGAIN : -EIO;
}

static ssize_t try_send(const struct tunnel *tunnel, struct wire bytes)
{
	size_t size = 0;
	CURLcode code =
		curl_easy_send(tunnel->exchange->server->curl, bytes.next, bytes.left, &size);

	return !code ? (ssize_t)size : code == CURLE_AGAIN ? -EAGAIN : -EIO;
}

static bool may_retry(const struct tunnel *tunnel, ssize_t result, short events)
{
	return result == -EAGAIN &&
	       poll(&(struct pollfd){ tunnel->exchange->server->fd, events }, 1, PATIENCE_MS) > 0;
}

static bool send_request(const struct tunnel *tunnel)
{
	const struct exchange *exchange = tunnel->exchange;
	const struct cordon_flow *flow = &exchange->stream->claim.flow;
	__free byte_vec head = {};

	bytes_printf(&head, "GET %s HTTP/1.1\r\nHost: %s", exchange->request.target, flow->name);
	if (flow->to.port != (exchange->client->tls ? 443 : 80))
		bytes_printf(&head, ":%u", flow->to.port);
	for (const struct curl_slist *field = exchange->fields; field; field = field->next)
		bytes_printf(&head, "\r\n%s", field->data);
	bytes_append_string(&head, "\r\nConnection: Upgrade\r\nUpgrade: websocket" END_OF_HEAD);
	while (head.count) {
		ssize_t sent = try_send(tunnel, wire_from(&head));

		if (sent < 0 && !may_retry(tunnel, sent, POLLOUT))
			return false;
		bytes_consume(&head, sent < 0 ? 0 : sent);
	}
	return true;
}

/* Leaves what follows it in @received. */
static bool receive_head(struct tunnel *tunnel, struct head *reply)
{
	const char *end = NULL;
	size_t size;

	while (!end && tunnel->received.count < MAX_INSPECTED) {
		ssize_t got = try_receive(tunnel);

		if (got <= 0 && !may_retry(tunnel, got, POLLIN))
			return false;
		end = strstr(tunnel->received.items, END_OF_HEAD);
	}
	if (!end || !http_status(tunnel->received.items))
		return false;
	size = end + strlen(END_OF_HEAD) - tunnel->received.items;
	head_parse(reply, (struct wire){ tunnel->received.items, size });
	bytes_consume(&tunnel->received, size);
	return true;
}

/* The body of a refusal, as far as it comes. The gate's parser finds its bytes. */
static void receive_body(struct tunnel *tunnel, const struct head *reply, byte_vec *body)
{
	struct exchange *exchange = tunnel->exchange;
	int status = http_status(reply->first_line);
	uint64_t length = MAX_REFUSAL;

	if (head_lists(reply, "Transfer-Encoding", "chunked"))
		exchange->body.phase = PHASE_CHUNK_SIZE;
	else if (status >= 200 && status != 204 && status != 304 &&
		 (!head_find(reply, "Content-Length") ||
		  text_to_number(head_find(reply, "Content-Length"), INT64_MAX, &length)) &&
		 length)
		exchange->body.phase = PHASE_BODY;
	exchange->body.left = exchange->body.phase == PHASE_BODY ? length : 0;
	while (exchange_has_more_body(exchange) && body->count < MAX_REFUSAL) {
		bool is_data = exchange_body_is_at_data(exchange);
		struct finding finding = {};
		ssize_t got;

		if (tunnel->received.count)
			inspect(&exchange->body, wire_from(&tunnel->received), &finding);
		if (finding.fault || (!finding.size && (got = try_receive(tunnel)) <= 0 &&
				      !may_retry(tunnel, got, POLLIN)))
			return;
		bytes_append(body, tunnel->received.items, is_data ? finding.size : 0);
		bytes_consume(&tunnel->received, finding.size);
	}
}

/* The connection ends with it, or the client could send requests that nobody has judged. */
static enum sequel pass_refusal(struct tunnel *tunnel, const struct head *reply)
{
	struct exchange *exchange = tunnel->exchange;
	__free byte_vec body = {}, blanked = {};

	/* What is encoded cannot be searched for secrets. */
	if (!exchange->secrets.values.count ||
	    (!head_has_content_coding(reply) && !head_has_other_transfer_coding(reply)))
		receive_body(tunnel, reply, &body);
	blanker_feed(&tunnel->frames.blanker, wire_from(&body), true, &blanked);
	exchange_append_reply(exchange, reply, !body.count, &tunnel->inward);
	bytes_printf(&tunnel->inward, "Content-Length: %zu\r\nConnection: close" END_OF_HEAD,
		     blanked.count);
	bytes_append(&tunnel->inward, blanked.items, blanked.count);
	return downstream_write(exchange->client, wire_from(&tunnel->inward)) ? SEQUEL_CLOSE :
										SEQUEL_RESET;
}

/* Each of these two takes one step, or says what it waits for. It returns 0 at the end. */
static ssize_t pump_inward(struct tunnel *tunnel, struct pollfd *client, struct pollfd *server)
{
	ssize_t size;

	if (tunnel->inward.count) {
		size = downstream_try_write(tunnel->exchange->client, wire_from(&tunnel->inward));
		client->events |= size == -EAGAIN ? tunnel->exchange->client->awaits : 0;
		bytes_consume(&tunnel->inward, size < 0 ? 0 : size);
		return size;
	}
	size = tunnel->received.count ? (ssize_t)tunnel->received.count : try_receive(tunnel);
	server->events |= size == -EAGAIN ? POLLIN : 0;
	if (!tunnel->exchange->secrets.values.count)
		bytes_append(&tunnel->inward, tunnel->received.items, tunnel->received.count);
	else if (!frames_feed(&tunnel->frames, wire_from(&tunnel->received), &tunnel->inward))
		return -EPROTO;
	tunnel->received.count = 0;
	return size;
}

static ssize_t pump_outward(struct tunnel *tunnel, struct pollfd *polled_client,
			    struct pollfd *server)
{
	struct downstream *client = tunnel->exchange->client;
	ssize_t size;

	if (downstream_unused(client).left) {
		size = try_send(tunnel, downstream_unused(client));
		server->events |= size == -EAGAIN ? POLLOUT : 0;
		client->used += size < 0 ? 0 : size;
		return size ?: 1;
	}
	size = downstream_try_read(client);
	polled_client->events |= size == -EAGAIN ? client->awaits : 0;
	return size;
}

static enum sequel pump(struct tunnel *tunnel)
{
	for (;;) {
		struct pollfd polled[] = { { tunnel->exchange->client->fd },
					   { tunnel->exchange->server->fd } };
		ssize_t inward = pump_inward(tunnel, &polled[0], &polled[1]);
		ssize_t outward = pump_outward(tunnel, &polled[0], &polled[1]);

		if (!inward || !outward)
			return SEQUEL_CLOSE;
		if ((inward < 0 && inward != -EAGAIN) || (outward < 0 && outward != -EAGAIN))
			return SEQUEL_RESET;
		if (inward < 0 && outward < 0 &&
		    (poll(polled, ARRAY_SIZE(polled), -1) < 0 ||
		     (polled[0].revents | polled[1].revents) & POLLERR))
			return SEQUEL_RESET;
	}
}

enum sequel exchange_open_websocket(struct exchange *exchange)
{
	__cleanup(tunnel_release) struct tunnel tunnel = { exchange, .frames.blanker = {
									     &exchange->secrets } };
	__cleanup(head_release) struct head reply = {};
	CURLcode code = exchange_connect(exchange, false);
	__free char *why = NULL;

	exchange->request.wants_close = true;
	if (code || !send_request(&tunnel) || !receive_head(&tunnel, &reply)) {
		why = exchange->filter->on_failure(exchange, code ?: CURLE_WEIRD_SERVER_REPLY);
		return exchange_refuse(exchange, 502, why);
	}
	if (http_status(reply.first_line) != 101 || !head_lists(&reply, "Upgrade", "websocket"))
		return pass_refusal(&tunnel, &reply);
	exchange_append_reply(exchange, &reply, true, &tunnel.inward);
	bytes_append_string(&tunnel.inward,
			    "Connection: Upgrade\r\nUpgrade: websocket" END_OF_HEAD);
	return pump(&tunnel);
}
