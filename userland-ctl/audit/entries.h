/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the entries under "after" and "programs" into words. */
#ifndef CORDON_AUDIT_ENTRIES_H
#define CORDON_AUDIT_ENTRIES_H

#include "proto/control.h"

/* For an event of CORDON_OP_TIGHTEN: what has fired, and what holds from now on. */
char *describe_tightening(const rule_vec *rules, const struct denial *event);

/* Why a program's cell refuses, in a run that an @entry of @parent began in @directory. */
char *describe_program_denial(const struct boundary *parent, unsigned int entry,
			      const char *directory, const struct denial *denial,
			      const struct rule *rule);

#endif
