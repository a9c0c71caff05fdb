/* SPDX-License-Identifier: GPL-2.0 */
/* All that "cordon changes" knows of a cell that has snapshots. */
#ifndef CORDON_CLI_OVERVIEW_H
#define CORDON_CLI_OVERVIEW_H

#include "cli/changes/activity.h"
#include "cli/changes/listing.h"

#define GAP_TEXT "the record of changes has a gap"

struct overview {
	struct history *history;
	struct batch batch; /* of the present */
	struct changeset changeset;
	struct activity activity;
};

/* @history is locked. @is_at_end if no time has passed since. Release it even on failure. */
int overview_take(struct overview *overview, struct history *history, bool is_at_end, char **error);
void overview_release(struct overview *overview);

/* From @checkpoint to the end. It says on stderr if it cannot be read. */
void overview_read_trail(struct activity *activity, const struct history *history,
			 size_t checkpoint);
/* "cell 7 (build), in /home/user/app" */
char *overview_title(const struct history *history);
/* In local time. */
char *overview_time(const struct snapshot *snapshot);

void overview_write_page(struct overview *overview, byte_vec *out);

#endif
