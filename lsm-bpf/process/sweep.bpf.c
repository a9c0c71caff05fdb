// SPDX-License-Identifier: GPL-2.0
/* Work on processes that are already running. The daemon repeats a sweep until nothing changes. */
#include "net/namespace.h"
#include "process/binding.h"
#include "process/cgroup.h"

#define MAX_GENERATIONS (1 << 16)

struct ancestry {
	struct task_struct *task;
	u32 wanted;
	bool found;
};

static long check_ancestor(u32 index, struct ancestry *search)
{
	struct task_struct *task = search->task;
	u32 tgid = peek(task, tgid);

	search->found = tgid == search->wanted;
	search->task = peek(task, real_parent);
	return search->found || tgid <= 1;
}

__noinline int descends_from(u64 task, u32 pid)
{
	struct ancestry search = { (void *)task, pid };

	bpf_loop(MAX_GENERATIONS, check_ancestor, &search, 0);
	return search.found;
}

static __always_inline bool runs_as(const struct cred *cred, u32 uid)
{
	return peek(cred, uid.val) == uid && peek(cred, euid.val) == uid &&
	       peek(cred, suid.val) == uid;
}

/* Denying a privileged program something it counts on is a way to mislead it. */
static __always_inline bool may_confine(struct task_struct *task, u32 uid)
{
	const struct cred *cred = peek(task, real_cred);

	return !uid || (runs_as(cred, uid) && !capability_set(cred, cap_permitted) &&
			peek(cred, egid.val) == peek(cred, gid.val));
}

__noinline int attach(u64 address, const struct cordon_sweep *sweep)
{
	struct task_struct *task = (void *)address;

	if (!sweep || !may_confine(task, sweep->uid))
		return CORDON_SWEPT_FOREIGN;
	if (label_add(leader_of(task), sweep->slot, JOIN_ALWAYS))
		return CORDON_SWEPT_FAILED;
	return CORDON_SWEPT_CHANGED;
}

__noinline int label_length(u64 leader)
{
	struct cordon_label *label = label_at(leader);
	int length = 0;

	while (label && length < CORDON_LABEL_CELLS && label->cells[length])
		length++;
	return length;
}

/* Returns the id of a binding in @set that matches it, and whose cell it is not in. */
static __always_inline u32 preview(struct task_struct *task, u32 set)
{
	const struct cred *cred = peek(task, real_cred);
	u64 program = (u64)peek(task, mm, exe_file);

	if (!program || !runs_as(cred, peek(cred, uid.val)))
		return 0;
	return bindings_search(set, (struct candidate){ (u64)task, (u64)cred, program, JOIN_PREVIEW,
							runtime_of(program) != RUNTIME_NONE });
}

/* With a @slot, only a process of that cell, which is then about to be opened. */
static __always_inline int bind(struct task_struct *task, u32 slot, u32 lowest_uid)
{
	const struct cred *cred = peek(task, real_cred);
	int before = label_length(leader_of(task));

	if ((slot && !label_has(label_at(leader_of(task)), slot)) ||
	    peek(cred, uid.val) < lowest_uid)
		return CORDON_SWEPT_MEMBER;
	if (!runs_as(cred, peek(cred, uid.val)))
		return slot ? CORDON_SWEPT_FAILED : CORDON_SWEPT_MEMBER;
	if (bindings_apply((struct candidate){ (u64)task, (u64)cred, (u64)peek(task, mm, exe_file),
					       JOIN_ALWAYS }))
		return CORDON_SWEPT_FAILED;
	return label_length(leader_of(task)) == before ? CORDON_SWEPT_MEMBER : CORDON_SWEPT_CHANGED;
}

/* What has no label is the runtime, which gets one at its exec. */
static __always_inline int complete_container(u64 task)
{
	int before = label_length(leader_of((void *)task));

	if (before && container_apply(task, JOIN_ALWAYS))
		return CORDON_SWEPT_FAILED;
	return label_length(leader_of((void *)task)) == before ? CORDON_SWEPT_MEMBER :
								 CORDON_SWEPT_CHANGED;
}

