/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a process. Both ways return its pid, or -1 and errno. */
#ifndef CORDON_BASE_SPAWN_H
#define CORDON_BASE_SPAWN_H

#include <sys/types.h>

#include "base/memory.h"

/* The child exits with what @run returns. */
pid_t spawn_function(int (*run)(void *context), void *context);
/*
 * The program gets no environment. Beside the standard streams it has only @fds, as 3, 4 and so on.
 * One that is -1 leaves its number closed.
 */
pid_t spawn_program(const char *path, char *const argv[], const int *fds, size_t count);
/* As spawn_program() and spawn_wait(). Appends what it wrote to stdout and stderr. */
int spawn_capture(const char *path, char *const argv[], const int *fds, size_t count,
		  byte_vec *output);
/* Returns the status as a shell would give it, or -1 if there is no such @child. */
int spawn_wait(pid_t child);

#endif
