/* SPDX-License-Identifier: GPL-2.0 */
/* Getting tokens from a token endpoint, and storing them. */
#ifndef CORDON_OAUTH_TOKENS_H
#define CORDON_OAUTH_TOKENS_H

#include "config/login.h"

/* Sends the grant in @form as the client of the MCP @login, and puts the tokens into that. */
int tokens_obtain(json_object *login, byte_vec *form, char **error);
int tokens_save(const char *file, json_object *login, char **error);
/* Unless someone else has done it meanwhile. */
int tokens_refresh(const char *file, const struct login_format *format, char **error);

#endif
