// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/credentials.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "policy/rules/network.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct credential *credential_add(struct boundary *boundary, const char *name, struct origin origin,
				  char **error)
{
	struct credential *credential;

	if (!*name || isdigit((unsigned char)*name) || name[strspn(name, NAME_CHARACTERS)] ||
	    strlen(name) > MAX_CREDENTIAL_NAME) {
		set_error(error, "a credential has the name of a variable, such as GH_TOKEN");
		return NULL;
	}
	credential = vec_extend(&boundary->credentials, 1);
	*credential = (struct credential){ boundary_keep(boundary, name),
					   .file = "",
					   .command = "",
					   .git_user = "",
					   .placeholder = "",
					   .origin = origin };
	return credential;
}

int credential_add_host(struct boundary *boundary, struct credential *credential, const char *host,
			char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec globs = {};
	int ret;

	if (credential->hosts.count == MAX_CREDENTIAL_HOSTS || strlen(host) > MAX_HOST_LENGTH)
		return fail(error, E2BIG, "a credential may have %d hosts, each a name",
			    MAX_CREDENTIAL_HOSTS);
	if (*host == '*' && host[1] != '.')
		return fail(error, EINVAL, "a credential cannot go to every host");
	ret = network_name_patterns(host, &arena, &globs, error);
	if (ret)
		return fail(error, -ret, "a host of %s: %s", credential->name, *error);
	vec_push(&credential->hosts, boundary_keep(boundary, host));
	return 0;
}

int credential_check(const struct credential *credential, const char *value, char **error)
{
	size_t length = 0;

	while (value[length] >= ' ' && value[length] <= '~')
		length++;
	if (value[length] || length < MIN_CREDENTIAL_LENGTH || length > MAX_CREDENTIAL_LENGTH)
		return fail(error, EINVAL,
			    "the value of %s must be one line of %d to %d ASCII characters",
			    credential->name, MIN_CREDENTIAL_LENGTH, MAX_CREDENTIAL_LENGTH);
	return 0;
}

static void append_member(byte_vec *out, const char *key, const char *value)
{
	if (!*value)
		return;
	bytes_printf(out, ", \"%s\": ", key);
	text_append_json(out, value);
}

void credentials_flatten(const credential_vec *credentials, byte_vec *out)
{
	vec_for_each(credential, credentials) {
		bytes_append_string(out, credential == credentials->items ?
						 "  \"credentials\": {\n    " :
						 ",\n    ");
		text_append_json(out, credential->name);
		vec_for_each(host, &credential->hosts) {
			bytes_append_string(
				out, host == credential->hosts.items ? ": { \"hosts\": [" : ", ");
			text_append_json(out, *host);
		}
		bytes_append_string(out, "]");
		append_member(out, "file", credential->file);
		append_member(out, "command", credential->command);
		append_member(out, "git", credential->git_user);
		append_member(out, "sign", credential->uses & CREDENTIAL_SIGNS ? "aws" : "");
		if (credential->refresh)
			bytes_printf(out, ", \"refresh\": \"%" PRIu64 "s\"",
				     credential->refresh / 1000);
		if (credential->uses & (CREDENTIAL_IN_QUERY | CREDENTIAL_IN_PATH))
			bytes_printf(
				out, ", \"in\": [%s]",
				!(credential->uses & CREDENTIAL_IN_PATH) ? "\"query\"" :
				credential->uses & CREDENTIAL_IN_QUERY	 ? "\"query\", \"path\"" :
									   "\"path\"");
		bytes_append_string(out, credential->is_optional ? ", \"optional\": true }" : " }");
	}
	bytes_append_string(out, credentials->count ? "\n  },\n" : "");
}

bool credentials_have(const credential_vec *credentials, const char *name)
{
	return vec_find(credential, credentials, !strcmp(credential->name, name));
}
