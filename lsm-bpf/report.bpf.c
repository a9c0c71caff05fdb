// SPDX-License-Identifier: GPL-2.0
#include "report.h"

/* A reservation's size must be a constant, and most objects are short. */
#define SHORT_OBJECT 256

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} events SEC(".maps");

/* The daemon also looks for empty cells from time to time, so this may be lost. */
__noinline int report_empty(u32 slot)
{
	struct cordon_event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);

	if (event) {
		event->number = slot;
		event->op = CORDON_OP_EMPTY;
		event->length = 0;
		bpf_ringbuf_submit(event, 0);
	}
	return 0;
}

static __always_inline struct cordon_event *reserve(struct subject *subject)
{
	u32 length = subject ? CORDON_PATH_MAX - subject->start : 0;
	u8 *text = subject ? subject_text(subject, subject->start) : NULL;
	struct cordon_event *event;

	if (length < SHORT_OBJECT) {
		event = bpf_ringbuf_reserve(&events, sizeof(*event) + SHORT_OBJECT, 0);
		barrier_var(length);
		if (event)
			bpf_probe_read_kernel(event + 1, length & (SHORT_OBJECT - 1), text);
	} else {
		event = bpf_ringbuf_reserve(&events, sizeof(*event) + CORDON_PATH_MAX, 0);
		barrier_var(length);
		if (event)
			bpf_probe_read_kernel(event + 1, length & (CORDON_PATH_MAX - 1), text);
	}
	if (event)
		event->length = length;
	return event;
}

__noinline int cell_refuse(u32 slot, u32 op, int cause, u64 number, struct subject *subject)
{
	struct cordon_state *shared = singleton(&state);
	struct task_struct *task = current_task();
	struct cordon_event *event;
	struct cordon_cell *cell;

	if (!shared)
		return cause;
	cell = cell_at(shared, slot);
	if (cell->flags & CORDON_CELL_OPEN)
		return CORDON_ALLOWED;
	if (op == REPORT_NOTHING)
		return cause;

	event = reserve(subject);
	if (!event) {
		__sync_fetch_and_add(&cell->lost, 1);
		return cause;
	}
	event->label.cells[0] = 0;
	mark_take(&event->label);
	event->cell = cell->id;
	event->number = number;
	event->pid = peek(task, tgid);
	event->uid = peek(task, real_cred, uid.val);
	event->op = op;
	event->cause = cause;
	BPF_CORE_READ_INTO(&event->comm, task, comm);
	bpf_ringbuf_submit(event, 0);
	return cause;
}

__noinline int refuse_outsider(const struct cordon_label *other, u32 op, int cause, u64 number,
			       struct subject *subject)
{
	struct cordon_label *label = current_label();

	if (!label)
		return CORDON_ALLOWED;

	for_each_cell(i, slot, label) {
		if (!label_has(other, slot) && cell_refuse(slot, op, cause, number, subject))
			return cause;
	}
	return CORDON_ALLOWED;
}
