// SPDX-License-Identifier: GPL-2.0
/*
 * prober FILE: at its start and at each SIGUSR1, it tries to read FILE, and shows the outcome in
 * its name. It neither forks nor executes, either of which could get it a label.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	sigset_t wanted;

	if (argc != 2)
		return 2;
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	for (unsigned int round = 0;; round++) {
		int fd = open(argv[1], O_RDONLY);
		char name[32];

		snprintf(name, sizeof(name), "%s-%u",
			 fd >= 0	 ? "free" :
			 errno == EACCES ? "confined" :
					   "failed",
			 round);
		close(fd);
		prctl(PR_SET_NAME, name);
		sigwait(&wanted, &(int){ 0 });
	}
}
