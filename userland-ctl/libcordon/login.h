/* SPDX-License-Identifier: GPL-2.0 */
/* A credential whose value is the access token of a login, which is refreshed outside the cell. */
#ifndef CORDON_LIBCORDON_LOGIN_H
#define CORDON_LIBCORDON_LOGIN_H

#include "config/login.h"

#define LOGIN_CHECK_MS 5000

struct login {
	const char *variable; /* the credential's name */
	const char *file;
	const struct login_format *format;
	uint64_t resting_until; /* after a refresh that failed */
};

/* Does nothing unless it is time. */
int login_refresh(struct login *login, char **error);
int login_token(const struct login *login, char **token, char **error);

#endif
