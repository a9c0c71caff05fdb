// SPDX-License-Identifier: GPL-2.0
#include "services/router/tunnel.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "audit/digest.h"
#include "base/clock.h"
#include "proto/router.h"
#include "proto/strangers.h"
#include "services/router/parse/bearer.h"

/* After digest.h, which chooses its interface. */
#include <openssl/ssl.h>

#define PATIENCE_MS    30000 /* for a head to come, and for the last reply to be taken */
#define MAX_BUFFERED   (256 << 10)
#define MAX_STRANGERS  1024
#define MAX_PER_CLIENT 1024

enum phase {
	PHASE_HEAD,
	PHASE_RELAY,
	PHASE_CLOSING,
};

struct tunnel {
	TAILQ_ENTRY(tunnel) link;
	enum phase phase;
	struct bufferevent *client;
	struct bufferevent *worker;
	struct event *deadline;
	uint16_t port; /* the worker's, or 0 while it is a stranger's */
};

static TAILQ_HEAD(, tunnel) connections = TAILQ_HEAD_INITIALIZER(connections);

static void tunnel_free(struct tunnel *tunnel)
{
	TAILQ_REMOVE(&connections, tunnel, link);
	bufferevent_free(tunnel->client);
	if (tunnel->worker)
		bufferevent_free(tunnel->worker);
	event_free(tunnel->deadline);
	free(tunnel);
}

static void on_deadline(int fd, short what, void *tunnel)
{
	tunnel_free(tunnel);
}

static void set_deadline(struct tunnel *tunnel)
{
	struct timeval patience = after_ms(PATIENCE_MS);

	evtimer_add(tunnel->deadline, &patience);
}

/* Closing would throw the reply away, if the client is still sending. */
static void stop_writing(struct tunnel *tunnel)
{
	SSL *tls = bufferevent_openssl_get_ssl(tunnel->client);

	if (tls)
		SSL_shutdown(tls);
	shutdown(bufferevent_getfd(tunnel->client), SHUT_WR);
}

static void begin_closing(struct tunnel *tunnel)
{
	tunnel->phase = PHASE_CLOSING;
	set_deadline(tunnel);
	bufferevent_enable(tunnel->client, EV_READ);
	if (!evbuffer_get_length(bufferevent_get_output(tunnel->client)))
		stop_writing(tunnel);
}

static void refuse(struct tunnel *tunnel, const char *status, const char *why)
{
	__free char *body = format(
		"{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32600,\"message\":\"%s\"}}",
		why);

	evbuffer_add_printf(
		bufferevent_get_output(tunnel->client),
		"HTTP/1.1 %s\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
		status, strlen(body), body);
	begin_closing(tunnel);
}

static void pass_on(struct bufferevent *from, struct bufferevent *to)
{
	bufferevent_write_buffer(to, bufferevent_get_input(from));
	if (evbuffer_get_length(bufferevent_get_output(to)) >= MAX_BUFFERED)
		bufferevent_disable(from, EV_READ);
}

static void on_worker_data(struct bufferevent *worker, void *context)
{
	pass_on(worker, ((struct tunnel *)context)->client);
}

static void on_worker_drained(struct bufferevent *worker, void *context)
{
	bufferevent_enable(((struct tunnel *)context)->client, EV_READ);
}

static void on_worker_event(struct bufferevent *worker, short what, void *context)
{
	struct tunnel *tunnel = context;

	if (what & BEV_EVENT_CONNECTED)
		return;
	pass_on(worker, tunnel->client);
	bufferevent_free(take(tunnel->worker));
	begin_closing(tunnel);
}

static uint16_t port_for(struct wire token)
{
	struct digest digest = digest_of(token.next, token.left);
	struct token_route routes[MAX_ROUTES];
	ssize_t size = pread(ROUTER_ROUTES_FD, routes, sizeof(routes), 0);

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*routes); i++) {
		if (!CRYPTO_memcmp(routes[i].digest, digest.hex, sizeof(routes[i].digest)))
			return routes[i].port;
	}
	return 0;
}

