/* SPDX-License-Identifier: GPL-2.0 */
/* What a service gives up before it reads anything that a user or a cell has a say in. */
#ifndef CORDON_BASE_SANDBOX_H
#define CORDON_BASE_SANDBOX_H

#include <sys/types.h>

/* No distribution gives these to an account. Each is also its service's group. */
#define COMPILER_UID 65521
#define GATE_UID     65522
#define GATEWAY_UID  65523
#define METRICS_UID  65524
#define PROXY_UID    65525
#define WATCHER_UID  65526
#define ROUTER_UID   65527
#define LOADER_UID   65528
#define BROKER_UID   65529

/* Each may do what the one before it may. */
enum sandbox {
	SANDBOX_COMPUTE, /* use memory, and the descriptors that it has */
	SANDBOX_SERVE,	 /* accept connections, and talk on them */
	SANDBOX_CONNECT, /* make connections and threads, and read what resolving a name takes */
};

/* For root, with one thread. Any other system call then fails with EPERM. It dies with @daemon. */
int sandbox_enter(enum sandbox sandbox, uid_t user, pid_t daemon, char **error);
/* Leaves it the calls on files and memory alone: no socket, no program, no other process. */
int sandbox_keep_to_files(char **error);

#endif
