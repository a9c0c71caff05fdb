// SPDX-License-Identifier: GPL-2.0
/* Filling in events, and sharing the ring fairly between cells. */
#include "core/event.h"

#define PATH_MASK (CORDON_PATH_MAX - 1)
/* The last third of the text, where a path is built backwards. */
#define WORKBENCH (2 * CORDON_PATH_MAX)

#define KEPT_FOR_DENIALS (CORDON_RING_BYTES / 4)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, CORDON_RING_BYTES);
} events SEC(".maps");

/* See CORDON_OP_EMPTY. The daemon also looks from time to time, so this may be lost. */
__noinline int event_wake_daemon(u32 slot)
{
	struct cordon_event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);

	if (event) {
		event->number = slot;
		event->op = CORDON_OP_EMPTY;
		bpf_ringbuf_submit(event, 0);
	}
	return 0;
}

/* No verdict rests on this path, so one climb will do. One that is too long is left empty. */
static long path_step(u32 index, struct event_buffer **context)
{
	struct event_buffer *buffer = *context;
	struct dentry *dentry = (void *)buffer->cursor, *parent;
	struct mount *mount = (void *)buffer->mount;

	if (dentry == load(mount, mnt.mnt_root)) {
		buffer->cursor = (u64)load(mount, mnt_mountpoint);
		buffer->mount = (u64)load(mount, mnt_parent);
		return buffer->mount == (u64)mount;
	}
	if (path_prepend((u8 *)&buffer->record.text[WORKBENCH], &buffer->start, dentry)) {
		buffer->start = CORDON_PATH_MAX;
		return 1;
	}
	parent = load(dentry, d_parent);
	buffer->cursor = (u64)parent;
	return parent == dentry;
}

/* Writes it at @offset of the text, and returns its length. */
static __always_inline u32 write_path_at(struct event_buffer *buffer, u64 offset, u64 vfsmount,
					 u64 dentry)
{
	struct event_buffer *context = buffer;
	u32 length;

	buffer->mount = (u64)outer(vfsmount, struct mount, mnt);
	buffer->cursor = dentry;
	buffer->start = CORDON_PATH_MAX;
	if (dentry)
		bpf_loop(2 * CORDON_PATH_MAX, path_step, &context, 0);

	length = (CORDON_PATH_MAX - buffer->start) & PATH_MASK;
	bpf_probe_read_kernel(&buffer->record.text[offset], length,
			      &buffer->record.text[WORKBENCH + (buffer->start & PATH_MASK)]);
	return length;
}

static __always_inline u32 write_path(struct event_buffer *buffer, u64 offset, struct path *path)
{
	return write_path_at(buffer, offset, (u64)peek(path, mnt), (u64)peek(path, dentry));
}

static __always_inline void write_program(struct event_buffer *buffer, struct task_struct *task)
{
	u64 exec_id = load(task, self_exec_id) + 1;
	struct file *program = buffer->exec_id == exec_id ? NULL : peek(task, mm, exe_file);

	if (!program)
		return;
	buffer->exec_id = exec_id;
	buffer->record.event.exe_length =
		write_path(buffer, 0, inner(program, struct file, f_path));
}

/* For an event that has no object yet. Returns whether the path could be spelled out. */
__noinline int event_add_path(struct event_buffer *buffer, u64 vfsmount, u64 dentry)
{
	struct cordon_event *event;

	if (!buffer)
		return false;
	event = &buffer->record.event;
	event->object_length =
		write_path_at(buffer, event->exe_length & PATH_MASK, vfsmount, dentry);
	event->size += event->object_length;
	return event->object_length;
}

/* Last of all. An event that has little room left goes without. */
__noinline int event_add_cwd(struct event_buffer *buffer)
{
	struct path *cwd = inner(peek(current_task(), fs), struct fs_struct, pwd);
	u64 offset = buffer ? buffer->record.event.size - sizeof(struct cordon_event) : 0;

	barrier_var(offset);
	if (!buffer || offset > WORKBENCH)
		return 0;
	buffer->record.event.cwd_length = write_path(buffer, offset, cwd);
	/* The root has no name to climb through. */
	if (!buffer->record.event.cwd_length && peek(cwd, dentry) == peek(cwd, mnt, mnt_root)) {
		buffer->record.text[offset] = '/';
		buffer->record.event.cwd_length = 1;
	}
	buffer->record.event.size += buffer->record.event.cwd_length;
	return 0;
}

