// SPDX-License-Identifier: GPL-2.0
#include "containers/parse/selection.h"

#define SELECTION_VERSION 1
#define MAX_PLAIN_NAME	  253
#define PLAIN_CHARACTERS  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-."

void selection_encode(const char *namespace, const chosen_profile_vec *profiles, byte_vec *out)
{
	wire_put_number(out, SELECTION_VERSION);
	wire_put_string(out, namespace);
	vec_for_each(profile, profiles) {
		wire_put_string(out, profile->name);
		wire_put_number(out, profile->scope);
		wire_put_string(out, profile->problem);
		wire_put_string(out, profile->text);
		wire_put_blob(out, profile->secrets.next ?: "", profile->secrets.left);
	}
}

bool selection_decode(struct wire in, const char *namespace, chosen_profile_vec *profiles)
{
	in.failed |= wire_number(&in, UINT64_MAX) != SELECTION_VERSION;
	in.failed |= !!strcmp(wire_string(&in, SIZE_MAX), namespace);
	while (in.left && !in.failed) {
		struct chosen_profile *profile = vec_extend(profiles, 1);

		profile->name = wire_string(&in, SIZE_MAX);
		profile->scope = wire_number(&in, SCOPE_CLUSTER);
		profile->problem = wire_string(&in, SIZE_MAX);
		profile->text = wire_string(&in, SIZE_MAX);
		profile->secrets = wire_blob(&in);
	}
	return !in.failed;
}

bool name_is_plain(const char *name)
{
	size_t length = name ? strspn(name, PLAIN_CHARACTERS) : 0;

	return length && length <= MAX_PLAIN_NAME && !name[length] && *name != '.';
}
