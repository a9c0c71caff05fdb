// SPDX-License-Identifier: GPL-2.0
#include "cli/trail/feed.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "audit/event.h"
#include "base/json.h"
#include "base/paths.h"
#include "cli/common/cli.h"
#include "cli/trail/users.h"

static int fetch(struct feed *feed, struct cursor *cursor, byte_vec *lines, char **error)
{
	union reply reply;
	int ret = client_call(&feed->client, &(struct request){ REQUEST_TRAIL, .cursor = *cursor },
			      &reply, error);

	if (ret) {
		client_release(&feed->client);
		return ret;
	}
	*cursor = reply.trail.cursor;
	if (*reply.trail.problem && !feed->warned)
		print_line(stderr, "cordon: the latest events are missing, since cordond %s",
			   reply.trail.problem);
	feed->warned = *reply.trail.problem;
	bytes_append(lines, reply.trail.lines.next, reply.trail.lines.left);
	arena_release(&feed->client.replies);
	return (int)reply.trail.progress;
}

static bool can_do_without_daemon(int failure)
{
	return (failure == -ECONNREFUSED || failure == -ECONNRESET) &&
	       !access(LOG_DIR, R_OK | X_OK);
}

static int next_lines(struct feed *feed, struct cursor *cursor, byte_vec *lines, char **error)
{
	int ret = feed->directory ? 0 : fetch(feed, cursor, lines, error);

	if (feed->directory || can_do_without_daemon(ret))
		return store_read(feed->directory ?: LOG_DIR, cursor, lines, error);
	return ret;
}

/* On any failure it is the whole trail, whose reading then tells what is wrong. */
static void find_span(struct feed *feed)
{
	const struct filter *filter = &feed->filter;
	struct request request = { REQUEST_SPAN, .span = { filter->since, filter->until } };
	union reply reply;
	int ret =
		feed->directory ? 0 : client_call(&feed->client, &request, &reply, &ignored_error);

	if (ret)
		client_release(&feed->client);
	if (feed->directory || can_do_without_daemon(ret))
		feed->span = span_find(feed->directory ?: LOG_DIR, filter->since, filter->until);
	else if (!ret)
		feed->span = reply.span;
	feed->cursor = feed->span.start;
	feed->has_skipped = feed->cursor.file;
}

/* The lines of a cell within it may have only the id, and may be the first that this sees. */
static void find_live_cells(struct feed *feed)
{
	__free summary_vec cells = {};
	uint64_t id = 0;

	text_to_number(feed->filter.cell, UINT64_MAX, &id);
	if (client_list(&feed->client, true, &cells, &ignored_error))
		client_release(&feed->client);
	vec_for_each(cell, &cells)
		feed->filter.is_binding |=
			*cell->binding && name_covers(feed->filter.cell, cell->name);
	vec_for_each(cell, &cells) {
		if (id ? cell->id != id :
			 !name_covers(feed->filter.cell, cell->name) ||
				    (feed->filter.is_binding && cell->owner))
			continue;
		number_set_add(&feed->filter.named, cell->id);
		feed->cell_seen = true;
	}
}

/* Only to learn which cells have had the name. */
static void skim(struct feed *feed, struct cursor cursor, struct cursor end)
{
	for (int ret = READ_MORE; ret > 0 && cursor_is_before(cursor, end);) {
		__free byte_vec lines = {};
		struct heading heading;
		struct wire line;

		ret = next_lines(feed, &cursor, &lines, &ignored_error);
		for (struct wire text = wire_from(&lines); line_next(&text, &line);)
			feed->cell_seen |= line_heading(line, &heading) &&
					   filter_by_cell(&feed->filter, line, &heading) == IN_CELL;
	}
}

static void look_back(struct feed *feed)
{
	feed->has_skipped = false;
	skim(feed, (struct cursor){}, feed->span.start);
}