/* Returns its size, or 0 if there is no room for more. */
static __always_inline long copy_argument(struct event_buffer *buffer, u64 argument)
{
	struct cordon_event *event = &buffer->record.event;
	u64 room = (PATH_MASK - event->argv_length) & PATH_MASK;
	u64 offset = event->exe_length + event->object_length + event->argv_length;
	long size;

	barrier_var(offset);
	size = offset > WORKBENCH ? 0 :
				    read_user_string(&buffer->record.text[offset], room, argument);
	if (size > 0)
		event->argv_length += size;
	if (size > 0 && size < room)
		return size;
	event->flags |= CORDON_EVENT_ARGV_CUT;
	return 0;
}

static long copy_asked_argument(u32 index, struct event_buffer **context)
{
	u64 argument = 0;

	bpf_probe_read_user(&argument, sizeof(argument), (u64 *)(*context)->cursor + index);
	return !argument || !copy_argument(*context, argument);
}

static long copy_own_argument(u32 index, struct event_buffer **context)
{
	long size = copy_argument(*context, (*context)->cursor);

	(*context)->cursor += size;
	return size ? 0 : 1;
}

/* Of a refused exec there is only what the caller asked for, in memory that it can still change. */
static __always_inline void write_asked_arguments(struct event_buffer *buffer)
{
	struct event_buffer *context = buffer;

	buffer->cursor = argv_of_system_call();
	bpf_loop(CORDON_PATH_MAX, copy_asked_argument, &context, 0);
}

static __always_inline void write_heading(struct cordon_event *event, u32 slot, u32 op, u64 number)
{
	struct task_struct *task = current_task();

	event->time = bpf_ktime_get_boot_ns();
	event->thread = thread_identity();
	mark_take(&event->label);
	event->cell = slot ? cell_at(slot)->id : 0;
	event->number = number;
	event->pid = load(task, tgid);
	event->uid = current_uid();
	event->op = op;
	event->cause = CORDON_ALLOWED;
	event->flags = 0;
	event->object_length = 0;
	event->argv_length = 0;
	event->cwd_length = 0;
}

__noinline int event_write(struct event_buffer *buffer, u32 slot, u32 op, u64 number,
			   struct object *object)
{
	struct cordon_event *event;

	if (!buffer)
		return 0;
	event = &buffer->record.event;
	write_heading(event, slot, op, number);
	write_program(buffer, current_task());
	if (object) {
		u32 length = object_length(object);

		event->object_length = length;
		bpf_probe_read_kernel(&buffer->record.text[event->exe_length & PATH_MASK], length,
				      object_text(object, object->start));
	}
	if (op == CORDON_OP_EXEC && slot)
		write_asked_arguments(buffer);
	event->size =
		sizeof(*event) + event->exe_length + event->object_length + event->argv_length;
	return 0;
}

__noinline int event_allows_exec(u64 address, bool strict)
{
	struct event_buffer *buffer = event_buffer_get(), *context = buffer;
	struct linux_binprm *bprm = (void *)address;

	event_write(buffer, 0, CORDON_OP_EXEC, 0, NULL);
	if (buffer) {
		buffer->cursor = peek(bprm, p);
		bpf_loop(peek(bprm, argc), copy_own_argument, &context, 0);
		buffer->record.event.size += buffer->record.event.argv_length;
	}
	event_add_cwd(buffer);
	return event_send_allowed(buffer, strict);
}

