/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that the files in mcp.d call for, as the loader hands them to the daemon. */
#ifndef CORDON_DAEMON_ENDPOINT_PLAN_H
#define CORDON_DAEMON_ENDPOINT_PLAN_H

#include "base/wire.h"

enum endpoint_role {
	ROLE_WORKER, /* on the endpoint's own address */
	ROLE_ROUTER,
	ROLE_ROUTED_WORKER, /* behind the last router before it */
};

/* It points into the loader's output. */
struct planned_process {
	enum endpoint_role role;
	const char *name;	  /* of its cell, or of the endpoint */
	const char *digest;	  /* of all that it is made from */
	const char *token_digest; /* a worker's */
	struct wire address;
	struct wire config;
};

struct planned_endpoint {
	const char *file;
	const char *flaw; /* or "" */
	/* With a flaw, those that can do without it or wait for it to mend, as for a user. */
	struct wire processes;
};

/* For the loader: reads the files into @out, and adds those that they lead to to @protected. */
void endpoints_load(byte_vec *out, byte_vec *protected);

void planned_endpoint_decode(struct wire *in, struct planned_endpoint *endpoint);
void planned_process_decode(struct wire *in, struct planned_process *process);

#endif
