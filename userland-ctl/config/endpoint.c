// SPDX-License-Identifier: GPL-2.0
#include "config/endpoint.h"

#include <errno.h>
#include <stdio.h>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "config/binding.h"
#include "config/load.h"
#include "config/provider.h"
#include "config/servers/list.h"
#include "config/syntax/fields.h"
#include "policy/resolve/protected.h"
#include "policy/rules/network.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

static const struct field fields[] = {
	{ "address", json_type_string, offsetof(struct endpoint, listen) },
	{ "user", json_type_string, offsetof(struct endpoint, defaults.user) },
	{ "profile", json_type_string, offsetof(struct endpoint, defaults.profile) },
	{ "workspace", json_type_string, offsetof(struct endpoint, defaults.workspace) },
	{ "token_file", json_type_string, offsetof(struct endpoint, defaults.token_file) },
	{ "servers", json_type_string, offsetof(struct endpoint, servers) },
	{ "fresh_tmp", json_type_boolean, offsetof(struct endpoint, fresh_tmp) },
	{ "clients", json_type_object, offsetof(struct endpoint, given_clients) },
	{ "tls", json_type_object, offsetof(struct endpoint, given_tls) },
	{},
};

static const struct field client_fields[] = {
	{ "token_file", json_type_string, offsetof(struct endpoint_client, token_file) },
	{ "limits", json_type_object, offsetof(struct endpoint_client, given_limits) },
	{ "user", json_type_string, offsetof(struct endpoint_client, user) },
	{ "profile", json_type_string, offsetof(struct endpoint_client, profile) },
	{ "workspace", json_type_string, offsetof(struct endpoint_client, workspace) },
	{},
};

static const struct field tls_fields[] = {
	{ "cert_file", json_type_string, offsetof(struct endpoint_tls, cert_file) },
	{ "key_file", json_type_string, offsetof(struct endpoint_tls, key_file) },
	{},
};

/* Of an endpoint, a client or "tls", which must have the first @needed of its @known keys. */
static int read_object(const char *file, json_object *object, const char *what,
		       const struct field *known, size_t needed, void *target, char **error)
{
	static const char *const paths[] = { "workspace", "token_file", "servers", "cert_file",
					     "key_file" };
	const char *profile = json_member_string(object, "profile");
	int ret = fields_read(file, object, known, target, NULL, error);

	for (size_t i = 0; !ret && i < needed; i++) {
		if (!json_member(object, known[i].name))
			return reject_value(file, object, error, "%s needs \"%s\"", what,
					    known[i].name);
	}
	for (size_t i = 0; !ret && i < ARRAY_SIZE(paths); i++) {
		json_object *value = json_member(object, paths[i]);

		if (value && *json_object_get_string(value) != '/')
			return reject_value(file, value, error, "this must be a path from /");
	}
	if (!ret && profile && *profile != '/' && strpbrk(profile, "/{"))
		return reject_value(file, json_member(object, "profile"), error,
				    "this must be a name, or a path from /");
	return ret;
}

static int read_limits(const char *file, struct endpoint *endpoint, struct endpoint_client *client,
		       char **error)
{
	uint64_t limits[LIMIT_COUNT];

	json_object_object_foreach(client->given_limits, name, amount) {
		__free char *text = document_amount(amount);

		if (limit_set(limits, name, text, error))
			return blame(-EINVAL, document_origin(file, amount ?: client->given_limits),
				     error);
		vec_push(&client->limits,
			 arena_keep(&endpoint->arena, format("%s=%s", name, text)));
	}
	return 0;
}

static int read_clients(const char *file, struct endpoint *endpoint, char **error)
{
	if (json_object_object_length(endpoint->given_clients) > MAX_CLIENTS)
		return reject_value(file, endpoint->given_clients, error,
				    "an endpoint may have %d clients", MAX_CLIENTS);
	json_object_object_foreach(endpoint->given_clients, name, value) {
		struct endpoint_client *client = vec_extend(&endpoint->clients, 1);
		size_t length = strspn(name, NAME_CHARACTERS);

		if (!length || length > MAX_CLIENT_NAME || name[length])
			return reject_value(
				file, value ?: endpoint->given_clients, error,
				"a client's name has up to %d letters, digits, -, _ and .",
				MAX_CLIENT_NAME);
		*client = endpoint->defaults;
		client->cell = arena_keep(&endpoint->arena, format("%s:%s", endpoint->name, name));
		if (read_object(file, value, "a client", client_fields, 1, client, error) ||
		    (client->given_limits && read_limits(file, endpoint, client, error)))
			return -EINVAL;
	}
	return 0;
}

static int read_members(const char *file, struct endpoint *endpoint, char **error)
{
	int ret = read_object(file, endpoint->top, "an endpoint", fields,
			      json_member(endpoint->top, "clients") ? 4 : 5, endpoint, error);

	endpoint->defaults.cell = endpoint->name;
	if (endpoint->defaults.token_file)
		vec_push(&endpoint->clients, endpoint->defaults);
	if (!ret && endpoint->given_tls)
		ret = read_object(file, endpoint->given_tls, "\"tls\"", tls_fields, 2,
				  &endpoint->tls, error);
	return ret || !endpoint->given_clients ? ret : read_clients(file, endpoint, error);
}

