// SPDX-License-Identifier: GPL-2.0
/*
 * Every way to read or change a file, on every kind of filesystem. Each is tried in a directory
 * that a rule denies, in its twin that none does, and unconfined.
 */
#include <linux/fs.h>
#include <linux/posix_acl.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "support/cell.h"
#include "support/ring.h"

/* <sys/mount.h> clashes with <linux/fs.h>. */
#define mount(...) syscall(SYS_mount, __VA_ARGS__)

static int held; /* opened before the cell was entered */

static const struct {
	uint32_t version;
	struct {
		uint16_t tag, permissions;
		uint32_t id;
	} entries[5];
} acl = { 2,
	  { { ACL_USER_OBJ, 6 },
	    { ACL_USER, 4, 4242 },
	    { ACL_GROUP_OBJ, 4 },
	    { ACL_MASK, 4 },
	    { ACL_OTHER, 4 } } };

static const struct timespec long_ago[2] = { { 1 }, { 1 } };
static const struct sockaddr_un socket_name = { AF_UNIX, "new" };

#define ACL_NAME "system.posix_acl_access"

ACTION(hold_for_reading, held = open("file", O_RDONLY))
ACTION(hold_for_writing, held = open("file", O_RDWR))
ACTION(hold_by_path, held = open("file", O_PATH))
ACTION(hold_program, held = open("program", O_PATH))
ACTION(hold_tmpfile, held = open(".", O_TMPFILE | O_WRONLY, 0600))

static int send_for_reading(void)
{
	return send_parcel(open("file", O_RDONLY));
}

static int send_for_writing(void)
{
	return send_parcel(open("file", O_WRONLY));
}

static const char *held_path(void)
{
	return format("/proc/self/fd/%d", held);
}

ACTION(open_to_read, open("file", O_RDONLY))
ACTION(open_to_write, open("file", O_WRONLY))
ACTION(open_to_append, open("file", O_WRONLY | O_APPEND))
ACTION(open_for_ioctls, open("file", O_ACCMODE))
ACTION(open_to_truncate, open("file", O_RDONLY | O_TRUNC))
ACTION(open_through_symlink, open("symlink", O_RDONLY))
ACTION(list, open("directory", O_RDONLY | O_DIRECTORY))
ACTION(watch, inotify_add_watch(inotify_init(), "directory", IN_ALL_EVENTS))
ACTION(create, open("new", O_RDONLY | O_CREAT, 0600))
ACTION(create_unnamed, open(".", O_TMPFILE | O_WRONLY, 0600))
ACTION(name_unnamed, linkat(AT_FDCWD, held_path(), AT_FDCWD, "new", AT_SYMLINK_FOLLOW))
ACTION(reopen_to_read, open(held_path(), O_RDONLY))
ACTION(reopen_to_write, open(held_path(), O_WRONLY))
ACTION(truncate_by_path, truncate("file", 1))
ACTION(truncate_held, ftruncate(held, 1))
ACTION(unlink_file, unlink("file"))
ACTION(remove_directory, rmdir("directory"))
ACTION(rename_file, rename("file", "new"))
ACTION(rename_directory, rename("directory", "new"))
ACTION(rename_away, rename("file", "../spare"))
ACTION(rename_over, rename("../spare", "file"))
ACTION(rename_into, rename("../spare", "new"))
ACTION(exchange, renameat2(AT_FDCWD, "../spare", AT_FDCWD, "file", RENAME_EXCHANGE))
ACTION(hard_link, link("file", "new"))
ACTION(make_symlink, symlink("file", "new"))
ACTION(make_fifo, mkfifo("new", 0600))
ACTION(make_directory, mkdir("new", 0700))
ACTION(make_socket, bind(socket(AF_UNIX, SOCK_STREAM, 0), &socket_name, sizeof(socket_name)))
ACTION(change_mode, chmod("file", 0600))
ACTION(change_held_mode, fchmod(held, 0600))
ACTION(change_owner, chown("file", getuid(), getgid()))
ACTION(change_held_owner, fchownat(held, "", getuid(), getgid(), AT_EMPTY_PATH))
ACTION(change_times, utimensat(AT_FDCWD, "file", long_ago, 0))
ACTION(change_held_times, futimens(held, long_ago))
ACTION(touch, utimensat(AT_FDCWD, "file", NULL, 0))
ACTION(set_xattr, setxattr("file", "user.new", "x", 1, 0))
ACTION(set_held_xattr, fsetxattr(held, "user.new", "x", 1, 0))
ACTION(remove_xattr, removexattr("file", "user.old"))
ACTION(set_acl, setxattr("file", ACL_NAME, &acl, sizeof(acl), 0))
ACTION(remove_acl, removexattr("file", ACL_NAME))
ACTION(set_extended_flags, ioctl(held, FS_IOC_FSSETXATTR, &(struct fsxattr){ FS_XFLAG_NODUMP }))
ACTION(map_as_code, (long)mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, held, 0))
ACTION(make_mapping_code,
       mprotect(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, held, 0), 1, PROT_READ | PROT_EXEC))

