/* SPDX-License-Identifier: GPL-2.0 */
/* Labels, and the maps that every program needs to find the cells behind one. */
#ifndef CORDON_CORE_LABEL_H
#define CORDON_CORE_LABEL_H

#include "core/arch.h"

#include "abi/core.h"

/* Sizes instead of types, so that the kernel need not be given BTF for megabytes of array. */
#define SINGLETON_MAP(name, value)                 \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__uint(max_entries, 1);            \
		__uint(key_size, sizeof(u32));     \
		__uint(value_size, sizeof(value)); \
	} name SEC(".maps")

/* The loader sizes those that have an entry per task. */
#define HASH_MAP(name, key_type, value_type, entries) \
	struct {                                      \
		__uint(type, BPF_MAP_TYPE_HASH);      \
		__uint(map_flags, BPF_F_NO_PREALLOC); \
		__uint(max_entries, entries);         \
		__type(key, key_type);                \
		__type(value, value_type);            \
	} name SEC(".maps")

/*
 * As a variable, such a map costs no lookup. The loader pins it like the others. Only one can be in
 * .bss, and any other would take up its size in the program file.
 */
struct cordon_state state;
SINGLETON_MAP(pool, struct cordon_pool);

/*
 * Keyed by the address of a thread group's leader: threads share memory, so they share a label.
 * Task storage would not do, since on 6.1 its lookups fail now and then under preemption.
 */
HASH_MAP(labels, u64, struct cordon_label, 1);

/* Marks on IPC objects, by address, and on terminals, by devpts instance and index. */
struct mark_key {
	u64 object;
	u64 index;
};

HASH_MAP(marks, struct mark_key, struct cordon_label, 1 << 17);

/* The process group that each confined process was in before it first changed. */
struct process_group {
	u64 pid;
	u64 number; /* tells it from a later one at the same address */
};

HASH_MAP(first_groups, u64, struct process_group, 1);

/* The runs whose first process is alive. */
HASH_MAP(runs, u64, u8, 1);

/* An array's only element is always there, but the verifier wants every lookup checked. */
static __always_inline void *singleton(void *map)
{
	u32 key = 0;

	return bpf_map_lookup_elem(map, &key);
}

static __always_inline struct cordon_cell *cell_at(u32 slot)
{
	return &state.cells[slot & CORDON_SLOT_MASK];
}

static __always_inline struct cordon_latch *latch_of(u32 number)
{
	return &state.latches[number & CORDON_SLOT_MASK];
}

static __always_inline u32 fired_triggers(u32 slot)
{
	return *(volatile u32 *)&latch_of(cell_at(slot)->latch)->fired & cell_at(slot)->triggers;
}

static __always_inline u32 *filter_of(u64 task)
{
	return &state.filter[((u32)task * 0x9e3779b1) >> (32 - CORDON_FILTER_BITS)];
}

static __always_inline struct cordon_label *label_at(u64 leader)
{
	if (!*filter_of(leader))
		return NULL;
	return bpf_map_lookup_elem(&labels, &leader);
}

static __always_inline u64 leader_of(struct task_struct *task)
{
	return (u64)peek(task, group_leader);
}

static __always_inline u64 current_leader(void)
{
	return address_of(bpf_get_current_task_btf()->group_leader);
}

static __always_inline struct cordon_label *current_label(void)
{
	return label_at(current_leader());
}

#define for_each_cell(index, slot, label)                                                     \
	for (u32 index = 0, slot;                                                             \
	     index < CORDON_LABEL_CELLS && (slot = (label)->cells[index] & CORDON_SLOT_MASK); \
	     index++)

/* Whether a cell may refuse a process that joins it. */
enum join_mode {
	JOIN_WITHIN_LIMIT,
	JOIN_ALWAYS,  /* the process runs already, so there is nothing to refuse */
	JOIN_PROBE,   /* joins nothing; CORDON_WAITING says that a binding lacks a cell */
	JOIN_PREVIEW, /* nor this; a binding that the process should be in gives its id */
};

/*
 * Global functions are verified once, not at each call, and in return take only numbers and
 * pointers that may be NULL. Calls nest only 8 deep, so the rest is inlined. Those that can refuse
 * return an enum cordon_cause.
 */
int label_has(const struct cordon_label *label, u32 slot);
int label_flags(const struct cordon_label *label);
/* The caller's uid. A cell's container acts for the cell's user, whose files it has. */
u32 acting_uid(void);
int label_add(u64 leader, u32 slot, enum join_mode join_mode);
int label_copy(u64 leader, const struct cordon_label *from, enum join_mode join_mode);
int process_introduce(struct cordon_label *label, u64 task, u64 creator);
int label_uncount(struct cordon_label *label);
int label_destroy(u64 leader);
int mark_take(struct cordon_label *mark);
int mark_object(u64 object, u64 index);

#endif
