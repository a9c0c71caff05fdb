/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Matching a glob in one pass over it. Each token turns the places in the text that have been
 * reached into the next ones, so nothing is tried twice, whoever wrote the glob or the text.
 */
#ifndef CORDON_POLICY_MATCH_H
#define CORDON_POLICY_MATCH_H

#include "base/memory.h"

struct match {
	const char **places; /* in ascending order */
	size_t count;
	const char **spare;
};

/* Whether this byte of a glob stands for itself. Its end does not. */
static inline bool glob_is_literal(char byte)
{
	return byte && byte != '*' && byte != '?' && byte != '[' && byte != '\\';
}

/* Makes room for a text of @length, or any shorter one. */
void match_init(struct match *match, size_t length);
void match_release(struct match *match);
/* Leaves the places at which @glob ends and a component of @text does too. Returns its steps. */
uint64_t match_run(struct match *match, const char *glob, const char *text);

/* Whether @glob, which has no braces, matches all of @text. */
bool glob_matches(const char *glob, const char *text);

#endif
