/* SPDX-License-Identifier: GPL-2.0 */
/* The events that the caller may see and has asked for, in order. */
#ifndef CORDON_CLI_FEED_H
#define CORDON_CLI_FEED_H

#include "audit/span.h"
#include "cli/trail/filter.h"
#include "libcordon/client.h"

#define FEED_INTERVAL_MS 200 /* between looks, when following */

struct feed {
	struct cursor cursor;
	const char *directory; /* NULL to ask the daemon, or to read its files if it is down */

	struct filter filter;

	/* Gets each line, without its newline. */
	void (*on_line)(struct feed *feed, struct wire line);
	bool json;

	struct client client;
	struct span span;
	bool has_skipped; /* lines that could tell a cell's name */
	uint64_t damaged; /* lines */
	bool begun;
	bool cell_seen;
	bool warned;
};

/* Goes on to the end of what there is. */
int feed_read(struct feed *feed, char **error);
/* After that: whether its cell is one that there is, or that the trail has had. */
bool feed_knows_cell(struct feed *feed);
/* For those who stay: an error is shown once, and a daemon that is down is waited for. */
void feed_follow(struct feed *feed);
void feed_release(struct feed *feed);

/* From a time as the trail has it. */
char *feed_local_time(const char *time);

/* The name that was stored, or else the one that the uid has today. It lasts until the next call.
 */
const char *feed_user(json_object *event);
/* Whether it is of no use to a person who has not asked for it. */
bool feed_is_bookkeeping(const struct feed *feed, json_object *event);

/* Something to do with each line. */
void feed_print(struct feed *feed, struct wire line);

#endif
