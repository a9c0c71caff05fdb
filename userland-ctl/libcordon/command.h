/* SPDX-License-Identifier: GPL-2.0 */
/* The steps between having a cell and executing a program in it. */
#ifndef CORDON_LIBCORDON_COMMAND_H
#define CORDON_LIBCORDON_COMMAND_H

#include "libcordon/launch.h"

#define EXIT_TIMEOUT	    124
#define EXIT_NOT_CONFINED   125
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND	    127

/* NAME=VALUE takes the place of any of the same name. */
void environment_set(string_vec *environment, const char *variable);

/* Adds the variables that the cell sets. */
int command_environment(struct launch *launch, string_vec *environment, char **error);

/* A program that is ready to start. It owns all that it points to. */
struct prepared_command {
	string_vec argv;
	string_vec environment;
	const char *program;   /* what find_program() made of argv[0] */
	const char *search;    /* if set, the PATH in which to look for it, from inside the cell */
	const char *wrapper;   /* which runs in its place, or NULL */
	const char *directory; /* or NULL */
	char *here;	       /* the value of $PWD, with room for any path */
	const char *cell;
	struct admission admission; /* only its numbers */
	struct client client;
	uint64_t capabilities;
	struct arena arena;

	/* If it did not start, the message is "WHAT" "OBJECT: WHY". */
	const char *what, *object, *why;
};

/* The caller has set the first four members, which are then copied. Release it even on failure. */
int command_prepare(struct prepared_command *command, struct launch *launch, char **error);
void command_release(struct prepared_command *command);

/*
 * Changes directory, gives up privileges, enters, closes all but the standard streams, and
 * executes. Returns only on failure, with one of the statuses above. Unless the cell needs
 * settling, it allocates nothing and takes no lock.
 */
int command_start(struct prepared_command *command);

/* Both steps, for a process that has nothing else to do. */
int command_execute(struct launch *launch, const char *program, char *const *argv,
		    string_vec environment, char **error);

#endif
