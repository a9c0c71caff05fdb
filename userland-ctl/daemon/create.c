// SPDX-License-Identifier: GPL-2.0
#include "daemon/create.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "daemon/audit/trail.h"
#include "daemon/cell/latch.h"
#include "daemon/cell/recent.h"
#include "daemon/cell/record.h"
#include "daemon/cell/tmpdir.h"
#include "daemon/control/entries.h"
#include "daemon/control/limits.h"
#include "daemon/control/review.h"
#include "daemon/kernel/secrets.h"
#include "daemon/kernel/sweep.h"
#include "daemon/net/hosts.h"
#include "daemon/net/networks.h"
#include "daemon/net/proxy.h"
#include "daemon/serving/models.h"
#include "daemon/serving/providers.h"

/* Building a prefix trie takes the daemon's own time. */
#define MAX_VARIABLE_BYTES (64 << 10)

struct creation {
	struct compilation compilation;
	struct cell *cell;
	struct pending pending;
	pid_t target; /* to attach */
	uint32_t program_entries;
	uint32_t alike_entries;
};

uint64_t cell_time_left(const struct cell *cell)
{
	uint64_t deadline = cell_in_kernel(cell)->deadline, now = now_ns();

	if (!deadline)
		return UNLIMITED;
	return deadline > now ? (deadline - now) / NS_PER_MS : 0;
}

struct admission cell_admission(const struct cell *cell, bool with_ticket)
{
	struct admission admission = { .id = cell->id,
				       .slot = cell->slot,
				       .user = cell->user,
				       .tmp = cell->tmp,
				       .is_bound = cell->binding,
				       .time_left = UNLIMITED };

	for (enum api api = 0; api < APIS; api++) {
		const struct provider *provider = models_provider_for(cell, api);

		admission.providers[api] = provider ? provider->name : "";
		admission.clouds[api] = provider ? provider->cloud : CLOUD_NONE;
	}
	if (with_ticket)
		admission.ticket = cell_in_kernel(cell)->ticket;
	for (; cell; cell = cell->parent) {
		admission.time_left = MIN(admission.time_left, cell_time_left(cell));
		admission.needs_settling |= limits_need_cgroup(cell);
	}
	return admission;
}

static void on_denial(struct watcher *watcher, const struct denial *denial)
{
	denial_summary_add(&((struct connection *)watcher)->denied, denial);
}

static void do_nothing(struct watcher *watcher)
{
}

void create_hold(struct connection *connection, struct cell *cell, bool ends_it)
{
	connection->watcher = (struct watcher){
		.holds = true,
		.ends_it = ends_it,
		.call = connection->call,
		.on_gone = do_nothing,
		.on_denial = on_denial,
	};
	cell_watch(cell, &connection->watcher);
}

static int attach(struct cell *cell, pid_t target, char **error)
{
	struct cordon_sweep sweep = { CORDON_SWEEP_ATTACH, cell->slot, target, cell->owner };
	int ret = sweep_until_stable(sweep, error);

	if (!cell_in_kernel(cell)->processes)
		return ret ?: fail(error, ESRCH, "process %d is gone", target);
	if (ret)
		set_error(error, "%s; the rest is confined in cell %" PRIu64, *error, cell->id);
	return ret;
}

static int complete(struct creation *creation, char **error)
{
	struct connection *connection = creation->pending.connection;
	struct cell *cell = creation->cell;
	struct boundary view =
		terms_view(&cell->terms, ruleset_rules(creation->compilation.ruleset));
	int ret;

	if (!connection || (cell->parent && cell->parent->stage != STAGE_LIVE))
		return fail(error, ESRCH, "the caller's cell has ended");
	hosts_refresh();
	ret = providers_prepare_for(cell, &view, error);
	if (!ret && creation->compilation.ruleset->inspects)
		ret = proxy_prepare(error);
	ret = ret ?: latch_prepare(cell, creation->compilation.ruleset, error);
	ret = ret ?: record_write(cell, &cell->placement, &cell->encoded_terms, error);
	if (ret)
		return ret;

	cell_publish(cell, &connection->peer);
	create_hold(connection, cell, cell->launcher);
	if (creation->program_entries)
		return program_register(cell, creation->program_entries, creation->alike_entries,
					error);
	return creation->target ? attach(cell, creation->target, error) : 0;
}

