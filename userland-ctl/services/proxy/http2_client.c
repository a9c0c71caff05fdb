// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/http2_client.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/text.h"

#define READ_SIZE	(16 << 10)
#define WINDOW_SIZE	(8 << 20) /* what is not read waits in the kernel, and not here */
#define MAX_IDLE_PIECES 16

struct call {
	struct exchange *exchange;
	const struct reply_sink *sink;
	int32_t id;
	CURLcode code; /* why a callback has failed */
	bool awaits_body;
	bool is_answered; /* to the end */
	bool is_closed;
};

static ssize_t send_bytes(nghttp2_session *session, const uint8_t *data, size_t size, int flags,
			  void *context)
{
	const struct call *call = context;
	CURLcode code = curl_easy_send(call->exchange->server->curl, data, size, &size);

	if (code)
		return code == CURLE_AGAIN ? NGHTTP2_ERR_WOULDBLOCK : NGHTTP2_ERR_CALLBACK_FAILURE;
	return (ssize_t)size;
}

static ssize_t give_body(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t room,
			 uint32_t *flags, nghttp2_data_source *source, void *context)
{
	struct call *call = context;
	ssize_t size = exchange_read_body(call->exchange, (char *)buffer, room, false);

	call->awaits_body = size == -EAGAIN;
	if (call->awaits_body)
		return NGHTTP2_ERR_DEFERRED;
	if (size < 0) {
		call->code = CURLE_ABORTED_BY_CALLBACK;
		return NGHTTP2_ERR_CALLBACK_FAILURE;
	}
	*flags |= size ? 0 : NGHTTP2_DATA_FLAG_EOF;
	return size;
}

static int pass(struct call *call, curl_write_callback taker, const void *data, size_t size)
{
	if (taker((char *)data, 1, size, call->sink->context) == size)
		return 0;
	call->code = CURLE_WRITE_ERROR;
	return NGHTTP2_ERR_CALLBACK_FAILURE;
}

/* A push could come before the server has heard that they are refused. */
static int on_begin(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	return frame->hd.type == NGHTTP2_HEADERS ? 0 : NGHTTP2_ERR_CALLBACK_FAILURE;
}

/* The library has seen to it that the status comes first, and that there is no line break. */
static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		    size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
		    void *context)
{
	struct call *call = context;
	__free char *line =
		*name == ':' ? format("HTTP/2 %s \r\n", value) : format("%s: %s\r\n", name, value);

	return pass(call, call->sink->take_head_line, line, strlen(line));
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
		   size_t size, void *context)
{
	struct call *call = context;

	return pass(call, call->sink->take_body, data, size);
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct call *call = context;

	if (frame->hd.type > NGHTTP2_HEADERS)
		return 0;
	call->is_answered = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
	return frame->hd.type == NGHTTP2_HEADERS ?
		       pass(call, call->sink->take_head_line, "\r\n", 2) :
		       0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
	((struct call *)context)->is_closed = true;
	return 0;
}

static nghttp2_session *new_session(struct call *call)
{
	nghttp2_settings_entry settings[] = { { NGHTTP2_SETTINGS_ENABLE_PUSH, false },
					      { NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE,
						WINDOW_SIZE } };
	nghttp2_session_callbacks *callbacks = NULL;
	nghttp2_session *session = NULL;
	nghttp2_option *options = NULL;

	nghttp2_option_new(&options);
	/* Many servers leave a space at the end of a field, which HTTP/1.1 ignores. */
	nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(must(options), true);
	nghttp2_session_callbacks_new(&callbacks);
	nghttp2_session_callbacks_set_send_callback(must(callbacks), send_bytes);
	nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
	nghttp2_session_client_new2(&session, callbacks, call, options);
	nghttp2_option_del(options);
	nghttp2_session_callbacks_del(callbacks);
	nghttp2_submit_settings(must(session), 0, settings, ARRAY_SIZE(settings));
	nghttp2_session_set_local_window_size(session, 0, 0, WINDOW_SIZE);
	return session;
}

/* Takes one piece, or returns CURLE_AGAIN. */
static CURLcode receive(struct call *call)
{
	struct server *server = call->exchange->server;
	uint8_t bytes[READ_SIZE];
	size_t size = 0;
	CURLcode code = curl_easy_recv(server->curl, bytes, sizeof(bytes), &size);

	if (code || !size)
		return code ?: CURLE_RECV_ERROR;
	return nghttp2_session_mem_recv(server->session, bytes, size) < 0 ?
		       call->code ?: CURLE_HTTP2 :
		       CURLE_OK;
}

