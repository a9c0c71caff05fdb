/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What cordon-review is given, and what it answers. It is started for one job, works as one user,
 * and answers each task with one result, or a list with many.
 */
#ifndef CORDON_PROTO_REVIEW_H
#define CORDON_PROTO_REVIEW_H

#include "abi/inode.h"
#include "proto/service.h"
#include "proto/terms.h"

#define REVIEW_JOB_FD	  SERVICE_FIRST_FD
#define REVIEW_RESULTS_FD (SERVICE_FIRST_FD + 1)
/* The cell's words, each at its place in the pool. */
#define REVIEW_POOL_FD (SERVICE_FIRST_FD + 2)
/* To sync, which the event loop must not wait for. */
#define REVIEW_JOURNAL_FD  (SERVICE_FIRST_FD + 3)
#define MAX_REVIEW_MESSAGE (64 << 20)

enum review_action {
	/* What "cordon review" may ask for. */
	REVIEW_LIST,
	REVIEW_LIST_STAYING, /* only the paths; the daemon answers it */
	REVIEW_ACCEPT,
	REVIEW_DISCARD,

	REVIEW_CHECK,	/* a change, for the first time */
	REVIEW_RECHECK, /* a while later */
	REVIEW_FINISH,	/* now that its cell has ended, or with no cell */
	REVIEW_COMMITS, /* find what the cell has given git for the files under review */
	REVIEW_SAVE,
	REVIEW_RECOGNIZE, /* tag it as known if git has its bytes */
	REVIEW_SCAN,	  /* do those two for all that may need it */
	REVIEW_MASK,	  /* answer with its stand-in */
	REVIEW_FORMER,	  /* answer with what a held file has replaced */
	REVIEW_ACTIONS
};

struct review_task {
	enum review_action action;
	const char *path;
	uint64_t workspace;
	uint64_t cell;
	const char *cell_name;
	bool has_former;  /* the cell removed or replaced a saved file */
	bool is_untagged; /* the kernel has lost its state since, so only @inode tells the file */
	struct cordon_inode inode;
	bool was_moved;	  /* with a directory above it */
	bool may_be_free; /* a cell has given it this name, which no rule may cover */
};

/* All but the user and the tasks may be empty, when there is no cell to take them from. */
struct review_job {
	uid_t user;
	uint32_t start; /* of the automaton */
	variable_vec values;
	struct wire commits;
	/* In turn: the digest of a credential's value, and its placeholder. */
	struct wire placeholders;
	/* The cell's own words, which are laid over its table. */
	uint32_t prefixes_base;
	struct wire prefixes;
	VEC(struct review_task) tasks;
};

enum review_outcome {
	REVIEW_NOTHING, /* there is no change, or none of this cell's */
	REVIEW_PENDING, /* it is too early to say */
	REVIEW_FAILED,
	REVIEW_CLEARED,
	REVIEW_HELD,
	REVIEW_SET_ASIDE,
	REVIEW_ACCEPTED,
	REVIEW_DISCARDED,
	REVIEW_OUTCOMES
};

extern const char *const review_outcome_names[REVIEW_OUTCOMES];

struct review_result {
	enum review_outcome outcome;
	const char *path;
	const char *text; /* why; in a list, the diff */
	uint64_t cell;
	const char *cell_name;
	uint32_t flags;
};

typedef VEC(struct review_result) review_result_vec;

#define REVIEW_IS_EXTRA	  0x01 /* it is no task's answer, but about another path */
#define REVIEW_IS_OPEN	  0x02 /* a decision is due, so the path has to be followed */
#define REVIEW_IS_WATCHED 0x04 /* git may write undecided bytes there */
#define REVIEW_IS_GITS	  0x08 /* git would act on those */
#define REVIEW_STAYS	  0x10 /* it is held in place, and its cell has ended */
#define REVIEW_FLAGS	  0x1f

DECLARE_MESSAGE(review_task);
DECLARE_MESSAGE(review_result);
/* Without its tasks, which follow it to the end of the file. */
DECLARE_MESSAGE(review_job);
/* With them. */
bool review_job_read(struct wire in, struct review_job *job);
void review_job_release(struct review_job *job);

/* As the kernel has it. */
uint64_t review_path_hash(const char *path);

/* Returns the kernel's answer, which is 0 where Cordon's hooks do not run. */
int review_prctl(enum cordon_review_command command, uint64_t first, uint64_t second,
		 uint64_t third);

#endif
