/* SPDX-License-Identifier: GPL-2.0 */
/* A program in a fresh cell within a parent cell. */
#ifndef CORDON_MCP_CORE_JOB_H
#define CORDON_MCP_CORE_JOB_H

#include "mcp/core/parent_cell.h"

struct job;

struct job_plan {
	struct parent_cell *parent;
	string_vec argv;
	string_vec variables;  /* NAME=VALUE, on top of the parent cell's */
	const char *directory; /* NULL for the profile's "workdir", else the workspace */
	uint64_t timeout;      /* kept even if the engine is stuck */
	bool shares_tmp;

	/* Only the last of these may free the job. Without @on_errors, stderr is part of the
	 * output. */
	void *context;
	/* No data is the end of the stream. */
	void (*on_output)(void *context, const char *data, size_t size);
	void (*on_errors)(void *context, const char *data, size_t size);
	/* Nothing is left of it. @status is as a shell has it, and @denials are lines of text.
	 * They also say if a limit on memory may have killed it. */
	void (*on_end)(void *context, int status, const char *denials);
	/* If it is set: all that was written has been taken, or never will be. */
	void (*on_input_taken)(void *context, bool is_whole);

	/* Its program is found as its own shell would: from its directory, and in its PATH. */
	bool finds_program;
};

void jobs_start(void);

/* The file that a job would run for @command, or NULL. A relative path is in the workspace. */
char *job_locate(const char *command);

/* Takes over @client, which may be connected and have a permit. Returns NULL on failure. */
struct job *job_start(const struct job_plan *plan, struct client *client, char **error);
/* Fails if too much is waiting for it already. */
bool job_write(struct job *job, const char *data, size_t size);
void job_close_input(struct job *job);
/* Leaves stdout or stderr unread, until the job ends or this is undone. */
void job_pause(struct job *job, int stream, bool is_paused);
/* Closes stdout or stderr, so that a write to it gets SIGPIPE. */
void job_close_output(struct job *job, int stream);
/* For on_end. */
const struct denials *job_denials(const struct job *job);
/* Whether its program has not been seen to end. */
bool job_is_running(const struct job *job);
/* Its on_end will follow. */
void job_kill(struct job *job);
/* Ends it if need be, and calls nothing. */
void job_free(struct job *job);

#endif