static void admit(struct connection *connection, struct cell *cell)
{
	if (cell && cell->stage == STAGE_LIVE)
		connection_reply(connection,
				 &(union reply){ .admission = cell_admission(cell, true) });
	else
		connection_fail(connection, -ESRCH, "the cell was ended before it began");
}

static void on_placed(struct compilation *compilation, int ret, const char *message)
{
	__free struct creation *creation = (struct creation *)compilation;
	struct connection *connection = creation->pending.connection;
	__free char *error = ret ? copy_string(message) : NULL;

	ret = ret ?: complete(creation, &error);
	if (!ret)
		recent_note(compilation);
	ruleset_put(compilation->ruleset);
	if (ret) {
		if (creation->cell->stage == STAGE_DRAFT)
			cell_end(creation->cell);
		pending_finish(&creation->pending, ret, error, NULL);
		return;
	}
	connection->pending = NULL;
	if (creation->target)
		limits_apply(connection, creation->cell, admit);
	else if (kernel.calls_can_wait)
		admit(connection, creation->cell);
	else /* its files are being tagged ahead of time */
		answer_after_review(connection, creation->cell, admit);
}

/* Anyone can fill the disk, and must not keep others' cells from starting by that. */
static void on_tmp_made(void *context, int ret)
{
	struct creation *creation = context;
	struct cell *cell = creation->cell;
	__free char *error = NULL;

	cell->lacks_tmp = ret == -ENOSPC || ret == -EDQUOT ||
			  (ret == -ENOENT && (!cell->parent || cell->parent->lacks_tmp));
	if (!ret || cell->lacks_tmp) {
		compiler_submit(&creation->compilation);
		return;
	}
	set_error(&error, "cannot make %s: %s", cell->tmp, strerror(-ret));
	on_placed(&creation->compilation, ret, error);
}

static void make_tmp(void *context)
{
	struct cell *cell = ((struct creation *)context)->cell;

	if (cell->parent)
		tmpdir_create_nested(cell->tmp, cell->user, on_tmp_made, context);
	else
		on_tmp_made(context, tmpdir_create(cell->tmp, cell->user));
}

static int check_name(const struct cell *cell, char **error)
{
	const char *name = cell->terms.name;

	if (!*name)
		return 0;
	if (strlen(name) > MAX_NAME_LENGTH || !name[strspn(name, "0123456789")])
		return fail(error, EINVAL, "a cell's name has up to %d bytes, and is not a number",
			    MAX_NAME_LENGTH);
	/* Only among siblings, or a cell could learn of those outside it. */
	for (struct cell *other = NULL; (other = cell_next(other));) {
		if (other != cell && other->stage <= STAGE_LIVE && other->owner == cell->owner &&
		    other->parent == cell->parent && !strcmp(other->terms.name, name))
			return fail(error, EEXIST, "cell %" PRIu64 " is already named \"%s\"",
				    other->id, name);
	}
	return 0;
}

static int check_values(const struct cell *cell, char **error)
{
	size_t bytes = 0;

	vec_for_each(known, &cell->terms.values)
		bytes += strlen(known->path);
	if (bytes > MAX_VARIABLE_BYTES || strlen(cell->terms.profile) > CORDON_PATH_MAX)
		return fail(error, E2BIG,
			    "the variables' values, or the profiles' names, are too long");
	return 0;
}

static int check_trail(struct cell *cell, char **error)
{
	if (cell->parent && cell_in_kernel(cell_outermost(cell))->flags & CORDON_CELL_MUTED) {
		for (const struct cell *one = cell; one; one = one->parent) {
			if (one->terms.audit == AUDIT_STRICT)
				return fail(
					error, EDQUOT,
					"the audit is strict, and the cells around this one have used up their share of the trail");
		}
	}
	if (cell->terms.audit == AUDIT_STRICT && *trail_problem())
		return fail(error, EIO, "the audit is strict, and cordond %s", trail_problem());
	return 0;
}

