/* SPDX-License-Identifier: GPL-2.0 */
/* Rules about tools, models, environment variables and capabilities. */
#ifndef CORDON_POLICY_RULES_NAMED_RIGHTS_H
#define CORDON_POLICY_RULES_NAMED_RIGHTS_H

#include "policy/rules/boundary.h"

#define USER_NAMESPACE	 "user"
#define CAPABILITY_COUNT 41

extern const char *const capability_names[CAPABILITY_COUNT];

/* Those that defeat the boundary, a bit each, and which no cell has whatever it asks for. */
extern const uint64_t forbidden_capabilities;

int named_right_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			     char **error);

/* The key of one name. */
int named_right_key(enum right right, const char *name, char **key, char **error);

#endif
