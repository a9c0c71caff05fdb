// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/intake.h"

#include <linux/bpf.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
#include "daemon/core/activity.h"
#include "daemon/kernel/ring.h"

#define MAX_BATCH      32 /* lines, after which callers get a turn */
#define MERGE_DISTANCE 16 /* how many other events may lie between two that are merged */
/* Waking for each event would cost more than storing it. */
#define GATHER_MS     10
#define COMMIT_BYTES  (128 << 10) /* of events that one write stores */
#define SHORT_BACKLOG (16 << 10)
/* While others are calling, a flood gets one part of the time to so many of theirs. */
#define REST_FACTOR	     4
#define MAX_WAITS_FOR_WRITER 20

struct batch {
	struct {
		const struct cordon_record *record;
		uint64_t count;
	} items[MAX_BATCH];
	size_t count;
};

static struct {
	uint64_t position; /* ahead of the consumer by what is not yet committed */
	uint64_t rest_due; /* in nanoseconds */
	uid_t last_user;
	struct event *readable;
	struct event *gathered;
	bool draining;
} intake;

void (*intake_on_new_network)(void);

uint64_t intake_position(void)
{
	return MAX(intake.position, ring_start(RING_EVENTS));
}

void intake_begin_slot(uint32_t slot)
{
	kernel.state->cells[slot].stored_to = ring_end(RING_EVENTS);
}

static void refund(uint32_t slot, enum cordon_share share, uint32_t size)
{
	__u32 *backlog = &kernel.state->cells[slot & CORDON_SLOT_MASK].backlog[share],
	      old = *backlog;

	while (!__atomic_compare_exchange_n(backlog, &old, old - MIN(old, size), true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

static bool repeats(const struct cordon_record *one, const struct cordon_record *other)
{
	const size_t from = offsetof(struct cordon_event, cell);

	return one->event.size == other->event.size && one->event.pid == other->event.pid &&
	       one->event.label.process.start == other->event.label.process.start &&
	       !memcmp((const char *)one + from, (const char *)other + from,
		       one->event.size - from);
}

static void add(struct batch *batch, const struct cordon_record *record)
{
	for (size_t i = batch->count; i && i + MERGE_DISTANCE > batch->count; i--) {
		if (repeats(record, batch->items[i - 1].record)) {
			batch->items[i - 1].count++;
			return;
		}
	}
	batch->items[batch->count].record = record;
	batch->items[batch->count++].count = 1;
}

/* Whether it is of @slot, or that is 0, and has not been stored out of turn. It ends at @end. */
static bool is_due(const struct cordon_event *event, uint64_t end, uint32_t slot)
{
	bool is_of_slot = !slot;

	for (int i = 0; i < CORDON_LABEL_CELLS && event->label.cells[i]; i++) {
		uint32_t one = event->label.cells[i] & CORDON_SLOT_MASK;

		if (kernel.state->cells[one].stored_to >= end)
			return false;
		is_of_slot |= one == slot;
	}
	return is_of_slot;
}

/* Its room in the ring is about to be free. */
static void pass(const struct cordon_event *event)
{
	uint32_t outermost = event->label.cells[0] & CORDON_SLOT_MASK;

	if (event->op == CORDON_OP_EMPTY) {
		if (!event->number)
			intake_on_new_network();
		else if (cells[event->number & CORDON_SLOT_MASK])
			cell_wake(cells[event->number & CORDON_SLOT_MASK]);
		return;
	}
	refund(outermost, cordon_share_of(event->verdict), event->size);
	if (event->innermost != outermost)
		refund(event->innermost, cordon_share_of(event->verdict), event->size);
	intake.last_user = event->uid;
}

/*
 * Stores a batch of the events of @slot, or of all. Returns the position after it, which comes
 * early at a record that is still being written.
 */
static uint64_t store_batch(uint64_t position, uint64_t end, uint32_t slot)
{
	struct batch batch;
	struct wire bytes;

	for (batch.count = 0;
	     batch.count < MAX_BATCH && ring_next(RING_EVENTS, &position, end, &bytes);) {
		const struct cordon_record *record = (const void *)bytes.next;

		if (!slot)
			pass(&record->event);
		if (record->event.op != CORDON_OP_EMPTY && is_due(&record->event, position, slot))
			add(&batch, record);
	}
	intake.draining = true;
	for (size_t i = 0; i < batch.count; i++)
		audit_record(batch.items[i].record, batch.items[i].count, "");
	intake.draining = false;
	return position;
}

static void commit(uint32_t slot, uint64_t position)
{
	trail_commit((struct receipt){ .slot = slot, .stored_to = slot ? position : 0 });
	if (trail_backlog() >= COMMIT_BYTES && !*trail_problem())
		trail_flush();
}

/* Stops at what was there when it began, so a flood cannot keep the daemon here. */
static void drain(uint64_t position, uint32_t slot)
{
	uint64_t end = ring_end(RING_EVENTS), committed = position;

	if (intake.draining)
		return;
	for (int waits = 0; position < end && waits < MAX_WAITS_FOR_WRITER;) {
		uint64_t next = store_batch(position, end, slot);

		if (next == position)
			usleep(100 * ++waits);
		position = next;
		intake.position = slot ? intake.position : position;
		if (position - committed >= COMMIT_BYTES)
			commit(slot, committed = position);
	}
	commit(slot, position);
}

void intake_drain(void)
{
	drain(intake_position(), 0);
}

void intake_drain_slot(uint32_t slot)
{
	if (ring_end(RING_EVENTS) - intake_position() <= SHORT_BACKLOG)
		intake_drain();
	else
		drain(MAX(intake_position(), kernel.state->cells[slot].stored_to), slot);
}

static void on_readable(int fd, short what, void *context)
{
	struct timeval delay = after_ms(GATHER_MS);

	evtimer_add(intake.gathered, &delay);
}

/* Returns how many milliseconds to rest for, after a batch that began at @start. */
static uint64_t rest_after(uint64_t start)
{
	uint64_t milliseconds;

	if (!activity_of_others(intake.last_user))
		return intake.rest_due = 0;
	intake.rest_due += (now_ns() - start) * REST_FACTOR;
	if (intake.rest_due < GATHER_MS * NS_PER_MS)
		return 0;
	milliseconds = intake.rest_due / NS_PER_MS;
	intake.rest_due = 0;
	return milliseconds;
}

static void on_gathered(int fd, short what, void *context)
{
	uint64_t end = ring_end(RING_EVENTS), from = intake_position(), start = now_ns(), rest;
	struct timeval delay;

	intake.position = store_batch(from, MIN(end, from + COMMIT_BYTES), 0);
	rest = intake.position == from ? 1 : rest_after(start);
	if (intake.position >= end || rest ||
	    intake.position - ring_start(RING_EVENTS) >= COMMIT_BYTES) {
		commit(0, 0);
		trail_flush();
	}
	delay = after_ms(rest);
	if (intake.position < end)
		evtimer_add(intake.gathered, &delay);
	else
		event_add(intake.readable, NULL);
}

void intake_start(void)
{
	intake.readable = must(event_new(events, ring_fd(RING_EVENTS), EV_READ, on_readable, NULL));
	intake.gathered = must(evtimer_new(events, on_gathered, NULL));
	intake_drain();
	event_add(intake.readable, NULL);
	/* The last daemon may have died between storing events and giving back their room. */
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		for (enum cordon_share share = 0; share < CORDON_SHARES; share++)
			refund(cell->slot, share, UINT32_MAX);
	}
}
