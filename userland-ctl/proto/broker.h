/* SPDX-License-Identifier: GPL-2.0 */
/*
 * cordon-broker serves one request of a cell's Docker client, or in the role "sweep" removes what
 * ended cells have left. Its connection to the daemon has the client's identity.
 *
 * What it makes is labelled with its *owner*, which names a cell in a way that no other boot does.
 */
#ifndef CORDON_PROTO_BROKER_H
#define CORDON_PROTO_BROKER_H

#include "base/message.h"
#include "proto/service.h"

#define BROKER_CONTROL_FD SERVICE_FIRST_FD
#define BROKER_ENGINE_FD  (SERVICE_FIRST_FD + 1) /* closed if the client may not use it */
#define BROKER_CLIENT_FD  (SERVICE_FIRST_FD + 2)

#define MAX_CONTAINER_ADDRESSES 256
#define MAX_REFUSAL_LENGTH	512

/*
 * The broker's orders for cordon-runtime, as JSON in hex. Any other runtime fails on this sysctl,
 * and no image can set one.
 */
#define ORDERS_SYSCTL "fs.mqueue.cordon"

struct broker_terms {
	uint64_t cell;
	const char *owner;
	const char *runtime;
	uid_t user;
	gid_t group;
	bool is_inspected;
};

struct container_addresses {
	string_vec endpoints; /* as keys; port 0 stands for all */
	const char *names;    /* a line "NAME NETWORK ADDRESS" for each */
};

#endif