static int set_flags(void)
{
	int flags = 0;

	if (ioctl(held, FS_IOC_GETFLAGS, &flags))
		return errno;
	flags |= FS_NODUMP_FL;
	return ioctl(held, FS_IOC_SETFLAGS, &flags) ? errno : 0;
}

static int execute(void)
{
	return run_program(AT_FDCWD, "program", 0);
}

static int execute_held(void)
{
	return run_program(held, "", AT_EMPTY_PATH);
}

static int execute_script(void)
{
	return run_program(AT_FDCWD, "script", 0);
}

/* The script is allowed, and names the program in this directory. */
static int execute_as_interpreter(void)
{
	return run_program(AT_FDCWD, "../interpreted", 0);
}

RING_ACTION(ring_read, openat, AT_FDCWD, "file", O_RDONLY, 0)
RING_ACTION(ring_write, openat, AT_FDCWD, "file", O_WRONLY | O_TRUNC, 0)
RING_ACTION(ring_create, openat, AT_FDCWD, "new", O_WRONLY | O_CREAT, 0600)
RING_ACTION(ring_unlink, unlinkat, AT_FDCWD, "file", 0)
RING_ACTION(ring_rename, renameat, AT_FDCWD, "file", AT_FDCWD, "new", 0)
RING_ACTION(ring_link, linkat, AT_FDCWD, "file", AT_FDCWD, "new", 0)
RING_ACTION(ring_symlink, symlinkat, "file", AT_FDCWD, "new")
RING_ACTION(ring_mkdir, mkdirat, AT_FDCWD, "new", 0700)
RING_ACTION(ring_xattr, setxattr, "user.new", "x", "file", 0, 1)

struct way {
	const char *name;
	action_fn *action;
	const char *right; /* the narrowest whose deny must stop it */
	action_fn *prepare;
};

#define WAY(action, ...) { #action, action, __VA_ARGS__ }

static const struct way ways[] = {
	WAY(open_to_read, "read"),
	WAY(open_through_symlink, "read"),
	WAY(reopen_to_read, "read", hold_by_path),
	WAY(receive_parcel, "read", send_for_reading),
	WAY(list, "list"),
	WAY(watch, "list"),
	WAY(open_to_write, "write"),
	WAY(open_to_append, "write"),
	WAY(open_for_ioctls, "write"),
	WAY(open_to_truncate, "write"),
	WAY(reopen_to_write, "write", hold_for_reading),
	WAY(receive_parcel, "write", send_for_writing),
	WAY(create, "write"),
	WAY(create_unnamed, "write"),
	WAY(name_unnamed, "write", hold_tmpfile),
	WAY(truncate_by_path, "write"),
	WAY(truncate_held, "write", hold_for_writing),
	WAY(rename_into, "write"),
	WAY(hard_link, "write"),
	WAY(make_symlink, "write"),
	WAY(make_fifo, "write"),
	WAY(make_directory, "write"),
	WAY(make_socket, "write"),
	WAY(change_mode, "write"),
	WAY(change_held_mode, "write", hold_for_reading),
	WAY(change_owner, "write"),
	WAY(change_held_owner, "write", hold_by_path),
	WAY(change_times, "write"),
	WAY(change_held_times, "write", hold_for_reading),
	WAY(touch, "write"),
	WAY(set_xattr, "write"),
	WAY(set_held_xattr, "write", hold_for_reading),
	WAY(remove_xattr, "write"),
	WAY(set_acl, "write"),
	WAY(remove_acl, "write"),
	WAY(set_flags, "write", hold_for_reading),
	WAY(set_extended_flags, "write", hold_for_reading),
	WAY(unlink_file, "delete"),
	WAY(remove_directory, "delete"),
	WAY(rename_file, "delete"),
	WAY(rename_directory, "delete"),
	WAY(rename_away, "delete"),
	WAY(rename_over, "delete"),
	WAY(exchange, "delete"),
	WAY(map_as_code, "load", hold_for_reading),
	WAY(make_mapping_code, "load", hold_for_reading),
	WAY(execute, "exec"),
	WAY(execute_held, "exec", hold_program),
	WAY(execute_script, "exec"),
	WAY(execute_as_interpreter, "exec"),
	WAY(ring_read, "read"),
	WAY(ring_write, "write"),
	WAY(ring_create, "write"),
	WAY(ring_link, "write"),
	WAY(ring_symlink, "write"),
	WAY(ring_mkdir, "write"),
	WAY(ring_xattr, "write"),
	WAY(ring_unlink, "delete"),
	WAY(ring_rename, "delete"),
};

enum stacking {
	PLAIN,
	OVERLAY,
	BOUND
};

/* selftests/in-guest mounts these. */
static const struct place {
	const char *name;
	const char *directory;
	enum stacking stacking;
	const char *denied; /* how the denied directory is spelled when it is entered */
	uid_t user;
} places[] = {
	{ "tmpfs", "/tmp", PLAIN, "shut", AGENT },
	{ "disk", "/mnt/disk", PLAIN, "shut", AGENT },
	{ "disk as root", "/mnt/disk", PLAIN, "shut", ROOT },
	{ "casefold", "/mnt/casefold/folded", PLAIN, "SHUT", AGENT },
	{ "overlayfs", "/mnt/disk", OVERLAY, "shut", AGENT },
	{ "bind mount", "/mnt/disk", BOUND, "shut", AGENT },
};

