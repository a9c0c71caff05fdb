// SPDX-License-Identifier: GPL-2.0
/*
 * The path walk in BPF: spells out a dentry's path from the root of the mount namespace.
 *
 * It can take no lock, so it climbs twice and compares what it saw. If no dentry on the way was
 * moved between its two visits, the first climb's names all held at one instant. Renames elsewhere
 * do not disturb it.
 */
#include "core/object.h"

#define MAX_STEPS    (2 * CORDON_PATH_MAX)
#define MAX_ATTEMPTS 8

/* Puts @lead and then a name from kernel memory in front of the text. */
__noinline int object_prepend(struct object *object, u8 lead, u64 name, u32 length)
{
	u8 *place;

	if (!object)
		return CORDON_NO_MEMORY;
	if (length > NAME_MAX || length + 1 >= object->start)
		return CORDON_TOO_LONG;

	object->start -= length + 1;
	place = object_text(object, object->start);
	*place = lead;
	barrier_var(length);
	if (bpf_probe_read_kernel(place + 1, length & NAME_MAX, (void *)name))
		return CORDON_UNSTABLE;
	return CORDON_ALLOWED;
}

/* The same for a slash and a dentry's name, and faster. */
__noinline int object_prepend_entry(struct object *object, u64 dentry)
{
	return object ? path_prepend(object->text, &object->start, (void *)dentry) :
			CORDON_NO_MEMORY;
}

/* Not inlined, since it would be verified at each step of the climb. */
__noinline int enter_mount(struct walk *walk, u64 mount)
{
	struct super_block *sb = load((struct mount *)mount, mnt.mnt_sb);

	if (!walk)
		return 0;
	walk->mount = mount;
	if (walk->copying) {
		walk->on_proc = load(sb, s_magic) == PROC_SUPER_MAGIC;
		walk->folding = folding_of(sb);
	}
	return 0;
}

static __always_inline bool directory_folds(struct walk *walk, struct dentry *directory)
{
	return walk->folding == FOLDS_EVERYWHERE ||
	       (walk->folding && peek(directory, d_inode, i_flags) & S_CASEFOLD);
}

/* If the name just copied is that of a /proc/PID, notes whose it is. */
static __always_inline void note_process(struct object *object, struct dentry *dentry, u32 end)
{
	struct inode *inode = peek(dentry, d_inode);
	struct cordon_label *label;
	struct hlist_node *link;
	struct pid *pid;

	pid = inode ? peek(outer(inode, struct proc_inode, vfs_inode), pid) : NULL;
	link = pid ? pid_first_link(pid, PIDTYPE_PID) : NULL;
	label = link ? label_at(leader_of(task_of_link(link, PIDTYPE_PID))) : NULL;
	if (label) {
		object->peer = *label;
		object->pid_start = object->start + 1;
		object->pid_end = end;
	}
}

static __always_inline int copy_name(struct object *object, struct walk *walk,
				     struct dentry *dentry, struct dentry *parent)
{
	u32 end = object->start;
	int cause;

	cause = object_prepend_entry(object, (u64)dentry);
	if (cause)
		return cause;

	if (directory_folds(walk, parent))
		object->folded_from = object->start;
	if (walk->on_proc && peek(parent, d_parent) == parent)
		note_process(object, dentry, end);
	return CORDON_ALLOWED;
}

static __always_inline long stop(struct walk *walk, int cause)
{
	walk->cause = cause;
	return 1;
}

static __always_inline void step_to(struct walk *walk, struct dentry *next, u64 seen)
{
	walk->dentry = (u64)next;
	walk->digest = (walk->digest ^ (u64)next) * 0x100000001b3 + seen;
}

static long walk_step(u32 index, struct walk_context *context)
{
	struct walk *walk = context->walk;
	struct dentry *dentry = (void *)walk->dentry, *parent;
	struct mount *mount = (void *)walk->mount, *above;
	u32 sequence;
	int cause;

	if (dentry == load(mount, mnt.mnt_root) && !walk->ignores_mounts) {
		above = load(mount, mnt_parent);
		if (above == mount)
			return stop(walk, CORDON_ALLOWED);
		step_to(walk, load(mount, mnt_mountpoint), (u64)above);
		enter_mount(walk, (u64)above);
		return 0;
	}

	sequence = load(dentry, d_seq.seqcount.sequence);
	read_barrier();
	parent = load(dentry, d_parent);
	if (sequence & 1)
		return stop(walk, CORDON_UNSTABLE);
	if (parent == dentry)
		return stop(walk, walk->ignores_mounts ? CORDON_ALLOWED : CORDON_DETACHED);

	cause = walk->copying ? copy_name(context->object, walk, dentry, parent) : 0;
	if (cause)
		return stop(walk, cause);
	step_to(walk, parent, sequence);
	return 0;
}

__noinline int walk_once(struct object *object, struct walk *walk, u64 vfsmount, u64 dentry,
			 bool copying)
{
	struct walk_context context = { object, walk };

	if (!object || !walk)
		return CORDON_NO_MEMORY;

	walk->copying = copying;
	walk->dentry = dentry;
	walk->digest = 0;
	walk->cause = CORDON_TOO_LONG;
	walk->ignores_mounts = vfsmount & WITHOUT_MOUNTS;
	enter_mount(walk, (u64)outer(vfsmount & ~WITHOUT_MOUNTS, struct mount, mnt));
	bpf_loop(MAX_STEPS, walk_step, &context, 0);
	return walk->cause;
}

__noinline int object_from_path(struct object *object, struct walk *walk, u64 vfsmount, u64 dentry)
{
	if (!object || !walk)
		return CORDON_NO_MEMORY;

	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		u64 digest;
		int cause;

		object_clear(object);
		cause = walk_once(object, walk, vfsmount, dentry, true);
		if (cause == CORDON_UNSTABLE)
			continue;
		if (cause)
			return cause;

		digest = walk->digest;
		read_barrier();
		if (!walk_once(object, walk, vfsmount, dentry, false) && walk->digest == digest)
			return CORDON_ALLOWED;
	}
	return CORDON_UNSTABLE;
}
