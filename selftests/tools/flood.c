// SPDX-License-Identifier: GPL-2.0
/*
 * flood PROCESSES OPENS FILE...: opens the files in turn, OPENS times in all. Prints how many
 * worked and how many failed with EACCES, and fails if any did neither.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct counts {
	atomic_long opened;
	atomic_long denied;
};

static void flood(struct counts *counts, long opens, char **files, int file_count)
{
	for (long i = 0; i < opens; i++) {
		int fd = open(files[i % file_count], O_RDONLY);

		if (fd >= 0 && !close(fd))
			counts->opened++;
		else if (errno == EACCES)
			counts->denied++;
	}
}

int main(int argc, char **argv)
{
	struct counts *counts = mmap(NULL, sizeof(*counts), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long processes = argc > 3 ? strtol(argv[1], NULL, 10) : 0,
	     opens = processes ? strtol(argv[2], NULL, 10) : 0;

	if (processes <= 0 || counts == MAP_FAILED)
		return 2;
	for (long i = 0; i < processes; i++) {
		if (!fork()) {
			flood(counts, opens / processes, argv + 3, argc - 3);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
	printf("%ld %ld\n", (long)counts->opened, (long)counts->denied);
	return counts->opened + counts->denied != opens;
}
