// SPDX-License-Identifier: GPL-2.0
/* "cordon reload", with its preview and its trial, and "cordon bindings". */
#include <errno.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/paths.h"
#include "config/lockout.h"
#include "daemon/audit/audit.h"
#include "daemon/bindings/accounts.h"
#include "daemon/bindings/bindings.h"
#include "daemon/bindings/lockout.h"
#include "daemon/cell/team.h"
#include "daemon/configure.h"
#include "daemon/requests.h"
#include "daemon/serving/spending.h"

struct reload {
	struct pending pending;
	uint64_t number;
	uint64_t generation;
	struct ucred by;
	bool is_survey;
	bool is_preview;
	uint64_t revert_after;
};

static uint64_t last_started, last_applied;

static struct {
	struct event *timer;
	uint64_t deadline;
	byte_vec settings; /* see configure_keep() */
} trial;

/* While the reload may yet fail, the old files need protecting as well as the new. */
static int protect_both(const struct loaded *loaded, byte_vec *old, char **error)
{
	__free byte_vec both = {};

	read_file(PROTECTED_FILE, SIZE_MAX, old);
	bytes_append(&both, old->items ?: "", old->count);
	if (old->count != loaded->protected.left ||
	    memcmp(both.items, loaded->protected.next, old->count))
		bytes_append(&both, loaded->protected.next, loaded->protected.left);
	return configure_protection(wire_from(&both), error);
}

static void note_trial(const struct ucred *by, const char *kind, const char *reason)
{
	audit_control_event(
		NULL, by,
		&(struct entry){ .op = "binding", .object = "*", .kind = kind, .reason = reason });
}

static void on_deadline(int fd, short what, void *context)
{
	note_trial(NULL, "revert", "the reload was not confirmed in time");
	bindings_revert();
	configure_revert();
	drift_look_soon();
}

static void begin_trial(const struct reload *reload, const struct loaded *loaded)
{
	struct timeval delay = after_ms(reload->revert_after);

	trial.timer = trial.timer ?: must(evtimer_new(events, on_deadline, NULL));
	trial.deadline = now_ms() + reload->revert_after;
	evtimer_add(trial.timer, &delay);
	configure_encode(loaded, &trial.settings);
	note_trial(&reload->by, "try", "the reload is taken back unless it is confirmed");
}

static int apply(const struct reload *reload, const struct loaded *loaded,
		 struct configuration *next, char **error)
{
	bool is_trial = reload->revert_after, is_in_force;
	__free byte_vec old = {};
	int ret = protect_both(loaded, &old, error);

	if (ret)
		return ret;
	ret = bindings_reload(loaded, is_trial, &reload->by, &is_in_force, error);
	if (!is_in_force || !is_trial)
		configure_protection(is_in_force ? loaded->protected : wire_from(&old),
				     &ignored_error);
	if (!is_in_force)
		return ret;
	configuration_apply(next);
	accounts_follow();
	drift_look_soon();
	if (is_trial) {
		begin_trial(reload, loaded);
		return ret;
	}
	configure_encode(loaded, &confirmed_settings);
	if (trial.timer)
		evtimer_del(trial.timer);
	return ret;
}

static struct binding_summary *summary_of(struct survey *survey, const char *name)
{
	return vec_find(known, &survey->bindings, !strcmp(known->name, name));
}

static void summarize(struct survey *survey)
{
	resolved_for_each(resolved_binding, binding, wire_from(&stored_bindings.in_force))
		vec_push(&survey->bindings, { binding.name, binding.digest });
	for (const struct cell *cell = NULL; (cell = cell_next(cell));) {
		struct binding_summary *summary;

		if (cell->stage != STAGE_LIVE || !team_of(cell) || cell_is_open(cell))
			continue;
		summary = summary_of(survey, cell->binding);
		if (!summary && cell_in_kernel(cell)->processes) {
			summary = vec_extend(&survey->bindings, 1);
			*summary = (struct binding_summary){ cell->binding, .is_removed = true };
		}
		if (summary && (summary->is_removed || cell_is_standing(cell))) {
			summary->processes += cell_in_kernel(cell)->processes;
			summary->is_frozen |= cell_has_flag(cell, CORDON_CELL_FROZEN);
			summary->dry_run |= cell->terms.mode != MODE_ENFORCE;
		}
	}
	survey->problem = configure_problem();
	survey->revert_in =
		stored_bindings.is_on_trial ? MAX(trial.deadline, now_ms() + 1) - now_ms() : 0;
}

