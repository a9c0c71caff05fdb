/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a cell to a user who has joined a bound group since the last reload. */
#ifndef CORDON_DAEMON_NEWCOMERS_H
#define CORDON_DAEMON_NEWCOMERS_H

#include <stdint.h>
#include <sys/types.h>

/* The login sleeps in the module, and is woken whether or not it gets a cell. */
void newcomers_await(uid_t user, uint32_t sleeper);
/* The login could not wait, so this is for the next one. */
void newcomers_notice(uid_t user);
/* The host's own accounts have changed. */
void newcomers_note_accounts(void);
void newcomers_checkup(void);

#endif
