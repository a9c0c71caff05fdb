/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the entries under "after" and "programs" into words. */
#ifndef CORDON_AUDIT_ENTRIES_H
#define CORDON_AUDIT_ENTRIES_H

#include "proto/control.h"

/* For an event of CORDON_OP_TIGHTEN: what has fired, and what holds from now on. */
char *describe_tightening(const rule_vec *rules, const struct denial *event);

/* A run that an entry of the parent began in a directory. */
struct program_run {
	const struct boundary *parent;
	unsigned int entry;
	const char *directory;
	const char *profile;
};

/* Why the program's cell refuses, or one around it. */
char *describe_program_denial(const struct program_run *run, const struct denial *denial,
			      const struct rule *rule, bool is_by_outer_cell);

#endif
