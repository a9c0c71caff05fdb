// SPDX-License-Identifier: GPL-2.0
/* Everything that can fail is done first, into a plan. Only then is anything in force changed. */
#include "daemon/bindings/standing.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "daemon/audit/audit.h"
#include "daemon/bindings/resolved.h"
#include "daemon/cell/record.h"
#include "daemon/cell/secrets.h"
#include "daemon/cell/tmpdir.h"
#include "daemon/kernel/pool.h"
#include "daemon/kernel/sweep.h"
#include "daemon/net/proxy.h"

/* One user's cell of one binding. After the commit, @placement is the one that was replaced. */
struct change {
	struct cell *cell;
	bool is_new;
	byte_vec terms;
	byte_vec secrets;
	struct placement placement;
};

struct plan {
	struct cordon_binding list[CORDON_MAX_BINDINGS];
	size_t count;
	VEC(struct change) changes;
	bool denies_all;
	struct standing_outcome *outcome;
};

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
static void add_amendments(const struct change *change, const rule_vec *written, byte_vec *out)
{
	const rule_vec *old = change->is_new ?
				      &(rule_vec){} :
				      ruleset_rules(change->cell->placement.table->ruleset);
	__free rule_vec all = {};

	vec_for_each(rule, written)
		vec_push(&all, *rule);
	vec_for_each(rule, old) {
		if (rule_is_amendment(rule) && (written->count || rule->verb == VERB_DENY))
			vec_push(&all, *rule);
	}
	rules_encode(&all, out);
}

static int place(struct change *change, struct wire rules, struct wire encoded_terms, char **error)
{
	__cleanup(rules_release) rule_vec written = {};
	__cleanup(terms_release) struct terms terms = {};
	struct ruleset *ruleset = NULL;
	__free byte_vec amended = {};
	int ret;

	change->terms.count = 0;
	bytes_append(&change->terms, encoded_terms.next, encoded_terms.left);
	terms_decode(&encoded_terms, &terms);
	if (!rules_decode(rules, &written) || !wire_finished(&encoded_terms))
		return fail(error, EPROTO, "the stored rules of %s are damaged",
			    change->cell->binding);
	change->secrets.count = 0;
	if (secrets_read(&terms.credentials, &change->secrets, error))
		return -ENOKEY;
	if (rules_have(&written, RIGHT_REQUESTS) && proxy_prepare(error))
		return -ENOKEY;
	add_amendments(change, &written, &amended);
	vec_push(&terms.values, { VARIABLE_TMP, change->cell->tmp });
	ret = ruleset_get(0, wire_from(&amended), &ruleset, error);
	ret = ret ?: compiler_run(ruleset, &terms.values, &change->placement, error);
	ruleset_put(ruleset);
	return ret;
}

static int place_nothing(struct change *change, const char *name, char **error)
{
	struct boundary nothing = { .name = "none" };
	__free byte_vec rules = {}, terms = {};

	memset(nothing.limits, 0xff, sizeof(nothing.limits));
	return boundary_encode(&nothing, name, true, &rules, &terms, error) ?:
		       place(change, wire_from(&rules), wire_from(&terms), error);
}

static void exchange_placements(struct change *change)
{
	struct placement replaced = change->cell->placement;

	change->cell->placement = change->placement;
	change->placement = replaced;
}

static int place_cell(struct plan *plan, struct change *change,
		      const struct resolved_cell *resolved, char **error)
{
	const char *problem = resolved->problem;

	if (!*problem && !plan->denies_all) {
		int ret = place(change, resolved->rules, resolved->terms, error);

		/* A user's symlinks can make the rules too large, and a token can be missing. The
		 * rest is the host's trouble. */
		if (ret != -E2BIG && ret != -ENOKEY)
			return ret;
		problem = *error;
	}
	if (*problem) {
		set_error(&plan->outcome->problem, "%s; what it matches is denied everything",
			  problem);
		log_line("%s", plan->outcome->problem);
	}
	return place_nothing(change, resolved->name, error);
}

static int store_cell(struct change *change, char **error)
{
	struct cell *cell = change->cell;
	int ret = tmpdir_create(cell->tmp, cell->user);

	if (ret)
		return fail(error, -ret, "cannot make %s: %s", cell->tmp, strerror(-ret));
	return record_write(cell, &change->placement, &change->terms, error);
}

