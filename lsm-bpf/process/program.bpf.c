// SPDX-License-Identifier: GPL-2.0
#include "process/program.h"

HASH_MAP(programs, u64, struct cordon_programs, CORDON_MAX_CELLS);

static __always_inline struct path *working_directory(void)
{
	return inner(peek(current_task(), fs), struct fs_struct, pwd);
}

/* Keeps in scratch->programs the entries that the object matches. */
__noinline int entries_sift(struct scratch *scratch, u32 slot)
{
	for (u32 i = 0; scratch && i < CORDON_PARTS - CORDON_PART_PROGRAMS; i++) {
		if (scratch->programs >> i * CORDON_RIGHTS & CORDON_ALL_RIGHTS)
			scratch->programs &=
				~((matcher_run(&scratch->access.matcher, &scratch->access.object,
					       part_entry(cell_at(slot)->entries,
							  CORDON_PART_PROGRAMS + i),
					       false, false) &
				   CORDON_ALL_RIGHTS)
				  << i * CORDON_RIGHTS);
	}
	return 0;
}

/* A program that starts within another can only narrow that one's directory. */
__noinline int run_begin(struct scratch *scratch, struct cordon_label *label)
{
	u64 dentry = (u64)peek(working_directory(), dentry);
	struct owner_search *search;

	if (!scratch || !label)
		return CORDON_NO_MEMORY;
	search = &scratch->access.owner_search;
	if (label->run) {
		if (!directory_is_within(search, dentry, &label->program_dir))
			dentry = 0;
	} else {
		label->run = __sync_fetch_and_add(&state.last_run, 1) + 1;
		__sync_fetch_and_or(&label->process.flags, CORDON_PROCESS_LEADS);
		if (bpf_map_update_elem(&runs, &(u64){ label->run }, state.zeros, BPF_ANY))
			return CORDON_NO_MEMORY;
	}
	inode_find_key(&label->program_dir, inode_of(dentry));
	return CORDON_ALLOWED;
}

/* The object is the working directory. */
__noinline int program_enter(struct scratch *scratch, const struct cordon_program *program,
			     u32 entry)
{
	struct event_buffer *buffer;
	u32 slot;
	int cause;

	if (!program || !program->target)
		return CORDON_ENDING;
	slot = program->slot & CORDON_SLOT_MASK;
	cause = run_begin(scratch, current_label()) ?:
			label_add(current_leader(), slot, JOIN_WITHIN_LIMIT);
	/* Checked afterwards, since until then the slot could be given to another cell. */
	if (cause || cell_at(slot)->id != program->target)
		return cause ?: CORDON_ENDING;
	buffer = event_buffer_get();
	event_write(buffer, slot, CORDON_OP_PROGRAM, entry, scratch_object(scratch));
	event_send_allowed(buffer, false);
	return CORDON_ALLOWED;
}

/* The entries that @program makes idle, if the caller is in its cell. */
__noinline int entries_settled_by(const struct cordon_program *program)
{
	if (!program || !program->target || cell_at(program->slot)->id != program->target ||
	    !label_has(current_label(), program->slot))
		return 0;
	return (int)program->alike;
}

/* Of the entries that name one profile, the last that matches applies, once in an ancestry. */
__noinline int entries_apply(struct scratch *scratch, u32 slot)
{
	u64 id = cell_at(slot)->id;
	struct cordon_programs *all = bpf_map_lookup_elem(&programs, &id);

	if (!scratch || !all)
		return CORDON_ENDING;
	for (int i = 0; i < CORDON_MAX_PROGRAMS; i++)
		scratch->programs &= ~entries_settled_by(&all->entries[i]);
	for (int i = CORDON_MAX_PROGRAMS - 1; i >= 0; i--) {
		int cause;

		if (!(scratch->programs >> i & 1))
			continue;
		cause = program_enter(scratch, &all->entries[i], i);
		if (cause)
			return cause;
		scratch->programs &= ~all->entries[i].alike;
	}
	return CORDON_ALLOWED;
}

static __always_inline int cell_apply_programs(struct scratch *scratch, u32 slot, u64 dentry)
{
	struct object *object = &scratch->access.object;
	struct path *directory = working_directory();
	int cause;

	object_clear(object);
	cause = object_prepend(object, CORDON_KEY_COMMAND,
			       (u64)peek((struct dentry *)dentry, d_name.name),
			       peek((struct dentry *)dentry, d_name.len));
	if (cause)
		return cell_refuse(slot, CORDON_OP_EXEC, cause, 0, NULL);
	scratch->programs = ~0U;
	entries_sift(scratch, slot);
	if (!scratch->programs)
		return CORDON_ALLOWED;

	cause = file_name(scratch, (u64)peek(directory, mnt), (u64)peek(directory, dentry), 0,
			  CORDON_OP_EXEC);
	if (cause)
		return cause;
	entries_sift(scratch, slot);
	cause = scratch->programs ? entries_apply(scratch, slot) : CORDON_ALLOWED;
	return cause ? cell_refuse(slot, CORDON_OP_EXEC, cause, 0, object) : CORDON_ALLOWED;
}

__noinline int programs_apply(u64 dentry)
{
	struct cordon_label *label = current_label();
	struct scratch *scratch = scratch_get();

	if (!label || !scratch)
		return refuse(CORDON_OP_EXEC, CORDON_NO_MEMORY, 0, NULL);
	for_each_cell(i, slot, label) {
		int cause = cell_at(slot)->flags & CORDON_CELL_PROGRAMS ?
				    cell_apply_programs(scratch, slot, dentry) :
				    CORDON_ALLOWED;

		if (cause)
			return cause;
	}
	return CORDON_ALLOWED;
}

/* What it has left behind loses its directory at once, and the daemon kills it. */
__noinline int run_end(const struct cordon_label *label)
{
	if (!label)
		return 0;
	bpf_map_delete_elem(&runs, &(u64){ label->run });
	for_each_cell(i, slot, label) {
		if (cell_at(slot)->flags & CORDON_CELL_OF_PROGRAM && cell_at(slot)->processes)
			event_wake_daemon(slot);
	}
	return 0;
}
