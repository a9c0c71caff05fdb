/* SPDX-License-Identifier: GPL-2.0 */
/* The authorization code flow, as MCP has it. */
#ifndef CORDON_OAUTH_AUTHORIZE_H
#define CORDON_OAUTH_AUTHORIZE_H

#include "base/json.h"

/* What is absent is NULL or 0. */
struct login_options {
	const char *scope;
	const char *client_id; /* one that is registered, or the URL of its metadata */
	const char *client_secret;
	unsigned int port;
};

/* @earlier is the last login to that server, or NULL. Fills @login, which is an empty object. */
int authorize(const char *url, const struct login_options *options, json_object *earlier,
	      json_object *login, char **error);

#endif
