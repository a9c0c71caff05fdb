/* SPDX-License-Identifier: GPL-2.0 */
/* vfork() that does not stop its caller, since an exec may wait for a person's answer. */
#ifndef CORDON_MCP_CORE_VFORK_H
#define CORDON_MCP_CORE_VFORK_H

#include <sys/types.h>

/*
 * As spawn_function(), at a fraction of the cost. The child has all signals blocked. It runs in the
 * caller's memory and may be killed at any moment, so @run must not allocate or take a lock. When
 * the child is done with @context, or if there is none, any thread may call @release.
 */
pid_t vfork_function(int (*run)(void *context), void (*release)(void *context), void *context);

#endif
