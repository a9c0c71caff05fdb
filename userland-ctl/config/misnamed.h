/* SPDX-License-Identifier: GPL-2.0 */
/* Files that were put among the configuration, and that nothing reads. */
#ifndef CORDON_CONFIG_MISNAMED_H
#define CORDON_CONFIG_MISNAMED_H

#include "base/memory.h"

/* Adds a sentence about each, which belongs to @arena. */
void misnamed_find(const char *config_dir, struct arena *arena, string_vec *sentences);

#endif
