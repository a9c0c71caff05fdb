/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the workers and the routers of the MCP endpoints running. */
#ifndef CORDON_DAEMON_ENDPOINTS_H
#define CORDON_DAEMON_ENDPOINTS_H

#include <sys/types.h>

#include "base/wire.h"

typedef VEC(struct hosted *) hosted_vec;

/* For a reload: takes the addresses. Release @next even on failure. */
int endpoints_prepare(struct wire loaded, hosted_vec *next, char **error);
/* Cannot fail. What has not changed goes on running. */
void endpoints_apply(hosted_vec *next);
void endpoints_release(hosted_vec *next);

/* At start-up, one that cannot be served holds up no other. Their workers come with this: */
void endpoints_start(struct wire loaded);
/* Once the daemon listens, and then from time to time, for addresses that could not be had. */
void endpoints_retry(void);
/* Why one is not served, or "". */
const char *endpoints_problem(void);

/* Whether @worker serves the endpoint of this name. */
bool endpoints_host(const char *name, pid_t worker);
/* Gives an endpoint, or one client, all its tool calls again. Fails with ENOENT for another name.
 */
int endpoints_renew(const char *reference, char **error);

#endif
