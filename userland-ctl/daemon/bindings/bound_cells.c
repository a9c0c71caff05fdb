// SPDX-License-Identifier: GPL-2.0
/* Everything that can fail is done first, into a plan. Only then is anything in force changed. */
#include "daemon/bindings/bound_cells.h"

#include <errno.h>

#include "base/files.h"
#include "daemon/audit/audit.h"
#include "daemon/bindings/revision.h"
#include "daemon/bindings/spares.h"
#include "daemon/cell/record.h"
#include "daemon/cell/team.h"
#include "daemon/kernel/binding_index.h"
#include "daemon/kernel/pool.h"
#include "daemon/kernel/sweep.h"
#include "daemon/serving/spending.h"
#include "proto/bindings.h"

struct plan {
	struct rollout *rollout;
	struct comparison comparison;
	struct binding_index index;
	/* Whose matchers are to be freed: the new, or after the commit the old. */
	binding_vec unused;
	VEC(struct revision) revisions;
	cell_vec outgrown; /* cells for anyone, whose processes have all got cells of their own */
};

static bool is_made_by_trial(const struct cell *cell)
{
	return (cell_in_kernel(cell)->flags & (CORDON_CELL_ON_TRIAL | CORDON_CELL_RETIRED)) ==
	       CORDON_CELL_ON_TRIAL;
}

static enum workload_kind kind_of(const struct resolved_binding *binding)
{
	return binding->match.match & CORDON_EACH_CGROUP ? WORKLOAD_TEMPLATE : WORKLOAD_NONE;
}

/* The cell that a binding had under @name. A uid that has passed to someone else gets a new one. */
static struct cell *bound_cell(const char *name, const struct resolved_binding *binding,
			       const struct resolved_cell *resolved, bool takes_trials)
{
	const char *member = text_after(resolved->name, binding->name) ?: "";
	struct cell *found = NULL;

	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->stage != STAGE_LIVE || cell->user != resolved->user ||
		    !cell_is_in_team(cell, name) || cell->workload.kind != kind_of(binding) ||
		    strcmp(team_member_of(cell), member) ||
		    (!takes_trials && is_made_by_trial(cell)))
			continue;
		if (cell_is_standing(cell))
			return cell;
		/* One that was opened when it was outgrown has processes that must stay free of it.
		 */
		if (!cell_is_open(cell) && (!found || cell_has_flag(cell, CORDON_CELL_ON_TRIAL)))
			found = cell;
	}
	return found;
}

/* Without the module a first login cannot wait, and lands in the cell that has no home. */
static bool is_outgrown(const struct cell *cell, const struct resolved_binding *binding)
{
	__free pid_vec members = {};

	/* A process that has changed its program, its cgroup or its groups may match no longer. */
	if ((binding->match.match & CORDON_MATCH_KINDS) != CORDON_MATCH_GROUP ||
	    !cell_is_for_anyone(cell) || !cell_in_kernel(cell)->processes ||
	    cell->terms.capabilities || sweep_members(cell->slot, &members))
		return false;
	vec_for_each(pid, &members) {
		struct resolved_cell own;
		uid_t user;

		if (!user_of_process(*pid, &user) &&
		    (!user || !resolved_find_cell(binding, user, &own) || own.is_spared))
			return false;
	}
	return true;
}

static struct cell *cell_to_revise(struct plan *plan, const struct resolved_binding *binding,
				   const struct resolved_cell *resolved)
{
	const char *name = comparison_former_name(&plan->comparison, binding->name);
	const struct rollout *rollout = plan->rollout;
	struct cell *cell = bound_cell(name, binding, resolved, rollout->is_on_trial);
	struct resolved_binding former;
	bool matches_alike = resolved_find(rollout->former, name, &former) &&
			     resolved_matches_alike(&former, binding);

	if (cell && matches_alike &&
	    (rollout->mode == ROLLOUT_MEMBERS || rollout->mode == ROLLOUT_FOR_GOOD) &&
	    is_outgrown(cell, binding)) {
		vec_push(&plan->outgrown, cell);
		return NULL;
	}
	/* No process can leave a cell, so those that a trial adds need one that can be opened. */
	if (rollout->mode == ROLLOUT_ON_TRIAL &&
	    (!matches_alike || (cell && !cell_is_standing(cell))))
		return NULL;
	return cell;
}

