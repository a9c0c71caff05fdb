// SPDX-License-Identifier: GPL-2.0
/* That a cell's own mounts change no verdict, and what a container may do with the host's files. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/privilege.h"
#include "libcordon/cordon.h"
#include "support/cell.h"

#define RULES                                                                              \
	"\"allow\": {\"write\": [\"open\", \"/mnt/disk/second\"], \"read\": [\"seen\"]}, " \
	"\"deny\": {\"read\": [\"open/secret\", \"**/*.key\", \"/mnt/disk/second/closed\"], \"write\": [\"open/a/kept\"]}"
#define PLAIN  PROFILE(RULES)
#define NESTED "{\"extends\": [\"base\", \"nested\"], " RULES "}"

#define STEPS  60
#define PLACES 8

static const char *const directories[] = { ".",		  "open", "open/a", "open/a/kept",
					   "open/secret", "seen", "seen/b", "unseen" };
static const char *const names[] = { "file", "x.key" };
static const char *top;

static void make_tree(void)
{
	top = fresh_directory("/mnt/disk", AGENT);
	for (size_t i = 0; i < ARRAY_SIZE(directories) * ARRAY_SIZE(names); i++) {
		__free char *path = format("%s/%s", directories[i / 2], names[i % 2]);

		make_file(path, "", 0644);
	}
}

static int try_open(const char *path, int flags)
{
	__close int fd = open(path, flags, 0644);

	return fd < 0 ? errno : 0;
}

/* Each digit is whether one kind of access is denied. */
static unsigned int verdicts_on(const char *path)
{
	return !!try_open(path, O_RDONLY) + 10 * !!try_open(path, O_WRONLY) +
	       100 * !!chmod(path, 0644) + 1000 * !!setxattr(path, "user.mark", "", 0, 0);
}

/* Which of the directories is mounted at each place in the sandbox's own root. */
static int mounted[PLACES];
static unsigned int on_host[ARRAY_SIZE(directories)][ARRAY_SIZE(names)];
static uint64_t seed;

static bool all_agree(void)
{
	for (size_t i = 0; i < PLACES * ARRAY_SIZE(directories) * ARRAY_SIZE(names); i++) {
		size_t place = i % PLACES, directory = i / PLACES / 2, name = i / PLACES % 2;
		const char *rest = !mounted[place] ? directories[directory] :
						     path_beneath(directories[directory],
								  directories[mounted[place]]);
		__free char *path = rest ? format("/%zu/%s/%s", place, rest, names[name]) : NULL;

		if (path && verdicts_on(path) != on_host[directory][name]) {
			printf("# %s is %s/%s: %04u, and on the host %04u\n", path,
			       directories[directory], names[name], verdicts_on(path),
			       on_host[directory][name]);
			return false;
		}
	}
	return true;
}

/* Gives a new root the places of the old one, or else the whole tree at each. */
static int pivot(bool is_first)
{
	const char *root = is_first ? "/tmp" : "/next";

	if (mount("none", root, "tmpfs", 0, NULL))
		return errno;
	for (int place = 0; place < PLACES; place++) {
		__free char *old = format("/%d", place), *new = format("%s/%d", root, place);

		if (mkdir(new, 0755) || mount(is_first ? top : old, new, NULL, MS_BIND, NULL))
			return errno;
	}
	return chdir(root) || mkdir("next", 0755) || syscall(SYS_pivot_root, ".", ".") ||
			       umount2(".", MNT_DETACH) || chdir("/") ?
		       errno :
		       0;
}

/* The first place keeps the whole tree. A bind is made from any that has the directory. */
static int bind_at_random(void)
{
	int to = 1 + (int)random_below(&seed, PLACES - 1), from = (int)random_below(&seed, PLACES),
	    directory = (int)random_below(&seed, ARRAY_SIZE(directories));
	const char *rest =
		mounted[from] ? path_beneath(directories[directory], directories[mounted[from]]) :
				directories[directory];
	__free char *source = format("/%d/%s", rest ? from : 0, rest ?: directories[directory]),
		    *target = format("/%d", to);

	mounted[to] = directory;
	return mount(source, target, NULL, MS_BIND, NULL) ? errno : 0;
}

