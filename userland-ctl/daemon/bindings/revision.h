/* SPDX-License-Identifier: GPL-2.0 */
/* Giving bound cells their rules. All that can fail comes first, and changes nothing. */
#ifndef CORDON_DAEMON_REVISION_H
#define CORDON_DAEMON_REVISION_H

#include "daemon/cell/cell.h"

struct revision {
	struct cell *cell;
	bool is_new;
	const char *new_name; /* of its binding, or NULL */
	byte_vec terms;
	byte_vec secrets;
	struct placement placement; /* after the commit, the one that was replaced */
};

/* With a @cell of NULL, it makes a draft of root's for @binding and @user. Release it even on
 * failure. */
int revision_begin(struct revision *revision, struct cell *cell, const char *binding, uid_t user,
		   char **error);
/* @secrets are those of its credentials that have no file. Fails with E2BIG or ENOKEY for its own
 * flaws. */
int revision_place(struct revision *revision, struct wire rules, struct wire terms,
		   struct wire secrets, char **error);
int revision_store(struct revision *revision, char **error);
/* The last step that may fail. */
int revision_seal(struct revision *revision, char **error);
void revision_commit(struct revision *revision);
void revision_release(struct revision *revision);

/* No binding leads to it, but its processes keep its rules. This may free it. */
void cell_retire(struct cell *cell, bool is_trial);
/* It allows everything from now on, and ends with its last process. This may free it. */
void cell_open(struct cell *cell);

#endif
