/* SPDX-License-Identifier: GPL-2.0 */
/* What "cordon ps" is told of the cells. */
#ifndef CORDON_DAEMON_LISTING_H
#define CORDON_DAEMON_LISTING_H

#include "daemon/control/call.h"

int handle_list(struct call *call);

#endif
