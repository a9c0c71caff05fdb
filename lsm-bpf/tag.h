/* SPDX-License-Identifier: GPL-2.0 */
/* The maps of inode_abi.h, and what the programs that use them share. */
#ifndef CORDON_TAG_H
#define CORDON_TAG_H

#include "inode_abi.h"
#include "subject.h"

struct cordon_inodes inodes SEC(".data.inodes");
HASH_MAP(tags, struct cordon_inode, struct cordon_tag, CORDON_MAX_TAGS);
HASH_MAP(origins, struct cordon_inode, struct cordon_origin, CORDON_MAX_ORIGINS);

/* A running cordon-review, by its task. */
struct reviewer {
	u64 workspace;
	u64 inspected; /* the state of that tag */
	u64 is_guarded;
};

HASH_MAP(reviewers, u64, struct reviewer, 1024);

/* What has to be done once every cell has allowed an access. */
#define DUTY_OWN	   0x01
#define DUTY_NOTE_MAKER	   0x02
#define DUTY_KNOW	   0x04
#define DUTY_STAY_KNOWN	   0x08
#define DUTY_HOLD	   0x10
#define DUTY_HOLD_AGAIN	   0x20
#define DUTY_ANNOUNCE	   0x40
#define DUTY_REMOVES_SAVED 0x80
#define DUTY_SAVE	   0x100

/* In a known file's @cell. */
#define SEVERAL_CELLS (~0ULL)

static __always_inline u32 current_uid(void)
{
	return bpf_get_current_uid_gid();
}

static __always_inline u64 inode_of(u64 dentry)
{
	return (u64)peek((struct dentry *)dentry, d_inode);
}

static __always_inline u64 inode_of_descriptor(u64 fd)
{
	struct fdtable *table = peek(current_task(), files, fdt);

	if (fd >= peek(table, max_fds))
		return 0;
	return (u64)peek((struct file *)peek_word(peek(table, fd) + fd), f_inode);
}

static __always_inline void inode_identify(struct cordon_inode *key, u64 address)
{
	struct inode *inode = (void *)address;

	key->number = peek(inode, i_ino);
	key->device = peek(inode, i_sb, s_dev);
	key->generation = peek(inode, i_generation);
}

static __always_inline void *inode_lookup(void *map, u64 inode)
{
	struct cordon_inode key;

	inode_identify(&key, inode);
	return bpf_map_lookup_elem(map, &key);
}

static __always_inline u32 *tag_filter(u32 number)
{
	return &inodes.filter[number % CORDON_TAG_FILTER];
}

/* All that most opens pay. */
static __always_inline bool may_have_tag(struct inode *inode)
{
	return *tag_filter(inode->i_ino);
}

static __always_inline enum cordon_tag_kind tag_kind(const struct cordon_tag *tag)
{
	return tag ? tag->state & CORDON_TAG_KIND : CORDON_TAG_NONE;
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
	struct cordon_host *shared = singleton(&host);

	return shared ? shared->workspaces[slot & CORDON_SLOT_MASK].id : 0;
}

int sharers_have(const struct cordon_sharers *sharers, u64 workspace);
int sharers_add(struct cordon_sharers *sharers, u64 workspace);
int sharers_from_label(struct cordon_sharers *sharers);
/* These give an inode an empty entry unless it has one. They return whether it then has. */
int tag_create(u64 inode, u32 uid);
int origin_create(u64 inode);
int tag_is_held_by_caller(const struct cordon_tag *tag);
int tag_judge_open(u64 inode);
int tag_note_writer(u64 inode);

/* Whether the subject is, or lies in, an entry that the cell owns or a directory that it made. */
int subject_is_own(struct subject *subject, u32 slot);
int subject_is_made(struct subject *subject, u32 slot);
/* Adds to position.verdict what the file's condition allows. Returns a denial's cause. */
int condition_judge(struct subject *subject, u32 slot, u32 rights);
int duties_discharge(struct subject *subject, u32 op);

int change_send(struct subject *subject, enum cordon_change_kind kind, u64 inode);
int change_send_stale(const struct cordon_tag *tag);
int check_await(u64 inode, u32 slot);
int check_request(struct subject *subject, u32 op);

int reviewer_command(u32 command, u64 first, u64 second, u64 third);
int reviewer_may_replace(u64 source, u64 target);
int reviewer_forget(u64 task);

#endif
