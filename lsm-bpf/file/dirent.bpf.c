// SPDX-License-Identifier: GPL-2.0
/* Making, removing and changing names. A new name never gives a file more rights than it had. */
#include <linux/fs.h>

#include "file/edit.h"
#include "file/file.h"

/* Only cordon-review has this real uid, so all others are spared a lookup. */
static __always_inline bool may_be_reviewer(void)
{
	return current_uid() == CORDON_REVIEWER_UID;
}

/* The right to write to /dev/null must not allow removing it. */
static __always_inline int judge_removal(const struct path *dir, struct dentry *dentry)
{
	struct inode *inode = dentry->d_inode;

	if (!inode || !current_label())
		return CORDON_ALLOWED;
	/* Device 0 is overlayfs's whiteout, which drives nothing. */
	if (is_device(inode->i_mode) && inode->i_rdev)
		return file_refuse(address_of(dir->mnt), address_of(dentry), CORDON_OP_DELETE,
				   CORDON_DEVICE, 0);
	return entry_judge(dir, dentry, CORDON_OP_DELETE);
}

SEC("lsm/path_unlink")
int BPF_PROG(path_unlink, const struct path *dir, struct dentry *dentry)
{
	if (may_be_reviewer() && !reviewer_may_replace(0, address_of(dentry->d_inode)))
		return -ESTALE;
	return edit_at_unless(file_error(judge_removal(dir, dentry)), dir->mnt, dentry,
			      CORDON_EDIT_REMOVE, 0);
}

SEC("lsm/path_rmdir")
int BPF_PROG(path_rmdir, const struct path *dir, struct dentry *dentry)
{
	return edit_at_unless(file_error(entry_judge(dir, dentry, CORDON_OP_DELETE)), dir->mnt,
			      dentry, CORDON_EDIT_REMOVE, 0);
}

__noinline int creation_judge(u64 vfsmount, u64 dentry, u32 mode)
{
	u32 op = S_ISSOCK(mode) ? CORDON_OP_LISTEN : CORDON_OP_WRITE;
	struct scratch *scratch = scratch_get();
	int cause;

	if (!scratch)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);
	scratch->access.file.source = 0;
	scratch->access.file.mode = mode & S_IFMT ? mode : S_IFREG;
	cause = file_judge(vfsmount, dentry,
			   1U << op | JUDGE_NEW_NAME | (S_ISLNK(mode) ? VERDICT_NO_SYMLINK : 0),
			   op);
	if (cause || !scratch->access.object.dentry)
		return cause;
	return actions_perform(&scratch->access, &scratch->pending, op, false);
}

/* A call that failed may have left tags pending. The next to get its dentry must not get them. */
static __always_inline void forget_pending_tags(void)
{
	struct scratch *scratch = scratch_find();

	if (scratch)
		scratch->pending.dentry = 0;
}

static __always_inline int judge_outsiders_name(const struct path *dir, struct dentry *dentry,
						u64 source)
{
	if (!may_be_held_name(dentry))
		return CORDON_ALLOWED;
	forget_pending_tags();
	return hold_again_at(address_of(dir->mnt), address_of(dentry), source);
}

static __always_inline int judge_creation(const struct path *dir, struct dentry *dentry, u16 mode)
{
	struct cordon_label *label = current_label();
	u32 right = S_ISSOCK(mode) ? CORDON_RIGHT(LISTEN) : CORDON_RIGHT(WRITE);

	if (!label)
		return S_ISDIR(mode) ? 0 : file_error(judge_outsiders_name(dir, dentry, 0));
	forget_pending_tags();
	if (!S_ISLNK(mode) && fast_path_allows(label, dir, dentry, true, right))
		return 0;
	return file_error(creation_judge(address_of(dir->mnt), address_of(dentry), mode));
}

SEC("lsm/path_mkdir")
int BPF_PROG(path_mkdir, const struct path *dir, struct dentry *dentry)
{
	return creation_unless(judge_creation(dir, dentry, S_IFDIR), dir->mnt, dentry, S_IFDIR);
}

/* Also reached by open() with O_CREAT, and by bind() on a unix socket. */
SEC("lsm/path_mknod")
int BPF_PROG(path_mknod, const struct path *dir, struct dentry *dentry, u16 mode)
{
	/*
	 * The hook runs before the lookup, as for "> /dev/stdout", and procfs can create nothing.
	 */
	if (dir->mnt->mnt_sb->s_magic == PROC_SUPER_MAGIC)
		return 0;
	if (is_device(mode) && current_label())
		return file_error(file_refuse(address_of(dir->mnt), address_of(dentry),
					      CORDON_OP_WRITE, CORDON_DEVICE, 0));
	/* It has not been looked up yet, and may exist. file_open reports it if it is new. */
	if (!dentry->d_hash.pprev && S_ISREG(mode))
		return judge_creation(dir, dentry, mode);
	return creation_unless(judge_creation(dir, dentry, mode), dir->mnt, dentry, mode);
}

SEC("lsm/path_symlink")
int BPF_PROG(path_symlink, const struct path *dir, struct dentry *dentry)
{
	return creation_unless(judge_creation(dir, dentry, S_IFLNK), dir->mnt, dentry, S_IFLNK);
}

