/* SPDX-License-Identifier: GPL-2.0 */
/* Putting verdicts into words. */
#ifndef CORDON_DESCRIBE_H
#define CORDON_DESCRIBE_H

#include "lib/protocol.h"

const char *describe_op(enum cordon_op op);
const char *describe_cause(enum cordon_cause cause);

/* A key, as a person would write it after RIGHT= */
char *describe_key(enum right right, const char *key);

/* "workspace.json:14: private keys" */
char *describe_rule(const struct rule *rule);

/* Why the rules refuse, and which flags would change that. */
char *describe_refusal(const struct boundary *boundary, enum right right, const char *key);

#endif
