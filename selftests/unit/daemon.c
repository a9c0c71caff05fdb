// SPDX-License-Identifier: GPL-2.0
/*
 * The daemon's bookkeeping of cells, quotas and bindings. The parts that reach the kernel or the
 * disk are replaced here, so nothing in this file is a test of enforcement.
 */
#include <errno.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/bindings/bindings.h"
#include "daemon/bindings/bound_cells.h"
#include "daemon/cell/cgroup.h"
#include "daemon/cell/record.h"
#include "daemon/cell/synthetic.h"
#include "daemon/cell/tmpdir.h"
#include "daemon/cell/verdicts.h"
#include "daemon/control/caller.h"
#include "daemon/core/metrics.h"
#include "daemon/kernel/cells.h"
#include "daemon/kernel/ipc.h"
#include "daemon/kernel/programs.h"
#include "daemon/kernel/secrets.h"
#include "daemon/kernel/sweep.h"
#include "proto/bindings.h"
#include "support/testing.h"

#define USER 1000

struct kernel kernel;
static byte_vec ended, stored, in_force;
static bool disk_is_full;

bool sweep_kill(uint32_t slot)
{
	kernel.state->cells[slot].processes = 0;
	return false;
}

void tmpdir_remove(const char *path, uid_t user, void (*done)(void *context), void *context)
{
	bytes_printf(&ended, "%s ", path);
	done(context);
}

bool cgroup_remove(const char *path)
{
	return true;
}

void ipc_remove_objects(uint64_t cell)
{
}

void record_remove(const struct cell *cell, const struct placement *placement)
{
}

void synthetics_release(struct cell *cell)
{
}

void workload_release(struct workload *workload)
{
}

void workload_withdraw(const struct cell *cell)
{
}

bool workload_stop(const struct cell *cell)
{
	return true;
}

uint32_t cell_verdict(const struct cell *cell, enum view view, const char *key)
{
	return 0;
}

bool workload_exists(const struct cell *cell)
{
	return true;
}

void program_targets_delete(uint64_t cell)
{
}

int programs_attach_cuts(char **error)
{
	return 0;
}

void transition_delete(uint64_t cell)
{
}

int secrets_store(uint64_t cell, struct wire pairs, char **error)
{
	return 0;
}

void placement_release(struct placement *placement)
{
}

const rule_vec *ruleset_rules(struct ruleset *ruleset)
{
	return &ruleset->rules;
}

static void list_names(struct wire set, const char *mark)
{
	struct resolved_binding binding;

	for (in_force.count = 0; set.left;) {
		resolved_binding_decode(&set, &binding);
		bytes_printf(&in_force, "%s%s:%u ", mark, binding.name, binding.match.uid);
	}
}

int bound_cells_apply(struct rollout *rollout, char **error)
{
	int ret = rollout->store ? rollout->store(rollout, error) : 0;

	rollout->is_in_force = !ret;
	if (!ret)
		list_names(rollout->set, rollout->mode == ROLLOUT_DENYING ? "!" : "");
	return ret;
}

void bound_cells_confirm(void)
{
}

bool bound_cells_any(void)
{
	return in_force.count;
}

/* The linker's --wrap chooses these names. NOLINTBEGIN(bugprone-reserved-identifier) */
typeof(read_file) __wrap_read_file;
typeof(update_file) __wrap_update_file;

int __wrap_read_file(const char *path, size_t limit, byte_vec *content)
{
	if (strcmp(path, BINDINGS_FILE))
		return -ENOENT;
	bytes_append(content, stored.items, stored.count);
	return 0;
}