static int place_nothing(struct revision *revision, const char *name, char **error)
{
	struct terms nothing = { name, "none", .keep = true };
	__free byte_vec rules = {}, terms = {};

	memset(nothing.limits, 0xff, sizeof(nothing.limits));
	rules_encode(&(rule_vec){}, &rules);
	terms_encode(&nothing, &terms);
	return revision_place(revision, wire_from(&rules), wire_from(&terms), (struct wire){},
			      error);
}

static int place_cell(struct plan *plan, struct revision *revision,
		      const struct resolved_cell *resolved, char **error)
{
	const char *problem = resolved->problem;

	if (!*problem && plan->rollout->mode != ROLLOUT_DENYING) {
		int ret = revision_place(revision, resolved->rules, resolved->terms,
					 (struct wire){}, error);

		/* A user's symlinks can make the rules too large, and a token can be missing. The
		 * rest is the host's trouble. */
		if (ret != -E2BIG && ret != -ENOKEY)
			return ret;
		problem = *error;
	}
	if (*problem) {
		set_error(&plan->rollout->problem, "%s; what it matches is denied everything",
			  problem);
		log_line("%s", plan->rollout->problem);
	}
	return place_nothing(revision, resolved->name, error);
}

static int plan_revision(struct plan *plan, struct revision *revision,
			 const struct resolved_cell *resolved, char **error)
{
	int ret = place_cell(plan, revision, resolved, error);

	if (!ret && plan->rollout->mode == ROLLOUT_DENYING)
		record_write(revision->cell, &revision->placement, &revision->terms, error);
	else if (!ret)
		ret = revision_store(revision, error);
	return ret ?: revision_seal(revision, error);
}

static int plan_copies(struct plan *plan, const struct cell *template, const char *new_name,
		       const struct resolved_cell *resolved, char **error)
{
	int ret = 0;

	for (struct cell *copy = NULL; !ret && (copy = cell_next(copy));) {
		if (copy->workload.template != template->id || copy->stage != STAGE_LIVE ||
		    cell_is_open(copy))
			continue;
		vec_push(&plan->revisions, { copy, .new_name = new_name });
		ret = plan_revision(plan, &plan->revisions.items[plan->revisions.count - 1],
				    resolved, error);
	}
	return ret;
}

static int lead_to(struct plan *plan, const struct resolved_cell *resolved, uint32_t slot,
		   char **error)
{
	return binding_index_add_cell(&plan->index, resolved->user, slot) ?
		       0 :
		       fail(error, errno, "cannot tell the kernel of %s: %m", resolved->name);
}

/* Nothing new may run in a frozen team, nor in what takes the place of a frozen cell. */
static uint32_t inherited_freeze(const struct plan *plan, const struct cell *cell)
{
	uint32_t flags = 0;

	for (const struct cell *other = NULL; (other = cell_next(other));) {
		bool is_in_team, stands_for_all;

		if (other->stage != STAGE_LIVE || !team_of(other) || other->workload.template ||
		    !cell_has_flag(other, CORDON_CELL_FROZEN))
			continue;
		is_in_team = cell_is_in_team(other, cell->binding) ||
			     !resolved_find(plan->rollout->set, other->binding,
					    &(struct resolved_binding){});
		stands_for_all =
			cell_is_for_anyone(other) || other->workload.kind == WORKLOAD_TEMPLATE;
		if (is_in_team &&
		    (stands_for_all ? cell_is_standing(other) : other->user == cell->user))
			flags |= cell_in_kernel(other)->flags &
				 (CORDON_CELL_FROZEN | CORDON_CELL_FROZEN_BY_ROOT);
	}
	return flags;
}

static int plan_cell(struct plan *plan, const struct resolved_binding *binding,
		     const struct resolved_cell *resolved, char **error)
{
	struct revision *revision = vec_extend(&plan->revisions, 1);
	int ret = revision_begin(revision, cell_to_revise(plan, binding, resolved), binding->name,
				 resolved->user, error);
	struct cell *cell = revision->cell;

	if (ret)
		return ret;
	cell->workload.kind = kind_of(binding);
	cell->first_flags |= revision->is_new ? inherited_freeze(plan, cell) : 0;
	cell->first_flags |= plan->rollout->is_on_trial ? CORDON_CELL_ON_TRIAL : 0;
	revision->new_name = strcmp(cell->binding, binding->name) ? binding->name : NULL;
	ret = plan_revision(plan, revision, resolved, error) ?:
		      lead_to(plan, resolved, cell->slot, error);
	return ret || !cell->workload.kind ?
		       ret :
		       plan_copies(plan, cell, revision->new_name, resolved, error);
}

