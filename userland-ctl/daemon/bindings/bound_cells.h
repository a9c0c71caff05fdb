/* SPDX-License-Identifier: GPL-2.0 */
/* The cells that stand ready for a set of bindings, and the kernel's list that leads to them. */
#ifndef CORDON_DAEMON_BINDINGS_BOUND_CELLS_H
#define CORDON_DAEMON_BINDINGS_BOUND_CELLS_H

#include <sys/socket.h>

#include "daemon/bindings/compare.h"

enum rollout_mode {
	ROLLOUT_FOR_GOOD, /* which also takes back one that is on trial */
	ROLLOUT_ON_TRIAL,
	ROLLOUT_MEMBERS, /* the set that is in force, with other cells */
	ROLLOUT_DENYING, /* with cells that allow nothing, and so need nothing stored */
};

struct rollout {
	enum rollout_mode mode;
	struct wire set;	/* see proto/bindings.h */
	struct wire former;	/* the outline of the one in force */
	bool is_on_trial;	/* that one, or this */
	const struct ucred *by; /* or NULL */
	/* The last step that may fail, or NULL. */
	int (*store)(const struct rollout *rollout, char **error);

	bool is_in_force; /* it may be so after a failure, if one process could not be confined */
	char *problem;	  /* why some cell is denied everything, or NULL */
};

int bound_cells_apply(struct rollout *rollout, char **error);
/* What is on trial stays. */
void bound_cells_confirm(void);
bool bound_cells_any(void);

/* Has the kernel say which processes @outline would confine further. Their strings are @arena's. */
int bound_cells_preview(struct wire outline, const struct comparison *comparison, stray_vec *strays,
			struct arena *arena, char **error);

#endif
