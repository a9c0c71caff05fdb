// SPDX-License-Identifier: GPL-2.0
/*
 * Between stdio and Streamable HTTP. The first message is a notification with the URL and the
 * headers, which on the command line anyone could read. If the server forgets the session, this
 * exits, and the engine starts afresh.
 */
#include <curl/curl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/framing.h"
#include "base/text.h"
#include "mcp/parse/headers.h"
#include "mcp/tools/helper.h"
#include "mcp/tools/redirect.h"
#include "oauth/parse/challenge.h"

#define CONNECT_TIMEOUT_S   30L
#define PING_TIMEOUT_S	    10L
#define MAX_REDIRECTS	    5
#define MAX_RESUME_FAILURES 3
#define SHORTEST_PAUSE_MS   100
#define USUAL_PAUSE_MS	    1000
#define LONGEST_PAUSE_MS    30000

enum status {
	STATUS_OK = 200,
	STATUS_BAD_REQUEST = 400,
	STATUS_UNAUTHORIZED = 401,
	STATUS_FORBIDDEN = 403,
	STATUS_NOT_FOUND = 404,
	STATUS_BAD_METHOD = 405,
	STATUS_TIMEOUT = 408,
	STATUS_CONFLICT = 409,
	STATUS_TOO_MANY = 429,
	STATUS_SERVER_ERROR = 500,
	STATUS_NOT_IMPLEMENTED = 501,
};

enum step {
	STEP_POST,
	STEP_GET,  /* to listen, or for the rest of a reply */
	STEP_PING, /* to learn whether a refusal was of the message or of the session */
};

/* All the HTTP requests, one after another, that a message leads to. */
struct transfer {
	struct framer framer; /* its line holds a body that is no stream */
	LIST_ENTRY(transfer) link;
	struct message sent; /* empty for the stream of a GET */
	bool answered;
	json_object *refusal; /* held back during the ping */
	struct resumption resumption;
	bool has_streamed;
	unsigned int failures; /* since it last did */

	enum step step;
	uint64_t due; /* while there is no @curl, when to take the step */
	CURL *curl;
	struct curl_slist *headers;
	unsigned int redirects;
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

static long status_of(const struct transfer *transfer)
{
	long status = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static bool has_events(const struct transfer *transfer)
{
	const char *type = NULL;

	curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_TYPE, &type);
	return type && strcasestr(type, "text/event-stream");
}

/* The specification says 404, and the official servers 400. */
static bool may_have_lost_session(long status)
{
	return session && (status == STATUS_NOT_FOUND || status == STATUS_BAD_REQUEST);
}

static bool is_method(const struct transfer *transfer, const char *method)
{
	return transfer->sent.method && !strcmp(transfer->sent.method, method);
}

static bool is_request(const struct transfer *transfer)
{
	return transfer->sent.method && transfer->sent.id;
}

/* Such a stream carries what belongs to no call, for as long as there is a server. */
static bool is_listener(const struct transfer *transfer)
{
	return !transfer->sent.top || is_method(transfer, "subscriptions/listen");
}

static void on_message(struct framer *framer, struct wire text)
{
	struct transfer *transfer = (struct transfer *)framer;
	__cleanup(message_release) struct message message = {};
	const char *why;

	if (message_parse(text, &message, &why))
		return;
	if (message.method) {
		pass_on(message.top);
		return;
	}
	if (!is_request(transfer) || transfer->step == STEP_PING ||
	    (is_listener(transfer) && (message.result || transfer->has_streamed)))
		return;
	/* An error may come with no id, but here it is plain whose it is. */
	json_set(message.top, "id", json_object_get(transfer->sent.id));
	if (may_have_lost_session(status_of(transfer))) {
		json_object_put(transfer->refusal);
		transfer->refusal = json_object_get(message.top);
		return;
	}
	transfer->answered = true;
	learn(transfer, message.result);
	pass_on(message.top);
}

static size_t on_data(char *data, size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;

	if (has_events(transfer))
		framer_feed_events(&transfer->framer, data, size);
	else
		bytes_append(&transfer->framer.line, data, size);
	/* A server may leave a resumed stream open. */
	if (transfer->step == STEP_GET && transfer->answered)
		return 0;
	return transfer->framer.line.count > MAX_MCP_MESSAGE ? 0 : size;
}

/* A list may have changed while nothing listened. The engine tells clients only if it has. */
static size_t on_header(char *line, size_t one, size_t size, void *context)
{
	static const char *const notes[] = { "notifications/tools/list_changed",
					     "notifications/prompts/list_changed",
					     "notifications/resources/list_changed" };
	const struct transfer *transfer = context;

	if (size > strlen("\r\n") || !is_listener(transfer) || !transfer->has_streamed ||
	    *transfer->resumption.last_id || transfer->step == STEP_PING ||
	    status_of(transfer) != STATUS_OK)
		return size;
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		__json json_object *note = rpc_request(NULL, notes[i], NULL);

		pass_on(note);
	}
	return size;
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
	if (transfer->step == STEP_GET && *transfer->resumption.last_id)
		add_header(transfer, "Last-Event-ID", transfer->resumption.last_id);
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

static void set_ping(CURL *curl)
{
	static unsigned long long count;
	/* The engine's ids are numbers. */
	__free char *name = format("relay-%llu", ++count);
	__json json_object *id = json_from_text(name),
			   *ping = rpc_request(id, "ping", json_build());

	curl_easy_setopt(curl, CURLOPT_TIMEOUT, PING_TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, json_line(ping));
}

static void send_to(struct transfer *transfer, const char *url)
{
	CURL *curl = transfer->curl = must(curl_easy_init());

	add_headers(transfer);
	if (getenv("SSL_CERT_FILE"))
		curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "cordon/" VERSION);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->why);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
	if (transfer->step == STEP_POST)
		curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, json_line(transfer->sent.top));
	else if (transfer->step == STEP_PING)
		set_ping(curl);
	curl_multi_add_handle(multi, curl);
}

