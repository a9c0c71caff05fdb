// SPDX-License-Identifier: GPL-2.0
/* The listener of an endpoint: Streamable HTTP. */
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <nettle/memops.h>
#include <sys/param.h>

#include "base/http_guard.h"
#include "mcp/bridge/catalog.h"
#include "mcp/parse/headers.h"
#include "mcp/server/methods.h"
#include "mcp/server/stream.h"
#include "proto/strangers.h"

#define ENDPOINT_PATH	   "/mcp"
#define MAX_HEADERS_SIZE   (32 << 10)
#define MAX_STRANGERS_BODY (32 << 10)
#define BEARER		   "Bearer "
#define MAX_SESSIONS	   1024

static const char *header(struct evhttp_request *http, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(http), name);
}

static void add_header(struct evhttp_request *http, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(http), name, value);
}

static void refuse(struct evhttp_request *http, int status, json_object *id, enum rpc_code code,
		   const char *why)
{
	http_reply(http, status, rpc_refusal(id, code, why));
}

static bool origin_is_local(const char *origin)
{
	static const char *const hosts[] = { "localhost", "127.0.0.1", "[::1]" };
	const char *host = text_after(origin, "http://") ?: text_after(origin, "https://");
	uint64_t port;

	for (size_t i = 0; host && i < ARRAY_SIZE(hosts); i++) {
		const char *rest = text_after(host, hosts[i]);

		if (rest &&
		    (!*rest || (*rest == ':' && text_to_number(rest + 1, UINT16_MAX, &port))))
			return true;
	}
	return false;
}

static bool has_token(struct evhttp_request *http)
{
	const char *sent = header(http, "Authorization");
	size_t length = strlen(engine.config.token);

	if (!sent || strncasecmp(sent, BEARER, strlen(BEARER)))
		return false;
	sent += strlen(BEARER);
	return strlen(sent) == length && memeql_sec(sent, engine.config.token, length);
}

/* A connection may send a large body only once the token has been seen on it. */
static bool shows_token(int fd, struct evbuffer *input, bool is_first)
{
	size_t length = strlen(engine.config.token),
	       size = MIN(evbuffer_get_length(input), MAX_HEADERS_SIZE);
	char head[MAX_HEADERS_SIZE + 1];

	if (evbuffer_copyout(input, head, size) < 0)
		return false;
	head[size] = '\0';
	for (const char *sent = head; (sent = strcasestr(sent, BEARER));) {
		sent += strlen(BEARER);
		if (strlen(sent) >= length && memeql_sec(sent, engine.config.token, length))
			return true;
	}
	return false;
}

/* Returns NULL having refused the request. */
static struct session *find_session(struct evhttp_request *http, json_object *id)
{
	const char *wanted = header(http, HEADER_SESSION);
	struct session *session;

	TAILQ_FOREACH(session, &sessions, link) {
		if (!wanted || strcmp(session->id, wanted))
			continue;
		TAILQ_REMOVE(&sessions, session, link);
		TAILQ_INSERT_TAIL(&sessions, session, link);
		return session;
	}
	refuse(http, wanted ? HTTP_NOTFOUND : HTTP_BADREQUEST, id, RPC_INVALID_REQUEST,
	       "there is no such session; send \"initialize\" for a new one");
	return NULL;
}

/* Clients seldom say goodbye, so the one that has been silent longest makes room. */
static struct session *open_session(struct evhttp_request *http)
{
	struct session *session;
	size_t count = 0;

	TAILQ_FOREACH(session, &sessions, link)
		count++;
	if (count == MAX_SESSIONS)
		session_free(TAILQ_FIRST(&sessions));
	session = session_new();
	add_header(http, HEADER_SESSION, session->id);
	return session;
}

/* Whatever routes by the headers must see the request that is carried out. */
static char *find_mismatch(struct evhttp_request *http, const struct message *request)
{
	const struct offer *tool =
		catalog_find(LISTING_TOOLS, json_member_string(request->params, "name") ?: "");
	bool calls_it = tool && !strcmp(request->method, "tools/call");
	__cleanup(headers_release) struct headers wanted = {};

	headers_derive(request, calls_it ? json_member(tool->item, "inputSchema") : NULL, &wanted);
	vec_for_each(one, &wanted.list) {
		if (!header_matches(header(http, one->name), one->value))
			return format("the header %s is missing, or differs from the body",
				      one->name);
	}
	return NULL;
}