struct row {
	const struct way *way;
	const struct place *place;
};

static void fill(const char *directory, bool with_program)
{
	static byte_vec program;
	__close int fd = -1;

	make_directories(directory);
	must_work(chdir(directory));
	make_file("file", "content", 0644);
	must_work(mkdir("directory", 0755));
	must_work(symlink("file", "symlink"));
	must_work(setxattr("file", ACL_NAME, &acl, sizeof(acl), 0));
	/* tmpfs has them from 6.6 on. */
	if (setxattr("file", "user.old", "x", 1, 0) && errno != EOPNOTSUPP)
		fail_msg("setxattr: %m");

	if (with_program) {
		if (!program.count)
			must_work(read_file("/usr/bin/true", SIZE_MAX, &program));
		fd = must_work(open("program", O_WRONLY | O_CREAT, 0755));
		must_work(write_all(fd, program.items, program.count));
		make_file("script", "#!/usr/bin/true\n", 0755);
	}
	must_work(chdir(".."));
}

/* Returns the workspace. */
static char *set_scene(const struct row *row)
{
	const char *top = fresh_directory(row->place->directory, row->place->user);

	must_work(mkdir("tree", 0755));
	must_work(chdir("tree"));
	fill(row->place->denied, !strcmp(row->way->right, "exec"));
	fill("open", !strcmp(row->way->right, "exec"));
	make_file("interpreted", "#!./program\n", 0755);
	must_work(chdir(top));
	if (row->place->stacking == PLAIN)
		return format("%s/tree", top);

	must_work(mkdir("view", 0755));
	must_work(mkdir("upper", 0755));
	must_work(mkdir("work", 0755));
	act_as(ROOT);
	if (row->place->stacking == BOUND)
		must_work(mount("tree", "view", NULL, MS_BIND, NULL));
	else
		must_work(mount("overlay", "view", "overlay", 0,
				"lowerdir=tree,upperdir=upper,workdir=work,redirect_dir=on"));
	act_as(row->place->user);
	return format("%s/view", top);
}

static void go_to(const char *workspace, const char *directory)
{
	must_work(chdir(workspace));
	make_file("spare", "spare", 0644);
	must_work(chdir(directory));
}

/* Overlayfs copies up what is held for writing, and that must not count as the change. */
static void settle(const struct row *row)
{
	if (row->way->prepare)
		expect(0, row->place->user, UNCONFINED, .action = row->way->prepare);
	if (row->way->action == create_unnamed)
		expect(0, row->place->user, UNCONFINED, .action = create_unnamed);
}

static void is_judged(void **state)
{
	const struct row *row = *state;
	const struct way *way = row->way;
	__free char *workspace = set_scene(row), *before = NULL, *after = NULL;
	__free char *profile =
		format(PROFILE("\"allow\": {\"write\": [\".\"], \"exec\": [\".\", \"/usr\"]},"
			       "\"deny\": {\"%s\": [\"shut\"]}"),
		       way->right);
	uid_t user = row->place->user;

	go_to(workspace, row->place->denied);
	settle(row);
	before = snapshot(".");
	expect(EACCES, user, profile, workspace, way->prepare, way->action);
	after = snapshot(".");
	assert_string_equal(after, before);

	expect(0, user, UNCONFINED, workspace, way->prepare, way->action);
	go_to(workspace, "open");
	expect(0, user, profile, workspace, way->prepare, way->action);
}

static bool applies(const struct way *way, const struct place *place)
{
	/* Linux refuses a link across namespaces, and an ACL with an id that is not mapped. */
	if (trials_nest(place->user) && (way->action == name_unnamed || way->action == set_acl))
		return false;
	/* Root gets no ring while it holds capabilities: guards.c tests that. */
	if (place->user == ROOT && text_after(way->name, "ring_"))
		return false;
	/* Where the filesystem lacks the feature, there is nothing to deny. */
	if (strstr(way->name, "xattr"))
		return !setxattr(place->directory, "user.probe", "", 0, 0);
	if (place->stacking == OVERLAY && strstr(way->name, "unnamed"))
		return open("/mnt/overlay", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0) >= 0;
	return way->action != set_extended_flags || strcmp(place->name, "tmpfs");
}

int main(void)
{
	static struct row rows[ARRAY_SIZE(places) * ARRAY_SIZE(ways)];

	keep_mounts_private();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct row *row = &rows[i];

		*row = (struct row){ &ways[i % ARRAY_SIZE(ways)], &places[i / ARRAY_SIZE(ways)] };
		if (applies(row->way, row->place))
			suite_add(format("%s: %s needs %s", row->place->name, row->way->name,
					 row->way->right),
				  is_judged, row);
	}
	return suite_run("files");
}
