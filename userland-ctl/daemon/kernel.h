/* SPDX-License-Identifier: GPL-2.0 */
/* The daemon's hold on the pinned state. Nothing in the kernel depends on its staying alive. */
#ifndef CORDON_DAEMON_KERNEL_H
#define CORDON_DAEMON_KERNEL_H

#include "abi.h"
#include "daemon/daemon.h"

/* Slot 0 means none, and this one is for the test at start-up. */
#define SELF_TEST_SLOT 1

struct kernel {
	struct cordon_state *state;
	int pool;
	int events;
	int socket_marks;
	int standing;
	int answers;
	int names;
	int flows;
	int sweep;
	bool module;
	bool adopted; /* an earlier daemon loaded it */
};

extern struct kernel kernel;

/* Adopts what is pinned, or else loads it. Then proves that it denies. */
int kernel_start(char **error);

/* Returns once no hook can still be using what was replaced before the call. */
void kernel_synchronize(void);

#endif
