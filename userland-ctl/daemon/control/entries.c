// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/entries.h"

#include <errno.h>

#include "audit/entries.h"
#include "base/files.h"
#include "daemon/audit/audit.h"
#include "daemon/cell/latch.h"
#include "daemon/cell/runs.h"
#include "daemon/cell/verdicts.h"
#include "daemon/kernel/cells.h"
#include "daemon/kernel/sweep.h"

char *triggers_fire(const struct confines *confines, struct cell *innermost,
		    struct cordon_event event, enum cordon_op op, const char *key)
{
	char *words = NULL;

	for (size_t i = 0; i < confines->count; i++) {
		const struct cell *cell = confines->cells[i];
		uint32_t fired = latch_fire(cell, cell_triggers_on(cell, key));

		event.op = CORDON_OP_TIGHTEN;
		event.cell = cell->id;
		event.number = op << CORDON_MAX_TRIGGERS | fired;
		if (!fired)
			continue;
		audit_verdict(innermost, event, key, "");
		words = words ?:
				describe_tightening(ruleset_rules(cell->placement.table->ruleset),
						    &(struct denial){ CORDON_OP_TIGHTEN,
								      .number = event.number,
								      .object = key });
	}
	return words;
}

int program_register(struct cell *cell, uint32_t entries, uint32_t alike, char **error)
{
	if (!program_targets_store(cell->parent->id, entries,
				   (struct cordon_program){ cell->id, cell->slot, alike }))
		return fail(error, errno, "the kernel takes no \"programs\" for the cell: %m");
	cell_set_flags(cell, 0, CORDON_CELL_OF_PROGRAM);
	if (cell_has_flag(cell->parent, CORDON_CELL_OF_HOST))
		cell_tie_to_host(cell);
	return 0;
}

static void report(struct cell *cell, const struct cordon_swept *process)
{
	struct cordon_event event = { .label = { .taken = now_ns(), .run = process->outcome },
				      .cell = cell->id,
				      .pid = process->pid,
				      .uid = cell->user,
				      .op = CORDON_OP_FORK,
				      .cause = CORDON_LEFT_BEHIND,
				      .verdict = CORDON_VERDICT_DENY };
	__free char *path = format("/proc/%u/comm", process->pid);
	__free byte_vec name = {};
	size_t count = 0;

	for (int i = 0; i < CORDON_LABEL_CELLS - 1; i++) {
		const struct cell *outer = cell_by_id(cell->enclosing[i]);

		if (outer)
			event.label.cells[count++] = outer->slot;
	}
	event.label.cells[count] = cell->slot;
	if (!read_file(path, NAME_MAX, &name) && name.count)
		audit_verdict(cell, event, strsep(&(char *){ name.items }, "\n"), "");
}

void program_clean_up(struct cell *cell)
{
	__free swept_vec threads = {};

	if (!cell_in_kernel(cell)->processes || cell->terms.mode != MODE_ENFORCE ||
	    sweep_left_behind(cell->slot, &threads))
		return;
	vec_for_each(thread, &threads) {
		if (recent_runs_report(cell->runs, thread->outcome))
			report(cell, thread);
	}
	if (threads.count && sweep_kill_left_behind(cell->slot))
		cell_retry(cell);
}
