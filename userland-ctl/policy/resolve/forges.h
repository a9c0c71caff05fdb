/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the values of policy/parse/forge.h, and giving rules their patterns for them. */
#ifndef CORDON_POLICY_RESOLVE_FORGES_H
#define CORDON_POLICY_RESOLVE_FORGES_H

#include "policy/parse/options.h"

/* Before the profiles are read. */
void forges_find_hosts(struct boundary *boundary, const struct options *options);
bool forges_need_remotes(const struct boundary *boundary);
/* Once ${GIT_DIR} is known. */
int forges_expand_rules(struct boundary *boundary, char **error);

#endif
