/* SPDX-License-Identifier: GPL-2.0 */
/* Trying things in a child process, in a real cell or in none. For the guest only. */
#ifndef CORDON_TEST_CELL_H
#define CORDON_TEST_CELL_H

#include <fcntl.h>
#include <unistd.h>

#include "support/testing.h"

#define ROOT  0
#define AGENT 1000

#define UNCONFINED NULL

/* A profile that extends "base" by these members. */
#define PROFILE(members) "{\"extends\": [\"base\"], " members "}"

/* These return 0 or an errno. */
typedef int action_fn(void);

#define ACTION(name, call)                     \
	static int name(void)                  \
	{                                      \
		return (call) < 0 ? errno : 0; \
	}

struct trial {
	uid_t user;
	const char *profile;
	const char *workspace; /* NULL for the current directory */
	action_fn *prepare;    /* runs before the cell is entered; may be NULL */
	action_fn *action;
};

/* Root keeps its capabilities here, as under a binding, so only the hooks stand in its way. */
pid_t trial_start(struct trial trial);
int trial_finish(pid_t child);

void expect_at(const char *file, int line, struct trial trial, int expected);

#define expect(expected, ...) expect_at(__FILE__, __LINE__, (struct trial){ __VA_ARGS__ }, expected)

/* A user namespace in which the caller has its ids and all capabilities, and mounts of its own. */
int enter_namespaces(void);
/* With $NESTED, a confined trial does that first. */
bool trials_nest(uid_t user);
/* Unless trials nest, which only a cell among the host's mounts may. */
void keep_mounts_private(void);

const char *user_name(uid_t user);

/* Files made from now on are @user's. */
void act_as(uid_t user);

/* Makes an empty directory of @user's beneath @parent, and changes to it. */
const char *fresh_directory(const char *parent, uid_t user);

/* Everything about a tree that a change would show in. */
char *snapshot(const char *directory);

/* What an exec would fail with, or 0 if the program ran and succeeded. */
int run_program(int directory, const char *path, int flags);

/* Sends @fd to the calling process. receive_parcel() tells whether it arrives. */
int send_parcel(int fd);
int receive_parcel(void);

#endif
