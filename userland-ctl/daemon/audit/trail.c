// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/trail.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "audit/span.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/audit/intake.h"
#include "daemon/audit/sync.h"
#include "daemon/core/metrics.h"
#include "daemon/kernel/kernel.h"

#define LIVE_PATH      LOG_DIR "/" LIVE_FILE
#define FLUSH_DELAY_MS 20
#define RETRY_DELAY_MS 1000
/* The directory's group may read, which is how a log collector is let in. */
#define DIRECTORY_MODE 02750
#define FILE_MODE      0640

/* The events of a line that is only in memory. */
struct unsaved {
	__u64 *lost;
	uint64_t count;
};

static struct {
	int file;
	int ends_file;
	struct ends ends;	     /* of what is in the files */
	struct chain chain;	     /* after the last line that was appended */
	byte_vec pending;	     /* whole lines */
	size_t committed;	     /* bytes of those that are in the write-ahead log */
	VEC(struct unsaved) unsaved; /* for each line after them */
	size_t written;		     /* bytes of the first line that are in the file */
	struct event *timer;
	char *problem;
	struct utsname system;
	char boot_id[BOOT_ID_LENGTH + 1];
	char latest[TIME_LENGTH + 1];
} trail = { -1, -1 };

size_t trail_backlog(void)
{
	return trail.pending.count;
}

int trail_written(struct ends *ends)
{
	*ends = trail.ends;
	return fcntl(trail.file, F_DUPFD_CLOEXEC, 0);
}

uint64_t trail_last_seq(void)
{
	return trail.chain.seq;
}

const char *trail_problem(void)
{
	return trail.problem ?: "";
}

const char *trail_boot_id(void)
{
	return trail.boot_id;
}

/* Events can wait, and clocks can be set back. This lets a reader tell what comes before a line. */
static void mark_if_late(struct heading *heading)
{
	if (strncmp(heading->time, trail.latest, SECOND_LENGTH) < 0)
		memcpy(heading->latest, trail.latest, sizeof(trail.latest));
	else
		memcpy(trail.latest, heading->time, sizeof(trail.latest));
}

size_t trail_append(struct entry *entry, __u64 *lost)
{
	size_t before = trail.pending.count;

	if (!*entry->heading.time)
		line_format_time(entry->heading.time, clock_ns(CLOCK_REALTIME));
	mark_if_late(&entry->heading);
	memcpy(entry->heading.boot_id, trail.boot_id, sizeof(trail.boot_id));
	entry->host = trail.system.nodename;
	line_append(&trail.pending, entry, &trail.chain);
	vec_push(&trail.unsaved, { lost, entry->count ?: 1 });
	return trail.pending.count - before;
}

static void flush_after(uint64_t milliseconds)
{
	struct timeval delay = after_ms(milliseconds);

	if (!evtimer_pending(trail.timer, NULL))
		evtimer_add(trail.timer, &delay);
}

/* Counts in the kernel, where it outlasts the daemon, what neither write-ahead log nor file would
 * take. */
static void drop_unsaved(void)
{
	const char *text = trail.pending.items;
	struct stat status;

	while (trail.unsaved.count && trail.pending.count) {
		const struct unsaved *line = &trail.unsaved.items[--trail.unsaved.count];
		const char *end = memrchr(text, '\n', trail.pending.count - 1);

		if (line->lost)
			__atomic_fetch_add(line->lost, line->count, __ATOMIC_RELAXED);
		trail.pending.count = end ? end + 1 - text : 0;
	}
	trail.chain = trail.ends.last;
	if (trail.pending.count) {
		const char *end = memrchr(text, '\n', trail.pending.count - 1),
			   *start = end ? end + 1 : text;

		line_chain((struct wire){ start, text + trail.pending.count - 1 - start },
			   &trail.chain);
	} else if (trail.written && !fstat(trail.file, &status) &&
		   !ftruncate(trail.file, status.st_size - (off_t)trail.written)) {
		trail.written = 0;
	}
	trail.committed = trail.pending.count;
}

void trail_commit(struct receipt receipt)
{
	struct wire lines = { trail.pending.items + trail.committed,
			      trail.pending.count - trail.committed };

	receipt.ring_position = intake_position();
	trail.committed = trail.pending.count;
	if (!wal_append(lines, &receipt)) {
		trail_flush();
		if (trail.committed) {
			drop_unsaved();
			memset(receipt.lost_told, 0, sizeof(receipt.lost_told));
		}
	}
	trail.unsaved.count = 0;
	receipt_apply(&receipt);
	if (trail.committed)
		flush_after(FLUSH_DELAY_MS);
}

static int note_ends(void)
{
	if (trail.ends_file < 0)
		trail.ends_file =
			open(LOG_DIR "/" ENDS_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);
	trail.ends.last_cell = kernel.state->last_id;
	return trail.ends_file < 0 ? -errno : ends_write(trail.ends_file, &trail.ends);
}

