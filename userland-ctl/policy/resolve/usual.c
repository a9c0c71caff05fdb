// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/usual.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "policy/parse/document.h"
#include "policy/parse/path.h"
#include "policy/resolve/variables.h"

#define SUFFIX ".json"

/* One that is damaged is an error only if it names the workspace, or a folder above it. */
static bool may_name(const char *text, const char *workspace)
{
	__free char *folder = copy_string(workspace);

	for (; *folder; *strrchr(folder, '/') = '\0') {
		__free byte_vec quoted = {};

		text_append_json(&quoted, folder);
		if (strstr(text, quoted.items))
			return true;
	}
	return false;
}

/* Sets *@top if the profile at @path is for the workspace, or for a folder above it. */
static int find_top(const char *path, const variable_vec *roots, char **top, char **error)
{
	const char *workspace = variable_path(roots, VARIABLE_WORKSPACE), *key;
	__cleanup(document_release) json_object *profile = NULL;
	__free char *named = NULL, *real = NULL;
	__free byte_vec text = {};
	int ret = read_regular_file(path, MAX_DOCUMENT_SIZE, &text);

	/* It may be for this workspace. An editor's lock is a link to nothing. */
	if (ret && ret != -ENOENT && ret != -EINVAL)
		return fail(error, -ret, "cannot read %s: %s; choose with -p", path,
			    strerror(-ret));
	if (!text.count)
		return 0;
	if (document_parse(path, text.items, text.count, &profile, error))
		return may_name(text.items, workspace) ? -EINVAL : 0;
	key = json_object_get_string(json_object_object_get(profile, "workspace"));
	named = key ? path_of_workspace_key(roots, key) : NULL;
	real = named ? realpath(named, NULL) : NULL;
	if (!real || !path_beneath(workspace, real))
		return 0;
	/* A cell may have made the link, to lend this profile to another project. */
	if (strcmp(named, real))
		return fail(
			error, EINVAL,
			"%s is for %s, which leads to %s; write that as its \"workspace\", or choose with -p",
			path, named, real);
	/* One for the whole home is not meant for every project. */
	if (!strcmp(real, workspace) || !path_beneath(variable_path(roots, VARIABLE_HOME), real))
		*top = take(real);
	return 0;
}

/* No cell may write in the user's configuration, unless it was started with another home. */
static int check_unwritten(const char *path, const char *workspace, char **error)
{
	__free char *real = realpath(path, NULL);
	struct stat status;

	if (!real || stat(real, &status))
		return fail(error, errno, "cannot use %s: %m", path);
	if (path_beneath(real, workspace) || path_beneath(path, workspace) || status.st_nlink > 1 ||
	    (status.st_uid && status.st_uid != getuid()) || status.st_mode & S_IWOTH)
		return fail(
			error, EPERM,
			"%s is for this workspace, but a cell or another user could have written it; read it, and name it with -p",
			path);
	return 0;
}

int usual_profile_find(const struct options *options, char **name, char **error)
{
	__cleanup(boundary_release) struct boundary roots = { .uid = getuid() };
	const char *home = getenv("HOME");
	__free char *directory = format("%s/" USER_CONFIG_DIR "/profiles", home ?: "");
	__directory DIR *listing = home && *home == '/' ? opendir(directory) : NULL;
	__free char *nearest = NULL, *chosen = NULL, *rival = NULL;
	int ret;

	if (!listing)
		return 0;
	ret = variables_find_roots(&roots, options, error);
	if (!variable_path(&roots.values, VARIABLE_WORKSPACE))
		return ret;
	for (struct dirent *entry; !ret && (entry = readdir(listing));) {
		__free char *path = format("%s/%s", directory, entry->d_name), *top = NULL;

		ret = text_ends_with(path, SUFFIX) ? find_top(path, &roots.values, &top, error) : 0;
		if (!top || (nearest && !path_beneath(top, nearest)))
			continue;
		free(rival);
		rival = nearest && !strcmp(top, nearest) ? take(chosen) : NULL;
		free(chosen);
		free(nearest);
		chosen = take(path);
		nearest = take(top);
	}
	if (ret || !chosen)
		return ret;
	if (rival)
		return fail(error, EINVAL, "both %s and %s are for this workspace; choose with -p",
			    rival, chosen);
	*name = must(strndup(basename(chosen), strlen(basename(chosen)) - strlen(SUFFIX)));
	return check_unwritten(chosen, nearest, error);
}
