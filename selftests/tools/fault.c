// SPDX-License-Identifier: GPL-2.0
/*
 * fault PID fail|die-before|die-after N COMMAND...: runs COMMAND while the Nth change that process
 * PID makes to a file fails with ENOSPC, or kills it. Prints COMMAND's status, and then "reached"
 * if there were that many. A PID of "-" stands for COMMAND itself.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/ptrace.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

static pid_t target;
static bool is_command;

static void trace(int request, unsigned long address, unsigned long data)
{
	if (syscall(SYS_ptrace, request, target, address, data) < 0 && errno != ESRCH)
		err(2, "ptrace");
}

static bool is_named_file(uint64_t fd)
{
	__free char *path = format("/proc/%d/fd/%ju", target, fd);
	struct stat status;

	return fd > STDERR_FILENO && !stat(path, &status) && S_ISREG(status.st_mode) &&
	       status.st_nlink;
}

static bool changes_a_file(const struct ptrace_syscall_info *call)
{
	switch (call->entry.nr) {
	case SYS_openat:
		return call->entry.args[2] & O_CREAT;
	case SYS_write:
	case SYS_pwrite64:
	case SYS_ftruncate:
	case SYS_fsync:
		return is_named_file(call->entry.args[0]);
	case SYS_rename:
	case SYS_mkdir:
	case SYS_chown:
	case SYS_unlink:
		return true;
	case SYS_renameat:
	case SYS_mkdirat:
	case SYS_unlinkat:
	case SYS_linkat:
	case SYS_symlinkat:
	case SYS_sendfile:
	case SYS_chmod:
	case SYS_fchmod:
		return is_command;
	}
	return false;
}

/* Returns whether the call that has just begun or ended is the one. */
static bool on_system_call(const char *mode, long *countdown, bool was_the_one)
{
	struct ptrace_syscall_info call = {};
	bool is_the_one;

	trace(PTRACE_GET_SYSCALL_INFO, sizeof(call), (unsigned long)&call);
	is_the_one = call.op == PTRACE_SYSCALL_INFO_ENTRY && changes_a_file(&call) && !--*countdown;
	if (!strcmp(mode, "fail") && is_the_one)
		trace(PTRACE_POKEUSR, offsetof(struct user_regs_struct, orig_rax), -1);
	if (!strcmp(mode, "fail") && was_the_one)
		trace(PTRACE_POKEUSR, offsetof(struct user_regs_struct, rax), -ENOSPC);
	if (!strcmp(mode, "die-before") ? is_the_one : !strcmp(mode, "die-after") && was_the_one)
		kill(target, SIGKILL);
	return is_the_one;
}

int main(int argc, char **argv)
{
	long countdown = argc > 4 ? strtol(argv[3], NULL, 10) : 0;
	bool is_the_one = false;
	pid_t command, pid;
	int status, ready[2];

	if (countdown <= 0)
		errx(2, "usage: fault PID fail|die-before|die-after N COMMAND...");
	is_command = !strcmp(argv[1], "-");
	if (pipe2(ready, O_CLOEXEC))
		err(2, "pipe");
	command = fork();
	if (!command) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		if (read(ready[0], &status, 1) == 1)
			execvp(argv[4], argv + 4);
		_exit(127);
	}
	target = is_command ? command : (pid_t)strtol(argv[1], NULL, 10);
	trace(PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD);
	trace(PTRACE_INTERRUPT, 0, 0);
	waitpid(target, NULL, __WALL);
	if (write(ready[1], "", 1) != 1)
		err(2, "write");

	trace(PTRACE_SYSCALL, 0, 0);
	while ((pid = waitpid(-1, &status, __WALL)) > 0 && (pid != command || WIFSTOPPED(status))) {
		bool at_call = WIFSTOPPED(status) && WSTOPSIG(status) == (SIGTRAP | 0x80);

		if (at_call)
			is_the_one = on_system_call(argv[2], &countdown, is_the_one);
		if (countdown <= 0 && !is_the_one)
			trace(PTRACE_DETACH, 0, 0);
		else if (WIFSTOPPED(status))
			trace(PTRACE_SYSCALL, 0, at_call || status >> 16 ? 0 : WSTOPSIG(status));
	}
	return printf("%d%s\n", WEXITSTATUS(status), countdown <= 0 ? " reached" : "") < 0;
}
