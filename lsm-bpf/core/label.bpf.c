// SPDX-License-Identifier: GPL-2.0
/* Making, growing and dropping labels, and the counts that they hold on their cells. */
#include "core/label.h"
#include "core/event.h"

__noinline int label_has(const struct cordon_label *label, u32 slot)
{
	if (!label)
		return false;
	if (label->taken && label->taken < cell_at(slot)->born)
		return false;

	for_each_cell(i, held, label) {
		if (held == slot)
			return true;
	}
	return false;
}

/* The flags that any of its cells has. */
__noinline int label_flags(const struct cordon_label *label)
{
	u32 flags = 0;

	if (!label)
		return 0;
	for_each_cell(i, slot, label)
		flags |= cell_at(slot)->flags;
	return flags;
}

__noinline u32 acting_uid(void)
{
	struct cordon_label *label = state.has_brokered ? current_label() : NULL;

	if (label) {
		for_each_cell(i, slot, label) {
			if (cell_at(slot)->flags & CORDON_CELL_BROKERED)
				return cell_at(slot)->user;
		}
	}
	return current_uid();
}

__noinline int process_introduce(struct cordon_label *label, u64 address, u64 creator)
{
	struct task_struct *task = (void *)address, *parent = (void *)leader_of((void *)creator);

	if (label)
		label->process =
			(struct cordon_process){ peek(task, start_time), peek(parent, start_time),
						 peek(task, tgid), peek(parent, tgid),
						 login_uid_of(task) };
	return 0;
}

static __always_inline struct cordon_label *label_create(u64 leader)
{
	u32 *filter = filter_of(leader);
	struct cordon_label *label = label_at(leader);

	if (label)
		return label;

	__sync_fetch_and_add(filter, 1);
	if (bpf_map_update_elem(&labels, &leader, state.zeros, BPF_NOEXIST)) {
		__sync_fetch_and_sub(filter, 1);
		return bpf_map_lookup_elem(&labels, &leader);
	}
	label = bpf_map_lookup_elem(&labels, &leader);
	process_introduce(label, leader, (u64)peek((struct task_struct *)leader, real_parent));
	return label;
}

/* Returns 1 if it added the slot, -1 if a racing thread did, and 0 if the label is full. */
static __always_inline int label_append(struct cordon_label *label, u32 slot)
{
	for (int i = 0; i < CORDON_LABEL_CELLS; i++) {
		u32 held = __sync_val_compare_and_swap(&label->cells[i], 0,
						       slot | CORDON_SLOT_COUNTED);

		if (!held)
			return 1;
		if ((held & CORDON_SLOT_MASK) == slot)
			return -1;
	}
	return 0;
}

__noinline int cell_put(u32 slot, bool process)
{
	struct cordon_cell *cell;

	cell = cell_at(slot);
	if (__sync_fetch_and_sub(process ? &cell->processes : &cell->labels, 1) == 1)
		event_wake_daemon(slot);
	return 0;
}

__noinline int label_add(u64 leader, u32 slot, enum join_mode join_mode)
{
	int cause = CORDON_ALLOWED;
	struct cordon_label *label;
	struct cordon_cell *cell;
	u32 others;

	label = label_create(leader);
	if (!label)
		return CORDON_NO_MEMORY;
	if (label_has(label, slot))
		return CORDON_ALLOWED;

	/* Count first, then look: the daemon sets ENDING first, then reads the counts. */
	cell = cell_at(slot);
	__sync_fetch_and_add(&cell->labels, 1);
	others = __sync_fetch_and_add(&cell->processes, 1);

	if (join_mode == JOIN_WITHIN_LIMIT && cell->flags & CORDON_CELL_ENDING) {
		cause = CORDON_ENDING;
	} else if (join_mode == JOIN_WITHIN_LIMIT && cell->flags & CORDON_CELL_FROZEN) {
		cause = CORDON_FROZEN;
	} else if (join_mode == JOIN_WITHIN_LIMIT && others >= cell->max_processes) {
		cause = CORDON_PROCESS_LIMIT;
	} else {
		int appended = label_append(label, slot);

		if (appended > 0)
			return CORDON_ALLOWED;
		if (!appended)
			cause = CORDON_LABEL_FULL;
	}

	cell_put(slot, true);
	cell_put(slot, false);
	return cause;
}

__noinline int label_copy(u64 leader, const struct cordon_label *from, enum join_mode join_mode)
{
	struct cordon_label *copy;

	if (!from)
		return CORDON_ALLOWED;

	for_each_cell(i, slot, from) {
		int cause = label_add(leader, slot, join_mode);

		if (cause)
			return cause;
	}
	copy = from->run ? label_at(leader) : NULL;
	if (copy) {
		copy->run = from->run;
		copy->program_dir = from->program_dir;
	}
	return CORDON_ALLOWED;
}

/* Safe to repeat: each cell is given back its count once. */
__noinline int label_uncount(struct cordon_label *label)
{
	if (!label)
		return 0;

	for_each_cell(i, slot, label) {
		if (__sync_fetch_and_and(&label->cells[i], ~CORDON_SLOT_COUNTED) &
		    CORDON_SLOT_COUNTED)
			cell_put(slot, true);
	}
	return 0;
}

__noinline int label_destroy(u64 leader)
{
	struct cordon_label *label = label_at(leader);

	if (!label)
		return 0;

	bpf_map_delete_elem(&first_groups, &leader);
	label_uncount(label);
	for_each_cell(i, slot, label)
		cell_put(slot, false);
	if (!bpf_map_delete_elem(&labels, &leader))
		__sync_fetch_and_sub(filter_of(leader), 1);
	return 0;
}

/* Fills @mark from the caller's label. */
__noinline int mark_take(struct cordon_label *mark)
{
	struct cordon_label *label = current_label();

	if (!mark || !label)
		return CORDON_NO_MEMORY;
	*mark = *label;
	mark->taken = bpf_ktime_get_ns();
	return CORDON_ALLOWED;
}

__noinline int mark_object(u64 object, u64 index)
{
	struct mark_key key = { object, index };
	struct cordon_label mark = {};

	if (mark_take(&mark) || bpf_map_update_elem(&marks, &key, &mark, BPF_ANY))
		return CORDON_NO_MEMORY;
	return CORDON_ALLOWED;
}