/* Its rules name the directory or something in it, so what it holds is under review. */
static __always_inline bool shelters_review(struct access *access, u32 slot)
{
	u32 verdict = access->position.verdict;

	return cell_at(slot)->flags & CORDON_CELL_REVIEWS &&
	       (verdict & VERDICT_NO_SYMLINK || verdict_condition(verdict) == CONDITION_REVIEW);
}

__noinline int note_source(struct access *access, struct position *source, u32 slot, bool directory,
			   bool moves)
{
	u32 verdict;

	access_locate(access, slot);
	if (!access || !source)
		return 0;
	verdict = access->position.verdict;
	/* Such an entry is an ordinary file under any other name. */
	if (verdict_needs_own(verdict) ?
		    entry_is_own(&access->owner_search, access->object.dentry, slot, 0) :
		    verdict_condition(verdict) == CONDITION_REVIEW_ENTRY && (directory || moves))
		access->position.verdict |= verdict_conditional(verdict);
	/* No real state equals this, so the directory cannot be moved anywhere. */
	if (directory && shelters_review(access, slot))
		access->position.beneath = CORDON_POOL_WORDS;
	*source = access->position;
	return 0;
}

__noinline int gains_rights(struct access *access, const struct position *from, u32 slot,
			    u32 rights, bool directory)
{
	struct position *to;
	u32 had, has;

	if (!access || !from)
		return true;

	access_locate(access, slot);
	to = &access->position;
	had = from->verdict;
	has = to->verdict | verdict_conditional(to->verdict);
	/* The source of a rename has met its condition, and keeps its tag. */
	if (rights & CORDON_RIGHT(DELETE) && verdict_condition_covers(had, has))
		had |= verdict_conditional(had);
	if ((verdict_condition(had) == CONDITION_REVIEW_ENTRY || verdict_needs_unshared(had)) &&
	    !verdict_needs_unshared(has) && inode_is_shared(inode_of(access->file.source)))
		return true;
	if (has & ~had & rights || verdict_attainable(has) & ~verdict_attainable(had) & rights)
		return true;
	/* All that it holds moves too, and keeps its rights only where the automata agree. */
	return directory &&
	       (to->beneath != from->beneath || to->folded_beneath != from->folded_beneath ||
		to->further_beneath != from->further_beneath || shelters_review(access, slot));
}

/* Both names are on one mount, or the kernel would have refused already. */
__noinline int judge_new_name(u64 vfsmount, u64 old, u64 new, u32 op, bool at_once)
{
	u16 mode = peek((struct dentry *)old, d_inode, i_mode);
	struct cordon_label *label = current_label();
	struct scratch *scratch = scratch_get();
	u32 rights = CORDON_ALL_RIGHTS;
	int cause;

	if (!label)
		return CORDON_ALLOWED;
	if (!scratch)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);
	if (is_device(mode))
		return file_refuse(vfsmount, old, op, CORDON_DEVICE, 0);
	/* Removing a second name takes nothing from the first. */
	if (op == CORDON_OP_LINK)
		rights &= ~CORDON_RIGHT(DELETE);
	/* These two mean nothing to a file that is not a socket, and can never become one. */
	if (!S_ISSOCK(mode) && !S_ISDIR(mode))
		rights &= ~(CORDON_RIGHT(CONNECT) | CORDON_RIGHT(LISTEN));

	cause = file_name(scratch, vfsmount, old, 0, op);
	if (cause)
		return cause;
	scratch->access.object.dentry = old;
	for_each_cell(i, slot, label)
		note_source(&scratch->access, &scratch->old_name[i], slot, S_ISDIR(mode),
			    op != CORDON_OP_LINK);

	/* Or it could be read under a name that fires nothing. */
	for_each_cell(i, slot, label)
		triggers_fire(&scratch->access.object, slot, scratch->old_name[i].file_triggers,
			      op);

	/* This leaves the new name in the object. */
	cause = name_judge(&scratch->access.file, vfsmount, new, old,
			   CORDON_RIGHT(WRITE) | (S_ISLNK(mode) ? VERDICT_NO_SYMLINK : 0) |
				   (op == CORDON_OP_LINK ? JUDGE_SECOND_NAME : 0));
	if (cause)
		return cause;
	for_each_cell(i, slot, label) {
		if (gains_rights(&scratch->access, &scratch->old_name[i], slot, rights,
				 S_ISDIR(mode)) &&
		    cell_refuse(slot, op, CORDON_GAINS, 0, &scratch->access.object))
			return CORDON_GAINS;
	}
	if (op == CORDON_OP_LINK && verdict_needs_unshared(scratch->access.position.verdict))
		inode_note_link(inode_of(old));
	return actions_perform(&scratch->access, &scratch->pending, op, at_once);
}

/*
 * A plain file that has every right can gain none, unless it has a name that no cell made.
 * Not inlined, like the one for a rename: the stack has no room for both this and the slow path.
 */
