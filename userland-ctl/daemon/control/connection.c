// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/paths.h"
#include "daemon/audit/users.h"
#include "daemon/control/tools.h"
#include "daemon/core/activity.h"
#include "daemon/kernel/cells.h"

/* A caller with no cell has this long to say more, or to take its answer. */
static const struct timeval patience = { 60, 0 };

static TAILQ_HEAD(, connection) queue = TAILQ_HEAD_INITIALIZER(queue);
static struct event *turn;
static request_fn *handle;

static uid_t payer(const struct connection *connection)
{
	return quota_user(connection->peer.uid, connection->label.cells[0]);
}

static void dequeue(struct connection *connection)
{
	if (connection->queued)
		TAILQ_REMOVE(&queue, connection, link);
	connection->queued = false;
}

static void connection_free(struct connection *connection)
{
	dequeue(connection);
	if (connection->pending)
		connection->pending->connection = NULL;
	tools_abandon(connection);
	cell_unwatch(&connection->watcher);
	denial_summary_release(&connection->denied);
	quota_refund(payer(connection), RESOURCE_BYTES, connection->charged);
	quota_refund(payer(connection), RESOURCE_CONNECTIONS, 1);
	bufferevent_free(connection->stream);
	free(connection->why_no_engine);
	free(connection);
}

/* A reply takes the place of its request on the caller's account, until the caller has read it. */
static void recharge(struct connection *connection, size_t size)
{
	quota_refund(payer(connection), RESOURCE_BYTES, connection->charged);
	quota_force(payer(connection), RESOURCE_BYTES, size);
	connection->charged = size;
}

/* @message starts with room for its size. */
static void send_message(struct connection *connection, byte_vec *message)
{
	uint32_t size = message->count - sizeof(size);

	memcpy(message->items, &size, sizeof(size));
	recharge(connection, size);
	bufferevent_write(connection->stream, message->items, message->count);
}

void connection_reply(struct connection *connection, const union reply *reply)
{
	static const union reply empty;
	__free byte_vec message = {};

	vec_extend(&message, sizeof(uint32_t));
	wire_put_number(&message, 0);
	reply_encode(connection->asked, reply ?: &empty, &message);
	send_message(connection, &message);
}

void connection_fail(struct connection *connection, int ret, const char *error)
{
	__free byte_vec message = {};

	vec_extend(&message, sizeof(uint32_t));
	wire_put_number(&message, -ret);
	wire_put_string(&message, error);
	send_message(connection, &message);
}

void connection_reply_denials(struct connection *connection, const struct denial_summary *denied)
{
	union reply reply = { .denials = denial_summary_list(denied) };

	connection_reply(connection, &reply);
	free(reply.denials.listed.items);
}

void pending_begin(struct pending *pending, struct connection *connection)
{
	pending->connection = connection;
	connection->pending = pending;
}

void pending_finish(struct pending *pending, int ret, const char *error, const union reply *reply)
{
	struct connection *connection = take(pending->connection);

	if (!connection)
		return;
	connection->pending = NULL;
	if (ret)
		connection_fail(connection, ret, error);
	else
		connection_reply(connection, reply);
}

void pending_answer(struct pending *pending, uint64_t cell, answer_fn *answer)
{
	struct connection *connection = take(pending->connection);

	if (!connection)
		return;
	connection->pending = NULL;
	answer(connection, cell_by_id(cell));
}

static void hang_up(struct connection *connection, int ret, const char *error)
{
	dequeue(connection);
	connection->busy = connection->closing = true;
	bufferevent_disable(connection->stream, EV_READ);
	connection_fail(connection, ret, error);
}

static void serve(struct connection *connection)
{
	struct evbuffer *input = bufferevent_get_input(connection->stream);
	__cleanup(arena_release) struct arena lists = {};
	size_t size = connection->charged;
	__free char *error = NULL;
	struct request request;
	int ret;

	dequeue(connection);
	activity_note(connection->peer.uid);

	evbuffer_drain(input, sizeof(uint32_t));
	ret = request_decode((struct wire){ must(evbuffer_pullup(input, (ssize_t)size)), size },
			     &request, &lists, &error);
	if (ret) {
		hang_up(connection, ret, error);
	} else {
		connection->asked = request.kind;
		handle(connection, &request);
	}
	evbuffer_drain(input, size);
}

/* One request of each user, however many connections they have. */
static void on_turn(int fd, short what, void *context)
{
	__free VEC(uid_t) users = {};

	for (struct connection *next = TAILQ_FIRST(&queue), *connection; (connection = next);) {
		next = TAILQ_NEXT(connection, link);
		if (vec_has(&users, payer(connection)))
			continue;
		vec_push(&users, payer(connection));
		serve(connection);
	}
	if (!TAILQ_EMPTY(&queue))
		evtimer_add(turn, &(struct timeval){});
}

