// SPDX-License-Identifier: GPL-2.0
/* Telling the trail of each path that a cell changes. */
#include "file/edit.h"
#include "file/file.h"

#define REPORTED_BITS 15
#define NAME_PREFIX   48
#define CHANGE_MASK   7ULL
/* Of nanoseconds: a fifteenth of a second. */
#define MOMENT_SHIFT 26

/* The fingerprints of recent edits. One that is pushed out is only reported again. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << REPORTED_BITS);
	__type(key, u32);
	__type(value, u64);
} reported SEC(".maps");

/* Keyed, or a cell could hide one name behind another. */
static __always_inline u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return (hash ^ hash >> 32) * (editing.secret | 1);
}

/* Making a file, which two hooks may see, takes in writing it. Both take in setting its mode. */
static __always_inline bool takes_in(u64 earlier, u64 change)
{
	return earlier <= change && change <= CORDON_PATH_ATTRIBUTES &&
	       change != CORDON_PATH_RENAMED_TO;
}

/* Whether @cell has reported as much of this name in this directory a moment ago. */
__noinline int edit_is_repeated(u64 address, u64 cell, enum cordon_path_change change)
{
	struct dentry *dentry = (void *)address, *parent = load(dentry, d_parent);
	struct inode *directory = load(parent, d_inode);
	u64 name = (u64)load(dentry, d_name.name), hash, *last;
	u32 length = load(dentry, d_name.len), index;

	if (length > NAME_PREFIX)
		return false;
	hash = mix(mix(editing.secret ^ length, cell), (u64)parent);
	hash = mix(hash, load(directory, i_ino) ^ (u64)load(directory, i_generation) << 32);
	/* Names are aligned, and padded to whole words with anything. */
	for (u32 done = 0; done < NAME_PREFIX; done += sizeof(u64)) {
		u64 word;

		/* Or the two bounds become one, in which the verifier of 6.1 sees no end. */
		barrier_var(length);
		if (done >= length)
			break;
		word = load_bytes(name + done, sizeof(u64));
		hash = mix(hash, length - done < sizeof(u64) ? word << (-length * 8 & 63) : word);
	}

	index = hash >> (64 - REPORTED_BITS);
	last = bpf_map_lookup_elem(&reported, &index);
	hash = mix(hash, bpf_ktime_get_ns() >> MOMENT_SHIFT) & ~CHANGE_MASK;
	if (!last || ((*last & ~CHANGE_MASK) == hash && takes_in(*last & CHANGE_MASK, change)))
		return !!last;
	*last = hash | change;
	return false;
}

/* Half of the ring is kept for the watches, on which undo depends. */
static __always_inline bool send_to_trail(u64 vfsmount, u64 dentry, u32 slot,
					  enum cordon_path_change change)
{
	struct event_buffer *buffer = event_buffer_get();
	u64 size;

	if (!buffer || bpf_ringbuf_query(&edits, BPF_RB_AVAIL_DATA) >= CORDON_EDITS_BYTES / 2)
		return false;
	event_write(buffer, 0, CORDON_OP_WRITE, 0, NULL);
	if (!event_add_path(buffer, vfsmount, dentry))
		return false;
	buffer->record.event.innermost = slot;
	buffer->record.event.change = change;
	size = buffer->record.event.size;
	barrier_var(size);
	return size <= sizeof(buffer->record) &&
	       !bpf_ringbuf_output(&edits, &buffer->record, size, 0);
}

__noinline int edit_tell_trail(u32 slot, u64 vfsmount, u64 dentry, enum cordon_path_change change)
{
	if (is_kernel_fs(load(load((struct dentry *)dentry, d_sb), s_magic)) ||
	    load(outer(vfsmount, struct mount, mnt), mnt_ns) == MNT_NS_INTERNAL ||
	    edit_is_repeated(dentry, cell_at(slot)->id, change))
		return 0;
	vfsmount = mount_to_report(vfsmount, dentry);
	if (vfsmount && !send_to_trail(vfsmount, dentry, slot, change))
		event_lose(slot, CORDON_VERDICT_ALLOW);
	return 0;
}
