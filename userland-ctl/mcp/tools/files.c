// SPDX-License-Identifier: GPL-2.0
/*
 * cordon-files: read_file, write_file and list_dir. It runs in the call's cell and checks nothing,
 * for that is the kernel's job. A program of its own has none of the engine's secrets in memory.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "mcp/tools/helper.h"

/* The status is the errno, from which a library makes its language's own error. */
static int failure(const char *verb, const char *path)
{
	int status = errno;

	fprintf(stderr, "cannot %s %s: %m\n", verb, path);
	return status ?: EIO;
}

static int read_whole(const char *path)
{
	static char chunk[64 << 10];
	__close int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	ssize_t got = -1;

	while (fd >= 0 && (got = read(fd, chunk, sizeof(chunk))) > 0 &&
	       !write_all(STDOUT_FILENO, chunk, got))
		;
	return got ? failure("read", path) : EXIT_SUCCESS;
}

static int read_part(const char *path, uint64_t offset)
{
	static char data[MAX_HELPER_OUTPUT + 1];
	__close int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	size_t size = 0;
	ssize_t got = 1;

	if (fd < 0 || (offset && lseek(fd, (off_t)offset, SEEK_SET) < 0))
		return failure("read", path);
	while (size < sizeof(data) && (got = read(fd, data + size, sizeof(data) - size)) > 0)
		size += got;
	if (got < 0)
		return failure("read", path);
	if (size < sizeof(data))
		return write_all(STDOUT_FILENO, data, size) != 0;

	/* Not in the middle of a character. */
	for (size--; size > MAX_HELPER_OUTPUT - 3 && (data[size] & 0xc0) == 0x80;)
		size--;
	fwrite(data, 1, size, stdout);
	printf("\n[cut here; for more, call again with \"offset\": %" PRIu64 "]\n", offset + size);
	return EXIT_SUCCESS;
}

static int make_parents(const char *path)
{
	__free char *parent = copy_string(path);

	for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(parent, F_OK) && mkdir(parent, 0777) && errno != EEXIST)
			return -1;
	}
	return 0;
}

/* In place, as a shell would: a rule may allow this one name and no other beside it. */
static int write_whole(const char *path)
{
	const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY;
	__free byte_vec content = {};
	__close int fd = -1;

	errno = -read_all(STDIN_FILENO, SIZE_MAX, &content);
	if (errno)
		return failure("take the content for", path);
	fd = open(path, flags, 0666);
	if (fd < 0 && errno == ENOENT && *path && !make_parents(path))
		fd = open(path, flags, 0666);
	if (fd < 0 || write_all(fd, content.items, content.count) || close(take_fd(fd)))
		return failure("write", path);
	printf("wrote %zu bytes to %s\n", content.count, path);
	return EXIT_SUCCESS;
}

static int is_listed(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static int list(const char *path)
{
	__free struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_listed, alphasort);

	if (count < 0)
		return failure("list", path);
	for (int i = 0; i < count; i++) {
		__free struct dirent *entry = entries[i];
		__free char *name = text_printable(entry->d_name);

		printf("%s%s\n", name, entry->d_type == DT_DIR ? "/" : "");
	}
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	uint64_t offset = 0;

	if (argc == 4 && !strcmp(argv[2], "--") && !strcmp(argv[1], "write"))
		return write_whole(argv[3]);
	if (argc == 4 && !strcmp(argv[2], "--") && !strcmp(argv[1], "list"))
		return list(argv[3]);
	if (argc == 4 && !strcmp(argv[2], "--") && !strcmp(argv[1], "copy"))
		return read_whole(argv[3]);
	if (argc == 5 && !text_to_number(argv[4], INT64_MAX, &offset)) {
		fputs("the offset cannot be negative\n", stderr);
		return EXIT_FAILURE;
	}
	if ((argc == 4 || argc == 5) && !strcmp(argv[1], "read"))
		return read_part(argv[3], offset);
	fputs("cordon-files: only \"cordon mcp\" starts this\n", stderr);
	return 2;
}
