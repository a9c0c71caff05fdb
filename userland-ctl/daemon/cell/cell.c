// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/cell.h"

#include <errno.h>
#include <sys/param.h>

#include "audit/digest.h"
#include "daemon/cell/cgroup.h"
#include "daemon/cell/latch.h"
#include "daemon/cell/record.h"
#include "daemon/cell/runs.h"
#include "daemon/cell/synthetic.h"
#include "daemon/cell/tmpdir.h"
#include "daemon/cell/verdicts.h"
#include "daemon/core/metrics.h"
#include "daemon/kernel/cells.h"
#include "daemon/kernel/cgroups.h"
#include "daemon/kernel/ipc.h"
#include "daemon/kernel/secrets.h"
#include "daemon/kernel/sweep.h"
#include "policy/match/shortlist.h"
#include "policy/rules/named_rights.h"

#define MAX_RETRY_MS 1000
/* For the gate to deliver what a command sent just before it exited. */
#define FLOW_GRACE_NS (10000 * NS_PER_MS)
/* Enough steps to look through the largest sensible profile once. */
#define MAX_EFFORT 4000000
/* Something outside the cell has been moved into its cgroup, and is not ours to end. */
#define MAX_CGROUP_RETRIES 12

struct cell_hooks cell_hooks;
struct cell *cells[CORDON_MAX_CELLS];
static uint32_t end_slot = SELF_TEST_SLOT + 1;

struct cell *cell_next(const struct cell *cell)
{
	for (uint32_t slot = cell ? cell->slot + 1 : 0; slot < end_slot; slot++) {
		if (cells[slot])
			return cells[slot];
	}
	return NULL;
}

struct cell *cell_by_id(uint64_t id)
{
	struct cell *cell = NULL;

	while (id && (cell = cell_next(cell)) && cell->id != id)
		;
	return cell;
}

size_t cell_count(void)
{
	return metrics->cells;
}

/* Read with a full barrier, which orders it after a store of CORDON_CELL_ENDING. */
static uint32_t read_count(__u32 *counter)
{
	return __atomic_load_n(counter, __ATOMIC_SEQ_CST);
}

static void on_timer(int fd, short what, void *cell)
{
	cell_advance(cell);
}

static void wake_after(struct cell *cell, uint64_t milliseconds)
{
	struct timeval delay = after_ms(milliseconds);

	if (!cell->timer)
		cell->timer = must(evtimer_new(events, on_timer, cell));
	evtimer_add(cell->timer, &delay);
}

void cell_wake(struct cell *cell)
{
	wake_after(cell, 0);
}

void cell_retry(struct cell *cell)
{
	wake_after(cell, MIN(2U << MIN(cell->retries, 16), MAX_RETRY_MS));
	cell->retries++;
}

struct cell *cell_new(uint32_t slot, uid_t owner)
{
	struct cell *cell;

	for (uint32_t at = SELF_TEST_SLOT + 1; !slot && at < CORDON_MAX_CELLS; at++) {
		if (!cells[at] && !read_count(&kernel.state->cells[at].labels))
			slot = at;
	}
	if (!slot)
		return NULL;

	cell = cells[slot] = zalloc(sizeof(*cell));
	cell->slot = slot;
	cell->owner = cell->user = owner;
	cell->id = cell_in_kernel(cell)->id ?: ++kernel.state->last_id;
	end_slot = MAX(end_slot, slot + 1);
	metrics->cells++;
	return cell;
}

void cell_set_parent(struct cell *cell, struct cell *parent)
{
	cell->parent = parent;
	if (parent) {
		parent->children++;
		parent->live_children++;
	}
}

int cell_set_terms(struct cell *cell, struct wire terms, char **error)
{
	quota_refund(cell_creator(cell), RESOURCE_BYTES, cell->encoded_terms.count);
	quota_force(cell_creator(cell), RESOURCE_BYTES, terms.left);
	terms_release(&cell->terms);
	cell->encoded_terms.count = 0;
	bytes_append(&cell->encoded_terms, terms.next, terms.left);

	terms = wire_from(&cell->encoded_terms);
	terms_decode(&terms, &cell->terms);
	vec_push(&cell->terms.values, { VARIABLE_TMP, cell->tmp });
	if (!wire_finished(&terms) || cell->terms.values.count > MAX_VARIABLE_VALUES)
		return fail(error, EPROTO, "the request is malformed");
	return 0;
}

