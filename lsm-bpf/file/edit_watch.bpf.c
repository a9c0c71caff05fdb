// SPDX-License-Identifier: GPL-2.0
/* Reporting anyone's edits beneath a watched directory, with the identities of the files. */
#include "core/event.h"
#include "file/edit.h"

HASH_MAP(watches, struct cordon_watch_key, struct cordon_watch, CORDON_MAX_WATCHES);

/* A climb within one filesystem, so that it does not matter through which mount an edit came. */
struct ascent {
	u64 cursor;
	u64 top;
	struct object *object;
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

__noinline int lies_in_watch(u64 dentry)
{
	struct ascent ascent = { dentry };

	if (dentry)
		bpf_loop(CORDON_PATH_MAX, look_for_watch, &ascent, 0);
	return ascent.found;
}

/* Behind the path of the program, which stays from one event to the next. */
static __always_inline struct cordon_edit *edit_of(struct event_buffer *buffer)
{
	return (void *)&buffer->record.text[CORDON_PATH_MAX];
}

static __always_inline void identify(struct cordon_file_id *id, struct inode *inode)
{
	id->number = load(inode, i_ino);
	id->volume = volume_of(inode);
}

__noinline int edit_describe(struct cordon_file_state *file, u64 dentry)
{
	struct inode *inode = dentry ? load((struct dentry *)dentry, d_inode) : NULL;

	if (!file)
		return 0;
	*file = (struct cordon_file_state){};
	if (!inode)
		return 0;
	identify(&file->id, inode);
	file->size = load(inode, i_size);
	file->modified = inode_modified(inode);
	file->mode = load(inode, i_mode);
	file->links = load(inode, i_nlink);
	return 0;
}

enum placing {
	PLACED_OUTSIDE,
	PLACED_INSIDE,
	PLACED_NOWHERE, /* the path is too long */
};

/* A name that changes meanwhile comes out wrong, but the directory's identity does not. */
static long prepend_name(u32 index, struct ascent *ascent)
{
	struct dentry *dentry = (void *)ascent->cursor;

	if (ascent->cursor == ascent->top)
		ascent->found = PLACED_INSIDE;
	else if (object_prepend_entry(ascent->object, (u64)dentry))
		ascent->found = PLACED_NOWHERE;
	return ascent->found || !ascend(ascent);
}

/* Leaves the path from @top in the object, and returns an enum placing. */
__noinline int edit_place(struct object *object, struct cordon_edit_name *name, u64 dentry, u64 top)
{
	struct ascent ascent = { dentry, top, object };

	if (!object || !name)
		return PLACED_NOWHERE;
	object_clear(object);
	if (dentry)
		bpf_loop(CORDON_PATH_MAX, prepend_name, &ascent, 0);
	*name = (struct cordon_edit_name){ .is_watched = ascent.found == PLACED_INSIDE };
	if (name->is_watched)
		identify(&name->directory, load(load((struct dentry *)dentry, d_parent), d_inode));
	else
		object_clear(object);
	return ascent.found;
}

static __always_inline u32 copy_path(struct cordon_edit *edit, u32 offset, struct object *object)
{
	u32 length = object_length(object);

	bpf_probe_read_kernel(&edit->paths[offset & (CORDON_PATH_MAX - 1)], length,
			      object_text(object, object->start));
	return length;
}

static __always_inline bool edit_send(struct cordon_edit *edit)
{
	return !bpf_ringbuf_output(&edits, edit,
				   sizeof(*edit) + (edit->from.length & (CORDON_PATH_MAX - 1)) +
					   (edit->to.length & (CORDON_PATH_MAX - 1)),
				   0);
}

/* Returns whether there was room. A watch that has both names is told when @from is climbed. */
static __always_inline bool edit_send_from(struct event_buffer *buffer, u64 top, bool climbs_to)
{
	struct object *object = object_get();
	struct cordon_edit *edit;

	if (!buffer || !object)
		return false;
	edit = edit_of(buffer);
	if (edit_place(object, &edit->from, buffer->edit.from, top) == PLACED_NOWHERE)
		return false;
	if (climbs_to && edit->from.is_watched)
		return true;
	edit->from.length = climbs_to ? buffer->edit.outside_length : copy_path(edit, 0, object);
	if (edit_place(object, &edit->to, buffer->edit.to, top) == PLACED_NOWHERE)
		return false;
	edit->to.length = copy_path(edit, edit->from.length, object);
	return edit_send(edit);
}

/* Only the path says whether a cell brings a file from where nobody else writes. */
__noinline int edit_name_outside(struct event_buffer *buffer, u64 vfsmount)
{
	struct scratch *scratch = scratch_get();

	if (!buffer || !scratch || !buffer->edit.from || edit_of(buffer)->event.number ||
	    !current_label())
		return 0;
	object_clear(&scratch->access.object);
	vfsmount = mount_to_report(vfsmount, buffer->edit.from);
	if (vfsmount &&
	    !walk_once(&scratch->access.object, &scratch->walk, vfsmount, buffer->edit.from, true))
		buffer->edit.outside_length =
			copy_path(edit_of(buffer), 0, &scratch->access.object);
	return 0;
}

__noinline int edit_send_to_watch(struct event_buffer *buffer, u64 directory, u64 uid,
				  bool climbs_to)
{
	struct cordon_watch_key key = { .uid = uid };
	struct cordon_watch *watch;

	identify_as_seen(&key.directory, inode_of(directory));
	watch = bpf_map_lookup_elem(&watches, &key);
	if (!watch)
		return 0;
	if (buffer)
		edit_of(buffer)->event.number = watch->id;
	if (!edit_send_from(buffer, directory, climbs_to))
		__sync_fetch_and_add(&watch->lost, 1);
	return 0;
}

struct visit {
	struct ascent ascent;
	struct event_buffer *buffer;
	bool climbs_to;
};

static long visit_watches(u32 index, struct visit *visit)
{
	u64 directory = visit->ascent.cursor;

	if (may_be_watched(directory)) {
		edit_send_to_watch(visit->buffer, directory, CORDON_ANY_UID, visit->climbs_to);
		edit_send_to_watch(visit->buffer, directory, acting_uid(), visit->climbs_to);
	}
	return !ascend(&visit->ascent);
}

/* With no @buffer, each watch counts the edit as lost. */
static __always_inline void edit_send_to_watches(struct event_buffer *buffer, u64 dentry,
						 bool climbs_to)
{
	struct visit visit = { { dentry }, buffer, climbs_to };

	if (dentry)
		bpf_loop(CORDON_PATH_MAX, visit_watches, &visit, 0);
}

/* Fills in all that is the same for every watch. */
__noinline int edit_begin(struct event_buffer *buffer, u64 from, u64 to, u32 kind, u32 flags)
{
	struct inode *inode = from ? (void *)inode_of(from) : NULL;
	struct cordon_edit *edit;

	if (!buffer)
		return 0;
	buffer->edit.from = from;
	buffer->edit.to = to;
	buffer->edit.outside_length = 0;
	edit = edit_of(buffer);
	edit->event.time = bpf_ktime_get_ns();
	edit->event.pid = bpf_get_current_pid_tgid() >> 32;
	edit->event.number = 0;
	if (mark_take(&edit->event.label))
		edit->event.label.cells[0] = 0;
	edit->kind = kind;
	edit->flags = flags & (EDIT_AS_WRITER - 1);
	if (inode && load(inode, i_writecount.counter) > (int)(flags / EDIT_AS_WRITER & 1))
		edit->flags |= CORDON_EDIT_BUSY;
	inode = from && to ? (void *)inode_of(to) : NULL;
	if (inode && load(inode, i_writecount.counter) > 0)
		edit->flags |= CORDON_EDIT_OVER_BUSY;
	edit_describe(&edit->file, from ?: to);
	edit->file.mode |= flags & S_IFMT;
	edit_describe(&edit->replaced, from ? to : 0);
	return 0;
}

/* Asks for a copy of the file, if one is due, and returns whether the call has to wait for it. */
static __always_inline int edit_asks_for_copy(struct event_buffer *buffer, u64 dentry)
{
	int need = dentry ? copy_is_due(inode_of(dentry)) : COPY_NOT_DUE;

	if (need == COPY_DUE) {
		edit_begin(buffer, dentry, 0, CORDON_EDIT_WAIT, 0);
		edit_send_to_watches(buffer, dentry, false);
	}
	return need;
}

/*
 * The watch that last heard of a file must learn that it is written, though by another user or
 * through a name that lies elsewhere. It gets no path. @told has heard already.
 */
__noinline int edit_tell_last_watch(u64 dentry, u32 flags, u64 told)
{
	struct event_buffer *buffer = event_buffer_get();
	struct cordon_edit *edit;

	if (!buffer)
		return 0;
	edit = edit_of(buffer);
	edit_begin(buffer, dentry, 0, CORDON_EDIT_WRITE, flags);
	edit->from = edit->to = (struct cordon_edit_name){};
	if (last_edit_find_watch(inode_of(dentry), edit) && edit->event.number != told)
		edit_send(edit);
	return 0;
}

static __always_inline bool can_destroy(enum cordon_edit_kind kind)
{
	return kind == CORDON_EDIT_WRITE || kind == CORDON_EDIT_REMOVE ||
	       kind == CORDON_EDIT_MOVE || kind == CORDON_EDIT_EXCHANGE;
}

__noinline int watches_tell(u64 vfsmount, u64 from, u64 to, enum cordon_edit_kind kind, u32 flags)
{
	u64 watched_from = lies_in_watch(from) ? from : 0, watched_to = lies_in_watch(to) ? to : 0;
	struct event_buffer *buffer;
	u64 told;

	if (!watched_from && !watched_to) {
		if (kind == CORDON_EDIT_WRITE && peek((struct dentry *)from, d_inode, i_nlink) > 1)
			edit_tell_last_watch(from, flags, 0);
		return false;
	}
	buffer = event_buffer_get();
	if (calls_can_wait && can_destroy(kind) &&
	    edit_asks_for_copy(buffer, watched_from) | edit_asks_for_copy(buffer, watched_to) &&
	    copy_await())
		return true;

	edit_begin(buffer, from, to, kind, flags);
	edit_send_to_watches(buffer, watched_from, false);
	if (watched_to)
		edit_name_outside(buffer, vfsmount);
	edit_send_to_watches(buffer, watched_to, true);
	told = buffer ? edit_of(buffer)->event.number : 0;
	if (kind == CORDON_EDIT_WRITE)
		edit_tell_last_watch(from, flags, told);
	if (told)
		last_edit_note(inode_of(from ?: to), kind, told);
	return false;
}

__noinline int watch_request(u32 slot, u64 ticket, u64 fd)
{
	struct inode *inode = (void *)inode_of_descriptor(fd);
	struct cordon_watch_request request = { cell_at(slot)->id, { .uid = current_uid() } };

	if (!ticket || cell_at(slot)->ticket != ticket || current_label() || !inode)
		return false;
	identify_as_seen(&request.key.directory, (u64)inode);
	if (!request.key.uid || request.key.uid == peek(inode, i_uid.val))
		request.key.uid = CORDON_ANY_UID;
	return !bpf_ringbuf_output(&edits, &request, sizeof(request), 0);
}
