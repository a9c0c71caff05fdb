/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving a cell's container the host's directories. The engine never learns of them, since it and
 * the runtime work as root, outside any cell. They are attached once the runtime has made its own
 * mounts, and with ids mapped: the container's user is the cell's, and all others are nobody.
 */
#ifndef CORDON_CONTAINERS_BINDS_H
#define CORDON_CONTAINERS_BINDS_H

#include "base/json.h"

/* For the hook, which is left in the mount namespace of @pid. @root is not yet that one's root. */
int binds_attach(json_object *orders, pid_t pid, const char *root, char **error);

#endif
