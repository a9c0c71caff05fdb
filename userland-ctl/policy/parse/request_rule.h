/* SPDX-License-Identifier: GPL-2.0 */
/* Requests as people write them: METHOD HOST[:PORT]/PATH. */
#ifndef CORDON_POLICY_PARSE_REQUEST_RULE_H
#define CORDON_POLICY_PARSE_REQUEST_RULE_H

#include "policy/rules/boundary.h"

int request_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			 bool except, char **error);
/* The key of one request. */
int request_key_from_text(const char *text, char **key, char **error);

/* The same for a @text whose variables have been replaced. */
int request_add_expanded(struct boundary *boundary, struct rule *rule, const char *text,
			 bool except, char **error);

/* What the patterns of one text have in common. */
struct request_target {
	struct boundary *boundary;
	struct rule *rule;
	const char *host;
	bool restricts; /* and so must hold however a server reads a name */
};

/* Adds patterns for globs that have no braces. @operation is empty, or follows the method. */
int request_rule_add(const struct request_target *to, const char *path, const char *method,
		     const char *operation, char **error);

#endif
