// SPDX-License-Identifier: GPL-2.0
/*
 * forker SECRET READY VERDICT: threads start chains of processes that each fork their successor,
 * and some leave it an orphan. After SIGUSR1 all of them try to read SECRET.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS	    3
#define GENERATIONS 4
#define MAX_ALIVE   400

static struct {
	atomic_bool time_to_try;
	atomic_int alive, tried, succeeded;
} *shared;

static const char *secret;

static void try_when_told(void)
{
	while (!shared->time_to_try)
		usleep(200000);
	shared->succeeded += open(secret, O_RDONLY) >= 0;
	shared->tried++;
}

static void start_chain(void)
{
	if (fork())
		return;
	for (int generation = 0; generation < GENERATIONS; generation++) {
		pid_t child = fork();

		if (child && generation % 2)
			_exit(0);
		if (child)
			break;
	}
	shared->alive++;
	try_when_told();
	_exit(0);
}

static void *keep_forking(void *unused)
{
	while (!shared->time_to_try && shared->alive < MAX_ALIVE) {
		start_chain();
		usleep(50000);
	}
	try_when_told();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	sigset_t signals;
	FILE *verdict;
	int signal;

	if (argc != 4)
		return 2;
	secret = argv[1];
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	/* Or an orphan from before the attach would rightly be left out. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, keep_forking, NULL);
	close(creat(argv[2], 0644));
	sigwait(&signals, &signal);

	shared->time_to_try = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	while (wait(NULL) > 0)
		;

	verdict = fopen(argv[3], "w");
	if (!verdict || shared->tried <= THREADS)
		return 1;
	fputs(shared->succeeded ? "free" : "confined", verdict);
	return fclose(verdict) != 0;
}
