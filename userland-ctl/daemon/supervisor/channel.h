/* SPDX-License-Identifier: GPL-2.0 */
/* The daemon's end of service_ask(). */
#ifndef CORDON_DAEMON_CHANNEL_H
#define CORDON_DAEMON_CHANNEL_H

#include "daemon/core/daemon.h"

struct channel {
	size_t request_size;
	size_t reply_size;
	/* Nothing in @request is trusted to be sound. @reply starts as zeros. */
	void (*answer)(void *request, void *reply);
	struct event *readable; /* NULL while it is closed */
};

/* Returns the service's end. */
int channel_open(struct channel *channel);
void channel_close(struct channel *channel);
/* While answering: the reply is to bring @fd, which is then closed. It may be -1. */
void channel_attach(int fd);

#endif
