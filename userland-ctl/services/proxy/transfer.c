// SPDX-License-Identifier: GPL-2.0
/* Sending a request on, and passing its reply back as it comes. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "services/gate/parse/http.h"
#include "services/proxy/exchange.h"
#include "services/proxy/http2_client.h"
#include "services/proxy/parse/grpc.h"

#define MAX_REPLY_HEAD (256 << 10)
#define CHECK_MS       1000
/* Room for a chunk's size, which is known only after its bytes. */
#define CHUNK_START "00000000\r\n"

struct transfer {
	struct exchange *exchange;
	struct blanker blanker;
	struct grpc_reader grpc;
	byte_vec head; /* of the reply, as far as it has come */
	byte_vec trailer;
	byte_vec filtered;
	byte_vec out;
	bool is_replying;
	bool has_lost_client;
	bool is_grpc;	   /* and has to be searched */
	bool is_chunked;   /* on its way to the client */
	bool has_bad_body; /* the request */
	bool was_dropped;  /* by the server, which may have acted on it */
	uint64_t checked;
};

static void transfer_release(struct transfer *transfer)
{
	blanker_release(&transfer->blanker);
	free(transfer->grpc.kept.items);
	free(transfer->head.items);
	free(transfer->trailer.items);
	free(transfer->filtered.items);
	free(transfer->out.items);
}

static size_t read_body(char *buffer, size_t one, size_t room, void *context)
{
	struct transfer *transfer = context;
	ssize_t size = exchange_read_body(transfer->exchange, buffer, room, true);

	transfer->has_bad_body = size == -EPROTO;
	return size < 0 ? CURL_READFUNC_ABORT : size;
}

static bool has_one_length(const struct head *reply, uint64_t *length)
{
	size_t count = 0;

	vec_for_each(field, &reply->fields)
		count += !strcasecmp(field->name, "Content-Length");
	return count == 1 && !head_find(reply, "Transfer-Encoding") &&
	       text_to_number(head_find(reply, "Content-Length"), INT64_MAX, length);
}

static void append_framing(struct transfer *transfer, const struct head *reply, int status,
			   bool is_decoded)
{
	const struct exchange *exchange = transfer->exchange;
	bool has_body = status != 204 && status != 304 && strcmp(exchange->request.method, "HEAD");
	uint64_t length;

	if (!is_decoded && !(has_body && exchange->client->is_stream) &&
	    has_one_length(reply, &length))
		bytes_printf(&transfer->out, "Content-Length: %" PRIu64 "\r\n", length);
	else
		transfer->is_chunked = has_body && !exchange->request.is_old;
	bytes_printf(&transfer->out, "%s%s\r\n",
		     transfer->is_chunked ? "Transfer-Encoding: chunked\r\n" : "",
		     exchange->request.wants_close ? "Connection: close\r\n" : "");
}

/* Returns whether the transfer is to go on. */
static bool deliver(struct transfer *transfer, struct wire bytes)
{
	if (!transfer->has_lost_client)
		transfer->has_lost_client = !downstream_write(transfer->exchange->client, bytes);
	return !transfer->has_lost_client || transfer->exchange->outlasts_client;
}

static bool begin_reply(struct transfer *transfer, int status)
{
	__cleanup(head_release) struct head reply = {};
	struct exchange *exchange = transfer->exchange;
	bool is_decoded;

	head_parse(&reply, wire_from(&transfer->head));
	if (status < 200 || head_has_other_transfer_coding(&reply))
		return false;
	/* Only libcurl decodes, and what is encoded cannot be searched for secrets. */
	if (exchange->server->session && exchange->secrets.values.count &&
	    head_has_content_coding(&reply))
		return false;
	exchange->status = status;
	transfer->is_grpc = exchange->secrets.values.count && status == 200 &&
			    grpc_is_type(head_find(&reply, "Content-Type"));
	is_decoded = exchange->filter->on_body || transfer->is_grpc ||
		     (exchange->secrets.values.count && head_has_content_coding(&reply));
	if (exchange->filter->on_head)
		exchange->filter->on_head(exchange, &reply);
	exchange->request.wants_close |= exchange_has_more_body(exchange);
	exchange_append_reply(exchange, &reply, is_decoded, &transfer->out);
	append_framing(transfer, &reply, status, is_decoded);
	transfer->is_replying = true;
	return deliver(transfer, wire_from(&transfer->out));
}

