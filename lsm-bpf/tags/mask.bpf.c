// SPDX-License-Identifier: GPL-2.0
/*
 * Opens that get a stand-in. The hook always fails, so a fault in the module cannot expose the real
 * file.
 */
#include "tags/tag.h"

/* git would store the stand-in, and a later checkout would put that over the real file. */
__noinline int runs_any_git(void)
{
	u64 name = 0;

	bpf_probe_read_kernel_str(&name, sizeof(name),
				  peek(current_task(), mm, exe_file, f_path.dentry, d_name.name));
	return name == cordon_name_start("git") || (u32)name == cordon_name_start("git-");
}

/* Returns CORDON_MASKED if the open will get one. With no cell in @slot, it is for a held file. */
static __always_inline int ask_for_stand_in(struct object *object, u32 slot)
{
	struct event_buffer *buffer = WITH_MODULE ? event_buffer_get() : NULL;
	int cause;

	if (!WITH_MODULE || !buffer)
		return CORDON_BY_RULE;
	event_write(buffer, slot, CORDON_OP_READ, 0, object);
	buffer->record.event.cause = CORDON_MASKED;
	cause = cordon_ask(&buffer->record);
	buffer->resuming = cause == CORDON_WAITING;
	return cause;
}

__noinline int stand_in_request(struct object *object, u32 slot, u32 op)
{
	int cause;

	if (!object)
		return CORDON_NO_MEMORY;
	cause = ask_for_stand_in(object, slot);
	if (cause == CORDON_WAITING)
		return cause;
	cell_refuse(slot, op, cause == CORDON_MASKED ? cause : CORDON_BY_RULE, 0, object);
	return CORDON_BY_RULE;
}

/*
 * A change may stay held for weeks. Meanwhile the user's own programs read the version from before
 * it.
 */
__noinline int former_version_request(u64 vfsmount, u64 dentry)
{
	struct cordon_tag *tag = inode_lookup(&tags, inode_of(dentry));
	struct scratch *scratch;

	if (!tag || !(tag->state & CORDON_TAG_SETTLED) || tag->uid != acting_uid() ||
	    runs_any_git())
		return CORDON_HELD;
	scratch = scratch_get();
	if (scratch_set_path(scratch, vfsmount, dentry))
		return CORDON_HELD;
	return ask_for_stand_in(scratch_object(scratch), 0) == CORDON_WAITING ? CORDON_WAITING :
										CORDON_HELD;
}
