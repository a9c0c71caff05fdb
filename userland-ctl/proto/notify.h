/* SPDX-License-Identifier: GPL-2.0 */
/* What cordon-notify gets from the daemon, in a file, to tell people of one question. */
#ifndef CORDON_PROTO_NOTIFY_H
#define CORDON_PROTO_NOTIFY_H

#include "proto/replies.h"
#include "proto/service.h"

#define NOTIFY_FD SERVICE_FIRST_FD

struct notification {
	struct question question;
	const char *object; /* in words, and without secrets */
	const char *user;   /* the name of the one who asks, or NULL */
	uid_t owner;	    /* of the cell, whose own command runs too */
	const char *workspace;
	struct wire command; /* the host's, as in a struct config */
};

DECLARE_MESSAGE(notification);

#endif
