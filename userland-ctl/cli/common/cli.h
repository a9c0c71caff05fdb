/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands share: their table, their options and their output. */
#ifndef CORDON_CLI_COMMON_CLI_H
#define CORDON_CLI_COMMON_CLI_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/text.h"
#include "libcordon/launch.h"

#define EXIT_USAGE 2

/* Groups of options, for a command to say which it takes. */
#define TAKES_PROFILE	0x01 /* -p, --allow, --ask, --review, --deny, --lift, --limit, and so on */
#define TAKES_WORKSPACE 0x02
#define TAKES_NAME	0x04
#define TAKES_RUN	0x08 /* --keep, --join */
#define TAKES_JSON	0x10
#define TAKES_CONFIG	0x20
#define TAKES_COMMAND	0x40 /* -q; and options end at the first operand */
#define TAKES_CELL	0x80
#define TAKES_DENIED	0x100
#define TAKES_TRAIL	0x200 /* --user, --since, --until, --directory */
#define TAKES_ALWAYS	0x400
#define TAKES_LIFT	0x800
#define TAKES_VIEW	0x1000 /* --html, --flatten */
#define TAKES_OUTPUT	0x2000
#define TAKES_DRY_RUN	0x4000
#define TAKES_SERVERS	0x8000
#define TAKES_MANAGED	0x20000
#define TAKES_FRESH_TMP 0x10000
#define TAKES_DECISION	0x40000 /* --accept, --discard */
#define TAKES_SNAPSHOT	0x80000
#define TAKES_DIFF	0x100000 /* --diff, --html, --cells */
#define TAKES_UNDO	0x200000 /* --to, --dry-run, --force */
#define TAKES_QUERY	0x400000 /* --op, --summary, --tree, --format, -f, and those of verify */
#define TAKES_ALL	0x800000
#define TAKES_RELOAD	0x1000000 /* --dry-run, --revert-after, --confirm */
#define TAKES_FIX	0x2000000
#define TAKES_PROCESSES 0x4000000

struct arguments {
	struct launch_plan plan;
	const char *join;
	const char *config;
	const char *cell;
	const char *user;
	const char *since;
	const char *until;
	const char *directory;
	const char *html;
	const char *output;
	const char *servers;
	const char *checkpoint;
	const char *format;
	const char *key;
	const char *revert_after;
	string_vec ops;
	string_vec accepted;
	string_vec discarded;
	bool fresh_tmp;
	bool processes;
	bool managed;
	bool denied;
	bool follow;
	bool summary;
	bool tree;
	bool confirm;
	bool fix;
	bool all;
	bool always;
	bool lift;
	bool flatten;
	bool diff;
	bool preview;
	bool force;
	bool is_agent; /* its launcher takes snapshots unasked, and sums up at the end */
	bool cells;
	bool quiet;
	bool json;
	const struct boundary *commands; /* of an agent's inner cell */
	char **operands;		 /* ends with NULL */
	int count;
};

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	const char *details;
	const char *example;
	unsigned int takes;
	int min_operands;
	int max_operands;
	/* If there is one, it sees the words first, and a status from it ends the command. */
	int (*check)(const struct command *command, int argc, char **argv);
	int (*run)(struct arguments *arguments);
};

#define ANY_NUMBER INT32_MAX

extern const struct command agent_command, answer_command, attach_command, audit_command,
	check_command, claude_command, import_command, init_command, diff_command, doctor_command,
	env_command, explain_command, grant_command, inspect_command, kill_command, learn_command,
	mcp_command, ps_command, questions_command, reload_command, review_command, revoke_command,
	run_command, watch_command, changes_command, undo_command, bindings_command,
	release_command, freeze_command, thaw_command, renew_command;

/* Returns 0, or where it stopped: 'h' at --help, ':' at a missing value, '?' at an unknown option.
 */
int arguments_read_options(const struct command *command, int argc, char **argv,
			   struct arguments *arguments);
/* Exits after --help, or a mistake. */
void arguments_parse(const struct command *command, int argc, char **argv,
		     struct arguments *arguments);
/* With no -p, takes the profile that "cordon init" wrote for the workspace, and says so. */
int arguments_add_usual_profile(struct arguments *arguments, char **error);
int usage_error(const struct command *command, const char *template, ...) __printf(2, 3);

/* Whether any option was given that says what a new cell is to be. */
bool shapes_a_cell(const struct launch_plan *plan);

/* Prints "cordon: MESSAGE" on stderr and returns @status. */
int complain(int status, const char *message);

/* "1m05s" */
char *duration_text(uint64_t milliseconds);

/* A NULL @text becomes null. */
void json_add_text(json_object *object, const char *key, const char *text);
void json_add_number(json_object *object, const char *key, uint64_t number);
void json_add_bool(json_object *object, const char *key, bool value);
void json_add_dollars(json_object *object, const char *key, uint64_t millionths);

/* Prints the object on one line, and frees it. */
void json_print(json_object *object);

#endif
