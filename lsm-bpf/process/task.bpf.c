// SPDX-License-Identifier: GPL-2.0
/* A label's life: put on by a ticket, inherited by every child, dropped with the task. */
#include <linux/sched.h>

#include "file/edit.h"
#include "file/file.h"
#include "net/namespace.h"
#include "process/binding.h"
#include "process/command.h"
#include "process/program.h"
#include "process/transition.h"

SEC("lsm/task_alloc")
int BPF_PROG(task_alloc, struct task_struct *task, u64 clone_flags)
{
	struct cordon_label *label = current_label();
	int cause;

	if (!label)
		return 0;
	if (clone_flags & CLONE_INTO_CGROUP && refuse(CORDON_OP_CGROUP, CORDON_ALWAYS, 0, NULL))
		return -EPERM;
	if (clone_flags & CLONE_THREAD)
		return 0;

	/* A shell's fork may never execute anything, and its children's parent has to be known. */
	if (!(__sync_fetch_and_or(&label->process.flags, CORDON_PROCESS_KNOWN) &
	      CORDON_PROCESS_KNOWN))
		event_allows(CORDON_OP_FORK, NULL, false);

	/* If this fails half way, the kernel calls task_free. */
	cause = label_copy(address_of(task), label, JOIN_WITHIN_LIMIT);
	if (cause && cause != CORDON_ENDING)
		refuse(CORDON_OP_FORK, cause, 0, NULL);
	if (!cause && label_flags(label) & CORDON_CELL_TRANSITS)
		wrappers_inherit(address_of(task), label);
	return task_error(cause);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(process_exit, struct task_struct *task)
{
	struct cordon_label *label = current_label();

	/* The last two threads can both find that none is left. */
	if (label && !task->signal->live.counter &&
	    !(__sync_fetch_and_or(&label->process.flags, CORDON_PROCESS_EXITED) &
	      CORDON_PROCESS_EXITED))
		event_send_exit(task->signal->group_exit_code);
	return 0;
}

/* task_free comes a grace period late, by when a shell has started many more processes. */
SEC("fentry/release_task")
int BPF_PROG(release_task, struct task_struct *task)
{
	struct cordon_label *label = label_at(address_of(task));
	u32 pid = task->pid;

	if (label) {
		bpf_map_delete_elem(&new_networks, &pid);
		label_uncount(label);
		/* A leader also goes when another thread's exec takes its place. */
		if (label->process.flags & CORDON_PROCESS_LEADS &&
		    label->process.flags & CORDON_PROCESS_EXITED)
			run_end(label);
	}
	return 0;
}

SEC("lsm/task_free")
int BPF_PROG(task_free, struct task_struct *task)
{
	u64 address = address_of(task);

	label_destroy(address);
	reviewer_forget(address);
	bpf_map_delete_elem(&scratch_areas, &address);
	bpf_map_delete_elem(&writers, &address);
	bpf_map_delete_elem(&event_buffers, &address);
	bpf_map_delete_elem(&commands, &address);
	bpf_map_delete_elem(&exempt_tasks, &address);
	bpf_map_delete_elem(&new_users, &address);
	return 0;
}

/* Paths are judged from the root of the namespace, so a chroot's idea of them would mislead. */
static __always_inline bool is_chrooted(void)
{
	struct fs_struct *fs = peek(current_task(), fs);

	return peek(fs, root.dentry) != peek(fs, root.mnt, mnt_root) ||
	       !mount_is_on_top((u64)peek(fs, root.mnt));
}

/* The ancestor of @slot that is @levels above it, or 0. */
__noinline int cell_ancestor(u32 slot, u32 levels)
{
	for (u32 level = 0; level < CORDON_LABEL_CELLS && level < levels; level++)
		slot = cell_at(slot)->parent;
	return slot;
}

/* Entering only ever adds cells, so a ticket that leaks gives its finder nothing. */
__noinline int enter(u32 slot, u64 ticket)
{
	bool was_in_transit = label_flags(current_label()) & CORDON_CELL_TRANSITS;

	if (!ticket || cell_at(slot)->ticket != ticket)
		return CORDON_ENDING;
	if (is_chrooted())
		return CORDON_DETACHED;

	for (int levels = CORDON_LABEL_CELLS - 1; levels >= 0; levels--) {
		u32 ancestor = cell_ancestor(slot, levels);
		int cause = !ancestor ? 0 :
			    cell_at(ancestor)->flags & CORDON_CELL_BROKERED ?
					CORDON_ENDING :
					label_add(current_leader(), ancestor, JOIN_WITHIN_LIMIT);

		if (cause)
			return cause;
	}
	if (!was_in_transit)
		wrappers_note(current_label());
	/* The slot may have been given to another cell before the label held it. */
	return cell_at(slot)->ticket == ticket ? CORDON_ALLOWED : CORDON_ENDING;
}

/*
 * Ends a cell for a launcher that cannot reach the daemon. A process in the cell cannot do this,
 * and a binding's cell cannot be ended.
 */
__noinline int end(u32 slot, u64 ticket)
{
	struct cordon_cell *cell = cell_at(slot);

	if (!cell || !ticket || cell->ticket != ticket || cell->flags & CORDON_CELL_BOUND ||
	    label_has(current_label(), slot))
		return false;
	__sync_fetch_and_or(&cell->flags, CORDON_CELL_ENDING);
	return true;
}

SEC("lsm/task_prctl")
int BPF_PROG(task_prctl, int option, unsigned long slot, unsigned long ticket, unsigned long third,
	     unsigned long fourth)
{
	if (option == CORDON_PR_REVIEW)
		return (reviewer_command(slot, ticket, third, fourth) & 0x7ff) - CORDON_REPLY;
	if (option == CORDON_PR_PROBE) {
		struct cordon_label *label = current_label();

		return label && label->cells[0] && (!slot || is_in_enforcing_cell()) ? -EISCONN :
										       -ENOTCONN;
	}
	if (option == CORDON_PR_END)
		return end(slot & CORDON_SLOT_MASK, ticket) ? -EISCONN : -ESRCH;
	if (option == CORDON_PR_WATCH)
		return watch_request(slot & CORDON_SLOT_MASK, ticket, third) ? -EISCONN : -ESRCH;
	if (option == CORDON_PR_WRITERS)
		return probe_writers(slot) ? -EISCONN : -ENOTCONN;
	if (option != CORDON_PR_ENTER)
		return 0;

	switch (enter(slot & CORDON_SLOT_MASK, ticket)) {
	case CORDON_ALLOWED:
		return -EISCONN;
	case CORDON_ENDING:
		return -ESRCH;
	case CORDON_DETACHED:
		return -EXDEV;
	case CORDON_PROCESS_LIMIT:
		return -EAGAIN;
	case CORDON_FROZEN:
		return -EBUSY;
	case CORDON_LABEL_FULL:
		return -E2BIG;
	default:
		return -ENOMEM;
	}
}