/* Takes over the message. */
static void begin(struct message message)
{
	struct transfer *transfer = zalloc(sizeof(*transfer));

	transfer->framer =
		(struct framer){ MAX_MCP_MESSAGE, on_message, .resumption = &transfer->resumption };
	transfer->sent = message;
	transfer->step = message.top ? STEP_POST : STEP_GET;
	LIST_INSERT_HEAD(&transfers, transfer, link);
	send_to(transfer, json_member_string(settings, "url"));
}

static void hang_up(struct transfer *transfer)
{
	if (transfer->curl)
		curl_multi_remove_handle(multi, transfer->curl);
	curl_easy_cleanup(take(transfer->curl));
	curl_slist_free_all(take(transfer->headers));
	framer_release(&transfer->framer);
}

static void transfer_free(struct transfer *transfer)
{
	LIST_REMOVE(transfer, link);
	hang_up(transfer);
	message_release(&transfer->sent);
	json_object_put(transfer->refusal);
	free(transfer);
}

static void schedule(struct transfer *transfer, enum step step, uint64_t pause_ms)
{
	hang_up(transfer);
	transfer->step = step;
	transfer->redirects = 0;
	transfer->due = now_ms() + pause_ms;
}

/* No sooner than the server has asked, and later with each failure. */
static void reconnect(struct transfer *transfer)
{
	uint64_t asked = transfer->resumption.retry_ms ?: USUAL_PAUSE_MS;
	uint64_t backoff = MIN(SHORTEST_PAUSE_MS << MIN(transfer->failures, 16), LONGEST_PAUSE_MS);
	/* A modern server resumes nothing, and is asked anew. */
	bool posts = is_method(transfer, "subscriptions/listen");

	if (posts)
		*transfer->resumption.last_id = '\0';
	schedule(transfer, posts ? STEP_POST : STEP_GET, MAX(asked, backoff));
}

/* A server that has nothing to say may close each stream at once, and is then asked less often. */
static bool has_lasted(const struct transfer *transfer)
{
	curl_off_t microseconds = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_TOTAL_TIME_T, &microseconds);
	return *transfer->resumption.last_id || microseconds / 1000 >= USUAL_PAUSE_MS;
}

static bool may_pass(long status)
{
	return !status || status == STATUS_TIMEOUT || status == STATUS_CONFLICT ||
	       status == STATUS_TOO_MANY ||
	       (status >= STATUS_SERVER_ERROR && status != STATUS_NOT_IMPLEMENTED);
}

/* A call is never sent twice, so it goes on only from an event that has an id. */
static bool should_reconnect(const struct transfer *transfer, long status)
{
	if (transfer->answered)
		return false;
	if (is_listener(transfer))
		return transfer->has_streamed ? status != STATUS_BAD_METHOD : may_pass(status);
	return is_request(transfer) && legacy_version && *transfer->resumption.last_id &&
	       (!transfer->failures ||
		(may_pass(status) && transfer->failures <= MAX_RESUME_FAILURES));
}

static void conclude(struct transfer *transfer)
{
	if (transfer->refusal)
		pass_on(transfer->refusal);
	/* Where a legacy server says what belongs to no request. It need not offer one. */
	if (is_method(transfer, "notifications/initialized")) {
		begin((struct message){});
		initialized = true;
	}
	transfer_free(transfer);
}

static void start_afresh(void)
{
	fputs("the server has forgotten the session\n", stderr);
	exit(EXIT_FAILURE);
}