/* The server may have ended the connection while it was idle. */
static bool can_reuse(struct call *call)
{
	nghttp2_session *session = call->exchange->server->session;
	CURLcode code = CURLE_OK;

	if (!session)
		return false;
	nghttp2_session_set_user_data(session, call);
	for (int i = 0; i < MAX_IDLE_PIECES && !code && nghttp2_session_want_read(session); i++)
		code = receive(call);
	return code == CURLE_AGAIN;
}

static CURLcode connect_anew(struct call *call)
{
	struct server *server = call->exchange->server;
	CURLcode code = exchange_connect(call->exchange, true);

	if (code)
		return code;
	if (server->lacks_http2)
		return CURLE_UNSUPPORTED_PROTOCOL;
	server->session = new_session(call);
	return CURLE_OK;
}

static void add_field(struct head *head, const char *name, char *value)
{
	vec_push(&head->fields, { name, arena_keep(&head->arena, value) });
}

static void list_fields(const struct exchange *exchange, struct head *head)
{
	const struct cordon_flow *flow = &exchange->stream->claim.flow;

	add_field(head, ":method", copy_string(exchange->request.method));
	add_field(head, ":scheme", copy_string("https"));
	add_field(head, ":authority",
		  format(flow->to.port == 443 ? "%s" : "%s:%u", flow->name, flow->to.port));
	add_field(head, ":path", copy_string(exchange->request.target));
	add_field(head, "te", copy_string("trailers"));
	if (head_find(&exchange->request.head, "Content-Length"))
		add_field(head, "content-length", format("%" PRId64, exchange->body_size));
	if (exchange->secrets.values.count)
		add_field(head, "accept-encoding", copy_string("identity"));
	for (const struct curl_slist *field = exchange->fields; field; field = field->next) {
		size_t length = strcspn(field->data, ":;");

		add_field(head, arena_keep(&head->arena, format("%.*s", (int)length, field->data)),
			  copy_string(text_after(field->data + length, ": ") ?: ""));
	}
}

static CURLcode submit(struct call *call)
{
	__cleanup(head_release) struct head head = {};
	nghttp2_data_provider body = { .read_callback = give_body };
	__free VEC(nghttp2_nv) pairs = {};

	list_fields(call->exchange, &head);
	vec_for_each(field, &head.fields)
		vec_push(&pairs, { (uint8_t *)field->name, (uint8_t *)field->value,
				   strlen(field->name), strlen(field->value) });
	call->id =
		nghttp2_submit_request(call->exchange->server->session, NULL, pairs.items,
				       pairs.count, call->exchange->body_size ? &body : NULL, NULL);
	return call->id < 0 ? CURLE_HTTP2 : CURLE_OK;
}

/* A server that refuses an upload may answer and close at once. */
static CURLcode take_last_words(struct call *call)
{
	while (!call->code && !call->is_answered && !receive(call))
		;
	return call->code ?: CURLE_SEND_ERROR;
}

static CURLcode take_turn(struct call *call)
{
	struct server *server = call->exchange->server;
	struct pollfd polled[] = { { server->fd, POLLIN }, { call->exchange->client->fd } };
	CURLcode code;

	if (call->awaits_body)
		nghttp2_session_resume_data(server->session, call->id);
	call->awaits_body = false;
	if (nghttp2_session_send(server->session))
		return take_last_words(call);
	if (call->is_closed || !nghttp2_session_want_read(server->session))
		return CURLE_HTTP2_STREAM;
	code = receive(call);
	if (code && code != CURLE_AGAIN)
		return code;

	/* Also after a piece, or a server that never rests would outlast the client. */
	polled[0].events |= nghttp2_session_want_write(server->session) ? POLLOUT : 0;
	polled[1].events = call->awaits_body ? POLLIN : 0;
	if (poll(polled, ARRAY_SIZE(polled), code ? -1 : 0) < 0 && errno != EINTR)
		return CURLE_RECV_ERROR;
	return polled[1].revents & ~POLLIN ? CURLE_ABORTED_BY_CALLBACK : CURLE_OK;
}

CURLcode http2_perform(struct exchange *exchange, const struct reply_sink *sink)
{
	struct call call = { exchange, sink };
	CURLcode code;

	if (exchange->server->lacks_http2)
		return CURLE_UNSUPPORTED_PROTOCOL;
	code = can_reuse(&call) ? CURLE_OK : connect_anew(&call);
	code = code ?: submit(&call);
	while (!code && !call.is_answered)
		code = take_turn(&call);
	if (code || !call.is_closed)
		server_release(exchange->server);
	return call.is_answered && !call.code ? CURLE_OK : code;
}
