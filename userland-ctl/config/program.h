/* SPDX-License-Identifier: GPL-2.0 */
/* The boundary that an entry under "programs" leads to. */
#ifndef CORDON_CONFIG_PROGRAM_H
#define CORDON_CONFIG_PROGRAM_H

#include "policy/parse/options.h"

/*
 * For the entry with this @head in @parent, which was built from @options. With no @tmp, it is
 * left as it is written. Release it even on failure.
 */
int program_load(struct boundary *boundary, const struct boundary *parent, const struct rule *head,
		 struct options options, const char *tmp, char **error);
/* Loads each, and compiles it. */
int programs_check(const struct boundary *parent, const struct options *options, char **error);

#endif
