// SPDX-License-Identifier: GPL-2.0
/*
 * mutate SEED COUNT LETTER [locking]: makes random changes in d0 to d3, to names that begin with
 * LETTER alone. Many fail, which is part of it. With "locking", modes may keep their owner out.
 */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

#define MAX_HELD 8

static char letter;
static mode_t kept_mode = S_IRWXU;
static int held[MAX_HELD];

static unsigned int below(unsigned int limit)
{
	return (unsigned int)random() % limit;
}

static char *some_path(void)
{
	unsigned int top = below(4), first = below(6), depth = below(4), second = below(3);

	return depth ? format("d%u/%c%u", top, letter, first) :
		       format("d%u/%c%u/%c%u", top, letter, first, letter, second);
}

static size_t some_bytes(char bytes[static 6000])
{
	size_t size = 8 + below(below(4) ? 40 : 5992);

	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)random();
	return size;
}

static void write_some(int fd)
{
	char bytes[6000];
	size_t size = some_bytes(bytes);

	if (fd > 0 && write(fd, bytes, size) < 0)
		err(1, "write");
}

static void write_file(const char *path, int flags)
{
	__close int fd = open(path, O_WRONLY | flags, 0644);

	write_some(fd);
}

/* A page that was first read is written with no fault, and so on tmpfs with no new time. */
static void write_mapping(const char *path)
{
	__close int fd = open(path, O_RDWR);
	volatile char *map = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		return;
	map[0]++;
	munmap((void *)map, 8);
}

static int submit(struct io_uring *ring)
{
	struct io_uring_cqe *completion;
	int result;

	if (io_uring_submit(ring) != 1 || io_uring_wait_cqe(ring, &completion))
		errx(1, "io_uring");
	result = completion->res;
	io_uring_cqe_seen(ring, completion);
	return result;
}

static void use_ring(const char *path, const char *other)
{
	static struct io_uring ring;
	unsigned int kind = below(3);
	char bytes[6000];
	size_t size = some_bytes(bytes);
	__close int fd = -1;

	if (!ring.ring_fd && io_uring_queue_init(4, &ring, 0))
		errx(1, "io_uring is not to be had");
	if (kind == 0)
		io_uring_prep_renameat(io_uring_get_sqe(&ring), AT_FDCWD, path, AT_FDCWD, other, 0);
	else if (kind == 1)
		io_uring_prep_unlinkat(io_uring_get_sqe(&ring), AT_FDCWD, path, 0);
	else
		io_uring_prep_openat(io_uring_get_sqe(&ring), AT_FDCWD, path, O_WRONLY | O_CREAT,
				     0644);
	if (kind < 2) {
		submit(&ring);
	} else if ((fd = submit(&ring)) >= 0) {
		io_uring_prep_write(io_uring_get_sqe(&ring), fd, bytes, size, 0);
		submit(&ring);
	}
}

static void hold(const char *path)
{
	int *fd = &held[below(MAX_HELD)];

	if (*fd > 0)
		close(*fd);
	*fd = open(path, O_WRONLY | O_APPEND);
}

static int mutate(const char *path, const char *other)
{
	__free char *target = format("%c%u", letter, below(6));

	switch (below(16)) {
	case 0:
	case 1:
		write_file(path, O_CREAT | O_TRUNC);
		return 0;
	case 2:
		write_file(path, O_APPEND);
		return 0;
	case 3:
		write_mapping(path);
		return 0;
	case 4:
		use_ring(path, other);
		return 0;
	case 5:
		hold(path);
		return 0;
	case 6:
		write_some(held[below(MAX_HELD)]);
		return 0;
	case 7:
		return mkdir(path, 0755);
	case 8:
		return remove(path);
	case 9:
		return rename(path, other);
	case 10:
		return renameat2(AT_FDCWD, path, AT_FDCWD, other, RENAME_EXCHANGE);
	case 11:
		return link(path, other);
	case 12:
		return symlink(target, path);
	case 13:
		return chmod(path, below(01000) | kept_mode);
	case 14:
		return truncate(path, 8 + below(9000));
	default:
		write_file(other, O_CREAT | O_EXCL);
		return rename(other, path);
	}
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: mutate SEED COUNT LETTER [locking]");
	srandom(strtoul(argv[1], NULL, 10));
	letter = *argv[3];
	kept_mode = argc > 4 ? 0 : kept_mode;
	for (unsigned long count = strtoul(argv[2], NULL, 10); count; count--) {
		__free char *path = some_path(), *other = some_path();

		mutate(path, other);
	}
	return 0;
}
