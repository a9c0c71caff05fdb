// SPDX-License-Identifier: GPL-2.0
/* That a deny holds by whatever name, at whatever depth, and against a race. */
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support/cell.h"
#include "support/model.h"

#define WRITABLE_BUT(denies) PROFILE("\"allow\": {\"write\": [\".\"]}, \"deny\": {" denies "}")
#define NO_ENV		     WRITABLE_BUT("\"read\": [\"**/.env\", \"keep/private\"]")

#define RACE_ROUNDS 4000

static const char *workspace, *first, *second;
static uid_t user;
static int held;

ACTION(read_first, open(first, O_RDONLY))
ACTION(create_first, open(first, O_WRONLY | O_CREAT, 0600))
ACTION(rename_first, rename(first, second))
ACTION(exchange_first, renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE))
ACTION(link_first, link(first, second))
ACTION(symlink_first, symlink(first, second))
ACTION(read_beneath_held, openat(held, first, O_RDONLY))

static void start(const char *parent)
{
	workspace = fresh_directory(parent, user);
}

/* Also shows that the tree is untouched by a refusal, and that the call is sound. */
#define refused(error, profile, call, one, two)                      \
	do {                                                         \
		__free char *before = snapshot("."), *after = NULL;  \
                                                                     \
		first = (one);                                       \
		second = (two);                                      \
		expect(error, user, profile, workspace, NULL, call); \
		after = snapshot(".");                               \
		assert_string_equal(after, before);                  \
		expect(0, user, UNCONFINED, workspace, NULL, call);  \
	} while (0)

#define allowed(profile, call, one, two) \
	(first = (one), second = (two), expect(0, user, profile, workspace, NULL, call))

static void floating_deny_holds_at_any_depth(void)
{
	static const char *const paths[] = { ".env", "a/.env", "a/b/c/d/.env", "e/.env/inner" };

	start("/tmp");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		make_file(paths[i], "secret", 0644);
		refused(EACCES, NO_ENV, read_first, paths[i], NULL);
	}
	refused(EACCES, NO_ENV, create_first, "a/b/.env", NULL);
	allowed(NO_ENV, create_first, "a/b/.envy", NULL);
	allowed(NO_ENV, create_first, "a/b/x.env", NULL);
}

static int stop_then_read(void)
{
	raise(SIGSTOP);
	return read_first();
}

static void deny_holds_for_a_file_made_later(void)
{
	siginfo_t stopped;
	pid_t child;

	start("/tmp");
	first = "later/.env";
	child = trial_start((struct trial){ user, NO_ENV, workspace, NULL, stop_then_read });
	must_work(waitid(P_PID, child, &stopped, WSTOPPED));
	assert_int_equal(access("later", F_OK), -1);
	make_file(first, "secret", 0644);
	kill(child, SIGCONT);
	assert_int_equal(trial_finish(child), EACCES);
}

static void no_new_name_gets_round_a_deny(void)
{
	start("/mnt/disk");
	make_file("a/.env", "secret", 0644);
	refused(EXDEV, NO_ENV, link_first, "a/.env", "linked");
	allowed(NO_ENV, symlink_first, "a/.env", "pointer");
	refused(EACCES, NO_ENV, read_first, "pointer", NULL);
	allowed(NO_ENV, symlink_first, "a", "door");
	refused(EACCES, NO_ENV, read_first, "door/../a/./.env", NULL);
	allowed(NO_ENV, rename_first, "a", "b");
	refused(EACCES, NO_ENV, read_first, "b/.env", NULL);
	refused(EACCES, NO_ENV, rename_first, "b/.env", "moved");
}

static void directory_above_a_deny_cannot_move(void)
{
	start("/mnt/disk");
	make_file("keep/private/key", "secret", 0644);
	make_file("other/private/key", "planted", 0644);
	refused(EXDEV, NO_ENV, exchange_first, "other", "keep");
	refused(EXDEV, NO_ENV, rename_first, "keep", "free");
	refused(EXDEV, NO_ENV, rename_first, "other", "keep");
}

