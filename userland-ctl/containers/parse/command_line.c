// SPDX-License-Identifier: GPL-2.0
#include "containers/parse/command_line.h"

#include <errno.h>

#include "base/text.h"
#include "containers/parse/selection.h"

/* Each is a list of words, with a space before and after every one. */
#define GLOBAL_FLAGS   " debug systemd-cgroup version v V help h "
#define GLOBAL_OPTIONS " root log log-format log-level criu rootless cgroup-manager "
#define CREATE_FLAGS   " detach d keep no-subreaper no-pivot no-new-keyring "
#define CREATE_OPTIONS " bundle b console-socket pidfd-socket pid-file preserve-fds "
#define OTHER_COMMANDS \
	" start state kill delete ps list pause resume update events features spec checkpoint help "

struct cursor {
	char *const *words;
	int count;
	int at;
};

/* Both runtimes take --name=value and --name value, and runc one dash for two. */
static bool take_option(struct cursor *cursor, const char *names, const char **value)
{
	const char *word = cursor->words[cursor->at], *name = word + 1 + (word[1] == '-');
	size_t length = strcspn(name, "=");
	__free char *bare = must(strndup(name, length));

	if (!text_is_among(bare, names) ||
	    (value && !name[length] && cursor->at + 1 == cursor->count))
		return false;
	if (value)
		*value = name[length] ? name + length + 1 : cursor->words[++cursor->at];
	return true;
}

static bool is_at_option(const struct cursor *cursor)
{
	return cursor->at < cursor->count && *cursor->words[cursor->at] == '-';
}

static int refuse(const struct cursor *cursor, char **error)
{
	return fail(error, EINVAL,
		    "\"%s\" is not known to leave the container confined, or lacks its value",
		    cursor->words[cursor->at]);
}

static int parse_create(struct cursor *cursor, struct command_line *line, char **error)
{
	const char *other;

	for (; cursor->at < cursor->count; cursor->at++) {
		if (!is_at_option(cursor) && !*line->id)
			line->id = cursor->words[cursor->at];
		else if (is_at_option(cursor) && take_option(cursor, " bundle b ", &line->file))
			line->file_at = cursor->at;
		else if (!is_at_option(cursor) || (!take_option(cursor, CREATE_FLAGS, NULL) &&
						   !take_option(cursor, CREATE_OPTIONS, &other)))
			return refuse(cursor, error);
	}
	line->command = RUNTIME_CREATE;
	return name_is_plain(line->id) ?
		       0 :
		       fail(error, EINVAL, "give the container an id of letters, digits and _+-.");
}

/* Engines give the process in a file, and then the id is the last word. Nothing rests on this but
 * its variables. */
static void parse_exec(struct cursor *cursor, struct command_line *line)
{
	for (; cursor->at < cursor->count; cursor->at++) {
		if (is_at_option(cursor) && take_option(cursor, " process p ", &line->file))
			line->file_at = cursor->at;
	}
	line->id = cursor->words[cursor->count - 1];
	if (line->file_at && name_is_plain(line->id))
		line->command = RUNTIME_EXEC;
}

int command_line_parse(int count, char *const *words, struct command_line *line, char **error)
{
	struct cursor cursor = { words, count, 1 };
	const char *command, *other;

	*line = (struct command_line){ RUNTIME_OTHER, .root = "", .log = "", .log_format = "",
				       .profile = "", .id = "",	  .file = "" };
	for (; is_at_option(&cursor); cursor.at++) {
		int from = cursor.at;

		if (!line->profile_to && take_option(&cursor, " profile ", &line->profile)) {
			line->profile_from = from;
			line->profile_to = cursor.at + 1;
		} else if (!take_option(&cursor, " root ", &line->root) &&
			   !take_option(&cursor, " log ", &line->log) &&
			   !take_option(&cursor, " log-format ", &line->log_format) &&
			   !take_option(&cursor, GLOBAL_OPTIONS, &other) &&
			   !take_option(&cursor, GLOBAL_FLAGS, NULL))
			return refuse(&cursor, error);
	}
	if (cursor.at >= count)
		return 0;
	command = words[line->command_at = cursor.at];
	if (!text_is_among(command, " create run exec" OTHER_COMMANDS))
		return refuse(&cursor, error);
	cursor.at++;
	if (!strcmp(command, "exec"))
		parse_exec(&cursor, line);
	return text_is_among(command, " create run ") ? parse_create(&cursor, line, error) : 0;
}
