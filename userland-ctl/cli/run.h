/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_RUN_H
#define CORDON_RUN_H

#include "cli/cli.h"
#include "lib/command.h"

/* Runs the operands to their end, and returns the status to exit with. */
int run_in_cell(struct launch *launch, struct arguments *arguments);

#endif
