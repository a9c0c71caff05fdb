// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/runs.h"

#include "base/text.h"

#define MAX_RUNS 128

struct recent_runs {
	struct run items[MAX_RUNS];
	size_t next;
};

void recent_runs_add(struct recent_runs **runs, uint32_t id, unsigned int entry,
		     const char *directory)
{
	struct run *run;

	*runs = *runs ?: zalloc(sizeof(**runs));
	run = &(*runs)->items[(*runs)->next++ % MAX_RUNS];
	free(run->directory);
	*run = (struct run){ id, entry, copy_string(directory) };
}

const struct run *recent_runs_find(const struct recent_runs *runs, uint32_t id)
{
	for (size_t i = 0; runs && i < MAX_RUNS; i++) {
		if (runs->items[i].directory && runs->items[i].id == id)
			return &runs->items[i];
	}
	return NULL;
}

bool recent_runs_report(struct recent_runs *runs, uint32_t id)
{
	struct run *run = (struct run *)recent_runs_find(runs, id);

	if (!run)
		return true;
	if (run->has_left_behind)
		return false;
	run->has_left_behind = true;
	return true;
}

void recent_runs_free(struct recent_runs *runs)
{
	for (size_t i = 0; runs && i < MAX_RUNS; i++)
		free(runs->items[i].directory);
	free(runs);
}
