/* SPDX-License-Identifier: GPL-2.0 */
/* The names of containers' images, as Docker completes them. */
#ifndef CORDON_POLICY_RULES_IMAGE_H
#define CORDON_POLICY_RULES_IMAGE_H

#include "policy/rules/boundary.h"

#define MAX_IMAGE_NAME 512

/* For one image. With no tag or digest, it is "latest". */
int image_key(const char *name, char **key, char **error);
/* Its full name, which an engine can take in only one way. */
char *image_text(const char *key);
int image_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
		       char **error);

#endif
