// SPDX-License-Identifier: GPL-2.0
/* The engine's side. Every request to it is written here anew, and the last one closes the
 * connection. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "services/broker/broker.h"
#include "services/proxy/parse/reply.h"

#define BUFFER_SIZE (64 << 10)
#define SWITCHING   101
#define NOT_FOUND   404

static int fail_as_gone(struct exchange *exchange)
{
	return fail(&exchange->error, EIO, "the engine has not answered");
}

static int send_request(struct exchange *exchange, const char *method, const char *path,
			const char *fields, json_object *body)
{
	const char *text = body ? json_line(body) : "";
	__free byte_vec out = {};

	bytes_printf(&out, "%s %s%s HTTP/1.1\r\nHost: docker\r\n%s", method,
		     exchange->target.version, path, fields);
	if (body)
		bytes_printf(&out, "Content-Type: application/json\r\nContent-Length: %zu\r\n",
			     strlen(text));
	bytes_printf(&out, "\r\n%s", text);
	return write_all(BROKER_ENGINE_FD, out.items, out.count) ? fail_as_gone(exchange) : 0;
}

/* Returns false at the end of the stream, or once the client has hung up. */
static bool read_engine(byte_vec *input, bool heeds_client)
{
	struct pollfd fds[] = { { BROKER_ENGINE_FD, POLLIN },
				{ heeds_client ? BROKER_CLIENT_FD : -1 } };
	char bytes[BUFFER_SIZE];
	ssize_t size = poll(fds, ARRAY_SIZE(fds), -1) < 0 || fds[1].revents ?
			       0 :
			       read(BROKER_ENGINE_FD, bytes, sizeof(bytes));

	if (size > 0)
		bytes_append(input, bytes, size);
	return size > 0;
}

/* It waits even for a client that has gone, so that the daemon knows when a thing has been made. */
int engine_ask(struct exchange *exchange, const char *method, const char *path, json_object *body,
	       struct answer *answer)
{
	int ret = send_request(exchange, method, path, "", body);
	__free byte_vec input = {};
	struct http_reply reply = {};
	const char *why;

	while (!ret && reply.stage != REPLY_WHOLE) {
		if (!read_engine(&input, false) || reply.data.count > MAX_JSON_SIZE)
			return fail_as_gone(exchange);
		reply_feed(&reply, &input);
	}
	if (ret)
		return ret;
	bytes_append(&reply.data, "", 0);
	*answer = (struct answer){ http_status(reply.head.first_line), reply.data };
	if (json_parse_strictly(wire_from(&reply.data), &answer->json, &why))
		json_object_put(take(answer->json));
	exchange->engine_is_docker = text_after(head_find(&reply.head, "Server") ?: "", "Docker/");
	head_release(&reply.head);
	return 0;
}

int engine_find(struct exchange *exchange, json_object **found, const char *template, ...)
{
	__free char *path = format_arguments(template);
	struct answer answer;
	int ret = engine_ask(exchange, "GET", path, NULL, &answer);

	if (ret)
		return ret;
	*found = answer.json;
	free(answer.text.items);
	if (answer.status == 200 && answer.json)
		return 0;
	return fail(&exchange->error, answer.status == NOT_FOUND ? ENOENT : EIO, "%s",
		    json_member_string(answer.json, "message") ?:
								 "the engine's answer is malformed");
}

int engine_ask_for_client(struct exchange *exchange, struct answer *answer)
{
	__free char *path = format("%s%s", exchange->path, exchange->query);

	return engine_ask(exchange, exchange->method, path, exchange->body, answer);
}

static int send_last_request(struct exchange *exchange, const char *more)
{
	const char *login = head_find(&exchange->head, "X-Registry-Auth");
	__free char *path = format("%s%s", exchange->path, exchange->query);
	__free byte_vec fields = {};

	if (head_find(&exchange->head, "Upgrade"))
		bytes_append_string(&fields, "Connection: Upgrade\r\nUpgrade: tcp\r\n");
	if (login)
		bytes_printf(&fields, "X-Registry-Auth: %s\r\n", login);
	bytes_printf(&fields, "%sConnection: close\r\n", more);
	return send_request(exchange, exchange->method, path, fields.items, exchange->body);
}

