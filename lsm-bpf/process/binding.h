/* SPDX-License-Identifier: GPL-2.0 */
/* Searching the bindings for those that match a task. */
#ifndef CORDON_PROCESS_BINDING_H
#define CORDON_PROCESS_BINDING_H

#include "abi/binding.h"
#include "core/label.h"

/* A task that is to run @program with @cred. */
struct candidate {
	u64 task;
	u64 cred;
	u64 program;
	u32 join_mode;
	u32 is_runtime; /* it is still setting up its cgroup's workload, and so is not that */
	u64 changes_uid;
};

/* Under a process: the user that one of its threads became, and so got a binding's cell. */
HASH_MAP(new_users, u64, u32, 1);

/* The C library has every thread make that call, and aborts unless all of them succeed. */
static __always_inline u32 *user_to_follow(void)
{
	u64 leader = current_leader(), call = system_call_number();

	if (call != __NR_setuid && call != __NR_setreuid && call != __NR_setresuid)
		return NULL;
	return bpf_map_lookup_elem(&new_users, &leader);
}

struct binding_search {
	struct candidate candidate;
	struct cordon_binding_key key; /* with no kind, it stands for a place in the list */
	u32 values_tried;
	u32 cause;
};

/* Returns whether it is over. */
int binding_search_step(struct binding_search *search);

static long binding_search_next(u32 index, struct binding_search *search)
{
	return !!binding_search_step(search);
}

static __always_inline int bindings_search(u32 set, struct candidate candidate)
{
	struct binding_search search = { candidate, { set } };

	if (set & CORDON_MATCH_KINDS)
		bpf_loop(1 << 23, binding_search_next, &search, 0);
	return search.cause;
}

/* Puts a task in the cell of each binding that matches it. */
static __always_inline int bindings_apply(struct candidate candidate)
{
	return bindings_search(*(volatile u32 *)&state.binding_set, candidate);
}

#endif
