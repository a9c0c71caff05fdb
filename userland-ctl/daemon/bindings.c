// SPDX-License-Identifier: GPL-2.0
/* Everything that can fail is done first, into a plan. Only then is anything in force changed. */
#include "daemon/bindings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "common/paths.h"
#include "daemon/accounts.h"
#include "daemon/audit.h"
#include "daemon/pool.h"
#include "daemon/quota.h"
#include "daemon/record.h"
#include "daemon/sweep.h"
#include "daemon/tmpdir.h"

/* One user's cell of one binding. After the commit, @placement is the one that was replaced. */
struct change {
	struct cell *cell;
	bool is_new;
	byte_vec terms;
	struct placement placement;
};

struct plan {
	struct cordon_binding list[CORDON_MAX_BINDINGS];
	size_t count;
	VEC(struct change) changes;
	bool lenient;
};

static char *problem;

const char *bindings_problem(void)
{
	return problem ?: "";
}

static void note_problem(const char *message, const char *consequence)
{
	log_line("%s; %s", message, consequence);
	set_error(&problem, "%s; %s", message, consequence);
}

static struct cell *standing_cell(const char *binding, uid_t user, bool *is_new)
{
	struct cell *cell = NULL;

	while ((cell = cell_next(cell))) {
		if (cell->stage == STAGE_LIVE && cell->binding && cell->user == user &&
		    !strcmp(cell->binding, binding))
			return cell;
	}
	cell = cell_new(0, 0);
	if (cell) {
		quota_force(0, RESOURCE_CELLS, 1);
		cell->user = user;
		cell->binding = copy_string(binding);
		cell->tmp = tmpdir_name(NULL, cell->id);
		*is_new = true;
	}
	return cell;
}

/* What was granted or revoked lasts as long as the cell, through a reload and a restart. */
static void carry_amendments(const struct change *change, struct boundary *boundary)
{
	bool denies_all = !boundary->rules.count;
	const rule_vec *rules;

	if (change->is_new)
		return;
	rules = ruleset_rules(change->cell->placement.table->ruleset);
	vec_for_each(old, rules) {
		struct rule copy = *old;

		if (!rule_is_amendment(old) || (denies_all && old->verb != VERB_DENY))
			continue;
		copy.patterns = (typeof(copy.patterns)){};
		copy.exceptions = (string_vec){};
		vec_for_each(pattern, &old->patterns)
			vec_push(&copy.patterns, *pattern);
		vec_for_each(exception, &old->exceptions)
			vec_push(&copy.exceptions, *exception);
		vec_push(&boundary->rules, copy);
	}
}

static int place(struct change *change, struct boundary *boundary, const char *name, char **error)
{
	struct ruleset *ruleset = NULL;
	__free byte_vec rules = {};
	int ret;

	change->terms.count = 0;
	carry_amendments(change, boundary);
	ret = boundary_encode(boundary, name, true, &rules, &change->terms, error);
	ret = ret ?: ruleset_get(0, wire_from(&rules), &ruleset, error);
	vec_push(&boundary->anchors, { VARIABLE_TMP, change->cell->tmp });
	ret = ret ?: compiler_place_trusted(ruleset, &boundary->anchors, &change->placement, error);
	ruleset_put(ruleset);
	return ret;
}

static void exchange_placements(struct change *change)
{
	struct placement replaced = change->cell->placement;

	change->cell->placement = change->placement;
	change->placement = replaced;
}

static int plan_cell(struct plan *plan, const struct binding *binding,
		     const struct account *account, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {}, nothing = { .name = "none" };
	__free char *name = binding->user ? copy_string(binding->name) :
					    format("%s:%s", binding->name, account->name);
	struct cordon_standing key = { plan->list[plan->count - 1].id, account->uid };
	struct change *change = vec_extend(&plan->changes, 1);
	int ret;

	change->cell = standing_cell(binding->name, account->uid, &change->is_new);
	if (!change->cell)
		return fail(error, ENOSPC, "all %d places for cells are taken", CORDON_MAX_CELLS);

	ret = binding_boundary(binding, CONFIG_DIR, account->uid, account->home, &boundary, error);
	ret = ret ?: place(change, &boundary, name, error);
	/* The cause may be in the user's own files, and must not hold up everyone's reload. */
	if (ret) {
		note_problem(*error, "what it matches is denied everything");
		memset(nothing.limits, 0xff, sizeof(nothing.limits));
		ret = place(change, &nothing, name, error);
	}

	/* No process can find a new cell until the new list of bindings is in force. */
	if (!ret && change->is_new) {
		exchange_placements(change);
		ret = cell_set_terms(change->cell, wire_from(&change->terms), error);
		ret = ret ?: cell_publish(change->cell, NULL, error);
	}
	if (!ret && bpf_map_update_elem(kernel.standing, &key, &change->cell->slot, BPF_ANY))
		ret = fail(error, errno, "cannot tell the kernel of %s: %m", name);
	return ret;
}

static int place_matcher(const struct binding *binding, struct cordon_binding *match, char **error)
{
	__cleanup(table_release) struct table table = {};
	uint32_t *words;
	int ret = table_compile(&table, &binding->matcher.rules, &binding->matcher.anchors, error);

	if (ret)
		return ret;
	words = pool_allocate(table.size, &match->table) ? pool_map(match->table) : NULL;
	if (!words)
		return fail(error, ENOSPC,
			    "the kernel's pool of automata is full; end some cells first");
	table_emit(&table, match->table.base, words);
	pool_unmap(words, match->table);

	match->entry = match->table.base + table.start[VIEW_EXACT];
	match->match |=
		(binding->exe ? CORDON_MATCH_EXE : 0) | (binding->cgroup ? CORDON_MATCH_CGROUP : 0);
	return 0;
}

