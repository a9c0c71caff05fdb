// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/common/cli.h"

enum {
	COLUMN_CELL,
	COLUMN_NAME,
	COLUMN_PROFILE,
	COLUMN_UID,
	COLUMN_PROCESSES,
	COLUMN_AGE,
	COLUMN_SPENT, /* only with --all, or if some cell has spent anything */
	COLUMN_LIMITS,
	COLUMN_WORKSPACE,
	COLUMNS
};

struct line {
	const char *columns[COLUMNS];
};

struct listing {
	summary_vec cells; /* by id */
	bool has_teams;
	VEC(struct line) lines;
	struct arena arena;
};

static json_object *limits_as_json(const uint64_t values[LIMIT_COUNT])
{
	static const char *const keys[LIMIT_COUNT] = { "timeout_ms", "processes",
						       "memory",     "millicpus",
						       "tool_calls", "tool_timeout_ms",
						       "spend_usd",  "spend_period_ms" };
	json_object *limits = json_object_new_object();

	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		if (values[limit] == UNLIMITED)
			continue;
		if (limit == LIMIT_SPEND)
			json_add_dollars(limits, keys[limit], values[limit]);
		else
			json_add_number(limits, keys[limit], values[limit]);
	}
	return limits;
}

/* NULL for the usual one. */
static const char *state_of(const struct summary *cell)
{
	return cell->is_frozen	  ? "frozen" :
	       cell->is_released  ? "released" :
	       cell->is_retired	  ? "removed" :
	       cell->is_tightened ? "tightened" :
				    NULL;
}

static void print_json(const struct summary *cell)
{
	json_object *object = json_object_new_object();

	json_add_number(object, "cell", cell->id);
	json_object_object_add(object, "parent",
			       cell->parent ? json_object_new_uint64(cell->parent) : NULL);
	json_add_text(object, "name", *cell->name ? cell->name : NULL);
	json_add_text(object, "profile", cell->profile);
	json_add_text(object, "workspace", *cell->workspace ? cell->workspace : NULL);
	json_add_number(object, "uid", cell->owner);
	json_add_bool(object, "binding", cell->is_bound);
	json_add_bool(object, "dry_run", cell->dry_run);
	json_add_text(object, "state", state_of(cell) ?: "confined");
	json_add_number(object, "processes", cell->processes);
	json_add_number(object, "age_ms", cell->age);
	json_add_dollars(object, "spent_usd", cell->spent);
	json_object_object_add(object, "limits", limits_as_json(cell->limits));
	if (*cell->cgroup)
		json_add_text(object, "cgroup", cell->cgroup);
	if (*cell->binding)
		json_add_text(object, "team", cell->binding);
	if (*cell->binding && cell->user != CORDON_ANY_UID)
		json_add_number(object, "user", cell->user);
	json_print(object);
}

static void print_team_json(const struct summary *team)
{
	json_object *object = json_object_new_object();

	json_add_text(object, "cell", NULL);
	json_add_text(object, "name", team->name);
	json_add_text(object, "team", team->name);
	json_add_number(object, "processes", team->processes);
	json_add_dollars(object, "spent_usd", team->spent);
	json_object_object_add(object, "limits", limits_as_json(team->limits));
	json_print(object);
}

/* A binding on one user needs no line besides its cell's, and a member sees too few to add up. */
static bool is_in_shown_team(const struct listing *listing, const struct summary *cell)
{
	return listing->has_teams && *cell->binding &&
	       (cell->team_left.are_set ||
		(!getuid() && (cell->user == CORDON_ANY_UID || strcmp(cell->name, cell->binding))));
}

/* As if it were a cell with no id. Fails unless @first is the first of a team. */
static bool sum_up_team(const struct listing *listing, const struct summary *first,
			struct summary *team)
{
	if (!is_in_shown_team(listing, first))
		return false;
	*team = *first;
	team->name = first->binding;
	team->workspace = team->cgroup = "";
	team->is_retired = false;
	team->id = team->processes = team->spent = 0;
	vec_for_each(cell, &listing->cells) {
		if (strcmp(cell->binding, first->binding))
			continue;
		if (cell < first)
			return false;
		team->processes += cell->processes;
		team->spent += cell->spent;
		if (cell->team_left.are_set) {
			team->team_left = cell->team_left;
			team->team_spent = cell->team_spent;
		}
	}
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
		team->limits[limit] = shared_limit(&team->team_left, limit);
	/* That also has what former members spent. */
	if (team->limits[LIMIT_SPEND] != UNLIMITED)
		team->spent = team->team_spent;
	return true;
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
	__free char *state = state_of(cell) ? format(" (%s)", state_of(cell)) : NULL;
	char *columns[COLUMNS] = {
		cell->id ? format("%*s%" PRIu64, 2 * depth, "", cell->id) : copy_string("team"),
		text_printable(cell->name),
		format("%s%s%s", profile, cell->dry_run ? " (dry run)" : "", state ?: ""),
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
	vec_for_each(other, &listing->cells) {
		if (cell->id ? other->parent == cell->id : !strcmp(other->binding, cell->name))
			add_tree(listing, other, depth + 1);
	}
}

static void print_table(struct listing *listing)
{
	int widths[COLUMNS] = {};
	bool any_spent = listing->has_teams;

	vec_push(&listing->lines, { { "CELL", "NAME", "PROFILE", "UID", "PROCS", "AGE", "SPENT",
				      "LEFT", "WORKSPACE" } });
	vec_for_each(cell, &listing->cells) {
		struct summary team;

		any_spent |= cell->spent;
		if (sum_up_team(listing, cell, &team))
			add_tree(listing, &team, 0);
		if (!bsearch(&(struct summary){ .id = cell->parent }, listing->cells.items,
			     listing->cells.count, sizeof(*cell), compare_numbers) &&
		    !is_in_shown_team(listing, cell))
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
	__cleanup(listing_release) struct listing listing = { .has_teams = arguments->all };
	__cleanup(client_release) struct client client = {};
	__free char *error = NULL;
	struct summary team;

	if (client_list(&client, arguments->all, &listing.cells, &error))
		return complain(EXIT_FAILURE, error);
	if (!arguments->json) {
		print_table(&listing);
		return EXIT_SUCCESS;
	}
	vec_for_each(cell, &listing.cells) {
		if (sum_up_team(&listing, cell, &team))
			print_team_json(&team);
		print_json(cell);
	}
	return EXIT_SUCCESS;
}

const struct command ps_command = {
	.name = "ps",
	.synopsis = "[--all] [--json]",
	.summary = "List your cells as a tree, with what their limits leave them",
	.details = "Root sees everyone's. Inside a cell, it lists that cell and those within it.\n",
	.example = "cordon ps --json",
	.takes = TAKES_ALL | TAKES_JSON,
	.run = ps,
};