static void finish_ping(struct transfer *transfer)
{
	if (may_have_lost_session(status_of(transfer)))
		start_afresh();
	/* Then it was the event's id that the server no longer knew. */
	*transfer->resumption.last_id = '\0';
	if (is_listener(transfer))
		reconnect(transfer);
	else
		conclude(transfer);
}

static bool follow_redirect(struct transfer *transfer, char **why)
{
	__free char *target = redirect_target(transfer->curl, json_member_string(settings, "url"),
					      transfer->step != STEP_GET, why);

	if (!target)
		return false;
	if (++transfer->redirects > MAX_REDIRECTS) {
		set_error(why, "the server makes too many redirects");
		return false;
	}
	hang_up(transfer);
	send_to(transfer, target);
	return true;
}

/* What the person can do about a refusal, or NULL. */
static char *advise_login(const struct transfer *transfer, long status)
{
	__free char *url = text_shell_word(json_member_string(settings, "url")), *scope = NULL,
		    *cause = NULL, *word = NULL;
	struct curl_header *header;

	if (curl_easy_header(transfer->curl, "WWW-Authenticate", 0, CURLH_HEADER, -1, &header))
		return NULL;
	cause = challenge_parameter(header->value, "error");
	scope = challenge_parameter(header->value, "scope");
	word = text_shell_word(scope ?: "");
	if (status == STATUS_FORBIDDEN && cause && scope && !strcmp(cause, "insufficient_scope"))
		return format(
			"the login does not allow this; outside any cell, run: cordon mcp login --scope %s %s",
			word, url);
	if (status == STATUS_UNAUTHORIZED)
		return format(
			"HTTP 401: the server wants a login; outside any cell, run: cordon mcp login %s",
			url);
	return NULL;
}

static void finish(struct transfer *transfer, CURLcode code)
{
	long status = status_of(transfer);
	bool has_streamed = status == STATUS_OK && has_events(transfer);
	/* A server that has no GET may say so with any error. */
	bool doubts_session =
		may_have_lost_session(status) && (transfer->sent.top || transfer->has_streamed);
	__free char *why = NULL, *advice = NULL;

	if (follow_redirect(transfer, &why))
		return;
	if (transfer->step == STEP_PING) {
		finish_ping(transfer);
		return;
	}
	if (doubts_session && status == STATUS_NOT_FOUND && transfer->step == STEP_POST)
		start_afresh();
	advice = is_request(transfer) ? advise_login(transfer, status) : NULL;
	if (advice)
		why = copy_string(advice);
	else
		on_message(&transfer->framer, wire_from(&transfer->framer.line));
	transfer->has_streamed |= has_streamed;
	transfer->failures = has_streamed && has_lasted(transfer) ? 0 : transfer->failures + 1;
	if (!doubts_session && should_reconnect(transfer, status)) {
		reconnect(transfer);
		return;
	}
	if (!why && code)
		why = copy_string(*transfer->why ? transfer->why : curl_easy_strerror(code));
	why = why ?: format("HTTP %ld came with no answer", status);
	if (is_request(transfer) && !transfer->answered && !transfer->refusal)
		transfer->refusal =
			rpc_failure(transfer->sent.id, rpc_error(RPC_INTERNAL_ERROR, why));
	if (doubts_session)
		schedule(transfer, STEP_PING, 0);
	else
		conclude(transfer);
	/* Its next start brings the token that is stored then. */
	if (advice && json_object_get_boolean(json_member(settings, "has_real_token"))) {
		fprintf(stderr, "%s\n", advice);
		exit(EXIT_FAILURE);
	}
}

/* Returns how long it can wait, in milliseconds. */
static int advance(void)
{
	uint64_t now, wait = INT32_MAX;
	struct transfer *transfer;
	struct CURLMsg *news;
	int count;

	curl_multi_perform(multi, &count);
	while ((news = curl_multi_info_read(multi, &count))) {
		curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &transfer);
		finish(transfer, news->data.result);
	}
	now = now_ms();
	LIST_FOREACH(transfer, &transfers, link) {
		if (!transfer->curl && transfer->due <= now)
			send_to(transfer, json_member_string(settings, "url"));
		else if (!transfer->curl)
			wait = MIN(wait, transfer->due - now);
	}
	return (int)wait;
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
	for (int wait = 0; legacy_version && !initialized && !LIST_EMPTY(&transfers);
	     wait = advance())
		curl_multi_poll(multi, NULL, 0, wait, NULL);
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

		if (curl_multi_poll(multi, &input, 1, advance(), NULL))
			return EXIT_FAILURE;
		if (input.revents && (got = read(STDIN_FILENO, chunk, sizeof(chunk))) > 0)
			framer_feed_lines(&lines, chunk, got);
	}
	return EXIT_SUCCESS;
}
