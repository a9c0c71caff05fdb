// SPDX-License-Identifier: GPL-2.0
/*
 * A cell's cgroup lies beneath its caller's, or beneath a copy (see scope.h), so every limit that
 * the caller was under still holds. But a cgroup cannot both hold processes and limit its children.
 * So while it has cells, its own processes wait in one more child, REST.
 */
#include "daemon/cell/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "daemon/kernel/cgroups.h"
#include "policy/match/match.h"

#define REST	       "cordon-rest"
#define CPU_PERIOD_US  100000
#define MAX_PROCS_SIZE (64 << 20)
#define MAX_ATTEMPTS   16
#define MAX_SETTING    (1 << 16)

static char *parent_of(const char *path)
{
	return must(strndup(path, basename(path) - 1 - path));
}

int cgroup_exactly_of(pid_t pid, char **path, char **error)
{
	__free char *file = format("/proc/%d/cgroup", pid);
	__free byte_vec text = {};
	char *line;
	int ret;

	bytes_append_string(&text, "\n");
	ret = read_file(file, 1 << 16, &text);
	if (ret == -ENOENT || ret == -ESRCH)
		return fail(error, ESRCH, "process %d is gone", pid);
	if (ret)
		return fail_on(error, ret, "cannot read %s", file);
	line = strstr(text.items, "\n0::/");
	if (!line || access(CGROUP_FS "/cgroup.controllers", F_OK))
		return fail(
			error, ENOTSUP,
			"limits on memory and cpus, containers and freezing need cgroup v2, mounted at " CGROUP_FS);

	line += strlen("\n0::");
	line[strcspn(line, "\n")] = '\0';
	*path = format(CGROUP_FS "%s", strcmp(line, "/") ? line : "");
	return 0;
}

int cgroup_of(pid_t pid, char **path, char **error)
{
	int ret = cgroup_exactly_of(pid, path, error);

	if (!ret && !strcmp(basename(*path), REST))
		*strrchr(*path, '/') = '\0';
	return ret;
}

char *cgroup_name(const char *parent, uint64_t id)
{
	return format("%s/cordon-cell-%" PRIu64, parent, id);
}

bool cgroup_is_a_cells(const char *path)
{
	struct stat status;

	/* A user may give one of their own the same name. */
	return glob_matches("/**/cordon-*.scope/**/cordon-cell-*", path) && !stat(path, &status) &&
	       !status.st_uid;
}

static int read_setting(const char *path, const char *name, byte_vec *value)
{
	__free char *file = format("%s/%s", path, name);

	return read_file(file, MAX_SETTING, value);
}

bool cgroup_is_populated(const char *path)
{
	__free byte_vec events = {};

	return !read_setting(path, "cgroup.events", &events) && strstr(events.items, "populated 1");
}

static void move_all(const char *from, const char *to)
{
	__free char *file = format("%s/cgroup.procs", from);
	__free byte_vec pids = {};
	char *rest;

	if (read_file(file, MAX_PROCS_SIZE, &pids))
		return;
	for (char *pid = strtok_r(pids.items, "\n", &rest); pid; pid = strtok_r(NULL, "\n", &rest))
		write_setting(to, "cgroup.procs", pid);
}

/* Lets the children of @path use a controller, which its own ancestors must first let it. */
static int enable(const char *path, const char *controller, bool may_move)
{
	__free char *parent = parent_of(path), *rest = format("%s/" REST, path);
	int ret = strcmp(path, CGROUP_FS) ? enable(parent, controller, false) : 0;

	if (ret)
		return ret;
	/* With processes in it, enabling only "cpu" would turn it into a threaded cgroup. */
	may_move &= !!strcmp(path, CGROUP_FS);
	if (may_move)
		mkdir(rest, 0755);

	ret = -EBUSY;
	for (int attempt = 0; ret == -EBUSY && attempt < MAX_ATTEMPTS; attempt++) {
		if (may_move)
			move_all(path, rest);
		ret = write_setting(path, "cgroup.subtree_control", controller);
	}
	return ret;
}

