// SPDX-License-Identifier: GPL-2.0
/* Bindings label a process by its user, group, program or cgroup, with no help from the daemon. */
#include "process/binding.h"
#include "judge/judge.h"
#include "process/cgroup.h"

/* How far above a process the cgroup may be that has a cell for it. */
#define MAX_CGROUP_CLIMB 32

HASH_MAP(standing, struct cordon_bound_key, u32, CORDON_MAX_CELLS);

HASH_MAP(binding_index, struct cordon_binding_key, struct cordon_binding, 1 << 16);

struct group_search {
	kgid_t *groups;
	u32 wanted;
	bool found;
};

static long check_group(u32 index, struct group_search *search)
{
	u32 gid = ~search->wanted;

	bpf_probe_read_kernel(&gid, sizeof(gid), (u32 *)search->groups + index);
	if (gid != search->wanted)
		return 0;
	search->found = true;
	return 1;
}

__noinline int in_group(u64 address, u32 gid)
{
	struct cred *cred = (void *)address;
	struct group_info *info = peek(cred, group_info);
	struct group_search search = { inner(info, struct group_info, gid), gid };

	if (peek(cred, gid.val) == gid)
		return true;
	bpf_loop(peek(info, ngroups), check_group, &search, 0);
	return search.found;
}

static __always_inline int scratch_set_program(struct scratch *scratch, u64 address)
{
	struct file *file = (void *)address;

	return scratch_set_path(scratch, (u64)peek(file, f_path.mnt),
				(u64)peek(file, f_path.dentry));
}

/* A path that cannot be spelled out matches, so that a task is confined when in doubt. */
__noinline int is_program(u64 file, u32 entry)
{
	struct scratch *scratch = scratch_get();
	int cause = scratch_set_program(scratch, file);

	/* A memfd, or the like: it has no path for a binding to name. */
	if (cause == CORDON_DETACHED)
		return false;
	return cause || !scratch ||
	       matcher_run(&scratch->access.matcher, &scratch->access.object, entry, false, false) &
		       CORDON_RIGHT(EXEC);
}

/* A pattern also covers the cgroups beneath those that it names, and they share one cell. */
static __always_inline u64 highest_match(u64 cgroup, u32 entry)
{
	for (int level = 0; level < MAX_CGROUP_CLIMB; level++) {
		u64 parent = (u64)kernfs_parent((void *)cgroup);

		if (!parent || !cgroup_matches(parent, entry))
			break;
		cgroup = parent;
	}
	return cgroup;
}

/* sshd and su take on a user's groups while they are root, and PAM goes to that uid and back. */
static __always_inline bool is_login_program(const struct cordon_binding *binding,
					     const struct candidate *candidate, u32 uid)
{
	return !uid && binding->match == CORDON_MATCH_GROUP &&
	       (candidate->changes_uid ||
		peek((struct cred *)candidate->cred, gid.val) != binding->gid);
}

static __always_inline int binding_apply(const struct cordon_binding *binding,
					 const struct candidate *candidate)
{
	struct cordon_bound_key key = { binding->id,
					peek((struct cred *)candidate->cred, uid.val) };
	u32 *found = bpf_map_lookup_elem(&standing, &key), slot;
	/* A member's process may have started before the user joined, or have dropped the group. */
	bool is_member = key.uid && !(binding->match & CORDON_MATCH_USER) && found &&
			 *found != CORDON_SPARED;
	bool is_preview = candidate->join_mode == JOIN_PREVIEW, is_newcomer = false;
	u64 leader = leader_of((void *)candidate->task);

	if ((binding->match & CORDON_MATCH_USER && key.uid != binding->uid) ||
	    (binding->match & CORDON_MATCH_GROUP && !is_member &&
	     !in_group(candidate->cred, binding->gid)) ||
	    (binding->match & CORDON_MATCH_CGROUP &&
	     (candidate->is_runtime ||
	      !cgroup_matches(cgroup_of(candidate->task), binding->entry))) ||
	    (binding->match & CORDON_MATCH_EXE && !is_program(candidate->program, binding->entry)))
		return CORDON_ALLOWED;

	if (found && *found == CORDON_SPARED)
		return is_preview ? binding->id : CORDON_ALLOWED;
	if (!found && is_login_program(binding, candidate, key.uid))
		return CORDON_ALLOWED;
	if (!found) {
		is_newcomer = binding_is_for_group(binding);
		key.uid = CORDON_ANY_UID;
		found = bpf_map_lookup_elem(&standing, &key);
	}
	slot = found ? *found : 0;
	if (candidate->join_mode == JOIN_PROBE)
		return is_newcomer && !label_has(current_label(), slot) ? CORDON_WAITING :
									  CORDON_ALLOWED;
	if (slot && binding->match & CORDON_EACH_CGROUP)
		slot = cell_of_cgroup(highest_match(cgroup_of(candidate->task), binding->entry),
				      slot, !is_preview);
	if (is_preview)
		return slot && label_has(label_at(leader), slot) ? 0 : binding->id;
	if (!slot)
		return found ? CORDON_PROCESS_LIMIT : CORDON_NO_MEMORY;
	return label_add(leader, slot, candidate->join_mode);
}

struct prefix_context {
	struct prefixes *prefixes;
	struct object *object;
};

