// SPDX-License-Identifier: GPL-2.0
/* That a deny holds however leniently a filesystem reads a name, and that other names work. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/cell.h"

#define DENIES                                                                             \
	PROFILE("\"allow\": {\"write\": [\".\"]}, \"deny\": {\"write\": [\".git/hooks\"]," \
		"\"read\": [\"**/.env\", \"Geheim/Übung\", \"kasse\", \"秘密\"]}")

/*
 * The first has capitals, an accent and a final dot, which the denies beneath it must get past. The
 * second is one that the module's fast path follows.
 */
static const char *const workspaces[] = { "Café Inc.", "Shop" };

enum {
	EXFAT_FUSE = 1,
	EXFAT = 2,
	EXT4 = 4,
	ALL = 7
};

static const char *const mounts[] = { "/mnt/exfat-fuse", "/mnt/exfat", "/mnt/casefold/folded" };

static const struct row {
	const char *name;
	int flags;
	int error;
	int filesystems; /* in which the control finds the file */
} rows[] = {
	{ ".ENV", O_RDONLY, EACCES, ALL },
	{ ".git/HOOKS/pre-commit", O_WRONLY | O_CREAT, EACCES, ALL },
	{ "geheim/übung", O_RDONLY, EACCES, ALL },
	{ "geheim/u\u0308bung", O_RDONLY, EACCES, EXT4 },
	{ "\u212aaße", O_RDONLY, EACCES, EXT4 },
	{ ".env..", O_RDONLY, EACCES, EXFAT },
	{ ".git./hooks./pre-push", O_WRONLY | O_CREAT, EACCES, EXFAT },
	{ "秘密", O_RDONLY, EACCES, ALL },
	{ "bad\xc0\xae", O_WRONLY | O_CREAT, EACCES, EXT4 },
	{ "Übung", O_WRONLY | O_CREAT, 0, ALL },
	{ "Geheim/résumé.txt", O_WRONLY | O_CREAT, 0, ALL },
	{ "写真", O_WRONLY | O_CREAT, 0, ALL },
	{ "Привет 한글", O_WRONLY | O_CREAT, 0, ALL },
	{ ".envy", O_WRONLY | O_CREAT, 0, ALL },
};

static const struct row *current;

/* So that the directory is one that a fast path remembers. */
static int open_after_neighbour(void)
{
	__free char *neighbour = format(
		"%.*sneighbour", (int)(basename(current->name) - current->name), current->name);

	close(open(neighbour, O_WRONLY | O_CREAT, 0666));
	return open(current->name, current->flags, 0666);
}

ACTION(open_it, open_after_neighbour())

#define PLACES (ARRAY_SIZE(mounts) * ARRAY_SIZE(workspaces))

static char *workspace_at(size_t place)
{
	return format("%s/%s", mounts[place % ARRAY_SIZE(mounts)],
		      workspaces[place / ARRAY_SIZE(mounts)]);
}

static void is_judged(void **state)
{
	current = *state;
	for (size_t place = 0; place < PLACES; place++) {
		__free char *workspace = workspace_at(place);
		size_t i = place % ARRAY_SIZE(mounts);

		for (uid_t user = ROOT; current->filesystems >> i & 1 && user <= AGENT;
		     user += AGENT) {
			/* Or the kernel would show the hooks the name that it has cached. */
			must_work(write_setting("/proc/sys/vm", "drop_caches", "2"));
			must_work(chdir(workspace));
			expect(current->error, user, DENIES, NULL, NULL, open_it);
			expect(0, user, UNCONFINED, NULL, NULL, open_it);
		}
	}
}

#define RACE_TURNS 100

/* Odd for as long as the directory is sure to have the name that is denied. */
static atomic_uint *turn;
static int held;

static int move_forever(void)
{
	while (!rename("Open/Till", "Open/VAULT")) {
		++*turn;
		usleep(500);
		++*turn;
		if (rename("Open/VAULT", "Open/Till"))
			break;
		usleep(500);
	}
	return errno;
}

/* Fails with EBADMSG on an open under that name, and goes on until both names were met often. */
static int read_while_moving(void)
{
	unsigned int last_turn = 0, opened = 0, denied = 0;

	alarm(120);
	while (opened < RACE_TURNS || denied < RACE_TURNS) {
		unsigned int before = *turn;
		__close int fd = openat(held, "file", O_RDONLY);

		if (before != *turn)
			continue;
		if (fd >= 0 && before % 2)
			return EBADMSG;
		if (before != last_turn && (fd >= 0 || before % 2)) {
			++*(fd >= 0 ? &opened : &denied);
			last_turn = before;
		}
	}
	return 0;
}

/* Only its folded spelling is denied, so a fast path has to remember that one rightly too. */
static void is_judged_in_a_race(void **state)
{
	static const char profile[] =
		PROFILE("\"allow\": {\"read\": [\".\"]}, \"deny\": {\"read\": [\"open/vault\"]}");
	__free char *workspace = format("%s/Shop", (const char *)*state);
	__close int directory = -1;
	pid_t mover;
	int result;

	must_work(chdir(workspace));
	make_file("Open/Till/file", "secret", 0666);
	held = directory = must_work(open("Open/Till", O_PATH));
	*turn = 0;
	mover = trial_start((struct trial){ ROOT, UNCONFINED, .action = move_forever });
	result = trial_finish(
		trial_start((struct trial){ AGENT, profile, .action = read_while_moving }));
	kill(mover, SIGKILL);
	assert_int_equal(trial_finish(mover), -SIGKILL);
	rename("Open/VAULT", "Open/Till");
	assert_int_equal(result, 0);
}

int main(void)
{
	static const char *const files[] = { ".env", ".git/hooks/sample", "Geheim/Übung", "kasse",
					     "秘密" };

	umask(0);
	for (size_t place = 0; place < PLACES; place++) {
		__free char *workspace = workspace_at(place);

		for (size_t file = 0; file < ARRAY_SIZE(files); file++) {
			__free char *path = format("%s/%s", workspace, files[file]);

			make_file(path, "secret", 0666);
			*strrchr(path, '/') = '\0';
			chmod(path, 0777);
		}
	}
	sync();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		__free char *name = text_printable(rows[i].name);

		suite_add(format("spellings: %s", name), is_judged, &rows[i]);
	}
	turn = mmap(NULL, sizeof(*turn), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++)
		suite_add(format("spellings: a folder that gets a denied name in a race, on %s",
				 basename(mounts[i])),
			  is_judged_in_a_race, mounts[i]);
	return suite_run("spellings");
}
