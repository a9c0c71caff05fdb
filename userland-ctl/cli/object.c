// SPDX-License-Identifier: GPL-2.0
#include "cli/object.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "audit/describe.h"
#include "common/text.h"
#include "policy/names.h"
#include "policy/network.h"
#include "policy/symlinks.h"
#include "policy/variables.h"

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
	if (right == RIGHT_ENV || right == RIGHT_CAPABILITIES)
		return names_key(right, object, key, error);
	if (right != RIGHT_CONNECT && right != RIGHT_LISTEN)
		return path_key(boundary, right, object, key, error);
	if (!socket)
		return network_key(object, key, error);
	if (*socket != CORDON_KEY_ABSTRACT)
		return path_key(boundary, right, socket, key, error);
	*key = copy_string(socket);
	return 0;
}

int object_explain(struct launch *launch, enum right right, const char *key,
		   struct explanation *verdict, char **error)
{
	__free char *cell = format("%" PRIu64, launch->admission.id);
	__free byte_vec details = {};
	struct wire reply;
	int ret;

	wire_put_number(&details, right);
	wire_put_string(&details, key);
	ret = client_call(
		&launch->client,
		&(struct request){ REQUEST_EXPLAIN, cell, .details = wire_from(&details) }, &reply,
		error);
	if (ret)
		return ret;
	explanation_decode(&reply, verdict);
	return client_check(&reply, error);
}

char *object_advice(const struct launch *launch, enum right right, const char *key,
		    const struct explanation *verdict)
{
	__free char *argument = describe_argument(right, key);
	uint64_t id = launch->admission.id;
	byte_vec text = {};

	bytes_append_string(&text, verdict->why);
	if (verdict->cell != id)
		bytes_printf(&text, ", in the enclosing cell %" PRIu64, verdict->cell);
	if (verdict->outcome == OUTCOME_DENY && right < CORDON_RIGHTS &&
	    (!*verdict->rule || verdict->liftable))
		bytes_printf(&text, "; from outside, run cordon grant %s%" PRIu64 " %s",
			     verdict->liftable ? "--lift " : "", id, argument);
	return text.items;
}