static int mount_at_random(void)
{
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(directories) * ARRAY_SIZE(names); i++) {
		__free char *path = format("%s/%s", directories[i / 2], names[i % 2]);

		on_host[i / 2][i % 2] = verdicts_on(path);
	}
	if (on_host[1][0] || on_host[3][0] != 1110 || on_host[4][0] != 1111 ||
	    on_host[5][0] != 1110 || on_host[7][0] != 1111)
		return EDOM;
	ret = enter_namespaces() ?: pivot(true);
	for (int step = 0; !ret && step < STEPS; step++)
		ret = (random_below(&seed, 8) ? bind_at_random() : pivot(false)) ?:
			      all_agree()					 ? 0 :
										   EBADE;
	fflush(stdout);
	return ret;
}

static void random_binds_and_pivots_change_no_verdict(void **state)
{
	make_tree();
	for (long left = strtol(getenv("SEEDS") ?: "1", NULL, 10); left; left--) {
		seed = left;
		expect(0, AGENT, NESTED, .action = mount_at_random);
	}
}

static int bind(const char *source, const char *target)
{
	return mount(source, target, NULL, MS_BIND, NULL) ? errno : 0;
}

static int mount_new(const char *type, const char *options)
{
	return enter_namespaces() ?: mount("none", "unseen", type, 0, options) ? errno : 0;
}

static int read_a_secret_under_an_allowed_name(void)
{
	return enter_namespaces()			     ?:
		       bind("open/secret/file", "open/file") ?:
							       try_open("open/file", O_RDONLY);
}

static int write_through_an_allowed_directory(void)
{
	return enter_namespaces()	      ?:
		       bind("seen", "open/a") ?:
						try_open("open/a/new", O_WRONLY | O_CREAT);
}

static int move_a_secret_out_of_its_deny(void)
{
	return enter_namespaces()	      ?:
		       bind("open", "unseen") ?:
		       rename("unseen/secret", "unseen/moved") ||
			       rename("unseen/moved", "unseen/secret") ?
		       errno :
		       0;
}

static int read_through_a_detached_tree(void)
{
	int ret = enter_namespaces(), tree = open_tree(AT_FDCWD, "open/secret", OPEN_TREE_CLONE);

	return ret ?: tree < 0 || openat(tree, "file", O_RDONLY) < 0 ? errno : 0;
}

static int read_another_proc(void)
{
	int ret = enter_namespaces() ?: bind("/proc/sys/net", "open");

	return ret ?: try_open("open/core/somaxconn", O_RDONLY);
}

static int run_a_copy_in_a_tmpfs(void)
{
	__free byte_vec program = {};
	int ret = -read_file("/usr/bin/true", SIZE_MAX, &program) ?: mount_new("tmpfs", NULL);

	return ret								       ?:
		       -update_file("unseen/true", program.items, program.count, 0755) ?:
		       run_program(AT_FDCWD, "unseen/true", 0);
}

static int mount_an_overlay(void)
{
	return mount_new("overlay", "lowerdir=open/secret:seen");
}

static int configure_an_overlay(void)
{
	int ret = enter_namespaces(), context = fsopen("overlay", 0);

	return ret ?:
		       fsconfig(context, FSCONFIG_SET_STRING, "lowerdir", "open/secret:seen", 0) ?
		       errno :
		       0;
}

static int make_a_ramfs(void)
{
	int ret = enter_namespaces(), context = fsopen("ramfs", 0);

	return ret ?: fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) ? errno : 0;
}

static int configure_a_tmpfs(void)
{
	int ret = enter_namespaces(), context = fsopen("tmpfs", 0);

	return ret ?:
		       fsconfig(context, FSCONFIG_SET_STRING, "size", "1m", 0) ||
			       fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) ?
		       errno :
		       0;
}

static int nest_within_a_cell_that_may_not(void)
{
	char *error = NULL;

	return confinement() > 0 && cordon_enter(PLAIN, ".", &error) < 0 ? EDOM :
									   enter_namespaces();
}

