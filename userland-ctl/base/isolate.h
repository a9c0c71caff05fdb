/* SPDX-License-Identifier: GPL-2.0 */
/* Running a step that looks at users' paths, any of which may never answer. */
#ifndef CORDON_BASE_ISOLATE_H
#define CORDON_BASE_ISOLATE_H

#include "base/memory.h"

typedef int isolated_fn(const void *context, byte_vec *out, char **error);

/*
 * Runs @step in a child, and appends what that puts out, even if it fails. Fails with ETIMEDOUT
 * once the child has made no progress for some seconds. It waits, so it is not for the event loop.
 */
int isolate(isolated_fn *step, const void *context, byte_vec *out, char **error);

#endif