/* Looks at the name each time: lines must not go on into a file that someone has replaced. */
static int open_live(uint64_t *size)
{
	struct stat named, held;

	if (trail.file >= 0 && !stat(LIVE_PATH, &named) && !fstat(trail.file, &held) &&
	    named.st_ino == held.st_ino && named.st_dev == held.st_dev) {
		*size = held.st_size;
		return 0;
	}
	close_descriptor(&trail.file);
	close_descriptor(&trail.ends_file);
	trail.file = trail.ends_file = -1;
	if (!mkdir(LOG_DIR, DIRECTORY_MODE))
		chmod(LOG_DIR, DIRECTORY_MODE);
	trail.file = open(LIVE_PATH, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, FILE_MODE);
	if (trail.file < 0 || fstat(trail.file, &held))
		return -errno;
	*size = held.st_size;
	if (!*size)
		trail.written = 0;
	return note_ends();
}

/* Deletes the oldest files until a full live one would fit. The newest stays, for its number. */
static int prune(const number_vec *numbers)
{
	uint64_t total = config.file_size;
	size_t kept = numbers->count;

	for (; kept; kept--) {
		__free char *path = store_path(LOG_DIR, numbers->items[kept - 1]);
		struct stat status;

		total += stat(path, &status) ? 0 : status.st_size;
		if (total > config.max_size && kept < numbers->count)
			break;
	}
	for (size_t i = 0; i < kept; i++) {
		__free char *path = store_path(LOG_DIR, numbers->items[i]);
		__close int fd = open(path, O_RDONLY | O_CLOEXEC);
		uint64_t end;
		int ret = fd < 0 ? -errno : store_tail(fd, &end, &trail.ends.before_first);

		ret = ret ?: note_ends();
		if (ret || fdatasync(trail.ends_file) || unlink(path))
			return ret ?: -errno;
		sync_soon(true);
	}
	return 0;
}

static int rotate(void)
{
	__free number_vec numbers = {};
	__free char *path = NULL;
	int ret = note_ends() ?: store_list(LOG_DIR, &numbers);

	if (ret)
		return ret;
	vec_push(&numbers, numbers.count ? numbers.items[numbers.count - 1] + 1 : 1);
	path = store_path(LOG_DIR, numbers.items[numbers.count - 1]);
	return fdatasync(trail.file) || rename(LIVE_PATH, path) ? -errno : prune(&numbers);
}

/* Forgets the pending lines that are wholly in the file. */
static void drop_written(void)
{
	const char *text = trail.pending.items, *end = memrchr(text, '\n', trail.written), *start;
	size_t size;

	if (!end)
		return;
	start = memrchr(text, '\n', end - text);
	start = start ? start + 1 : text;
	line_chain((struct wire){ start, end - start }, &trail.ends.last);
	size = end + 1 - text;
	bytes_consume(&trail.pending, size);
	trail.committed -= size;
	trail.written -= size;
}

/* A line that a full disk cut short is finished later, so the file is only ever appended to. */
static int write_some(void)
{
	const char *next, *end;
	uint64_t size = 0, room;
	ssize_t written;
	int ret = open_live(&size);

	if (ret)
		return ret;
	next = trail.pending.items + trail.written;
	room = config.file_size - MIN(size, config.file_size);
	end = memrchr(next, '\n', MIN(room, trail.committed - trail.written));
	if (!end && size && !trail.written)
		return rotate();
	end = end ?: rawmemchr(next, '\n');
	written = write(trail.file, next, end + 1 - next);
	if (written < 0)
		return -errno;
	trail.written += written;
	drop_written();
	return 0;
}

void trail_flush(void)
{
	int ret = 0;

	if (!trail.committed)
		return;
	evtimer_del(trail.timer);
	while (!ret && trail.committed)
		ret = write_some();
	ret = note_ends() ?: ret;
	sync_soon(false);
	kernel.state->stalled = trail.committed != 0;
	metrics->trail_stalled = kernel.state->stalled;
	if (trail.committed) {
		if (!trail.problem)
			log_line("cannot write the trail in " LOG_DIR ": %s", strerror(-ret));
		set_error(&trail.problem, "cannot write the trail in " LOG_DIR ": %s",
			  strerror(-ret));
		flush_after(RETRY_DELAY_MS);
		return;
	}
	if (trail.problem)
		log_line("the trail is being written again");
	free(take(trail.problem));
	wal_clear();
	uname(&trail.system);
	if (trail.pending.capacity > MAX_LINE && !trail.pending.count) {
		free(trail.pending.items);
		trail.pending = (byte_vec){};
	}
}

static void on_timer(int fd, short what, void *context)
{
	trail_flush();
}

