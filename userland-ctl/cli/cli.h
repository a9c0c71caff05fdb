/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands share: their table, their options and their output. */
#ifndef CORDON_CLI_H
#define CORDON_CLI_H

#include <json-c/json.h>
#include <stdio.h>

#include "common/text.h"
#include "lib/launch.h"

#define EXIT_USAGE 2

/* Groups of options, for a command to say which it takes. */
#define TAKES_PROFILE	0x01 /* -p, --allow, --deny, --lift, --limit */
#define TAKES_WORKSPACE 0x02
#define TAKES_NAME	0x04
#define TAKES_RUN	0x08 /* --keep, --join, -q; and options end at the first operand */
#define TAKES_JSON	0x10
#define TAKES_CONFIG	0x20

struct arguments {
	struct launch_plan plan;
	const char *join;
	const char *config;
	bool quiet;
	bool json;
	char **operands; /* ends with NULL */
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
	int (*run)(struct arguments *arguments);
};

#define ANY_NUMBER INT32_MAX

extern const struct command attach_command, check_command, diff_command, doctor_command,
	env_command, explain_command, kill_command, ps_command, reload_command, run_command;

/* Exits after --help, or a mistake. */
void arguments_parse(const struct command *command, int argc, char **argv,
		     struct arguments *arguments);
int usage_error(const struct command *command, const char *template, ...) __printf(2, 3);

/* One line, in which nothing can steer the terminal. */
void print_line(FILE *stream, const char *template, ...) __printf(2, 3);

/* Prints "cordon: MESSAGE" on stderr and returns @status. */
int complain(int status, const char *message);

/* A NULL @text becomes null. */
void json_add_text(json_object *object, const char *key, const char *text);
void json_add_number(json_object *object, const char *key, uint64_t number);
void json_add_bool(json_object *object, const char *key, bool value);

/* Prints the object on one line, and frees it. */
void json_print(json_object *object);

#endif
