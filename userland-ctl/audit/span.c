// SPDX-License-Identifier: GPL-2.0
#include "audit/span.h"

#include <sys/stat.h>
#include <unistd.h>

#define SAMPLE_DISTANCE (2 << 20)
#define USUAL_LINE	4096
/* An event that waited in the kernel is stored at most a ring's worth of others late. */
#define MAX_DELAY (16 << 20)

struct sample {
	struct cursor place;
	uint64_t position; /* as if the trail were one file */
	char time[TIME_LENGTH + 1];
	char latest[TIME_LENGTH + 1];
};

typedef VEC(struct sample) sample_vec;

/* Of the first line that starts at or after *@offset, which it moves there. */
static bool read_heading(int fd, uint64_t *offset, struct heading *heading)
{
	for (uint64_t end = *offset + MAX_LINE; *offset && *offset < end;) {
		char chunk[USUAL_LINE];
		ssize_t got = pread(fd, chunk, sizeof(chunk), (off_t)*offset - 1);
		const char *newline = got > 0 ? memchr(chunk, '\n', got) : NULL;

		if (got <= 0)
			return false;
		*offset += newline ? newline - chunk : got;
		if (newline)
			break;
	}
	return store_heading(fd, *offset, heading);
}

static void take_samples(const char *directory, sample_vec *samples)
{
	uint64_t position = 0;
	bool is_live = false;

	for (uint64_t file = 0; !is_live; file++) {
		__close int fd = -1;
		struct stat status;

		if (store_open_from(directory, &file, &fd, &is_live) || fstat(fd, &status))
			return;
		for (off_t at = 0; at < status.st_size; at += SAMPLE_DISTANCE) {
			struct sample sample = { { file, at } };
			struct heading heading;

			if (!read_heading(fd, &sample.place.offset, &heading))
				continue;
			sample.position = position + sample.place.offset;
			memcpy(sample.time, heading.time, sizeof(sample.time));
			memcpy(sample.latest, heading_latest(&heading), sizeof(sample.latest));
			vec_push(samples, sample);
		}
		position += status.st_size;
	}
}

struct span span_find(const char *directory, const char *since, const char *until)
{
	struct span span = { .end = CURSOR_AT_END };
	__free sample_vec samples = {};
	uint64_t last_in_time = 0;

	take_samples(directory, &samples);
	/* One by one, since a trail of an earlier version does not mark what is out of order. */
	vec_for_each(sample, &samples) {
		if (strncmp(sample->latest, since, SECOND_LENGTH) >= 0)
			break;
		span.start = sample->place;
	}
	for (size_t i = 0; *until && i < samples.count; i++) {
		const struct sample *sample = &samples.items[i];

		if (!i || strcmp(sample->time, until) <= 0) {
			last_in_time = sample->position;
			span.end = CURSOR_AT_END;
		} else if (sample->position - last_in_time > SAMPLE_DISTANCE + MAX_DELAY &&
			   cursor_is_before(sample->place, span.end)) {
			span.end = sample->place;
		}
	}
	return span;
}

void span_find_latest(const char *directory, char time[TIME_LENGTH + 1])
{
	uint64_t file = UINT64_MAX;

	/* The live file is empty just after a rotation. */
	for (int tries = 0; tries < 2 && file; tries++, file--) {
		struct heading heading;
		__close int fd = -1;
		bool is_live;

		if (!store_open_from(directory, &file, &fd, &is_live) &&
		    store_last_heading(fd, &heading)) {
			memcpy(time, heading_latest(&heading), TIME_LENGTH + 1);
			return;
		}
	}
}
