/* SPDX-License-Identifier: GPL-2.0 */
/* A file of JSON that holds an access token, and how that token is refreshed. */
#ifndef CORDON_CONFIG_LOGIN_H
#define CORDON_CONFIG_LOGIN_H

#include "base/json.h"

/* What is absent is NULL. */
struct login_format {
	json_object *top;
	/* JSON pointers into the file. */
	const char *token;
	const char
		*expires; /* in milliseconds; without it, the token is a JWT that says so itself */
	const char *refresh_token;
	const char *id_token;
	const char *refreshed; /* a date */

	const char *token_url; /* without it, the file has that and the client too */
	const char *client_id;
	const char
		*lock; /* a directory beside the file, which its owner makes while it refreshes */
};

/* That of "cordon mcp login". */
extern const struct login_format mcp_login_format;

int login_format_read(const char *file, json_object *object, struct login_format *format,
		      char **error);
/* Where the login to the MCP server at @url is kept. */
char *mcp_login_file(const char *home, const char *url);

/* Release *@top even on failure. */
int login_load(const char *file, json_object **top, char **error);
/* NULL unless there is a string, and it is not empty. */
const char *login_text(json_object *top, const char *pointer);
/* Whether it is time to refresh the token, and that is possible. */
bool login_is_due(json_object *top, const struct login_format *format);

#endif
