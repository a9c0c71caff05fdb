// SPDX-License-Identifier: GPL-2.0
/*
 * That a verdict follows a change at once, whatever the kernel remembers. A confined reader opens a
 * file without pause, while a process outside takes it out of reach and brings it back.
 */
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libcordon/cordon.h"
#include "support/cell.h"

#define CLOSED PROFILE("\"allow\": {\"read\": [\".\"]}, \"deny\": {\"read\": [\"private\"]}")

#define DIRECTORIES 32

enum stage {
	OPEN,
	CLOSING,
	SHUT,
	OPENING,
	STAGES
};

static struct {
	atomic_int step;    /* its remainder is the stage; negative at the end */
	atomic_int checked; /* the last step that the reader has seen from start to finish */
	atomic_ullong cell;
} *race;

static int held;

struct row {
	const char *name;
	int rounds;
	void (*prepare)(void);
	void (*change)(bool shut);
	int (*look)(bool shut);
};

static const struct row *row;

static int try_open(int directory, const char *path)
{
	__close int fd = openat(directory, path, O_RDONLY);

	return fd < 0 ? errno : 0;
}

static int look_in_held(bool shut)
{
	return try_open(held, "file");
}

static void hold_directory(void)
{
	make_file("public/a/b/file", "", 0644);
	held = must_work(open("public/a/b", O_PATH));
}

static void rename_ancestor(bool shut)
{
	must_work(shut ? rename("public", "private") : rename("private", "public"));
}

static void hold_mount(void)
{
	make_directories("public");
	make_directories("private");
	must_work(mount("outer", "public", "tmpfs", 0, NULL));
	make_directories("public/a");
	must_work(mount("inner", "public/a", "tmpfs", 0, NULL));
	hold_directory();
}

static void move_mount_above(bool shut)
{
	must_work(mount(shut ? "public" : "private", shut ? "private" : "public", NULL, MS_MOVE,
			NULL));
}

static void bind_twice(void)
{
	make_file("public/a/file", "", 0644);
	make_directories("private");
	must_work(mount("public", "private", NULL, MS_BIND, NULL));
}

static void change_nothing(bool shut)
{
}

static int look_by_either_mount(bool shut)
{
	return try_open(AT_FDCWD, shut ? "private/a/file" : "public/a/file");
}

static char *numbered(bool shut, int number, const char *rest)
{
	return format("%s/%d%s", shut ? "private" : "public", number, rest);
}

static void make_numbered(bool shut)
{
	for (int i = 0; i < DIRECTORIES; i++) {
		__free char *directory = numbered(shut, i, "");

		make_directories(directory);
	}
	for (int i = 0; i < DIRECTORIES; i++) {
		__free char *file = numbered(shut, i, "/file");

		make_file(file, "", 0644);
	}
}

static void make_public(void)
{
	make_numbered(false);
}

/* After the pause, the new directories get the memory that the old ones had. */
static void remake_elsewhere(bool shut)
{
	for (int i = 0; i < DIRECTORIES; i++) {
		__free char *file = numbered(!shut, i, "/file"),
			    *directory = numbered(!shut, i, "");

		must_work(unlink(file));
		must_work(rmdir(directory));
	}
	usleep(100000);
	make_numbered(shut);
}

/* Returns -1 if they do not all have the same answer. */
static int look_in_numbered(bool shut)
{
	int answer = 0;

	/* Looking while they are remade would use up that memory. */
	for (int i = 0; i < DIRECTORIES && race->step % 2 == 0; i++) {
		__free char *file = numbered(shut, i, "/file");
		int error = try_open(AT_FDCWD, file);

		answer = !i || error == answer ? error : -1;
	}
	return answer;
}

static void amend(bool shut)
{
	__free char *command = format("cordon %s %llu read=public >/dev/null 2>&1",
				      shut ? "revoke" : "grant", race->cell);

	/* The first revoke may only take back the grant. */
	for (int times = 1 + shut; times; times--)
		assert_int_equal(system(command), 0);
}

static int read_throughout(void)
{
	for (int step; (step = race->step) >= 0; sched_yield()) {
		bool shut = step % STAGES == SHUT || step % STAGES == OPENING;
		int error = row->look(shut);

		if (step != race->step || step % STAGES == CLOSING || step % STAGES == OPENING)
			continue;
		if (error != (shut ? EACCES : 0))
			return error ?: EBADMSG;
		race->checked = step;
	}
	return 0;
}

static int enter_and_read(void)
{
	int64_t cell = cordon_enter(CLOSED, ".", NULL);

	race->cell = cell;
	return cell < 0 ? ENOTCONN : read_throughout();
}

static int look_unconfined(void)
{
	return row->look(true);
}

static bool is_running(pid_t child)
{
	siginfo_t ended = {};

	return !waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid;
}

static void run_row(void **state)
{
	pid_t reader;

	row = *state;
	fresh_directory("/tmp", ROOT);
	row->prepare();
	race->step = 0;
	race->checked = -1;
	reader = trial_start((struct trial){ AGENT, UNCONFINED, .action = enter_and_read });
	for (int round = 0; round < 2 * row->rounds; round++) {
		while (race->checked != race->step && is_running(reader))
			sched_yield();
		if (round == 1)
			expect(0, AGENT, UNCONFINED, .action = look_unconfined);
		race->step++;
		row->change(race->step % STAGES == CLOSING);
		race->step++;
	}
	race->step = -1;
	assert_int_equal(trial_finish(reader), 0);
}

static const struct row rows[] = {
	{ "a directory above is renamed", 100, hold_directory, rename_ancestor, look_in_held },
	{ "a mount above is moved", 100, hold_mount, move_mount_above, look_in_held },
	{ "one directory is mounted twice", 20, bind_twice, change_nothing, look_by_either_mount },
	{ "dentries are reused", 6, make_public, remake_elsewhere, look_in_numbered },
	{ "a right is revoked and granted", 2, hold_directory, amend, look_in_held },
};

int main(void)
{
	cpu_set_t first = {};

	/* What is remembered, and memory that is freed, stay with one processor. */
	CPU_SET(0, &first);
	must_work(sched_setaffinity(0, sizeof(first), &first));
	keep_mounts_private();
	must_work(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		suite_add(format("changes: %s", rows[i].name), run_row, &rows[i]);
	return suite_run("changes");
}
