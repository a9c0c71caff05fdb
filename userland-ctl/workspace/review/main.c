// SPDX-License-Identifier: GPL-2.0
/* cordon-review: looks at files for the kernel and for "cordon review", as their owner. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "abi/automaton.h"
#include "base/files.h"
#include "base/privilege.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "policy/compile/table.h"
#include "workspace/review/review.h"

/* An object of git's can unpack to any size. */
#define MAX_MEMORY (1UL << 30)
#define MAX_GROUPS 1024

_Static_assert(CORDON_REVIEWER_UID == NOBODY,
	       "the kernel looks for a reviewer only under this uid");

uint32_t review_verdict(const struct review *review, const char *path)
{
	return review->words ?
		       automaton_verdict(review->words,
					 table_run(review->words, review->job.start, path)) :
		       0;
}

void review_answer(struct review *review, const struct review_task *task,
		   enum review_outcome outcome, const char *text)
{
	review_result_encode(
		&(struct review_result){ outcome, task->path, text, task->cell, task->cell_name },
		&review->results);
}

void review_report(struct review *review, struct review_result result, const struct record *record)
{
	if (record->held.exists || record->aside.exists)
		result.flags |= REVIEW_IS_OPEN;
	if (record->held.exists || record->undecided.count)
		result.flags |= REVIEW_IS_WATCHED;
	if (record->held.exists && record->stays)
		result.flags |= REVIEW_STAYS;
	if (record->kind & RECORD_IS_GITS)
		result.flags |= REVIEW_IS_GITS;
	result.path = record->path;
	review_result_encode(&result, &review->results);
}

static int read_job(struct review *review, byte_vec *bytes, char **error)
{
	uint32_t *words = mmap(NULL, sizeof(struct cordon_pool), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_NORESERVE, REVIEW_POOL_FD, 0);
	const struct review_job *job = &review->job;

	setrlimit(RLIMIT_DATA, &(struct rlimit){ MAX_MEMORY, MAX_MEMORY });
	if (read_back(REVIEW_JOB_FD, MAX_REVIEW_MESSAGE, bytes) ||
	    !review_job_read(wire_from(bytes), &review->job) ||
	    job->prefixes.left > (CORDON_POOL_WORDS - job->prefixes_base) * sizeof(*words))
		return fail(error, EPROTO, "the job is malformed");
	if (words == MAP_FAILED)
		return 0;
	memcpy(words + job->prefixes_base, job->prefixes.next, job->prefixes.left);
	review->words = words;
	return 0;
}

static int become(uid_t user, char **error)
{
	const struct passwd *account = getpwuid(user);
	gid_t groups[MAX_GROUPS];
	int count = account ? MAX_GROUPS : 0;

	if (account && getgrouplist(account->pw_name, account->pw_gid, groups, &count) < 0)
		count = MAX_GROUPS;
	if (!review_prctl(CORDON_REVIEW_AS_REVIEWER, 0, 0, 0))
		return fail(error, EPERM, "the kernel does not take it for a reviewer");
	if (!privilege_shed_with_groups(user, account ? account->pw_gid : NOBODY, groups, count))
		return fail(error, errno, "cannot give up privileges: %m");
	return 0;
}

static int work(struct review *review, char **error)
{
	static void (*const actions[REVIEW_ACTIONS])(struct review *review,
						     const struct review_task *task) = {
		[REVIEW_LIST] = list_proposals,		 [REVIEW_ACCEPT] = decide_proposals,
		[REVIEW_DISCARD] = decide_proposals,	 [REVIEW_CHECK] = check_change,
		[REVIEW_RECHECK] = check_change,	 [REVIEW_FINISH] = check_change,
		[REVIEW_COMMITS] = find_undecided_blobs, [REVIEW_SAVE] = tag_file,
		[REVIEW_RECOGNIZE] = tag_file,		 [REVIEW_SCAN] = scan_workspace,
		[REVIEW_MASK] = make_stand_in,		 [REVIEW_FORMER] = give_former,
	};
	int ret = sandbox_keep_to_files(error);

	if (ret)
		return ret;
	vec_for_each(task, &review->job.tasks) {
		review_prctl(CORDON_REVIEW_WORKSPACE, task->workspace, 0, 0);
		actions[task->action](review, task);
	}
	return fail_on(error,
		       write_all(REVIEW_RESULTS_FD, review->results.items, review->results.count),
		       "cannot write the results");
}

static void review_release(struct review *review)
{
	review_job_release(&review->job);
	tracked_release(&review->tracked);
	free(review->results.items);
}

/* It outlives a daemon that is killed, so that no file is left half way. */
static int serve_daemon(pid_t daemon, char **error)
{
	__cleanup(review_release) struct review review = {};
	__free byte_vec job = {};
	int ret = read_job(&review, &job, error);

	fdatasync(REVIEW_JOURNAL_FD);
	close(REVIEW_JOURNAL_FD);
	return ret					   ?:
		       store_enter(review.job.user, error) ?:
		       become(review.job.user, error)	   ?:
							     work(&review, error);
}

/* For "cordon explain". The kernel takes no tag from it. */
static int serve_caller(pid_t caller, char **error)
{
	__cleanup(review_release) struct review review = {};
	__free byte_vec job = {};
	int ret = read_job(&review, &job, error);

	if (!ret &&
	    (review.job.tasks.count != 1 || review.job.tasks.items->action != REVIEW_RECOGNIZE))
		return fail(error, EPROTO, "the job is malformed");
	return ret ?: work(&review, error);
}

int main(int argc, char **argv)
{
	return service_main(argc, argv,
			    (const struct service_role[]){ { "reviewer", serve_daemon },
							   { "inquiry", serve_caller },
							   {} });
}
