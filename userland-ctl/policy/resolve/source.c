// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/source.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "policy/parse/document.h"
#include "policy/resolve/symlinks.h"

#define SUFFIX ".json"

static size_t length_without_suffix(const char *name)
{
	size_t length = strlen(name);

	if (length > strlen(SUFFIX) && !strcmp(name + length - strlen(SUFFIX), SUFFIX))
		return length - strlen(SUFFIX);
	return length;
}

static int read_source(struct boundary *boundary, const char *path, struct source *source,
		       char **error)
{
	const char *name = basename(path);
	int ret = read_file(path, MAX_DOCUMENT_SIZE, &source->text);
	__free char *directory = NULL, *absolute = NULL;
	char *resolved;

	if (ret == -EFBIG)
		return fail(error, EFBIG, "%s: larger than %d MiB", path, MAX_DOCUMENT_SIZE >> 20);
	if (ret)
		return fail_on(error, ret, "cannot read the profile %s", path);

	source->name =
		arena_keep(&boundary->arena, must(strndup(name, length_without_suffix(name))));
	source->file = boundary_keep(boundary, path);

	/* A pipe has no path, and nothing to protect. */
	resolved = realpath(path, NULL);
	if (!resolved)
		return 0;
	source->identity = arena_keep(&boundary->arena, resolved);
	directory = *path == '/' ? NULL : getcwd(NULL, 0);
	absolute = format("%s/%s", directory ?: "", path);
	source->path = arena_keep(&boundary->arena, symlinks_final_path(absolute, false));
	return 0;
}

static int find_by_path(struct boundary *boundary, const struct source *from, const char *reference,
			struct source *source, char **error)
{
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);
	const char *slash = from && from->path ? strrchr(from->file, '/') : NULL;
	__free char *path = NULL;

	if (text_after(reference, "~/")) {
		if (source->system || !home)
			return fail(error, EINVAL,
				    "%s: this profile cannot look in a home directory", reference);
		path = format("%s%s", home, reference + 1);
	} else if (*reference != '/' && slash) {
		path = format("%.*s/%s", (int)(slash - from->file), from->file, reference);
	}
	return read_source(boundary, path ?: reference, source, error);
}

static int find_shipped(struct boundary *boundary, const char *name, struct source *source,
			char **error)
{
	size_t count = 0;

	for (; shipped_profiles[count].name; count++) {
		if (strcmp(shipped_profiles[count].name, name))
			continue;
		source->name = shipped_profiles[count].name;
		source->file = arena_keep(&boundary->arena, format("%s" SUFFIX, name));
		source->identity = source->file;
		source->rules = (struct wire){ shipped_profiles[count].rules,
					       shipped_profiles[count].rules_size };
		bytes_append_string(&source->text, shipped_profiles[count].settings);
		return 0;
	}
	return fail(
		error, ENOENT,
		"no profile is named \"%s\"; did you mean \"%s\"? To use a file, give its path, as in ./%s.json",
		name, text_nearest(name, &shipped_profiles->name, count, sizeof(*shipped_profiles)),
		name);
}

static int find_by_name(struct boundary *boundary, const struct options *options,
			const struct source *from, const char *name, struct source *source,
			char **error)
{
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);

	source->shelf = source->system || !home ? SHELF_SYSTEM : SHELF_USER;
	if (from && from->shelf < SHELF_SHIPPED && !strcmp(from->name, name))
		source->shelf = from->shelf + 1;

	for (; source->shelf < SHELF_SHIPPED; source->shelf++) {
		__free char *path =
			source->shelf == SHELF_USER ?
				format("%s/" USER_CONFIG_DIR "/profiles/%s" SUFFIX, home, name) :
				format("%s/profiles/%s" SUFFIX, options->config_dir ?: CONFIG_DIR,
				       name);
		int ret = read_source(boundary, path, source, error);

		/* One that cannot be read may be the stricter: do not fall through to the next. */
		if (ret != -ENOENT && ret != -ENOTDIR) {
			source->system |= source->shelf == SHELF_SYSTEM;
			return ret;
		}
	}
	source->system = true;
	return find_shipped(boundary, name, source, error);
}

static bool lies_in_workspace(const struct boundary *boundary, const struct source *source)
{
	const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE);

	return workspace && source->path &&
	       (path_beneath(source->path, workspace) || path_beneath(source->identity, workspace));
}

int source_find(struct boundary *boundary, const struct options *options, const struct source *from,
		const char *reference, struct source *source, char **error)
{
	int ret;

	source->shelf = SHELF_NONE;
	source->system =
		options_for_another(options) || options->impersonal || (from && from->system);

	if (!from && reference[strspn(reference, " \t\r\n")] == '{') {
		source->name = options->untrusted_name ?: "inline";
		source->file = options->untrusted_name ?: INLINE_PROFILE;
		bytes_append_string(&source->text, reference);
		return 0;
	}
	if (!strchr(reference, '/') && length_without_suffix(reference) == strlen(reference))
		return find_by_name(boundary, options, from, reference, source, error);
	if (options->untrusted_name && (!from || (from->shelf == SHELF_NONE && !from->path)))
		return fail(error, EPERM,
			    "this profile can extend others by name, and not by path");

	ret = find_by_path(boundary, from, reference, source, error);
	source->in_workspace = !ret && lies_in_workspace(boundary, source);
	if (options->shuns_workspace && source->in_workspace)
		return fail(
			error, EPERM,
			"the profile %s lies in the workspace, where a tool could change it; move it to ~/" USER_CONFIG_DIR
			"/profiles",
			source->path);
	return ret;
}
