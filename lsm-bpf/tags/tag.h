/* SPDX-License-Identifier: GPL-2.0 */
/* The maps of abi/inode.h, and what the programs that use them share. */
#ifndef CORDON_TAGS_TAG_H
#define CORDON_TAGS_TAG_H

#include "abi/automaton.h"
#include "core/report.h"
#include "tags/identity.h"

struct cordon_inodes inodes SEC(".data.inodes");
struct cordon_holds holds SEC(".data.holds");
HASH_MAP(tags, struct cordon_inode, struct cordon_tag, CORDON_MAX_TAGS);
HASH_MAP(ownerships, struct cordon_inode, struct cordon_ownership, CORDON_MAX_OWNERSHIPS);

/* A running cordon-review, by its task. */
struct reviewer {
	u64 workspace;
	u64 inspected; /* the state of that tag */
	u64 is_guarded;
};

HASH_MAP(reviewers, u64, struct reviewer, 1024);
/* Processes that take a snapshot or restore one. */
HASH_MAP(snapshotters, u64, u32, 1);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, CORDON_CHANGES_BYTES);
} changes SEC(".maps");

/* A cell may allow an access on the condition that these are done once all cells have agreed. */
#define ACTION_TAKE_OWNERSHIP 0x01
#define ACTION_MAKE_KNOWN     0x02
#define ACTION_KEEP_KNOWN     0x04
#define ACTION_HOLD	      0x08
#define ACTION_HOLD_IN_PLACE  0x10
#define ACTION_ANNOUNCE	      0x20
#define ACTION_REPLACE_SAVED  0x40
#define ACTION_SKIP_COPY      0x80
#define ACTION_PUBLISH	      0x100

/* In a known file's @cell. */
#define SEVERAL_CELLS (~0ULL)

static __always_inline u32 *tag_filter(u32 number)
{
	return &inodes.filter[number % CORDON_TAG_FILTER];
}

/* A quick filter, which spares most opens the lookup. */
static __always_inline bool may_have_tag(struct inode *inode)
{
	return *tag_filter(inode->i_ino);
}

static __always_inline enum cordon_tag_kind tag_kind(const struct cordon_tag *tag)
{
	return tag ? tag->state & CORDON_TAG_KIND : CORDON_TAG_NONE;
}

static __always_inline bool tag_is_known(const struct cordon_tag *tag)
{
	return tag_kind(tag) == CORDON_TAG_KNOWN || tag->state & CORDON_TAG_PUBLIC;
}

/* Fails if it is no longer in state @from. It is also a full barrier. */
static __always_inline bool tag_advance(struct cordon_tag *tag, u64 from, u32 kind)
{
	u64 to = (from | (CORDON_TAG_VERSION - 1)) + 1 + kind;

	return __sync_val_compare_and_swap(&tag->state, from, to) == from;
}

static __always_inline struct reviewer *current_reviewer(void)
{
	u64 leader = current_leader();

	return bpf_map_lookup_elem(&reviewers, &leader);
}

static __always_inline u64 workspace_of(u32 slot)
{
	return cell_at(slot)->workspace;
}

/* In place of a workspace, so that a program has only the entries that it made itself. */
static __always_inline u64 owner_for_run(const struct cordon_label *label)
{
	return ~label->run;
}

static __always_inline bool has_room_for_tag(u32 uid)
{
	return inodes.tags[uid % CORDON_USER_BUCKETS] < CORDON_MAX_TAGS / CORDON_USER_SHARE;
}

static __always_inline bool moves_are_of_interest(void)
{
	return holds.has_open_changes || holds.announced != holds.heard;
}

/* A quick filter, which spares most new files the walk and the lookup. */
static __always_inline bool may_be_held_name(struct dentry *dentry)
{
	u64 start = 0;

	if (!holds.has_held_names)
		return false;
	bpf_probe_read_kernel_str(&start, sizeof(start), dentry->d_name.name);
	return holds.names[cordon_name_bucket(start)];
}

static __always_inline int needs_check(struct file_access *file, u32 slot, int refusal)
{
	file->judge = slot;
	file->refusal = refusal;
	return CORDON_UNCHECKED;
}

int workspaces_have(const struct cordon_workspace_set *workspaces, u64 workspace);
int workspaces_add(struct cordon_workspace_set *workspaces, u64 workspace);
int workspaces_from_label(struct cordon_workspace_set *workspaces);
/* These give an inode an empty entry unless it has one. They return whether it then has. */
int tag_create(u64 inode, u32 uid);
int ownership_create(u64 inode);
static __always_inline bool tag_is_held_by_caller(const struct cordon_tag *tag);
int tag_note_writer(u64 inode);

enum use {
	USE_READ,
	USE_FOLLOW, /* a symlink */
	USE_OTHER,
};

int runs_system_git(void);
int hold_judge(u64 inode, enum use use);
static __always_inline int judge_with_parent(struct dentry *dentry, struct inode *inode,
					     enum use use);
int hold_again_at(u64 vfsmount, u64 dentry, u64 source);
int move_announce(u64 vfsmount, u64 from, u64 to);
int move_send(u64 vfsmount, u64 from, u64 to);

/* Whether it has several names, not all of which were made by cells. */
int inode_is_shared(u64 inode);
int inode_note_link(u64 inode);

/* Whether @dentry is, or lies in, an entry that the cell owns. */
int entry_is_own(struct owner_search *search, u64 dentry, u32 slot, u32 rights);
int directory_is_within(struct owner_search *search, u64 dentry, const struct cordon_inode *top);
/* Fills object->hash. */
int object_hash(struct object *object);
int cell_has_reviewer(u32 slot);
static __always_inline int judge_review(struct access *access, u32 slot, u32 rights, u32 flags);
/* Adds to position.verdict what the file's condition allows. Returns a denial's cause. */
int condition_judge(struct access *access, u32 slot, u32 rights);
int hold_anew(u64 inode, const struct pending_tags *due);
/* For a new file, and for a rename unless @at_once, the tags are left until the call gets there. */
int actions_perform(struct access *access, struct pending_tags *pending, u32 op, bool at_once);

int change_send(struct object *object, const struct file_access *file, enum cordon_change_kind kind,
		u64 inode);
int change_send_stale(const struct cordon_tag *tag);
int check_await(u64 inode, u32 slot);
int check_request(struct object *object, const struct file_access *file, u32 op);

int runs_any_git(void);
/* These fail the open, which the module may then turn into one of a stand-in. */
int stand_in_request(struct object *object, u32 slot, u32 op);
int former_version_request(u64 vfsmount, u64 dentry);

int reviewer_command(u32 command, u64 first, u64 second, u64 third);
int reviewer_may_replace(u64 source, u64 target);
int reviewer_forget(u64 task);

#endif
