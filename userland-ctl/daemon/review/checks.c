// SPDX-License-Identifier: GPL-2.0
#include "daemon/review/checks.h"

#include <inttypes.h>

#include "daemon/audit/audit.h"
#include "daemon/audit/tell.h"
#include "daemon/review/changes.h"
#include "daemon/review/jobs.h"

#define GATHER_MS 10
#define RETRY_MS  1000

/* A binding's cell never ends, so for it the end is when nothing runs in it. */
static bool is_over(const struct change *change)
{
	const struct cell *holder = change->task.is_untagged ? NULL : cell_by_id(change->task.cell);

	/* Once it settles, any process that it still counts is dead. */
	return !holder || holder->review != REVIEW_OPEN ||
	       (!cell_in_kernel(holder)->processes &&
		(holder->stage != STAGE_LIVE || holder->binding));
}

static enum cordon_cause notice_for(const struct review_result *result)
{
	if (result->outcome == REVIEW_HELD)
		return result->flags & REVIEW_STAYS ? CORDON_UNDECIDED : CORDON_AWAITS_REVIEW;
	return result->outcome == REVIEW_SET_ASIDE ? CORDON_SET_ASIDE : CORDON_CHECK_FAILED;
}

static void tell(struct change *change, const struct review_result *result)
{
	struct cell *holder = change->task.is_untagged ? NULL : cell_by_id(change->task.cell);
	__free char *reason = format("%s%s%.256s", review_outcome_names[result->outcome],
				     *result->text ? ": " : "", result->text);
	struct entry entry = { .op = "review", .object = change->task.path, .reason = reason };
	bool is_aside = result->outcome == REVIEW_SET_ASIDE;

	if (result->outcome <= REVIEW_PENDING ||
	    (change->was_told &&
	     ((result->outcome == REVIEW_HELD && !(result->flags & REVIEW_STAYS)) ||
	      result->outcome == REVIEW_FAILED)))
		return;
	change->was_told = true;
	if ((!holder && result->outcome != REVIEW_CLEARED) || result->outcome == REVIEW_FAILED)
		log_line("%s: %s", change->task.path, reason);
	if (!holder)
		return;
	entry.heading.verdict = is_aside ? CORDON_VERDICT_DENY : CORDON_VERDICT_ALLOW;
	if (audit_admits(holder, entry.heading.verdict))
		audit_control_event(holder, &(struct ucred){ .uid = change->user }, &entry);
	if (result->outcome != REVIEW_CLEARED)
		tell_notice(holder, notice_for(result), change->task.path);
}

static void on_retry(int fd, short what, void *context)
{
	checks_retry();
}

static void submit_due(uid_t user, bool is_urgent, bool begins_round);

/* Adds the other paths that come before the next task's result. */
static void next_result(struct job *job, const struct review_task *task, struct wire *results,
			struct review_result *result)
{
	for (review_result_decode(results, result);
	     !results->failed && result->flags & REVIEW_IS_EXTRA;
	     review_result_decode(results, result)) {
		struct change *change = changes_add(job->user, job->cell, *task, result->path);

		if (result->outcome == REVIEW_PENDING)
			change->is_dirty = change->is_due = true;
		else
			changes_set_flags(change, change->flags | result->flags);
	}
	if (results->failed)
		*result = (struct review_result){ REVIEW_FAILED,
						  .text = "cordon-review did not answer" };
}

static void conclude(struct change *change, const struct review_result *result)
{
	static struct event *retry;
	struct timeval delay = after_ms(RETRY_MS);

	retry = retry ?: must(evtimer_new(events, on_retry, NULL));
	tell(change, result);
	free(change->failure);
	change->failure = result->outcome == REVIEW_FAILED ? copy_string(result->text) : NULL;
	change->is_running = false;
	change->is_pending = result->outcome == REVIEW_PENDING || result->outcome == REVIEW_FAILED;
	if (result->outcome == REVIEW_PENDING && !evtimer_pending(retry, NULL))
		evtimer_add(retry, &delay);
	if (change->is_pending)
		return;
	changes_set_flags(change, result->flags);
	if (change->is_dirty || (result->outcome == REVIEW_HELD && !(result->flags & REVIEW_STAYS)))
		return;
	if (result->flags & (REVIEW_IS_OPEN | REVIEW_IS_WATCHED))
		changes_detach(change);
	else
		changes_remove(change);
}

