/* SPDX-License-Identifier: GPL-2.0 */
/* Taking a cell's snapshots, each in step with the daemon's recording. */
#ifndef CORDON_SNAPSHOT_TAKE_H
#define CORDON_SNAPSHOT_TAKE_H

#include "libcordon/launch.h"
#include "snapshot/history.h"

/* What a launcher keeps of a history while the cell runs. With no id, there is none. */
struct history_handle {
	uint64_t id;
	uint64_t cell;
	uint64_t born;
};

/* Before the cell has a process. The time that this takes is taken off its admission. */
int snapshot_begin(struct launch *launch, struct cursor trail, struct history_handle *handle,
		   char **error);
/* Takes a snapshot whenever the cell asks for one, until it ends or the pidfd @launcher does. */
void snapshot_serve(const struct history_handle *handle, int launcher);
/* From inside @cell. Does nothing if it has no snapshots. */
int snapshot_request(uint64_t cell, char **error);

/* The rest need the history's lock. This one takes the last snapshot, if the cell has ended. */
int history_catch_up(struct history *history, char **error);
/* Of how things stand. It is in no history yet, and lasts as long as @batch. */
int snapshot_take(struct history *history, enum occasion occasion, struct batch *batch,
		  struct snapshot *snapshot, char **error);
int snapshot_commit(struct history *history, struct batch *batch, const struct snapshot *snapshot,
		    char **error);
/* While the cell lives, what the caller edits from now on counts as the cell's. */
int history_announce_undo(struct history *history, char **error);

#endif
