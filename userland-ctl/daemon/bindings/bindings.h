/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting the administrator's bindings into force. The last set that was confirmed is in
 * BINDINGS_FILE. One that is on trial is in TRIAL_FILE, and after it was taken back in
 * REVERTED_FILE.
 */
#ifndef CORDON_DAEMON_BINDINGS_BINDINGS_H
#define CORDON_DAEMON_BINDINGS_BINDINGS_H

#include <sys/socket.h>

#include "proto/loader.h"

extern struct stored_bindings {
	uint64_t generation; /* rises whenever a set comes into force */
	byte_vec in_force;   /* outlines */
	byte_vec confirmed;
	bool is_stored; /* the one in force */
	bool is_on_trial;
} stored_bindings;

/* Of the files, or NULL. */
const char *bindings_first_flaw(const struct loaded *loaded);

/*
 * All or nothing. They may be in force after a failure too, if one process that was running could
 * not be confined.
 */
int bindings_reload(const struct loaded *loaded, bool is_trial, const struct ucred *by,
		    bool *is_in_force, char **error);
int bindings_confirm(char **error);
void bindings_revert(void);

/* Reads the outlines, before anything else. */
void bindings_recall(void);
/*
 * A reload at start-up, where with nothing in force neither a bad file nor a full disk may leave
 * users free. @loaded is NULL if there is only an @error.
 */
void bindings_start(const struct loaded *loaded, const char *error);
/* From time to time: tries again what that, or going back, could not store. */
void bindings_retry(void);

/* Appends the set in force, as in proto/bindings.h. */
void bindings_read_in_force(byte_vec *set);
/* Puts that set in force again, with other cells. */
int bindings_change_members(struct wire set, char **error);

/* Why what is in force differs from the files, or "". */
const char *bindings_problem(void);

#endif
