/* SPDX-License-Identifier: GPL-2.0 */
/* The caller's own keys to models, which the gateway uses for a cell that has rules on models. */
#ifndef CORDON_LIBCORDON_OWN_KEYS_H
#define CORDON_LIBCORDON_OWN_KEYS_H

#include "policy/rules/boundary.h"

/* Appends names and values, as credentials_obtain() does. */
int own_keys_obtain(const struct boundary *boundary, byte_vec *secrets, char **error);

#endif
