// SPDX-License-Identifier: GPL-2.0
#include "daemon/ring.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "daemon/cell.h"

/* More than the ring can hold. So a flood cannot keep the daemon here, and a drain misses nothing.
 */
#define MAX_BATCH	8192
#define CHECKUP_SECONDS 5

static struct ring_buffer *ring;
static unsigned int batch;

static void deliver(const struct cordon_event *event)
{
	char object[CORDON_PATH_MAX];
	struct denial denial = {
		event->op, event->cause, event->cell, "", event->number, object, 1
	};
	struct confines confines;
	struct watcher *watcher;

	memcpy(object, event + 1, event->length);
	object[event->length] = '\0';
	for (size_t i = 0; i < event->length; i++)
		object[i] = object[i] ?: CORDON_KEY_ABSTRACT;

	confines_from_label(&confines, &event->label);
	for (size_t i = 0; i < confines.count; i++) {
		if (confines.cells[i]->id == event->cell)
			denial.profile = confines.cells[i]->terms.profile;
	}
	for (size_t i = 0; i < confines.count; i++) {
		LIST_FOREACH(watcher, &confines.cells[i]->watchers, link)
		{
			if (watcher->on_denial)
				watcher->on_denial(watcher, &denial);
		}
	}
}

static int on_event(void *context, void *data, size_t size)
{
	const struct cordon_event *event = data;

	if (event->op != CORDON_OP_EMPTY)
		deliver(event);
	else if (cells[event->number & CORDON_SLOT_MASK])
		cell_advance(cells[event->number & CORDON_SLOT_MASK]);
	return ++batch < MAX_BATCH ? 0 : -EAGAIN;
}

void ring_drain(void)
{
	batch = 0;
	ring_buffer__consume(ring);
}

static void on_readable(int fd, short what, void *context)
{
	ring_drain();
}

/* For the news that found the ring full, or that came while there was no daemon. */
static void on_checkup(int fd, short what, void *context)
{
	for (uint32_t slot = 0; cell_count() && slot < CORDON_MAX_CELLS; slot++) {
		if (cells[slot])
			cell_advance(cells[slot]);
	}
}

int ring_start(char **error)
{
	static const struct timeval interval = { CHECKUP_SECONDS, 0 };

	ring = ring_buffer__new(kernel.events, on_event, NULL, NULL);
	if (!ring)
		return fail(error, errno, "cannot read the kernel's events: %m");

	event_add(must(event_new(events, kernel.events, EV_READ | EV_PERSIST, on_readable, NULL)),
		  NULL);
	event_add(must(event_new(events, -1, EV_PERSIST, on_checkup, NULL)), &interval);
	on_checkup(-1, 0, NULL);
	return 0;
}
