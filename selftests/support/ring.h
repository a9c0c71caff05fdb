/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_TEST_RING_H
#define CORDON_TEST_RING_H

#include <liburing.h>

/* An action that makes one request through io_uring, from a kernel worker thread. */
#define RING_ACTION(name, prepare, ...)                         \
	static int name(void)                                   \
	{                                                       \
		struct io_uring_sqe request = {};               \
                                                                \
		io_uring_prep_##prepare(&request, __VA_ARGS__); \
		return through_ring(&request);                  \
	}

static inline int through_ring(const struct io_uring_sqe *request)
{
	struct io_uring_cqe *completion;
	struct io_uring_sqe *entry;
	struct io_uring ring;
	int ret = io_uring_queue_init(1, &ring, 0);

	if (ret)
		return -ret;
	entry = io_uring_get_sqe(&ring);
	*entry = *request;
	entry->flags |= IOSQE_ASYNC;
	io_uring_submit(&ring);
	ret = io_uring_wait_cqe(&ring, &completion) ?: completion->res;
	return ret < 0 ? -ret : 0;
}

#endif
