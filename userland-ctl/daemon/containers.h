/* SPDX-License-Identifier: GPL-2.0 */
/* The cells of a container that cordon-runtime starts: one for each of its profiles. */
#ifndef CORDON_DAEMON_CONTAINERS_H
#define CORDON_DAEMON_CONTAINERS_H

#include "daemon/control/call.h"

int handle_container(struct call *call);

#endif
