// SPDX-License-Identifier: GPL-2.0
/*
 * Judging a file that is reached from another mount namespace. Each cell has its own *view* of it:
 *
 *   an ordinary cell   by the path that the caller sees
 *   a cell of the host by a path on the host, and by the denies on each other one
 *   a guarding cell    as an ordinary one, and by CORDON_HOST_PREFIX and each path on the host
 */
#include "file/file.h"

enum pass {
	PASS_BEGIN,
	PASS_LOCAL,
	PASS_TRY, /* whether this path would do for the cells of the host */
	PASS_MAIN,
	PASS_OTHER,
	PASS_GUARD,
	PASS_END,
};

static __always_inline u32 rights_within_reach(u32 verdict)
{
	return verdict_attainable(verdict) | verdict_conditional(verdict);
}

/* Returns whether the access can still be allowed. */
static __always_inline bool add_denies(struct scratch *scratch, struct view *view, u32 verdict,
				       u32 beneath)
{
	view->spared &= verdict | VERDICT_NO_SYMLINK;
	view->spared |= verdict & VERDICT_NO_SYMLINK;
	view->attainable &= rights_within_reach(verdict);
	view->position.further_beneath += beneath;
	return !(scratch->sandbox.rights & ~rights_within_reach(verdict));
}

/* A condition or a question is met only on the main path, and so holds only if that has one too. */
static __always_inline void conclude(struct view *view)
{
	u32 verdict = view->position.verdict;
	u32 denied = CORDON_ALL_RIGHTS & (~view->attainable | (verdict & ~view->spared));

	if (denied & (verdict_conditional(verdict) | CORDON_RIGHT(READ)))
		verdict &= ~VERDICT_CONDITION_BITS;
	view->position.verdict = (verdict & ~(denied | denied << VERDICT_ASK_SHIFT)) |
				 (view->spared & VERDICT_NO_SYMLINK);
}

static __always_inline void locate(struct scratch *scratch, struct view *view, u32 slot)
{
	u32 further = view->position.further_beneath, triggers = view->position.file_triggers;

	view->cause = scratch->sandbox.cause;
	if (view->cause == CORDON_SANDBOXES_OWN)
		view->position.verdict = cell_at(slot)->sandbox_rights;
	if (view->cause)
		return;
	view->cause = access_locate(&scratch->access, slot);
	view->position = scratch->access.position;
	view->position.further_beneath += further;
	view->position.file_triggers |= triggers;
}

/* Shows one cell the object, or sandbox.cause if there is none. Returns whether it has no
 * objection. */
static __always_inline bool view_update(struct scratch *scratch, struct view *view, u32 slot,
					enum pass pass)
{
	struct access *access = &scratch->access;
	u32 flags = cell_at(slot)->flags, verdict;

	if (pass == PASS_BEGIN)
		*view = (struct view){ slot, .spared = CORDON_ALL_RIGHTS,
				       .attainable = CORDON_ALL_RIGHTS };
	else if (pass == PASS_END)
		conclude(view);
	else if (pass == (flags & CORDON_CELL_OF_HOST ? PASS_MAIN : PASS_LOCAL))
		locate(scratch, view, slot);
	if (flags & CORDON_CELL_OPEN)
		return true;

	if (pass == PASS_OTHER && flags & CORDON_CELL_OF_HOST) {
		/* The automaton for folded names has the denies alone. */
		verdict = matcher_run(&access->matcher, &access->object,
				      cell_at(slot)->entries >> 32, false, true);
		match_byte(&access->matcher, '/');
		access->position =
			(struct position){ verdict, .further_beneath = access->matcher.state };
		if (cell_at(slot)->triggers)
			access_tighten(access, slot);
		view->position.file_triggers |= access->position.file_triggers;
		return add_denies(scratch, view, access->position.verdict,
				  access->position.further_beneath);
	}
	if (pass == PASS_GUARD && flags & CORDON_CELL_GUARDS) {
		access_locate(access, slot);
		return add_denies(scratch, view, access->position.verdict,
				  access->position.beneath + access->position.folded_beneath);
	}
	if (pass != PASS_TRY || !(flags & CORDON_CELL_OF_HOST))
		return true;
	access_locate(access, slot);
	return !(scratch->sandbox.rights & ~rights_within_reach(access->position.verdict));
}

/* Returns whether no cell has an objection. */
__noinline int views_update(struct scratch *scratch, enum pass pass)
{
	struct cordon_label *label = current_label();

	if (!scratch || !label)
		return false;
	scratch->access.rank = true;
	for_each_cell(i, slot, label) {
		if ((pass == PASS_BEGIN || scratch->access.views[i].slot == slot) &&
		    !view_update(scratch, &scratch->access.views[i], slot, pass))
			scratch->access.rank = false;
	}
	return (int)scratch->access.rank;
}

__noinline int prepend_word(struct object *object, u32 word, u32 length)
{
	return object_prepend(object, '/', address_of(&word), length);
}

#define WORD(text)                                           \
	((u32)(text)[0] | (text)[1] << 8 | (text)[2] << 16 | \
	 (sizeof(text) > 4 ? (text)[3] << 24 : 0))
#define prepend_name(object, text) prepend_word(object, WORD(text), sizeof(text) - 1)

static __always_inline int spell_through(struct scratch *scratch, u64 vfsmount)
{
	return scratch_set_path(scratch, vfsmount, scratch->sandbox.dentry);
}