static void directory_above_a_variable_cannot_move(void)
{
	__free char *inner = NULL, *profile = NULL;

	start("/tmp");
	make_file("outer/app/private", "secret", 0644);
	profile = format(
		PROFILE("\"allow\": {\"write\": [\"%s\"]}, \"deny\": {\"read\": [\"private\"]}"),
		workspace);
	workspace = inner = format("%s/outer/app", workspace);
	refused(EXDEV, profile, rename_first, "outer", "elsewhere");
}

static void symlink_cannot_stand_in_for_a_directory_above_a_deny(void)
{
	static const char profile[] =
		WRITABLE_BUT("\"write\": [\"tool/settings\", \"**/.git/hooks\"]");

	start("/tmp");
	make_file("mine/settings", "planted", 0644);
	refused(EACCES, profile, symlink_first, "mine", "tool");
	refused(EACCES, profile, symlink_first, ".", "mine/.git");
	must_work(unlink("tool"));
	allowed(profile, symlink_first, "mine", "harmless");
	refused(EACCES, profile, link_first, "harmless", "tool");
	must_work(unlink("tool"));
	refused(EACCES, profile, rename_first, "harmless", "tool");
}

static void new_name_gains_no_right(void)
{
	static const char profile[] = PROFILE(
		"\"allow\": {\"read\": [\".\"], \"write\": [\"out\", \"bin\"], \"exec\": [\"bin\"]}");

	start("/tmp");
	make_file("source", "read only", 0644);
	make_file("out/data", "", 0755);
	make_file("bin/tool", "", 0755);
	refused(EXDEV, profile, link_first, "source", "out/source");
	refused(EXDEV, profile, rename_first, "out/data", "bin/data");
	allowed(profile, rename_first, "bin/tool", "out/tool");
}

static void odd_names_are_only_bytes(void)
{
	static const char profile[] = WRITABLE_BUT(
		"\"read\": [\"a b\", \"line\\nbreak\", \"\\\\*\", \"\\\\[x]\", \"**/*.key\", \"caf?\", \"x (deleted)\"]");
	static const char *const denied[] = { "a b",  "line\nbreak",  "*",
					      "[x]",  "\xff\xfe.key", "\xff/\n.key",
					      "café", "caf\xe9",      "x (deleted)" };
	static const char *const open[] = { "a  b",	   "line",  "star",  "x",
					    "\xff\xfe.ke", "caféé", ".key\n" };

	start("/mnt/disk");
	for (size_t i = 0; i < ARRAY_SIZE(denied); i++) {
		make_file(denied[i], "secret", 0644);
		refused(EACCES, profile, read_first, denied[i], NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(open); i++)
		allowed(profile, create_first, open[i], NULL);
}

/* Goes down by @levels directories whose names have @length bytes. Returns the bytes added. */
static size_t descend(size_t levels, size_t length)
{
	__free char *name = memset(zalloc(length + 1), 'd', length);

	for (size_t level = 0; level < levels; level++) {
		must_work(mkdir(name, 0755));
		must_work(chdir(name));
	}
	return levels * (length + 1);
}

static void deep_and_long_paths_are_judged(void)
{
	static const size_t shapes[][2] = { { 14, 1 },	{ 15, 1 },   { 14, 255 }, { 55, 1 },
					    { 100, 1 }, { 100, 39 }, { 1000, 1 }, { 15, 255 } };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		start("/tmp");
		descend(shapes[i][0], shapes[i][1]);
		make_file(".env", "secret", 0644);
		refused(EACCES, NO_ENV, read_first, ".env", NULL);
		allowed(NO_ENV, create_first, "file", NULL);
	}
}