static int plan_binding(struct plan *plan, const char *file, char **error)
{
	__cleanup(binding_release) struct binding binding = {};
	struct cordon_binding match = { .id = ++kernel.state->last_serial };
	__free account_vec accounts = {};
	int ret = binding_read(file, &binding, error) ?:
			  accounts_find(&binding, &match, &accounts, error);

	if (ret && plan->lenient) {
		note_problem(*error, "this binding confines nobody");
		return 0;
	}
	if (!ret && !plan->lenient)
		ret = binding_check(&binding, CONFIG_DIR, error);
	if (!ret && !plan->lenient && binding.workspace && access(binding.workspace, F_OK))
		ret = fail(error, errno, "%s: cannot use the workspace %s: %m", file,
			   binding.workspace);
	if (ret)
		return ret;

	plan->list[plan->count++] = match;
	ret = place_matcher(&binding, &plan->list[plan->count - 1], error);
	for (size_t i = 0; !ret && i < accounts.count; i++)
		ret = plan_cell(plan, &binding, &accounts.items[i], error);
	return ret;
}

static bool is_planned(const struct plan *plan, const struct cell *cell)
{
	vec_for_each(change, &plan->changes) {
		if (change->cell == cell)
			return true;
	}
	return false;
}

static struct cordon_binding *list_in_force(void)
{
	return kernel.state->bindings[kernel.state->binding_list & 1];
}

/* Afterwards the plan holds what was in force, for plan_release() to free. */
static void commit(struct plan *plan)
{
	struct cordon_binding *old = list_in_force();
	__free char *error = NULL;

	/* While the rules that they were judged by can still be named. */
	audit_catch_up(NULL);
	vec_for_each(change, &plan->changes) {
		struct cell *cell = change->cell;
		bool differs;

		if (change->is_new) {
			change->is_new = false;
			continue;
		}
		differs =
			change->placement.table->ruleset != cell->placement.table->ruleset ||
			change->terms.count != cell->encoded_terms.count ||
			memcmp(change->terms.items, cell->encoded_terms.items, change->terms.count);
		exchange_placements(change);
		cell_set_terms(cell, wire_from(&change->terms), &error);
		cell_update_kernel(cell);
		cell_set_flags(cell, CORDON_CELL_OPEN, 0);
		if (differs)
			audit_boundary(cell, NULL, "reload");
		if (record_write(cell, &error))
			log_line("%s", error);
	}

	memcpy(kernel.state->bindings[~kernel.state->binding_list & 1], plan->list,
	       sizeof(plan->list));
	__atomic_fetch_add(&kernel.state->binding_list, 1, __ATOMIC_SEQ_CST);
	memcpy(plan->list, old, sizeof(plan->list));
}

static void open_unbound_cells(const struct plan *plan)
{
	for (uint32_t slot = 0; slot < CORDON_MAX_CELLS; slot++) {
		struct cell *cell = cells[slot];

		if (!cell || !cell->binding || is_planned(plan, cell))
			continue;
		cell_in_kernel(cell)->max_processes = UINT32_MAX;
		cell_set_flags(cell,
			       CORDON_CELL_OPEN | CORDON_CELL_VERBOSE | CORDON_CELL_STRICT |
				       CORDON_CELL_NAMES | CORDON_CELL_MODELS,
			       CORDON_CELL_OPEN);
		cell_advance(cell);
	}
}

static bool is_in_force(uint32_t id)
{
	for (int i = 0; i < CORDON_MAX_BINDINGS; i++) {
		if (list_in_force()[i].id == id)
			return true;
	}
	return false;
}

static void forget_stale_keys(void)
{
	__free VEC(struct cordon_standing) stale = {};
	struct cordon_standing key, *previous = NULL;

	for (; !bpf_map_get_next_key(kernel.standing, previous, &key); previous = &key) {
		if (!is_in_force(key.binding))
			vec_push(&stale, key);
	}
	vec_for_each(old, &stale)
		bpf_map_delete_elem(kernel.standing, old);
}

static void plan_release(struct plan *plan)
{
	forget_stale_keys();
	for (int i = 0; i < CORDON_MAX_BINDINGS && plan->list[i].id; i++)
		pool_free(&plan->list[i].table);
	vec_for_each(change, &plan->changes) {
		placement_release(&change->placement);
		free(change->terms.items);
		if (change->is_new)
			cell_end(change->cell);
	}
	free(plan->changes.items);
}

static int apply(bool lenient, char **error)
{
	__cleanup(plan_release) struct plan plan = { .lenient = lenient };
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec files = {};
	int ret = binding_files(CONFIG_DIR, &arena, &files, error);

	if (ret == -E2BIG && lenient) {
		note_problem(*error, "those past the limit confine nobody");
		files.count = CORDON_MAX_BINDINGS;
		ret = 0;
	}
	for (size_t i = 0; !ret && i < files.count; i++)
		ret = plan_binding(&plan, files.items[i], error);
	if (ret)
		return ret;
	if (!plan.count && !list_in_force()->id)
		return 0;

	commit(&plan);
	kernel_synchronize();
	open_unbound_cells(&plan);
	return sweep_until_stable((struct cordon_sweep){ .mode = CORDON_SWEEP_BIND }, error) ?:
		       (int)plan.count;
}

int bindings_reload(char **error)
{
	__free char *earlier = take(problem);
	int ret = apply(false, error);

	if (ret < 0 && !problem)
		problem = take(earlier);
	return ret;
}

void bindings_start(void)
{
	bool none_in_force = !list_in_force()->id;
	__free char *error = NULL;

	if (apply(none_in_force, &error) < 0)
		note_problem(error, none_in_force ? "no binding is in force" :
						    "the bindings stay as they were");
}
