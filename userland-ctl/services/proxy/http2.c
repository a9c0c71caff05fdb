// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/http2.h"

#include <errno.h>
#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "services/gate/parse/http.h"
#include "services/proxy/parse/reply.h"
#include "services/proxy/parse/request_head.h"

#define MAX_STREAMS 100
#define MAX_IDLE    8
#define BUFFER_SIZE (64 << 10)

struct call {
	int32_t id;
	int thread; /* the socket to it, or -1 */
	struct head request;
	size_t head_size;
	byte_vec out;	/* to the thread */
	size_t unpaid;	/* of the client's window, for what is in that */
	byte_vec input; /* from the thread */
	struct http_reply reply;
	bool is_chunked;
	bool is_whole; /* the request */
	bool is_answered;
};

struct connection {
	struct stream model; /* for the threads */
	struct downstream *client;
	nghttp2_session *session;
	VEC(struct call *) calls;
	VEC(int) idle;
};

static struct call *call_of(nghttp2_session *session, int32_t id)
{
	return nghttp2_session_get_stream_user_data(session, id);
}

static ssize_t send_bytes(nghttp2_session *session, const uint8_t *data, size_t size, int flags,
			  void *context)
{
	return downstream_write(((struct connection *)context)->client,
				(struct wire){ (const char *)data, size }) ?
		       (ssize_t)size :
		       NGHTTP2_ERR_CALLBACK_FAILURE;
}

static int on_begin(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct call *call;

	if (frame->headers.cat != NGHTTP2_HCAT_REQUEST)
		return 0;
	call = zalloc(sizeof(*call));
	*call = (struct call){ frame->hd.stream_id, -1 };
	vec_push(&((struct connection *)context)->calls, call);
	return nghttp2_session_set_stream_user_data(session, call->id, call);
}

/* The library has refused a line break in either. */
static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		    size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
		    void *context)
{
	struct call *call = call_of(session, frame->hd.stream_id);

	if (!call || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
		return 0;
	call->head_size += name_size + value_size + strlen(": \r\n");
	if (call->head_size > MAX_INSPECTED)
		return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
	vec_push(&call->request.fields,
		 { arena_keep(&call->request.arena, copy_string((const char *)name)),
		   arena_keep(&call->request.arena, copy_string((const char *)value)) });
	return 0;
}

static void write_head(struct call *call)
{
	const struct head *head = &call->request;
	const char *method = head_find(head, ":method"), *host = head_find(head, ":authority");
	__free byte_vec cookies = {};

	call->reply.has_no_body = !strcmp(method, "HEAD");
	call->is_chunked = !call->is_whole && !head_find(head, "content-length");
	bytes_printf(&call->out, "%s %s HTTP/1.1\r\n", method, head_find(head, ":path") ?: "-");
	if (host)
		bytes_printf(&call->out, "Host: %s\r\n", host);
	vec_for_each(field, &head->fields) {
		if (!strcmp(field->name, "cookie"))
			bytes_printf(&cookies, "%s%s", cookies.count ? "; " : "", field->value);
		else if (*field->name != ':' && strcmp(field->name, "expect") &&
			 !(host && !strcmp(field->name, "host") && !strcmp(field->value, host)))
			bytes_printf(&call->out, "%s: %s\r\n", field->name, field->value);
	}
	if (cookies.count)
		bytes_printf(&call->out, "cookie: %s\r\n", cookies.items);
	bytes_append_string(&call->out,
			    call->is_chunked ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
}

static int find_thread(struct connection *connection)
{
	struct stream stream = connection->model;
	int ends[2];

	while (connection->idle.count) {
		int fd = connection->idle.items[--connection->idle.count];

		if (!poll(&(struct pollfd){ fd, POLLIN }, 1, 0))
			return fd;
		close(fd);
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends))
		return -1;
	stream.client = ends[1];
	stream_admit(&stream);
	return ends[0];
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct call *call = call_of(session, frame->hd.stream_id);

	if (!call || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
		return 0;
	call->is_whole = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
	if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
		write_head(call);
		call->thread = find_thread(context);
		if (call->thread < 0)
			nghttp2_submit_rst_stream(session, 0, call->id, NGHTTP2_REFUSED_STREAM);
	} else if (call->is_whole && call->is_chunked) {
		bytes_append_string(&call->out, "0\r\n\r\n");
	}
	return 0;
}

/* Each stream has a window of its own, so one that waits does not hold up the others. */
static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
		   size_t size, void *context)
{
	struct call *call = call_of(session, id);

	nghttp2_session_consume_connection(session, size);
	if (!call || !size)
		return 0;
	if (call->is_chunked)
		bytes_printf(&call->out, "%zx\r\n", size);
	bytes_append(&call->out, data, size);
	bytes_append_string(&call->out, call->is_chunked ? "\r\n" : "");
	call->unpaid += size;
	return 0;
}

