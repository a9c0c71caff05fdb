// SPDX-License-Identifier: GPL-2.0
#include "daemon/edits/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/edits/watches.h"

/* Of one user. Those that have ended wait to be fetched, and the oldest make way. */
#define MAX_LIVE  128
#define MAX_FILES 256
/* Taken at the start, so that a cell which fills the disk is still recorded. */
#define RESERVED_BYTES (1 << 20)

struct recording {
	LIST_ENTRY(recording) link;
	struct cell *cell;
	int fd;
	off_t size;
	bool takes_roots;
	uint32_t root_count;
	struct root {
		struct cordon_watch_key key;
		uint64_t watch;
		uint64_t lost_before;
	} roots[MAX_ROOTS];
};

static LIST_HEAD(, recording) recordings;

char *recording_path(uid_t owner, uint64_t cell, uint64_t born)
{
	return format(RECORDING_DIR "/%u-%020" PRIu64 "-%" PRIu64, owner, cell, born);
}

static struct recording *find(uint64_t cell)
{
	struct recording *recording;

	LIST_FOREACH(recording, &recordings, link) {
		if (recording->cell->id == cell)
			break;
	}
	return recording;
}

static struct recording *open_recording(struct cell *cell, int flags)
{
	__free char *path = recording_path(cell->owner, cell->id, cell_in_kernel(cell)->born);
	int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
	struct recording *recording;

	if (fd < 0)
		return NULL;
	recording = zalloc(sizeof(*recording));
	*recording = (struct recording){ .cell = cell, .fd = fd, .size = lseek(fd, 0, SEEK_END) };
	LIST_INSERT_HEAD(&recordings, recording, link);
	return recording;
}

/* Edits leave room for the marks and the end. */
static int append(struct recording *recording, const struct note *note)
{
	off_t limit = MAX_RECORDING_SIZE - (note->kind == NOTE_EDIT ? RESERVED_BYTES : 0);
	static byte_vec bytes;
	int ret;

	bytes.count = 0;
	note_encode(note, &bytes);
	if (recording->size + (off_t)bytes.count > limit)
		return -EFBIG;
	ret = write_all(recording->fd, bytes.items, bytes.count);
	if (!ret)
		recording->size += (off_t)bytes.count;
	else if (ftruncate(recording->fd, recording->size))
		recording->size = MAX_RECORDING_SIZE;
	return ret;
}

static struct root *add_root(struct recording *recording, const struct cordon_watch_key *key)
{
	uint64_t watch = recording->root_count < MAX_ROOTS ? watch_get(key) : 0;

	if (!watch)
		return NULL;
	recording->roots[recording->root_count] = (struct root){ *key, watch, watch_lost(key) };
	return &recording->roots[recording->root_count++];
}

/* The launcher counts the roots in the file, and so learns of a failure. */
void recordings_add_root(const struct cordon_watch_request *request)
{
	struct recording *recording = find(request->cell);
	const struct root *root =
		recording && recording->takes_roots ? add_root(recording, &request->key) : NULL;

	if (root)
		append(recording, &(struct note){ NOTE_ROOT, root->key, root->lost_before });
}

static void adopt_roots(struct recording *recording)
{
	char start[MAX_ROOTS * sizeof(struct note)];
	ssize_t size = pread(recording->fd, start, sizeof(start), 0);
	struct wire in = { start, size > 0 ? size : 0 };

	while (in.left) {
		struct root *root;
		struct note note;

		note_decode(&in, &note);
		root = in.failed || note.kind != NOTE_ROOT ? NULL : add_root(recording, &note.key);
		if (!root)
			break;
		root->lost_before = note.lost;
	}
}

void recordings_adopt(void)
{
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		struct recording *recording =
			cell_is_recorded(cell) ? open_recording(cell, 0) : NULL;

		if (recording)
			adopt_roots(recording);
		else
			cell_set_flags(cell, CORDON_CELL_RECORDED, 0);
	}
	watches_sweep();
}

static bool was_made_in(const struct cordon_event *event, const struct cell *cell)
{
	for (int i = 0; i < CORDON_LABEL_CELLS && event->label.cells[i]; i++) {
		if ((event->label.cells[i] & CORDON_SLOT_MASK) == cell->slot)
			return cell_in_kernel(cell)->born <= event->label.taken;
	}
	return false;
}

