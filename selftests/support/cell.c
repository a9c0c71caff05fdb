// SPDX-License-Identifier: GPL-2.0
#include "support/cell.h"

#include <ftw.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "libcordon/cordon.h"

#define SETUP_FAILED 255

int enter_namespaces(void)
{
	__free char *users = format("%u %u 1", getuid(), getuid()),
		    *groups = format("%u %u 1", getgid(), getgid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
		return errno;
	return -(write_setting("/proc/self", "setgroups", "deny")      ?:
			 write_setting("/proc/self", "uid_map", users) ?:
			 write_setting("/proc/self", "gid_map", groups));
}

/* Root could not map itself, and would only lose by it. */
bool trials_nest(uid_t user)
{
	return user && getenv("NESTED");
}

void keep_mounts_private(void)
{
	if (!trials_nest(AGENT))
		must_work(unshare(CLONE_NEWNS));
}

static int enter_cell(const struct trial *trial, char **error)
{
	__free char *profile =
		!trials_nest(trial->user) ?
			copy_string(trial->profile) :
			format(*trial->profile == '{' ? "{\"extends\": [%s, \"nested\"]}" :
							"{\"extends\": [\"%s\", \"nested\"]}",
			       trial->profile);
	int ret = cordon_enter(profile, trial->workspace ?: ".", error);

	if (ret >= 0 && trials_nest(trial->user) && (ret = -enter_namespaces()))
		*error = strerror(-ret);
	return ret;
}

static int run_trial(const struct trial *trial)
{
	char *error = NULL;
	int ret;

	act_as(ROOT);
	if (setgroups(0, NULL) || setgid(trial->user) || setuid(trial->user) ||
	    prctl(PR_SET_DUMPABLE, 1))
		return SETUP_FAILED;
	ret = trial->prepare ? trial->prepare() : 0;
	if (ret || (trial->profile && enter_cell(trial, &error) < 0)) {
		printf("# cannot set up: %s\n", ret ? strerror(ret) : error);
		return SETUP_FAILED;
	}
	return trial->action();
}

pid_t trial_start(struct trial trial)
{
	pid_t child = must_work(fork());

	if (!child)
		_exit(run_trial(&trial));
	return child;
}

int trial_finish(pid_t child)
{
	int status;

	must_work(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static const char *error_name(int code)
{
	return code ? strerrorname_np(code) ?: "a crash, or a failure to set up" : "success";
}

void expect_at(const char *file, int line, struct trial trial, int expected)
{
	int got = trial_finish(trial_start(trial));

	if (got != expected) {
		print_message("# %s:%d: %s, as %s: %s (%d), not %s\n", file, line,
			      trial.profile ? "confined" : "unconfined", user_name(trial.user),
			      error_name(got), got, error_name(expected));
		_fail(file, line);
	}
}

const char *user_name(uid_t user)
{
	return user ? "agent" : "root";
}

void act_as(uid_t user)
{
	setfsuid(user);
	setfsgid(user);
}

const char *fresh_directory(const char *parent, uid_t user)
{
	static char *path;

	act_as(ROOT);
	free(path);
	path = format("%s/XXXXXX", parent);
	must(mkdtemp(path));
	must_work(chown(path, user, user));
	must_work(chmod(path, 0755));
	must_work(chdir(path));
	act_as(user);
	return path;
}

static byte_vec description;

static int describe(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	__free char *line =
		format("%s %o %u:%u %ju %jd %ld.%ld %ld.%ld %zd\n", path, status->st_mode,
		       status->st_uid, status->st_gid, (uintmax_t)status->st_nlink, status->st_size,
		       status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
		       status->st_ctim.tv_nsec, llistxattr(path, NULL, 0));

	bytes_append_string(&description, line);
	if (S_ISREG(status->st_mode) && status->st_size < 100)
		must_work(read_file(path, SIZE_MAX, &description));
	return 0;
}

char *snapshot(const char *directory)
{
	description = (byte_vec){};
	must_work(nftw(directory, describe, 16, FTW_PHYS));
	return description.items;
}

int run_program(int directory, const char *path, int flags)
{
	char *const argv[] = { "true", NULL };
	pid_t child = fork();

	if (!child) {
		execveat(directory, path, argv, environ, flags);
		_exit(errno);
	}
	return child < 0 ? errno : trial_finish(child);
}

static int parcels[2];

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int send_parcel(int fd)
{
	union rights rights = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &rights, .msg_controllen = sizeof(rights) };

	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	if (fd < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, parcels) ||
	    sendmsg(parcels[0], &message, 0) < 0)
		return errno;
	return close(fd) ? errno : 0;
}

/* The kernel drops a descriptor that a hook refuses, and does not pass on the reason. */
int receive_parcel(void)
{
	union rights rights;
	struct msghdr message = { .msg_control = &rights, .msg_controllen = sizeof(rights) };

	if (recvmsg(parcels[1], &message, 0) < 0)
		return errno;
	return message.msg_flags & MSG_CTRUNC && !message.msg_controllen ? EACCES : 0;
}
