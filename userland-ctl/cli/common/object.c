// SPDX-License-Identifier: GPL-2.0
#include "cli/common/object.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "policy/parse/operation_rule.h"
#include "policy/parse/template.h"
#include "policy/resolve/program.h"
#include "policy/resolve/symlinks.h"
#include "policy/rules/named_rights.h"
#include "policy/rules/network.h"

static int path_key(const struct boundary *boundary, enum right right, const char *object,
		    char **key, char **error)
{
	__free char *path = NULL, *directory = NULL, *absolute = NULL;
	int ret = variables_expand(boundary, object, &path, error);

	if (ret)
		return ret;
	if (!path)
		return fail(error, ENOENT, "%s has a variable with no value here", object);
	if (*path != '/' && !(directory = getcwd(NULL, 0)))
		return fail(error, errno, "cannot find the current directory: %m");

	/* Deleting a symlink leaves what it points to alone. */
	absolute = format("%s/%s", directory ?: "", path);
	*key = symlinks_final_path(absolute, right != RIGHT_DELETE);
	return 0;
}

int object_key(const struct boundary *boundary, enum right right, const char *object, char **key,
	       char **error)
{
	const char *socket = text_after(object, "unix:");

	if (!*object)
		return fail(error, EINVAL, "the object is empty");
	if (right == RIGHT_COMMANDS)
		return command_line_from_text(object, key, error);
	if (right_is_proxied(right))
		return proxied_key_from_text(right, object, key, error);
	if (right_is_named(right))
		return named_right_key(right, object, key, error);
	if (text_after(object, HOST_SCHEME "/") && right <= RIGHT_DELETE) {
		__free char *path =
			symlinks_final_path(object + strlen(HOST_SCHEME), right != RIGHT_DELETE);

		*key = format(CORDON_HOST_PREFIX "%s", path);
		return 0;
	}
	if (right != RIGHT_CONNECT && right != RIGHT_LISTEN)
		return path_key(boundary, right, object, key, error);
	if (!socket)
		return network_key(object, key, error);
	if (*socket != CORDON_KEY_ABSTRACT)
		return path_key(boundary, right, socket, key, error);
	*key = copy_string(socket);
	return 0;
}
