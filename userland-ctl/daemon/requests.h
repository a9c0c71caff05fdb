/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_DAEMON_REQUESTS_H
#define CORDON_DAEMON_REQUESTS_H

#include "daemon/control/call.h"

request_fn request_handle;

int handle_container(struct call *call);
int handle_list(struct call *call);
/* Puts all of the configuration into force, or none of it. */
int handle_reload(struct call *call);
int handle_kill(struct call *call);
int handle_await(struct call *call);
int handle_release(struct call *call);
int handle_freeze(struct call *call);
int handle_renew(struct call *call);
int handle_refresh(struct call *call);

#endif
