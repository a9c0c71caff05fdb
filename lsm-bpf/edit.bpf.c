// SPDX-License-Identifier: GPL-2.0
#include "edit.h"
#include "file.h"

#define REPORTED_BITS 15
#define NAME_PREFIX   48

HASH_MAP(watches, struct cordon_watch_key, struct cordon_watch, CORDON_MAX_WATCHES);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, CORDON_EDITS_BYTES);
} edits SEC(".maps");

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

/* Whether @editor has lately reported the same of this name in this directory. */
__noinline int edit_is_repeated(u64 address, u64 editor, u32 flags)
{
	struct dentry *dentry = (void *)address, *parent = load(dentry, d_parent);
	struct inode *directory = load(parent, d_inode);
	u64 name[NAME_PREFIX / sizeof(u64)] = {}, hash, *last;
	long size = bpf_probe_read_kernel_str(name, sizeof(name), load(dentry, d_name.name));
	u32 index;

	if (size < 0 || size == sizeof(name))
		return false;
	hash = mix(mix(editing.secret, editor << 8 | flags), (u64)parent);
	hash = mix(hash, load(directory, i_ino) ^ (u64)load(directory, i_generation) << 32);
	for (unsigned int i = 0; i < sizeof(name) / sizeof(*name); i++)
		hash = mix(hash, name[i]);

	index = hash >> (64 - REPORTED_BITS);
	last = bpf_map_lookup_elem(&reported, &index);
	if (!last || *last == hash)
		return !!last;
	*last = hash;
	return false;
}

/* Returns whether there was room. */
__noinline int edit_send(struct subject *subject, u64 watch, u32 flags, u32 slot)
{
	struct event_buffer *buffer = event_buffer_get();
	u64 size;

	if (!buffer)
		return false;
	event_write(buffer, 0, CORDON_OP_WRITE, watch, subject);
	buffer->record.event.flags = flags;
	buffer->record.event.innermost = slot;
	size = buffer->record.event.size;
	barrier_var(size);
	return size <= sizeof(buffer->record) &&
	       !bpf_ringbuf_output(&edits, &buffer->record, size, 0);
}

/* Half of the ring is kept for the watches, on which undo depends. */
__noinline int edit_send_for_trail(u64 vfsmount, u64 dentry, u32 slot)
{
	struct subject *subject = subject_get();

	if (load(outer(vfsmount, struct mount, mnt), mnt_ns) == MNT_NS_INTERNAL)
		return 0;
	if (subject && bpf_ringbuf_query(&edits, BPF_RB_AVAIL_DATA) < CORDON_EDITS_BYTES / 2) {
		subject_clear(subject);
		/* No verdict rests on this path, so one climb will do. */
		if (!climb(subject, vfsmount, dentry, true) && edit_send(subject, 0, 0, slot))
			return 0;
	}
	__sync_fetch_and_add(&cell_at(slot)->lost[CORDON_VERDICT_ALLOW], 1);
	return 0;
}

/* A climb within one filesystem, so that it does not matter through which mount an edit came. */
struct ascent {
	u64 edited;
	u64 cursor;
	struct subject *subject;
	u32 flags;
	u32 found;
};

static __always_inline bool ascend(struct ascent *ascent)
{
	u64 from = ascent->cursor;

	ascent->cursor = (u64)load((struct dentry *)from, d_parent);
	return ascent->cursor != from;
}

static __always_inline bool may_be_watched(u64 dentry)
{
	struct inode *inode = load((struct dentry *)dentry, d_inode);

	return inode && editing.filter[load(inode, i_ino) % CORDON_WATCH_FILTER];
}

static long look_for_watch(u32 index, struct ascent *ascent)
{
	ascent->found = may_be_watched(ascent->cursor);
	return ascent->found || !ascend(ascent);
}

/* A name that changes meanwhile comes out wrong, but that rename is reported itself. */
static long prepend_name(u32 index, struct ascent *ascent)
{
	struct dentry *dentry = (void *)ascent->cursor;

	ascent->found = ascent->cursor == ascent->edited;
	return ascent->found ||
	       subject_prepend(ascent->subject, '/', (u64)load(dentry, d_name.name),
			       load(dentry, d_name.len)) ||
	       !ascend(ascent);
}