/* The last cell that the caller was started in, or else its last binding's. */
__noinline int innermost_slot(const struct cordon_label *label)
{
	u32 last = 0, started = 0;

	if (!label)
		return 0;
	for_each_cell(i, slot, label) {
		last = slot;
		if (!(cell_at(slot)->flags & CORDON_CELL_BOUND))
			started = slot;
	}
	/* Or the compiler would know its bounds, and drop the masks that the verifier needs. */
	last = started ?: last;
	barrier_var(last);
	return last;
}

/*
 * A tree of cells may take up as much of the ring as is still free, and a cell within it half of
 * that. So however many are noisy, room is left for one that is not.
 */
__noinline int cells_have_room(u32 slot, u32 size, u32 flags, enum cordon_verdict verdict)
{
	u32 free = CORDON_RING_BYTES - bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA);
	u64 share = cordon_share_of(verdict);
	struct cordon_label *label = current_label();
	struct cordon_cell *outermost, *innermost;

	barrier_var(share);
	if (!label || share >= CORDON_SHARES)
		return false;
	if (state.stalled && flags & CORDON_CELL_STRICT)
		return false;
	if (share == CORDON_SHARE_ALLOWED)
		free -= free < KEPT_FOR_DENIALS ? free : KEPT_FOR_DENIALS;
	outermost = cell_at(label->cells[0]);
	innermost = cell_at(slot);
	return !((outermost->flags | innermost->flags) & cordon_muted_flag(share)) &&
	       outermost->backlog[share] + size <= free &&
	       (innermost == outermost || innermost->backlog[share] + size <= free / 2);
}

__noinline int event_has_room(void)
{
	struct cordon_label *label = current_label();

	return cells_have_room(innermost_slot(label), sizeof(struct cordon_record),
			       label_flags(label), CORDON_VERDICT_ALLOW);
}

static __always_inline void add_backlog(struct cordon_cell *outermost,
					struct cordon_cell *innermost, enum cordon_verdict verdict,
					int bytes)
{
	u64 share = cordon_share_of(verdict);

	barrier_var(share);
	share &= CORDON_SHARES - 1;
	__sync_fetch_and_add(&outermost->backlog[share], bytes);
	if (innermost != outermost)
		__sync_fetch_and_add(&innermost->backlog[share], bytes);
}

/* @event may be NULL, and is otherwise the start of @room bytes. */
static __always_inline bool send(struct cordon_event *event, u64 room, enum cordon_verdict verdict,
				 enum cordon_verdict if_lost)
{
	struct cordon_label *label = current_label();
	u64 size = event ? event->size : 0;
	struct cordon_cell *outermost, *innermost;
	u32 slot = innermost_slot(label);

	if (!label)
		return false;
	outermost = cell_at(label->cells[0]);
	innermost = cell_at(slot);
	if (event && cells_have_room(slot, size, label_flags(label), verdict)) {
		event->verdict = verdict;
		event->innermost = slot;
		/* First, or the daemon could take away what has not been added. */
		add_backlog(outermost, innermost, verdict, size);
		barrier_var(size);
		if (size <= room && !bpf_ringbuf_output(&events, event, size, 0))
			return true;
		add_backlog(outermost, innermost, verdict, -size);
	}
	event_lose(slot, if_lost);
	return false;
}

__noinline int event_send(struct event_buffer *buffer, enum cordon_verdict verdict,
			  enum cordon_verdict if_lost)
{
	return send(buffer ? &buffer->record.event : NULL, sizeof(buffer->record), verdict,
		    if_lost);
}

/* From the stack: most programs have no buffer by now, and making one would cost far more. */
__noinline int event_send_exit(u32 status)
{
	struct {
		struct cordon_event event;
		char name[16];
	} record = {};
	long size = bpf_probe_read_kernel_str(record.name, sizeof(record.name),
					      inner(current_leader(), struct task_struct, comm));

	write_heading(&record.event, 0, CORDON_OP_EXIT, status);
	record.event.object_length = size > 0 ? size - 1 : 0;
	record.event.size = sizeof(record.event) + record.event.object_length;
	return send(&record.event, sizeof(record), CORDON_VERDICT_ALLOW, CORDON_VERDICT_ALLOW);
}
