/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the command line of runc and crun as it takes to know what is being started. */
#ifndef CORDON_CONTAINERS_COMMAND_LINE_H
#define CORDON_CONTAINERS_COMMAND_LINE_H

enum runtime_command {
	RUNTIME_OTHER, /* it starts nothing that is not confined already */
	RUNTIME_CREATE,
	RUNTIME_EXEC,
};

/* Absent strings are empty. */
struct command_line {
	enum runtime_command command;
	const char *root;
	const char *log;
	const char *log_format;
	const char *profile;	      /* from --profile, which is Cordon's own */
	int profile_from, profile_to; /* its words; the second is past them */
	const char *id;
	const char *file; /* the bundle, or the process of an exec */
	int file_at;	  /* the word that has it; or 0 */
	int command_at;
};

/* Refuses what it does not know, which could have the runtime read another configuration. */
int command_line_parse(int count, char *const *words, struct command_line *line, char **error);

#endif