static void path_past_the_limit_is_denied(void)
{
	char name[256] = {};
	size_t used;

	start("/tmp");
	used = strlen(workspace) + descend(16, 250) + 1;
	memset(name, 'f', CORDON_PATH_MAX - 1 - used);
	allowed(NO_ENV, create_first, name, NULL);
	name[strlen(name)] = 'f';
	refused(EACCES, NO_ENV, create_first, name, NULL);
	refused(EACCES, NO_ENV, read_first, name, NULL);
}

static void deny_holds_in_any_letter_case(void)
{
	static const char *const spellings[] = { ".ENV", ".Env", "KEEP/Private/key",
						 "\xe2\x84\xaa"
						 "eep/private/key" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		start("/mnt/casefold/folded");
		make_file(".env", "secret", 0644);
		make_file("keep/private/key", "secret", 0644);
		/* Or the kernel would show the hooks the name that it has cached. */
		act_as(ROOT);
		sync();
		must_work(write_setting("/proc/sys/vm", "drop_caches", "2"));
		first = spellings[i];
		expect(EACCES, user, NO_ENV, workspace, NULL, read_first);
		expect(0, user, UNCONFINED, workspace, NULL, read_first);
	}
	refused(EXDEV, NO_ENV, rename_first, "KEEP", "free");

	start("/mnt/casefold");
	allowed(NO_ENV, create_first, ".ENV", NULL);
}

static void mounts_are_crossed_by_name(void)
{
	start("/tmp");
	make_file("store/file", "content", 0644);
	make_directories("keep/private");
	make_file("sub/.env", "", 0644);
	make_directories("public");
	act_as(ROOT);
	must_work(mount("store", "keep/private", NULL, MS_BIND, NULL));
	must_work(mount("store/file", "sub/.env", NULL, MS_BIND, NULL));
	must_work(mount("store", "public", NULL, MS_BIND, NULL));

	refused(EACCES, NO_ENV, read_first, "keep/private/file", NULL);
	refused(EACCES, NO_ENV, read_first, "sub/.env", NULL);
	/* In a sandbox, the denies on its other paths hold too. */
	if (trials_nest(user))
		refused(EACCES, NO_ENV, read_first, "public/file", NULL);
	else
		allowed(NO_ENV, read_first, "public/file", NULL);

	held = must_work(open("public", O_PATH));
	must_work(umount2("public", MNT_DETACH));
	/* There it is judged by its other paths. */
	if (!trials_nest(user))
		refused(EACCES, PROFILE("\"allow\": {\"read\": [\"/\"]}"), read_beneath_held,
			"file", NULL);
}

static int flip_forever(void)
{
	int error;

	while (!(error = exchange_first()))
		;
	return error;
}

/* Fails with EBADMSG on seeing the secret, and with ENODATA if the race never went both ways. */
static int read_while_flipping(void)
{
	int opened = 0, denied = 0;

	for (int round = 0;
	     round < RACE_ROUNDS || (round < 50 * RACE_ROUNDS && !(opened && denied)); round++) {
		__close int fd = open("way/in/file", O_RDONLY);
		char content = 0;

		if (fd >= 0 && read(fd, &content, 1) == 1 && content == 's')
			return EBADMSG;
		opened += fd >= 0;
		denied += fd < 0 && errno == EACCES;
	}
	return opened && denied ? 0 : ENODATA;
}

static void race_against(struct trial flipper, action_fn *action, const char *profile)
{
	pid_t child = trial_start(flipper);
	int result =
		trial_finish(trial_start((struct trial){ user, profile, workspace, NULL, action }));

	kill(child, SIGKILL);
	assert_int_equal(trial_finish(child), -SIGKILL);
	assert_int_equal(result, 0);
}

static void racing_a_symlink_gains_nothing(void)
{
	start("/tmp");
	make_file("way/in/file", "public", 0644);
	make_file("keep/private/file", "secret", 0644);
	must_work(symlink("../keep/private", "way/link"));
	first = "way/in";
	second = "way/link";
	race_against((struct trial){ user, NO_ENV, workspace, NULL, flip_forever },
		     read_while_flipping, NO_ENV);
}

