// SPDX-License-Identifier: GPL-2.0
/* Finding a cgroup's path, and the cell that its processes belong in. */
#include "process/cgroup.h"
#include "judge/judge.h"

#define MAX_CGROUP_DEPTH (CORDON_PATH_MAX / 2)

HASH_MAP(cgroup_cells, struct cordon_cgroup_key, struct cordon_label, CORDON_MAX_CELLS);
HASH_MAP(spares, struct cordon_spare_key, struct cordon_spare, CORDON_MAX_CELLS);

static long cgroup_step(u32 index, struct walk_context *context)
{
	struct object *object = context->object;
	struct walk *walk = context->walk;
	struct kernfs_node *node = (void *)walk->dentry, *parent = kernfs_parent(node);
	const char *name = peek(node, name);
	long size;

	if (!parent)
		return 1;

	/* The slack after the text serves to measure the name. */
	size = bpf_probe_read_kernel_str(&object->text[CORDON_PATH_MAX], NAME_MAX + 1, name);
	walk->cause = object_prepend(object, '/', (u64)name, size - 1);
	walk->dentry = (u64)parent;
	return walk->cause != CORDON_ALLOWED;
}

__noinline int object_from_cgroup(struct object *object, struct walk *walk, u64 cgroup)
{
	struct walk_context context = { object, walk };

	if (!object || !walk)
		return CORDON_NO_MEMORY;
	object_clear(object);
	walk->cause = CORDON_ALLOWED;
	walk->dentry = cgroup;
	bpf_loop(CORDON_PATH_MAX, cgroup_step, &context, 0);
	return walk->cause;
}

__noinline int cgroup_matches(u64 cgroup, u32 entry)
{
	struct scratch *scratch = scratch_get();

	return !scratch || object_from_cgroup(&scratch->access.object, &scratch->walk, cgroup) ||
	       matcher_run(&scratch->access.matcher, &scratch->access.object, entry, false, false) &
		       CORDON_RIGHT(CONNECT);
}

/* Returns its slot, or 0. */
__noinline int spare_take(u64 cgroup, u64 template, u32 place)
{
	struct cordon_spare_key key = { template, place };
	struct cordon_spare *spare = bpf_map_lookup_elem(&spares, &key);
	u64 id = peek((struct kernfs_node *)cgroup, id);
	struct scratch *scratch = scratch_get();
	u32 slot;

	if (!spare || !scratch || __sync_val_compare_and_swap(&spare->cgroup, 0, id))
		return 0;
	slot = spare->slot & CORDON_SLOT_MASK;
	/* The entry may have been replaced since the lookup, and its memory used again. */
	if (spare->template != template) {
		spare->cgroup = 0;
		return 0;
	}
	if (!object_from_cgroup(&scratch->access.object, &scratch->walk, cgroup))
		bpf_probe_read_kernel(
			spare->path, object_length(&scratch->access.object),
			(void *)address_of(object_text(&scratch->access.object,
						       scratch->access.object.start)));
	__sync_lock_test_and_set(&spare->has_path, true);
	event_wake_daemon(slot);
	return slot;
}

/* Of two that race, the later finds the earlier one's cell. */
__noinline int cgroup_cell_add(u64 cgroup, u64 template, u32 slot)
{
	struct cordon_cgroup_key key = { cgroup, template };
	struct cordon_label label = { { slot } };

	return bpf_map_update_elem(&cgroup_cells, &key, &label, BPF_NOEXIST);
}

__noinline int cell_of_cgroup(u64 cgroup, u32 template, bool takes_spare)
{
	struct cordon_cgroup_key key = { peek((struct kernfs_node *)cgroup, id),
					 cell_at(template)->id };
	struct cordon_label *label = bpf_map_lookup_elem(&cgroup_cells, &key);

	for (u32 place = 0; !label && takes_spare && place < CORDON_SPARES; place++) {
		u32 slot = spare_take(cgroup, key.template, place);

		if (slot) {
			cgroup_cell_add(key.cgroup, key.template, slot);
			label = bpf_map_lookup_elem(&cgroup_cells, &key);
			break;
		}
	}
	return label ? label->cells[0] & CORDON_SLOT_MASK : 0;
}

struct container_search {
	u64 task;
	u64 cgroup;
	u32 join_mode;
	u32 cause;
};

__noinline int container_step(struct container_search *search)
{
	struct cordon_cgroup_key key = {};
	struct cordon_label *label;

	if (!search)
		return true;
	key.cgroup = peek((struct kernfs_node *)search->cgroup, id);
	label = bpf_map_lookup_elem(&cgroup_cells, &key);
	if (label)
		search->cause =
			label_copy(leader_of((void *)search->task), label, search->join_mode);
	search->cgroup = (u64)kernfs_parent((void *)search->cgroup);
	return search->cause || !search->cgroup;
}

static long container_next(u32 index, struct container_search *search)
{
	int is_over = container_step(search);

	/* The verifier does not know what the compiler does of the result. */
	barrier_var(is_over);
	return !!is_over;
}

__noinline int container_apply(u64 task, enum join_mode join_mode)
{
	struct container_search search = { task, 0, join_mode };

	if (!state.has_containers)
		return CORDON_ALLOWED;
	search.cgroup = cgroup_of(task);
	bpf_loop(MAX_CGROUP_DEPTH, container_next, &search, 0);
	return search.cause;
}
