// SPDX-License-Identifier: GPL-2.0
#include "config/login.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <time.h>

#include "base/base64.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/syntax/fields.h"

/* Agents refresh five minutes early. To be earlier still keeps two from doing it at once. */
#define MARGIN_SECONDS 600

#define AT(member) #member, json_type_string, offsetof(struct login_format, member)

const struct login_format mcp_login_format = { .token = "/access_token",
					       .expires = "/refresh_at",
					       .refresh_token = "/refresh_token" };

int login_format_read(const char *file, json_object *object, struct login_format *format,
		      char **error)
{
	static const struct field fields[] = {
		{ AT(token) },	   { AT(expires) },   { AT(refresh_token) },
		{ AT(id_token) },  { AT(refreshed) }, { AT(token_url) },
		{ AT(client_id) }, { AT(lock) },      {}
	};
	int ret = fields_read(file, object, fields, format, NULL, error);
	const char *pointers[] = { format->token ?: "", format->expires, format->refresh_token,
				   format->id_token, format->refreshed };

	format->top = object;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(pointers); i++) {
		if (pointers[i] && *pointers[i] != '/')
			return reject_value(
				file, object, error,
				"this needs \"%s\" to be a JSON pointer, as in /tokens/access",
				fields[i].name);
	}
	if (!ret && format->refresh_token &&
	    (!format->client_id || !text_after(format->token_url ?: "", "https://")))
		return reject_value(
			file, object, error,
			"\"refresh_token\" needs a \"client_id\", and a \"token_url\" with https");
	if (!ret && format->lock && strchr(format->lock, '/'))
		return reject_value(file, object, error, "\"lock\" is a name, with no directory");
	return ret;
}

/* Any URL makes a name, and no two make the same. */
char *mcp_login_file(const char *home, const char *url)
{
	byte_vec path = {};

	bytes_printf(&path, "%s/" LOGIN_DIR "/", home);
	for (; *url; url++) {
		if (strchr(":-.", *url) || isalnum((unsigned char)*url))
			bytes_append(&path, url, 1);
		else
			bytes_printf(&path, "%%%02X", (unsigned char)*url);
	}
	bytes_append_string(&path, ".json");
	return path.items;
}

int login_load(const char *file, json_object **top, char **error)
{
	__free byte_vec text = {};
	int ret = read_regular_file(file, MAX_JSON_SIZE, &text);
	const char *why;

	if (ret)
		return fail_on(error, ret, "cannot read %s", file);
	if (json_parse_strictly(wire_from(&text), top, &why))
		return fail(error, EINVAL, "cannot read %s: %s", file, why);
	return 0;
}

const char *login_text(json_object *top, const char *pointer)
{
	json_object *value;

	if (!top || !pointer || json_pointer_get(top, pointer, &value))
		return NULL;
	return *(json_string(value) ?: "") ? json_string(value) : NULL;
}

/* 0 if it does not say. */
static int64_t expiry_of_jwt(const char *token)
{
	const char *start = strchrnul(token, '.');
	size_t length = *start ? strcspn(++start, ".") : 0;
	__free char *digits = format("%.*s%.*s", (int)length, start, (int)(-length % 4), "===");
	__free char *pluses = text_replace(digits, "-", "+"),
		    *usual = text_replace(pluses, "_", "/"), *text = base64_decode(usual);
	__json json_object *claims = json_tokener_parse(text ?: "");

	return json_object_get_int64(json_member(claims, "exp"));
}

bool login_is_due(json_object *top, const struct login_format *format)
{
	json_object *stored = NULL;
	int64_t expiry;

	if (!login_text(top, format->refresh_token))
		return false;
	if (format->expires && json_pointer_get(top, format->expires, &stored))
		return false;
	expiry = format->expires ? json_object_get_int64(stored) / 1000 :
				   expiry_of_jwt(login_text(top, format->token) ?: "");
	return expiry && expiry <= time(NULL) + (format->token_url ? MARGIN_SECONDS : 0);
}
