// SPDX-License-Identifier: GPL-2.0
/* Running a file, and mapping one as code. */
#include "file/file.h"
#include "net/namespace.h"
#include "process/binding.h"
#include "process/cgroup.h"
#include "process/command.h"
#include "process/program.h"
#include "process/transition.h"

#define PROT_EXEC 0x4
#define VM_EXEC	  0x4

static __always_inline int hand_over(const struct cordon_label *label, u64 thread)
{
	struct cordon_label *copy =
		label_copy(thread, label, JOIN_ALWAYS) ? NULL : label_at(thread);

	if (!copy)
		return CORDON_NO_MEMORY;
	copy->process = label->process;
	return CORDON_ALLOWED;
}

/* Called for a script, and again for its interpreter. */
SEC("lsm/bprm_check_security")
int BPF_PROG(bprm_check_security, struct linux_binprm *bprm)
{
	struct file *file = bprm->file;
	u64 thread = bpf_get_current_task(), leader = current_leader();
	bool is_runtime = continues_runtime(address_of(file));
	struct cordon_label *label;
	u32 flags;
	int cause;

	cause = bindings_apply((struct candidate){ thread, address_of(bprm->cred), address_of(file),
						   JOIN_WITHIN_LIMIT, is_runtime });
	if (!cause && !is_runtime)
		cause = container_apply(thread, JOIN_WITHIN_LIMIT);
	if (cause)
		return task_error(cause);
	if (file->f_path.dentry)
		cause = judge_with_parent(file->f_path.dentry, file->f_inode, USE_OTHER);
	if (cause)
		return file_error(cause);

	label = label_at(leader);
	if (!label)
		return 0;

	flags = label_flags(label);
	cause = flags & CORDON_CELL_PROGRAMS ? programs_apply(address_of(file->f_path.dentry)) :
					       CORDON_ALLOWED;
	if (cause)
		return task_error(cause);
	/* This thread is about to become the leader, at a point where nothing may fail any more. */
	if (thread != leader && hand_over(label, thread))
		return -ENOMEM;
	if (flags & CORDON_CELL_PROGRAMS)
		flags = label_flags(label);
	cause = flags & CORDON_CELL_TRANSITS ? transitions_prepare(label) : CORDON_ALLOWED;
	if (cause)
		return task_error(cause);
	cause = file_judge(address_of(file->f_path.mnt), address_of(file->f_path.dentry),
			   CORDON_RIGHT(EXEC), CORDON_OP_EXEC);
	if (!cause && flags & CORDON_CELL_COMMANDS)
		cause = command_judge_call(address_of(bprm));
	return file_error(cause);
}

/* If the signal cannot be sent, the program cannot be mapped, which ends it just as surely. */
static __always_inline void stop_exec(struct cordon_label *label)
{
	if (bpf_send_signal(SIGKILL))
		label->cells[0] |= CORDON_SLOT_DOOMED;
}

/*
 * Only here are the arguments out of every other thread's reach. It is too late to refuse, but the
 * program is not even mapped yet.
 */
SEC("lsm/bprm_committed_creds")
int BPF_PROG(bprm_committed_creds, struct linux_binprm *bprm)
{
	u64 thread = bpf_get_current_task();
	struct cordon_label *label = current_label();
	u32 flags;

	bpf_map_delete_elem(&snapshotters, &thread);
	if (!label)
		return 0;
	flags = label_flags(label);
	label->process.login_uid = login_uid_of(current_task());
	label->process.flags |= CORDON_PROCESS_KNOWN;
	bpf_map_delete_elem(&new_users, &thread);
	if ((flags & CORDON_CELL_COMMANDS && command_judge_result(address_of(bprm))) ||
	    (flags & CORDON_CELL_TRANSITS && transitions_make(label)) ||
	    !event_allows_exec(address_of(bprm), flags & CORDON_CELL_STRICT))
		stop_exec(label);
	if (flags & CORDON_CELL_TRANSITS)
		wrappers_note(label);
	network_await(flags);
	if (flags & CORDON_CELL_COMMANDS)
		bpf_map_delete_elem(&commands, &thread);
	/* Most programs never have another event. */
	bpf_map_delete_elem(&event_buffers, &thread);
	return 0;
}

/*
 * Under "cordon run", no_new_privs makes set-id bits mean nothing. Without a launcher the new
 * credentials are already worked out, and a hook cannot take them back, so the exec fails.
 */
SEC("lsm/bprm_creds_from_file")
int BPF_PROG(bprm_creds_from_file, struct linux_binprm *bprm, struct file *file)
{
	const struct cred *old, *new;
	u32 euid;

	if (!current_label())
		return 0;

	old = peek(current_task(), real_cred);
	new = (void *)address_of(bprm->cred);
	euid = peek(new, euid.val);
	/* Root regains its capabilities at every exec; the capable hook keeps them idle. */
	if ((euid == peek(old, euid.val) || euid == peek(old, uid.val)) &&
	    (peek(new, egid.val) == peek(old, egid.val) ||
	     peek(new, egid.val) == peek(old, gid.val)) &&
	    (!euid || !(capability_set(new, cap_permitted) & ~capability_set(old, cap_permitted))))
		return 0;
	return task_error(file_refuse(address_of(file->f_path.mnt), address_of(file->f_path.dentry),
				      CORDON_OP_EXEC, CORDON_PRIVILEGE, 0));
}

SEC("lsm/mmap_file")
int BPF_PROG(mmap_file, struct file *file, unsigned long asked, unsigned long prot)
{
	struct cordon_label *label;

	if (!(prot & PROT_EXEC) || !file || !address_of(file))
		return 0;
	label = current_label();
	if (label && label->cells[0] & CORDON_SLOT_DOOMED)
		return -EACCES;
	return file_error(path_judge(&file->f_path, CORDON_OP_LOAD));
}

SEC("lsm/file_mprotect")
int BPF_PROG(file_mprotect, struct vm_area_struct *vma, unsigned long asked, unsigned long prot)
{
	struct file *file = (void *)address_of(vma->vm_file);
	struct path *path;

	if (!(prot & PROT_EXEC) || vma->vm_flags & VM_EXEC || !file || !current_label())
		return 0;
	path = file_user_path(file);
	return file_error(file_judge((u64)peek(path, mnt), (u64)peek(path, dentry),
				     CORDON_RIGHT(LOAD), CORDON_OP_LOAD));
}
