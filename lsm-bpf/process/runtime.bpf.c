// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime goes on working in a cgroup before it executes the workload, and must not be confined
 * until then. It is known by its name. That is safe, because it only puts off a label, and the
 * exec that starts a workload is never one of those that are let by.
 */
#include "process/cgroup.h"

#define RUNTIME_NAME_WORDS 3

union runtime_name {
	char text[RUNTIME_NAME_WORDS * sizeof(u64)];
	u64 words[RUNTIME_NAME_WORDS];
};

/* runc and crun may run from a copy in memory, whose name is longer than what is compared. */
static const struct {
	union runtime_name name;
	enum runtime runtime;
} runtimes[] = {
	{ { "runc" }, RUNTIME_RUNC },	    { { "memfd:runc_cloned:/proc" }, RUNTIME_RUNC },
	{ { "crun" }, RUNTIME_CRUN },	    { { "memfd:crun_cloned:/proc" }, RUNTIME_CRUN },
	{ { "systemd" }, RUNTIME_SYSTEMD }, { { "systemd-executor" }, RUNTIME_EXECUTOR },
};

__noinline int runtime_of(u64 file)
{
	union runtime_name name = {};

	bpf_probe_read_kernel_str(&name, sizeof(name),
				  peek((struct file *)file, f_path.dentry, d_name.name));
#pragma unroll
	for (unsigned int i = 0; i < sizeof(runtimes) / sizeof(*runtimes); i++) {
		const u64 *known = runtimes[i].name.words;

		if (name.words[0] == known[0] && name.words[1] == known[1] &&
		    name.words[2] == known[2])
			return runtimes[i].runtime;
	}
	return RUNTIME_NONE;
}

__noinline int runs_a_runtime(void)
{
	return runtime_of((u64)peek(current_task(), mm, exe_file));
}

/* A service's own program may have that name too, but it does not lie beside systemd. */
static __always_inline bool lies_beside_caller(u64 file)
{
	return peek((struct file *)file, f_path.dentry, d_parent) ==
	       peek(current_task(), mm, exe_file, f_path.dentry, d_parent);
}

/* Such a stage is put in the cgroup from outside, before any of a container's files are seen. */
__noinline int continues_runtime(u64 file)
{
	struct task_struct *task = current_task(), *parent = peek(task, real_parent);
	int next = runtime_of(file);

	if ((next != RUNTIME_RUNC && next != RUNTIME_EXECUTOR) ||
	    runs_a_runtime() != (next == RUNTIME_RUNC ? RUNTIME_RUNC : RUNTIME_SYSTEMD) ||
	    (next == RUNTIME_EXECUTOR && !lies_beside_caller(file)))
		return false;
	return peek(task, nsproxy, mnt_ns) == peek(parent, nsproxy, mnt_ns) &&
	       cgroup_of((u64)task) != cgroup_of((u64)parent);
}
