/* SPDX-License-Identifier: GPL-2.0 */
/* The directories behind ${TMP}. Their content is the user's, so root never descends into one. */
#ifndef CORDON_TMPDIR_H
#define CORDON_TMPDIR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A new name, beneath @parent unless that is NULL. */
char *tmpdir_name(const char *parent, uint64_t id);

/* For CORDON_ANY_UID, the directory is shared as /tmp is. */
int tmpdir_create(const char *path, uid_t user, char **error);

/* Returns true if it is done. Otherwise it will call @done, which may be NULL. */
bool tmpdir_remove(const char *path, void (*done)(void *context), void *context);

#endif
