/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Naming the rule behind each allowed access would try hundreds that are about other places. So
 * those that are left for one kind of path, such as all that begin with "/u", are remembered.
 */
#ifndef CORDON_POLICY_MATCH_SHORTLIST_H
#define CORDON_POLICY_MATCH_SHORTLIST_H

#include "policy/rules/boundary.h"

/* A bit for each variable that has a value with which @key begins. */
uint32_t variables_leading(const struct boundary *boundary, const char *key);

/*
 * Rules from which decide_without_denies() chooses the same for @key as from all. They last until
 * the next call. No other list of rules may ever have the same @id, which is not 0.
 */
rule_vec shortlist_for(const struct boundary *boundary, uint64_t id, const char *key);

#endif
