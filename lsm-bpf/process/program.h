/* SPDX-License-Identifier: GPL-2.0 */
/* The entries under "programs": an exec that matches one also enters that entry's cell. */
#ifndef CORDON_PROCESS_PROGRAM_H
#define CORDON_PROCESS_PROGRAM_H

#include "file/file.h"

/* For the exec of the file with this @dentry. */
int programs_apply(u64 dentry);
/* Once the first process of a run has gone. */
int run_end(const struct cordon_label *label);

#endif
