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

static int read_object(struct wire body, json_object **top, char **error)
{
	const char *why = "it is no object";

	if (json_parse_strictly(body, top, &why) || !json_is_object(*top))
		return fail(error, EINVAL, "its JSON cannot be read: %s", why);
	return 0;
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