/* Keeps of the write-ahead log's lines those that the file lacks. */
static void resume(const byte_vec *logged)
{
	struct wire text = wire_from(logged), line;
	struct heading heading;
	struct chain chain;

	trail.chain = trail.ends.last;
	span_find_latest(LOG_DIR, trail.latest);
	while (line_next(&text, &line)) {
		if (line_heading(line, &heading))
			memcpy(trail.latest, heading_latest(&heading), sizeof(trail.latest));
		if (line_chain(line, &chain) && chain.seq > trail.chain.seq) {
			bytes_append(&trail.pending, line.next, line.left + 1);
			trail.chain = chain;
		}
	}
	trail.committed = trail.pending.count;
}

/* Half a line can be finished if the write-ahead log has it. Returns 1 if it had to be cut off. */
static int mend(int fd, uint64_t end)
{
	__free char *tail = zalloc(MAX_LINE);
	ssize_t size = pread(fd, tail, MAX_LINE, (off_t)end);

	if (size <= 0)
		return size ? -errno : 0;
	if ((size_t)size < trail.committed && !memcmp(tail, trail.pending.items, size)) {
		trail.written = size;
		return 0;
	}
	return ftruncate(fd, (off_t)end) ? -errno : 1;
}

/* For when the live file is missing or new. */
static void find_rotated_tail(struct chain *last)
{
	__free number_vec numbers = {};
	__free char *path = NULL;
	__close int fd = -1;
	uint64_t end;

	if (store_list(LOG_DIR, &numbers) || !numbers.count)
		return;
	path = store_path(LOG_DIR, numbers.items[numbers.count - 1]);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		store_tail(fd, &end, last);
}

static int read_boot_id(char **error)
{
	__free byte_vec text = {};

	if (read_file("/proc/sys/kernel/random/boot_id", 64, &text) || text.count < BOOT_ID_LENGTH)
		return fail(error, EIO, "cannot read the kernel's boot_id");
	memcpy(trail.boot_id, text.items, BOOT_ID_LENGTH);
	return 0;
}

/*
 * Finds where the trail goes on, given its last line. Where that falls short of what was synced,
 * the gap stays for "verify" to find. Returns the event that tells of a gap, if there may be one.
 */
static struct entry find_ends(const struct chain *stored, bool host_went_down)
{
	struct entry gap = { .heading.verdict = CORDON_VERDICT_DENY, .op = "lost" };
	struct ends anchor = { chain_start(), chain_start() };
	bool has_anchor = !ends_load(ANCHOR_FILE, &anchor);

	if (ends_read(LOG_DIR, &trail.ends)) {
		trail.ends = anchor;
		if (stored->seq)
			log_line(LOG_DIR "/" ENDS_FILE
					 " is missing or damaged; going on from the last line");
	}
	trail.ends.last_cell = MAX(trail.ends.last_cell, anchor.last_cell);
	if (anchor.last.seq > trail.ends.last.seq)
		trail.ends.last = anchor.last;
	gap.count = trail.ends.last.seq - MIN(trail.ends.last.seq, stored->seq);
	if (host_went_down && has_anchor && stored->seq >= anchor.last.seq) {
		gap.reason = "the host went down before cordond had stopped";
		trail.ends.last = *stored;
	} else if (gap.count) {
		gap.reason = "they were missing from the trail when cordond started";
	} else if (stored->seq > trail.ends.last.seq) {
		trail.ends.last = *stored;
	}
	return gap;
}

int trail_start(char **error)
{
	__close int fd = open(LIVE_PATH, O_RDWR | O_CLOEXEC);
	struct chain stored = chain_start();
	__free byte_vec logged = {};
	struct entry gap;
	uint64_t end = 0;
	int ret;

	trail.timer = must(evtimer_new(events, on_timer, NULL));
	uname(&trail.system);
	ret = read_boot_id(error) ?: wal_open(&logged, error);
	if (ret)
		return ret;

	ret = fd < 0 ? 0 : store_tail(fd, &end, &stored);
	if (!stored.seq)
		find_rotated_tail(&stored);
	gap = find_ends(&stored, sync_start() && !kernel.adopted && !logged.count);
	kernel.state->last_id = MAX(kernel.state->last_id, trail.ends.last_cell);
	resume(&logged);
	ret = ret || fd < 0 ? ret : mend(fd, end);
	if (ret < 0)
		return fail_on(error, ret, "cannot go on from the end of " LIVE_PATH);
	if (ret) {
		gap.count = gap.count ?: 1;
		gap.reason = gap.reason ?: "a line was only half written when the host went down";
	}
	if (gap.reason)
		trail_append(&gap, NULL);

	kernel.state->stalled = false;
	open_live(&end);
	trail_commit((struct receipt){});
	trail_flush();
	if (!trail.committed)
		wal_clear();
	sync_soon(false);
	return 0;
}
