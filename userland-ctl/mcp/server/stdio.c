// SPDX-License-Identifier: GPL-2.0
/* The listener on stdin and stdout. They stay blocking, since the parent may share them. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/framing.h"
#include "mcp/bridge/notifications.h"
#include "mcp/server/methods.h"
#include "mcp/server/processes.h"

#define LAST_CHECK_MS 100

static struct session *session;
static struct event *input;

static void write_line(const byte_vec *line)
{
	for (size_t done = 0; done < line->count;) {
		ssize_t written = write(STDOUT_FILENO, line->items + done, line->count - done);

		if (written < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT }, 1, -1);
		else if (written < 0 && errno != EINTR)
			exit(errno != EPIPE);
		done += written > 0 ? written : 0;
	}
}

static void send_line(struct channel *channel, json_object *message, bool is_last)
{
	__free byte_vec line = {};

	if (message)
		bytes_printf(&line, "%s\n", json_line(message));
	write_line(&line);
}

static struct channel channel = { send_line };

static void on_message(struct framer *framer, struct wire text)
{
	__cleanup(message_release) struct message message = {};
	const char *why = "the message is too large";
	int code = text.failed ? RPC_INVALID_REQUEST : message_parse(text, &message, &why);

	if (code) {
		__json json_object *failure = rpc_refusal(message.id, code, why);

		send_line(&channel, failure, true);
	} else if (message.method && message.id) {
		if (engine.config.serves_processes && text_after(message.method, PROCESSES_PREFIX))
			processes_serve(exchange_new(&message, session, &channel, false));
		else
			methods_serve(exchange_new(&message, session, &channel,
						   request_is_modern(&message, session)));
	} else {
		session_take_note(session, &message);
	}
}

/* Requests that came through a pipe are still answered, unless nobody is left to read. */
static void on_last_check(int fd, short what, void *context)
{
	struct exchange *exchange;

	LIST_FOREACH(exchange, &exchanges, link) {
		if (!notifications_is_listener(exchange) && !exchange->questions)
			break;
	}
	if (!exchange || poll(&(struct pollfd){ STDOUT_FILENO, 0 }, 1, 0) > 0)
		event_base_loopbreak(engine.events);
	else
		timer_set(&input, LAST_CHECK_MS, on_last_check, NULL);
}

static void on_input(int fd, short what, void *context)
{
	static struct framer framer = { MAX_MCP_MESSAGE, on_message };
	static char chunk[64 << 10];
	ssize_t got = read(fd, chunk, sizeof(chunk));

	if (got > 0) {
		framer_feed_lines(&framer, chunk, got);
	} else if (!got || (errno != EAGAIN && errno != EINTR)) {
		framer_feed_lines(&framer, "\n", 1);
		event_drop(&input);
		on_last_check(-1, 0, NULL);
	}
}

int stdio_open(char **error)
{
	session = session_new();
	session->channel = &channel;
	input = must(event_new(engine.events, STDIN_FILENO, EV_READ | EV_PERSIST, on_input, NULL));
	if (isatty(STDIN_FILENO))
		say("serving MCP on stdin and stdout, in cell %s; this is for an MCP client to start",
		    engine.parent.id);
	return event_add(input, NULL) ? fail(error, EBADF, "cannot read stdin") : 0;
}
