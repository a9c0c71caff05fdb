/* SPDX-License-Identifier: GPL-2.0 */
/* What "changes" and "undo" both print. */
#ifndef CORDON_CLI_CHANGES_OUTPUT_H
#define CORDON_CLI_CHANGES_OUTPUT_H

#include <json-c/json.h>

#include "cli/changes/overview.h"

#define FOLD_OVER_ROWS 100

json_object *row_json(const struct row *row);
/* Returns how many paths there are. */
size_t print_outside(const struct activity *activity, const struct history *history, bool json);
void print_gap(const struct changeset *changeset, bool json);

#endif
