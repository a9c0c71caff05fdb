// SPDX-License-Identifier: GPL-2.0
#include "daemon/edits/edits.h"

#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
#include "daemon/edits/bursts.h"
#include "daemon/edits/recording.h"
#include "daemon/kernel/ring.h"
#include <sys/param.h>

/* Waking for each edit would cost more than storing it. */
#define GATHER_MS  20
#define TURN_BYTES (256 << 10) /* after which callers get a turn */

static struct {
	struct event *readable;
	struct event *gathered;
	bool was_used; /* since the last checkup */
} ring;

/* A status rewrites the index too, but makes no object. */
static bool may_give_git_bytes(const char *path)
{
	return strstr(path, "/objects/") || strstr(path, "/refs/") || strstr(path, "/packed-refs");
}

static void note_change_to_git(const struct cordon_event *event)
{
	struct confines confines;

	confines_from_label(&confines, &event->label);
	for (size_t i = 0; i < confines.count; i++)
		confines.cells[i]->has_changed_git = true;
}

static void tell_trail(const struct cordon_record *record)
{
	const struct cordon_event *event = &record->event;
	struct cell *cell = cells[event->innermost & CORDON_SLOT_MASK];
	struct record_text text;

	record_unpack(record, &text);
	if (!cell || cell->stage == STAGE_DRAFT || cell->stage == STAGE_GONE ||
	    cell_in_kernel(cell)->born > event->label.taken)
		return;
	bursts_add(cell, event, text.exe, text.key);
	if (may_give_git_bytes(text.key))
		note_change_to_git(event);
}

/* Three kinds of record share the ring, and an edit for a recording has the number of its watch. */
static void handle_record(struct wire record)
{
	if (record.left == sizeof(struct cordon_watch_request))
		recordings_add_root((const void *)record.next);
	else if (((const struct cordon_event *)record.next)->number)
		recordings_note_edit((const void *)record.next, record.left);
	else
		tell_trail((const void *)record.next);
}

static bool has_records(void)
{
	return ring_start(RING_EDITS) < ring_end(RING_EDITS);
}

/* A record is released only once it is handled, so one that a dying daemon had comes again. */
static void consume(size_t bytes)
{
	uint64_t position = ring_start(RING_EDITS),
		 end = MIN(ring_end(RING_EDITS), position + bytes);
	struct wire record;

	if (position == end)
		return;
	ring.was_used = true;
	while (ring_next(RING_EDITS, &position, end, &record)) {
		handle_record(record);
		ring_release(RING_EDITS, position);
	}
	ring_release(RING_EDITS, position);
	trail_commit((struct receipt){});
}

/* No more than was there when it began, so a flood cannot keep the daemon here. */
void edits_catch_up(void)
{
	consume(CORDON_EDITS_BYTES);
}

static void on_readable(int fd, short what, void *context)
{
	struct timeval delay = after_ms(GATHER_MS);

	evtimer_add(ring.gathered, &delay);
}

static void on_gathered(int fd, short what, void *context)
{
	consume(TURN_BYTES);
	if (has_records())
		evtimer_add(ring.gathered, &(struct timeval){});
	else
		event_add(ring.readable, NULL);
}

void edits_start(void)
{
	if (!kernel.editing->secret)
		arc4random_buf(&kernel.editing->secret, sizeof(kernel.editing->secret));
	recordings_adopt();
	ring.readable = must(event_new(events, ring_fd(RING_EDITS), EV_READ, on_readable, NULL));
	ring.gathered = must(evtimer_new(events, on_gathered, NULL));
	event_add(ring.readable, NULL);
}

void edits_flush(void)
{
	edits_catch_up();
	for (struct cell *cell = NULL; (cell = cell_next(cell));)
		bursts_flush(cell);
}

void edits_checkup(uint64_t milliseconds)
{
	for (struct cell *cell = NULL; (cell = cell_next(cell));)
		bursts_checkup(cell, milliseconds);
	if (!ring.was_used)
		ring_rest(RING_EDITS);
	ring.was_used = false;
}

void edits_end(struct cell *cell)
{
	if (cell->stage == STAGE_GONE)
		return;
	edits_catch_up();
	bursts_end(cell);
	recording_end(cell);
}
