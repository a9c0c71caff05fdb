// SPDX-License-Identifier: GPL-2.0
/*
 * A dentry's parents lead to the root of its filesystem, whatever was bound where. So the host has
 * a file through each of its own mounts whose root lies on that way. Nothing is recorded when a
 * mount is made, and so nothing can be missed.
 */
#include "core/mounts.h"

#include "core/scratch.h"

#define MAX_SEARCH_STEPS    (1 << 20)
#define MAX_SEARCH_ATTEMPTS 8
#define MAX_STACKED_ROOTS   16
#define MAX_ANCESTORS	    64

static __always_inline long end_search(struct host_paths *paths, int cause)
{
	paths->cause = cause;
	return 1;
}

static __always_inline long climb_to_root(struct host_paths *paths, struct mount *mount)
{
	u64 parent = (u64)load((struct dentry *)paths->cursor, d_parent), place = paths->count;

	if (paths->cursor != (u64)load(mount, mnt.mnt_root)) {
		paths->cursor = parent == paths->cursor ? 0 : parent;
		paths->height++;
		return 0;
	}
	if (place >= MAX_HOST_PATHS)
		return end_search(paths, CORDON_TOO_MANY_PATHS);
	paths->vfsmounts[place] = (u64)mount + offset_of(struct mount, mnt);
	if (paths->height < paths->least_height) {
		paths->least_height = paths->height;
		paths->nearest = place;
	}
	paths->count++;
	paths->cursor = 0;
	return 0;
}

/* No lock is held, and a list that has changed may lead anywhere. */
static __always_inline long visit_mount(struct host_paths *paths, struct mount *mount)
{
	struct dentry *root;

	if ((u64)load(mount, mnt_ns) != host.mounts)
		return end_search(paths, CORDON_UNSTABLE);
	paths->mount = (u64)mount;
	paths->has_seen_children = false;
	if (load(mount, mnt.mnt_sb) != load((struct dentry *)paths->dentry, d_sb))
		return 0;
	root = load(mount, mnt.mnt_root);
	if ((u64)root != paths->dentry && (u64)load(root, d_parent) == paths->dentry)
		paths->holds_a_root = true;
	paths->cursor = paths->dentry;
	paths->height = 0;
	return 0;
}

static __always_inline long advance(struct host_paths *paths)
{
	struct mount *mount = (void *)paths->mount, *parent = mount;
	struct list_head *next;

	if (paths->cursor)
		return climb_to_root(paths, mount);
	if (!mount)
		return visit_mount(paths, load((struct mnt_namespace *)host.mounts, root));
	if (paths->has_seen_children) {
		parent = load(mount, mnt_parent);
		if (parent == mount)
			return end_search(paths, (u64)load(mount, mnt_ns) == host.mounts ?
							 CORDON_ALLOWED :
							 CORDON_UNSTABLE);
		next = load(mount, mnt_child.next);
	} else {
		next = load(mount, mnt_mounts.next);
	}
	if (next != inner(parent, struct mount, mnt_mounts))
		return visit_mount(paths, outer(next, struct mount, mnt_child));
	paths->mount = (u64)parent;
	paths->has_seen_children = true;
	return 0;
}

static __always_inline void begin_search(struct host_paths *paths)
{
	paths->changes = load((struct mnt_namespace *)host.mounts, event);
	paths->mount = paths->cursor = paths->count = 0;
	paths->holds_a_root = false;
	paths->least_height = ~0U;
	paths->cause = CORDON_UNSTABLE;
	read_barrier();
}

static long search_step(u32 index, struct host_paths **context)
{
	struct host_paths *paths = *context;

	if (!advance(paths))
		return 0;
	read_barrier();
	if (load((struct mnt_namespace *)host.mounts, event) != paths->changes)
		paths->cause = CORDON_UNSTABLE;
	if (paths->cause != CORDON_UNSTABLE || ++paths->attempts >= MAX_SEARCH_ATTEMPTS)
		return 1;
	begin_search(paths);
	return 0;
}

__noinline int mount_is_on_top(u64 vfsmount)
{
	struct mount *mount = outer(vfsmount, struct mount, mnt);

	for (int stacked = 0; stacked < MAX_STACKED_ROOTS; stacked++) {
		struct mount *parent = load(mount, mnt_parent);

		if (parent == mount)
			return true;
		if (load(mount, mnt_mountpoint) != load(parent, mnt.mnt_root))
			break;
		mount = parent;
	}
	return false;
}

/* cordon-runtime maps ids on each directory of the host that it gives a cell's container. */
static __always_inline bool is_of_engine(struct vfsmount *mnt)
{
	struct mount *top = load((struct mnt_namespace *)host.mounts, root);

	return label_flags(current_label()) & CORDON_CELL_BROKERED &&
	       mount_idmap(mnt) == mount_idmap(inner(top, struct mount, mnt));
}

/* Of the filesystems that a user namespace can mount, only these hold files of its own. */
__noinline int is_of_user_namespace(u64 dentry)
{
	struct super_block *sb = load((struct dentry *)dentry, d_sb);
	u32 magic = load(sb, s_magic);

	return (magic == TMPFS_MAGIC || magic == DEVPTS_SUPER_MAGIC) &&
	       load(load(sb, s_user_ns), level);
}

__noinline int origin_at_sight(u64 vfsmount)
{
	u32 magic = load(load((struct vfsmount *)vfsmount, mnt_sb), s_magic);

	if (magic == PROC_SUPER_MAGIC || magic == SYSFS_MAGIC)
		return magic == SYSFS_MAGIC ? ORIGIN_SYS : ORIGIN_PROC;
	if ((u64)load(outer(vfsmount, struct mount, mnt), mnt_ns) == current_mounts() &&
	    magic != CGROUP2_SUPER_MAGIC && is_of_engine((void *)vfsmount))
		return ORIGIN_SANDBOX;
	return ORIGIN_HOST;
}

__noinline int origin_by_search(struct host_paths *paths)
{
	struct host_paths *context = paths;

	if (!paths)
		return ORIGIN_UNKNOWN;
	paths->attempts = 0;
	begin_search(paths);
	bpf_loop(MAX_SEARCH_STEPS, search_step, &context, 0);
	if (paths->cause)
		return ORIGIN_UNKNOWN;
	return !paths->count && is_of_user_namespace(paths->dentry) ? ORIGIN_SANDBOX : ORIGIN_HOST;
}

__noinline u64 find_mount_to_report(u64 vfsmount, u64 dentry)
{
	struct scratch *scratch;

	if (!(label_flags(current_label()) & CORDON_CELL_OF_HOST))
		return vfsmount;
	scratch = scratch_get();
	if (!scratch || origin_find(&scratch->host_paths, vfsmount, dentry) != ORIGIN_HOST ||
	    !scratch->host_paths.count)
		return 0;
	return host_path_at(&scratch->host_paths, scratch->host_paths.nearest);
}

/* The loader runs this once, before any hook is attached. */
SEC("syscall")
int find_host(void *context)
{
	struct task_struct *task = current_task();

	for (int i = 0; i < MAX_ANCESTORS && peek(task, real_parent, tgid); i++)
		task = peek(task, real_parent);
	host.mounts = (u64)peek(task, nsproxy, mnt_ns);
	return 0;
}
