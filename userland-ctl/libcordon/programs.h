/* SPDX-License-Identifier: GPL-2.0 */
/* The cells that a new cell's entries under "programs" lead to. No exec can wait for one. */
#ifndef CORDON_LIBCORDON_PROGRAMS_H
#define CORDON_LIBCORDON_PROGRAMS_H

#include "libcordon/launch.h"

/* @options are those that @launch was built from. */
int programs_create_cells(const struct launch *launch, const struct options *options, char **error);

#endif
