/* SPDX-License-Identifier: GPL-2.0 */
/* Writing events, and getting them into the ring. */
#ifndef CORDON_CORE_EVENT_H
#define CORDON_CORE_EVENT_H

#include "core/scratch.h"

/* Where a thread writes its events. The path of its program stays from one to the next. */
struct event_buffer {
	u64 exec_id; /* plus one, of the exec that the path belongs to */
	u64 mount;
	u64 cursor; /* a dentry, or an element of argv */
	u32 start;
	u32 resuming; /* its call was started again after a question */
	u64 awaited;  /* the file, as it then was, whose check it last waited for */
	u64 waits;
	u64 former_thread; /* its identity before the exec that it is about to finish, or 0 */
	struct deferred {
		bool question;
		bool audit;
		u8 refusal;
		u64 expires;
	} deferred; /* see judge/defer.bpf.c */
	struct {
		u64 from;
		u64 to;
		u32 outside_length;
	} edit; /* see file/edit_watch.bpf.c */
	struct cordon_record record;
	u8 slack[2 * (NAME_MAX + 1)];
};

HASH_MAP(event_buffers, u64, struct event_buffer, 1);

static __always_inline struct event_buffer *event_buffer_get(void)
{
	return thread_entry_get(&event_buffers);
}

/* Identifies the calling thread. The address of its task would soon be reused. */
static __always_inline u64 thread_identity(void)
{
	struct task_struct *task = current_task();

	return load(task, start_time) << 22 | load(task, pid);
}

/* Set by the loader, in programs that may not call the module although it is there. */
const volatile bool defers_to_module;
/* Set by the loader. It takes the module, and a kernel that lets it queue task work. */
const volatile bool calls_can_wait;

void cordon_restart(void) __weak __ksym;
int cordon_ask(const struct cordon_record *record) __weak __ksym;
void cordon_audit(const struct cordon_record *record) __weak __ksym;

/* @slot is that of the cell which refuses, or 0. */
int event_write(struct event_buffer *buffer, u32 slot, u32 op, u64 number, struct object *object);
int event_add_path(struct event_buffer *buffer, u64 vfsmount, u64 dentry);
int event_add_cwd(struct event_buffer *buffer);
int innermost_slot(const struct cordon_label *label);
/* Whether the ring has room for an event of any size from the caller. */
int event_has_room(void);
/* Returns whether it worked. If not, as with no @buffer, it is counted as lost. */
int event_send(struct event_buffer *buffer, enum cordon_verdict verdict,
	       enum cordon_verdict if_lost);
int event_send_exit(u32 status);
int event_wake_daemon(u32 slot);

static __always_inline void event_lose(u32 slot, u64 verdict)
{
	barrier_var(verdict);
	if (verdict < CORDON_VERDICTS)
		__sync_fetch_and_add(&cell_at(slot)->lost[verdict], 1);
}

/* These record what the rules allow. They return false if it must be refused for want of that. */
static __always_inline bool event_send_allowed(struct event_buffer *buffer, bool strict)
{
	return event_send(buffer, CORDON_VERDICT_ALLOW,
			  strict ? CORDON_VERDICT_DENY : CORDON_VERDICT_ALLOW) ||
	       !strict;
}

static __always_inline bool event_allows(u32 op, struct object *object, bool strict)
{
	struct event_buffer *buffer = event_buffer_get();

	event_write(buffer, 0, op, 0, object);
	return event_send_allowed(buffer, strict);
}

/* Records an exec. The caller must have the memory of @bprm already. */
int event_allows_exec(u64 bprm, bool strict);

#endif