void cell_set_flags(struct cell *cell, uint32_t mask, uint32_t flags)
{
	__u32 *shared = &cell_in_kernel(cell)->flags, old = *shared;

	while (!__atomic_compare_exchange_n(shared, &old, (old & ~mask) | flags, true,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
}

static bool decide_by(typeof(decide) *method, struct cell *cell, enum right right, const char *key,
		      struct decision *decision)
{
	struct boundary view =
		terms_view(&cell->terms, ruleset_rules(cell->placement.table->ruleset));
	uint64_t effort = MAX_EFFORT, start = now_ns();

	if (!view.rules.count ||
	    quota_charge(cell_occupant(cell), RESOURCE_TIME, 0, &ignored_error))
		return false;
	view.fired = cell_fired(cell);
	if (method == decide_without_denies)
		view.rules = shortlist_for(&view, cell->placement.table->ruleset->id, key);
	*decision = method(&view, right, key, &effort);
	quota_force(cell_occupant(cell), RESOURCE_TIME, now_ns() - start);
	return effort;
}

bool cell_decide(struct cell *cell, enum right right, const char *key, struct decision *decision)
{
	return decide_by(decide, cell, right, key, decision);
}

bool cell_decide_allowed(struct cell *cell, enum right right, const char *key,
			 struct decision *decision)
{
	return decide_by(decide_without_denies, cell, right, key, decision);
}

static void update_flags(struct cell *cell)
{
	static const uint32_t of_level[AUDIT_LEVELS] = { 0, CORDON_CELL_VERBOSE,
							 CORDON_CELL_VERBOSE | CORDON_CELL_STRICT };
	static const uint32_t of_mode[MODES] = { 0, CORDON_CELL_DRY_RUN, CORDON_CELL_LEARNING };
	struct ruleset *ruleset = cell->placement.table->ruleset;

	ruleset_rules(ruleset);
	if (ruleset->guards_host)
		kernel.state->has_sandboxes = true;
	cell_set_flags(cell,
		       of_level[AUDIT_STRICT] | CORDON_CELL_GUARDS | CORDON_CELL_DRY_RUN |
			       CORDON_CELL_LEARNING | CORDON_CELL_NAMES | CORDON_CELL_MODELS |
			       CORDON_CELL_REVIEWS | CORDON_CELL_COMMANDS | CORDON_CELL_INSPECTS |
			       CORDON_CELL_PROGRAMS,
		       of_level[cell->terms.audit] | of_mode[cell->terms.mode] |
			       (ruleset->names_hosts ? CORDON_CELL_NAMES : 0) |
			       (ruleset->restricts_commands ? CORDON_CELL_COMMANDS : 0) |
			       (ruleset->inspects ? CORDON_CELL_INSPECTS | CORDON_CELL_NAMES : 0) |
			       (ruleset->guards_host ? CORDON_CELL_GUARDS : 0) |
			       (ruleset->has_programs ? CORDON_CELL_PROGRAMS : 0) |
			       (ruleset->reviews ? CORDON_CELL_REVIEWS : 0) |
			       (ruleset->allows_models ? CORDON_CELL_MODELS : 0));
}

static void set_entries(struct cordon_cell *shared, uint64_t entries)
{
	__atomic_store_n(&shared->entries, entries, __ATOMIC_SEQ_CST);
	__atomic_store_n(&shared->generation, ++kernel.state->last_serial, __ATOMIC_SEQ_CST);
}

static void update_sandbox_rights(struct cell *cell)
{
	__free char *file = format("%s/file", cell->tmp);

	cell_in_kernel(cell)->sandbox_rights =
		cell_verdict(cell, VIEW_EXACT, file) & CORDON_ALL_RIGHTS;
}

void cell_tie_to_host(struct cell *cell)
{
	kernel.state->has_sandboxes = true;
	update_sandbox_rights(cell);
	cell_set_flags(cell, CORDON_CELL_OF_HOST, CORDON_CELL_OF_HOST);
	set_entries(cell_in_kernel(cell), cell_in_kernel(cell)->entries);
}

/* A container's paths are its own, and so are those of a cell that was started in a sandbox. */
static bool can_nest(const struct cell *cell)
{
	return cell->terms.capabilities & CORDON_MAY_NEST &&
	       (cell->binding ? !cell->workload.kind : cell->began_on_host) &&
	       (!cell->parent ||
		cell_has_flag(cell->parent, CORDON_CELL_OF_HOST | CORDON_CELL_OPEN));
}

void cell_update_kernel(struct cell *cell)
{
	struct ruleset *ruleset = cell->placement.table->ruleset;
	struct cordon_cell *shared = cell_in_kernel(cell);

	shared->workspace = digest_workspace(&cell->terms.values);
	shared->user = cell->user;
	shared->journal_is_full = false;
	shared->capabilities = cell->terms.capabilities & ~forbidden_capabilities;
	shared->max_processes = MIN(cell->terms.limits[LIMIT_PROCESSES], UINT32_MAX);
	shared->table = cell->placement.table->region;
	shared->prefixes = cell->placement.prefixes;
	ruleset_rules(ruleset);
	shared->program_rights = ruleset->program_rights;
	/* No trigger may be read from an automaton that lacks it. */
	shared->triggers &= ruleset->triggers;
	set_entries(shared, placement_entries(&cell->placement));
	if (ruleset->triggers && !shared->latch)
		shared->latch = latch_for(cell);
	__atomic_store_n(&shared->triggers, ruleset->triggers, __ATOMIC_SEQ_CST);
	update_flags(cell);
	if (can_nest(cell) || cell_has_flag(cell, CORDON_CELL_OF_HOST))
		cell_tie_to_host(cell);
}

static uint64_t deadline_of(const struct cell *cell, uint64_t now)
{
	uint64_t timeout = cell->terms.limits[LIMIT_TIMEOUT];

	/* A century is as good as never, and cannot overflow. */
	return timeout == UNLIMITED ? 0 : now + MIN(timeout, 1ULL << 42) * NS_PER_MS;
}

void cell_publish(struct cell *cell, const struct ucred *by)
{
	struct cordon_cell *shared = cell_in_kernel(cell);

	shared->born = now_ns();
	shared->deadline = deadline_of(cell, shared->born);
	shared->parent = cell->parent ? cell->parent->slot : 0;
	shared->flags = cell->binding ? CORDON_CELL_BOUND | cell->first_flags : 0;
	memset(shared->backlog, 0, sizeof(shared->backlog));
	memset(shared->share_used, 0, sizeof(shared->share_used));
	shared->last_flow = 0;
	shared->tool_calls = 0;
	shared->triggers = 0;
	shared->latch = 0;
	cell_hooks.prepare(cell);
	memset(shared->lost, 0, sizeof(shared->lost));
	memset(shared->lost_told, 0, sizeof(shared->lost_told));
	cell_update_kernel(cell);
	__atomic_store_n(&shared->id, cell->id, __ATOMIC_SEQ_CST);
	while (!shared->ticket)
		arc4random_buf(&shared->ticket, sizeof(shared->ticket));

	cell->stage = STAGE_LIVE;
	metrics->cells_started++;
	cell_hooks.started(cell, by);
	if (shared->deadline)
		wake_after(cell, cell->terms.limits[LIMIT_TIMEOUT]);
}

void cell_watch(struct cell *cell, struct watcher *watcher)
{
	watcher->cell = cell;
	watcher->lost_before = cell_lost_denials(cell);
	LIST_INSERT_HEAD(&cell->watchers, watcher, link);
}

void cell_unwatch(struct watcher *watcher)
{
	struct cell *cell = take(watcher->cell);

	if (!cell)
		return;
	LIST_REMOVE(watcher, link);
	if (watcher->ends_it)
		cell_end(cell);
	else
		cell_advance(cell);
}

static void cell_free(struct cell *cell)
{
	struct cell *parent = cell->parent;

	/* Whatever the ring still has of it could not be named later. */
	if (cell_in_kernel(cell)->id)
		cell_hooks.ended(cell);
	if (cell_in_kernel(cell)->flags & CORDON_CELL_TRANSITS)
		transition_delete(cell->id);
	if (cell_in_kernel(cell)->flags & CORDON_CELL_PROGRAMS)
		program_targets_delete(cell->id);
	/* From here on the next daemon finds nothing in the slot, and so clears its words. */
	set_entries(cell_in_kernel(cell), 0);
	__atomic_store_n(&cell_in_kernel(cell)->id, 0, __ATOMIC_SEQ_CST);
	record_remove(cell, &cell->placement);
	placement_release(&cell->placement);
	synthetics_release(cell);
	secrets_store(cell->id, (struct wire){}, NULL);
	quota_refund(cell_creator(cell), RESOURCE_BYTES, cell->encoded_terms.count);

	cells[cell->slot] = NULL;
	metrics->cells--;
	while (end_slot > SELF_TEST_SLOT + 1 && !cells[end_slot - 1])
		end_slot--;

	if (cell->timer)
		event_free(cell->timer);
	if (cell->unread)
		denial_summary_release(cell->unread);
	free(cell->unread);
	recent_runs_free(cell->runs);
	terms_release(&cell->terms);
	free(cell->encoded_terms.items);
	free(cell->tmp);
	free(cell->cgroup);
	free(cell->binding);
	workload_release(&cell->workload);
	free(cell);

	if (parent && !--parent->children)
		wake_after(parent, 0);
}

static void become_gone(void *context)
{
	struct cell *cell = context;
	struct watcher *watcher;

	if (cell->stage != STAGE_DRAFT)
		cell_hooks.ended(cell);
	cell->stage = STAGE_GONE;
	quota_refund(cell_creator(cell), RESOURCE_CELLS, 1);
	if (cell->parent && !--cell->parent->live_children)
		wake_after(cell->parent, 0);

	while ((watcher = LIST_FIRST(&cell->watchers))) {
		LIST_REMOVE(watcher, link);
		watcher->cell = NULL;
		watcher->on_gone(watcher);
	}
	cell_advance(cell);
}

static void finish_ending(struct cell *cell)
{
	if (read_count(&cell_in_kernel(cell)->processes) && sweep_kill(cell->slot)) {
		cell_retry(cell);
		return;
	}
	if (cell_is_brokered(cell) && !workload_stop(cell)) {
		cell_retry(cell);
		return;
	}
	/* Their directories and cgroups lie in this one's. The last of them wakes it. */
	if (cell->live_children || !cell_hooks.has_settled(cell))
		return;
	if (cell->cgroup && !cgroup_remove(cell->cgroup) && cell->retries < MAX_CGROUP_RETRIES) {
		cell_retry(cell);
		return;
	}

	cell->stage = STAGE_CLEANING;
	if (cell_in_kernel(cell)->flags & CORDON_CELL_MADE_IPC)
		ipc_remove_objects(cell->id);
	tmpdir_remove(cell->tmp, cell->user, become_gone, cell);
}

static void begin_ending(struct cell *cell)
{
	cell_set_flags(cell, CORDON_CELL_ENDING, CORDON_CELL_ENDING);
	cell_in_kernel(cell)->ticket = 0;
	cell->stage = STAGE_ENDING;
	if (!cell_is_brokered(cell))
		workload_withdraw(cell);
	cell_hooks.ending(cell);

	for (struct cell *other = NULL; cell->live_children && (other = cell_next(other));) {
		if (other->parent == cell && other->stage == STAGE_LIVE) {
			begin_ending(other);
			wake_after(other, 0);
		}
	}
}

void cell_end(struct cell *cell)
{
	if (cell->stage == STAGE_DRAFT) {
		tmpdir_remove(cell->tmp, cell->user, NULL, NULL);
		become_gone(cell);
		return;
	}
	if (cell->stage == STAGE_LIVE)
		begin_ending(cell);
	cell_advance(cell);
}

static bool has_reason_to_live(struct cell *cell)
{
	struct cordon_cell *shared = cell_in_kernel(cell);
	const struct watcher *watcher;
	uint64_t now = now_ns();

	if (shared->flags & CORDON_CELL_ENDING || (shared->deadline && now >= shared->deadline))
		return false;
	if (shared->deadline)
		wake_after(cell, howmany(shared->deadline - now, NS_PER_MS));

	LIST_FOREACH(watcher, &cell->watchers, link) {
		if (watcher->holds)
			return true;
	}
	if (read_count(&shared->processes) || shared->flags & CORDON_CELL_OF_PROGRAM)
		return true;
	/* Nothing tells of a cgroup's end, which mostly follows that of its last process. */
	if (cell->workload.kind >= WORKLOAD_CGROUP)
		wake_after(cell, MAX_RETRY_MS);
	/* A reload that is on trial may yet have to go back to it. */
	return (cell_is_standing(cell) || cell_has_flag(cell, CORDON_CELL_ON_TRIAL)) &&
	       workload_exists(cell);
}

static bool awaits_gate(struct cell *cell)
{
	uint64_t last = cell_in_kernel(cell)->last_flow, now = now_ns();

	if (!cell_in_kernel(cell)->id || !last || now > last + FLOW_GRACE_NS)
		return false;
	wake_after(cell, howmany(last + FLOW_GRACE_NS - now, NS_PER_MS) + 1);
	return true;
}

void cell_advance(struct cell *cell)
{
	if (cell->stage == STAGE_LIVE &&
	    (cell->workload.kind || cell_has_flag(cell, CORDON_CELL_OF_PROGRAM)))
		cell_hooks.woken(cell);
	if (cell->stage == STAGE_LIVE && !has_reason_to_live(cell))
		begin_ending(cell);

	if (cell->stage == STAGE_ENDING)
		finish_ending(cell);
	else if (cell->stage == STAGE_GONE && !cell->children && !cell->model_calls &&
		 !read_count(&cell_in_kernel(cell)->labels) && !awaits_gate(cell))
		cell_free(cell);
}

void confines_from_label(struct confines *confines, const struct cordon_label *label)
{
	confines->count = 0;
	for (int i = 0; i < CORDON_LABEL_CELLS && label->cells[i]; i++) {
		struct cell *cell = cells[label->cells[i] & CORDON_SLOT_MASK];

		if (cell && cell->stage != STAGE_DRAFT &&
		    cell_in_kernel(cell)->born <= label->taken)
			confines->cells[confines->count++] = cell;
	}
}
