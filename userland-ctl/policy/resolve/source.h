/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the text of a profile. */
#ifndef CORDON_POLICY_RESOLVE_SOURCE_H
#define CORDON_POLICY_RESOLVE_SOURCE_H

#include "policy/parse/profile.h"

#define INLINE_PROFILE "the inline profile" /* in place of a file's name */

struct shipped_profile {
	const char *name;
	const char *settings; /* as JSON */
	const char *rules;    /* encoded */
	size_t rules_size;
};

/* Built into the program from policies/, by generate/shipped.c. The last has no name. */
extern const struct shipped_profile shipped_profiles[];

source_finder source_find;

#endif