void recordings_note_edit(const struct cordon_event *event, const char *path)
{
	struct note note = { NOTE_EDIT, .pid = event->pid, .flags = event->flags, .path = path };
	struct recording *recording;

	if (event->flags & (CORDON_EDIT_MOVED_FROM | CORDON_EDIT_MOVED_TO))
		note.thread = event->thread;
	LIST_FOREACH(recording, &recordings, link) {
		for (note.root = 0; note.root < recording->root_count; note.root++) {
			if (recording->roots[note.root].watch != event->number)
				continue;
			note.is_own = was_made_in(event, recording->cell);
			if (append(recording, &note))
				watch_count_as_lost(&recording->roots[note.root].key);
		}
	}
}

/* By way of another name, since the user may have mounted something on this one. */
static int make_snapshot_directory(uid_t owner)
{
	__free char *path = format(SNAPSHOT_DIR "/%u", owner), *draft = format("%s~", path);
	int ret = 0;

	if ((mkdir(draft, 0700) && errno != EEXIST) || lchown(draft, owner, -1) ||
	    renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE))
		ret = errno == EEXIST ? 0 : -errno;
	rmdir(draft);
	return ret;
}

static void remove_oldest(uid_t owner)
{
	__free char *pattern = format(RECORDING_DIR "/%u-*", owner);
	__cleanup(globfree) glob_t files = {};

	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i + MAX_FILES <= files.gl_pathc; i++) {
		if (!find(strtoull(strchr(basename(files.gl_pathv[i]), '-') + 1, NULL, 10)))
			unlink(files.gl_pathv[i]);
	}
}

int recording_start(struct cell *cell, char **error)
{
	struct recording *recording;
	size_t live = 0;
	int ret;

	LIST_FOREACH(recording, &recordings, link)
		live += recording->cell->owner == cell->owner;
	if (live >= MAX_LIVE)
		return fail(error, EDQUOT, "one user may have %d cells with snapshots at a time",
			    MAX_LIVE);
	ret = make_snapshot_directory(cell->owner);
	if (ret)
		return fail(error, -ret, "cannot make a directory in " SNAPSHOT_DIR ": %s",
			    strerror(-ret));
	remove_oldest(cell->owner);
	recording = open_recording(cell, O_CREAT | O_EXCL);
	if (!recording)
		return fail(error, errno, "cannot make a file in " RECORDING_DIR ": %m");
	fallocate(recording->fd, FALLOC_FL_KEEP_SIZE, 0, RESERVED_BYTES);
	recording->takes_roots = true;
	cell_set_flags(cell, CORDON_CELL_RECORDED, CORDON_CELL_RECORDED);
	return 0;
}

static uint64_t count_lost(const struct recording *recording)
{
	uint64_t lost = 0;

	for (uint32_t i = 0; i < recording->root_count; i++)
		lost += watch_lost(&recording->roots[i].key) - recording->roots[i].lost_before;
	return lost;
}

int recording_mark(struct cell *cell, pid_t undoer, char **error)
{
	struct recording *recording = find(cell->id);
	int ret;

	recording->takes_roots = false;
	ret = append(recording,
		     &(struct note){ NOTE_MARK, .lost = count_lost(recording), .pid = undoer });
	return ret ? fail(error, -ret, "cannot write in " RECORDING_DIR ": %s", strerror(-ret)) : 0;
}

/* One that lacks its end is taken to have a gap. */
void recording_end(struct cell *cell)
{
	struct recording *recording = cell_is_recorded(cell) ? find(cell->id) : NULL;

	if (!recording)
		return;
	append(recording, &(struct note){ NOTE_END, .lost = count_lost(recording),
					  .time = clock_ns(CLOCK_REALTIME) });
	cell_set_flags(cell, CORDON_CELL_RECORDED, 0);
	for (uint32_t i = 0; i < recording->root_count; i++)
		watch_put(&recording->roots[i].key);
	LIST_REMOVE(recording, link);
	close(recording->fd);
	free(recording);
}
