// SPDX-License-Identifier: GPL-2.0
#include "workspace/review/undecided.h"

#include <ctype.h>

#include "policy/resolve/git.h"
#include "workspace/review/history.h"
#include "workspace/review/repository.h"

#define MAX_COMPARED (1 << 16) /* bytes, in a search for lines */

_Static_assert(BLOB_ID_SIZE == GIT_ID_SIZE, "a record has git's ids");

static void remove_at(struct record *record, char *id)
{
	if (id)
		memmove(id, record->undecided.items + (record->undecided.count -= BLOB_ID_SIZE),
			BLOB_ID_SIZE);
}

bool undecided_has(const struct record *record, const struct content *content)
{
	struct blob_ids ids;

	return record->undecided.count && blob_identify(content, &ids) &&
	       (record_find_undecided(record, &ids.exact) ||
		record_find_undecided(record, &ids.normal));
}

static bool has_text(struct wire in, const char *text, size_t length)
{
	return in.left && memmem(in.next, in.left, text, length);
}

static bool has_a_word(const char *text, size_t length)
{
	while (length && !isalnum((unsigned char)text[length - 1]))
		length--;
	return length;
}

/* Whether @content has a line of @change that the former file lacks. */
static bool has_line_of(const struct record *record, const struct content *content,
			struct wire change)
{
	if (change.left > MAX_COMPARED || content->type == CONTENT_LARGE)
		return true;
	for (struct wire rest = change; rest.left;) {
		const char *line = rest.next, *end = memchr(line, '\n', rest.left);
		size_t length = end ? (size_t)(end - line) : rest.left;

		rest = (struct wire){ line + length + !!end, rest.left - length - !!end };
		length -= length && line[length - 1] == '\r';
		if (has_a_word(line, length) && has_text(content->bytes, line, length) &&
		    !has_text(record->former.bytes, line, length))
			return true;
	}
	return false;
}

bool undecided_lives_on_in(const struct review *review, const struct record *record,
			   const struct content *content)
{
	for (size_t at = 0; at < record->undecided.count; at += BLOB_ID_SIZE) {
		__free byte_vec blob = {};

		repository_read(&review->job, record->path, record->undecided.items + at, &blob);
		if (blob.count && has_line_of(record, content, wire_from(&blob)))
			return true;
	}
	return record->held.content.exists &&
	       has_line_of(record, content, record->held.content.bytes);
}

void undecided_add(const struct review *review, struct record *record,
		   const struct content *content)
{
	struct blob_ids ids;

	if (blob_identify(content, &ids) && !record_has_approved(record, content) &&
	    repository_may_have(&review->job, record->path, content))
		record_add_undecided(record, &ids.normal);
}

void undecided_remove(struct record *record, const struct content *content)
{
	struct blob_ids ids;

	if (!blob_identify(content, &ids))
		return;
	remove_at(record, record_find_undecided(record, &ids.exact));
	remove_at(record, record_find_undecided(record, &ids.normal));
}

void undecided_prune(const struct review *review, struct record *record)
{
	for (size_t at = record->is_old ? record->undecided.count : 0; at;) {
		at -= BLOB_ID_SIZE;
		if (!repository_may_have_id(&review->job, record->path,
					    record->undecided.items + at))
			remove_at(record, record->undecided.items + at);
	}
}
