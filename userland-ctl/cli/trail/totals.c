// SPDX-License-Identifier: GPL-2.0
#include "cli/trail/totals.h"

#include <inttypes.h>
#include <sys/param.h>

#include "audit/event.h"
#include "base/json.h"

#define MAX_TABLE_BYTES (2 << 20)
#define ROWS_SHOWN	20
#define ROWS_IN_JSON	2000

static const struct {
	const char *key;
	const char *title;
} sections[SECTIONS] = {
	{ "programs", "Programs run" },
	{ "files", "Files changed" },
	{ "hosts", "Hosts reached" },
	{ "denials", "Denied, by rule" },
	{ "denied_objects", "Denied, by object" },
	{ "would_deny", "Would be denied, by rule" },
	{ "would_deny_objects", "Would be denied, by object" },
	{ "models", "Calls and spend, by model" },
	{ "spenders", "Calls and spend, by user" },
};

static struct total *count(struct totals *totals, enum section section, const char *name,
			   uint64_t times)
{
	struct total_table *table = &totals->tables[section];
	struct total *row = string_map_find(&table->index, name);

	if (!row && table->index.bytes < MAX_TABLE_BYTES) {
		row = string_map_get(&table->index, name, sizeof(*row));
		vec_push(&table->rows, row);
	}
	row = row ?: &table->unlisted;
	row->count += times;
	return row;
}

static void count_call(struct totals *totals, json_object *event)
{
	const char *user = feed_user(event);
	uint64_t cost = event_cost(event);

	count(totals, SECTION_MODELS, event_text(event, "object"), 1)->cost += cost;
	count(totals, SECTION_SPENDERS, user, 1)->cost += cost;
	totals->spent += cost;
}

static void count_denial(struct totals *totals, enum section section, json_object *event,
			 uint64_t times)
{
	const char *rule = event_text(event, "rule"), *reason = event_text(event, "reason");
	/* The reason for a model's refusal has the call's own figures in it. */
	bool has_reason = *reason && strcmp(event_text(event, "op"), "model");
	__free char *name = format("%s%s%s", *rule ? rule : "otherwise", has_reason ? ": " : "",
				   has_reason ? reason : "");
	__free char *access = format("%s %s", event_text(event, "op"), event_text(event, "object"));

	count(totals, section, name, times);
	count(totals, section + 1, access, times);
}

static void note_kind(struct total *row, const char *name)
{
	uint8_t kind = 0;
	size_t kept = 0;

	for (int known = 0; known < CORDON_PATH_CHANGES; known++)
		kind = strcmp(name, change_names[known]) ? kind : known + 1;
	for (size_t i = 0; kind && i < sizeof(row->kinds) && row->kinds[i]; i++) {
		if (row->kinds[i] != kind)
			row->kinds[kept++] = row->kinds[i];
	}
	if (kind)
		row->kinds[kept] = kind;
}

static void count_event(struct totals *totals, json_object *event, enum cordon_verdict verdict)
{
	const char *op = event_text(event, "op"), *object = event_text(event, "object");
	uint64_t times = event_number(event, "count") ?: 1;
	__free char *directory = NULL;

	if (!strcmp(op, "lost")) {
		totals->lost += times;
		return;
	}
	if (verdict != CORDON_VERDICT_ALLOW && strcmp(op, "answer") && strcmp(op, "review"))
		count_denial(totals,
			     verdict == CORDON_VERDICT_DENY ? SECTION_DENIALS : SECTION_WOULD_DENY,
			     event, times);
	if (json_member(event, "folded"))
		object = directory = format("%s/", object);

	if (json_member(event, "cost_usd"))
		count_call(totals, event);
	/* What a dry run lets through has a second event, which allows it. */
	else if (verdict != CORDON_VERDICT_ALLOW)
		return;
	else if (!strcmp(op, "exec"))
		count(totals, SECTION_PROGRAMS, object, times);
	else if (!strcmp(op, "change"))
		note_kind(count(totals, SECTION_FILES, object, times), event_text(event, "kind"));
	else if (event_is_for_host(event))
		count(totals, SECTION_HOSTS, object, times);
}

void totals_add(struct feed *feed, struct wire line)
{
	struct totals *totals = (struct totals *)feed;
	__json json_object *event = event_parse(line);
	struct heading heading;

	if (!event || !line_heading(line, &heading)) {
		feed->damaged++;
		return;
	}
	if (feed_is_bookkeeping(feed, event))
		return;
	if (!totals->events++ || strcmp(heading.time, totals->first) < 0)
		memcpy(totals->first, heading.time, sizeof(heading.time));
	if (strcmp(heading.time, totals->last) > 0)
		memcpy(totals->last, heading.time, sizeof(heading.time));
	count_event(totals, event, heading.verdict);
}

