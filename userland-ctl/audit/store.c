// SPDX-License-Identifier: GPL-2.0
#include "audit/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

/* Of a fixed size, so that it can be written over on a full disk. */
#define ENDS_FORMAT "%020" PRIu64 " %s\n%020" PRIu64 " %s\n%020" PRIu64 "\n"
#define ENDS_SIZE   (3UL * 21 + 2 * (DIGEST_LENGTH + 1))

static bool parse_end(char **text, uint64_t *number, struct digest *link)
{
	char *line = strsep(text, "\n"), *digits = strsep(&line, " ");

	if (!digits || !text_to_number(digits, INT64_MAX, number))
		return false;
	if (link && line && strlen(line) == DIGEST_LENGTH)
		memcpy(link->hex, line, sizeof(link->hex));
	else if (link || line)
		return false;
	return true;
}

int ends_load(const char *path, struct ends *ends)
{
	__free byte_vec text = {};
	int ret = read_file(path, ENDS_SIZE, &text);
	char *rest = text.items;
	struct ends read;

	if (ret)
		return ret;
	if (!parse_end(&rest, &read.before_first.seq, &read.before_first.link) ||
	    !parse_end(&rest, &read.last.seq, &read.last.link) ||
	    !parse_end(&rest, &read.last_cell, NULL))
		return -EBADMSG;
	*ends = read;
	return 0;
}

int ends_read(const char *directory, struct ends *ends)
{
	__free char *path = format("%s/" ENDS_FILE, directory);

	return ends_load(path, ends);
}

int ends_write(int fd, const struct ends *ends)
{
	char text[ENDS_SIZE + 1];
	ssize_t written;

	snprintf(text, sizeof(text), ENDS_FORMAT, ends->before_first.seq,
		 ends->before_first.link.hex, ends->last.seq, ends->last.link.hex, ends->last_cell);
	written = pwrite(fd, text, ENDS_SIZE, 0);
	return written == ENDS_SIZE ? 0 : written < 0 ? -errno : -ENOSPC;
}

char *store_path(const char *directory, uint64_t number)
{
	return number ? format("%s/audit-%06" PRIu64 ".jsonl", directory, number) :
			format("%s/" LIVE_FILE, directory);
}

int store_list(const char *directory, number_vec *numbers)
{
	DIR *listing = opendir(directory);
	struct dirent *entry;
	int ret;

	if (!listing)
		return -errno;
	numbers->count = 0;
	while (errno = 0, entry = readdir(listing)) {
		const char *digits = text_after(entry->d_name, "audit-");
		uint64_t number = digits ? strtoull(digits, NULL, 10) : 0;
		__free char *name = store_path("", number);

		if (number && number < INT64_MAX && !strcmp(name + 1, entry->d_name))
			vec_push(numbers, number);
	}
	ret = -errno;
	closedir(listing);
	vec_sort(numbers, compare_numbers);
	return ret;
}

/* Moves *@at back to just after a newline, or to 0. */
static int find_line_start(int fd, uint64_t *at)
{
	while (*at) {
		char chunk[4096];
		size_t size = MIN(*at, sizeof(chunk));
		ssize_t got = pread(fd, chunk, size, (off_t)(*at - size));
		const char *newline;

		if (got != (ssize_t)size)
			return got < 0 ? -errno : -EIO;
		newline = memrchr(chunk, '\n', size);
		*at -= size - (newline ? newline + 1 - chunk : 0);
		if (newline)
			break;
	}
	return 0;
}

int store_tail(int fd, uint64_t *end, struct chain *last)
{
	__free char *line = NULL;
	struct stat status;
	uint64_t start;
	ssize_t got;
	int ret;

	if (fstat(fd, &status))
		return -errno;
	*end = status.st_size;
	ret = find_line_start(fd, end);
	if (ret || !*end || !last)
		return ret;
	start = *end - 1;
	ret = find_line_start(fd, &start);
	if (ret || *end - start > MAX_LINE)
		return ret;
	line = zalloc(*end - start);
	got = pread(fd, line, *end - start - 1, (off_t)start);
	if (got < 0)
		return -errno;
	line_chain((struct wire){ line, got, false }, last);
	return 0;
}

