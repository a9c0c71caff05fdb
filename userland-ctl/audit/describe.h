/* SPDX-License-Identifier: GPL-2.0 */
/* Putting verdicts into words. */
#ifndef CORDON_AUDIT_DESCRIBE_H
#define CORDON_AUDIT_DESCRIBE_H

#include "policy/match/decide.h"
#include "proto/control.h"

const char *describe_op(enum cordon_op op);
const char *describe_cause(enum cordon_cause cause);

/* Whether it was the rules that spoke, and not something that holds in every cell. */
static inline bool cause_is_of_rules(enum cordon_cause cause)
{
	return cause <= CORDON_BY_RULE || cause == CORDON_MASKED ||
	       (cause >= CORDON_ASKED && cause <= CORDON_WAITING);
}

/* Whether it is no denial, but tells what became of a change under review. */
static inline bool cause_is_notice(enum cordon_cause cause)
{
	return cause >= CORDON_AWAITS_REVIEW && cause <= CORDON_CHECK_FAILED;
}

/* For CORDON_OP_TIGHTEN: what the access was. A link counts as a read. */
static inline enum cordon_op trigger_op(const struct denial *denial)
{
	uint64_t op = denial->number >> CORDON_MAX_TRIGGERS;

	return op <= CORDON_OP_TOOL ? (enum cordon_op)op : CORDON_OP_READ;
}

/* Its op, or "mask". */
const char *describe_access(const struct denial *denial);
char *describe_object(const struct denial *denial);
/* "denied by secrets.json:6: private keys" */
char *describe_decision(struct decision decision);
/* A key, as a person would write it after RIGHT= */
char *describe_key(enum right right, const char *key);

#endif
