// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/drift.h"

#include <glob.h>

#include "base/paths.h"
#include "base/string_map.h"
#include "daemon/audit/audit.h"
#include "daemon/bindings/bindings.h"
#include "daemon/bindings/bound_cells.h"
#include "daemon/cell/team.h"
#include "daemon/core/metrics.h"

/* With many bindings, looking is to take no more than this part of the time. */
#define REST_FACTOR 50

static struct {
	bool is_running;
	uint64_t generation; /* of the bindings when it began */
	uint64_t began;
	uint64_t next;
	struct string_map reported;
} looking;

/* Free its list of likely members. */
static struct loader_request request_for(uid_t administrator)
{
	struct loader_request request = { .bindings = wire_from(&stored_bindings.confirmed),
					  .administrator = administrator };

	for (const struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (team_of(cell) && cell->user != CORDON_ANY_UID)
			vec_push(&request.likely, { cell->binding, cell->user });
	}
	return request;
}

int drift_load(const char *role, uid_t administrator, loaded_fn *done, void *context, char **error)
{
	__free struct loader_request request = request_for(administrator);

	return loader_start(role, &request, done, context, error);
}

void drift_load_unattended(loaded_fn *done, void *context)
{
	__free struct loader_request request = request_for(0);

	request.is_unattended = true;
	loader_run("all", &request, done, context);
}

int drift_find(const struct loaded *loaded, struct drift *drift, char **error)
{
	struct comparison *comparison = &drift->comparison;

	bindings_compare(wire_from(&stored_bindings.in_force), loaded->bindings, comparison);
	if (*loaded->bindings_flaw)
		comparison_add(comparison, FINDING_FLAW, "", "%s", loaded->bindings_flaw);
	resolved_for_each(resolved_binding, binding, loaded->bindings) {
		if (*binding.flaw)
			comparison_add(comparison, FINDING_FLAW, binding.name, "%s", binding.flaw);
		if (*binding.lockout)
			comparison_add(comparison, FINDING_LOCKOUT, binding.name, "%s",
				       binding.lockout);
	}
	vec_for_each(notice, &loaded->notices)
		comparison_add(comparison, notice->is_certain ? FINDING_FLAW : FINDING_WARNING, "",
			       "%s", notice->text);
	return bound_cells_preview(loaded->bindings, comparison, &drift->strays, &comparison->arena,
				   error);
}

static void report(struct string_map *now, const char *binding, const char *reason,
		   const struct stray *stray)
{
	__free char *key = format("%s/%s", binding, reason);
	__free char *text =
		stray ? format("%s, such as %s[%d]", reason, stray->name, stray->pid) : NULL;

	if (string_map_find(now, key))
		return;
	string_map_get(now, key, sizeof(key));
	metrics->drifts++;
	if (!string_map_find(&looking.reported, key))
		audit_control_event(NULL, NULL,
				    &(struct entry){ .op = "drift",
						     .object = binding,
						     .reason = text ?: reason });
}

void drift_report(const struct drift *drift)
{
	struct string_map now = {};

	metrics->drifts = 0;
	vec_for_each(finding, &drift->comparison.findings) {
		if (finding->kind != FINDING_WARNING &&
		    (finding->kind != FINDING_LOCKOUT || !stored_bindings.is_on_trial))
			report(&now, finding->binding, finding->text, NULL);
	}
	vec_for_each(stray, &drift->strays)
		report(&now, stray->binding, "it matches processes that are not in its cells",
		       stray);
	string_map_release(&looking.reported);
	looking.reported = now;
}

void drift_release(struct drift *drift)
{
	comparison_release(&drift->comparison);
	free(drift->strays.items);
}

static void on_surveyed(void *context, const struct loaded *loaded, const char *failure)
{
	__cleanup(drift_release) struct drift drift = {};
	__free char *error = NULL;

	looking.is_running = false;
	if (looking.generation != stored_bindings.generation)
		return;
	if (!loaded || drift_find(loaded, &drift, &error))
		comparison_add(&drift.comparison, FINDING_FLAW, "", "%s", error ?: failure);
	drift_report(&drift);
	if (looking.next)
		looking.next = now_ms() + (now_ms() - looking.began) * REST_FACTOR;
}

static bool has_files(void)
{
	__cleanup(globfree) glob_t found = {};

	return !glob(CONFIG_DIR "/bindings.d/*", GLOB_NOSORT, NULL, &found);
}

void drift_checkup(void)
{
	if (looking.is_running || now_ms() < looking.next ||
	    (!stored_bindings.in_force.count && !metrics->drifts && !has_files()))
		return;
	looking.generation = stored_bindings.generation;
	looking.next = looking.began = now_ms();
	looking.is_running = !drift_load("survey", 0, on_surveyed, NULL, &ignored_error);
}

void drift_look_soon(void)
{
	looking.next = 0;
}
