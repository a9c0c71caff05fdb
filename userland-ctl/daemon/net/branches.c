// SPDX-License-Identifier: GPL-2.0
#include "daemon/net/branches.h"

#include <string.h>

#include "audit/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"

/* A user's file has a line for each: the digests of the branch and of the commit. */
#define LINE_SIZE (2 * (DIGEST_LENGTH + 1))

const char *branch_directory = BRANCH_DIR;

static char *line_for(const char *branch, const char *commit)
{
	return format("%s %s\n", digest_of(branch, strlen(branch)).hex,
		      digest_of(commit, strlen(commit)).hex);
}

/* Returns the file's path, and in *@found the place of the branch's line or the end. */
static char *load(uid_t user, const char *line, byte_vec *lines, size_t *found)
{
	char *path = format("%s/%u", branch_directory, user);

	if (read_file(path, MAX_BRANCHES * LINE_SIZE, lines) || lines->count % LINE_SIZE)
		lines->count = 0;
	for (*found = 0;
	     *found < lines->count && memcmp(lines->items + *found, line, DIGEST_LENGTH);)
		*found += LINE_SIZE;
	return path;
}

bool branch_is_own(uid_t user, const char *branch, const char *commit)
{
	__free char *line = line_for(branch, commit);
	__free byte_vec lines = {};
	size_t found;

	free(load(user, line, &lines, &found));
	return found < lines.count && !memcmp(lines.items + found, line, LINE_SIZE);
}

void branch_note(uid_t user, const char *branch, const char *commit, bool is_new)
{
	__free char *line = line_for(branch, commit), *path = NULL;
	__free byte_vec lines = {}, kept = {};
	size_t found;

	path = load(user, line, &lines, &found);
	if (found == lines.count && !is_new)
		return;
	bytes_append(&kept, line, commit[strspn(commit, "0")] ? LINE_SIZE : 0);
	for (size_t at = 0; at < lines.count && kept.count < MAX_BRANCHES * LINE_SIZE;
	     at += LINE_SIZE) {
		if (at != found)
			bytes_append(&kept, lines.items + at, LINE_SIZE);
	}
	replace_file(path, kept.items, kept.count);
}
