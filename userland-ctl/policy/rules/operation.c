// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/operation.h"

#include <string.h>

#include "base/text.h"
#include "policy/rules/target.h"

char *operation_key(const char *request, enum body body, const char *verb, const char *name)
{
	return format("%s/%c%c%s/%s/%c", request, KEY_OPERATION, body, verb, name, KEY_END);
}

enum body operation_body(const char *key, size_t *length)
{
	const char *start = strchr(key, KEY_OPERATION);

	*length = start && start > key ? (size_t)(start - 1 - key) : strlen(key);
	return start && start > key ? (uint8_t)start[1] : BODY_OPAQUE;
}

enum right operation_right(const char *key)
{
	size_t length;
	enum body body = operation_body(key, &length);

	if (body == BODY_GRAPHQL)
		return RIGHT_GRAPHQL;
	/* A download is part of a fetch. */
	if (!body || (body == BODY_LFS && text_after(key + length + 3, "download/")))
		return RIGHT_REQUESTS;
	return RIGHT_PUSHES;
}

static void cut_off(char *text, const char *end)
{
	if (text_ends_with(text, end))
		text[strlen(text) - strlen(end)] = '\0';
}

char *operation_text(const char *key)
{
	size_t length;
	enum body body = operation_body(key, &length);
	__free char *request = must(strndup(key, length)), *text = request_text(request),
		    *verb = NULL;
	char *place = strchr(text, ' '), *name;

	if (operation_right(key) == RIGHT_REQUESTS || !place)
		return take(text);
	name = verb = copy_string(key + length + 3);
	cut_off(verb, (char[]){ '/', KEY_END, '\0' });
	strsep(&name, "/");
	if (body != BODY_GRAPHQL) {
		cut_off(place, body == BODY_LFS ? LFS_PATH : PUSH_PATH);
		cut_off(place, ".git");
	} else if (!strcmp(strchrnul(place, '/'), "/graphql")) {
		cut_off(place, "/graphql");
	}
	return format("%s%s %s", verb, place, name ?: "");
}
