// SPDX-License-Identifier: GPL-2.0
#include "proto/review.h"

#include <errno.h>
#include <sys/prctl.h>

const char *const review_outcome_names[REVIEW_OUTCOMES] = {
	"unchanged", "pending", "failed", "cleared", "held", "set aside", "accepted", "discarded",
};

DEFINE_MESSAGE(review_task, FIELD_UP_TO(action, REVIEW_ACTIONS - 1),
	       FIELD_PATH(path, CORDON_PATH_MAX - 1), FIELD_NUMBER(workspace),
	       FIELD_UP_TO(cell, INT64_MAX), FIELD_SHORT_STRING(cell_name, CORDON_PATH_MAX),
	       FIELD_NUMBER(has_former), FIELD_NUMBER(is_untagged), FIELD_NUMBER(inode.number),
	       FIELD_NUMBER(inode.generation), FIELD_NUMBER(was_moved), FIELD_NUMBER(may_be_free));
DEFINE_MESSAGE(review_job, FIELD_UP_TO(user, CORDON_ANY_UID - 1),
	       FIELD_UP_TO(start, CORDON_POOL_WORDS - 1),
	       FIELD_MESSAGES(values, MAX_VARIABLE_VALUES, variable_value),
	       FIELD_BLOB(commits, SIZE_MAX), FIELD_BLOB(placeholders, SIZE_MAX),
	       FIELD_UP_TO(prefixes_base, CORDON_POOL_WORDS - 1), FIELD_BLOB(prefixes, SIZE_MAX));
DEFINE_MESSAGE(review_result, FIELD_UP_TO(outcome, REVIEW_OUTCOMES - 1),
	       FIELD_SHORT_STRING(path, CORDON_PATH_MAX - 1), FIELD_STRING(text),
	       FIELD_UP_TO(cell, INT64_MAX), FIELD_SHORT_STRING(cell_name, CORDON_PATH_MAX),
	       FIELD_UP_TO(flags, REVIEW_FLAGS));

bool review_job_read(struct wire in, struct review_job *job)
{
	review_job_decode(&in, job);
	while (in.left && !in.failed)
		review_task_decode(&in, vec_extend(&job->tasks, 1));
	return wire_finished(&in);
}

void review_job_release(struct review_job *job)
{
	free(job->values.items);
	free(job->tasks.items);
}

uint64_t review_path_hash(const char *path)
{
	uint64_t hash = CORDON_PATH_HASH_START;

	while (*path)
		hash = cordon_path_hash_step(hash, *path++);
	return hash;
}

int review_prctl(enum cordon_review_command command, uint64_t first, uint64_t second,
		 uint64_t third)
{
	if (prctl(CORDON_PR_REVIEW, (unsigned long)command, first, second, third) >= 0 ||
	    errno <= CORDON_REPLY / 2)
		return 0;
	return CORDON_REPLY - errno;
}