int endpoint_parse(const char *file, const byte_vec *text, struct endpoint *endpoint, char **error)
{
	const char *name = basename(file);
	__free char *address = NULL;
	int ret;

	endpoint->name = must(strndup(name, (strrchr(name, '.') ?: strchr(name, 0)) - name));
	ret = document_parse(file, text->items, text->count, &endpoint->top, error);
	ret = ret ?: read_members(file, endpoint, error);
	if (ret)
		return ret;

	address =
		format("%s%s", strchr(endpoint->listen, ':') ? "" : "127.0.0.1:", endpoint->listen);
	return blame(network_address(address, &endpoint->address, error),
		     document_origin(file, json_object_object_get(endpoint->top, "address")),
		     error);
}

static int check_profile(struct endpoint *endpoint, struct endpoint_client *client,
			 struct options options, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	int ret;

	options.whom = FOR_BOUND_USER;
	options.home = SOME_HOME;
	ret = boundary_load(&boundary, &options, error);
	vec_for_each(source, &boundary.sources) {
		protected_put(&endpoint->protected, *source, false);
		file_append_state(*source, &client->sources);
	}
	return ret ?: providers_check_budget_in(options.config_dir, false, &boundary, error);
}

/*
 * An "envFile" is left for the worker to read and to protect. Its user could make it a link to any
 * file, which would then be closed to everyone's cells.
 */
static int check_server_list(struct endpoint *endpoint, struct endpoint_client *client,
			     const char *config_dir, char **error)
{
	/* Those that a worker has. */
	static char *const environment[] = { "HOME=/", "USER=-", "LOGNAME=-",
					     "LANG=C", "PATH=/", NULL };
	__free char *workspace = realpath(client->workspace, NULL);
	struct server_context context = { endpoint->servers, workspace ?: client->workspace,
					  environment };
	__cleanup(server_list_release) struct server_list server_list = {};
	int ret = server_list_parse(endpoint->servers, wire_from(&endpoint->server_list), &context,
				    &server_list, error);

	protected_put(&endpoint->protected, endpoint->servers, server_list.holds_tokens);
	vec_for_each(warning, &server_list.warnings) {
		__free char *line = text_printable(*warning);

		if (!ret && client == endpoint->clients.items)
			fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
	}
	vec_for_each(env_file, &server_list.env_files)
		file_append_state(*env_file, &client->sources);
	vec_for_each(server, &server_list.servers) {
		struct options options = { { &server->profile, 1, 1 }, .config_dir = config_dir };

		if (server->profile && strchr(server->profile, '/'))
			file_append_state(server->profile, &client->sources);
		else if (server->profile && !ret)
			ret = check_profile(endpoint, client, options, error);
	}
	return ret;
}

static int check_client(struct endpoint *endpoint, struct endpoint_client *client,
			const char *config_dir, char **error)
{
	struct options options = { { &client->profile, 1, 1 },
				   .limits = client->limits,
				   .config_dir = config_dir };
	int ret = check_profile(endpoint, client, options, error);

	return ret || !endpoint->servers ? ret :
					   check_server_list(endpoint, client, config_dir, error);
}

int endpoint_read(const char *file, const char *config_dir, struct endpoint *endpoint, char **error)
{
	__free byte_vec text = {};
	int ret = load_file(file, MAX_DOCUMENT_SIZE, &text, error) ?:
			  endpoint_parse(file, &text, endpoint, error);

	if (ret)
		return ret;
	protected_put(&endpoint->protected, endpoint->tls.key_file, true);
	protected_put(&endpoint->protected, endpoint->tls.cert_file, false);
	if (endpoint->servers)
		ret = load_file(endpoint->servers, MAX_DOCUMENT_SIZE, &endpoint->server_list,
				error);
	vec_for_each(client, &endpoint->clients)
		protected_put(&endpoint->protected, client->token_file, true);
	endpoint->is_sound = !ret;
	for (size_t i = 0; endpoint->is_sound && i < endpoint->clients.count; i++) {
		struct endpoint_client *client = &endpoint->clients.items[i];
		__free char *flaw = NULL;

		client->is_bad = check_client(endpoint, client, config_dir, &flaw);
		if (client->is_bad && !ret)
			ret = endpoint_blame_client(fail(error, EINVAL, "%s", flaw), client, error);
	}
	return blame(ret, (struct origin){ .file = file }, error);
}

int endpoint_blame_client(int ret, const struct endpoint_client *client, char **error)
{
	const char *colon = strrchr(client->cell, ':');

	if (ret && colon)
		set_error(error, "the client %s: %s", colon + 1, *error);
	return ret;
}

void endpoint_release(struct endpoint *endpoint)
{
	vec_for_each(client, &endpoint->clients) {
		free(client->limits.items);
		free(client->sources.items);
	}
	free(endpoint->clients.items);
	arena_release(&endpoint->arena);
	json_object_put(endpoint->top);
	free(endpoint->name);
	free(endpoint->server_list.items);
	free(endpoint->protected.items);
}
