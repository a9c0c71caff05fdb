// SPDX-License-Identifier: GPL-2.0
/*
 * Between stdio and Streamable HTTP. The first message is a notification with the URL and the
 * headers, which on the command line anyone could read. If the server forgets the session, this
 * exits, and the engine starts afresh.
 */
#include <curl/curl.h>
#include <stdio.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/text.h"
#include "helpers/helper.h"
#include "mcp/parse/framing.h"
#include "mcp/parse/headers.h"

#define CONNECT_TIMEOUT_S  30L
#define STATUS_BAD_REQUEST 400
#define STATUS_NOT_FOUND   404

struct transfer {
	struct framer framer; /* its line holds a body that is no stream */
	LIST_ENTRY(transfer) link;
	CURL *curl;
	struct curl_slist *headers;
	struct message sent; /* empty for the stream of a GET */
	bool answered;
	char why[CURL_ERROR_SIZE];
};

static LIST_HEAD(, transfer) transfers;
static CURLM *multi;
static json_object *settings;
static json_object *schemas; /* by tool, for the headers that they ask for */
static char *session;
static char *legacy_version;
static bool initialized;

static void pass_on(json_object *message)
{
	puts(json_line(message));
	fflush(stdout);
}

static void learn(struct transfer *transfer, json_object *result)
{
	struct curl_header *header;

	json_for_each(tool, json_member(result, "tools")) {
		const char *name = json_member_string(tool, "name");

		if (name)
			json_set(schemas, name, json_object_get(json_member(tool, "inputSchema")));
	}
	if (strcmp(transfer->sent.method, "initialize") ||
	    !version_is_legacy(json_member_string(result, "protocolVersion")))
		return;
	set_error(&legacy_version, "%s", json_member_string(result, "protocolVersion"));
	if (!curl_easy_header(transfer->curl, HEADER_SESSION, 0, CURLH_HEADER, -1, &header))
		set_error(&session, "%s", header->value);
}

static void on_message(struct framer *framer, struct wire text)
{
	struct transfer *transfer = (struct transfer *)framer;
	__cleanup(message_release) struct message message = {};
	const char *why;

	if (message_parse(text, &message, &why))
		return;
	if (!message.method && (!transfer->sent.method || !transfer->sent.id))
		return;
	if (!message.method) {
		/* An error may come with no id, but here it is plain whose it is. */
		json_set(message.top, "id", json_object_get(transfer->sent.id));
		transfer->answered = true;
		learn(transfer, message.result);
	}
	pass_on(message.top);
}

static size_t on_data(char *data, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;
	const char *type = NULL;

	curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_TYPE, &type);
	if (type && text_after(type, "text/event-stream"))
		framer_feed_events(&transfer->framer, data, size);
	else
		bytes_append(&transfer->framer.line, data, size);
	return transfer->framer.line.count > MAX_MCP_MESSAGE ? 0 : size;
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
	__free char *line = name ? format("%s: %s", name, value) : copy_string(value);

	transfer->headers = must(curl_slist_append(transfer->headers, line));
}

static void add_headers(struct transfer *transfer)
{
	__cleanup(headers_release) struct headers derived = {};
	const struct message *sent = &transfer->sent;

	add_header(transfer, "Accept", "application/json, text/event-stream");
	add_header(transfer, "Content-Type", "application/json");
	add_header(transfer, NULL, "Expect:");
	json_for_each(line, json_member(settings, "headers"))
		add_header(transfer, NULL, json_object_get_string(line));
	if (session)
		add_header(transfer, HEADER_SESSION, session);
	if (legacy_version)
		add_header(transfer, HEADER_VERSION, legacy_version);
	else if (message_version(sent))
		headers_derive(sent,
			       json_member(schemas, json_member_string(sent->params, "name") ?: ""),
			       &derived);
	vec_for_each(header, &derived.list) {
		__free char *value = header_encode(header->value);

		add_header(transfer, header->name, value);
	}
}

