// SPDX-License-Identifier: GPL-2.0
#include "containers/runtime/binds.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/filesystems.h"
#include "base/files.h"
#include "base/isolate.h"
#include "base/privilege.h"
#include "base/spawn.h"
#include "base/text.h"
#include "containers/parse/orders.h"
#include "libcordon/launch.h"

struct attachment {
	const char *target;
	int tree;
};

typedef VEC(struct attachment) attachment_vec;

static uint32_t id_in(json_object *orders, const char *key)
{
	return json_object_get_uint64(json_member(orders, key));
}

static int open_in(int root, const char *path)
{
	struct open_how how = { O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

/* Makes what is missing of @path, and the last of it as a @kind. */
static int make_in(int root, const char *path, mode_t kind)
{
	__close int found = open_in(root, path), parent = -1;
	__free char *above = NULL;
	int ret;

	if (found >= 0 || errno != ENOENT)
		return found < 0 ? -errno : 0;
	above = format("%.*s", (int)(basename(path) - path) - 1, path);
	ret = *above ? make_in(root, above, S_IFDIR) : 0;
	if (ret)
		return ret;
	parent = open_in(root, *above ? above : "/");
	ret = S_ISDIR(kind) ? mkdirat(parent, basename(path), 0755) :
			      mknodat(parent, basename(path), S_IFREG | 0644, 0);
	return ret ? -errno : 0;
}

/* For a mount at @target, in each of the host's directories that lies above it in the container. */
static int make_mount_points(int root, json_object *binds, const char *target, mode_t kind,
			     char **error)
{
	int ret = 0;

	json_for_each(bind, binds) {
		const char *rest = path_beneath(target, json_member_string(bind, "target"));
		__free char *path =
			rest && *rest ? format("%s%s", json_member_string(bind, "source"), rest) :
					NULL;

		if (!ret && path)
			ret = fail_on(error, make_in(root, path, kind), "cannot make %s", path);
	}
	return ret;
}

/* In a child, as the user and in the cell. */
static int prepare_host(const void *context, byte_vec *out, char **error)
{
	json_object *orders = (json_object *)context, *binds = json_member(orders, "binds");
	__free char *cell = format("%llu", strtoull(json_member_string(orders, "owner"), NULL, 10));
	__close int root = open("/", O_PATH | O_CLOEXEC);
	static struct launch launch;
	int ret = launch_existing(&launch, REQUEST_JOIN, cell, error);

	if (!ret &&
	    !privilege_shed_with_groups(id_in(orders, "user"), id_in(orders, "group"), NULL, 0))
		return fail(error, errno, "cannot give up privileges: %m");
	ret = ret ?: launch_enter(&launch, error);
	json_for_each(bind, binds) {
		const char *source = json_member_string(bind, "source");
		struct stat status = { .st_mode = S_IFDIR };

		if (!ret && json_object_get_boolean(json_member(bind, "creates")))
			ret = fail_on(error, make_in(root, source, S_IFDIR), "cannot mount %s",
				      source);
		stat(source, &status);
		ret = ret   ?:
			      make_mount_points(root, binds, json_member_string(bind, "target"),
						status.st_mode, error);
	}
	json_for_each(target, json_member(orders, "covered"))
		ret = ret ?: make_mount_points(root, binds, json_string(target), S_IFDIR, error);
	return ret;
}

static int wait_in_namespace(void *context)
{
	return unshare(CLONE_NEWUSER) || raise(SIGSTOP);
}

/* Returns a user namespace that has just those two ids. */
static int make_id_map(json_object *orders, char **error)
{
	pid_t child = spawn_function(wait_in_namespace, NULL);
	__free char *process = format("/proc/%d", child), *path = format("%s/ns/user", process);
	__free char *users = format("%u %u 1", id_in(orders, "user"), id_in(orders, "as_user"));
	__free char *groups = format("%u %u 1", id_in(orders, "group"), id_in(orders, "as_group"));
	int status = 0, ret;

	if (child < 0 || waitpid(child, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
		return fail(error, EPERM,
			    "cannot make a user namespace, which a mount from the host needs");
	ret = write_setting(process, "uid_map", users) ?: write_setting(process, "gid_map", groups);
	if (!ret && (ret = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		ret = -errno;
	kill(child, SIGKILL);
	spawn_wait(child);
	return fail_on(error, ret, "cannot map the container's ids");
}

/* With the user's rights, so that the container gets past no directory that is closed to them. */
static int open_source(json_object *orders, const char *source)
{
	__close int root = open("/", O_PATH | O_CLOEXEC);
	int fd;

	setfsgid(id_in(orders, "group"));
	setfsuid(id_in(orders, "user"));
	fd = open_in(root, source);
	fd = fd < 0 ? -errno : fd;
	setfsuid(0);
	setfsgid(0);
	return fd;
}

static int clone_source(json_object *orders, json_object *bind, int id_map, char **error)
{
	struct mount_attr attributes = { MOUNT_ATTR_IDMAP | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV, 0,
					 MS_PRIVATE, id_map };
	const char *source = json_member_string(bind, "source");
	__close int file = open_source(orders, source), tree = -1;

	if (file < 0)
		return fail_on(error, file, "cannot mount %s", source);
	if (json_object_get_boolean(json_member(bind, "is_read_only")))
		attributes.attr_set |= MOUNT_ATTR_RDONLY;
	tree = open_tree(file, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
	if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH, &attributes, sizeof(attributes)))
		return fail(error, errno, "cannot mount %s: %s", source,
			    errno == EINVAL ? "its filesystem cannot map ids; use a volume" :
					      strerror(errno));
	return take_fd(tree);
}

/* While none of the host's directories is there, so that root makes nothing in those. */
static int prepare_container(int root, json_object *orders, attachment_vec *all, char **error)
{
	int ret = 0;

	vec_for_each(one, all) {
		struct stat status;

		ret = ret   ?:
			      fail_on(error,
				      fstat(one->tree, &status) ?
					      -errno :
					      make_in(root, one->target, status.st_mode),
				      "cannot make %s in the container", one->target);
	}
	json_for_each(target, json_member(orders, "covered")) {
		__close int covered = open_in(root, json_string(target));

		vec_push(all, { json_string(target),
				open_tree(covered, "",
					  OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH) });
	}
	return ret;
}

/* The runtime has more to do in /dev, /proc and /sys. */
static int attach(int root, const struct attachment *one, char **error)
{
	__close int target = open_in(root, one->target), devices = open_in(root, "/dev");
	struct stat status, top, of_devices;
	struct statfs fs;

	if (target < 0 || fstat(target, &status) || fstat(root, &top) ||
	    fstat(devices, &of_devices) || fstatfs(target, &fs))
		return fail(error, errno, "cannot mount on %s: %m", one->target);
	if (is_kernel_fs(fs.f_type) || fs.f_type == DEVPTS_SUPER_MAGIC ||
	    status.st_dev == of_devices.st_dev ||
	    (status.st_dev == top.st_dev && status.st_ino == top.st_ino))
		return fail(error, EPERM, "cannot mount on %s, which is the runtime's",
			    one->target);
	if (move_mount(one->tree, "", target, "",
		       MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH))
		return fail(error, errno, "cannot mount on %s: %m", one->target);
	return 0;
}

static int compare_depths(const void *one, const void *other)
{
	return (int)strlen(((const struct attachment *)one)->target) -
	       (int)strlen(((const struct attachment *)other)->target);
}

/* The hook exits next, and so closes nothing. */
int binds_attach(json_object *orders, pid_t pid, const char *root_path, char **error)
{
	__free char *namespace = format("/proc/%d/ns/mnt", pid);
	__free attachment_vec all = {};
	__free byte_vec unused = {};
	int ret = isolate(prepare_host, orders, &unused, error), root, id_map;

	id_map = ret ?: make_id_map(orders, error);
	if (id_map < 0 || setgroups(0, NULL))
		return id_map < 0 ? id_map : fail(error, errno, "cannot give up root's groups: %m");
	json_for_each(bind, json_member(orders, "binds")) {
		ret = clone_source(orders, bind, id_map, error);
		if (ret < 0)
			return ret;
		vec_push(&all, { json_member_string(bind, "target"), ret });
	}

	if (setns(open(namespace, O_RDONLY | O_CLOEXEC), CLONE_NEWNS) ||
	    (root = open(root_path, O_PATH | O_CLOEXEC)) < 0 ||
	    symlinkat(json_member_string(orders, "cwd"), open_in(root, "/dev"), basename(CWD_LINK)))
		return fail(error, errno, "cannot enter the container: %m");
	ret = prepare_container(root, orders, &all, error);
	vec_sort(&all, compare_depths);
	vec_for_each(one, &all)
		ret = ret ?: attach(root, one, error);
	return ret;
}