static void on_input(struct bufferevent *stream, void *context)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	struct connection *connection = context;
	__free char *error = NULL;
	uint32_t size;
	int ret = 0;

	if (connection->busy) {
		hang_up(connection, -EPROTO, "a request came before the last was answered");
		return;
	}
	if (evbuffer_copyout(input, &size, sizeof(size)) != sizeof(size))
		return;

	if (!size || size > MAX_MESSAGE_SIZE)
		ret = fail(&error, EMSGSIZE, "the request is empty or too large");
	else if (!connection->charged)
		ret = quota_charge(payer(connection), RESOURCE_BYTES, size, &error);
	if (ret) {
		hang_up(connection, ret, error);
		return;
	}
	connection->charged = size;
	if (evbuffer_get_length(input) < sizeof(size) + size)
		return;

	connection->busy = connection->queued = true;
	TAILQ_INSERT_TAIL(&queue, connection, link);
	event_active(turn, EV_TIMEOUT, 0);
}

static void on_sent(struct bufferevent *stream, void *context)
{
	struct connection *connection = context;

	if (connection->closing) {
		connection_free(connection);
	} else if (connection->busy) {
		connection->busy = false;
		recharge(connection, 0);
	}
}

static void on_trouble(struct bufferevent *stream, short what, void *context)
{
	struct connection *connection = context;

	/* Silence is fine from one that waits for an answer, or for its command. */
	if (what == (BEV_EVENT_TIMEOUT | BEV_EVENT_READING) &&
	    (connection->busy || connection->watcher.cell || connection->is_brokers))
		bufferevent_enable(stream, EV_READ);
	else
		connection_free(connection);
}

/* The kernel marked this end of the socket with the caller's label, if the caller has one. */
static bool identify(int fd, struct connection *connection)
{
	socklen_t size = sizeof(connection->peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &connection->peer, &size) &&
	       socket_find_label(fd, &connection->label);
}

bool peer_is_in_groups(int fd, const struct groups *groups)
{
	static gid_t others[NGROUPS_MAX];
	socklen_t size = sizeof(others);
	struct ucred peer;

	if (!groups->count || getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, others, &size) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		return false;
	for (uint32_t i = 0; i < groups->count; i++) {
		if (groups->gids[i] == peer.gid ||
		    vec_has(&((word_vec){ others, size / sizeof(*others) }), groups->gids[i]))
			return true;
	}
	return false;
}

struct connection *connection_open(int fd, int client)
{
	struct connection *connection = zalloc(sizeof(*connection));
	__free char *error = NULL;
	int ret;

	if (!identify(client, connection)) {
		close(fd);
		free(connection);
		return NULL;
	}

	/* A network's directory then has a moment to answer before the caller's first event. */
	users_name(connection->peer.uid);
	connection->stream = must(bufferevent_socket_new(events, fd, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setcb(connection->stream, on_input, on_sent, on_trouble, connection);
	bufferevent_set_timeouts(connection->stream, &patience, &patience);
	bufferevent_enable(connection->stream, EV_READ);

	ret = quota_charge(payer(connection), RESOURCE_CONNECTIONS, 1, &error);
	if (ret) {
		quota_force(payer(connection), RESOURCE_CONNECTIONS, 1);
		hang_up(connection, ret, error);
	}
	return connection;
}

static void on_accept(struct evconnlistener *listener, int fd, struct sockaddr *address, int size,
		      void *context)
{
	connection_open(fd, fd);
}

static void resume_accepting(int fd, short what, void *listener)
{
	evconnlistener_enable(listener);
}

/* Out of descriptors, most likely. Trying again at once would only spin. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
	struct timeval pause = after_ms(100);

	log_line("cannot accept a connection: %m");
	evconnlistener_disable(listener);
	event_base_once(events, -1, EV_TIMEOUT, resume_accepting, listener, &pause);
}

/* The socket takes its name only once it listens, so whoever sees it can connect. */
int socket_serve(const char *path, evconnlistener_cb accept, char **error)
{
	struct sockaddr_un draft = { AF_UNIX };
	struct evconnlistener *listener;

	snprintf(draft.sun_path, sizeof(draft.sun_path), "%s~", path);
	unlink(draft.sun_path);
	listener = evconnlistener_new_bind(events, accept, NULL, LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN,
					   (const struct sockaddr *)&draft, sizeof(draft));
	if (!listener || chmod(draft.sun_path, 0666) || rename(draft.sun_path, path))
		return fail(error, errno, "cannot listen on %s: %m", path);
	evconnlistener_set_error_cb(listener, on_accept_error);
	return 0;
}

int connections_start(request_fn *handler, char **error)
{
	handle = handler;
	turn = must(evtimer_new(events, on_turn, NULL));
	return socket_serve(CONTROL_SOCKET, on_accept, error);
}
