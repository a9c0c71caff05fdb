// SPDX-License-Identifier: GPL-2.0
#include "services/broker/parse/target.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "policy/rules/boundary.h"

/* Older ones take a container's settings when it is started. */
#define OLDEST_VERSION 24
#define MAX_NAME       255

/* In place. */
static bool decode(char *text, bool has_pluses)
{
	char *out = text;

	for (; *text; text++, out++) {
		char digits[3] = {};

		if (*text != '%') {
			*out = has_pluses && *text == '+' ? ' ' : *text;
			continue;
		}
		if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
			return false;
		memcpy(digits, text + 1, 2);
		*out = (char)strtol(digits, NULL, 16);
		if (!*out)
			return false;
		text += 2;
	}
	*out = '\0';
	return true;
}

int api_target_parse(const char *text, struct api_target *target, char **error)
{
	const char *minor = text_after(text, "/v1.");
	size_t length = minor ? minor + strspn(minor, "0123456789") - text : 0;
	char *rest = target->path = copy_string(text + length);
	bool is_sound;

	target->version = must(strndup(text, length));
	target->query = must(json_object_new_object());
	if (minor && (length > strlen("/v1.999") || strtol(minor, NULL, 10) < OLDEST_VERSION))
		return fail(error, EINVAL, "Cordon needs version 1.%d of the API, or a later one",
			    OLDEST_VERSION);
	is_sound = decode(strsep(&rest, "?"), false) && *target->path == '/';
	for (char *value; is_sound && (value = strsep(&rest, "&"));) {
		char *name = strsep(&value, "=");

		is_sound = decode(name, true) && (!value || decode(value, true));
		if (is_sound && !json_member(target->query, name))
			json_set(target->query, name, json_object_new_string(value ?: ""));
	}
	return is_sound ? 0 : fail(error, EINVAL, "the request's target is malformed");
}

void api_target_release(struct api_target *target)
{
	free(target->version);
	free(target->path);
	json_object_put(target->query);
}

char *api_query(json_object *query, const char *names)
{
	byte_vec out = {};

	bytes_append(&out, "", 0);
	json_object_object_foreach(query, name, value) {
		if (!text_is_among(name, names))
			continue;
		bytes_printf(&out, "%c%s=", out.count ? '&' : '?', name);
		for (const char *at = json_string(value); *at; at++) {
			if (strchr(VARIABLE_NAME_CHARACTERS, *at))
				bytes_append(&out, at, 1);
			else
				bytes_printf(&out, "%%%02X", (unsigned char)*at);
		}
	}
	return out.items;
}

bool api_name_is_plain(const char *name)
{
	return name && isalnum((unsigned char)*name) && strlen(name) <= MAX_NAME &&
	       !name[strspn(name, VARIABLE_NAME_CHARACTERS)];
}