static int apply_limits(const char *path, const uint64_t limits[LIMIT_COUNT])
{
	__free char *memory = format("%" PRIu64, limits[LIMIT_MEMORY]);
	__free char *cpu = format("%" PRIu64 " %d", limits[LIMIT_CPUS] * (CPU_PERIOD_US / 1000),
				  CPU_PERIOD_US);
	int ret = 0;

	if (limits[LIMIT_MEMORY] != UNLIMITED) {
		/* Or the excess would just go to swap. The file is missing where there is none. */
		ret = write_setting(path, "memory.swap.max", "0");
		ret = ret && ret != -ENOENT ? ret : write_setting(path, "memory.max", memory);
	}
	if (!ret && limits[LIMIT_CPUS] != UNLIMITED)
		ret = write_setting(path, "cpu.max", cpu);
	return ret;
}

int cgroup_create(const char *path, const uint64_t limits[LIMIT_COUNT], char **error)
{
	__free char *parent = parent_of(path);
	int ret;

	ret = enable(parent, limits[LIMIT_CPUS] == UNLIMITED ? "+memory" : "+memory +cpu", true);
	if (!ret && mkdir(path, 0755) && errno != EEXIST)
		ret = -errno;
	ret = ret ?: apply_limits(path, limits);
	return fail_on(error, ret, "cannot set up the cgroup %s", path);
}

/* Where the copy lacks the controller that a limit needs, this fails. */
static int copy_limit(const char *source, const char *path, const char *name)
{
	__free byte_vec value = {};
	int ret = read_setting(source, name, &value);
	char *rest;

	if (ret)
		return ret == -ENOENT ? 0 : ret;
	for (char *line = strtok_r(value.items, "\n", &rest); line && !ret;
	     line = strtok_r(NULL, "\n", &rest))
		ret = text_after(line, "max") ? 0 : write_setting(path, name, line);
	return ret;
}

int cgroup_copy(const char *source, const char *path, char **error)
{
	static const char *const limits[] = { "memory.max",  "memory.high", "memory.swap.max",
					      "pids.max",    "cpu.max",	    "cpuset.cpus",
					      "cpuset.mems", "io.max" };
	__free char *parent = parent_of(path), *rest = format("%s/" REST, parent);
	__free byte_vec controllers = {};
	int ret = read_setting(parent, "cgroup.controllers", &controllers);
	char *others;

	mkdir(rest, 0755);
	move_all(parent, rest);
	for (char *name = ret ? NULL : strtok_r(controllers.items, " \n", &others); name && !ret;
	     name = strtok_r(NULL, " \n", &others)) {
		__free char *change = format("+%s", name);

		ret = write_setting(parent, "cgroup.subtree_control", change);
	}
	if (!ret && mkdir(path, 0755))
		ret = -errno;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(limits); i++)
		ret = copy_limit(source, path, limits[i]);
	ret = ret ?: cgroup_copy_programs(source, path);
	return fail_on(error, ret, "cannot give the cell the limits of %s", source);
}

int cgroup_admit(const char *path, pid_t pid, const char *own, char **error)
{
	__free char *number = format("%d", pid), *rest = format("%s/" REST, path);
	int ret;

	if (path_beneath(own, path))
		return 0;
	if (!path_beneath(path, own))
		return fail(
			error, EPERM,
			"process %d would have to leave the cgroup %s to come under the cell's limits; start it from where the cell was started",
			pid, own);

	ret = write_setting(access(rest, F_OK) ? path : rest, "cgroup.procs", number);
	if (ret && ret != -ESRCH)
		return fail_on(error, ret, "cannot move process %d to %s", pid, path);
	return 0;
}

/* Puts a cgroup back as it was, once REST is its only child. */
static void restore(const char *path)
{
	__free char *rest = format("%s/" REST, path);
	struct stat status;

	/* A directory has two links, and one more for each child. */
	if (access(rest, F_OK) || stat(path, &status) || status.st_nlink != 3 ||
	    write_setting(path, "cgroup.subtree_control", "-memory -cpu"))
		return;
	for (int attempt = 0; attempt < MAX_ATTEMPTS && rmdir(rest); attempt++)
		move_all(rest, path);
}

bool cgroup_remove(const char *path)
{
	__free char *parent = parent_of(path), *rest = format("%s/" REST, path);
	__free char *frozen = format("%s/" FROZEN_CGROUP, path);

	rmdir(frozen);
	rmdir(rest);
	if (rmdir(path) && errno == EBUSY)
		return false;
	restore(parent);
	return true;
}
