/* SPDX-License-Identifier: GPL-2.0 */
/* How the gateway proves who it is to a provider. */
#ifndef CORDON_SERVICES_PROXY_LOGIN_H
#define CORDON_SERVICES_PROXY_LOGIN_H

#include "services/proxy/exchange.h"
#include "services/proxy/providers.h"

/* AWS's keys as a credential_process prints them, or the file of a Google service account. */
int login_read(struct upstream *upstream, char **error);

/* Gets Google's token, if one is due. @curl is set up for the way to the provider. */
int login_renew(struct upstream *upstream, CURL *curl, char **error);
/* Adds the fields for a call to @path with the exchange's new body. @key may be the user's own. */
void login_add_fields(struct exchange *exchange, struct upstream *upstream, const char *key,
		      const char *path);

#endif
