// SPDX-License-Identifier: GPL-2.0
#include "libcordon/login.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "base/text.h"

#define REST_MS	    60000
#define MAX_MESSAGE 8192

struct helper {
	const struct login *login;
	int errors;
};

/* With the caller's environment, which may name a proxy or certificates. */
static int become_helper(void *context)
{
	const struct helper *helper = context;
	json_object *format = helper->login->format->top;

	if (dup2(helper->errors, STDERR_FILENO) >= 0 && !close_range(STDERR_FILENO + 1, ~0U, 0))
		execl(OAUTH_PROGRAM, "cordon-oauth", "refresh", helper->login->file,
		      format ? json_line(format) : NULL, NULL);
	perror("cannot run " OAUTH_PROGRAM);
	return EXIT_FAILURE;
}

int login_refresh(struct login *login, char **error)
{
	__json json_object *top = NULL;
	__free byte_vec said = {};
	__close int errors = -1;

	if (now_ms() < login->resting_until || login_load(login->file, &top, &ignored_error) ||
	    !login_is_due(top, login->format))
		return 0;
	errors = memory_file("errors", &said);
	if (!spawn_wait(spawn_function(become_helper, &(struct helper){ login, errors }))) {
		json_object_put(take(top));
		/* A token may be born due, and must not be refreshed at every check. */
		if (!login_load(login->file, &top, &ignored_error) &&
		    login_is_due(top, login->format))
			login->resting_until = now_ms() + REST_MS;
		return 0;
	}
	login->resting_until = now_ms() + REST_MS;
	read_back(errors, MAX_MESSAGE, &said);
	return fail(error, EIO, "cannot refresh the login in %s: %.*s", login->file,
		    (int)strcspn(said.items ?: "", "\n"), said.items ?: "");
}

int login_token(const struct login *login, char **token, char **error)
{
	__json json_object *top = NULL;
	int ret = login_load(login->file, &top, error);

	if (ret)
		return ret;
	if (!login_text(top, login->format->token))
		return fail(error, ENOENT, "%s has no token", login->file);
	*token = copy_string(login_text(top, login->format->token));
	return 0;
}