/* A binding that is renamed and matches others as well looks like a new one. */
static void warn_of_refills(struct comparison *comparison)
{
	bool has_new = vec_find(finding, &comparison->findings, finding->kind == FINDING_ADDED);

	for (size_t i = 0; has_new && i < comparison->findings.count; i++) {
		struct binding_finding finding = comparison->findings.items[i];

		if (finding.kind == FINDING_REMOVED && spending_has_ledgers(finding.binding))
			comparison_add(
				comparison, FINDING_WARNING, finding.binding,
				"what %s has spent does not count against any new binding, whose budget starts in full",
				finding.binding);
	}
}

static int reload_or_preview(const struct reload *reload, const struct loaded *loaded,
			     struct drift *drift, char **error)
{
	__cleanup(configuration_release) struct configuration next = { .metrics_listener = -1 };
	const char *flaw = bindings_first_flaw(loaded);
	const struct binding_finding *lockout;
	int ret = configuration_prepare(loaded, &next, error);

	ret = ret ?: flaw ? fail(error, EINVAL, "%s", flaw) : drift_find(loaded, drift, error);
	if (ret)
		return ret;
	lockout_find_running(drift, reload->by.pid);
	warn_of_refills(&drift->comparison);
	if (reload->is_preview)
		return 0;
	/* Or a deployment that happens to run would confirm it. */
	if (stored_bindings.is_on_trial && !reload->revert_after)
		return fail(
			error, EBUSY,
			"the last reload is on trial, so nothing was changed; keep it with cordon reload --confirm, or wait until it is taken back");
	lockout = vec_find(finding, &drift->comparison.findings, finding->kind == FINDING_LOCKOUT);
	if (lockout && !reload->revert_after)
		return fail(error, EPERM, "%s. Nothing was changed; " LOCKOUT_ADVICE,
			    lockout->text);
	last_applied = reload->number;
	return apply(reload, loaded, &next, error);
}

static void on_loaded(void *context, const struct loaded *loaded, const char *failure);

static int load(struct reload *reload, char **error)
{
	reload->number = ++last_started;
	reload->generation = stored_bindings.generation;
	return drift_load(reload->is_survey ? "survey" : "all",
			  reload->is_survey ? 0 : lockout_login_of(reload->by.pid), on_loaded,
			  reload, error);
}

static void on_loaded(void *context, const struct loaded *loaded, const char *failure)
{
	__cleanup(drift_release) struct drift drift = {};
	__free struct reload *reload = context;
	__free struct survey survey = {};
	__free char *error = NULL;
	int ret;

	/* Reloads run side by side, so that one that hangs stops no other. */
	if (reload->pending.connection &&
	    (reload->is_survey ? reload->generation != stored_bindings.generation :
				 reload->number < last_applied)) {
		ret = load(reload, &error);
		if (!ret) {
			reload = NULL;
			return;
		}
	} else if (!loaded || !reload->pending.connection) {
		ret = fail(&error, EIO, "%s", failure ?: "");
	} else if (!reload->is_survey) {
		ret = reload_or_preview(reload, loaded, &drift, &error);
	} else if (!(ret = drift_find(loaded, &drift, &error))) {
		drift_report(&drift);
	}
	survey = (struct survey){ .findings = drift.comparison.findings, .strays = drift.strays };
	summarize(&survey);
	pending_finish(&reload->pending, ret, error, &(union reply){ .survey = survey });
}

static int confirm(struct call *call)
{
	int ret =
		stored_bindings.is_on_trial ?
			bindings_confirm(&call->error) :
			fail(&call->error, ESRCH,
			     "no reload waits to be confirmed; if its time has run out, it has been taken back");

	if (ret)
		return ret;
	evtimer_del(trial.timer);
	confirmed_settings.count = 0;
	bytes_append(&confirmed_settings, trial.settings.items, trial.settings.count);
	note_trial(&call->connection->peer, "confirm", "the reload was confirmed");
	return 0;
}

int handle_reload(struct call *call)
{
	const struct request *request = call->request;
	__free struct reload *reload = zalloc(sizeof(*reload));
	int ret;

	if (call->caller.uid || call->caller.confines.count)
		return fail(&call->error, EPERM, "only root, outside any cell, may %s",
			    request->kind == REQUEST_BINDINGS ? "list the bindings" : "reload");
	if (request->kind == REQUEST_CONFIRM)
		return confirm(call);
	*reload = (struct reload){ .by = call->connection->peer,
				   .is_survey = request->kind == REQUEST_BINDINGS,
				   .is_preview = request->reload.is_preview,
				   .revert_after = request->reload.revert_after };
	ret = load(reload, &call->error);
	if (ret)
		return ret;
	pending_begin(&take(reload)->pending, call->connection);
	return ANSWERED;
}