static bool is_wanted(struct feed *feed, struct wire line, const struct heading *heading)
{
	enum membership membership = filter_by_cell(&feed->filter, line, heading);

	feed->cell_seen |= membership == IN_CELL;
	if (membership == NOT_IN_CELL || !filter_by_rest(&feed->filter, line, heading))
		return false;
	if (membership == NOT_IN_KNOWN_CELL && feed->has_skipped) {
		look_back(feed);
		membership = filter_by_cell(&feed->filter, line, heading);
	}
	return membership == IN_CELL;
}

static void begin(struct feed *feed)
{
	feed->begun = true;
	feed->span.end = CURSOR_AT_END;
	if (feed->filter.cell && !feed->directory)
		find_live_cells(feed);
	if (*feed->filter.since || *feed->filter.until)
		find_span(feed);
}

int feed_read(struct feed *feed, char **error)
{
	int ret;

	if (!feed->begun)
		begin(feed);
	do {
		__free byte_vec lines = {};
		struct wire text, line;
		struct heading heading;

		ret = next_lines(feed, &feed->cursor, &lines, error);
		if (ret == READ_SKIPPED)
			complain(
				0,
				"some events were deleted from the trail before they could be read");
		for (text = wire_from(&lines); line_next(&text, &line);) {
			if (!line_heading(line, &heading))
				feed->damaged++;
			else if (is_wanted(feed, line, &heading))
				feed->on_line(feed, line);
		}
	} while (ret > 0 && !ferror(stdout) && cursor_is_before(feed->cursor, feed->span.end));
	return ret < 0 ? ret : 0;
}

bool feed_knows_cell(struct feed *feed)
{
	if (!feed->cell_seen && feed->has_skipped)
		look_back(feed);
	if (!feed->cell_seen)
		skim(feed, feed->cursor, CURSOR_AT_END);
	return feed->cell_seen;
}

void feed_follow(struct feed *feed)
{
	__free char *error = NULL;

	if (feed_read(feed, &error) && !feed->warned) {
		complain(0, error);
		feed->warned = true;
	}
	fflush(stdout);
}

void feed_release(struct feed *feed)
{
	client_release(&feed->client);
	filter_release(&feed->filter);
}

char *feed_local_time(const char *time)
{
	struct tm parts = {};
	char local[32] = "";
	time_t seconds;

	strptime(time, "%Y-%m-%dT%H:%M:%S", &parts);
	seconds = timegm(&parts);
	if (localtime_r(&seconds, &parts))
		strftime(local, sizeof(local), "%F %T", &parts);
	return copy_string(local);
}

const char *feed_user(json_object *event)
{
	return json_member_string(event, "user") ?: user_name(event_number(event, "uid"));
}

bool feed_is_bookkeeping(const struct feed *feed, json_object *event)
{
	return !feed->filter.ops.count && json_member_is(event, "op", "checkpoint");
}

/* The innermost that there is, with a comma before it. */
static char *name_for_label(json_object *event)
{
	const char *name = "";

	json_for_each(outer, json_member(event, "within_names"))
		name = json_string(outer) ?: name;
	name = json_member_string(event, "name") ?: name;
	return format("%s%s", *name ? ", " : "", name);
}

void feed_print(struct feed *feed, struct wire line)
{
	__json json_object *event = feed->json ? NULL : event_parse(line);
	__free char *sentence = NULL, *text = NULL, *name = NULL;
	__free char *local = NULL;

	/* What the daemon wrote is printable already. A copy may have been anywhere. */
	if (feed->json) {
		text = must(strndup(line.next, line.left));
		print_line(stdout, "%s", text);
		return;
	}
	if (!event) {
		feed->damaged++;
		return;
	}
	if (feed_is_bookkeeping(feed, event))
		return;
	local = feed_local_time(event_text(event, "time"));
	sentence = event_sentence(event);
	name = name_for_label(event);
	print_line(stdout, "%s [%s%s] %s", local, feed_user(event), name, sentence);
}
