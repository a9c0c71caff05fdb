/* SPDX-License-Identifier: GPL-2.0 */
/* Handing events on in OCSF. */
#ifndef CORDON_CLI_TRAIL_EXPORT_H
#define CORDON_CLI_TRAIL_EXPORT_H

#include "cli/trail/feed.h"

/* For the feed's on_line. */
void export_line(struct feed *feed, struct wire line);
/* What "cordon" does as RSYSLOG_FILTER: it answers each line as mmexternal expects. */
int export_for_rsyslog(void);

#endif