/* The names differ in length, so that a torn read of one would not be ".env". */
static int read_both_while_moving(void)
{
	int denied = 0, opened = 0;

	for (int round = 0; round < RACE_ROUNDS; round++) {
		__close int secret = openat(held, ".env", O_RDONLY),
			    public = openat(held, "file", O_RDONLY);

		if (secret >= 0)
			return EBADMSG;
		denied += public < 0;
		opened += public >= 0;
	}
	return opened > denied ? 0 : ENODATA;
}

static void racing_a_rename_gains_nothing(void)
{
	start("/tmp");
	make_file("a/.env", "secret", 0644);
	make_file("a/file", "public", 0644);
	first = "a";
	second = "b/a name that is too long to be stored in the dentry itself";
	make_directories(second);
	held = must_work(open("a", O_PATH));
	race_against((struct trial){ user, NO_ENV, workspace, NULL, flip_forever },
		     read_both_while_moving, NO_ENV);
}

static int move_forever(void)
{
	while (!rename(first, second) && !rename(second, first))
		;
	return errno;
}

static int read_while_never_allowed(void)
{
	for (int round = 0; round < RACE_ROUNDS; round++) {
		__close int fd = openat(held, "x/y/z/file", O_RDONLY);

		if (fd >= 0 || errno != EACCES)
			return EBADMSG;
	}
	return 0;
}

/* Both places are denied, but the directory of one with the name of the other would not be. */
static void half_of_a_rename_is_never_seen(void)
{
	static const char profile[] = PROFILE(
		"\"allow\": {\"read\": [\"a/two\", \"b/one\"]}, \"quiet\": {\"read\": [\".\"]}");

	start("/tmp");
	make_file("a/one/x/y/z/file", "secret", 0644);
	make_file("a/two/file", "public", 0644);
	make_directories("b");
	allowed(profile, read_first, "a/two/file", NULL);
	refused(EACCES, profile, read_first, "a/one/x/y/z/file", NULL);
	first = "a/one";
	second = "b/two";
	held = must_work(open(first, O_PATH));
	race_against((struct trial){ user, UNCONFINED, workspace, NULL, move_forever },
		     read_while_never_allowed, profile);
}

static int change_while_never_allowed(void)
{
	__free char *path = format("/proc/self/fd/%d", held);

	for (int round = 0; round < RACE_ROUNDS; round++) {
		if (!futimens(held, NULL) || errno != EACCES ||
		    !linkat(AT_FDCWD, path, AT_FDCWD, "b/one", AT_SYMLINK_FOLLOW) || errno != EXDEV)
			return EBADMSG;
	}
	return 0;
}

ACTION(touch_held, futimens(held, NULL))

static void half_of_a_rename_lets_no_change_through(void)
{
	static const char profile[] = PROFILE(
		"\"allow\": {\"write\": [\"a/two\", \"b/one\"], \"exec\": [\".\"]}, \"quiet\": {\"write\": [\".\"]}");

	start("/tmp");
	make_file("a/two", "public", 0666);
	make_directories("b");
	held = must_work(open("a/two", O_RDONLY));
	allowed(profile, touch_held, NULL, NULL);
	allowed(profile, link_first, "a/two", "b/one");
	must_work(unlink("b/one"));
	must_work(rename("a/two", "a/one"));
	first = "a/one";
	second = "b/two";
	race_against((struct trial){ user, UNCONFINED, workspace, NULL, move_forever },
		     change_while_never_allowed, profile);
}

static int read_steadily(void)
{
	for (int round = 0; round < RACE_ROUNDS; round++) {
		__close int fd = open("steady/file", O_RDONLY);

		if (fd < 0)
			return errno;
	}
	return 0;
}

