// SPDX-License-Identifier: GPL-2.0
/* The side that cells see: http://GATEWAY/PROVIDER/v1/... */
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "base/http_guard.h"
#include "base/json.h"
#include "base/sockets.h"
#include "base/text.h"
#include "services/gateway/gateway.h"

#define MAX_HEADERS_SIZE	 (32 << 10)
#define MAX_CONNECTIONS_PER_USER 256
#define PATIENCE_S		 3600
#define STRANGERS_PATIENCE_S	 30
#define PATH_CHARACTERS		 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:/"

/* A connection that the kernel has led here from a cell. */
struct client {
	int fd;
	uint64_t cookie; /* tells the socket from a later one with the same number */
	struct cordon_flow flow;
};

static VEC(struct client) clients;

static const struct flaw {
	int status;
	const char *types[APIS];
	const char *code; /* OpenAI's */
} flaws[] = {
	{ 400, { "invalid_request_error", "invalid_request_error", "INVALID_ARGUMENT" } },
	{ 402,
	  { "billing_error", "insufficient_quota", "FAILED_PRECONDITION" },
	  "insufficient_quota" },
	{ 403,
	  { "permission_error", "invalid_request_error", "PERMISSION_DENIED" },
	  "permission_denied" },
	{ 404, { "not_found_error", "invalid_request_error", "NOT_FOUND" }, "unknown_url" },
	{ 0, { "api_error", "server_error", "UNAVAILABLE" } },
};

void listener_refuse(struct evhttp_request *http, enum api api, int status, const char *why)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(http);
	__free char *message = format("Cordon: %s", why);
	const struct flaw *flaw = flaws;
	__json json_object *reply = NULL;
	json_object *error;

	while (flaw->status && flaw->status != status)
		flaw++;
	error = json_build(api == API_GEMINI ? "status" : "type", json_from_text(flaw->types[api]),
			   "message", json_from_text(message));
	reply = json_build("type", api == API_ANTHROPIC ? json_from_text("error") : NULL, "error",
			   error);
	if (api == API_GEMINI)
		json_set(error, "code", json_object_new_int(status));
	if (api == API_OPENAI) {
		json_object_object_add(error, "param", NULL);
		json_object_object_add(error, "code",
				       flaw->code ? json_from_text(flaw->code) : NULL);
	}
	evhttp_clear_headers(headers);
	evhttp_add_header(headers, "Content-Type", "application/json");
	if (flaw->status)
		evhttp_add_header(headers, "X-Should-Retry", "false");
	evbuffer_add_printf(evhttp_request_get_output_buffer(http), "%s\n", json_line(reply));
	evhttp_send_reply(http, status, NULL, NULL);
}

/* 0 if it is closed. */
static uint64_t cookie_of(int fd)
{
	uint64_t cookie = 0;

	getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){ sizeof(cookie) });
	return cookie;
}

static struct client *client_of(struct evhttp_connection *connection)
{
	uint64_t cookie =
		cookie_of(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)));

	vec_for_each(client, &clients) {
		if (client->cookie == cookie)
			return client;
	}
	return NULL;
}

/* Also forgets those that have gone. */
static size_t count_clients(uid_t uid)
{
	size_t count = 0;

	for (size_t i = clients.count; i--;) {
		if (cookie_of(clients.items[i].fd) != clients.items[i].cookie)
			clients.items[i] = clients.items[--clients.count];
		else
			count += clients.items[i].flow.uid == uid;
	}
	return count;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
	forwards_abandon(connection);
}

static bool is_from_a_cell(int fd, struct evbuffer *input, bool is_first)
{
	struct gateway_request request = { .kind = GATEWAY_CLAIM };
	uint64_t cookie = cookie_of(fd);
	struct gateway_reply reply;
	union address from = {};

	if (!is_first || !cookie || getpeername(fd, &from.any, &(socklen_t){ sizeof(from) }))
		return false;
	request.endpoint = address_endpoint(&from, false);
	request.network = socket_network(fd);
	if (!gateway_ask(&request, &reply) ||
	    count_clients(reply.flow.uid) >= MAX_CONNECTIONS_PER_USER)
		return false;
	vec_push(&clients, { fd, cookie, reply.flow });
	return true;
}

static bool find_upstream(const upstream_vec *upstreams, const char *path,
			  struct incoming_request *incoming)
{
	vec_for_each(upstream, upstreams) {
		__free char *prefix = format("/%s%s/", upstream->provider.name,
					     api_version(upstream->provider.api));
		const char *rest = text_after(path, prefix);

		if (!rest)
			continue;
		incoming->upstream = upstream;
		incoming->upstream_number = upstream - upstreams->items;
		incoming->path = rest - 1;
		return true;
	}
	return false;
}

/* A server would find another endpoint behind these than the one that was judged. */
static bool is_plain(const char *path)
{
	return !path[strspn(path, PATH_CHARACTERS)] && !strstr(path, "/.") && !strstr(path, "//");
}

static void on_request(struct evhttp_request *http, void *upstreams)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(http);
	const struct client *client = client_of(connection);
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(http);
	enum evhttp_cmd_type method = evhttp_request_get_command(http);
	struct incoming_request incoming = { http, client ? &client->flow : NULL,
					     .method = method == EVHTTP_REQ_GET	 ? "GET" :
						       method == EVHTTP_REQ_POST ? "POST" :
										   "DELETE",
					     .query = evhttp_uri_get_query(uri) };
	bool is_known = find_upstream(upstreams, evhttp_uri_get_path(uri) ?: "", &incoming);
	enum api api = is_known ? incoming.upstream->provider.api : API_ANTHROPIC;

	if (client) {
		evhttp_connection_set_closecb(connection, on_close, NULL);
		evhttp_connection_set_timeout(connection, PATIENCE_S);
	}
	if (!client)
		listener_refuse(http, api, 403,
				"the gateway serves only cells, and 256 connections of each user");
	else if (!is_known || !is_plain(incoming.path))
		listener_refuse(
			http, api, 404,
			"the path must be /PROVIDER/v1/..., in plain characters, or for Gemini's API /PROVIDER/v1beta/...");
	else if (incoming.upstream->flaw)
		listener_refuse(http, api, 503, incoming.upstream->flaw);
	else
		forward_start(&incoming);
}

int listener_open(const upstream_vec *upstreams, char **error)
{
	struct evhttp *server = must(evhttp_new(events));

	evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_DELETE);
	evhttp_set_default_content_type(server, NULL);
	evhttp_set_max_headers_size(server, MAX_HEADERS_SIZE);
	evhttp_set_max_body_size(server, MAX_JSON_SIZE);
	http_guard(server, 2 * MAX_HEADERS_SIZE, is_from_a_cell);
	evhttp_set_flags(server, EVHTTP_SERVER_LINGERING_CLOSE);
	evhttp_set_timeout(server, STRANGERS_PATIENCE_S);
	evhttp_set_gencb(server, on_request, (void *)upstreams);
	networks_follow(server);
	return evhttp_accept_socket(server, GATEWAY_LISTENER_FD) ?
		       fail(error, errno, "cannot accept: %m") :
		       0;
}
