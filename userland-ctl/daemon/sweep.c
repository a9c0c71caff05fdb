// SPDX-License-Identifier: GPL-2.0
#include "daemon/sweep.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "common/files.h"
#include "daemon/kernel.h"
#include "daemon/pins.h"

#define KILL_BATCH 512
#define MAX_PASSES 64

typedef VEC(struct cordon_swept) swept_vec;

static int iterate(swept_vec *results)
{
	/* Not kept open, or a keeper would hold on to programs that have been replaced. */
	__close int link = bpf_obj_get(PROGRAMS_LINK "/link_sweep_tasks");
	__close int iterator = link < 0 ? link : bpf_iter_create(link);
	__free byte_vec bytes = {};
	int ret = iterator < 0 ? iterator : -EAGAIN;

	/* The kernel pauses after a million tasks that wrote nothing. */
	while (ret == -EAGAIN)
		ret = read_all(iterator, SIZE_MAX, &bytes);
	if (!ret)
		memcpy(vec_extend(results, bytes.count / sizeof(*results->items)), bytes.items,
		       bytes.count);
	return ret;
}

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

int sweep_members(uint32_t slot, pid_vec *members)
{
	__free swept_vec threads = {};
	size_t kept = 0;
	int ret;

	kernel.state->sweep = (struct cordon_sweep){ CORDON_SWEEP_LIST, slot, 0, 0 };
	ret = iterate(&threads);
	vec_for_each(thread, &threads)
		vec_push(members, (pid_t)thread->pid);
	if (!members->count)
		return ret;

	qsort(members->items, members->count, sizeof(pid_t), compare_pids);
	vec_for_each(pid, members) {
		if (!kept || *pid != members->items[kept - 1])
			members->items[kept++] = *pid;
	}
	members->count = kept;
	return ret;
}

/* A pid can pass to a stranger. So take hold of each, and kill those that are members after that.
 */
bool sweep_kill(uint32_t slot)
{
	__free pid_vec before = {}, after = {};
	int pidfds[KILL_BATCH];
	size_t count, first;

	if (sweep_members(slot, &before))
		return true;
	if (!before.count)
		return false;

	/* Some may be stuck in the kernel, and must not keep the rest from their turn. */
	count = MIN(before.count, KILL_BATCH);
	first = arc4random_uniform(before.count);
	for (size_t i = 0; i < count; i++)
		pidfds[i] = pidfd_open(before.items[(first + i) % before.count], 0);

	sweep_members(slot, &after);
	for (size_t i = 0; i < count; i++) {
		if (after.count && bsearch(&before.items[(first + i) % before.count], after.items,
					   after.count, sizeof(pid_t), compare_pids))
			pidfd_send_signal(pidfds[i], SIGKILL, NULL, 0);
		close_descriptor(&pidfds[i]);
	}
	return true;
}

/* Returns 1 if another pass is needed. A failure does not keep the others from being confined. */
static int sweep_once(int *failure, char **error)
{
	__free swept_vec results = {};
	int ret = iterate(&results);

	*failure = 0;
	if (ret)
		return fail(error, -ret, "cannot go through the processes: %s", strerror(-ret));

	vec_for_each(swept, &results) {
		if (swept->outcome == CORDON_SWEPT_FOREIGN)
			*failure = fail(
				error, EPERM,
				"process %u is privileged or another user's, and is left as it was",
				swept->pid);
		if (swept->outcome == CORDON_SWEPT_FAILED)
			*failure =
				fail(error, ENOSPC,
				     "process %u cannot take another label, and is left as it was",
				     swept->pid);
		ret |= swept->outcome == CORDON_SWEPT_CHANGED;
	}
	return ret;
}

int sweep_until_stable(struct cordon_sweep sweep, char **error)
{
	uint32_t mode = sweep.mode;
	int ret = 1, failure = 0;

	/* Forks look at this too, so the mode goes last. */
	sweep.mode = CORDON_SWEEP_IDLE;
	kernel.state->sweep = sweep;
	__atomic_store_n(&kernel.state->sweep.mode, mode, __ATOMIC_SEQ_CST);

	for (int pass = 0; ret > 0 && pass < MAX_PASSES; pass++) {
		if (pass > 2)
			usleep(1000);
		ret = sweep_once(&failure, error);
	}
	__atomic_store_n(&kernel.state->sweep.mode, CORDON_SWEEP_IDLE, __ATOMIC_SEQ_CST);

	if (ret > 0)
		return fail(error, EBUSY,
			    "a thread is stuck in exec, and may not be confined; try again");
	return ret ?: failure;
}
