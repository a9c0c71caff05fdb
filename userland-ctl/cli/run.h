/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_RUN_H
#define CORDON_RUN_H

#include "cli/cli.h"

#define EXIT_TIMEOUT	    124
#define EXIT_NOT_CONFINED   125
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND	    127

/* Runs the operands to their end, and returns the status to exit with. */
int run_in_cell(struct launch *launch, struct arguments *arguments);

#endif