static __always_inline int spell_on_host(struct scratch *scratch, u32 place)
{
	return spell_through(scratch, host_path_at(&scratch->host_paths, place));
}

static __always_inline int spell_locally(struct scratch *scratch)
{
	int cause = spell_through(scratch, scratch->sandbox.vfsmount);

	return !cause && (u64)load((struct mount *)scratch->walk.mount, mnt_ns) !=
				       current_mounts() ?
		       CORDON_DETACHED :
		       cause;
}

/* The nearest comes first. Another is taken only if that one would not do. */
static __always_inline void choose_main_path(struct scratch *scratch)
{
	struct host_paths *paths = &scratch->host_paths;

	for (u32 i = 0; i < MAX_HOST_PATHS && i < paths->count && paths->count > 1; i++) {
		scratch->sandbox.main = (paths->nearest + i) % paths->count;
		if (!spell_on_host(scratch, scratch->sandbox.main) &&
		    views_update(scratch, PASS_TRY))
			return;
	}
	scratch->sandbox.main = paths->nearest;
}

static __always_inline int apply_denies(struct scratch *scratch)
{
	for (u32 i = 0; i < MAX_HOST_PATHS && i < scratch->host_paths.count; i++) {
		int cause;

		if (i == scratch->sandbox.main && !(scratch->sandbox.flags & CORDON_CELL_GUARDS))
			continue;
		cause = spell_on_host(scratch, i);
		if (cause)
			return cause;
		if (i != scratch->sandbox.main && !views_update(scratch, PASS_OTHER))
			scratch->sandbox.blamed = i + 1;
		cause = prepend_name(&scratch->access.object, "..");
		if (cause)
			return cause;
		if (!views_update(scratch, PASS_GUARD))
			scratch->sandbox.blamed = i + 1;
	}
	return CORDON_ALLOWED;
}

static __always_inline int spell_main_path(struct scratch *scratch)
{
	struct object *object = &scratch->access.object;

	switch (scratch->sandbox.origin) {
	case ORIGIN_SANDBOX:
		return CORDON_SANDBOXES_OWN;
	case ORIGIN_HOST:
		return scratch->host_paths.count ? spell_on_host(scratch, scratch->sandbox.main) :
						   CORDON_NOT_ON_HOST;
	default:
		return spell_through(scratch, scratch->sandbox.vfsmount | WITHOUT_MOUNTS) ?:
			       scratch->sandbox.origin == ORIGIN_PROC ?
			       prepend_name(object, "proc") :
			       prepend_name(object, "sys");
	}
}

/* Works out the views, and leaves in the object the path that says best why they are so. */
__noinline int sandbox_name(struct scratch *scratch, u64 vfsmount, u64 dentry, u32 rights)
{
	int cause;

	if (!scratch)
		return CORDON_NO_MEMORY;
	scratch->sandbox =
		(typeof(scratch->sandbox)){ vfsmount, dentry, rights & CORDON_ALL_RIGHTS };
	scratch->sandbox.flags = label_flags(current_label());
	scratch->sandbox.origin =
		!(scratch->sandbox.flags & CORDON_CELL_OF_HOST) && mount_is_on_top(vfsmount) ?
			ORIGIN_SANDBOX :
			origin_find(&scratch->host_paths, vfsmount, dentry);
	object_clear(&scratch->access.object);
	if (scratch->sandbox.origin == ORIGIN_UNKNOWN)
		return (int)scratch->host_paths.cause;
	__builtin_memset(scratch->access.views, 0, sizeof(scratch->access.views));
	views_update(scratch, PASS_BEGIN);

	if (scratch->sandbox.origin == ORIGIN_HOST) {
		choose_main_path(scratch);
		cause = apply_denies(scratch);
		if (cause)
			return cause;
	}
	scratch->sandbox.cause = spell_locally(scratch);
	views_update(scratch, PASS_LOCAL);
	if (scratch->sandbox.flags & CORDON_CELL_OF_HOST) {
		scratch->sandbox.cause = spell_main_path(scratch);
		views_update(scratch, PASS_MAIN);
	}
	views_update(scratch, PASS_END);

	if (scratch->sandbox.blamed && !spell_on_host(scratch, scratch->sandbox.blamed - 1) &&
	    !(scratch->sandbox.flags & CORDON_CELL_OF_HOST))
		prepend_name(&scratch->access.object, "..");
	scratch->access.object.has_views = true;
	return CORDON_ALLOWED;
}

/* For the fast path: the one mount that the host has a directory through, or a MOUNT_* value. */
__noinline u64 sole_mount_on_host(u64 vfsmount, u64 directory, bool guards)
{
	struct scratch *scratch = scratch_get();
	struct host_paths *paths;
	int origin;

	if (guards && mount_is_on_top(vfsmount))
		return MOUNT_OF_SANDBOX;
	if (!scratch)
		return MOUNT_IN_DOUBT;
	paths = &scratch->host_paths;
	origin = origin_find(paths, vfsmount, directory);
	if (origin != ORIGIN_HOST)
		return origin == ORIGIN_SANDBOX || (guards && origin != ORIGIN_UNKNOWN) ?
			       MOUNT_OF_SANDBOX :
			       MOUNT_IN_DOUBT;
	if (paths->holds_a_root || paths->count > 1)
		return MOUNT_IN_DOUBT;
	return paths->count ? paths->vfsmounts[0] : guards ? MOUNT_OF_SANDBOX : MOUNT_IN_DOUBT;
}