static long prefix_step(u32 index, struct prefix_context *context)
{
	struct prefixes *prefixes = context->prefixes;
	struct object *object = context->object;
	u32 at = object->start + index;
	u8 byte = at < CORDON_PATH_MAX ? *object_text(object, at) : '/';
	u64 count = prefixes->count;

	if (count > CORDON_HASHED_COMPONENTS)
		return 1;
	if (byte == '/') {
		prefixes->hashes[count] = prefixes->hash;
		prefixes->count++;
	}
	prefixes->hash = cordon_hash_byte(prefixes->hash, byte);
	return at >= CORDON_PATH_MAX;
}

/* @cause is that of spelling the path out. */
static __always_inline void hash_prefixes(struct prefixes *prefixes, struct object *object,
					  int cause)
{
	struct prefix_context context = { prefixes, object };

	prefixes->count = cause && cause != CORDON_DETACHED;
	prefixes->hashes[0] = CORDON_ANY_PATH;
	prefixes->hash = CORDON_HASH_START;
	if (!cause)
		bpf_loop(CORDON_PATH_MAX + 1, prefix_step, &context, 0);
}

/* These two return whether the candidate has one more value of the key's kind. */
static __always_inline bool next_prefix(struct binding_search *search)
{
	struct scratch *scratch = scratch_get();
	u64 tried = search->values_tried;

	search->key.value = CORDON_ANY_PATH;
	if (!scratch)
		return !tried;
	if (!tried)
		hash_prefixes(&scratch->prefixes, &scratch->access.object,
			      search->key.kind == CORDON_MATCH_EXE ?
				      scratch_set_program(scratch, search->candidate.program) :
				      object_from_cgroup(&scratch->access.object, &scratch->walk,
							 cgroup_of(search->candidate.task)));
	barrier_var(tried);
	if (tried >= scratch->prefixes.count || tried > CORDON_HASHED_COMPONENTS)
		return false;
	search->key.value = scratch->prefixes.hashes[tried];
	return true;
}

static __always_inline bool next_id(struct binding_search *search)
{
	struct cred *cred = (void *)search->candidate.cred;
	u32 tried = search->values_tried;
	struct group_info *info;
	kgid_t *others;

	if (search->key.kind == CORDON_MATCH_USER) {
		search->key.value = peek(cred, uid.val);
		return !tried;
	}
	if (!tried) {
		search->key.value = peek(cred, gid.val);
		return true;
	}
	info = peek(cred, group_info);
	others = inner(info, struct group_info, gid);
	bpf_probe_read_kernel(&search->key.value, sizeof(u32), (u32 *)others + tried - 1);
	return tried <= peek(info, ngroups);
}

/* Goes on to the next value, or to the next kind. Returns whether there may be one. */
__noinline int next_key(struct binding_search *search)
{
	u32 kind, later;

	if (!search)
		return false;
	kind = search->key.kind;
	if (kind && (kind < CORDON_MATCH_EXE ? next_id(search) : next_prefix(search))) {
		search->key.place = 0;
		search->values_tried++;
		return true;
	}
	later = search->key.set & CORDON_MATCH_KINDS & (kind ? -(kind << 1) : ~0U);
	search->key.kind = later & -later;
	/* Nothing is there, so the next step comes back for the kind's first value. */
	search->key.place = ~0U;
	search->values_tried = 0;
	return !!later;
}

__noinline int binding_search_step(struct binding_search *search)
{
	struct cordon_binding_key key; /* Linux 6.1 takes none from an argument's memory */
	struct cordon_binding *binding;

	if (!search)
		return true;
	key = search->key;
	binding = key.kind ? bpf_map_lookup_elem(&binding_index, &key) : NULL;
	if (!binding)
		return !next_key(search);
	search->key.place++;
	search->cause = binding_apply(binding, &search->candidate);
	return search->cause;
}

/* Returns whether the call will be made again, once the daemon has tried to give @uid a cell. */
__noinline int newcomer_await(u32 uid)
{
	struct event_buffer *buffer = WITH_MODULE ? event_buffer_get() : NULL;

	if (!WITH_MODULE || !buffer)
		return false;
	event_write(buffer, 0, CORDON_OP_EMPTY, uid, NULL);
	return cordon_ask(&buffer->record) == CORDON_WAITING;
}

/* A daemon that only borrows a user's id keeps another in one of the three, and stays free. */
SEC("lsm/task_fix_setuid")
int BPF_PROG(task_fix_setuid, struct cred *new, const struct cred *old)
{
	struct task_struct *task = current_task();
	struct candidate candidate = { (u64)task, address_of(new), (u64)peek(task, mm, exe_file),
				       JOIN_PROBE, .changes_uid = true };
	u32 uid = new->uid.val, *followed = user_to_follow();
	bool is_whole = new->euid.val == uid &&new->suid.val == uid, was_free;
	u64 leader = current_leader();

	if (followed && (!is_whole || uid != *followed))
		return -EPERM;
	if (!is_whole)
		return 0;
	candidate.is_runtime = runs_a_runtime();
	/* Before any label, since a confined process could not make this call again. */
	if (calls_can_wait && bindings_apply(candidate) == CORDON_WAITING && newcomer_await(uid))
		return -ERESTARTSYS;
	candidate.join_mode = JOIN_WITHIN_LIMIT;
	was_free = !current_label();
	if (bindings_apply(candidate))
		return -EAGAIN;
	if (was_free && current_label() && peek(task, signal, nr_threads) > 1)
		bpf_map_update_elem(&new_users, &leader, &uid, BPF_ANY);
	return 0;
}
