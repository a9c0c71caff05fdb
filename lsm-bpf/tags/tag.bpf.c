// SPDX-License-Identifier: GPL-2.0
/* The life of tags and ownerships, and what a tag means to any process that opens its file. */
#include "tags/tag.h"

__noinline int workspaces_have(const struct cordon_workspace_set *workspaces, u64 workspace)
{
	for (int i = 0; workspaces && workspace && i < CORDON_WORKSPACE_SET_SIZE; i++) {
		if (workspaces->ids[i] == workspace)
			return true;
	}
	return false;
}

__noinline int workspaces_add(struct cordon_workspace_set *workspaces, u64 workspace)
{
	for (int i = 0; workspaces && i < CORDON_WORKSPACE_SET_SIZE; i++) {
		u64 found = __sync_val_compare_and_swap(&workspaces->ids[i], 0, workspace);

		if (!found || found == workspace)
			return true;
	}
	return false;
}

__noinline int workspaces_from_label(struct cordon_workspace_set *workspaces)
{
	struct cordon_label *label = current_label();

	if (!workspaces || !label)
		return false;
	for_each_cell(i, slot, label) {
		if (!workspaces_add(workspaces, workspace_of(slot)))
			return false;
	}
	return !label->run || workspaces_add(workspaces, owner_for_run(label));
}

static __always_inline bool insert_empty(void *map, const struct cordon_inode *key, u32 *count,
					 u32 capacity)
{
	holds.devices[key->device % CORDON_DEVICE_FILTER] = true;
	if (__sync_fetch_and_add(count, 1) < capacity / CORDON_USER_SHARE &&
	    !bpf_map_update_elem(map, key, state.zeros, BPF_NOEXIST))
		return true;
	__sync_fetch_and_sub(count, 1);
	return false;
}

__noinline int tag_create(u64 inode, u32 uid)
{
	struct cordon_inode key = {};
	struct cordon_tag *tag;
	bool is_new;

	inode_find_key(&key, inode);
	if (!inode)
		return false;
	__sync_fetch_and_add(tag_filter(key.number), 1);
	is_new =
		insert_empty(&tags, &key, &inodes.tags[uid % CORDON_USER_BUCKETS], CORDON_MAX_TAGS);
	if (!is_new)
		__sync_fetch_and_sub(tag_filter(key.number), 1);
	tag = bpf_map_lookup_elem(&tags, &key);
	if (tag && is_new)
		tag->uid = uid;
	return tag && tag->uid == uid;
}

__noinline int ownership_create(u64 inode)
{
	struct cordon_ownership *ownership;
	u32 uid = acting_uid();
	struct cordon_inode key = {};
	bool is_new;

	inode_find_key(&key, inode);
	if (!inode)
		return false;
	is_new = insert_empty(&ownerships, &key, &inodes.ownerships[uid % CORDON_USER_BUCKETS],
			      CORDON_MAX_OWNERSHIPS);
	ownership = bpf_map_lookup_elem(&ownerships, &key);
	if (ownership && is_new)
		ownership->uid = uid;
	return ownership && ownership->uid == uid;
}

__noinline int identity_forget(const struct cordon_inode *identity)
{
	struct cordon_inode key; /* Linux 6.1 takes none from an argument's memory */
	struct cordon_ownership *ownership;
	struct cordon_tag *tag;
	u32 bucket;

	if (!identity)
		return 0;
	key = *identity;
	ownership = bpf_map_lookup_elem(&ownerships, &key);
	bucket = ownership ? ownership->uid : 0;
	if (ownership && !bpf_map_delete_elem(&ownerships, &key))
		__sync_fetch_and_sub(&inodes.ownerships[bucket % CORDON_USER_BUCKETS], 1);

	tag = *tag_filter(key.number) ? bpf_map_lookup_elem(&tags, &key) : NULL;
	if (!tag)
		return 0;
	change_send_stale(tag);
	bucket = tag->uid;
	if (!bpf_map_delete_elem(&tags, &key)) {
		__sync_fetch_and_sub(&inodes.tags[bucket % CORDON_USER_BUCKETS], 1);
		__sync_fetch_and_sub(tag_filter(key.number), 1);
	}
	return 0;
}

/* Not every filesystem gives a new generation to the next file that gets this number. */
SEC("lsm/inode_free_security")
int BPF_PROG(inode_free_security, struct inode *inode)
{
	struct cordon_inode key = {};

	if (inode->i_nlink || !holds.devices[inode->i_sb->s_dev % CORDON_DEVICE_FILTER])
		return 0;
	inode_find_key(&key, address_of(inode));
	identity_forget(&key);
	return 0;
}

static long forget_on_device(void *map, const struct cordon_inode *key, void *value, u32 *device)
{
	struct cordon_inode copy = *key;

	if (copy.device == *device)
		identity_forget(&copy);
	return 0;
}

/* The number of a filesystem that has no disk goes to the next one that is mounted. */
SEC("lsm/sb_delete")
int BPF_PROG(sb_delete, struct super_block *sb)
{
	u32 device = sb->s_dev;

	if (MAJOR(device) || !holds.devices[device % CORDON_DEVICE_FILTER])
		return 0;
	bpf_for_each_map_elem(&ownerships, forget_on_device, &device, 0);
	bpf_for_each_map_elem(&tags, forget_on_device, &device, 0);
	return 0;
}

/* Inline, since all calls in a chain share 512 bytes of stack. */
static __always_inline bool tag_is_held_by_caller(const struct cordon_tag *tag)
{
	return tag && tag_kind(tag) == CORDON_TAG_HELD && tag->cell &&
	       cell_at(tag->slot)->id == tag->cell && label_has(current_label(), tag->slot);
}

/* Whether a cell could read what the caller is about to write, with no further open. */
static __always_inline bool is_open_in_a_cell(const struct cordon_tag *tag, struct inode *inode)
{
	struct cordon_cell *cell = cell_at(tag->slot);

	if (!cell || !tag->cell ||
	    (tag->cell != SEVERAL_CELLS && (cell->id != tag->cell || !cell->processes)))
		return false;
	return inode_has_other_users((u64)inode);
}

/* An open for writing has been allowed, so what the tag says of the bytes may not last. */
__noinline int tag_note_writer(u64 address)
{
	struct cordon_tag *tag = inode_lookup(&tags, address);
	struct inode *inode = (void *)address;
	struct scratch *scratch = scratch_find();
	bool is_confined = current_label();
	u64 from;

	if (!tag || (is_confined && scratch && scratch->access.file.actions & ACTION_KEEP_KNOWN))
		return CORDON_ALLOWED;
	from = tag->state;
	if ((from & CORDON_TAG_KIND) == CORDON_TAG_HELD)
		return CORDON_ALLOWED;
	/* A second name may be one that no rule covers. */
	if (peek(inode, i_nlink) > 1 &&
	    (from & CORDON_TAG_KIND) == (is_confined ? CORDON_TAG_SAVED : CORDON_TAG_KNOWN))
		return CORDON_IN_USE;
	change_send_stale(tag);
	/* cordon-review cannot have won this race more than once, since the file has a writer. */
	if (!tag_advance(tag, from, CORDON_TAG_NONE) && tag_kind(tag) != CORDON_TAG_HELD)
		tag_advance(tag, tag->state, CORDON_TAG_NONE);
	if (is_open_in_a_cell(tag, inode))
		return CORDON_IN_USE;
	if (tag_kind(tag) == CORDON_TAG_NONE)
		tag->cell = 0;
	return CORDON_ALLOWED;
}