static void call_free(struct connection *connection, struct call *call)
{
	if (call->thread >= 0 && call->is_whole && !call->out.count &&
	    call->reply.stage == REPLY_WHOLE && !head_find(&call->reply.head, "Connection") &&
	    connection->idle.count < MAX_IDLE)
		vec_push(&connection->idle, take_fd(call->thread));
	close_descriptor(&call->thread);
	head_release(&call->request);
	reply_release(&call->reply);
	free(call->out.items);
	free(call->input.items);
	free(call);
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
	struct connection *connection = context;

	vec_for_each(call, &connection->calls) {
		if ((*call)->id != id)
			continue;
		call_free(connection, *call);
		*call = connection->calls.items[--connection->calls.count];
		break;
	}
	return 0;
}

/* A client that is still sending is told that it can stop. */
static int on_sent(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct call *call = call_of(session, frame->hd.stream_id);

	if (call && !call->is_whole && frame->hd.type <= NGHTTP2_HEADERS &&
	    frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
		nghttp2_submit_rst_stream(session, 0, call->id, NGHTTP2_NO_ERROR);
	return 0;
}

typedef VEC(nghttp2_nv) pair_vec;

static void add_pair(pair_vec *pairs, const char *name, const char *value)
{
	vec_push(pairs, { (uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value) });
}

static void add_fields(pair_vec *pairs, const struct head *head)
{
	vec_for_each(field, &head->fields) {
		if (!field_is_of_hop(head, field->name) ||
		    !strcasecmp(field->name, "Content-Length"))
			add_pair(pairs, field->name, field->value);
	}
}

static ssize_t give_data(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t room,
			 uint32_t *flags, nghttp2_data_source *source, void *context)
{
	struct http_reply *reply = source->ptr;
	size_t size = MIN(room, reply->data.count);
	__free pair_vec trailer = {};

	if (size) {
		memcpy(buffer, reply->data.items, size);
		bytes_consume(&reply->data, size);
	}
	if (reply->stage != REPLY_WHOLE || reply->data.count)
		return size ? (ssize_t)size : NGHTTP2_ERR_DEFERRED;
	*flags |= NGHTTP2_DATA_FLAG_EOF;
	add_fields(&trailer, &reply->trailer);
	if (trailer.count && !nghttp2_submit_trailer(session, id, trailer.items, trailer.count))
		*flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
	return (ssize_t)size;
}

/* gRPC has a status in the head only if that ends the stream. */
static void answer(nghttp2_session *session, struct call *call)
{
	struct http_reply *reply = &call->reply;
	nghttp2_data_provider body = { { .ptr = reply }, give_data };
	bool is_empty =
		reply->stage == REPLY_WHOLE && !reply->data.count && !reply->trailer.fields.count;
	__free pair_vec pairs = {};
	__free char *status = NULL;

	if (call->is_answered)
		nghttp2_session_resume_data(session, call->id);
	if (call->is_answered || reply->stage == REPLY_HEAD ||
	    (reply->stage != REPLY_WHOLE && !reply->data.count &&
	     head_find(&reply->head, "grpc-status")))
		return;
	status = format("%d", http_status(reply->head.first_line));
	add_pair(&pairs, ":status", status);
	add_fields(&pairs, &reply->head);
	call->is_answered = true;
	nghttp2_submit_response(session, call->id, pairs.items, pairs.count,
				is_empty ? NULL : &body);
}

static void attend(nghttp2_session *session, struct call *call, short events)
{
	char chunk[BUFFER_SIZE / 2];
	ssize_t size;

	if (events & POLLOUT) {
		size = send(call->thread, call->out.items, call->out.count, MSG_NOSIGNAL);
		if (size >= 0 || errno != EAGAIN)
			bytes_consume(&call->out, size < 0 ? call->out.count : (size_t)size);
		if (!call->out.count) {
			nghttp2_session_consume_stream(session, call->id, call->unpaid);
			call->unpaid = 0;
		}
	}
	if (!(events & ~POLLOUT))
		return;
	size = read(call->thread, chunk, sizeof(chunk));
	if (size > 0) {
		bytes_append(&call->input, chunk, size);
		reply_feed(&call->reply, &call->input);
		answer(session, call);
	} else if (!size || errno != EAGAIN) {
		close(take_fd(call->thread));
		if (call->reply.stage != REPLY_WHOLE)
			nghttp2_submit_rst_stream(session, 0, call->id, NGHTTP2_INTERNAL_ERROR);
	}
}

static bool receive(struct connection *connection)
{
	struct downstream *client = connection->client;
	ssize_t got = downstream_try_read(client);

	if (got <= 0)
		return got == -EAGAIN;
	client->used = client->input.count;
	return nghttp2_session_mem_recv(connection->session, (const uint8_t *)client->input.items,
					client->input.count) >= 0;
}

/* Returns whether the connection goes on. */
static bool take_turn(struct connection *connection)
{
	bool has_input = connection->client->tls && SSL_pending(connection->client->tls);
	__free VEC(struct pollfd) polled = {};

	vec_for_each(one, &connection->calls) {
		const struct call *call = *one;
		short events = (short)((call->out.count ? POLLOUT : 0) |
				       (call->reply.data.count < BUFFER_SIZE ? POLLIN : 0));

		vec_push(&polled, { events ? call->thread : -1, events });
	}
	vec_push(&polled, { connection->client->fd, POLLIN });
	if (poll(polled.items, polled.count, has_input ? 0 : connection->client->patience) <= 0 &&
	    !has_input)
		return false;
	for (size_t i = 0; i < connection->calls.count; i++)
		attend(connection->session, connection->calls.items[i], polled.items[i].revents);
	return !(has_input || polled.items[polled.count - 1].revents) || receive(connection);
}

static nghttp2_session *new_session(struct connection *connection)
{
	nghttp2_settings_entry settings[] = { { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS,
						MAX_STREAMS } };
	nghttp2_session_callbacks *callbacks = NULL;
	nghttp2_session *session = NULL;
	nghttp2_option *options = NULL;

	nghttp2_session_callbacks_new(&callbacks);
	nghttp2_option_new(&options);
	nghttp2_option_set_no_auto_window_update(must(options), true);
	nghttp2_session_callbacks_set_send_callback(must(callbacks), send_bytes);
	nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_sent);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
	nghttp2_session_server_new2(&session, callbacks, connection, options);
	nghttp2_session_callbacks_del(callbacks);
	nghttp2_option_del(options);
	nghttp2_submit_settings(must(session), 0, settings, ARRAY_SIZE(settings));
	return session;
}

bool http2_serve(const struct stream *stream, struct downstream *client,
		 bool (*serve)(struct stream *stream))
{
	struct connection connection = { { .claim = stream->claim, .serve = serve }, client };

	connection.session = new_session(&connection);
	while (!nghttp2_session_send(connection.session) &&
	       nghttp2_session_want_read(connection.session) && take_turn(&connection))
		;
	nghttp2_session_del(connection.session);
	vec_for_each(call, &connection.calls)
		call_free(&connection, *call);
	vec_for_each(fd, &connection.idle)
		close(*fd);
	free(connection.calls.items);
	free(connection.idle.items);
	downstream_close(client, true);
	return true;
}
