/* SPDX-License-Identifier: GPL-2.0 */
/* The operations in a request's body. See policy/rules/operation.h. */
#ifndef CORDON_SERVICES_PROXY_PARSE_OPERATIONS_H
#define CORDON_SERVICES_PROXY_PARSE_OPERATIONS_H

#include "base/json.h"
#include "base/wire.h"

#define MAX_OPERATIONS	    4096
#define MAX_OPERATION_BYTES (4 << 20) /* of a body, or of a push before its pack */
#define MAX_OPERATION_NAME  1024

struct operation {
	const char *verb;
	const char *name;
	/* Of an update, in hex; or NULL. */
	const char *from;
	const char *to;
};

struct operations {
	struct arena arena;
	VEC(struct operation) list;
};

/* One that is there already is not added again, unless it is an update. */
int operations_add(struct operations *operations, struct operation operation, char **error);
void operations_release(struct operations *operations);

/* These fail if a server could read the body in another way. */
int body_parse_json(struct wire body, json_object **top, char **error);
int lfs_batch_read(struct wire body, struct operations *operations, char **error);
int comment_read(struct wire body, struct operations *operations, char **error);

#endif
