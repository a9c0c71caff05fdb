/* SPDX-License-Identifier: GPL-2.0 */
/* Drafting a profile from what the trail has of a dry run, by one cell or a whole binding. */
#ifndef CORDON_CLI_DRY_RUN_H
#define CORDON_CLI_DRY_RUN_H

#include "cli/learn/lesson.h"

/* It completes the options of @arguments, which the draft extends. Release @lesson in any case. */
int dry_run_learn(struct arguments *arguments, struct lesson *lesson, byte_vec *text, char **error);

#endif
