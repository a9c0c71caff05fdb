// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

int read_all(int fd, size_t limit, byte_vec *content)
{
	char chunk[16384];
	ssize_t got;

	do {
		got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));
		if (got < 0)
			return -errno;
		bytes_append(content, chunk, got);
		if (content->count > limit)
			return -EFBIG;
	} while (got);
	return 0;
}

int read_file(const char *path, size_t limit, byte_vec *content)
{
	__close int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -errno : read_all(fd, limit, content);
}

int read_regular_file(const char *path, size_t limit, byte_vec *content)
{
	__close int fd = -1;
	struct stat status;

	if (stat(path, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	return fd < 0 ? -errno : read_all(fd, limit, content);
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

int read_back(int fd, size_t limit, byte_vec *content)
{
	return lseek(fd, 0, SEEK_SET) ? -errno : read_all(fd, limit, content);
}

int memory_file(const char *name, const byte_vec *content)
{
	__close int fd = memfd_create(name, MFD_CLOEXEC);
	int ret = fd < 0 ? -errno : write_all(fd, content->items, content->count);

	return ret ?: take_fd(fd);
}

int write_setting(const char *directory, const char *name, const char *value)
{
	__free char *path = format("%s/%s", directory, name);
	__close int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -errno : write_all(fd, value, strlen(value));
}

static int replace(const char *path, const void *data, size_t size, mode_t mode, bool syncs)
{
	__free char *draft = format("%s~", path);
	int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, ret;
	__close int fd = open(draft, flags, mode);

	/* One that was left behind may have another mode, or a reader. */
	if (fd < 0 && errno == EEXIST) {
		unlink(draft);
		fd = open(draft, flags, mode);
	}
	ret = fd < 0 ? -errno : write_all(fd, data, size);
	if (!ret && ((syncs && fsync(fd)) || rename(draft, path)))
		ret = -errno;
	if (ret)
		unlink(draft);
	return ret;
}

int replace_file(const char *path, const void *data, size_t size)
{
	return replace(path, data, size, 0600, false);
}

int update_file(const char *path, const void *data, size_t size, mode_t mode)
{
	__free char *directory = must(strndup(path, basename(path) - path));
	__free byte_vec old = {};
	__close int fd = -1;
	int ret = read_file(path, size, &old);

	/* No file is as good as an empty one. */
	if ((!ret || ret == -ENOENT) && old.count == size &&
	    (!size || !memcmp(old.items, data, size)))
		return 0;
	ret = replace(path, data, size, mode, true);
	/* The name is there by now, so it is too late to fail. */
	fd = ret ? -1 : open(directory, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		fsync(fd);
	return ret;
}

int load_file(const char *path, size_t limit, byte_vec *content, char **error)
{
	return fail_on(error, read_file(path, limit, content), "cannot read %s", path);
}

int load_file_if_any(const char *path, size_t limit, byte_vec *content, char **error)
{
	int ret = read_file(path, limit, content);

	return ret == -ENOENT ? 0 : fail_on(error, ret, "cannot read %s", path);
}

int save_file(const char *path, const byte_vec *content, char **error)
{
	return fail_on(error, replace_file(path, content->items, content->count), "cannot write %s",
		       path);
}

DIR *open_directory(int parent, const char *name)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? NULL : must(fdopendir(fd));
}

void close_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

/* What follows @key in its status, which goes into @text. NULL if it has gone. */
static const char *process_status(pid_t pid, const char *key, byte_vec *text)
{
	__free char *path = format("/proc/%d/status", pid);
	const char *line =
		text->count || !read_file(path, 1 << 20, text) ? strstr(text->items, key) : NULL;

	return line ? line + strlen(key) : NULL;
}

int user_of_process(pid_t pid, uid_t *user)
{
	__free byte_vec text = {};
	const char *ids = process_status(pid, "\nUid:", &text);

	if (!ids)
		return -ESRCH;
	*user = strtoul(ids, NULL, 10);
	return 0;
}

void groups_of_process(pid_t pid, uid_t user, word_vec *groups)
{
	__free byte_vec text = {};
	const char *uids = process_status(pid, "\nUid:", &text);
	const char *gids = process_status(pid, "\nGid:", &text);
	const char *others = process_status(pid, "\nGroups:\t", &text);

	if (!uids || !gids || !others || strtoul(uids, NULL, 10) != user)
		return;
	vec_push(groups, strtoul(gids, NULL, 10));
	for (; *others >= '0' && *others <= '9'; others += strcspn(others, " \n") + 1)
		vec_push(groups, strtoul(others, NULL, 10));
}

const char *path_beneath(const char *path, const char *directory)
{
	const char *rest = text_after(path, strcmp(directory, "/") ? directory : "");

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

bool process_is_on_host(pid_t pid)
{
	__free char *path = format("/proc/%d/ns/mnt", pid);
	struct stat its, first, own;

	return !stat(path, &its) &&
	       ((!stat("/proc/1/ns/mnt", &first) && its.st_ino == first.st_ino) ||
		(!stat("/proc/self/ns/mnt", &own) && its.st_ino == own.st_ino));
}
