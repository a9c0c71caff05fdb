// SPDX-License-Identifier: GPL-2.0
#include "oauth/parse/challenge.h"

#include <string.h>

#include "base/text.h"

#define SEPARATORS " \t,"

static const char *read_value(const char *text, byte_vec *value)
{
	size_t length = strcspn(text, SEPARATORS);

	if (*text != '"') {
		bytes_append(value, text, length);
		return text + length;
	}
	bytes_append(value, "", 0);
	for (text++; *text && *text != '"'; text++) {
		text += *text == '\\' && text[1];
		bytes_append(value, text, 1);
	}
	return text + !!*text;
}

char *challenge_parameter(const char *field, const char *name)
{
	bool is_bearer = false;

	while (*(field += strspn(field, SEPARATORS))) {
		size_t length = strcspn(field, SEPARATORS "=");
		__free char *word = must(strndup(field, length));
		__free byte_vec value = {};

		field += length + strspn(field + length, " \t");
		if (*field != '=') {
			is_bearer = !strcasecmp(word, "Bearer");
			continue;
		}
		field = read_value(field + 1 + strspn(field + 1, " \t"), &value);
		if (is_bearer && !strcasecmp(word, name))
			return take(value.items);
	}
	return NULL;
}
