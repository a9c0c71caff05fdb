/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_H
#define CORDON_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Confines the calling process, all its threads and all it will start, for good.
 *
 * @profile is a name, a path or JSON text, or NULL for "workspace". @workspace is a directory, or
 * NULL for that of the present cell, else the current one.
 *
 * Returns the id of the new cell. On failure, returns a negative errno and, unless @error is NULL,
 * sets *@error to a message that the caller must free(). See cordon_enter(3).
 */
int64_t cordon_enter(const char *profile, const char *workspace, char **error);

#ifdef __cplusplus
}
#endif

#endif
