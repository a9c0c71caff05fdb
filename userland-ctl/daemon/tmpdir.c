// SPDX-License-Identifier: GPL-2.0
#include "daemon/tmpdir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi.h"
#include "common/files.h"
#include "common/paths.h"
#include "daemon/daemon.h"
#include "daemon/worker.h"

/* Beyond this a subtree is moved to the top, so that no depth can use up descriptors or stack. */
#define MAX_DEPTH 64

struct removal {
	char *path;
	void (*done)(void *context);
	void *context;
};

static int open_beneath(int directory, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_DIRECTORY | O_CLOEXEC,
				.resolve =
					RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV };

	return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

static int open_parent(const char *path)
{
	__close int top = open(CELL_TMP_DIR, O_PATH | O_CLOEXEC);
	const char *rest = path_beneath(path, CELL_TMP_DIR);
	__free char *parent = rest ? format(".%.*s", (int)(strrchr(rest, '/') - rest), rest) : NULL;

	return top < 0 || !parent ? -1 : open_beneath(top, parent, O_PATH);
}

/* Short, since the path of a socket in it may have only 107 bytes. */
char *tmpdir_name(const char *parent, uint64_t id)
{
	if (parent)
		return format("%s/.%" PRIu64, parent, id);
	/* Ids start again at each boot, when old directories may still be on their way out. */
	return format(CELL_TMP_DIR "/%" PRIu64 "-%04u", id, arc4random_uniform(10000));
}

int tmpdir_create(const char *path, uid_t user, char **error)
{
	const char *name = basename(path);
	__close int parent = open_parent(path);
	bool nested = *name == '.';
	int ret;

	if (parent < 0)
		return fail(error, errno, "cannot make %s: %m", path);

	/* In a directory that a user controls, act as that user. */
	setfsuid(nested ? user : 0);
	ret = mkdirat(parent, name, user == CORDON_ANY_UID ? 01700 : 0700) ? errno : 0;
	setfsuid(0);

	if (!ret && !nested &&
	    (user == CORDON_ANY_UID ? fchmodat(parent, name, 01777, 0) :
				      fchownat(parent, name, user, -1, 0)))
		ret = errno;
	return ret ? fail(error, ret, "cannot make %s: %s", path, strerror(ret)) : 0;
}

static bool empty_directory(int fd, int depth);

/* Returns whether that brought the end any nearer. */
static bool remove_entry(int directory, const char *name, int depth)
{
	__free char *moved = NULL;
	bool progress;

	if (!unlinkat(directory, name, 0) || !unlinkat(directory, name, AT_REMOVEDIR))
		return true;
	/* Go, for one, leaves directories that not even their owner may write to. */
	if (faccessat(directory, name, R_OK | W_OK | X_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) &&
	    fchmodat(directory, name, 0700, AT_SYMLINK_NOFOLLOW))
		return false;

	if (depth == MAX_DEPTH) {
		moved = format("deep-%08x", arc4random());
		return !renameat(directory, name, WORKER_FD, moved);
	}
	progress = empty_directory(open_beneath(directory, name, O_RDONLY), depth + 1);
	return !unlinkat(directory, name, AT_REMOVEDIR) || progress;
}

/* Closes @fd. */
static bool empty_directory(int fd, int depth)
{
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	bool progress = false;
	struct dirent *entry;

	if (!listing)
		return false;
	while ((entry = readdir(listing))) {
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			progress |= remove_entry(dirfd(listing), entry->d_name, depth);
	}
	closedir(listing);
	return progress;
}

static bool run_removal(void *context)
{
	fchmod(WORKER_FD, 0700);
	while (empty_directory(open_beneath(WORKER_FD, ".", O_RDONLY), 0))
		;
	return true;
}

static bool remove_if_empty(const char *path)
{
	__close int parent = open_parent(path);

	return parent < 0 || !unlinkat(parent, basename(path), AT_REMOVEDIR) ||
	       (errno != ENOTEMPTY && errno != EEXIST);
}

static void on_emptied(void *context, bool succeeded)
{
	__free struct removal *removal = context;
	__free char *path = removal->path;

	if (!remove_if_empty(path))
		log_line("%s holds files that its owner cannot remove, and is left", path);
	if (removal->done)
		removal->done(removal->context);
}

bool tmpdir_remove(const char *path, void (*done)(void *context), void *context)
{
	struct job job = { .run = run_removal, .done = on_emptied };
	__close int parent = -1, directory = -1;
	struct removal *removal;
	struct stat status;

	if (remove_if_empty(path))
		return true;
	parent = open_parent(path);
	directory = open_beneath(parent, basename(path), O_RDONLY);
	if (directory < 0 || fstat(directory, &status))
		return true;

	removal = zalloc(sizeof(*removal));
	*removal = (struct removal){ copy_string(path), done, context };
	job.user = status.st_uid;
	job.fd = directory;
	job.context = removal;
	if (!worker_start(&job))
		return false;

	log_line("cannot start a process to remove %s", path);
	free(removal->path);
	free(removal);
	return true;
}
