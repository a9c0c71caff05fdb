// SPDX-License-Identifier: GPL-2.0
/*
 * The entries under "after". Their rules are parts of a cell's automaton from the start, so a
 * trigger fires by setting one bit, before its access returns and with no help from the daemon.
 */
#include "judge/judge.h"

__noinline int narrow_in_place(u32 *verdict, u32 part)
{
	if (verdict)
		*verdict = verdict_narrow(*verdict, part);
	return 0;
}

/* Returns the part's verdict, and adds its states to access->position. Calls nest only 8 deep. */
static __always_inline u32 part_match(struct access *access, u32 slot, u32 part)
{
	access->part_verdict = CORDON_ALL_RIGHTS;
	for (int folding = 0; folding < 2 && (!folding || access->object.folded_from); folding++) {
		narrow_in_place(
			&access->part_verdict,
			matcher_run(&access->matcher, &access->object,
				    part_entry(cell_at(slot)->entries >> 32 * folding, part),
				    access->object.pid_start &&
					    label_has(&access->object.peer, slot),
				    folding));
		match_byte(&access->matcher, '/');
		access->position.further_beneath += access->matcher.state;
	}
	return access->part_verdict;
}

__noinline int part_run(struct access *access, u32 slot, u32 part)
{
	return access ? (int)part_match(access, slot, part) : 0;
}

__noinline int access_tighten(struct access *access, u32 slot)
{
	if (!access)
		return 0;
	access->position.fired = fired_triggers(slot);
	for (u32 i = 0; i < CORDON_MAX_TRIGGERS; i++) {
		if (*(volatile u8 *)&access->position.fired >> i & 1)
			narrow_in_place(&access->position.verdict,
					part_match(access, slot, CORDON_PART_THEN + i));
	}
	if (access->position.fired != cell_at(slot)->triggers)
		access->position.file_triggers |=
			~part_match(access, slot, CORDON_PART_FILE_TRIGGERS);
	return 0;
}

/* For the cell at @place of the label, after access_locate(). */
__noinline int triggers_foresee(struct access *access, u32 place, u32 slot, u32 op)
{
	struct consequence *consequence;
	u64 at = place;

	barrier_var(at);
	if (!access || at >= CORDON_LABEL_CELLS)
		return 0;
	if (!access->has_consequences)
		__builtin_memset(access->consequences, 0, sizeof(access->consequences));
	access->has_consequences = true;
	consequence = &access->consequences[at];
	if (access->object.dentry) {
		consequence->fires = access->position.file_triggers;
		return 0;
	}
	if (op == CORDON_OP_CONNECT)
		consequence->fires = ~part_run(access, slot, CORDON_PART_OTHER_TRIGGERS);
	for (u32 i = 0; i < CORDON_MAX_TRIGGERS; i++) {
		if ((cell_at(slot)->triggers & ~access->position.fired) >> i & 1)
			consequence->cuts |=
				(~part_run(access, slot, CORDON_PART_THEN + i) >> (op & 7) & 1)
				<< i;
	}
	return 0;
}

__noinline int triggers_fire(struct object *object, u32 slot, u32 triggers, u32 op)
{
	struct event_buffer *buffer;

	triggers &= cell_at(slot)->triggers;
	if (!triggers || cell_at(slot)->flags & CORDON_CELL_OPEN)
		return 0;
	triggers &= ~__sync_fetch_and_or(&latch_of(cell_at(slot)->latch)->fired, triggers);
	if (!triggers)
		return 0;
	buffer = event_buffer_get();
	event_write(buffer, slot, CORDON_OP_TIGHTEN, op << CORDON_MAX_TRIGGERS | triggers, object);
	return event_send(buffer, CORDON_VERDICT_ALLOW, CORDON_VERDICT_ALLOW);
}
