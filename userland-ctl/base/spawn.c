// SPDX-License-Identifier: GPL-2.0
#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

#define FIRST_FD     (STDERR_FILENO + 1)
#define MAX_CAPTURED (256 << 20)

pid_t spawn_function(int (*run)(void *context), void *context)
{
	pid_t child = fork();

	if (!child)
		_exit(run(context));
	return child;
}

static pid_t spawn(const char *path, char *const argv[], const int *fds, size_t count, int output)
{
	int end = FIRST_FD + (int)count, ret = 0;
	posix_spawn_file_actions_t actions;
	__free VEC(int) copies = {};
	pid_t child = -1;

	posix_spawn_file_actions_init(&actions);
	for (int stream = STDOUT_FILENO; !ret && output >= 0 && stream < FIRST_FD; stream++)
		ret = posix_spawn_file_actions_adddup2(&actions, output, stream);
	/* By way of copies, since one may have the number that another is to get. */
	for (int number = FIRST_FD; !ret && number < end; number++) {
		int fd = fds[number - FIRST_FD], copy = fcntl(fd, F_DUPFD_CLOEXEC, end);

		vec_push(&copies, copy);
		ret = fd < 0 ? posix_spawn_file_actions_addclose(&actions, number) :
			       posix_spawn_file_actions_adddup2(&actions, copy, number);
	}
	ret = ret ?: posix_spawn_file_actions_addclosefrom_np(&actions, end);
	ret = ret ?: posix_spawn(&child, path, &actions, NULL, argv, (char *[]){ NULL });

	vec_for_each(copy, &copies)
		close_descriptor(copy);
	posix_spawn_file_actions_destroy(&actions);
	errno = ret;
	return ret ? -1 : child;
}

pid_t spawn_program(const char *path, char *const argv[], const int *fds, size_t count)
{
	return spawn(path, argv, fds, count, -1);
}

int spawn_capture(const char *path, char *const argv[], const int *fds, size_t count,
		  byte_vec *output)
{
	__close int file = memory_file("output", &(byte_vec){});
	int status = file < 0 ? -1 : spawn_wait(spawn(path, argv, fds, count, file));

	return status < 0 || read_back(file, MAX_CAPTURED, output) ? -1 : status;
}

int spawn_wait(pid_t child)
{
	int status;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
