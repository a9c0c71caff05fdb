// SPDX-License-Identifier: GPL-2.0
#include "services/router/parse/bearer.h"

#include <strings.h>

static bool skip_word(struct wire *line, const char *word)
{
	size_t length = strlen(word);

	if (line->left < length || strncasecmp(line->next, word, length))
		return false;
	while (length < line->left && (line->next[length] == ' ' || line->next[length] == '\t'))
		length++;
	*line = (struct wire){ line->next + length, line->left - length };
	return true;
}

bool bearer_find(struct wire text, struct wire *token)
{
	const char *end;

	*token = (struct wire){ "" };
	while (text.left && (end = memchr(text.next, '\n', text.left))) {
		struct wire line = { text.next, end - text.next };

		text = (struct wire){ end + 1, text.left - line.left - 1 };
		if (!line.left || (line.left == 1 && *line.next == '\r'))
			return true;
		while (line.left && strchr(" \t\r", line.next[line.left - 1]))
			line.left--;
		if (!token->left && skip_word(&line, "Authorization:") &&
		    skip_word(&line, "Bearer "))
			*token = line;
	}
	return false;
}
