// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/parse/operations.h"

#include <errno.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "services/proxy/parse/push.h"

#define ACTION_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

int operations_add(struct operations *operations, struct operation operation, char **error)
{
	struct arena *arena = &operations->arena;

	if (!operation.to &&
	    vec_find(known, &operations->list,
		     !strcmp(known->verb, operation.verb) && !strcmp(known->name, operation.name)))
		return 0;
	if (operations->list.count == MAX_OPERATIONS)
		return fail(error, E2BIG, "it has over %d operations", MAX_OPERATIONS);
	if (strlen(operation.name) > MAX_OPERATION_NAME)
		return fail(error, E2BIG, "it has a name of over %d bytes", MAX_OPERATION_NAME);
	operation.name = arena_keep(arena, copy_string(operation.name));
	if (operation.to) {
		operation.from = arena_keep(arena, copy_string(operation.from));
		operation.to = arena_keep(arena, copy_string(operation.to));
	}
	vec_push(&operations->list, operation);
	return 0;
}

void operations_release(struct operations *operations)
{
	arena_release(&operations->arena);
	free(operations->list.items);
}

static size_t count_members(json_object *value)
{
	size_t count = 0;

	json_for_each(item, value)
		count += count_members(item);
	if (json_is_object(value)) {
		json_object_object_foreach(value, key, member) {
			count += 1 + count_members(member);
			(void)key;
		}
	}
	return count;
}

/* SIZE_MAX if one has a NUL, at which json-c would cut it. */
static size_t count_keys(struct wire text)
{
	bool in_string = false, has_nul = false;
	size_t count = 0;

	for (size_t at = 0; at < text.left; at++) {
		if (text.next[at] == '"') {
			in_string = !in_string;
			has_nul &= !in_string;
		} else if (in_string && text.next[at] == '\\') {
			at++;
			has_nul |= text.left - at > 5 && !memcmp(text.next + at, "u0000", 5);
		} else if (!in_string && text.next[at] == ':') {
			if (has_nul)
				return SIZE_MAX;
			count++;
		}
	}
	return count;
}

int body_parse_json(struct wire body, json_object **top, char **error)
{
	const char *why;

	if (json_parse_strictly(body, top, &why))
		return fail(error, EINVAL, "its JSON cannot be read: %s", why);
	if (count_members(*top) != count_keys(body))
		return fail(error, EINVAL, "its JSON has a key twice, or one with a NUL");
	return 0;
}

static int read_object(struct wire body, json_object **top, char **error)
{
	int ret = body_parse_json(body, top, error);

	return ret || json_is_object(*top) ? ret : fail(error, EINVAL, "its JSON is no object");
}

int lfs_batch_read(struct wire body, struct operations *operations, char **error)
{
	__json json_object *top = NULL;
	int ret = read_object(body, &top, error);
	const char *ref;

	if (ret)
		return ret;
	/* Go's servers would take "Operation" too. */
	json_object_object_foreach(top, key, value) {
		if (!ONE_OF(key, "operation", "transfers", "ref", "objects", "hash_algo"))
			return fail(error, EINVAL, "it has the unknown member \"%.64s\"", key);
		(void)value;
	}
	if (json_member_is(top, "operation", "download"))
		return operations_add(operations, (struct operation){ "download", "objects" },
				      error);
	if (!json_member_is(top, "operation", "upload"))
		return fail(error, EINVAL, "its operation is neither download nor upload");
	/* What is uploaded belongs to no ref, so this only says which push it is for. */
	ref = json_member_string(json_member(top, "ref"), "name");
	return operations_add(
		operations,
		(struct operation){ "upload", ref && ref_is_sound(ref) ? ref : "refs/unnamed" },
		error);
}

static int add_actions(json_object *value, struct operations *operations, char **error)
{
	__free char *text = NULL;
	int ret = 0;

	if (!json_object_is_type(value, json_type_string))
		return 0;
	if (!json_string(value))
		return fail(error, EINVAL, "its text has a NUL");
	/* GitLab drops these first. */
	text = text_replace(json_string(value), "\r", "");
	for (char *rest = text, *line; !ret && (line = strsep(&rest, "\n"));) {
		size_t length;

		line += strspn(line, " \t");
		length = *line == '/' ? strspn(++line, ACTION_CHARACTERS) : 0;
		/* Otherwise it is a path. */
		if (!length || line[length] == '/')
			continue;
		line[length] = '\0';
		ret = operations_add(operations, (struct operation){ "action", line }, error);
	}
	return ret;
}

int comment_read(struct wire body, struct operations *operations, char **error)
{
	__json json_object *top = NULL;
	int ret = read_object(body, &top, error);

	if (ret)
		return ret;
	json_object_object_foreach(top, key, value) {
		ret = ret ?: add_actions(value, operations, error);
		(void)key;
	}
	return ret;
}
