/* SPDX-License-Identifier: GPL-2.0 */
/* What to add so that the same command gets further the next time, and no more than that. */
#ifndef CORDON_AUDIT_HINT_H
#define CORDON_AUDIT_HINT_H

#include "policy/rules/boundary.h"

/* RIGHT=RULE as one word for a shell. It also covers what will be different the next time. */
char *hint_argument(enum right right, const char *key);
/* The same for a command, from the rule that it met. */
char *hint_command(const char *pattern);

/* Why the rules refuse, and which flags would change that. */
char *hint_refusal(const struct boundary *boundary, enum right right, const char *key);

/* For a change that cannot be held: the flag that exempts @key from review. */
char *hint_unreviewed(const struct boundary *boundary, const char *key);
/* The pattern that would allow it. @tmp is the value of ${TMP}, or NULL. */
char *hint_rule(const char *tmp, enum right right, const char *key);

#endif
