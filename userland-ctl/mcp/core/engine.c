// SPDX-License-Identifier: GPL-2.0
#include "mcp/core/engine.h"

struct engine engine;

void say(const char *template, ...)
{
	__free char *line = format_arguments(template);

	if (engine.config.user)
		print_line(stderr, "cordond: endpoint %s: %s", engine.config.plan.name, line);
	else
		print_line(stderr, "cordon: %s", line);
}

bool engine_is_out_of_time(void)
{
	uint64_t limit = engine.parent.launch.admission.time_left;

	return limit != UNLIMITED && now_ms() - engine.started >= limit;
}

void timer_set(struct event **timer, uint64_t milliseconds, event_callback_fn fire, void *context)
{
	struct timeval delay = after_ms(milliseconds);

	event_drop(timer);
	*timer = must(evtimer_new(engine.events, fire, context));
	evtimer_add(*timer, &delay);
}

struct event *reply_watch(const struct client *client, event_callback_fn ready, void *context)
{
	struct event *watch =
		must(event_new(engine.events, client->fd, EV_READ | EV_PERSIST, ready, context));
	struct timeval patience = after_ms(CLIENT_PATIENCE_MS);

	event_add(watch, &patience);
	return watch;
}

bool reply_is_pending(short what, char **error)
{
	return !(what & EV_READ) && !client_probe(error);
}

void event_drop(struct event **event)
{
	if (*event)
		event_free(take(*event));
}

void make_secret(char secret[SECRET_SIZE])
{
	uint8_t bytes[SECRET_SIZE / 2];

	arc4random_buf(bytes, sizeof(bytes));
	text_to_hex(secret, bytes, sizeof(bytes));
}
