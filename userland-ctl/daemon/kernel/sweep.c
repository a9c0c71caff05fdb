// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/sweep.h"

#include <errno.h>
#include <unistd.h>

#include "daemon/kernel/kernel.h"

#define MAX_PASSES 64

int sweep_members(uint32_t slot, pid_vec *members)
{
	kernel.state->sweep = (struct cordon_sweep){ CORDON_SWEEP_LIST, slot, 0, 0 };
	return members_list(SWEPT_MEMBERS, members);
}

bool sweep_kill(uint32_t slot)
{
	kernel.state->sweep = (struct cordon_sweep){ CORDON_SWEEP_LIST, slot, 0, 0 };
	return members_kill(SWEPT_MEMBERS);
}

bool sweep_kill_left_behind(uint32_t slot)
{
	kernel.state->sweep = (struct cordon_sweep){ CORDON_SWEEP_LEFT_BEHIND, slot };
	return members_kill(SWEPT_MEMBERS);
}

int sweep_left_behind(uint32_t slot, swept_vec *threads)
{
	kernel.state->sweep = (struct cordon_sweep){ CORDON_SWEEP_LEFT_BEHIND, slot };
	return members_iterate(SWEPT_MEMBERS, threads);
}

int sweep_preview(uint32_t set, swept_vec *threads)
{
	kernel.state->sweep = (struct cordon_sweep){ CORDON_SWEEP_PREVIEW, .set = set };
	return members_iterate(SWEPT_MEMBERS, threads);
}

/* If this fails, a cell is only refused a server that it could have had. */
static void mark_sockets(void)
{
	__free swept_vec nothing = {};

	kernel.state->sweep.mode = CORDON_SWEEP_HOLDERS;
	if (members_iterate(SWEPT_SOCKETS, &nothing))
		return;
	kernel.state->sweep.mode = CORDON_SWEEP_MARKS;
	members_iterate(SWEPT_SOCKETS, &nothing);
}

/* Returns 1 if another pass is needed. A failure does not keep the others from being confined. */
static int sweep_once(int *failure, char **error)
{
	__free swept_vec results = {};
	int ret = members_iterate(SWEPT_MEMBERS, &results);

	*failure = 0;
	if (ret)
		return fail_on(error, ret, "cannot go through the processes");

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
	int ret = 1, failure = 0, pass;

	/* Forks look at this too, so the mode goes last. */
	sweep.mode = CORDON_SWEEP_IDLE;
	kernel.state->sweep = sweep;
	__atomic_store_n(&kernel.state->sweep.mode, mode, __ATOMIC_SEQ_CST);

	for (pass = 0; ret > 0 && pass < MAX_PASSES; pass++) {
		if (pass > 2)
			usleep(1000);
		ret = sweep_once(&failure, error);
	}
	if (pass > 1)
		mark_sockets();
	__atomic_store_n(&kernel.state->sweep.mode, CORDON_SWEEP_IDLE, __ATOMIC_SEQ_CST);

	if (ret > 0)
		return fail(error, EBUSY,
			    "a thread is stuck in exec, and may not be confined; try again");
	return ret ?: failure;
}
