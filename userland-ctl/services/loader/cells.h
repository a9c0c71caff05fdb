/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at one binding's files, and working out its cell for one user. Neither can hang. */
#ifndef CORDON_SERVICES_LOADER_CELLS_H
#define CORDON_SERVICES_LOADER_CELLS_H

#include "audit/digest.h"
#include "proto/bindings.h"
#include "services/loader/accounts.h"

/* Returns the digest of its files. With @protected, it adds those, and also tries to compile. */
struct digest binding_file_check(const char *file, byte_vec *protected, char **flaw);

/* These append a struct resolved_cell. With no @protected, it is one for an outline. */
void cell_add(const struct binding *binding, const struct account *account,
	      const byte_vec *protected, const char *problem, byte_vec *out);
void cell_add_spared(const struct administrator *administrator, byte_vec *out);

#endif
