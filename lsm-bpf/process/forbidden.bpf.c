// SPDX-License-Identifier: GPL-2.0
/* What no rule can grant: reaching outside the cell, or into the kernel itself. */
#include "file/file.h"
#include "process/binding.h"
#include "process/namespace.h"

#define PTRACE_MODE_NOAUDIT 0x4
#define CAP_OPT_NOAUDIT	    0x2
#define PFA_NO_NEW_PRIVS    0x1

static __always_inline int judge_target(struct task_struct *target, u32 op)
{
	if (!current_label())
		return 0;
	return task_error(refuse_outsider(label_at(address_of(target->group_leader)), op,
					  CORDON_OUTSIDE, target->tgid, NULL));
}

SEC("lsm/task_kill")
int BPF_PROG(task_kill, struct task_struct *target, void *info, int signal, const struct cred *cred)
{
	/* With credentials it comes from a USB completion, and the current task is a bystander. */
	if (address_of(cred))
		return 0;
	return judge_target(target, signal ? CORDON_OP_SIGNAL : REPORT_NOTHING);
}

SEC("lsm/ptrace_access_check")
int BPF_PROG(ptrace_access_check, struct task_struct *target, unsigned int mode)
{
	return judge_target(target, mode & PTRACE_MODE_NOAUDIT ? REPORT_NOTHING : CORDON_OP_TRACE);
}

/* Here the current task offers itself, and it is the parent that must not reach out. */
SEC("lsm/ptrace_traceme")
int BPF_PROG(ptrace_traceme, struct task_struct *parent)
{
	struct cordon_label *tracer = label_at(address_of(parent->group_leader));
	struct cordon_label *own = current_label();

	if (!tracer)
		return 0;
	for_each_cell(i, slot, tracer) {
		if (!label_has(own, slot) &&
		    cell_refuse(slot, REPORT_NOTHING, CORDON_OUTSIDE, 0, NULL))
			return -EPERM;
	}
	return 0;
}

#define TARGET_HOOK(hook)                                      \
	SEC("lsm/" #hook)                                      \
	int BPF_PROG(hook, struct task_struct *target)         \
	{                                                      \
		return judge_target(target, CORDON_OP_ADJUST); \
	}

TARGET_HOOK(task_setrlimit)
TARGET_HOOK(task_setnice)
TARGET_HOOK(task_setioprio)
TARGET_HOOK(task_setscheduler)
TARGET_HOOK(task_movememory)

#define FORBIDDEN_HOOK(hook, op)                                       \
	SEC("lsm/" #hook)                                              \
	int BPF_PROG(hook)                                             \
	{                                                              \
		if (!current_label() || acting_for_kernel())           \
			return 0;                                      \
		return task_error(refuse(op, CORDON_ALWAYS, 0, NULL)); \
	}

/* Loading a module or a kernel needs a capability that is never listed. */
FORBIDDEN_HOOK(bpf, CORDON_OP_BPF)
FORBIDDEN_HOOK(perf_event_open, CORDON_OP_PERF)
/* Making a key can start an unconfined helper, so a cell has none, and all are outsiders'. */
FORBIDDEN_HOOK(key_alloc, CORDON_OP_KEY)
FORBIDDEN_HOOK(key_permission, REPORT_NOTHING)
FORBIDDEN_HOOK(kernel_module_request, REPORT_NOTHING)
FORBIDDEN_HOOK(uring_override_creds, CORDON_OP_IO_URING)
/* Commands to a driver, which would pass by the hook for ioctls. */
FORBIDDEN_HOOK(uring_cmd, CORDON_OP_IO_URING)

__noinline int judge_capabilities(u64 wanted, u32 op, u64 number)
{
	struct cordon_label *label = current_label();
	u32 judges;

	if (!label)
		return CORDON_ALLOWED;
	/* A container's root has nothing of the host but the user's own files. */
	judges = label_flags(label) & CORDON_CELL_BROKERED;
	for_each_cell(i, slot, label) {
		if ((cell_at(slot)->flags & judges) == judges &&
		    wanted & ~cell_at(slot)->capabilities &&
		    cell_refuse(slot, op, CORDON_PRIVILEGE, number, NULL))
			return CORDON_PRIVILEGE;
	}
	return CORDON_ALLOWED;
}

SEC("lsm/capable")
int BPF_PROG(capable, const struct cred *cred, struct user_namespace *namespace, int capability,
	     unsigned int options)
{
	if (!current_label())
		return 0;
	if (address_of(cred) == (u64)peek(current_task(), cred) && acting_for_kernel())
		return 0;
	if (namespace->level && may_nest())
		return 0;
	/* task_fix_setuid then lets it become that user and no other. */
	if (capability == CAP_SETUID && user_to_follow())
		return 0;
	return task_error(judge_capabilities(
		1ULL << (capability & 63),
		options & CAP_OPT_NOAUDIT ? REPORT_NOTHING : CORDON_OP_CAPABILITY, capability));
}

static __always_inline bool name_is_ring(const unsigned char *name)
{
	char start[8] = {};

	bpf_probe_read_kernel(start, sizeof(start), name);
	return start[0] == '[' && start[1] == 'i' && start[2] == 'o' && start[3] == '_';
}

/* Keeps the promise that has_mounters_credentials() rests on. Programs fall back to plain system
 * calls. */
SEC("lsm/inode_init_security_anon")
int BPF_PROG(inode_init_security_anon, struct inode *inode, const struct qstr *name)
{
	struct task_struct *task = current_task();
	const struct cred *cred;
	u64 within_reach;

	if (!current_label() || !name_is_ring(name->name))
		return 0;

	cred = peek(task, real_cred);
	if (peek(cred, user_ns, level) && may_nest())
		return 0;
	within_reach = capability_set(cred, cap_permitted);
	if (!(peek(task, atomic_flags) & PFA_NO_NEW_PRIVS) &&
	    (!peek(cred, uid.val) || !peek(cred, euid.val) || !peek(cred, suid.val) ||
	     within_reach))
		within_reach = ~0ULL;
	return task_error(judge_capabilities(within_reach, REPORT_NOTHING, 0));
}
