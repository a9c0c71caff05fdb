/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The branches that a user's cells have made on servers, and where they left each. A branch that is
 * forgotten, as when the disk is full, only counts as someone else's.
 */
#ifndef CORDON_DAEMON_NET_BRANCHES_H
#define CORDON_DAEMON_NET_BRANCHES_H

#include <stdbool.h>
#include <sys/types.h>

#define MAX_BRANCHES 1024 /* of one user; the latest are kept */

extern const char *branch_directory;

bool branch_is_own(uid_t user, const char *branch, const char *commit);
/* Unless it @is_new, only a branch that is known is noted. A @commit of zeros forgets it. */
void branch_note(uid_t user, const char *branch, const char *commit, bool is_new);

#endif
