// SPDX-License-Identifier: GPL-2.0
/* Variables that the settings mask. */
#include "policy/parse/credentials.h"
#include "base/json.h"
#include "cli/import/convert.h"
#include "policy/parse/options.h"

static json_object *allowed_domains(const struct conversion *conversion)
{
	json_object *sandbox =
		conversion->is_claude ? json_member(conversion->top, "sandbox") : conversion->top;

	return json_member(json_member(sandbox, "network"), "allowedDomains");
}

static bool is_sound(const struct credential *credential)
{
	__cleanup(boundary_release) struct boundary trial = {};
	__free byte_vec flag = {};

	bytes_append_string(&flag, credential->name);
	vec_for_each(host, &credential->hosts)
		bytes_printf(&flag, "%c%s", host == credential->hosts.items ? '=' : ',', *host);
	return !strchr(credential->name, '=') &&
	       !credentials_settle(
		       &trial,
		       &(struct options){ .credentials = { (const char **)&flag.items, 1 } },
		       &ignored_error);
}

bool add_masked_variable(const struct item *item, const char *name, json_object *entry)
{
	struct conversion *conversion = item->conversion;
	json_object *hosts = json_member(entry, "injectHosts") ?: allowed_domains(conversion);
	/* There too, a variable that is not set is skipped. */
	struct credential credential = { name, .file = "", .command = "", .git_user = "",
					 .is_optional = true };

	for (size_t i = 0;
	     json_object_is_type(hosts, json_type_array) && i < json_object_array_length(hosts);
	     i++)
		vec_push(&credential.hosts,
			 json_object_get_string(json_object_array_get_idx(hosts, i)) ?: "");
	/* Those two mask a part of the value. */
	if (json_member(entry, "extract") || json_member(entry, "decode") ||
	    !is_sound(&credential) || credentials_have(&conversion->credentials, name) ||
	    conversion->credentials.count == MAX_CREDENTIALS) {
		free(credential.hosts.items);
		return false;
	}
	vec_push(&conversion->credentials, credential);
	return true;
}