__noinline int edit_send_to_watch(u64 edited, u64 directory, u64 uid, u32 flags)
{
	struct ascent ascent = { directory, edited };
	struct cordon_watch_key key = { .uid = uid };
	struct cordon_watch *watch;

	inode_identify(&key.directory, inode_of(directory));
	watch = bpf_map_lookup_elem(&watches, &key);
	if (!watch)
		return 0;
	ascent.subject = subject_get();
	if (ascent.subject) {
		subject_clear(ascent.subject);
		bpf_loop(CORDON_PATH_MAX, prepend_name, &ascent, 0);
	}
	if (!ascent.found || !edit_send(ascent.subject, watch->id, flags, 0))
		__sync_fetch_and_add(&watch->lost, 1);
	return 0;
}

static long visit_watches(u32 index, struct ascent *ascent)
{
	if (may_be_watched(ascent->cursor)) {
		edit_send_to_watch(ascent->edited, ascent->cursor, CORDON_ANY_UID, ascent->flags);
		edit_send_to_watch(ascent->edited, ascent->cursor, current_uid(), ascent->flags);
	}
	return !ascend(ascent);
}

__noinline int edit_may_be_watched(u64 dentry)
{
	struct ascent ascent = { dentry, dentry };

	bpf_loop(CORDON_PATH_MAX, look_for_watch, &ascent, 0);
	return ascent.found;
}

__noinline int edit_send_to_watches(u64 dentry, u32 flags)
{
	struct inode *inode = (void *)inode_of(dentry);
	struct ascent ascent = { dentry, dentry, .flags = flags & ~EDIT_AS_WRITER };

	/* What cordon-review puts back is nobody's edit. */
	if (current_uid() == CORDON_REVIEWER_UID && current_reviewer())
		return 0;
	if (peek(inode, i_nlink) == 1 &&
	    peek(inode, i_writecount.counter) > (int)(flags / EDIT_AS_WRITER & 1))
		ascent.flags |= CORDON_EDIT_BUSY;
	bpf_loop(CORDON_PATH_MAX, visit_watches, &ascent, 0);
	return 0;
}

__noinline int edit_report(u64 vfsmount, u64 dentry, u32 flags)
{
	struct cordon_label *label = current_label();
	u32 slot = label ? innermost_slot(label) : 0, is_watched = 0;
	u64 editor;

	if (editing.watches)
		is_watched = edit_may_be_watched(dentry);
	if ((!slot && !is_watched) ||
	    is_kernel_fs(load(load((struct dentry *)dentry, d_sb), s_magic)))
		return 0;
	editor = slot ? cell_at(slot)->id << 22 : bpf_get_current_pid_tgid() >> 32;
	if (!(flags & (CORDON_EDIT_MOVED_FROM | CORDON_EDIT_MOVED_TO)) &&
	    edit_is_repeated(dentry, editor,
			     (is_watched ? flags & CORDON_EDIT_MAPPABLE : 0) | !vfsmount << 1))
		return 0;
	if (is_watched)
		edit_send_to_watches(dentry, flags);
	if (slot && vfsmount)
		edit_send_for_trail(vfsmount, dentry, slot);
	return 0;
}

__noinline int watch_request(u32 slot, u64 ticket, u64 fd)
{
	struct inode *inode = (void *)inode_of_descriptor(fd);
	struct cordon_watch_request request = { cell_at(slot)->id, { .uid = current_uid() } };

	if (!ticket || cell_at(slot)->ticket != ticket || current_label() || !inode)
		return false;
	inode_identify(&request.key.directory, (u64)inode);
	if (!request.key.uid || request.key.uid == peek(inode, i_uid.val))
		request.key.uid = CORDON_ANY_UID;
	return !bpf_ringbuf_output(&edits, &request, sizeof(request), 0);
}