static int place_matcher(const rule_vec *rules, struct cordon_binding *match, char **error)
{
	__cleanup(table_release) struct table table = {};
	int ret = table_compile(&table, rules, &(variable_vec){}, error);
	uint32_t *words;

	if (ret)
		return ret;
	words = pool_allocate(table.size, &match->table) ? pool_map(match->table) : NULL;
	if (!words)
		return fail(error, ENOSPC,
			    "the kernel's pool of automata is full; end some cells first");
	table_emit(&table, match->table.base, words);
	pool_unmap(words, match->table);
	match->entry = match->table.base + table.start[VIEW_EXACT];
	return 0;
}

static int index_binding(struct plan *plan, struct resolved_binding *binding, char **error)
{
	__cleanup(rules_release) rule_vec matcher = {};
	int ret;

	if (plan->index.bindings.count == CORDON_MAX_BINDINGS)
		return fail(error, E2BIG, "more than %d bindings", CORDON_MAX_BINDINGS);
	if (!rules_decode(binding->matcher, &matcher))
		return fail(error, EPROTO, "the stored bindings are damaged");
	binding->match.id = ++kernel.state->last_serial;
	ret = place_matcher(&matcher, &binding->match, error);
	vec_push(&plan->unused, binding->match);
	binding_index_add(&plan->index, &binding->match, &matcher);
	return ret;
}

static int plan_binding(struct plan *plan, struct resolved_binding *binding, char **error)
{
	int ret = index_binding(plan, binding, error);

	resolved_for_each(resolved_cell, cell, binding->cells)
		ret = ret		     ?:
			      cell.is_spared ? lead_to(plan, &cell, CORDON_SPARED, error) :
					       plan_cell(plan, binding, &cell, error);
	return ret;
}

static bool is_planned(const struct plan *plan, const struct cell *cell)
{
	return vec_find(revision, &plan->revisions,
			revision->cell == cell || (revision->cell->id == cell->workload.template &&
						   !cell_is_open(cell)));
}

static void commit(struct plan *plan)
{
	/* While the rules that they were judged by can still be named. */
	audit_catch_up(NULL);
	vec_for_each(finding, &plan->comparison.findings) {
		static const char *const kinds[] = { "add", "remove", "rename", "change" };

		audit_control_event(NULL, plan->rollout->by,
				    &(struct entry){ .op = "binding",
						     .object = finding->binding,
						     .kind = kinds[finding->kind],
						     .reason = finding->text });
	}
	vec_for_each(renaming, &plan->comparison.renamings)
		spending_remove_ledgers(renaming->from);
	vec_for_each(revision, &plan->revisions)
		revision_commit(revision);
	spares_replenish();

	plan->unused.count = 0;
	bindings_in_force(&plan->unused);
	binding_index_activate(&plan->index);
	kernel_synchronize();
}

/* There may be more cgroups than spares. */
static int bind_running_processes(struct cordon_sweep sweep, char **error)
{
	int ret;

	do
		ret = sweep_until_stable(sweep, error);
	while (spares_replenish() && ret == -ENOSPC);
	return ret;
}

static void let_go(const struct plan *plan, struct cell *cell)
{
	bool is_trial = plan->rollout->is_on_trial;

	if (is_made_by_trial(cell) && cell_has_flag(cell, CORDON_CELL_FROZEN)) {
		cell_retire(cell, false);
	} else if (is_made_by_trial(cell) && plan->rollout->mode != ROLLOUT_MEMBERS) {
		if (cell_in_kernel(cell)->processes)
			audit_control_event(
				cell, plan->rollout->by,
				&(struct entry){ .op = "release",
						 .reason = "its reload was not confirmed" });
		cell_open(cell);
	} else if (vec_has(&plan->outgrown, cell) &&
		   !sweep_until_stable((struct cordon_sweep){ CORDON_SWEEP_BIND, cell->slot },
				       &ignored_error)) {
		cell_open(cell);
	} else if (!is_trial || !cell_has_flag(cell, CORDON_CELL_RETIRED)) {
		cell_retire(cell, is_trial);
	}
}

static void let_others_go(const struct plan *plan)
{
	for (uint32_t slot = 0; slot < CORDON_MAX_CELLS; slot++) {
		struct cell *cell = cells[slot];

		if (cell && cell->stage == STAGE_LIVE && team_of(cell) && !cell_is_open(cell) &&
		    !is_planned(plan, cell))
			let_go(plan, cell);
	}
}