bool store_heading(int fd, uint64_t offset, struct heading *heading)
{
	char text[MAX_HEADING];
	ssize_t got = pread(fd, text, sizeof(text), (off_t)offset);

	return got > 0 && line_heading((struct wire){ text, got }, heading);
}

bool store_last_heading(int fd, struct heading *heading)
{
	uint64_t at;

	if (store_tail(fd, &at, NULL) || !at)
		return false;
	at--;
	return !find_line_start(fd, &at) && store_heading(fd, at, heading);
}

int store_open_from(const char *directory, uint64_t *number, int *fd, bool *is_live)
{
	__free number_vec before = {}, after = {};
	__free char *rotated = store_path(directory, *number);

	/* Such a name is never given to another file. */
	*is_live = false;
	*fd = *number ? open(rotated, O_RDONLY | O_CLOEXEC) : -1;
	while (*fd < 0) {
		int ret = store_list(directory, &before), failure;
		uint64_t live = before.count ? before.items[before.count - 1] + 1 : 1, found = live;
		__free char *path = NULL;

		for (size_t i = before.count; i && before.items[i - 1] >= *number; i--)
			found = before.items[i - 1];
		*is_live = found == live;
		path = store_path(directory, *is_live ? 0 : found);
		*fd = open(path, O_RDONLY | O_CLOEXEC);
		failure = *fd < 0 && (errno != ENOENT || !*is_live) ? -errno : 0;

		/* A rotation in between would have given the names to other files. */
		ret = ret ?: store_list(directory, &after);
		if (ret || (after.count == before.count &&
			    (!after.count || !memcmp(after.items, before.items,
						     after.count * sizeof(*after.items))))) {
			*number = found;
			return ret ?: failure;
		}
		close_descriptor(fd);
		*fd = -1;
	}
	return 0;
}

/* Returns 1 if there may be more in this file. */
static int read_lines(int fd, uint64_t *offset, byte_vec *lines)
{
	/* One byte early: only what follows a newline is a line, wherever a caller says it was. */
	uint64_t from = *offset - !!*offset;
	__free char *chunk = must(malloc(MAX_LINE));
	ssize_t got = pread(fd, chunk, MAX_LINE, (off_t)from);
	const char *first, *last;

	if (got <= 0)
		return got < 0 ? -errno : 0;
	first = *offset ? memchr(chunk, '\n', got) : chunk;
	last = memrchr(chunk, '\n', got);
	if (first && last && (last > first || !*offset)) {
		first += !!*offset;
		bytes_append(lines, first, last + 1 - first);
		*offset = from + (last + 1 - chunk);
	} else if (got == MAX_LINE) {
		/* Too long to be ours. An empty line stands for it, and shows as damage. */
		bytes_append_string(lines, "\n");
		*offset = from + got;
	}
	return got == MAX_LINE;
}

static bool has_shrunk(int fd, uint64_t offset)
{
	struct stat status;

	return offset && (fd < 0 || (!fstat(fd, &status) && (uint64_t)status.st_size < offset));
}

int store_read(const char *directory, struct cursor *cursor, byte_vec *lines, char **error)
{
	struct cursor was = *cursor;
	__close int fd = -1;
	bool is_live;
	int ret = store_open_from(directory, &cursor->file, &fd, &is_live);

	if (cursor->file != was.file)
		cursor->offset = 0;
	if (!ret && was.file && (cursor->file > was.file || has_shrunk(fd, cursor->offset))) {
		cursor->offset = 0;
		return READ_SKIPPED;
	}
	if (!ret && fd >= 0 && was.file == CURSOR_AT_END.file)
		ret = store_tail(fd, &cursor->offset, NULL);
	else if (!ret && fd >= 0)
		ret = read_lines(fd, &cursor->offset, lines);
	if (ret < 0) {
		*cursor = was;
		return fail_on(error, ret, "cannot read the trail in %s", directory);
	}
	if (!ret && !is_live)
		*cursor = (struct cursor){ cursor->file + 1, 0 };
	return ret || !is_live ? READ_MORE : READ_TO_END;
}
