// SPDX-License-Identifier: GPL-2.0
#include "cli/trail/filter.h"

#include <errno.h>

#include "audit/describe.h"
#include "audit/moment.h"
#include "base/text.h"
#include "cli/trail/users.h"

static int add_op(struct filter *filter, const char *op, char **error)
{
	static const char *const of_daemon[] = { "change",	 "model",     "start",	"end",
						 "reload",	 "grant",     "revoke", "answer",
						 "review",	 "relay",     "lost",	"mask",
						 "question",	 "binding",   "kill",	"drift",
						 "release",	 "freeze",    "thaw",	"renew",
						 "authenticate", "checkpoint" };
	__free string_vec known = {};
	const char *nearest;

	for (size_t i = 0; i < ARRAY_SIZE(of_daemon); i++)
		vec_push(&known, of_daemon[i]);
	for (enum cordon_op one = 0; one < CORDON_OPS; one++) {
		if (one != CORDON_OP_EMPTY)
			vec_push(&known, describe_op(one));
	}
	nearest = text_nearest(op, known.items, known.count, sizeof(*known.items));
	if (strcmp(op, nearest))
		return fail(error, EINVAL, "no event has the op \"%s\"; did you mean \"%s\"?", op,
			    nearest);
	vec_push(&filter->ops, arena_keep(&filter->arena, format(",\"op\":\"%s\",", op)));
	return 0;
}

static void read_user(const char *user, struct filter *filter)
{
	uint64_t uid;

	filter->user_name = text_to_number(user, UINT32_MAX, &uid) ? NULL : user;
	filter->has_uid = !filter->user_name || user_from_name(user, &uid);
	filter->uid = filter->has_uid ? uid : 0;
}

int filter_read(const struct arguments *arguments, struct filter *filter, char **error)
{
	int ret = 0;

	if (arguments->user)
		read_user(arguments->user, filter);
	filter->cell = arguments->cell;
	filter->denied = arguments->denied;
	if (arguments->since)
		ret = moment_parse(arguments->since, filter->since, error);
	if (!ret && arguments->until)
		ret = moment_parse(arguments->until, filter->until, error);
	if (!ret && arguments->until && strcmp(filter->since, filter->until) > 0)
		return fail(error, EINVAL, "--until is before --since");
	vec_for_each(op, &arguments->ops)
		ret = ret ?: add_op(filter, *op, error);
	return ret;
}

void filter_release(struct filter *filter)
{
	free(filter->ops.items);
	free(filter->name.items);
	free(filter->named.items);
	arena_release(&filter->arena);
}

bool filter_is_by_name(const struct filter *filter)
{
	uint64_t id;

	return filter->cell && !text_to_number(filter->cell, UINT64_MAX, &id);
}

/* As name_covers(), for the JSON string that @text starts with. */
static bool starts_with_name(const struct filter *filter, struct wire text)
{
	size_t length = filter->name.count;

	return text.left > length && !memcmp(text.next, filter->name.items, length) &&
	       (text.next[length] == '"' || text.next[length] == ':');
}

static bool list_has_name(const struct filter *filter, struct wire list)
{
	bool quoted = false;

	for (size_t at = 0; at < list.left && (quoted || list.next[at] != ']'); at++) {
		if (!quoted &&
		    starts_with_name(filter, (struct wire){ list.next + at, list.left - at }))
			return true;
		quoted ^= list.next[at] == '"';
		at += list.next[at] == '\\';
	}
	return false;
}

static enum membership by_name(struct filter *filter, struct wire line,
			       const struct heading *heading)
{
	struct wire names;

	if ((!filter->is_binding || !heading->owner) &&
	    starts_with_name(filter, line_after(line, ",\"name\":"))) {
		number_set_add(&filter->named, heading->cell);
		return IN_CELL;
	}
	if (!heading->within[0])
		return number_set_has(&filter->named, heading->cell) ? IN_CELL : NOT_IN_CELL;
	names = line_after(line, ",\"within_names\":[");
	if (names.next && !list_has_name(filter, names))
		return NOT_IN_CELL;
	if (names.next && !filter->is_binding)
		return IN_CELL;
	for (int i = 0; i < CORDON_LABEL_CELLS && heading->within[i]; i++) {
		if (number_set_has(&filter->named, heading->within[i]))
			return IN_CELL;
	}
	return NOT_IN_KNOWN_CELL;
}

enum membership filter_by_cell(struct filter *filter, struct wire line,
			       const struct heading *heading)
{
	uint64_t id;

	if (!filter->cell)
		return IN_CELL;
	if (text_to_number(filter->cell, UINT64_MAX, &id))
		return heading_is_in(heading, id) ? IN_CELL : NOT_IN_CELL;
	if (!filter->name.count) {
		__free char *name = must(strndup(filter->cell, name_length(filter->cell)));

		text_append_json(&filter->name, name);
		filter->name.count--;
	}
	return by_name(filter, line, heading);
}

/* The name that was stored counts, and only a line with none goes by today's accounts. */
static bool is_of_user(struct filter *filter, struct wire line, const struct heading *heading)
{
	bool is_match = filter->has_uid ? heading->uid == filter->uid : !filter->user_name;

	if (filter->user_name && line_after(line, ",\"user\":").next)
		is_match = !line_is_of_other_user(line, filter->user_name);
	filter->has_seen_user |= is_match;
	return is_match;
}

bool filter_by_rest(struct filter *filter, struct wire line, const struct heading *heading)
{
	if (!is_of_user(filter, line, heading) ||
	    (filter->denied && heading->verdict == CORDON_VERDICT_ALLOW) ||
	    strcmp(heading->time, filter->since) < 0 ||
	    (*filter->until && strcmp(heading->time, filter->until) >= 0))
		return false;
	if (vec_find(op, &filter->ops, line_after(line, *op).next))
		return true;
	return !filter->ops.count;
}