/* The dearest first, and then the most frequent. */
static int compare_rows(const void *a, const void *b)
{
	const struct total *left = *(struct total *const *)a, *right = *(struct total *const *)b;

	return compare_numbers(&right->cost, &left->cost)	    ?:
		       compare_numbers(&right->count, &left->count) ?:
								      strcmp(left->name, right->name);
}

/* Of the rows from @first on, and of what has none. */
static struct total total_from(const struct total_table *table, size_t first)
{
	struct total sum = { NULL, table->unlisted.count, table->unlisted.cost };

	for (size_t i = first; i < table->rows.count; i++) {
		sum.count += table->rows.items[i]->count;
		sum.cost += table->rows.items[i]->cost;
	}
	return sum;
}

static json_object *row_as_json(const struct total *row, enum section section)
{
	json_object *object = json_object_new_object();

	json_add_text(object, "name", row->name);
	json_add_number(object, "count", row->count);
	if (section >= SECTION_MODELS)
		json_add_dollars(object, "cost_usd", row->cost);
	if (section == SECTION_FILES) {
		json_object *kinds = json_object_new_array();

		for (size_t i = 0; i < sizeof(row->kinds) && row->kinds[i]; i++)
			json_object_array_add(kinds,
					      json_from_text(change_names[row->kinds[i] - 1]));
		json_object_object_add(object, "kinds", kinds);
	}
	return object;
}

static void print_json(const struct totals *totals)
{
	json_object *result = json_object_new_object();

	json_add_number(result, "events", totals->events);
	json_add_number(result, "lost", totals->lost);
	json_add_text(result, "first", totals->events ? totals->first : NULL);
	json_add_text(result, "last", totals->events ? totals->last : NULL);
	json_add_dollars(result, "spent_usd", totals->spent);
	for (enum section section = 0; section < SECTIONS; section++) {
		const struct total_table *table = &totals->tables[section];
		json_object *rows = json_object_new_array();
		struct total rest = total_from(table, ROWS_IN_JSON);

		for (size_t i = 0; i < MIN(table->rows.count, ROWS_IN_JSON); i++)
			json_object_array_add(rows, row_as_json(table->rows.items[i], section));
		if (rest.count)
			json_object_array_add(rows, row_as_json(&rest, section));
		json_object_object_add(result, sections[section].key, rows);
	}
	json_print(result);
}

static void print_row(const struct total *row, enum section section)
{
	__free char *dollars = limit_text(LIMIT_SPEND, row->cost);
	__free byte_vec kinds = {};

	for (size_t i = 0; i < sizeof(row->kinds) && row->kinds[i]; i++)
		bytes_printf(&kinds, "%s%s", i ? ", " : " (", change_names[row->kinds[i] - 1]);
	bytes_append_string(&kinds, kinds.count ? ")" : "");
	if (section >= SECTION_MODELS)
		print_line(stdout, "%9" PRIu64 "  $%-10s %s", row->count, dollars, row->name);
	else
		print_line(stdout, "%9" PRIu64 "  %s%s", row->count, row->name, kinds.items);
}

static void print_text(const struct totals *totals)
{
	__free char *first = feed_local_time(totals->first), *last = feed_local_time(totals->last);
	__free char *spent = limit_text(LIMIT_SPEND, totals->spent);

	if (!totals->events) {
		puts("No event matches.");
		return;
	}
	printf("%" PRIu64 " %s from %s to %s. Spent on models: $%s.\n", totals->events,
	       totals->events == 1 ? "event" : "events", first, last, spent);
	if (totals->lost)
		printf("%" PRIu64 " more were lost, and are not counted below.\n", totals->lost);
	for (enum section section = 0; section < SECTIONS; section++) {
		const struct total_table *table = &totals->tables[section];
		struct total rest = total_from(table, ROWS_SHOWN);

		if (table->rows.count || section <= SECTION_DENIALS)
			printf("\n%s%s\n", sections[section].title,
			       table->rows.count ? "" : ": none");
		for (size_t i = 0; i < MIN(table->rows.count, ROWS_SHOWN); i++)
			print_row(table->rows.items[i], section);
		rest.name = "(others)";
		if (rest.count)
			print_row(&rest, section);
	}
}

void totals_print(struct totals *totals, bool json)
{
	for (struct total_table *table = totals->tables; table < totals->tables + SECTIONS;
	     table++) {
		vec_sort(&table->rows, compare_rows);
	}
	(json ? print_json : print_text)(totals);
}

void totals_release(struct totals *totals)
{
	feed_release(&totals->feed);
	for (enum section section = 0; section < SECTIONS; section++) {
		string_map_release(&totals->tables[section].index);
		free(totals->tables[section].rows.items);
	}
}
