// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a recorded cell wait before it destroys a file that someone else has saved, until undo has
 * a copy. Nothing is denied: where the call cannot wait it goes ahead, and undo then names the
 * loss.
 */
#include "core/event.h"
#include "file/edit.h"

/* The daemon gives up sooner. */
#define MAX_COPY_WAIT_NS (15 * 1000000000ULL)
#define WAKING_NS	 (100 * 1000000ULL)

/* The times are by CLOCK_MONOTONIC. */
struct last_edit {
	u64 cell; /* the recorded one that made it, or 0 */
	u64 time;
	u64 watch;
	u64 asked_by; /* the cell that waits for a copy, or has waited */
	u64 asked_at;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1 << 14);
	__type(key, struct cordon_inode);
	__type(value, struct last_edit);
} last_edits SEC(".maps");

/* The caller's cell that has a snapshot, or 0. */
__noinline int recorded_slot(void)
{
	struct cordon_label *label = current_label();

	if (!label)
		return 0;
	for_each_cell(i, slot, label) {
		if (cell_at(slot)->flags & CORDON_CELL_RECORDED)
			return slot;
	}
	return 0;
}

/* Makes one if there is none. */
static __always_inline struct last_edit *last_edit_get(const struct cordon_inode *key)
{
	struct last_edit *last = bpf_map_lookup_elem(&last_edits, key);

	if (last)
		return last;
	bpf_map_update_elem(&last_edits, key, state.zeros, BPF_NOEXIST);
	return bpf_map_lookup_elem(&last_edits, key);
}

__noinline int last_edit_note(u64 inode, enum cordon_edit_kind kind, u64 watch)
{
	bool writes = kind == CORDON_EDIT_CREATE || kind == CORDON_EDIT_WRITE;
	u32 slot = recorded_slot();
	struct last_edit *last;
	struct cordon_inode key;

	if (!inode || kind == CORDON_EDIT_REMOVE || kind >= CORDON_EDIT_TIMES || (slot && !writes))
		return 0;
	/* It may bring any number of files along. */
	if (S_ISDIR(load((struct inode *)inode, i_mode))) {
		if (kind != CORDON_EDIT_ATTRIBUTES)
			state.directory_moved = bpf_ktime_get_ns();
		return 0;
	}
	identify_as_seen(&key, inode);
	last = last_edit_get(&key);
	if (!last)
		return 0;
	if (last->asked_by == cell_at(slot)->id)
		last->asked_by = 0;
	last->cell = cell_at(slot)->id;
	last->time = bpf_ktime_get_ns();
	last->watch = watch;
	return 0;
}

/* Addresses @edit to the watch under which the file was last edited, if there is one. */
__noinline int last_edit_find_watch(u64 inode, struct cordon_edit *edit)
{
	struct last_edit *last;
	struct cordon_inode key;

	identify_as_seen(&key, inode);
	last = bpf_map_lookup_elem(&last_edits, &key);
	if (!edit || !last || !last->watch)
		return false;
	edit->event.number = last->watch;
	return true;
}

/* Returns an enum copy_need. It is COPY_DUE only once. */
__noinline int copy_is_due(u64 address)
{
	u32 slot = recorded_slot() & CORDON_SLOT_MASK;
	struct inode *inode = (void *)address;
	u64 now, cell = cell_at(slot)->id;
	struct cordon_kept *kept;
	struct last_edit *last;
	struct cordon_inode key;

	if (!slot || !inode)
		return COPY_NOT_DUE;
	kept = &cell_at(slot)->kept;
	identify_as_seen(&key, address);
	last = bpf_map_lookup_elem(&last_edits, &key);
	if (last && last->cell == cell)
		return COPY_NOT_DUE;
	now = bpf_ktime_get_ns();
	if (last && last->asked_by == cell && now - last->asked_at < MAX_COPY_WAIT_NS) {
		if (last->asked_at > kept->monotonic)
			return COPY_ASKED_FOR;
		/* One that has just woken goes ahead, or a busy writer could hold it. */
		if (last->time < last->asked_at || now - kept->monotonic < WAKING_NS)
			return COPY_NOT_DUE;
	}
	if (state.directory_moved < kept->monotonic &&
	    (!last || (last->time < kept->monotonic && inode_modified(inode) < kept->real)))
		return COPY_NOT_DUE;

	last = last_edit_get(&key);
	if (!last)
		return COPY_NOT_DUE;
	last->asked_by = cell;
	last->asked_at = now;
	return COPY_DUE;
}

/* Returns whether the call will be made again. */
__noinline int copy_await(void)
{
	struct event_buffer *buffer = WITH_MODULE ? event_buffer_get() : NULL;

	if (!WITH_MODULE || !buffer)
		return false;
	event_write(buffer, recorded_slot(), CORDON_OP_WRITE, 0, NULL);
	buffer->record.event.cause = CORDON_UNSAVED;
	buffer->resuming = cordon_ask(&buffer->record) == CORDON_WAITING;
	return buffer->resuming;
}

/*
 * Whether the file is open for writing. It can then change with no edit, so it gets an entry, which
 * has its time checked from now on.
 */
__noinline int probe_writers(u64 fd)
{
	struct inode *inode = (void *)inode_of_descriptor(fd);
	struct cordon_inode key;

	if (current_label() || !inode || !inode_has_writers((u64)inode))
		return false;
	identify_as_seen(&key, (u64)inode);
	last_edit_get(&key);
	return true;
}
