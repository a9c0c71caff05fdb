/* SPDX-License-Identifier: GPL-2.0 */
/* Where the latest runs in a program's cell began, so that a denial can name its package. */
#ifndef CORDON_DAEMON_CELL_RUNS_H
#define CORDON_DAEMON_CELL_RUNS_H

#include <stdbool.h>
#include <stdint.h>

struct run {
	uint32_t id; /* the low half, which is all that a sweep gives */
	unsigned int entry;
	char *directory;
	bool has_left_behind;
};

struct recent_runs;

void recent_runs_add(struct recent_runs **runs, uint32_t id, unsigned int entry,
		     const char *directory);
/* NULL if it is too long ago, or was before this daemon's time. */
const struct run *recent_runs_find(const struct recent_runs *runs, uint32_t id);
/* Whether to report that it has left a process behind. That is done once. */
bool recent_runs_report(struct recent_runs *runs, uint32_t id);
void recent_runs_free(struct recent_runs *runs);

#endif
