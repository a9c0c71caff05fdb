// SPDX-License-Identifier: GPL-2.0
#include "cli/changes/diff.h"

#include <sys/param.h>

#include "base/spawn.h"

#define DIFF_PROGRAM	"/usr/bin/diff"
#define MAX_DIFFED_SIZE (2 << 20)

static struct node as_file(const struct node *node)
{
	return S_ISREG(node->mode) ? *node : (struct node){};
}

/* A NUL late in a file is not seen by diff, and would hide the rest. */
static char *without_nuls(const byte_vec *bytes)
{
	byte_vec text = {};

	for (size_t at = 0; at < bytes->count; at += strlen(bytes->items + at) + 1)
		bytes_printf(&text, "%s%s", at ? "\\x00" : "", bytes->items + at);
	return text.items;
}

static char *label(const struct node *node, char side, const char *path)
{
	__free char *printable = text_printable(path);

	return node->mode ? format("%c/%s", side, printable) : copy_string("/dev/null");
}

static char *run_diff(const struct store *store, const struct row *row, const struct node *before,
		      const struct node *after)
{
	__free char *old = label(before, 'a', row->from ?: row->path),
		    *new = label(after, 'b', row->path);
	char *argv[] = { "diff", "-u",	      "--label",   old, "--label",
			 new,	 "/dev/fd/3", "/dev/fd/4", NULL };
	__close int first = object_open(store, before->content),
		    second = object_open(store, after->content);
	__free byte_vec output = {};
	int status;

	if (first < 0 || second < 0)
		return copy_string("Its copy is missing.\n");
	status = spawn_capture(DIFF_PROGRAM, argv, (int[]){ first, second }, 2, &output);
	if (status != 0 && status != 1)
		return format("Cannot run " DIFF_PROGRAM ". %s\n", output.items ?: "");
	return without_nuls(&output);
}

char *row_diff(const struct store *store, const struct row *row)
{
	struct node before, after = as_file(&row->difference->after);

	if (row->is_bookkeeping || row->difference->before.omission ||
	    row->difference->after.omission)
		return NULL;
	before = as_file(&row->difference->before);
	if (object_equals(before.content, after.content))
		return NULL;
	if (MAX(before.size, after.size) > MAX_DIFFED_SIZE)
		return copy_string("It is too large to show.\n");
	return run_diff(store, row, &before, &after);
}
