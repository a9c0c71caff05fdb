/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bytes that git has from a cell, for a path under review. They may come back with any switch or
 * stash, and no commit vouches for them until the person has accepted them.
 */
#ifndef CORDON_REVIEW_UNDECIDED_H
#define CORDON_REVIEW_UNDECIDED_H

#include <git2/oid.h>

#include "workspace/review/review.h"

bool undecided_has(const struct record *record, const struct content *content);
/* Whether it has a line that one of them added, as a merge of that would. */
bool undecided_lives_on_in(const struct review *review, const struct record *record,
			   const struct content *content);
/* For bytes that are about to leave the path. Does nothing unless git may have them. */
void undecided_add(const struct review *review, struct record *record,
		   const struct content *content);
void undecided_remove(struct record *record, const struct content *content);
/* Forgets those that git has not had for weeks. */
void undecided_prune(const struct review *review, struct record *record);

#endif
