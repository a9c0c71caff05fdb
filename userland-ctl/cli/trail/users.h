/* SPDX-License-Identifier: GPL-2.0 */
/* The accounts in /etc/passwd. A static program cannot ask a network's directory. */
#ifndef CORDON_CLI_USERS_H
#define CORDON_CLI_USERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

bool user_from_name(const char *name, uint64_t *uid);
/* "uid 5" for one that is not listed. It lasts until the next call. */
const char *user_name(uid_t user);

#endif
