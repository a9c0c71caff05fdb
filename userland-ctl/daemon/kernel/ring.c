// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/kernel/kernel.h"
#include "daemon/kernel/maps.h"

/* The kernel repeats the data after their end, so that a record that wraps is in one piece. */
#define MAX_RECORD (4 * CORDON_PATH_MAX)
_Static_assert(sizeof(struct cordon_record) + BPF_RINGBUF_HDR_SZ <= MAX_RECORD,
	       "it is the largest");

static struct view {
	const int *map;
	size_t size;
	unsigned long *consumer;
	const unsigned long *producer;
	char *data; /* a page before the records; NULL while it rests */
} views[RINGS] = {
	[RING_EVENTS] = { &maps.events, CORDON_RING_BYTES },
	[RING_EDITS] = { &maps.edits, CORDON_EDITS_BYTES },
	[RING_CHANGES] = { &maps.changes, CORDON_CHANGES_BYTES },
};

/* A worker must not inherit it. */
static void *map(const struct view *view, size_t size, int protection, off_t offset)
{
	void *start = mmap(NULL, size, protection, MAP_SHARED, *view->map, offset);

	return start == MAP_FAILED || madvise(start, size, MADV_DONTFORK) ? NULL : start;
}

int rings_open(char **error)
{
	for (struct view *view = views; view < views + RINGS; view++) {
		view->consumer = map(view, getpagesize(), PROT_READ | PROT_WRITE, 0);
		view->producer = map(view, getpagesize(), PROT_READ, getpagesize());
		if (!view->consumer || !view->producer)
			return fail(error, errno, "cannot read the kernel's events: %m");
	}
	return 0;
}

int ring_fd(enum ring_name ring)
{
	return *views[ring].map;
}

uint64_t ring_start(enum ring_name ring)
{
	return *views[ring].consumer;
}

uint64_t ring_end(enum ring_name ring)
{
	return __atomic_load_n(views[ring].producer, __ATOMIC_ACQUIRE);
}

static size_t mapped_size(const struct view *view)
{
	return getpagesize() + view->size + MAX_RECORD;
}

bool ring_next(enum ring_name ring, uint64_t *position, uint64_t end, struct wire *record)
{
	struct view *view = &views[ring];

	while (*position < end) {
		const char *header;
		uint32_t length;

		view->data =
			view->data ?: must(map(view, mapped_size(view), PROT_READ, getpagesize()));
		header = view->data + getpagesize() + (*position & (view->size - 1));
		length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		*record = (struct wire){ header + BPF_RINGBUF_HDR_SZ,
					 length & ~BPF_RINGBUF_DISCARD_BIT };
		*position += roundup(record->left + BPF_RINGBUF_HDR_SZ, 8);
		if (!(length & BPF_RINGBUF_DISCARD_BIT))
			return true;
	}
	return false;
}

void ring_release(enum ring_name ring, uint64_t position)
{
	if (position > ring_start(ring) && position <= ring_end(ring))
		__atomic_store_n(views[ring].consumer, position, __ATOMIC_RELEASE);
}

void ring_rest(enum ring_name ring)
{
	if (views[ring].data)
		munmap(take(views[ring].data), mapped_size(&views[ring]));
}