static __noinline bool link_is_made_plainly(struct cordon_label *label, struct dentry *old,
					    const struct path *dir, struct dentry *new)
{
	u32 all = READING_RIGHTS | RUNNING_RIGHTS | CORDON_RIGHT(WRITE), verdict;
	struct inode *inode = old->d_inode;

	if (!inode || !S_ISREG(inode->i_mode) || !inode->i_nlink ||
	    !fast_path_allows(label, dir, old, true, all) || inode_is_shared(address_of(inode)))
		return false;
	verdict = fast_path_verdict(label, dir, new, true);
	if ((verdict & all) != all)
		return false;
	/* What several verdicts have in common does not tell their conditions. */
	if (verdict_needs_unshared(verdict) || label->cells[1])
		inode_note_link(address_of(inode));
	return true;
}

SEC("lsm/path_link")
int BPF_PROG(path_link, struct dentry *old, const struct path *dir, struct dentry *new)
{
	struct cordon_label *label = current_label();
	int error = 0;

	if (label && !link_is_made_plainly(label, old, dir, new))
		error = file_error(judge_new_name(address_of(dir->mnt), address_of(old),
						  address_of(new), CORDON_OP_LINK, true));
	return edit_unless(error, address_of(dir->mnt), address_of(old), address_of(new),
			   CORDON_EDIT_LINK, 0);
}

/* A plain file that has every right can gain none. */
static __noinline bool is_plain_rename(struct cordon_label *label, const struct path *old_dir,
				       struct dentry *old, const struct path *new_dir,
				       struct dentry *new)
{
	u32 changing = CORDON_RIGHT(WRITE) | CORDON_RIGHT(DELETE);
	struct inode *moved = old->d_inode, *replaced = new->d_inode;

	return moved && S_ISREG(moved->i_mode) && moved->i_nlink == 1 &&
	       (!replaced || S_ISREG(replaced->i_mode)) &&
	       fast_path_allows(label, old_dir, old, true,
				READING_RIGHTS | RUNNING_RIGHTS | changing) &&
	       fast_path_allows(label, new_dir, new, true, changing);
}

/* As judge_removal(), without the fast path, for which the stack has no room. */
static __always_inline int judge_lost_name(u64 vfsmount, u64 dentry)
{
	struct inode *inode = (void *)inode_of(dentry);

	if (!inode)
		return CORDON_ALLOWED;
	if (is_device(peek(inode, i_mode)) && peek(inode, i_rdev))
		return file_refuse(vfsmount, dentry, CORDON_OP_DELETE, CORDON_DEVICE, 0);
	return file_judge(vfsmount, dentry, CORDON_RIGHT(DELETE), CORDON_OP_DELETE);
}

static __always_inline int judge_confined_rename(u64 vfsmount, u64 old, u64 new, bool exchanges)
{
	int cause = judge_lost_name(vfsmount, old) ?: judge_lost_name(vfsmount, new);
	struct scratch *scratch;

	cause = cause ?: judge_new_name(vfsmount, old, new, CORDON_OP_RENAME, exchanges);
	if (!cause && exchanges)
		return judge_new_name(vfsmount, new, old, CORDON_OP_RENAME, true);
	/*
	 * The rename can still fail after the file is held, so have the daemon check its old path
	 * too.
	 */
	scratch = scratch_find();
	if (!cause && scratch && scratch->access.file.actions & ACTION_HOLD)
		move_send(vfsmount, new, old);
	return cause;
}

/* Not inline, since the fast path needs the stack. */
__noinline int moves_announce(u64 vfsmount, u64 from, u64 to, bool exchanges)
{
	return move_announce(vfsmount, from, to) ?:
		       exchanges		 ? move_announce(vfsmount, to, from) :
						   0;
}

static __always_inline int judge_rename(const struct path *old_dir, struct dentry *old,
					const struct path *new_dir, struct dentry *new, u32 flags)
{
	u64 vfsmount = address_of(old_dir->mnt), from = address_of(old), to = address_of(new);
	struct cordon_label *label = current_label();
	bool exchanges = flags & RENAME_EXCHANGE;
	int cause = CORDON_ALLOWED;

	if (may_be_reviewer() &&
	    !reviewer_may_replace(address_of(old->d_inode), address_of(new->d_inode)))
		return -ESTALE;
	if (!label) {
		cause = judge_outsiders_name(new_dir, new, from);
	} else {
		forget_pending_tags();
		if (exchanges || !is_plain_rename(label, old_dir, old, new_dir, new))
			cause = judge_confined_rename(vfsmount, from, to, exchanges);
	}
	if (!cause && moves_are_of_interest())
		cause = moves_announce(vfsmount, from, to, exchanges);
	return file_error(cause);
}

SEC("lsm/path_rename")
int BPF_PROG(path_rename, const struct path *old_dir, struct dentry *old,
	     const struct path *new_dir, struct dentry *new, unsigned int flags)
{
	return edit_unless(judge_rename(old_dir, old, new_dir, new, flags),
			   address_of(old_dir->mnt), address_of(old), address_of(new),
			   flags & RENAME_EXCHANGE ? CORDON_EDIT_EXCHANGE : CORDON_EDIT_MOVE, 0);
}