static void on_checked(struct job *job, struct wire results)
{
	__free VEC(struct change *) running = {};
	struct change *change;
	bool has_more = false;

	TAILQ_FOREACH(change, &changes, link) {
		if (change->user == job->user && change->is_running)
			vec_push(&running, change);
	}
	vec_for_each(one, &running) {
		struct review_result result;

		next_result(job, &(*one)->task, &results, &result);
		conclude(*one, &result);
	}
	if (job->tasks.count)
		changes_store(job->user);
	TAILQ_FOREACH(change, &changes, link)
		has_more |= change->user == job->user && change->is_due;
	if (has_more)
		submit_due(job->user, true, false);
}

static void on_commits_searched(struct job *job, struct wire results)
{
	struct review_result result;
	struct wire tasks = wire_from(&job->tasks);
	struct review_task task;

	review_task_decode(&tasks, &task);
	next_result(job, &task, &results, &result);
	if (result.outcome == REVIEW_FAILED)
		log_line("%s: the commits of cell %" PRIu64 " could not all be searched: %s",
			 task.path, job->cell, result.text);
	changes_store(job->user);
}

void checks_search_commits(struct cell *cell)
{
	const variable_vec *values = &cell->terms.values;
	struct review_task task = { REVIEW_COMMITS,
				    variable_path(values, VARIABLE_REPOSITORY) ?:
					    variable_path(values, VARIABLE_WORKSPACE),
				    cell_in_kernel(cell)->workspace };
	struct job job = { cell->user, cell->id, .done = on_commits_searched };

	cell->has_changed_git = false;
	if (!task.path)
		return;
	review_task_encode(&task, &job.tasks);
	job_submit(job, false);
}

/* One job has the changes of one cell's rules. A round has a fixed set, so that it ends. */
static void take_due(struct job *job)
{
	struct change *change;

	TAILQ_FOREACH(change, &changes, link) {
		if (change->user != job->user)
			continue;
		change->is_due |= job->context && change->is_dirty;
		if (!change->is_due || (job->tasks.count && change->judge != job->cell))
			continue;
		job->cell = change->judge;
		change->is_due = change->is_dirty = false;
		change->is_running = true;
		/* One that has been moved gets a second look first. */
		if (is_over(change) && (change->task.cell || change->task.action != REVIEW_CHECK))
			change->task.action = REVIEW_FINISH;
		review_task_encode(&change->task, &job->tasks);
	}
}

static void submit_due(uid_t user, bool is_urgent, bool begins_round)
{
	job_submit((struct job){ user, .prepare = take_due, .done = on_checked,
				 .context = begins_round ? &changes : NULL },
		   is_urgent);
}

void checks_submit(uid_t user)
{
	const struct job *last = job_last_waiting(user);
	struct change *change;
	bool is_needed = false;

	TAILQ_FOREACH(change, &changes, link) {
		if (change->user != user)
			continue;
		change->is_dirty |= change->task.cell && change->task.action != REVIEW_FINISH &&
				    is_over(change);
		is_needed |= change->is_dirty;
	}
	if (is_needed && !(last && last->prepare == take_due && last->context))
		submit_due(user, false, true);
}

static void on_gathered(int fd, short what, void *context)
{
	__free VEC(uid_t) users = {};
	struct change *change;

	TAILQ_FOREACH(change, &changes, link) {
		if (!vec_has(&users, change->user))
			vec_push(&users, change->user);
	}
	vec_for_each(user, &users)
		checks_submit(*user);
}

void checks_schedule(void)
{
	static struct event *gathered;
	struct timeval delay = after_ms(GATHER_MS);

	gathered = gathered ?: must(evtimer_new(events, on_gathered, NULL));
	if (!TAILQ_EMPTY(&changes) && !evtimer_pending(gathered, NULL))
		evtimer_add(gathered, &delay);
}

void checks_repeat(uid_t user, uint32_t flags)
{
	struct change *change;

	TAILQ_FOREACH(change, &changes, link)
		change->is_dirty |=
			(user == CORDON_ANY_UID || change->user == user) && change->flags & flags;
	checks_schedule();
}

void checks_retry(void)
{
	struct change *change;

	TAILQ_FOREACH(change, &changes, link) {
		if (!change->is_pending || change->is_dirty || change->is_running)
			continue;
		change->is_dirty = true;
		if (change->task.action == REVIEW_CHECK)
			change->task.action = REVIEW_RECHECK;
	}
	checks_schedule();
}