/* Interim replies come here too, and go no further. Only a stream gets the trailer. */
static size_t take_head_line(char *line, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;
	int status;

	if (transfer->is_replying) {
		bytes_append(&transfer->trailer, line,
			     transfer->exchange->client->is_stream && size > 2 ? size : 0);
		return transfer->trailer.count > MAX_REPLY_HEAD ? 0 : size;
	}
	bytes_append(&transfer->head, line, size);
	if (transfer->head.count > MAX_REPLY_HEAD)
		return 0;
	if (*line != '\r' && *line != '\n')
		return size;
	status = http_status(transfer->head.items);
	if (status / 100 != 1 || status == 101)
		return begin_reply(transfer, status) ? size : 0;
	transfer->head.count = 0;
	return size;
}

static bool blank(struct transfer *transfer, struct wire bytes, bool is_last)
{
	if (transfer->is_grpc && !is_last)
		return grpc_feed(&transfer->grpc, &transfer->blanker, bytes, &transfer->out);
	blanker_feed(&transfer->blanker, bytes, is_last, &transfer->out);
	return !transfer->grpc.kept.count;
}

static bool pass_on(struct transfer *transfer, struct wire bytes, bool is_last)
{
	size_t start = transfer->is_chunked ? strlen(CHUNK_START) : 0;
	const struct filter *filter = transfer->exchange->filter;
	byte_vec *out = &transfer->out;
	char size[sizeof(CHUNK_START)];

	if (filter->on_body) {
		transfer->filtered.count = 0;
		bytes_append(&transfer->filtered, "", 0);
		if (!filter->on_body(transfer->exchange, bytes, is_last, &transfer->filtered))
			return false;
		bytes = wire_from(&transfer->filtered);
	}
	if (!transfer->is_chunked && !transfer->exchange->secrets.values.count)
		return deliver(transfer, bytes);
	out->count = 0;
	bytes_append(out, CHUNK_START, start);
	if (!blank(transfer, bytes, is_last))
		return false;
	if (out->count == start) {
		out->count = 0;
	} else if (transfer->is_chunked) {
		snprintf(size, sizeof(size), "%08x\r\n", (unsigned int)(out->count - start));
		memcpy(out->items, size, start);
		bytes_append_string(out, "\r\n");
	}
	if (is_last && transfer->is_chunked) {
		bytes_append_string(out, "0\r\n");
		if (transfer->trailer.count)
			blanker_feed(&transfer->blanker, wire_from(&transfer->trailer), true, out);
		bytes_append_string(out, "\r\n");
	}
	return deliver(transfer, wire_from(out));
}

static size_t take_body(char *data, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;

	return transfer->is_replying && pass_on(transfer, (struct wire){ data, size }, false) ?
		       size :
		       0;
}

/* A client that has gone looks like one that has only closed its half. */
static int check_client(void *context, curl_off_t size, curl_off_t got, curl_off_t to_send,
			curl_off_t sent)
{
	struct transfer *transfer = context;

	if (now_ms() - transfer->checked < CHECK_MS)
		return 0;
	transfer->checked = now_ms();
	return downstream_is_gone(transfer->exchange->client, 0) &&
	       (transfer->exchange->client->is_stream ||
		!gate_ask_about(&transfer->exchange->stream->claim.flow, GATE_LIVES, NULL));
}