static int plan_cell(struct plan *plan, const char *binding, const struct resolved_cell *resolved,
		     char **error)
{
	struct cordon_standing key = { plan->list[plan->count - 1].id, resolved->user };
	struct change change = {}, *kept;
	int ret;

	change.cell = standing_cell(binding, resolved->user, &change.is_new);
	if (!change.cell)
		return fail(error, ENOSPC, "all %d places for cells are taken", CORDON_MAX_CELLS);
	*(kept = vec_extend(&plan->changes, 1)) = change;

	ret = place_cell(plan, kept, resolved, error);
	if (!ret && plan->denies_all)
		record_write(kept->cell, &kept->placement, &kept->terms, error);
	else if (!ret)
		ret = store_cell(kept, error);

	if (!ret && kept->is_new) {
		exchange_placements(kept);
		ret = cell_set_terms(kept->cell, wire_from(&kept->terms), error);
	}
	if (!ret && bpf_map_update_elem(kernel.standing, &key, &kept->cell->slot, BPF_ANY))
		ret = fail(error, errno, "cannot tell the kernel of %s: %m", resolved->name);
	return ret;
}

static int place_matcher(struct wire encoded, struct cordon_binding *match, char **error)
{
	__cleanup(table_release) struct table table = {};
	__cleanup(rules_release) rule_vec rules = {};
	uint32_t *words;
	int ret = rules_decode(encoded, &rules) ?
			  table_compile(&table, &rules, &(variable_vec){}, error) :
			  fail(error, EPROTO, "the stored bindings are damaged");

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

static int plan_binding(struct plan *plan, struct wire *set, char **error)
{
	struct resolved_binding binding;
	struct cordon_binding *match;
	int ret;

	resolved_binding_decode(set, &binding);
	if (plan->count == CORDON_MAX_BINDINGS)
		return fail(error, E2BIG, "more than %d bindings", CORDON_MAX_BINDINGS);
	match = &plan->list[plan->count++];
	*match = binding.match;
	match->id = ++kernel.state->last_serial;
	ret = place_matcher(binding.matcher, match, error);
	while (!ret && binding.cells.left) {
		struct resolved_cell cell;

		resolved_cell_decode(&binding.cells, &cell);
		ret = plan_cell(plan, binding.name, &cell, error);
	}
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

		if (secrets_store(cell->id, wire_from(&change->secrets), &error))
			log_line("%s: %s", cell->binding, error);
		if (change->is_new) {
			cell_publish(cell, NULL);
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
				       CORDON_CELL_NAMES | CORDON_CELL_MODELS |
				       CORDON_CELL_COMMANDS | CORDON_CELL_INSPECTS,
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
		record_discard(change->cell, &change->placement);
		placement_release(&change->placement);
		free(change->terms.items);
		free(change->secrets.items);
		if (change->is_new)
			cell_end(change->cell);
	}
	free(plan->changes.items);
}

bool standing_any(void)
{
	return list_in_force()->id;
}

static int apply(struct plan *plan, struct wire set, standing_store_fn *store, char **error)
{
	int ret = 0;

	for (struct wire rest = set; !ret && rest.left;)
		ret = plan_binding(plan, &rest, error);
	if (!ret && store)
		ret = store(set, error);
	if (ret)
		return ret;
	plan->outcome->is_in_force = true;
	if (!plan->count && !standing_any())
		return 0;

	commit(plan);
	kernel_synchronize();
	open_unbound_cells(plan);
	return sweep_until_stable((struct cordon_sweep){ .mode = CORDON_SWEEP_BIND }, error) ?:
		       (int)plan->count;
}

int standing_apply(struct wire set, standing_store_fn *store, struct standing_outcome *outcome,
		   char **error)
{
	__cleanup(plan_release) struct plan plan = { .outcome = outcome };

	return apply(&plan, set, store, error);
}

bool standing_deny_all(struct wire set)
{
	struct standing_outcome outcome = {};
	__cleanup(plan_release) struct plan plan = { .denies_all = true, .outcome = &outcome };
	__free char *error = NULL;

	if (apply(&plan, set, NULL, &error) < 0)
		log_line("%s", error);
	free(outcome.problem);
	return outcome.is_in_force;
}
