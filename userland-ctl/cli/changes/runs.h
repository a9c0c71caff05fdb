/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_CLI_CHANGES_RUNS_H
#define CORDON_CLI_CHANGES_RUNS_H

#include <stdbool.h>

/* Prints the cells that can be undone in @directory, the latest first. */
int runs_print(const char *directory, bool json, char **error);

#endif
