/* SPDX-License-Identifier: GPL-2.0 */
/* Whether one boundary lies within another. */
#ifndef CORDON_POLICY_COMPARE_H
#define CORDON_POLICY_COMPARE_H

#include "policy/rules/boundary.h"

#define MAX_EXCESSES 100
/* The second side is a cell, and perhaps those of programs within it. */
#define MAX_CONJUNCTS 5

/* One thing that the second boundary allows and the first does not. */
struct excess {
	enum right right;
	char *key;
	const struct rule *granted_by; /* for a command: the first boundary's rule against it */
	uint8_t fired;		       /* the first boundary's triggers that it takes, a bit each */
};

/* A key at which entries under "programs" match: in the first boundary, and in the second. */
struct program_match {
	uint32_t entries[2];
	char *key;
};

typedef VEC(struct program_match) program_match_vec;

struct comparison {
	VEC(struct excess) excesses; /* one for each rule and right that has any */
	bool more;		     /* there are others, past the limit */
	/* One of each way in which a working directory, and a command, can match. */
	program_match_vec directories, commands;
};

/*
 * Finds what all @count boundaries in @second allow and @first does not, after any triggers. It is
 * exact for the variables' values that they have. Limits and programs are the caller's to compare.
 */
int compare_rules(const struct boundary *first, const struct boundary *const *second, size_t count,
		  struct comparison *comparison, char **error);
void comparison_release(struct comparison *comparison);

#endif
