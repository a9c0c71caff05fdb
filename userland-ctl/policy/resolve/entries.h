/* SPDX-License-Identifier: GPL-2.0 */
/* Fitting the entries under "after" and "programs" to the cell that is about to have them. */
#ifndef CORDON_POLICY_RESOLVE_ENTRIES_H
#define CORDON_POLICY_RESOLVE_ENTRIES_H

#include "policy/parse/options.h"

/* Once the profiles have been read. */
int entries_settle(struct boundary *boundary, const struct options *options, char **error);

#endif
