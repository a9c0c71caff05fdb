/* SPDX-License-Identifier: GPL-2.0 */
/* A boundary as it holds on this host: the profiles, and what the configuration adds to them. */
#ifndef CORDON_CONFIG_LOAD_H
#define CORDON_CONFIG_LOAD_H

#include "policy/parse/options.h"

/* The files that hold them. On failure it has those of the providers that are sound. */
int provider_keys_list(const char *config_dir, struct arena *arena, string_vec *keys, char **error);
/* Release it even on failure. */
int boundary_load(struct boundary *boundary, const struct options *options, char **error);

/* Appends its name and what it holds, by which a later change can be told. */
void file_append_state(const char *path, byte_vec *out);

#endif
