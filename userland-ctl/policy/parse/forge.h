/* SPDX-License-Identifier: GPL-2.0 */
/* The variables that a rule on requests can have: where the workspace's repositories are kept. */
#ifndef CORDON_POLICY_PARSE_FORGE_H
#define CORDON_POLICY_PARSE_FORGE_H

#include "policy/rules/boundary.h"

#define REMOTE_VARIABLE "${REMOTE" /* how both begin */

/* HOST/PATH of a remote's @url, or NULL if it is no plain one on a server. */
char *forge_remote(const char *url);
/* NULL if a variable has no value. */
char *forge_expand_hosts(const struct forges *forges, const char *text);
/* Adds all that @text stands for, which may be nothing. */
void forge_expand(const struct forges *forges, const char *text, struct arena *arena,
		  string_vec *texts);
/* One thing that it could stand for. Fails on an unknown variable. */
int forge_example(const char *text, char **example, char **error);

#endif
