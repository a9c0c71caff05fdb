/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_REQUESTS_H
#define CORDON_REQUESTS_H

#include "daemon/connection.h"

/* Answers, now or later. The request is valid only during the call. */
void request_handle(struct connection *connection, const struct request *request);

#endif
