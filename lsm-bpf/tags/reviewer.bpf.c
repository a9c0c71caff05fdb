// SPDX-License-Identifier: GPL-2.0
/* Telling the daemon of changes under review, waiting for checks, and cordon-review's commands. */
#include "tags/tag.h"

/* A signal can end a wait early. A check that cannot be made must not start it again for ever. */
#define MAX_WAITS 4

/* Requests may fill only half of the ring, to leave room for changes that must be stored. */
static __always_inline bool has_room_for_request(void)
{
	return bpf_ringbuf_query(&changes, BPF_RB_AVAIL_DATA) < CORDON_CHANGES_BYTES / 2;
}

__noinline int change_send(struct object *object, const struct file_access *file,
			   enum cordon_change_kind kind, u64 inode)
{
	bool is_request = kind == CORDON_CHANGE_UNSAVED || kind == CORDON_CHANGE_UNKNOWN;
	struct event_buffer *buffer = event_buffer_get();
	struct cordon_change *change;
	u32 length;

	if (!object || !file || !buffer || (is_request && !has_room_for_request()))
		return false;
	change = (void *)&buffer->record.text[CORDON_PATH_MAX];
	inode_find_key(&change->inode, inode);
	change->cell = cell_at(file->holder)->id;
	change->judge = cell_at(file->judge)->id;
	change->workspace = workspace_of(file->judge);
	change->uid = is_request ? acting_uid() : file->uid;
	change->kind = kind;
	length = object_length(object);
	bpf_probe_read_kernel(change + 1, length, object_text(object, object->start));
	if (bpf_ringbuf_output(&changes, change, sizeof(*change) + length, 0))
		return false;
	__sync_fetch_and_add(&holds.announced, 1);
	return true;
}

/* With the module a call can wait for its tag, so none is made ahead of time. */
__noinline int change_send_stale(const struct cordon_tag *tag)
{
	struct cordon_change *change;

	if (calls_can_wait || !tag || !has_room_for_request() ||
	    (tag_kind(tag) != CORDON_TAG_SAVED && !tag_is_known(tag)))
		return 0;
	change = bpf_ringbuf_reserve(&changes, sizeof(*change), 0);
	if (change) {
		*change = (struct cordon_change){ .workspace = tag->workspaces.ids[0],
						  .uid = tag->uid,
						  .kind = CORDON_CHANGE_STALE };
		bpf_ringbuf_submit(change, 0);
	}
	return 0;
}

/* Returns whether the call will be made again, when all that the cell's user has due is done. */
__noinline int check_await(u64 inode, u32 slot)
{
	struct event_buffer *buffer = WITH_MODULE ? event_buffer_get() : NULL;
	struct cordon_tag *tag = inode_lookup(&tags, inode);
	u64 awaited = inode + (tag ? tag->state << 16 : 0) + slot;

	if (!WITH_MODULE || !buffer)
		return false;
	buffer->waits = buffer->awaited == awaited ? buffer->waits + 1 : 0;
	buffer->awaited = awaited;
	if (buffer->waits == MAX_WAITS) {
		buffer->awaited = 0;
		return false;
	}
	event_write(buffer, slot, CORDON_OP_READ, tag ? tag->uid : acting_uid(), NULL);
	buffer->record.event.cause = CORDON_UNCHECKED;
	return cordon_ask(&buffer->record) == CORDON_WAITING;
}

__noinline int check_request(struct object *object, const struct file_access *file, u32 op)
{
	u64 inode = object ? inode_of(object->dentry) : 0;

	if (!object || !file)
		return CORDON_NO_MEMORY;
	if (change_send(object, file,
			file->refusal == CORDON_UNSAVED ? CORDON_CHANGE_UNSAVED :
							  CORDON_CHANGE_UNKNOWN,
			inode) &&
	    calls_can_wait && check_await(inode, file->judge))
		return CORDON_WAITING;
	/*
	 * Refuse even if that cell is in a dry run, since the cells after it have not judged the
	 * access.
	 */
	cell_refuse(file->judge, op, file->refusal, 0, object);
	return file->refusal;
}

/* Called with the directory locked, so an outsider's save cannot come in between. */
__noinline int reviewer_may_replace(u64 source, u64 target)
{
	struct reviewer *reviewer = current_reviewer();
	struct cordon_tag *tag;

	if (!reviewer || !reviewer->is_guarded)
		return true;
	tag = inode_lookup(&tags, source);
	if (source && (!tag || tag_kind(tag) != CORDON_TAG_HELD || tag->cell))
		return false;
	tag = inode_lookup(&tags, target);
	return !target || tag_kind(tag) == CORDON_TAG_HELD || tag_kind(tag) == CORDON_TAG_SAVED;
}

__noinline int reviewer_forget(u64 task)
{
	if (inodes.daemon == task)
		inodes.daemon = 0;
	bpf_map_delete_elem(&reviewers, &task);
	bpf_map_delete_elem(&snapshotters, &task);
	return 0;
}

