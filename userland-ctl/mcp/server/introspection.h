/* SPDX-License-Identifier: GPL-2.0 */
/* The tools "boundary", "denials" and "changes". */
#ifndef CORDON_MCP_INTROSPECTION_H
#define CORDON_MCP_INTROSPECTION_H

#include "base/memory.h"

int introspect_boundary(byte_vec *out, char **error);
int introspect_denials(byte_vec *out, char **error);
int introspect_changes(byte_vec *out, char **error);

#endif
