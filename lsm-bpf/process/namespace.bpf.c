// SPDX-License-Identifier: GPL-2.0
/* User namespaces, and what may be mounted in them. The kernel keeps them from all other mounts. */
#include "process/namespace.h"

#include <linux/mount.h>

#include "file/file.h"

/* Flags of mount() with which it makes no filesystem. */
#define MS_NO_FILESYSTEM \
	(MS_REMOUNT | MS_BIND | MS_MOVE | MS_SHARED | MS_PRIVATE | MS_SLAVE | MS_UNBINDABLE)

static __always_inline bool cell_may_nest(u32 slot)
{
	return cell_at(slot)->capabilities & CORDON_MAY_NEST &&
	       cell_at(slot)->flags & CORDON_CELL_OF_HOST;
}

__noinline int may_nest(void)
{
	struct cordon_label *label = current_label();

	if (!label)
		return true;
	for_each_cell(i, slot, label) {
		if (!cell_may_nest(slot) && !(cell_at(slot)->flags & CORDON_CELL_OPEN))
			return false;
	}
	return true;
}

__noinline int judge_nesting(u32 op)
{
	struct cordon_label *label = current_label();

	if (!label || acting_for_kernel())
		return CORDON_ALLOWED;
	for_each_cell(i, slot, label) {
		if (!cell_may_nest(slot) && cell_refuse(slot, op, CORDON_NOT_NESTED, 0, NULL))
			return CORDON_NOT_NESTED;
	}
	return CORDON_ALLOWED;
}

/* Overlayfs works on its layers with no hook for paths, and FUSE would make a cell the judge. */
__noinline int judge_filesystem(u64 type)
{
	static const union short_name harmless[] = {
		{ "tmpfs" }, { "proc" }, { "sysfs" }, { "devpts" }, { "mqueue" }
	};
	struct object *object = object_get();
	union short_name name = {};
	long size = bpf_probe_read_kernel_str(name.text, sizeof(name), (void *)type);

	if (short_name_is_among(&name, harmless, sizeof(harmless) / sizeof(*harmless)))
		return CORDON_ALLOWED;
	if (object) {
		object_clear(object);
		if (size > 1)
			object_prepend(object, name.text[0], type + 1, size - 2);
	}
	return refuse(CORDON_OP_MOUNT, CORDON_UNLISTED, 0, object);
}

SEC("lsm/userns_create")
int BPF_PROG(userns_create)
{
	return task_error(judge_nesting(CORDON_OP_USERNS));
}

SEC("lsm/sb_mount")
int sb_mount(u64 *ctx)
{
	u64 flags = ctx[3];
	int cause;

	if (!current_label() || acting_for_kernel())
		return 0;
	cause = judge_nesting(CORDON_OP_MOUNT);
	/* Old programs put this in the upper half, and the kernel takes it out again. */
	if ((flags & MS_MGC_MSK) == MS_MGC_VAL)
		flags &= ~MS_MGC_MSK;
	if (!cause && !(flags & MS_NO_FILESYSTEM))
		cause = judge_filesystem(peek_word((u64 *)address_of(ctx) + 2));
	return task_error(cause);
}

/* The kernel mounts for a cell too, as NFS does, but never in the cell's user namespace. */
static __always_inline bool is_in_own_namespace(void)
{
	return current_label() && load(load(load(current_task(), cred), user_ns), level) &&
	       label_flags(current_label()) & CORDON_CELL_OF_HOST;
}

/* With fsopen(), no hook comes before the filesystem is made. But none that has a source can do
 * without options. */
SEC("lsm/fs_context_parse_param")
int BPF_PROG(fs_context_parse_param, struct fs_context *context)
{
	int verdict = -ENOPARAM;

	barrier_var(verdict);
	if (is_in_own_namespace() &&
	    judge_filesystem((u64)peek((struct fs_context *)address_of(context), fs_type, name)))
		return -EPERM;
	return verdict;
}

SEC("lsm/sb_kern_mount")
int BPF_PROG(sb_kern_mount, struct super_block *sb)
{
	if (!is_in_own_namespace())
		return 0;
	return task_error(
		judge_filesystem((u64)peek((struct super_block *)address_of(sb), s_type, name)));
}
