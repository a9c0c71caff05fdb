// SPDX-License-Identifier: GPL-2.0
/* BPF can refuse but cannot kill at a set time, so that takes a process that outlives the daemon.
 */
#include "daemon/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/paths.h"
#include "daemon/kernel.h"
#include "daemon/sweep.h"

#define INTERVAL_US 100000

/* Returns whether any cell still has a deadline to meet. */
static bool enforce_deadlines(void)
{
	uint64_t now = now_ns();
	bool pending = false;

	for (uint32_t slot = 0; slot < CORDON_MAX_CELLS; slot++) {
		struct cordon_cell *cell = &kernel.state->cells[slot];

		if (!cell->id || !cell->labels)
			continue;
		if (cell->deadline && now >= cell->deadline)
			__atomic_fetch_or(&cell->flags, CORDON_CELL_ENDING, __ATOMIC_SEQ_CST);
		if (cell->flags & CORDON_CELL_ENDING)
			pending |= sweep_kill(slot);
		else
			pending |= cell->deadline != 0;
	}
	return pending;
}

static void keep(int daemon_alive)
{
	int lock = open(LOCK_FILE, O_RDONLY | O_CLOEXEC);
	bool pending = true;
	char byte;

	while (read(daemon_alive, &byte, 1) < 0 && errno == EINTR)
		;

	/* The first wait lets a ticket that was just given out be used. */
	while (pending && !usleep(INTERVAL_US) && kernel.state->keeper == (uint32_t)getpid()) {
		/* A new daemon has the lock, but may yet fail before it has a keeper of its own. */
		if (flock(lock, LOCK_EX | LOCK_NB))
			continue;
		pending = enforce_deadlines();
		flock(lock, LOCK_UN);
	}
}

int keeper_start(int lock, char **error)
{
	int alive[2];
	pid_t keeper;

	if (pipe2(alive, O_CLOEXEC) || (keeper = fork()) < 0)
		return fail(error, errno, "cannot start the keeper of time limits: %m");
	if (keeper) {
		/* The other end stays open for as long as the daemon lives. */
		close(alive[0]);
		kernel.state->keeper = keeper;
		return 0;
	}

	close(lock);
	close(alive[1]);
	close_range(0, STDERR_FILENO, 0);
	setsid();
	prctl(PR_SET_NAME, "cordon-keeper");
	keep(alive[0]);
	_exit(0);
}