int __wrap_update_file(const char *path, const void *data, size_t size, mode_t mode)
{
	if (disk_is_full)
		return -ENOSPC;
	stored.count = 0;
	bytes_append(&stored, data, size);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void ignore(struct cell *cell)
{
}

static bool is_settled(struct cell *cell)
{
	return true;
}

static void ignore_start(struct cell *cell, const struct ucred *by)
{
}

static struct cell *start_cell(const char *name, uid_t owner, struct cell *parent)
{
	static struct ruleset ruleset;
	static struct cached_table table = { .ruleset = &ruleset };
	struct cell *cell = cell_new(0, owner);

	cell_set_parent(cell, parent);
	cell->enclosing[0] = parent ? parent->id : 0;
	quota_force(cell_creator(cell), RESOURCE_CELLS, 1);
	cell->tmp = copy_string(name);
	cell->terms.name = name;
	memset(cell->terms.limits, 0xff, sizeof(cell->terms.limits));
	cell->placement.table = &table;
	cell_publish(cell, NULL);
	cell_in_kernel(cell)->processes = 1;
	return cell;
}

static void run_timers(void)
{
	event_base_loop(events, 0);
}

static void a_cell_ends_after_those_within_it_and_its_slot_waits_for_the_last_label(void **state)
{
	struct cell *outer = start_cell("outer", USER, NULL),
		    *inner = start_cell("inner", USER, outer);
	struct cordon_cell *shared = cell_in_kernel(inner);

	shared->labels = 1;
	cell_end(outer);
	run_timers();
	assert_string_equal(ended.items, "inner outer ");
	assert_true(shared->flags & CORDON_CELL_ENDING && !shared->ticket);
	assert_int_equal(cell_count(), 2);

	shared->labels = 0;
	cell_advance(inner);
	run_timers();
	assert_int_equal(cell_count(), 0);
}

static void a_cell_is_changed_only_by_its_owner_from_around_it(void **state)
{
	struct cell *outer = start_cell("outer", USER, NULL),
		    *inner = start_cell("inner", USER, outer), *found;
	struct caller owner = { USER }, stranger = { USER + 1 },
		      in_outer = { USER, { { outer }, 1 } };
	struct caller root_in_inner = { 0, { { outer, inner }, 2 } };
	__free char *error = NULL;

	assert_true(caller_may_change(&owner, outer) && caller_may_change(&in_outer, inner));
	assert_false(caller_may_change(&in_outer, outer) ||
		     caller_may_change(&root_in_inner, inner));
	assert_int_equal(caller_find(&owner, "inner", &found, &error), 0);
	assert_int_equal(caller_find(&stranger, "inner", &found, &error), -ESRCH);
	assert_int_equal(caller_find(&root_in_inner, "outer", &found, &error), -ESRCH);
	cell_end(outer);
	run_timers();
}

static void a_quota_binds_each_user_and_confined_root(void **state)
{
	__free char *error = NULL;

	settings.cells_per_user = 2;
	assert_int_equal(quota_charge(USER, RESOURCE_CELLS, 2, &error), 0);
	assert_int_equal(quota_charge(USER, RESOURCE_CELLS, 1, &error), -EDQUOT);
	assert_int_equal(quota_charge(USER + 1, RESOURCE_CELLS, 2, &error), 0);
	assert_int_equal(quota_charge(quota_user(0, true), RESOURCE_CELLS, 3, &error), -EDQUOT);
	assert_int_equal(quota_charge(quota_user(0, false), RESOURCE_CELLS, 3, &error), 0);
	quota_refund(USER, RESOURCE_CELLS, 1);
	assert_int_equal(quota_charge(USER, RESOURCE_CELLS, 1, &error), 0);
}

/* With no @uid, its file is broken. */
static struct loaded with_binding(byte_vec *set, const char *name, uid_t uid)
{
	resolved_binding_encode(
		&(struct resolved_binding){ name,
					    uid ? "" : "broken",
					    { .match = uid ? CORDON_MATCH_USER : 0, .uid = uid } },
		set);
	return (struct loaded){ .bindings_flaw = "", .bindings = wire_from(set) };
}

static void bindings_outlast_a_full_disk_and_a_broken_file(void **state)
{
	__free byte_vec good = {}, bad = {};
	struct loaded loaded = with_binding(&good, "old", 1);
	__free char *error = NULL;

	disk_is_full = true;
	bindings_start(&loaded, NULL);
	assert_string_equal(in_force.items, "!old:1 ");
	disk_is_full = false;
	bindings_retry();
	assert_string_equal(in_force.items, "old:1 ");
	assert_string_equal(bindings_problem(), "");

	with_binding(&bad, "old", 0);
	loaded = with_binding(&bad, "new", 2);
	assert_int_equal(bindings_reload(&loaded, false, NULL, &(bool){ false }, &error), -EINVAL);
	assert_string_equal(in_force.items, "old:1 ");
	in_force.count = 0;
	bindings_start(&loaded, NULL);
	assert_string_equal(in_force.items, "old:1 new:2 ");
	assert_string_equal(bindings_problem(),
			    "broken; the bindings of the last good reload are in force");
}

int main(void)
{
	kernel.state = zalloc(sizeof(*kernel.state));
	metrics = zalloc(sizeof(*metrics));
	events = must(event_base_new());
	cell_hooks =
		(struct cell_hooks){ ignore, ignore_start, ignore, ignore, is_settled, ignore };
	SUITE_ADD(a_cell_ends_after_those_within_it_and_its_slot_waits_for_the_last_label);
	SUITE_ADD(a_cell_is_changed_only_by_its_owner_from_around_it);
	SUITE_ADD(a_quota_binds_each_user_and_confined_root);
	SUITE_ADD(bindings_outlast_a_full_disk_and_a_broken_file);
	return suite_run("daemon");
}
