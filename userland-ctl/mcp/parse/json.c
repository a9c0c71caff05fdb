// SPDX-License-Identifier: GPL-2.0
#include "mcp/parse/json.h"

#include "common/text.h"

size_t json_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *json_string(json_object *value)
{
	const char *text =
		json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;

	return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

const char *json_member_string(json_object *object, const char *key)
{
	return json_string(json_member(object, key));
}

bool json_member_is(json_object *object, const char *key, const char *text)
{
	const char *member = json_member_string(object, key);

	return member && !strcmp(member, text);
}

json_object *json_from_text(const char *text)
{
	__free char *valid = text_valid(text);

	return must(json_object_new_string(valid));
}

json_object *json_from_pairs(json_object *object, ...)
{
	json_object *result = object ?: must(json_object_new_object());
	const char *key;
	va_list pairs;

	va_start(pairs, object);
	while ((key = va_arg(pairs, const char *))) {
		json_object *value = va_arg(pairs, json_object *);

		if (value)
			json_object_object_add(result, key, value);
	}
	va_end(pairs);
	return result;
}

json_object *json_list_of(json_object *only)
{
	json_object *list = must(json_object_new_array());

	json_object_array_add(list, only);
	return list;
}

json_object *json_copy(json_object *object)
{
	json_object *copy = json_build();

	if (json_is_object(object)) {
		json_object_object_foreach(object, key, value)
			json_object_object_add(copy, key, json_object_get(value));
	}
	return copy;
}

json_object *json_own_member(json_object *object, const char *key)
{
	json_object *member = json_copy(json_member(object, key));

	json_set(object, key, member);
	return member;
}

const char *json_line(json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}
