/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the trail: numbering and chaining its lines, rotating its files, and a full disk. */
#ifndef CORDON_DAEMON_TRAIL_H
#define CORDON_DAEMON_TRAIL_H

#include "audit/line.h"
#include "audit/store.h"
#include "daemon/audit/wal.h"

/* A trail that cannot be written is no failure here. See trail_problem(). */
int trail_start(char **error);

/*
 * Fills in the number, the host, and the time unless it has one. Returns the line's size. Should
 * there turn out to be no room for it anywhere, its events are added to *@lost, unless that is
 * NULL.
 */
size_t trail_append(struct entry *entry, __u64 *lost);
/* Makes what was appended outlive the daemon. It reaches the file a moment later. */
void trail_commit(struct receipt receipt);
void trail_flush(void);

/* Gives the ends of what is in the files. Returns a new descriptor of the last, or -1. */
int trail_written(struct ends *ends);
/* Of the last line that was appended. */
uint64_t trail_last_seq(void);

/* The bytes that are not yet in the file, and why if that lasts, or "". */
size_t trail_backlog(void);
const char *trail_problem(void);
const char *trail_boot_id(void);

#endif
