// SPDX-License-Identifier: GPL-2.0
/* Refusing in the name of a cell, which may only pretend to, and recording that. */
#include "core/report.h"

/* Limits hold in a dry run too. A fork that is reported has failed already, on one of those. */
static __always_inline bool only_pretends(u32 flags, u32 op, int cause)
{
	return (flags & CORDON_CELL_DRY_RUN && op != CORDON_OP_FORK && cause != CORDON_GATE_BUSY) ||
	       (flags & CORDON_CELL_LEARNING && cause == CORDON_ASKED);
}

__noinline int cell_refuse(u32 slot, u32 op, int cause, u64 number, struct object *object)
{
	enum cordon_verdict verdict;
	struct event_buffer *buffer;
	u32 flags, audit;

	flags = cell_at(slot)->flags;
	if (flags & CORDON_CELL_OPEN)
		return CORDON_ALLOWED;
	verdict = only_pretends(flags, op, cause) ? CORDON_VERDICT_WOULD_DENY : CORDON_VERDICT_DENY;
	audit = op == REPORT_NOTHING ? 0 : label_flags(current_label());
	if (op == REPORT_NOTHING ||
	    (op & REPORT_QUIETLY && !(audit & CORDON_CELL_VERBOSE) && cause != CORDON_MASKED))
		return verdict == CORDON_VERDICT_DENY ? cause : CORDON_ALLOWED;

	buffer = event_buffer_get();
	event_write(buffer, slot, op & ~REPORT_QUIETLY, number, object);
	event_add_cwd(buffer);
	if (buffer) {
		buffer->record.event.cause = cause;
		buffer->record.event.verdict = verdict;
		buffer->record.event.flags |= op & REPORT_QUIETLY ? CORDON_EVENT_QUIET : 0;
		if (WITH_MODULE && state.linux_audit)
			cordon_audit(&buffer->record);
		buffer->deferred.audit = defers_to_module && state.linux_audit;
	}
	if (!(audit & CORDON_CELL_STRICT))
		event_send(buffer, verdict, verdict);
	else if (!event_send(buffer, verdict, CORDON_VERDICT_DENY))
		return cause;
	return verdict == CORDON_VERDICT_DENY ? cause : CORDON_ALLOWED;
}

/* Runs share their cell, but are strangers to each other. */
static __always_inline bool shares_cell(const struct cordon_label *label,
					const struct cordon_label *other, u32 slot)
{
	return label_has(other, slot) && (!(cell_at(slot)->flags & CORDON_CELL_OF_PROGRAM) ||
					  (other && other->run == label->run));
}

__noinline int refuse_outsider(const struct cordon_label *other, u32 op, int cause, u64 number,
			       struct object *object)
{
	struct cordon_label *label = current_label();

	if (!label)
		return CORDON_ALLOWED;
	for_each_cell(i, slot, label) {
		if (!shares_cell(label, other, slot) &&
		    cell_refuse(slot, op, cause, number, object))
			return cause;
	}
	return CORDON_ALLOWED;
}

__noinline int is_outsider(const struct cordon_label *other)
{
	struct cordon_label *label = current_label();

	if (!label)
		return false;
	for_each_cell(i, slot, label) {
		if (!(cell_at(slot)->flags & CORDON_CELL_OPEN) && !shares_cell(label, other, slot))
			return true;
	}
	return false;
}

__noinline int report_allowed(struct object *object, u32 op)
{
	u32 flags = label_flags(current_label());
	bool strict = flags & CORDON_CELL_STRICT;

	if (!object)
		return CORDON_NO_MEMORY;
	if (!(flags & CORDON_CELL_VERBOSE) &&
	    (op != CORDON_OP_CONNECT || *object_text(object, object->start) == CORDON_KEY_UDP))
		return CORDON_ALLOWED;

	if (op != CORDON_OP_EXEC)
		return event_allows(op, object, strict) ? CORDON_ALLOWED : CORDON_UNRECORDED;

	/* An exec is recorded once it has happened. This is the last chance to refuse it. */
	if (!strict || event_has_room())
		return CORDON_ALLOWED;
	event_lose(innermost_slot(current_label()), CORDON_VERDICT_DENY);
	return CORDON_UNRECORDED;
}
