/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The BPF programs come in two builds. The kernel holds the module for any program that names one
 * of its functions, even in dead code, so only the build without it lets a module be replaced.
 */
#ifndef CORDON_DAEMON_PROGRAMS_H
#define CORDON_DAEMON_PROGRAMS_H

#include "audit/digest.h"

struct digest programs_digest(bool with_module);

/* Uses the maps that are pinned, pins any others, and pins its links in @directory. */
int programs_load(const char *directory, bool with_module, char **error);
/* Those of lsm-bpf/net/cut.bpf.c, which cost the whole host a little, and so wait for a need. */
int programs_attach_cuts(char **error);

#endif
