// SPDX-License-Identifier: GPL-2.0
/* Forks without end. Each process that lives adds one byte to stdout, and none ever exits. */
#include <errno.h>
#include <unistd.h>

int main(void)
{
	for (pid_t child = 0;; child = fork()) {
		if (!child && (setsid(), write(STDOUT_FILENO, "x", 1) != 1))
			return 1;
		if (child < 0 && errno != EAGAIN && write(STDERR_FILENO, "?", 1) != 1)
			return 1;
		if (child < 0)
			usleep(10000);
	}
}