static const struct row {
	const char *name;
	action_fn *action;
	int error;
} rows[] = {
#define ROW(action, error) { #action, action, error }
	ROW(enter_namespaces, 0),
	ROW(configure_a_tmpfs, 0),
	ROW(read_a_secret_under_an_allowed_name, EACCES),
	ROW(write_through_an_allowed_directory, EACCES),
	ROW(move_a_secret_out_of_its_deny, EACCES),
	ROW(read_through_a_detached_tree, EACCES),
	ROW(read_another_proc, EACCES),
	ROW(run_a_copy_in_a_tmpfs, EACCES),
	ROW(mount_an_overlay, EPERM),
	ROW(configure_an_overlay, EPERM),
	ROW(make_a_ramfs, EPERM),
	ROW(nest_within_a_cell_that_may_not, EPERM),
};

static void test_row(void **state)
{
	const struct row *row = *state;

	make_tree();
	expect(row->error, AGENT, NESTED, .action = row->action);
	expect(EPERM, AGENT, PLAIN, .action = enter_namespaces);
	expect(0, AGENT, UNCONFINED, .action = row->action);
}

static int read_what_has_a_denied_path_too(void)
{
	return enter_namespaces() ?: try_open("open/closed/file", O_RDONLY);
}

static int write_what_is_allowed_by_its_other_path(void)
{
	return enter_namespaces() ?: try_open("unseen/file", O_WRONLY);
}

static void mount_on_host(const char *source)
{
	act_as(ROOT);
	make_directories("/mnt/disk/second/");
	assert_int_equal(bind(source, "/mnt/disk/second"), 0);
}

static void every_deny_applies_to_a_file_with_several_paths(void **state)
{
	make_tree();
	make_file("open/closed/file", "", 0644);
	expect(0, AGENT, NESTED, .action = read_what_has_a_denied_path_too);
	mount_on_host("open");
	expect(EACCES, AGENT, NESTED, .action = read_what_has_a_denied_path_too);
	must_work(umount("/mnt/disk/second"));

	expect(EACCES, AGENT, NESTED, .action = write_what_is_allowed_by_its_other_path);
	mount_on_host("unseen");
	expect(0, AGENT, NESTED, .action = write_what_is_allowed_by_its_other_path);
	must_work(umount("/mnt/disk/second"));
}

/* As an engine would have done, before the cell is entered. */
static int mount_as_engine(void)
{
	return unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_PRIVATE | MS_REC, NULL) ?
		       errno :
	       bind("/home/agent", "open") ?:
	       bind("/etc", "seen")	   ?:
					     bind(".", "unseen");
}

static const char *path_in_container;

static int write_in_container(void)
{
	return try_open(path_in_container, O_WRONLY | O_CREAT);
}

static int move_in_container(void)
{
	return rename("open/.config", "open/moved") || rename("open/moved", "open/.config") ?
		       errno :
		       0;
}

static void a_container_is_kept_from_the_hosts_secrets_and_hooks(void **state)
{
	static const struct {
		const char *path;
		int error;
	} files[] = { { "open/notes", 0 },
		      { "open/.config/gh/hosts.yml", EACCES },
		      { "seen/cordon/new.json~", EACCES },
		      { "unseen/.git/hooks/pre-commit", EACCES },
		      { "unseen/.git/HEAD", 0 },
		      { "unseen/.env", EACCES } };

	make_tree();
	make_file("/home/agent/.config/gh/hosts.yml", "", 0600);
	make_directories(".git/hooks/");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		path_in_container = files[i].path;
		expect(files[i].error, ROOT, "container", .prepare = mount_as_engine,
		       .action = write_in_container);
		expect(0, ROOT, UNCONFINED, .prepare = mount_as_engine,
		       .action = write_in_container);
	}
	expect(0, ROOT,
	       "{\"extends\": [\"container\"], \"lift\": {\"write\": [\"host:/mnt/disk/*/.env\"]}}",
	       .prepare = mount_as_engine, .action = write_in_container);
	expect(EXDEV, ROOT, "container", .prepare = mount_as_engine, .action = move_in_container);
	expect(0, ROOT, UNCONFINED, .prepare = mount_as_engine, .action = move_in_container);
	act_as(ROOT);
	unlink("/etc/cordon/new.json~");
	remove_tree("/home/agent/.config");
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		suite_add(copy_string(rows[i].name), test_row, &rows[i]);
	SUITE_ADD(random_binds_and_pivots_change_no_verdict);
	SUITE_ADD(every_deny_applies_to_a_file_with_several_paths);
	SUITE_ADD(a_container_is_kept_from_the_hosts_secrets_and_hooks);
	return suite_run("sandboxes");
}