/* The state is read before the writers are counted, and a writer does the reverse. */
static __always_inline int inspect(struct reviewer *reviewer, u64 inode, u64 cell)
{
	struct cordon_tag *tag = tag_create(inode, peek(current_task(), cred, euid.val)) ?
					 inode_lookup(&tags, inode) :
					 NULL;
	int found;

	if (!tag)
		return CORDON_FOUND_NO_ROOM;
	reviewer->inspected = __sync_fetch_and_add(&tag->state, 0);
	found = reviewer->inspected & (CORDON_TAG_VERSION - 1);
	if ((found & CORDON_TAG_KIND) == CORDON_TAG_HELD && tag->cell && tag->cell != cell &&
	    cell_at(tag->slot)->id == tag->cell && cell_at(tag->slot)->processes)
		found |= CORDON_FOUND_FOREIGN;
	return inode_has_writers(inode) ? found | CORDON_FOUND_WRITER : found;
}

static __always_inline bool retag(struct reviewer *reviewer, u64 inode, u32 kind, u64 value)
{
	struct cordon_tag *tag = inode_lookup(&tags, inode);
	u32 was = reviewer->inspected & CORDON_TAG_KIND;

	if (!tag || tag->state != reviewer->inspected || kind >= CORDON_TAG_VERSION)
		return false;
	if (kind != CORDON_TAG_KNOWN || was != CORDON_TAG_KNOWN)
		tag->workspaces = (struct cordon_workspace_set){};
	if ((kind & CORDON_TAG_KIND) == CORDON_TAG_HELD && was != CORDON_TAG_HELD)
		tag->cell = 0;
	tag->path = value;
	if (!workspaces_add(&tag->workspaces, reviewer->workspace) ||
	    !tag_advance(tag, reviewer->inspected,
			 kind | (reviewer->inspected & CORDON_TAG_PUBLIC)))
		return false;
	if (was == CORDON_TAG_HELD &&
	    ((kind & CORDON_TAG_KIND) != was || kind & CORDON_TAG_SETTLED))
		tag->cell = 0;
	return true;
}

static __always_inline bool publish(struct reviewer *reviewer, u64 inode)
{
	struct cordon_tag *tag = inode_lookup(&tags, inode);
	u64 from = reviewer->inspected;

	reviewer->inspected |= CORDON_TAG_PUBLIC;
	return tag && __sync_val_compare_and_swap(&tag->state, from, reviewer->inspected) == from;
}

static __always_inline bool hold_like(u64 inode, u64 directory)
{
	struct cordon_tag *above = inode_lookup(&tags, directory);
	struct pending_tags due = {};

	if (!above)
		return false;
	due.holder = cell_at(above->slot)->id == above->cell ? above->slot : 0;
	due.uid = above->uid;
	return hold_anew(inode, &due);
}

static __always_inline bool set_snapshotter(u32 is_on)
{
	u64 leader = current_leader();

	if (is_on)
		return !current_label() &&
		       !bpf_map_update_elem(&snapshotters, &leader, &is_on, BPF_ANY);
	bpf_map_delete_elem(&snapshotters, &leader);
	return true;
}

static __always_inline bool is_inode(u64 inode, u64 number, u64 generation)
{
	struct cordon_inode key = {};

	inode_find_key(&key, inode);
	return key.number == number && key.generation == generation;
}

static __always_inline bool take_role(u32 command)
{
	u64 leader = current_leader();

	if (current_label() || peek(current_task(), cred, euid.val) ||
	    !(capability_set(peek(current_task(), cred), cap_effective) & 1ULL << CAP_SYS_ADMIN))
		return false;
	if (command == CORDON_REVIEW_AS_REVIEWER)
		return !bpf_map_update_elem(&reviewers, &leader, &(struct reviewer){}, BPF_ANY);
	inodes.daemon = leader;
	return true;
}

__noinline int reviewer_command(u32 command, u64 first, u64 second, u64 third)
{
	struct reviewer *reviewer = current_reviewer();
	u64 inode = inode_of_descriptor(first);
	struct cordon_ownership *ownership;

	if (command == CORDON_REVIEW_AS_DAEMON || command == CORDON_REVIEW_AS_REVIEWER)
		return take_role(command);
	if (command == CORDON_REVIEW_AS_SNAPSHOTTER)
		return set_snapshotter(first);
	if (command == CORDON_REVIEW_IS_OWN) {
		ownership = inode_lookup(&ownerships, inode);
		return ownership && ownership->uid == acting_uid() &&
		       workspaces_have(&ownership->owners, second);
	}
	if (!reviewer)
		return false;

	switch (command) {
	case CORDON_REVIEW_WORKSPACE:
		reviewer->workspace = first;
		return true;
	case CORDON_REVIEW_GUARD:
		reviewer->is_guarded = first;
		return true;
	case CORDON_REVIEW_IS_INODE:
		return is_inode(inode, second, third);
	case CORDON_REVIEW_HOLD_LIKE:
		return hold_like(inode, inode_of_descriptor(second));
	case CORDON_REVIEW_PUBLISH:
		return publish(reviewer, inode);
	case CORDON_REVIEW_INSPECT:
		return inspect(reviewer, inode, second);
	case CORDON_REVIEW_TAG:
		return retag(reviewer, inode, second, third);
	}
	return false;
}