/* Also finds the oldest of them. */
static size_t count_connections(uint16_t port, struct tunnel **oldest)
{
	struct tunnel *tunnel;
	size_t count = 0;

	TAILQ_FOREACH(tunnel, &connections, link) {
		if (tunnel->port == port && !count++)
			*oldest = tunnel;
	}
	return count;
}

static void connect_to_worker(struct tunnel *tunnel, uint16_t port)
{
	struct sockaddr_in address = { AF_INET, port, { htonl(INADDR_LOOPBACK) } };
	struct bufferevent *worker =
		must(bufferevent_socket_new(bufferevent_get_base(tunnel->client), -1,
					    BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));

	if (bufferevent_socket_connect(worker, (struct sockaddr *)&address, sizeof(address))) {
		bufferevent_free(worker);
		refuse(tunnel, "503 Service Unavailable", "the worker cannot be reached");
		return;
	}
	setsockopt(bufferevent_getfd(worker), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	tunnel->phase = PHASE_RELAY;
	tunnel->port = port;
	tunnel->worker = worker;
	evtimer_del(tunnel->deadline);
	bufferevent_setcb(worker, on_worker_data, on_worker_drained, on_worker_event, tunnel);
	bufferevent_enable(worker, EV_READ);
}

static void read_head(struct tunnel *tunnel, struct evbuffer *input)
{
	size_t size = MIN(evbuffer_get_length(input), MAX_HEAD_SIZE);
	struct wire text = { (const char *)evbuffer_pullup(input, (ssize_t)size), size }, token;
	struct tunnel *oldest;
	uint16_t port;

	if (!bearer_find(text, &token)) {
		if (size == MAX_HEAD_SIZE)
			refuse(tunnel, "431 Request Header Fields Too Large",
			       "the headers are too large");
		return;
	}
	port = port_for(token);
	if (!port)
		stranger_report(bufferevent_getfd(tunnel->client));
	if (!port)
		refuse(tunnel, "401 Unauthorized\r\nWWW-Authenticate: Bearer",
		       "send the token as \\\"Authorization: Bearer TOKEN\\\"");
	else if (count_connections(port, &oldest) >= MAX_PER_CLIENT)
		refuse(tunnel, "429 Too Many Requests", "this client has too many connections");
	else
		connect_to_worker(tunnel, port);
}

static void on_client_data(struct bufferevent *client, void *context)
{
	struct evbuffer *input = bufferevent_get_input(client);
	struct tunnel *tunnel = context;

	if (tunnel->phase == PHASE_HEAD)
		read_head(tunnel, input);
	if (tunnel->phase == PHASE_RELAY)
		pass_on(client, tunnel->worker);
	if (tunnel->phase == PHASE_CLOSING)
		evbuffer_drain(input, evbuffer_get_length(input));
}

static void on_client_drained(struct bufferevent *client, void *context)
{
	struct tunnel *tunnel = context;

	if (tunnel->phase == PHASE_RELAY)
		bufferevent_enable(tunnel->worker, EV_READ);
	if (tunnel->phase == PHASE_CLOSING)
		stop_writing(tunnel);
}

static void on_client_event(struct bufferevent *client, short what, void *tunnel)
{
	if (!(what & BEV_EVENT_CONNECTED))
		tunnel_free(tunnel);
}

void tunnel_open(struct bufferevent *client)
{
	struct tunnel *tunnel = zalloc(sizeof(*tunnel)), *oldest = NULL;

	/* So that those with no token cannot keep out those who have one. */
	if (count_connections(0, &oldest) >= MAX_STRANGERS)
		tunnel_free(oldest);
	tunnel->client = client;
	tunnel->deadline = must(evtimer_new(bufferevent_get_base(client), on_deadline, tunnel));
	TAILQ_INSERT_TAIL(&connections, tunnel, link);
	set_deadline(tunnel);
	bufferevent_setcb(client, on_client_data, on_client_drained, on_client_event, tunnel);
	bufferevent_enable(client, EV_READ);
}