static void plan_release(struct plan *plan)
{
	binding_index_release(&plan->index);
	vec_for_each(binding, &plan->unused)
		pool_free(&binding->table);
	free(plan->unused.items);
	vec_for_each(revision, &plan->revisions)
		revision_release(revision);
	free(plan->revisions.items);
	free(plan->outgrown.items);
	comparison_release(&plan->comparison);
}

bool bound_cells_any(void)
{
	__free binding_vec bindings = {};

	bindings_in_force(&bindings);
	return bindings.count;
}

int bound_cells_apply(struct rollout *rollout, char **error)
{
	__cleanup(plan_release) struct plan plan = { rollout };
	/* A login that waits for its cell has the group already, and must not be bound as root. */
	struct cordon_sweep sweep = { CORDON_SWEEP_BIND, .uid = rollout->mode == ROLLOUT_MEMBERS };
	int ret = 0;

	bindings_compare(rollout->former, rollout->set, &plan.comparison);
	resolved_for_each(resolved_binding, binding, rollout->set)
		ret = ret ?: plan_binding(&plan, &binding, error);
	ret = ret ?: binding_index_store(&plan.index, error);
	vec_for_each(renaming, &plan.comparison.renamings)
		ret = ret || rollout->mode == ROLLOUT_DENYING ?
			      ret :
			      spending_copy_ledgers(renaming->from, renaming->to, error);
	if (!ret && rollout->store)
		ret = rollout->store(rollout, error);
	if (ret)
		return ret;
	rollout->is_in_force = true;
	if (plan.index.bindings.count || bound_cells_any() || plan.comparison.findings.count) {
		commit(&plan);
		ret = bind_running_processes(sweep, error);
	}
	/* Only now, or a process that passes from one cell to another would be free meanwhile. */
	let_others_go(&plan);
	return ret;
}

void bound_cells_confirm(void)
{
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->stage == STAGE_LIVE && cell_has_flag(cell, CORDON_CELL_ON_TRIAL)) {
			cell_set_flags(cell, CORDON_CELL_ON_TRIAL, 0);
			cell_wake(cell);
		}
	}
}

/* A user who has no cell yet is confined all the same in the one for anyone. */
static uint32_t slot_in_preview(const char *name, const struct resolved_binding *binding,
				const struct resolved_cell *resolved)
{
	struct cell *cell = bound_cell(name, binding, resolved, true);
	struct resolved_cell anyone;

	if (resolved->is_spared)
		return CORDON_SPARED;
	if (!cell && resolved_find_cell(binding, CORDON_ANY_UID, &anyone))
		cell = bound_cell(name, binding, &anyone, true);
	return cell ? cell->slot : SELF_TEST_SLOT;
}

static void add_stray(pid_t pid, const char *binding, stray_vec *strays, struct arena *arena)
{
	__free char *path = format("/proc/%d/comm", pid);
	byte_vec name = {};
	uid_t user;

	if (vec_find(stray, strays, stray->pid == pid) || user_of_process(pid, &user))
		return;
	read_file(path, NAME_MAX, &name);
	if (name.count)
		name.items[name.count - 1] = '\0';
	vec_push(strays, { arena_keep(arena, copy_string(binding)), pid, user,
			   arena_keep(arena, name.items) });
}

int bound_cells_preview(struct wire outline, const struct comparison *comparison, stray_vec *strays,
			struct arena *arena, char **error)
{
	__cleanup(plan_release) struct plan plan = {};
	__free swept_vec threads = {};
	__free string_vec names = {};
	int ret = 0;

	resolved_for_each(resolved_binding, binding, outline) {
		const char *name = comparison_former_name(comparison, binding.name);

		if (ret || !binding.match.match)
			continue;
		ret = index_binding(&plan, &binding, error);
		vec_push(&names, binding.name);
		resolved_for_each(resolved_cell, cell, binding.cells)
			ret = ret   ?:
				      lead_to(&plan, &cell, slot_in_preview(name, &binding, &cell),
					      error);
	}
	if (ret || !names.count)
		return ret;
	ret = binding_index_store(&plan.index, error) ?:
		      fail_on(error, sweep_preview(plan.index.set, &threads),
			      "cannot go through the processes");
	vec_for_each(thread, &threads) {
		const struct cordon_binding *binding =
			vec_find(one, &plan.index.bindings, one->id == thread->outcome);

		if (binding)
			add_stray((pid_t)thread->pid,
				  names.items[binding - plan.index.bindings.items], strays, arena);
	}
	return ret;
}
