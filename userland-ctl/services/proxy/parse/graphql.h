/* SPDX-License-Identifier: GPL-2.0 */
/* The top-level fields of the GraphQL operations that a request would run. */
#ifndef CORDON_SERVICES_PROXY_PARSE_GRAPHQL_H
#define CORDON_SERVICES_PROXY_PARSE_GRAPHQL_H

#include "services/proxy/parse/operations.h"

/* @body is JSON: one request or a batch. Fails if a server could read it in another way. */
int graphql_read(struct wire body, struct operations *operations, char **error);

#endif