/* When a used connection dies, libcurl tries again on a new one. Only safe methods go twice. */
static int on_connected(void *context, char *far, char *near, int far_port, int near_port)
{
	struct transfer *transfer = context;

	transfer->was_dropped =
		transfer->exchange->was_sent &&
		(transfer->is_replying ||
		 !ONE_OF(transfer->exchange->request.method, "GET", "HEAD", "OPTIONS"));
	transfer->exchange->was_sent = true;
	return transfer->was_dropped ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static bool set_body(struct transfer *transfer)
{
	const struct exchange *exchange = transfer->exchange;
	curl_off_t length = exchange->body_size;
	CURL *curl = exchange->server->curl;

	if (exchange->new_body.next)
		return strcmp(exchange->request.method, "POST") ||
		       (!curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE,
					  (long)exchange->new_body.left) &&
			!curl_easy_setopt(curl, CURLOPT_POSTFIELDS, exchange->new_body.next));
	if (!strcmp(exchange->request.method, "HEAD"))
		return !curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	if (!length && !head_find(&exchange->request.head, "Content-Length"))
		return true;
	return !curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L) &&
	       !curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, length) &&
	       !curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_body) &&
	       !curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
}

/* Then libcurl decodes whatever comes, and fails for a coding that it does not know. */
static bool set_coding(const struct exchange *exchange)
{
	const char *coding = head_lists(&exchange->request.head, "Accept-Encoding", "gzip") ?
				     "gzip" :
				     "identity";

	return !exchange->secrets.values.count ||
	       !curl_easy_setopt(exchange->server->curl, CURLOPT_ACCEPT_ENCODING, coding);
}

static bool set_up(struct transfer *transfer)
{
	struct exchange *exchange = transfer->exchange;
	CURL *curl;

	if (!server_reset(exchange->server) || !exchange->filter->route(exchange))
		return false;
	curl = exchange->server->curl;
	/* With no value, these keep libcurl from adding its own. */
	exchange->fields = must(curl_slist_append(exchange->fields,
						  exchange->request.expects_continue &&
								  exchange_has_more_body(exchange) ?
							  "Expect: 100-continue" :
							  "Expect:"));
	exchange->fields = must(curl_slist_append(exchange->fields, "Accept:"));
	if (exchange->client->is_stream)
		exchange->fields = must(curl_slist_append(exchange->fields, "TE: trailers"));
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_head_line);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_client);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)exchange->outlasts_client);
	return set_body(transfer) && set_coding(exchange) &&
	       !curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer) &&
	       !curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected) &&
	       !curl_easy_setopt(curl, CURLOPT_HTTPHEADER, exchange->fields) &&
	       !curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, exchange->request.method);
}

static CURLcode perform(struct transfer *transfer)
{
	struct exchange *exchange = transfer->exchange;
	struct reply_sink sink = { take_head_line, take_body, transfer };
	CURLcode code = exchange->client->is_stream ? http2_perform(exchange, &sink) :
						      CURLE_UNSUPPORTED_PROTOCOL;

	if (code != CURLE_UNSUPPORTED_PROTOCOL)
		return code;
	return set_up(transfer) ? curl_easy_perform(exchange->server->curl) : CURLE_FAILED_INIT;
}

enum sequel exchange_forward(struct exchange *exchange)
{
	__cleanup(transfer_release) struct transfer transfer = { exchange,
								 { &exchange->secrets },
								 .checked = now_ms() };
	CURLcode code = perform(&transfer);
	__free char *why = NULL;

	if (!code && transfer.is_replying) {
		if (!pass_on(&transfer, (struct wire){ "" }, true) || transfer.has_lost_client)
			return SEQUEL_RESET;
		return exchange->request.wants_close ? SEQUEL_CLOSE : SEQUEL_NEXT;
	}
	if (transfer.has_bad_body && !transfer.is_replying)
		return exchange_refuse(
			exchange, 400,
			"refused a request whose chunks could be read in more than one way");
	code = transfer.was_dropped ? CURLE_GOT_NOTHING : code;
	/* It was the client that broke off. */
	if (code == CURLE_ABORTED_BY_CALLBACK ||
	    (code == CURLE_WRITE_ERROR && transfer.is_replying))
		return SEQUEL_RESET;
	why = exchange->filter->on_failure(
		exchange, code == CURLE_WRITE_ERROR || !code ? CURLE_WEIRD_SERVER_REPLY : code);
	if (!transfer.is_replying)
		return exchange_refuse(exchange, 502, why);
	/* The client must not take it for whole, so it gets no last chunk, or else a reset. */
	return transfer.is_chunked && exchange->outlasts_client ? SEQUEL_CLOSE : SEQUEL_RESET;
}
