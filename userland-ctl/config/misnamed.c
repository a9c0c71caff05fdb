// SPDX-License-Identifier: GPL-2.0
#include "config/misnamed.h"

#include <dirent.h>
#include <fnmatch.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/parse/document.h"

/* What editors and package managers leave behind, and what people name so to switch it off. */
static bool is_left_over(const char *name)
{
	static const char *const globs[] = {
		".*",	      "#*",    "*~",	    "*.bak",	"*.old",   "*.orig",  "*.rej",
		"*.sw[a-p]",  "*.tmp", "*.save",    "*.dpkg-*", "*.ucf-*", "*.rpm*",  "*.pac[ns]*",
		"*.disabled", "*.off", "*.example", "*.sample", "*.md",	   "README*", NULL
	};

	return text_matches_any(name, globs, FNM_CASEFOLD);
}

/* Beside it may lie the profiles, keys and lists that it names, so it is told by a word in it. */
static bool has_word(const char *path, const char *word)
{
	__free byte_vec text = {};

	read_regular_file(path, MAX_DOCUMENT_SIZE, &text);
	return text.count && strstr(text.items, word) && !strstr(text.items, "\"extends\"");
}

void misnamed_find(const char *config_dir, struct arena *arena, string_vec *sentences)
{
	static const struct {
		const char *name;
		const char *word;
	} folders[] = { { "bindings.d", "match" },
			{ "mcp.d", "address" },
			{ "providers.d", "key_file" } };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		__free char *folder = format("%s/%s", config_dir, folders[i].name);
		__directory DIR *listing = opendir(folder);

		for (const struct dirent *entry; listing && (entry = readdir(listing));) {
			__free char *path = format("%s/%s", folder, entry->d_name);

			if (!text_ends_with(path, ".json") && !is_left_over(entry->d_name) &&
			    has_word(path, folders[i].word))
				vec_push(
					sentences,
					arena_keep(
						arena,
						format("%s is not read, because its name does not end in .json",
						       path)));
		}
	}
}
