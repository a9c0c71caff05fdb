/* SPDX-License-Identifier: GPL-2.0 */
/* Denies on what a container has mounted from the host. They have CORDON_HOST_PREFIX. */
#ifndef CORDON_POLICY_PARSE_HOST_H
#define CORDON_POLICY_PARSE_HOST_H

#include "policy/rules/boundary.h"

/* Of the rules from @first on, it keeps only the denies on files, as they read on the host. */
int host_move_rules(struct boundary *boundary, size_t first, char **error);

#endif