static int check_target(const struct caller *caller, pid_t target, char **error)
{
	__free char *path = format("/proc/%d", target);
	struct stat status;

	if (caller->confines.count)
		return fail(error, EPERM, "nothing can be attached from inside a cell");
	if (target <= 1 || target == getpid() || stat(path, &status))
		return fail(error, ESRCH, "there is no process %d that can be confined", target);
	if (caller->uid && status.st_uid != caller->uid)
		return fail(error, EPERM, "process %d is privileged or another user's", target);
	return 0;
}

static int check_depth(const struct caller *caller, char **error)
{
	size_t depth = 0;

	for (size_t i = 0; i < caller->confines.count; i++)
		depth += !caller->confines.cells[i]->binding;
	if (depth >= CORDON_MAX_NESTING)
		return fail(error, E2BIG, "cells nest only %d deep", CORDON_MAX_NESTING);
	return 0;
}

static struct cell *draft_cell(const struct caller *caller)
{
	struct cell *cell = cell_new(0, caller->uid), *parent = caller_cell(caller);

	if (!cell)
		return NULL;
	cell_set_parent(cell, parent);
	for (size_t i = 0; i < caller->confines.count; i++)
		cell->enclosing[i] = caller->confines.cells[i]->id;
	cell->tmp = tmpdir_name(parent ? parent->tmp : NULL, cell->id);
	return cell;
}

int create_cell(struct connection *connection, const struct caller *caller,
		const struct request *request, char **error)
{
	uid_t creator = quota_user(caller->uid, caller->confines.count);
	bool attaching = request->kind == REQUEST_ATTACH;
	struct ruleset *ruleset;
	struct creation *creation;
	struct cell *cell;
	int ret;

	/* To name a cell, the caller must be the one who started it. */
	if (request->create.program_entries && (!*request->cell || !caller_cell(caller)))
		return fail(error, EPERM, "only the one who started a cell can give it programs");
	ret = attaching ? check_target(caller, request->create.pid, error) :
			  check_depth(caller, error);
	ret = ret ?: quota_charge(creator, RESOURCE_CELLS, 1, error);
	if (ret)
		return ret;
	cell = draft_cell(caller);
	if (!cell) {
		quota_refund(creator, RESOURCE_CELLS, 1);
		return fail(error, ENOSPC, "all %d places for cells are taken", CORDON_MAX_CELLS);
	}

	ret = cell_set_terms(cell, request->create.terms, error);
	ret = ret ?: check_name(cell, error);
	ret = ret ?: check_values(cell, error);
	ret = ret ?: check_trail(cell, error);
	if (!ret && request->create.secrets.left)
		ret = secrets_store(cell->id, request->create.secrets, error);
	ret = ret ?: ruleset_get(creator, request->create.rules, &ruleset, error);
	if (ret) {
		cell_end(cell);
		return ret;
	}

	if (attaching && !caller->uid)
		user_of_process(request->create.pid, &cell->user);
	if (cell->terms.capabilities & CORDON_MAY_NEST)
		cell->began_on_host =
			process_is_on_host(attaching ? request->create.pid : connection->peer.pid);
	cell->kin = request->create.kin;
	cell->launcher = cell->terms.keep || attaching ? 0 : connection->peer.pid;
	creation = zalloc(sizeof(*creation));
	*creation = (struct creation){
		.compilation = { .ruleset = ruleset,
				 .values = &cell->terms.values,
				 .placement = &cell->placement,
				 .done = on_placed },
		.cell = cell,
		.target = attaching ? request->create.pid : 0,
		.program_entries = request->create.program_entries,
		.alike_entries = request->create.alike_entries,
	};
	pending_begin(&creation->pending, connection);
	networks_prepare(creation->target ?: connection->peer.pid, make_tmp, creation);
	return 0;
}
