// SPDX-License-Identifier: GPL-2.0
/* Offers Cordon's BPF programs what they cannot do, or do slowly. The module holds no policy. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/module.h>

#include "ask.h"
#include "audit.h"
#include "compat.h"
#include "walk.h"

module_param_named(mount_parent, cordon_mount_layout.parent, int, 0444);
module_param_named(mount_mountpoint, cordon_mount_layout.mountpoint, int, 0444);
module_param_named(mount_namespace, cordon_mount_layout.namespace, int, 0444);
module_param_named(mount_start, cordon_mount_layout.start, int, 0444);
module_param_named(namespace_event, cordon_mount_layout.event, int, 0444);

static int layout;
module_param(layout, int, 0444);
MODULE_PARM_DESC(layout, "Version of the structures that the BPF programs will pass");

static char *digest;
module_param(digest, charp, 0444);
MODULE_PARM_DESC(digest, "Of the file that it was loaded from, so that cordond can tell a new one");

static bool serves_addresses;
module_param(serves_addresses, bool, 0444);
MODULE_PARM_DESC(serves_addresses, "Tells cordond whether the programs on addresses may call it");

static bool can_wait = __is_defined(CORDON_HAVE_TASK_WORK);
module_param(can_wait, bool, 0444);
MODULE_PARM_DESC(can_wait, "Tells cordond whether a call can wait for an answer");

u32 cordon_path_verdict(const struct path *path, const struct cordon_label *label,
			const struct cordon_cells *cells, const struct cordon_pool *pool);
u32 cordon_entry_verdict(const struct path *dir, struct dentry *entry,
			 const struct cordon_label *label, const struct cordon_cells *cells,
			 const struct cordon_pool *pool);
int cordon_ask(const struct cordon_record *record);
void cordon_audit(const struct cordon_record *record);
void cordon_restart(void);

__used noinline u32 cordon_path_verdict(const struct path *path, const struct cordon_label *label,
					const struct cordon_cells *cells,
					const struct cordon_pool *pool)
{
	return cordon_walk_verdict(path->mnt, path->dentry, label, cells, pool);
}

__used noinline u32 cordon_entry_verdict(const struct path *dir, struct dentry *entry,
					 const struct cordon_label *label,
					 const struct cordon_cells *cells,
					 const struct cordon_pool *pool)
{
	return cordon_walk_verdict(dir->mnt, entry, label, cells, pool);
}

/* The verifier vouches for a record's size, and not for what it holds. */
static bool record_is_sound(const struct cordon_record *record)
{
	const struct cordon_event *event = &record->event;

	return !WARN_ON_ONCE(event->op >= CORDON_OPS || event->size > sizeof(*record) ||
			     event->exe_length + event->object_length > sizeof(record->text));
}

__used noinline int cordon_ask(const struct cordon_record *record)
{
	return record_is_sound(record) ? cordon_ask_park(record) : CORDON_ASKED;
}

__used noinline void cordon_audit(const struct cordon_record *record)
{
	if (record_is_sound(record))
		cordon_audit_log(record);
}

/* Has a call that fails with ERESTARTSYS made again at once. */
__used noinline void cordon_restart(void)
{
	set_thread_flag(TIF_NOTIFY_SIGNAL);
}

/* clang-format off */
BTF_KFUNCS_START(cordon_kfunc_ids)
BTF_ID_FLAGS(func, cordon_path_verdict)
BTF_ID_FLAGS(func, cordon_entry_verdict)
BTF_ID_FLAGS(func, cordon_ask)
BTF_ID_FLAGS(func, cordon_audit)
BTF_ID_FLAGS(func, cordon_restart)
BTF_KFUNCS_END(cordon_kfunc_ids)

static const struct btf_kfunc_id_set cordon_kfuncs = {
	.owner = THIS_MODULE,
	.set = &cordon_kfunc_ids,
};
/* clang-format on */

static int __init cordon_init(void)
{
	int ret;

	if (layout != CORDON_LAYOUT) {
		pr_err("only a cordond of the same version can load this module\n");
		return -EINVAL;
	}
	/* This one first: where it fails, the kernel also drops the sets that came before. */
	serves_addresses =
		!register_btf_kfunc_id_set(BPF_PROG_TYPE_CGROUP_SOCK_ADDR, &cordon_kfuncs);
	ret = cordon_walk_init();
	ret = ret ?: register_btf_kfunc_id_set(BPF_PROG_TYPE_LSM, &cordon_kfuncs);
	ret = ret ?: cordon_ask_init();
	if (ret)
		cordon_walk_exit();
	return ret;
}

/* Programs that call the module pin it, and so do sleepers. */
static void __exit cordon_exit(void)
{
	cordon_ask_exit();
	cordon_walk_exit();
}

module_init(cordon_init);
module_exit(cordon_exit);
MODULE_DESCRIPTION("Path walk, waiting for answers, stand-ins and audit records for Cordon");
MODULE_LICENSE("GPL");
