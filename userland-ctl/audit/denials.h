/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the daemon why a running cell denied something, and telling a model. */
#ifndef CORDON_AUDIT_DENIALS_H
#define CORDON_AUDIT_DENIALS_H

#include "libcordon/client.h"

#define TIGHTENING_NOTICE "Cordon has tightened the cell for good: %s.\n"

int denial_explain(struct client *client, uint64_t cell, enum right right, const char *key,
		   struct explanation *verdict, char **error);

/* For a model: a line for each denial in the daemon's @denied of @cell. */
void denials_append(byte_vec *out, uint64_t cell, const struct denials *denied);
/* Only those of its lines that tell of a review. */
void denials_append_notices(byte_vec *out, const struct denials *denied);

#endif
