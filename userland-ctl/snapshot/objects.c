// SPDX-License-Identifier: GPL-2.0
#include "snapshot/objects.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"

#define NAME_SIZE  sizeof("18446744073709551615/18446744073709551615")
#define BLOCK	   4096
#define CHUNK_SIZE (64 << 10)

int store_open(struct store *store, char **error)
{
	*store = (struct store){ format(SNAPSHOT_DIR "/%u", geteuid()), .objects = -1 };
	store->fd = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->fd < 0 || TEMP_FAILURE_RETRY(flock(store->fd, LOCK_SH)) ||
	    (mkdirat(store->fd, "cells", 0700) && errno != EEXIST) ||
	    (mkdirat(store->fd, "objects", 0700) && errno != EEXIST))
		return fail(error, errno, "cannot open %s: %m", store->path);
	store->objects = openat(store->fd, "objects", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return store->objects < 0 ? fail(error, errno, "cannot open %s/objects: %m", store->path) :
				    0;
}

void store_release(struct store *store)
{
	if (store->path) {
		close_descriptor(&store->fd);
		close_descriptor(&store->objects);
	}
	free(take(store->path));
}

uint64_t object_cost(uint64_t size)
{
	return roundup(size, BLOCK);
}

int object_open(const struct store *store, struct object object)
{
	char name[NAME_SIZE];
	int fd;

	snprintf(name, sizeof(name), "%" PRIu64 "/%" PRIu64, object.batch, object.number);
	fd = openat(store->objects, object.batch ? name : "/dev/null", O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int object_read(const struct store *store, struct object object, size_t limit, byte_vec *bytes)
{
	__close int fd = object.batch ? object_open(store, object) : -1;

	if (!object.batch)
		return 0;
	return fd < 0 ? fd : read_all(fd, limit, bytes);
}

/* Returns how many bytes there were. */
static ssize_t copy(int to, int from, uint64_t size, bool *cannot_reflink)
{
	off_t done = 0;

	if (!*cannot_reflink && !ioctl(to, FICLONE, from))
		return lseek(to, 0, SEEK_END);
	*cannot_reflink = true;
	while ((uint64_t)done < size) {
		ssize_t sent = TEMP_FAILURE_RETRY(sendfile(to, from, &done, size - done));

		if (sent < 0)
			return -errno;
		if (!sent)
			break;
	}
	return done;
}

int object_copy_to(const struct store *store, struct object object, uint64_t size, int fd)
{
	__close int from = object_open(store, object);
	ssize_t copied = from < 0 ? from : copy(fd, from, size, &(bool){ false });

	if (copied == -ENOENT || (copied >= 0 && (uint64_t)copied != size))
		return -EBADMSG;
	return copied < 0 ? (int)copied : 0;
}

bool object_matches(const struct store *store, struct object object, uint64_t size, int fd)
{
	__close int stored = object_open(store, object);
	static char ours[CHUNK_SIZE], theirs[CHUNK_SIZE];

	for (uint64_t done = 0;;) {
		ssize_t got = pread(fd, theirs, sizeof(theirs), (off_t)done);

		if (got <= 0)
			return !got && done == size;
		if (pread(stored, ours, got, (off_t)done) != got || memcmp(ours, theirs, got))
			return false;
		done += got;
	}
}

static int batch_begin(struct batch *batch)
{
	uint64_t id = clock_ns(CLOCK_REALTIME);
	char name[NAME_SIZE];

	for (;; id++) {
		snprintf(name, sizeof(name), "%" PRIu64, id);
		if (!mkdirat(batch->store->objects, name, 0700))
			break;
		if (errno != EEXIST)
			return -errno;
	}
	batch->id = id;
	batch->fd = openat(batch->store->objects, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return batch->fd < 0 ? -errno : 0;
}

static int create_object(struct batch *batch, struct object *object)
{
	int fd = batch->id ? 0 : batch_begin(batch);
	char name[NAME_SIZE];

	if (fd)
		return fd;
	*object = (struct object){ batch->id, batch->count++ };
	snprintf(name, sizeof(name), "%" PRIu64, object->number);
	fd = openat(batch->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	return fd < 0 ? -errno : fd;
}

int batch_add_file(struct batch *batch, int fd, uint64_t *size, struct object *object)
{
	__close int to = create_object(batch, object);
	ssize_t copied = to < 0 ? to : copy(to, fd, *size, &batch->cannot_reflink);

	if (copied < 0)
		return (int)copied;
	*size = copied;
	batch->bytes += object_cost(copied);
	return 0;
}

int batch_add_bytes(struct batch *batch, const byte_vec *bytes, struct object *object)
{
	__close int to = create_object(batch, object);

	batch->bytes += object_cost(bytes->count);
	return to < 0 ? to : write_all(to, bytes->items, bytes->count);
}

int batch_commit(struct batch *batch)
{
	__free char *path =
		format("%s/objects/%" PRIu64 "/" BATCH_SIZE_FILE, batch->store->path, batch->id);
	int ret = batch->id ? replace_file(path, &batch->bytes, sizeof(batch->bytes)) : 0;

	batch->is_committed = !ret;
	return ret;
}

void batch_release(struct batch *batch)
{
	__free char *name = format("%" PRIu64, batch->id);

	if (!batch->id)
		return;
	close_descriptor(&batch->fd);
	if (!batch->is_committed)
		remove_with_files(batch->store->objects, name);
}

void remove_with_files(int parent, const char *name)
{
	__directory DIR *directory = open_directory(parent, name);

	for (struct dirent *entry; directory && (entry = readdir(directory));)
		unlinkat(dirfd(directory), entry->d_name, 0);
	unlinkat(parent, name, AT_REMOVEDIR);
}