/* Returns false once the stream has ended. It never waits for the other side to take more. */
static bool pump(int from, int to, byte_vec *held, short from_events)
{
	char bytes[BUFFER_SIZE];
	ssize_t size;

	if (from_events && !held->count) {
		size = read(from, bytes, sizeof(bytes));
		if (size <= 0)
			return false;
		bytes_append(held, bytes, size);
	}
	size = held->count ? send(to, held->items, held->count, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;
	if (size > 0)
		bytes_consume(held, size);
	return size >= 0 || errno == EAGAIN;
}

static void relay_streams(byte_vec *down, byte_vec *up, bool goes_up)
{
	for (;;) {
		struct pollfd fds[] = {
			{ BROKER_ENGINE_FD, (short)((down->count ? 0 : POLLIN) |
						    (goes_up && up->count ? POLLOUT : 0)) },
			{ BROKER_CLIENT_FD, (short)((goes_up && !up->count ? POLLIN : 0) |
						    (down->count ? POLLOUT : 0)) },
		};

		/* Its hanging up would wake this without end while the client is slow. */
		if (!fds[0].events)
			fds[0].fd = -1;
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0 || (fds[1].revents & POLLHUP && !goes_up) ||
		    !pump(BROKER_ENGINE_FD, BROKER_CLIENT_FD, down,
			  (short)(fds[0].revents & ~POLLOUT)))
			return;
		if (goes_up && !pump(BROKER_CLIENT_FD, BROKER_ENGINE_FD, up,
				     (short)(fds[1].revents & ~POLLOUT))) {
			shutdown(BROKER_ENGINE_FD, SHUT_WR);
			goes_up = false;
		}
	}
}

/* Only once the engine has left HTTP may the client's own bytes reach it. */
static int relay_reply(struct exchange *exchange)
{
	__free byte_vec down = {};

	while (!strstr(down.items ?: "", "\r\n\r\n")) {
		if (!read_engine(&down, true))
			return fail_as_gone(exchange);
	}
	relay_streams(&down, &exchange->input, http_status(down.items) == SWITCHING);
	return 0;
}

int engine_relay(struct exchange *exchange)
{
	return send_last_request(exchange, "") ?: relay_reply(exchange);
}

int engine_relay_upload(struct exchange *exchange)
{
	int ret = send_last_request(
		exchange, "Content-Type: application/x-tar\r\nTransfer-Encoding: chunked\r\n");

	for (ssize_t size = 1; !ret && size;) {
		__free byte_vec data = {}, chunk = {};

		size = client_read_body(exchange, &data);
		if (size < 0)
			return (int)size;
		bytes_printf(&chunk, "%zx\r\n", data.count);
		bytes_append(&chunk, data.items, data.count);
		bytes_append_string(&chunk, "\r\n");
		/* It may have refused already, and said why. */
		if (write_all(BROKER_ENGINE_FD, chunk.items, chunk.count))
			break;
	}
	return ret ?: relay_reply(exchange);
}

int engine_relay_lines(struct exchange *exchange,
		       bool (*keeps)(struct exchange *exchange, json_object *line))
{
	static const char head[] =
		"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n";
	__cleanup(reply_release) struct http_reply reply = {};
	int ret = send_last_request(exchange, "");
	__free byte_vec input = {};
	bool has_begun = false;

	while (!ret && reply.stage != REPLY_WHOLE && reply.data.count < MAX_JSON_SIZE &&
	       read_engine(&input, true)) {
		reply_feed(&reply, &input);
		if (reply.stage == REPLY_HEAD || http_status(reply.head.first_line) != 200)
			continue;
		if (!has_begun)
			write_all(BROKER_CLIENT_FD, head, strlen(head));
		has_begun = true;
		for (const char *end; (end = strchr(reply.data.items ?: "", '\n'));) {
			size_t size = end + 1 - reply.data.items;
			__json json_object *line = NULL;
			const char *why;

			if (!json_parse_strictly((struct wire){ reply.data.items, size }, &line,
						 &why) &&
			    keeps(exchange, line))
				write_all(BROKER_CLIENT_FD, reply.data.items, size);
			bytes_consume(&reply.data, size);
		}
	}
	if (!has_begun && reply.stage == REPLY_WHOLE)
		client_answer(http_status(reply.head.first_line), reply.data.items ?: "");
	return has_begun || reply.stage == REPLY_WHOLE ? 0 : fail_as_gone(exchange);
}
