// SPDX-License-Identifier: GPL-2.0
/*
 * A login among the agent's other state. The agent is led to a directory in its ${TMP}, which has a
 * copy of that file without the token, and a symlink to each of its other files.
 */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/agents/session.h"

/* By the text, which is cheap and holds for a damaged file too. */
static bool may_hold_token(const char *path, const struct agent_login *login)
{
	__free char *key = format("\"%s\"", basename(login->format.token));
	__free byte_vec text = {};
	int ret = read_regular_file(path, MAX_JSON_SIZE, &text);

	return ret ? ret == -EFBIG : !!memmem(text.items, text.count, key, strlen(key));
}

static void close_backups(struct session *session, const char *pattern, const char *file,
			  const struct agent_login *login)
{
	__cleanup(globfree) glob_t found = {};

	if (!pattern || glob(pattern, GLOB_PERIOD | GLOB_NOSORT, NULL, &found))
		return;
	for (char **path = found.gl_pathv; *path; path++) {
		if (strcmp(*path, file) && may_hold_token(*path, login))
			vec_push(&session->login_files,
				 arena_keep(&session->arena, copy_string(*path)));
	}
}

bool login_copy_plan(struct session *session, const struct boundary *boundary,
		     const struct agent_login *login, const char *file)
{
	json_for_each(pattern, login->copy.backups)
		close_backups(session, login_locate(session, boundary, json_string(pattern)), file,
			      login);
	if (!may_hold_token(file, login))
		return false;
	vec_push(&session->login_files, file);
	session->copy =
		(struct login_copy){ login, file,
				     login_locate(session, boundary, login->copy.directory) };
	return true;
}

static int link_entries(const struct login_copy *copy, const char *made)
{
	__directory DIR *real = NULL;

	mkdir(copy->directory, 0700);
	real = opendir(copy->directory);
	if (!real || mkdir(made, 0700))
		return -errno;
	json_for_each(name, copy->login->copy.needed)
		mkdirat(dirfd(real), json_string(name), 0700);
	for (const struct dirent *entry; (entry = readdir(real));) {
		__free char *target = format("%s/%s", copy->directory, entry->d_name);
		__free char *link = format("%s/%s", made, entry->d_name);

		if (!ONE_OF(entry->d_name, ".", "..") &&
		    !text_after(entry->d_name, basename(copy->file)) && symlink(target, link))
			return -errno;
	}
	return 0;
}

static json_object *what_stands_for_token(const struct session *session)
{
	vec_for_each(credential, &session->outer.boundary.credentials) {
		if (!strcmp(credential->name, session->copy.login->variable))
			return json_from_text(credential->placeholder);
	}
	return NULL;
}

int login_copy_make(struct session *session, char **error)
{
	const struct login_copy *copy = &session->copy;
	__free char *made = NULL, *file = NULL;
	__json json_object *top = NULL;
	const char *text;
	int ret;

	if (!copy->login || !copy->directory)
		return 0;
	ret = login_load(copy->file, &top, error);
	if (ret)
		return ret;
	if (json_pointer_set(&top, copy->login->format.token, what_stands_for_token(session)))
		return fail(error, EINVAL, "%s is not an object", copy->file);
	made = format("%s/.%s", session->outer.admission.tmp, session->agent.program);
	file = format("%s/%s", made, basename(copy->file));
	text = json_line(top);
	ret = link_entries(copy, made) ?: replace_file(file, text, strlen(text));
	vec_push(&session->outer.variables,
		 arena_keep(&session->arena, format("%s=%s", copy->login->copy.variable, made)));
	if (!session->arguments->quiet)
		print_line(
			stderr,
			"cordon: %s holds a key, so %s gets a copy without it, and changes to that are not kept",
			copy->file, session->agent.title);
	return fail_on(error, ret, "cannot copy %s", copy->directory);
}
