// SPDX-License-Identifier: GPL-2.0
#include "mcp/core/vfork.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/memory.h"

/* For a script, execvpe() copies the arguments' pointers here. The kernel allows 6 MiB of them. */
#define STACK_SIZE (8 << 20)

/* It waits in the caller's place. It never ends, or a child would get its PR_SET_PDEATHSIG. */
struct thread {
	SLIST_ENTRY(thread) link;
	atomic_bool is_busy;
	sem_t wanted, started;
	atomic_int result; /* a pid, or a negative errno */
	int (*run)(void *context);
	void (*release)(void *context);
	void *context;
};

static SLIST_HEAD(, thread) threads;

static void announce(struct thread *thread, int result)
{
	thread->result = result;
	sem_post(&thread->started);
}

/* posix_spawn() cannot enter a cell. NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-*) */
static void start_child(struct thread *thread)
{
	pid_t child = vfork();

	if (!child) {
		announce(thread, getpid());
		_exit(thread->run(thread->context));
	}
	/* It may have been killed before it could. */
	announce(thread, child < 0 ? -errno : child);
}
/* NOLINTEND(bugprone-unsafe-functions,clang-analyzer-*) */

static void *serve(void *context)
{
	struct thread *thread = context;

	while (!TEMP_FAILURE_RETRY(sem_wait(&thread->wanted))) {
		start_child(thread);
		thread->release(thread->context);
		thread->is_busy = false;
	}
	return NULL;
}

static struct thread *idle_thread(void)
{
	pthread_attr_t attributes;
	struct thread *thread;
	pthread_t id;
	sigset_t all;
	int ret;

	SLIST_FOREACH(thread, &threads, link)
	{
		if (!thread->is_busy)
			return thread;
	}
	thread = zalloc(sizeof(*thread));
	sem_init(&thread->wanted, false, 0);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	ret = pthread_attr_setsigmask_np(&attributes, &all) ?:
		      pthread_create(&id, &attributes, serve, thread);
	pthread_attr_destroy(&attributes);
	if (ret) {
		free(thread);
		errno = ret;
		return NULL;
	}
	SLIST_INSERT_HEAD(&threads, thread, link);
	return thread;
}

pid_t vfork_function(int (*run)(void *context), void (*release)(void *context), void *context)
{
	struct thread *thread = idle_thread();

	if (!thread) {
		release(context);
		return -1;
	}
	thread->is_busy = true;
	thread->run = run;
	thread->release = release;
	thread->context = context;
	sem_init(&thread->started, false, 0);
	sem_post(&thread->wanted);
	TEMP_FAILURE_RETRY(sem_wait(&thread->started));
	if (thread->result > 0)
		return thread->result;
	errno = -thread->result;
	return -1;
}