SEC("iter/task")
int sweep_tasks(struct bpf_iter__task *ctx)
{
	struct task_struct *task = (void *)ctx->task;
	struct cordon_swept swept = {};
	struct cordon_sweep *sweep;
	u64 leader;

	if (!task || task->flags & PF_KTHREAD || task->exit_state)
		return 0;
	task = (void *)address_of(task);
	leader = leader_of(task);
	sweep = &state.sweep;

	/* The reader is the daemon. Confining it, or its helpers, would lock everyone out. */
	if (leader == current_leader() || leader_of(peek(task, real_parent)) == current_leader())
		return 0;

	if (sweep->mode == CORDON_SWEEP_BIND) {
		swept.outcome = bind(task, sweep->slot, sweep->uid);
	} else if (sweep->mode == CORDON_SWEEP_PREVIEW) {
		swept.outcome = preview(task, sweep->set);
		if (!swept.outcome)
			return 0;
	} else if (sweep->mode == CORDON_SWEEP_CONTAINERS) {
		swept.outcome = complete_container((u64)task);
	} else if (sweep->mode == CORDON_SWEEP_NETWORKS) {
		struct net *net = peek(task, nsproxy, net_ns);

		if (!label_at(leader) || !net || is_host_network(net))
			return 0;
		swept.outcome = peek(net, ns.inum);
	} else if (sweep->mode == CORDON_SWEEP_LEFT_BEHIND) {
		struct cordon_label *label = label_at(leader);

		if (!label || !label_has(label, sweep->slot) ||
		    bpf_map_lookup_elem(&runs, &(u64){ label->run }))
			return 0;
		swept.outcome = label->run;
	} else if (!label_has(label_at(leader), sweep->slot)) {
		/* A member's children count too: the target may have exited meanwhile. */
		if (sweep->mode != CORDON_SWEEP_ATTACH ||
		    (!descends_from((u64)task, sweep->pid) &&
		     !label_has(label_at(leader_of(peek(task, real_parent))), sweep->slot)))
			return 0;
		swept.outcome = attach((u64)task, sweep);
	}

	/* A thread in exec copied the label before it grew, and will take over as the leader. */
	if (sweep->mode != CORDON_SWEEP_LIST && (u64)task != leader &&
	    BPF_CORE_READ_BITFIELD_PROBED(task, in_execve) && swept.outcome == CORDON_SWEPT_MEMBER)
		swept.outcome = CORDON_SWEPT_CHANGED;

	swept.pid = peek(task, tgid);
	bpf_seq_write(ctx->meta->seq, &swept, sizeof(swept));
	return 0;
}

/* For the keeper, which runs beside the daemon and so cannot share its sweep. */
SEC("iter/task")
int list_ending(struct bpf_iter__task *ctx)
{
	struct task_struct *task = (void *)ctx->task;
	struct cordon_swept swept = {};

	if (!task || task->exit_state ||
	    !(label_flags(label_at(address_of(task->group_leader))) & CORDON_CELL_ENDING))
		return 0;
	swept.pid = task->tgid;
	bpf_seq_write(ctx->meta->seq, &swept, sizeof(swept));
	return 0;
}

/*
 * Closes the two gaps that a sweep leaves: a child that passed task_alloc before its parent was
 * labelled and is not yet listed, and one that will be an orphan by the time the sweep comes by.
 */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(process_fork, struct task_struct *parent, struct task_struct *child)
{
	u64 address = address_of(child);

	if (address_of(child->group_leader) != address)
		return 0;

	label_copy(address, label_at(address_of(parent->group_leader)), JOIN_ALWAYS);
	/* Only now does it have its pid. */
	if (label_at(address))
		process_introduce(label_at(address), address, address_of(parent));
	if (state.sweep.mode == CORDON_SWEEP_ATTACH &&
	    descends_from(address_of(parent), state.sweep.pid))
		attach(address, &state.sweep);
	return 0;
}
