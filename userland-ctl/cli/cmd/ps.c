// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/param.h>

#include "cli/cli.h"

enum {
	COLUMN_CELL,
	COLUMN_NAME,
	COLUMN_PROFILE,
	COLUMN_UID,
	COLUMN_PROCESSES,
	COLUMN_AGE,
	COLUMN_SPENT, /* only if some cell has spent anything */
	COLUMN_LIMITS,
	COLUMN_WORKSPACE,
	COLUMNS
};

struct line {
	const char *columns[COLUMNS];
};

struct listing {
	VEC(struct summary) cells; /* by id */
	VEC(struct line) lines;
	struct arena arena;
};

static int compare_ids(const void *a, const void *b)
{
	const struct summary *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

static void json_add_dollars(json_object *object, const char *key, uint64_t millionths)
{
	__free char *text = limit_text(LIMIT_SPEND, millionths);

	json_object_object_add(object, key,
			       json_object_new_double_s((double)millionths / 1e6, text));
}

static void print_json(const struct summary *cell)
{
	static const char *const keys[LIMIT_COUNT] = { "timeout_ms", "processes",
						       "memory",     "millicpus",
						       "tool_calls", "tool_timeout_ms",
						       "spend_usd",  "spend_period_ms" };
	json_object *object = json_object_new_object(), *limits = json_object_new_object();

	json_add_number(object, "cell", cell->id);
	json_object_object_add(object, "parent",
			       cell->parent ? json_object_new_uint64(cell->parent) : NULL);
	json_add_text(object, "name", *cell->name ? cell->name : NULL);
	json_add_text(object, "profile", cell->profile);
	json_add_text(object, "workspace", *cell->workspace ? cell->workspace : NULL);
	json_add_number(object, "uid", cell->owner);
	json_add_bool(object, "binding", cell->standing);
	json_add_bool(object, "dry_run", cell->dry_run);
	json_add_number(object, "processes", cell->processes);
	json_add_number(object, "age_ms", cell->age);
	json_add_dollars(object, "spent_usd", cell->spent);
	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		if (cell->limits[limit] == UNLIMITED)
			continue;
		if (limit == LIMIT_SPEND)
			json_add_dollars(limits, keys[limit], cell->limits[limit]);
		else
			json_add_number(limits, keys[limit], cell->limits[limit]);
	}
	json_object_object_add(object, "limits", limits);
	if (*cell->cgroup)
		json_add_text(object, "cgroup", cell->cgroup);
	json_print(object);
}

static char *limits_text(const struct summary *cell)
{
	byte_vec text = {};

	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		uint64_t value = cell->limits[limit];
		__free char *amount =
			limit == LIMIT_TIMEOUT ? duration_text(value) : limit_text(limit, value);
		__free char *item =
			format("%s%s=%s", text.count ? "," : "", limit_names[limit], amount);

		bytes_append_string(&text, value == UNLIMITED ? "" : item);
	}
	return text.items;
}

static void add_tree(struct listing *listing, const struct summary *cell, int depth)
{
	__free char *profile = text_printable(cell->profile);
	__free char *spent = limit_text(LIMIT_SPEND, cell->spent);
	char *columns[COLUMNS] = {
		format("%*s%" PRIu64, 2 * depth, "", cell->id),
		text_printable(cell->name),
		format("%s%s", profile, cell->dry_run ? " (dry run)" : ""),
		format("%u", cell->owner),
		format("%" PRIu64, cell->processes),
		duration_text(cell->age),
		format("$%s", spent),
		limits_text(cell),
		text_printable(*cell->cgroup ? cell->cgroup : cell->workspace),
	};
	struct line *line = vec_extend(&listing->lines, 1);

	for (int i = 0; i < COLUMNS; i++)
		line->columns[i] =
			*(char *)arena_keep(&listing->arena, columns[i]) ? columns[i] : "-";
	/* A child is younger than its parent. */
	for (const struct summary *other = cell + 1;
	     other < listing->cells.items + listing->cells.count; other++) {
		if (other->parent == cell->id)
			add_tree(listing, other, depth + 1);
	}
}

static void print_table(struct listing *listing)
{
	int widths[COLUMNS] = {};
	bool any_spent = false;

	vec_push(&listing->lines, { { "CELL", "NAME", "PROFILE", "UID", "PROCS", "AGE", "SPENT",
				      "LEFT", "WORKSPACE" } });
	vec_for_each(cell, &listing->cells) {
		any_spent |= cell->spent;
		if (!bsearch(&(struct summary){ .id = cell->parent }, listing->cells.items,
			     listing->cells.count, sizeof(*cell), compare_ids))
			add_tree(listing, cell, 0);
	}

	vec_for_each(line, &listing->lines) {
		for (int i = 0; i < COLUMNS - 1; i++)
			widths[i] = MAX(widths[i], (int)strlen(line->columns[i]) + 2);
	}
	vec_for_each(line, &listing->lines) {
		for (int i = 0; i < COLUMNS; i++) {
			if (i != COLUMN_SPENT || any_spent)
				printf("%-*s", widths[i], line->columns[i]);
		}
		putchar('\n');
	}
}

static void listing_release(struct listing *listing)
{
	free(listing->cells.items);
	free(listing->lines.items);
	arena_release(&listing->arena);
}

static int ps(struct arguments *arguments)
{
	__cleanup(listing_release) struct listing listing = {};
	__cleanup(client_release) struct client client = {};
	__free char *error = NULL;
	struct wire reply;

	if (client_call(&client, &(struct request){ REQUEST_LIST, .details = { "", 1 } }, &reply,
			&error))
		return complain(EXIT_FAILURE, error);
	while (reply.left) {
		struct summary *cell = vec_extend(&listing.cells, 1);

		summary_decode(&reply, cell);
		cell->cgroup = wire_string(&reply, SIZE_MAX);
	}
	if (client_check(&reply, &error))
		return complain(EXIT_FAILURE, error);

	if (listing.cells.count)
		qsort(listing.cells.items, listing.cells.count, sizeof(struct summary),
		      compare_ids);
	if (!arguments->json) {
		print_table(&listing);
		return EXIT_SUCCESS;
	}
	vec_for_each(cell, &listing.cells)
		print_json(cell);
	return EXIT_SUCCESS;
}

const struct command ps_command = {
	.name = "ps",
	.synopsis = "[--json]",
	.summary = "List your cells as a tree, with what their limits leave them",
	.details = "Root sees everyone's. Inside a cell, it lists that cell and those within it.\n",
	.example = "cordon ps --json",
	.takes = TAKES_JSON,
	.run = ps,
};
