/* SPDX-License-Identifier: GPL-2.0 */
/* One thing that a person names, and what a running cell would say to it. */
#ifndef CORDON_OBJECT_H
#define CORDON_OBJECT_H

#include "lib/launch.h"

/* The key that the kernel would judge. */
int object_key(const struct boundary *boundary, enum right right, const char *object, char **key,
	       char **error);

int object_explain(struct launch *launch, enum right right, const char *key,
		   struct explanation *verdict, char **error);
/* Why, and which command would change that. */
char *object_advice(const struct launch *launch, enum right right, const char *key,
		    const struct explanation *verdict);

#endif