static void serve_request(struct evhttp_request *http, struct message *request)
{
	const char *version = header(http, HEADER_VERSION);
	bool greets = !strcmp(request->method, "initialize"),
	     has_session = header(http, HEADER_SESSION);
	__free char *mismatch = message_version(request) ? find_mismatch(http, request) : NULL;
	struct session *session;

	if (mismatch)
		refuse(http, HTTP_BADREQUEST, request->id, RPC_HEADER_MISMATCH, mismatch);
	else if (message_version(request) || (!greets && !has_session))
		methods_serve(stream_for_request(http, request, NULL, true));
	else if (!greets && version && !version_is_legacy(version))
		refuse(http, HTTP_BADREQUEST, request->id, RPC_INVALID_REQUEST,
		       "the session is not of the version in " HEADER_VERSION);
	else if ((session = greets ? open_session(http) : find_session(http, request->id)))
		methods_serve(stream_for_request(http, request, session, false));
}

static void serve_post(struct evhttp_request *http)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(http);
	struct wire text = { (const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body) };
	__cleanup(message_release) struct message message = {};
	struct session *session;
	const char *why;
	int code = message_parse(text, &message, &why);

	evbuffer_drain(body, text.left);
	if (code) {
		refuse(http, HTTP_BADREQUEST, message.id, code, why);
	} else if (message.method && message.id) {
		serve_request(http, &message);
	} else if (!header(http, HEADER_SESSION)) {
		http_reply(http, HTTP_ACCEPTED, NULL);
	} else if ((session = find_session(http, NULL))) {
		session_take_note(session, &message);
		http_reply(http, HTTP_ACCEPTED, NULL);
	}
}

static void serve_session(struct evhttp_request *http)
{
	struct session *session = find_session(http, NULL);

	if (session && evhttp_request_get_command(http) == EVHTTP_REQ_GET) {
		stream_for_session(http, session);
	} else if (session) {
		session_free(session);
		http_reply(http, HTTP_OK, NULL);
	}
}

static void on_request(struct evhttp_request *http, void *context)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(http)) ?: "";
	const char *origin = header(http, "Origin");

	/* The next request on it may be another client's, and has to pass the router anew. */
	if (engine.config.is_one_of_many)
		add_header(http, "Connection", "close");
	if (origin && !origin_is_local(origin)) {
		refuse(http, HTTP_FORBIDDEN, NULL, RPC_INVALID_REQUEST,
		       "no web page of another host may call this");
	} else if (!has_token(http)) {
		if (engine.config.user)
			stranger_report(bufferevent_getfd(evhttp_connection_get_bufferevent(
				evhttp_request_get_connection(http))));
		add_header(http, "WWW-Authenticate", "Bearer");
		refuse(http, HTTP_UNAUTHORIZED, NULL, RPC_INVALID_REQUEST,
		       "send the token as \"Authorization: Bearer TOKEN\"");
	} else if (engine.problem) {
		refuse(http, HTTP_SERVUNAVAIL, NULL, RPC_INTERNAL_ERROR, engine.problem);
	} else if (strcmp(path, ENDPOINT_PATH)) {
		refuse(http, HTTP_NOTFOUND, NULL, RPC_INVALID_REQUEST,
		       "the endpoint is at " ENDPOINT_PATH);
	} else if (evhttp_request_get_command(http) == EVHTTP_REQ_POST) {
		serve_post(http);
	} else if (header(http, HEADER_SESSION)) {
		serve_session(http);
	} else {
		add_header(http, "Allow", "POST");
		refuse(http, HTTP_BADMETHOD, NULL, RPC_INVALID_REQUEST,
		       "without a session there is only POST");
	}
}

int http_open(char **error)
{
	struct evhttp *server = must(evhttp_new(engine.events));

	evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_DELETE);
	evhttp_set_default_content_type(server, NULL);
	evhttp_set_max_headers_size(server, MAX_HEADERS_SIZE);
	evhttp_set_max_body_size(server, MAX_MCP_MESSAGE);
	http_guard(server, MAX_HEADERS_SIZE + MAX_STRANGERS_BODY, shows_token);
	/* So that a client that is still sending gets to see why it is refused. */
	evhttp_set_flags(server, EVHTTP_SERVER_LINGERING_CLOSE);
	evhttp_set_timeout(server, HTTP_PATIENCE_S);
	evhttp_set_gencb(server, on_request, NULL);
	return evhttp_accept_socket(server, MCP_LISTENER_FD) ?
		       fail(error, errno, "cannot accept: %m") :
		       0;
}
