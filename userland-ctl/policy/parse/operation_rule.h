/* SPDX-License-Identifier: GPL-2.0 */
/* The text of rules on "pushes" and on "graphql". */
#ifndef CORDON_POLICY_PARSE_OPERATION_RULE_H
#define CORDON_POLICY_PARSE_OPERATION_RULE_H

#include "policy/parse/request_rule.h"

int operation_add_patterns(struct request_target *to, const char *text, char **error);
/* For one request or operation, written as in a rule with no wildcard. */
int proxied_key_from_text(enum right right, const char *text, char **key, char **error);

#endif
