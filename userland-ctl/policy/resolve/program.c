// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/program.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "policy/command/line.h"
#include "policy/command/words.h"

const char *own_search_path(void)
{
	return getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin";
}

const char *search_program(const char *directories, const char *command, char path[PATH_MAX])
{
	const char *directory = directories;

	if (strchr(command, '/'))
		return command;

	for (;;) {
		int length = (int)strcspn(directory, ":");
		int size = snprintf(path, PATH_MAX, "%.*s/%s", length ?: 1,
				    length ? directory : ".", command);
		struct stat status;

		if (size < PATH_MAX && !stat(path, &status) && S_ISREG(status.st_mode) &&
		    !access(path, X_OK))
			return path;
		if (!directory[length])
			return NULL;
		directory += length + 1;
	}
}

char *find_program(const char *command)
{
	char path[PATH_MAX];
	const char *found = search_program(own_search_path(), command, path);

	return found ? copy_string(found) : NULL;
}

int command_line_from_text(const char *text, char **line, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free char *program = NULL, *file = NULL;
	__free string_vec words = {};
	byte_vec out = {};
	int ret = command_split(text, &arena, &words, error);

	if (ret)
		return ret;
	program = find_program(*words.items);
	file = program ? realpath(program, NULL) : NULL;
	command_line_append(&out, CORDON_KEY_COMMAND_LINE, basename(*words.items));
	command_line_append(&out, '/', basename(*words.items));
	command_line_append(&out, '/', basename(file ?: *words.items));
	for (size_t i = 1; i < words.count; i++)
		command_line_append(&out, ' ', words.items[i]);
	*line = out.items;
	return 0;
}

char *path_outside(const char *path, const char *workspace)
{
	__free char *all = copy_string(path);
	byte_vec kept = {};

	bytes_append(&kept, "", 0);
	for (char *rest = all, *directory; (directory = strsep(&rest, ":"));) {
		__free char *real = *directory == '/' ? realpath(directory, NULL) : NULL;

		if (real && !path_beneath(real, workspace) && !path_beneath(directory, workspace))
			bytes_printf(&kept, "%s%s", kept.count ? ":" : "", directory);
	}
	return kept.items;
}
