/* SPDX-License-Identifier: GPL-2.0 */
/* Signing a request anew with the real key, where the client has signed it with a placeholder. */
#ifndef CORDON_SERVICES_PROXY_SIGNING_H
#define CORDON_SERVICES_PROXY_SIGNING_H

#include "services/proxy/exchange.h"

/* @sent is the head as it goes on, in which Authorization is replaced. Returns as admit() does. */
int signing_renew(struct exchange *exchange, struct head *sent, char **why);

#endif
