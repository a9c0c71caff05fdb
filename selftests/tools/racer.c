// SPDX-License-Identifier: GPL-2.0
/*
 * racer ROUNDS PROGRAM ONE OTHER: runs PROGRAM from a second thread, while the first keeps changing
 * its argument between ONE and OTHER, which are as long. Prints how many ran, were refused and were
 * killed.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/spawn.h"

#define REFUSED 126

static volatile uint64_t argument;

static void *execute(void *program)
{
	execv(program, (char *[]){ program, (char *)&argument, NULL });
	_exit(errno == EACCES ? REFUSED : EXIT_FAILURE);
}

static int race(void *context)
{
	char **argv = context;
	uint64_t words[2] = {};
	pthread_t thread;

	for (int i = 0; i < 2; i++)
		memcpy(&words[i], argv[3 + i], strnlen(argv[3 + i], sizeof(*words) - 1));
	argument = words[0];
	if (pthread_create(&thread, NULL, execute, argv[2]))
		return EXIT_FAILURE;
	for (unsigned int i = 0;; i++)
		argument = words[i % 2];
}

int main(int argc, char **argv)
{
	int ran = 0, refused = 0, killed = 0;

	if (argc != 5)
		errx(2, "usage: racer ROUNDS PROGRAM ONE OTHER");
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		int status = spawn_wait(spawn_function(race, argv));

		ran += !status;
		refused += status == REFUSED;
		killed += status == 128 + SIGKILL;
	}
	printf("%d ran, %d refused, %d killed\n", ran, refused, killed);
	return EXIT_SUCCESS;
}
