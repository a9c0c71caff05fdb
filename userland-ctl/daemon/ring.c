// SPDX-License-Identifier: GPL-2.0
/* libbpf's reader gives up each record as it hands it over, before that can be safely stored. */
#include "daemon/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/audit.h"
#include "daemon/trail.h"

#define MAX_BATCH     512
#define FOLD_DISTANCE 16 /* how many other events may lie between two that are folded */
/* Waking for each event would cost more than storing it. */
#define GATHER_MS	     10
#define TURN_BYTES	     (128 << 10) /* of events, after which callers get a turn */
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
	struct event *readable;
	struct event *gathered;
	bool draining;
} ring;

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
	const struct cordon_event *event = &record->event;
	uint32_t outermost = event->label.cells[0] & CORDON_SLOT_MASK;

	if (event->op == CORDON_OP_EMPTY) {
		if (cells[event->number & CORDON_SLOT_MASK])
			cell_wake(cells[event->number & CORDON_SLOT_MASK]);
		return;
	}
	refund(outermost, event->size);
	if (event->innermost != outermost)
		refund(event->innermost, event->size);
	for (size_t i = batch->count; i && i + FOLD_DISTANCE > batch->count; i--) {
		if (repeats(record, batch->items[i - 1].record)) {
			batch->items[i - 1].count++;
			return;
		}
	}
	batch->items[batch->count].record = record;
	batch->items[batch->count++].count = 1;
}

/* Returns the position after the batch, which ends early at a record that is still being written.
 */
static uint64_t gather(struct batch *batch, uint64_t position, uint64_t end)
{
	batch->count = 0;
	while (position < end && batch->count < MAX_BATCH) {
		const char *header = ring.data + position % CORDON_RING_BYTES;
		uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		if (!(length & BPF_RINGBUF_DISCARD_BIT))
			add(batch, (const void *)(header + BPF_RINGBUF_HDR_SZ));
		position += roundup((length & ~BPF_RINGBUF_DISCARD_BIT) + BPF_RINGBUF_HDR_SZ, 8);
	}
	return position;
}

static void drain_to(uint64_t end)
{
	static struct batch batch;

	if (ring.draining)
		return;
	ring.draining = true;
	for (int waits = 0; *ring.consumer < end && waits < MAX_WAITS_FOR_WRITER;) {
		struct checkpoint checkpoint = { gather(&batch, *ring.consumer, end) };

		if (checkpoint.ring_position == *ring.consumer)
			usleep(100 * ++waits);
		for (size_t i = 0; i < batch.count; i++)
			audit_record(batch.items[i].record, batch.items[i].count, "");
		trail_commit(&checkpoint);
		if (batch.count == MAX_BATCH && !*trail_problem())
			trail_flush();
	}
	ring.draining = false;
}

/* Stops at what was there when it began, so a flood cannot keep the daemon here. */
void ring_drain(void)
{
	drain_to(produced());
}

static void on_readable(int fd, short what, void *context)
{
	struct timeval delay = after_ms(GATHER_MS);

	evtimer_add(ring.gathered, &delay);
}

static void on_gathered(int fd, short what, void *context)
{
	uint64_t end = produced(), turn_end = *ring.consumer + TURN_BYTES;

	drain_to(MIN(end, turn_end));
	trail_flush();
	if (end > turn_end)
		evtimer_add(ring.gathered, &(struct timeval){});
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
