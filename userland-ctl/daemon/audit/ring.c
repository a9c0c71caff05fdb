// SPDX-License-Identifier: GPL-2.0
/* libbpf's reader gives up each record as it hands it over, before that can be safely stored. */
#include "daemon/audit/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
#include "daemon/core/activity.h"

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
	unsigned long *consumer;
	const unsigned long *producer;
	const char *data;
	uint64_t position; /* ahead of the consumer by what is not yet committed */
	uint64_t rest_due; /* in nanoseconds */
	uid_t last_user;
	struct event *readable;
	struct event *gathered;
	bool draining;
} ring;

void (*ring_on_new_network)(void);

/* A worker must not inherit these. */
static void *map(size_t size, int protection, off_t offset)
{
	void *start = mmap(NULL, size, protection, MAP_SHARED, kernel.events, offset);

	return start == MAP_FAILED || madvise(start, size, MADV_DONTFORK) ? NULL : start;
}

int ring_open(char **error)
{
	size_t page = sysconf(_SC_PAGESIZE);

	/* The kernel repeats the data after its end, so that a record that wraps is in one piece.
	 */
	ring.consumer = map(page, PROT_READ | PROT_WRITE, 0);
	ring.producer = map(2 * page + CORDON_RING_BYTES + sizeof(struct cordon_record), PROT_READ,
			    (off_t)page);
	if (!ring.consumer || !ring.producer)
		return fail(error, errno, "cannot read the kernel's events: %m");
	ring.data = (const char *)ring.producer + page;
	return 0;
}

static uint64_t produced(void)
{
	return __atomic_load_n(ring.producer, __ATOMIC_ACQUIRE);
}

uint64_t ring_position(void)
{
	return MAX(ring.position, *ring.consumer);
}

void ring_begin_slot(uint32_t slot)
{
	kernel.host->stored_to[slot] = produced();
}

void ring_release(uint64_t position)
{
	if (position > *ring.consumer && position <= produced())
		__atomic_store_n(ring.consumer, position, __ATOMIC_RELEASE);
}

static void refund(uint32_t slot, uint32_t size)
{
	__u32 *backlog = &kernel.state->cells[slot & CORDON_SLOT_MASK].backlog, old = *backlog;

	while (!__atomic_compare_exchange_n(backlog, &old, old - MIN(old, size), true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

static bool repeats(const struct cordon_record *one, const struct cordon_record *other)
{
	const size_t from = offsetof(struct cordon_event, cell);

	return one->event.size == other->event.size && one->event.pid == other->event.pid &&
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

/* Whether it is of @slot, or that is 0, and has not been stored out of turn. */
static bool is_due(const struct cordon_event *event, uint64_t position, uint32_t slot)
{
	bool is_of_slot = !slot;

	for (int i = 0; i < CORDON_LABEL_CELLS && event->label.cells[i]; i++) {
		uint32_t one = event->label.cells[i] & CORDON_SLOT_MASK;

		if (kernel.host->stored_to[one] > position)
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
			ring_on_new_network();
		else if (cells[event->number & CORDON_SLOT_MASK])
			cell_wake(cells[event->number & CORDON_SLOT_MASK]);
		return;
	}
	refund(outermost, event->size);
	if (event->innermost != outermost)
		refund(event->innermost, event->size);
	ring.last_user = event->uid;
}

/*
 * Stores a batch of the events of @slot, or of all. Returns the position after it, which comes
 * early at a record that is still being written.
 */
static uint64_t store_batch(uint64_t position, uint64_t end, uint32_t slot)
{
	struct batch batch;

	for (batch.count = 0; position < end && batch.count < MAX_BATCH;) {
		const char *header = ring.data + position % CORDON_RING_BYTES;
		uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
		const struct cordon_record *record = (const void *)(header + BPF_RINGBUF_HDR_SZ);

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		if (!(length & BPF_RINGBUF_DISCARD_BIT) && !slot)
			pass(&record->event);
		if (!(length & BPF_RINGBUF_DISCARD_BIT) && record->event.op != CORDON_OP_EMPTY &&
		    is_due(&record->event, position, slot))
			add(&batch, record);
		position += roundup((length & ~BPF_RINGBUF_DISCARD_BIT) + BPF_RINGBUF_HDR_SZ, 8);
	}
	ring.draining = true;
	for (size_t i = 0; i < batch.count; i++)
		audit_record(batch.items[i].record, batch.items[i].count, "");
	ring.draining = false;
	return position;
}

static void commit(uint32_t slot, uint64_t position)
{
	trail_commit((struct checkpoint){ .slot = slot, .stored_to = slot ? position : 0 });
	if (trail_backlog() >= COMMIT_BYTES && !*trail_problem())
		trail_flush();
}

/* Stops at what was there when it began, so a flood cannot keep the daemon here. */
static void drain(uint64_t position, uint32_t slot)
{
	uint64_t end = produced(), committed = position;

	if (ring.draining)
		return;
	for (int waits = 0; position < end && waits < MAX_WAITS_FOR_WRITER;) {
		uint64_t next = store_batch(position, end, slot);

		if (next == position)
			usleep(100 * ++waits);
		position = next;
		ring.position = slot ? ring.position : position;
		if (position - committed >= COMMIT_BYTES)
			commit(slot, committed = position);
	}
	commit(slot, position);
}

void ring_drain(void)
{
	drain(ring_position(), 0);
}

void ring_drain_slot(uint32_t slot)
{
	if (produced() - ring_position() <= SHORT_BACKLOG)
		ring_drain();
	else
		drain(MAX(ring_position(), kernel.host->stored_to[slot]), slot);
}

static void on_readable(int fd, short what, void *context)
{
	struct timeval delay = after_ms(GATHER_MS);

	evtimer_add(ring.gathered, &delay);
}

/* Returns how many milliseconds to rest for, after a batch that began at @start. */
static uint64_t rest_after(uint64_t start)
{
	uint64_t milliseconds;

	if (!activity_of_others(ring.last_user))
		return ring.rest_due = 0;
	ring.rest_due += (now_ns() - start) * REST_FACTOR;
	if (ring.rest_due < GATHER_MS * NS_PER_MS)
		return 0;
	milliseconds = ring.rest_due / NS_PER_MS;
	ring.rest_due = 0;
	return milliseconds;
}

static void on_gathered(int fd, short what, void *context)
{
	uint64_t end = produced(), from = ring_position(), start = now_ns(), rest;
	struct timeval delay;

	ring.position = store_batch(from, MIN(end, from + COMMIT_BYTES), 0);
	rest = ring.position == from ? 1 : rest_after(start);
	if (ring.position >= end || rest || ring.position - *ring.consumer >= COMMIT_BYTES) {
		commit(0, 0);
		trail_flush();
	}
	delay = after_ms(rest);
	if (ring.position < end)
		evtimer_add(ring.gathered, &delay);
	else
		event_add(ring.readable, NULL);
}

void ring_start(void)
{
	ring.readable = must(event_new(events, kernel.events, EV_READ, on_readable, NULL));
	ring.gathered = must(evtimer_new(events, on_gathered, NULL));
	ring_drain();
	event_add(ring.readable, NULL);
	/* The last daemon may have died between storing events and giving back their room. */
	for (struct cell *cell = NULL; (cell = cell_next(cell));)
		refund(cell->slot, UINT32_MAX);
}