static void renames_elsewhere_cause_no_denial(void)
{
	start("/tmp");
	make_file("steady/file", "public", 0644);
	make_directories(first = "one");
	make_directories(second = "two");
	race_against((struct trial){ user, UNCONFINED, workspace, NULL, flip_forever },
		     read_steadily, NO_ENV);
}

static struct model model;
static char *samples[40];

static int compare_with_model(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		__free char *file = format("%s/x", samples[i]);
		unsigned int expected =
			(model_rights(&model, samples[i]) & 1 << RIGHT_LIST) |
			(model_rights(&model, file) & (1 << RIGHT_READ | 1 << RIGHT_WRITE));
		__close int list = open(samples[i], O_RDONLY), read = open(file, O_RDONLY),
			    write = open(file, O_WRONLY);

		if ((unsigned int)((list >= 0) << RIGHT_LIST | (read >= 0) << RIGHT_READ |
				   (write >= 0) << RIGHT_WRITE) != expected) {
			printf("# %s should have %#x\n", file, expected);
			return EBADMSG;
		}
	}
	return 0;
}

static void fast_path_and_full_walk_agree_with_the_model(void)
{
	start("/tmp");
	model.root = workspace;
	model.home = format("%s/h", workspace);
	model.workspace = format("%s/h/a", workspace);
	make_directories(model.workspace);
	setenv("HOME", model.home, true);

	for (uint64_t round = 0; round < 40; round++) {
		__cleanup(arena_release) struct arena arena = {};
		uint64_t seed = round;
		const char *profile;

		model_draw(&model, &seed);
		/* The model loads a locale, which it could not in the cell. */
		model_rights(&model, workspace);
		for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
			samples[i] = arena_keep(&arena, model_draw_path(&model, &seed));
			make_file(arena_keep(&arena, format("%s/x", samples[i])), "", 0644);
		}
		profile = arena_keep(&arena, model_json(&model));
		expect(0, user, profile, model.workspace, NULL, compare_with_model);
		/* Where everything is recorded, no fast path says yes, and the full walk has to. */
		profile = arena_keep(&arena,
				     format("{\"extends\": [%s], \"audit\": \"all\"}", profile));
		expect(0, user, profile, model.workspace, NULL, compare_with_model);
	}
}

static const struct row {
	const char *name;
	void (*test)(void);
} rows[] = {
#define ROW(test) { #test, test }
	ROW(floating_deny_holds_at_any_depth),
	ROW(deny_holds_for_a_file_made_later),
	ROW(no_new_name_gets_round_a_deny),
	ROW(directory_above_a_deny_cannot_move),
	ROW(directory_above_a_variable_cannot_move),
	ROW(symlink_cannot_stand_in_for_a_directory_above_a_deny),
	ROW(new_name_gains_no_right),
	ROW(odd_names_are_only_bytes),
	ROW(deep_and_long_paths_are_judged),
	ROW(path_past_the_limit_is_denied),
	ROW(deny_holds_in_any_letter_case),
	ROW(mounts_are_crossed_by_name),
	ROW(racing_a_symlink_gains_nothing),
	ROW(racing_a_rename_gains_nothing),
	ROW(half_of_a_rename_is_never_seen),
	ROW(half_of_a_rename_lets_no_change_through),
	ROW(renames_elsewhere_cause_no_denial),
	ROW(fast_path_and_full_walk_agree_with_the_model),
};

static void as_root(void **row)
{
	user = ROOT;
	((const struct row *)*row)->test();
}

static void as_a_user(void **row)
{
	user = AGENT;
	((const struct row *)*row)->test();
}

int main(void)
{
	keep_mounts_private();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		suite_add(format("paths: %s as root", rows[i].name), as_root, &rows[i]);
		suite_add(format("paths: %s as a user", rows[i].name), as_a_user, &rows[i]);
	}
	return suite_run("paths");
}
