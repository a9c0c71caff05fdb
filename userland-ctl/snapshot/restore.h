/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Carrying out an undo. Its steps are stored first, and each can be made twice, so one that was
 * cut short can be finished. No symlink is followed, and no file is written in place.
 */
#ifndef CORDON_SNAPSHOT_RESTORE_H
#define CORDON_SNAPSHOT_RESTORE_H

#include "snapshot/compare.h"

enum presence {
	PRESENT_AFTER,
	PRESENT_BEFORE,
	PRESENT_NOTHING, /* though both sides have something */
	PRESENT_OTHER,
};

/* Which side of @difference its path now has. */
enum presence presence_of(const struct store *store, const struct difference *difference);

/*
 * Makes what is planned as it is in the snapshot numbered @target. The standings then say how that
 * went. Fails only if it could not begin.
 */
int restore_planned(struct changeset *changeset, size_t target, char **error);

bool restore_is_unfinished(const struct history *history);
int restore_finish(struct history *history, char **error);
/* For that: the stored steps, which point into @in. */
bool restore_decode(struct wire in, struct changeset *steps, size_t *target);

#endif
