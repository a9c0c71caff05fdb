/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding which differences an undo takes back. Nothing is changed here. */
#ifndef CORDON_SNAPSHOT_PLAN_H
#define CORDON_SNAPSHOT_PLAN_H

#include "snapshot/compare.h"

/*
 * For a changeset with the present. Chooses what lies in one of the absolute @paths, or with none
 * everything. Of that, what is left as STANDING_OWN is to be undone.
 */
int plan_undo(struct changeset *changeset, const string_vec *paths, bool forces, char **error);

static inline bool is_planned(const struct difference *difference)
{
	return difference->is_chosen && difference->standing == STANDING_OWN;
}

/* Any "git status" writes it, so by itself it is no sign that someone has changed anything. */
bool is_git_index(const struct history *history, const char *path);

#endif