/* Takes over the message. No redirect is followed, for the headers hold tokens. */
static void begin(struct message message)
{
	struct transfer *transfer = zalloc(sizeof(*transfer));
	CURL *curl = transfer->curl = must(curl_easy_init());

	transfer->framer = (struct framer){ MAX_MCP_MESSAGE, on_message };
	transfer->sent = message;
	add_headers(transfer);
	curl_easy_setopt(curl, CURLOPT_URL, json_member_string(settings, "url"));
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "cordon/" VERSION);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->why);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
	if (message.top)
		curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, json_line(message.top));
	curl_multi_add_handle(multi, curl);
	LIST_INSERT_HEAD(&transfers, transfer, link);
}

static void transfer_free(struct transfer *transfer)
{
	LIST_REMOVE(transfer, link);
	curl_multi_remove_handle(multi, transfer->curl);
	curl_easy_cleanup(transfer->curl);
	curl_slist_free_all(transfer->headers);
	framer_release(&transfer->framer);
	message_release(&transfer->sent);
	free(transfer);
}

static void finish(struct transfer *transfer, CURLcode code)
{
	const char *method = transfer->sent.method;
	__json json_object *failure = NULL;
	__free char *why = NULL;
	long status = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	/* The specification says 404, and the official servers 400. */
	if ((status == STATUS_NOT_FOUND || status == STATUS_BAD_REQUEST) && session &&
	    transfer->sent.top) {
		fputs("the server has forgotten the session\n", stderr);
		exit(EXIT_FAILURE);
	}
	on_message(&transfer->framer, wire_from(&transfer->framer.line));
	if (method && transfer->sent.id && !transfer->answered) {
		why = code ? copy_string(*transfer->why ? transfer->why :
							  curl_easy_strerror(code)) :
			     format("HTTP %ld came with no answer", status);
		failure = rpc_failure(transfer->sent.id, rpc_error(RPC_INTERNAL_ERROR, why));
		pass_on(failure);
	}
	/* Where a legacy server says what belongs to no request. It need not offer one. */
	if (method && !strcmp(method, "notifications/initialized")) {
		begin((struct message){});
		initialized = true;
	}
	transfer_free(transfer);
}

static void advance(void)
{
	struct transfer *transfer;
	struct CURLMsg *news;
	int count;

	curl_multi_perform(multi, &count);
	while ((news = curl_multi_info_read(multi, &count))) {
		curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &transfer);
		finish(transfer, news->data.result);
	}
}

static void cancel(json_object *id)
{
	struct transfer *transfer;

	LIST_FOREACH(transfer, &transfers, link) {
		if (transfer->sent.method && id && json_object_equal(transfer->sent.id, id)) {
			transfer_free(transfer);
			return;
		}
	}
}

static void on_line(struct framer *framer, struct wire text)
{
	__cleanup(message_release) struct message message = {};
	bool cancels;
	const char *why;

	if (message_parse(text, &message, &why))
		return;
	if (!settings) {
		settings = json_object_get(message.params);
		return;
	}
	cancels = message.method && !strcmp(message.method, "notifications/cancelled");
	if (cancels)
		cancel(json_member(message.params, "requestId"));
	if (!cancels || legacy_version) {
		begin(message);
		message.top = NULL;
	}
	/* No request may overtake the end of the handshake. */
	while (legacy_version && !initialized && !LIST_EMPTY(&transfers)) {
		curl_multi_poll(multi, NULL, 0, INT32_MAX, NULL);
		advance();
	}
}

int relay_serve(void)
{
	struct framer lines = { MAX_MCP_MESSAGE, on_line };
	static char chunk[64 << 10];
	ssize_t got = 1;

	multi = must(curl_multi_init());
	schemas = json_build();
	while (got > 0) {
		struct curl_waitfd input = { STDIN_FILENO, CURL_WAIT_POLLIN };

		advance();
		if (curl_multi_poll(multi, &input, 1, INT32_MAX, NULL))
			return EXIT_FAILURE;
		if (input.revents && (got = read(STDIN_FILENO, chunk, sizeof(chunk))) > 0)
			framer_feed_lines(&lines, chunk, got);
	}
	return EXIT_SUCCESS;
}
