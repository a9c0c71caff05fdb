/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_AUDIT_VERIFY_H
#define CORDON_AUDIT_VERIFY_H

#include "audit/store.h"

#define MAX_FAULTS 20

struct fault {
	char *file;
	uint64_t line; /* 0 if it is of the trail as a whole */
	uint64_t seq;
	char *what;
};

struct verification {
	VEC(struct fault) faults; /* the first few */
	uint64_t fault_count;
	uint64_t events;
	uint64_t first;
	struct chain last;
	uint64_t signed_to; /* the last event that a checkpoint covers, if they were checked */
	bool unfinished;    /* the last line is still being written, which is no fault */
};

/* Fails only if it cannot tell. The daemon may be writing meanwhile. */
int trail_verify(const char *directory, struct verification *result, char **error);
/* Against the latest checkpoint in the trail, and in the file @forwarded unless that is NULL. */
int trail_verify_signed(const char *directory, const char *key_file, const char *forwarded,
			struct verification *result, char **error);
void verification_release(struct verification *result);

#endif
