// SPDX-License-Identifier: GPL-2.0
#include "mcp/bridge/logins.h"

#include <string.h>
#include <unistd.h>

#include "abi/core.h"
#include "base/text.h"
#include "mcp/core/engine.h"
#include "policy/resolve/variables.h"
#include "policy/rules/network.h"

#define TOKEN_VARIABLE "CORDON_MCP_TOKEN"

static void refresh(struct server *server)
{
	__free char *error = NULL;

	if (login_refresh(&server->login, &error))
		say("%s: %s", server->entry->name, error);
}

char *server_login_find(struct server *server)
{
	const char *home = variable_path(&engine.parent.launch.boundary.values, VARIABLE_HOME),
		   *url = server->entry->url;
	__free char *file = home && url ? mcp_login_file(home, url) : NULL, *host = NULL,
		    *key = NULL;

	if (!file || access(file, R_OK) ||
	    vec_find(field, &server->entry->headers,
		     !strncasecmp(*field, "Authorization:", strlen("Authorization:"))))
		return NULL;
	server->login = (struct login){ TOKEN_VARIABLE, take(file), &mcp_login_format };
	refresh(server);
	if (!text_after(url, "https://") || network_of_url(url, &host, &ignored_error) ||
	    network_key(host, &key, &ignored_error) || *key != CORDON_KEY_NAME)
		return NULL;
	return format(TOKEN_VARIABLE "=%s", host);
}

char *server_login_field(struct server *server, bool *is_real)
{
	const struct credential *credential =
		vec_find(one, &server->parent.launch.boundary.credentials,
			 !strcmp(one->name, TOKEN_VARIABLE));
	__free char *token = NULL;

	*is_real = server->login.file && !credential;
	if (*is_real) {
		refresh(server);
		login_token(&server->login, &token, &ignored_error);
	}
	if (token ? strpbrk(token, "\r\n") != NULL : !credential)
		return NULL;
	return format("Authorization: Bearer %s", token ?: credential->placeholder);
}
