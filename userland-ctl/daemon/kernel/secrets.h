/* SPDX-License-Identifier: GPL-2.0 */
/* The values of credentials. They are kept in a map, where they outlast the daemon and reach no
 * disk. */
#ifndef CORDON_DAEMON_KERNEL_SECRETS_H
#define CORDON_DAEMON_KERNEL_SECRETS_H

#include "proto/control.h"

/* In place of a cell's id: the proxy's certificate authority. */
#define SECRETS_OF_PROXY 0

/* @pairs has names and values in turn, as fields of wire.h. With none, the cell's are dropped. */
int secrets_store(uint64_t cell, struct wire pairs, char **error);
/* If the cell has one of that name. */
int secrets_replace(uint64_t cell, const char *name, const char *value, char **error);
/* Fails if the cell has none of that name. */
bool secrets_find(uint64_t cell, const char *name, char value[MAX_CREDENTIAL_LENGTH + 1]);

/* Fails unless the map can take pairs of that size. */
int secrets_check_size(size_t size, char **error);

#endif
