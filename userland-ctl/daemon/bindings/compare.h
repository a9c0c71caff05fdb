/* SPDX-License-Identifier: GPL-2.0 */
/* How two sets of bindings, or their outlines, differ. */
#ifndef CORDON_DAEMON_BINDINGS_COMPARE_H
#define CORDON_DAEMON_BINDINGS_COMPARE_H

#include "proto/bindings.h"
#include "proto/replies.h"

struct comparison {
	finding_vec findings;
	VEC(struct renaming {
		const char *from;
		const char *to;
	})
	renamings;
	struct arena arena;
};

/* A binding whose files have a flaw is taken to be as it was. The result points into both. */
void bindings_compare(struct wire before, struct wire after, struct comparison *comparison);
/* The name that a binding had before, which is mostly the same. */
const char *comparison_former_name(const struct comparison *comparison, const char *name);
void comparison_add(struct comparison *comparison, enum finding_kind kind, const char *binding,
		    const char *template, ...) __printf(4, 5);
void comparison_release(struct comparison *comparison);

#endif
