/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_CLI_CHANGES_DIFF_H
#define CORDON_CLI_CHANGES_DIFF_H

#include "cli/changes/listing.h"

/* A unified diff, or a line that says why there is none; NULL if its bytes are as they were. */
char *row_diff(const struct store *store, const struct row *row);

#endif
