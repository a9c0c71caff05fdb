// SPDX-License-Identifier: GPL-2.0
#include "daemon/review/jobs.h"

#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/kernel/pool.h"
#include "daemon/review/changes.h"
#include "daemon/supervisor/worker.h"

/* A path may lead into a FUSE mount that never answers. */
#define PATIENCE_MS 120000

/* Of each user's, the first is running. */
static TAILQ_HEAD(job_list, job) jobs = TAILQ_HEAD_INITIALIZER(jobs);

static struct job *first_of(uid_t user)
{
	struct job *job;

	TAILQ_FOREACH(job, &jobs, link) {
		if (job->user == user)
			break;
	}
	return job;
}

struct job *job_last_waiting(uid_t user)
{
	struct job *job;

	TAILQ_FOREACH_REVERSE(job, &jobs, job_list, link)
	{
		if (job->user == user)
			break;
	}
	return job == first_of(user) ? NULL : job;
}

size_t jobs_count(uid_t user)
{
	struct job *job;
	size_t count = 0;

	TAILQ_FOREACH(job, &jobs, link)
		count += job->user == user;
	return count;
}

static void wake_after(struct job *job, uint64_t milliseconds)
{
	struct timeval delay = after_ms(milliseconds);

	evtimer_add(job->timer, &delay);
}

/* It stays first during the call, so that what the call submits waits its turn. */
static void conclude(struct job *job, bool succeeded)
{
	__free byte_vec results = {};
	struct job *next;

	if (!succeeded || job->results < 0 || read_back(job->results, MAX_REVIEW_MESSAGE, &results))
		results.count = 0;
	if (job->done)
		job->done(job, (struct wire){ results.items ?: "", results.count, !succeeded });
	TAILQ_REMOVE(&jobs, job, link);
	next = first_of(job->user);
	if (next)
		wake_after(next, 0);
}

static void job_free(struct job *job)
{
	close_descriptor(&job->results);
	event_free(job->timer);
	free(job->tasks.items);
	free(job->placeholders.items);
	free(job);
}

static void on_exit_of_job(void *context, bool succeeded)
{
	struct job *job = context;

	if (!succeeded && !job->is_abandoned)
		log_line(REVIEW_PROGRAM " failed on the files of user %u", job->user);
	if (!job->is_abandoned)
		conclude(job, succeeded);
	job_free(job);
}

static bool spawn(struct job *job)
{
	const struct cell *cell = cell_by_id(job->cell);
	struct review_job heading = { job->user };
	__close int request = -1, journal = changes_open_journal(job->user);
	__free byte_vec encoded = {};
	int pool = -1;

	if (cell && cell->stage != STAGE_DRAFT) {
		struct cordon_region prefixes = cell->placement.prefixes;
		const uint32_t *words = pool_show(prefixes);

		if (!words)
			return false;
		heading = (struct review_job){ job->user,
					       (uint32_t)cell_in_kernel(cell)->entries,
					       cell->terms.values,
					       cell->terms.commits,
					       wire_from(&job->placeholders),
					       prefixes.base,
					       { (const char *)(words + prefixes.base),
						 prefixes.size * sizeof(*words) } };
		pool = cache_copy_table(cell->placement.table);
	}
	review_job_encode(&heading, &encoded);
	pool_hide_all();
	bytes_append(&encoded, job->tasks.items, job->tasks.count);
	request = memory_file("job", &encoded);
	job->results = memory_file("results", &(byte_vec){});
	if (request < 0 || job->results < 0)
		return false;
	job->pid = service_spawn(REVIEW_PROGRAM, "reviewer",
				 (int[]){ request, job->results, pool, journal }, 4);
	return !worker_watch(job->pid, on_exit_of_job, job);
}

static void on_timer(int fd, short what, void *context)
{
	struct job *job = context;

	if (job->pid) {
		log_line("cordon-review is stuck on the files of user %u, and is killed",
			 job->user);
		kill(job->pid, SIGKILL);
		job->is_abandoned = true;
		conclude(job, false);
		return;
	}
	if (job->prepare)
		job->prepare(job);
	if (job->tasks.count && spawn(job))
		wake_after(job, PATIENCE_MS);
	else
		on_exit_of_job(job, !job->tasks.count);
}

void job_submit(struct job model, bool is_urgent)
{
	struct job *job = zalloc(sizeof(*job)), *running = first_of(model.user);

	*job = model;
	job->results = -1;
	job->timer = must(evtimer_new(events, on_timer, job));
	if (running && is_urgent)
		TAILQ_INSERT_AFTER(&jobs, running, job, link);
	else
		TAILQ_INSERT_TAIL(&jobs, job, link);
	if (!running)
		wake_after(job, 0);
}
