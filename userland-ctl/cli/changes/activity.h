/* SPDX-License-Identifier: GPL-2.0 */
/* What the trail says of a cell and those within it, summed up. */
#ifndef CORDON_CLI_ACTIVITY_H
#define CORDON_CLI_ACTIVITY_H

#include "base/string_map.h"
#include "cli/trail/feed.h"

enum topic {
	TOPIC_CHANGED, /* absolute paths; a folded directory ends in a slash */
	TOPIC_SET_ASIDE,
	TOPIC_DENIED,
	TOPIC_REACHED,
	TOPICS
};

struct tally {
	const char *text;
	uint64_t count;
};

struct activity {
	struct feed feed;
	struct {
		VEC(struct tally *) tallies; /* in the order in which they first came */
		struct string_map index;
	} topics[TOPICS];
	uint64_t model_calls;
	uint64_t spent; /* in millionths of a dollar */
	uint64_t lost;
};

/* Where the trail now ends. At worst, its start. */
struct cursor activity_cursor(void);
/* It may have a span of time in its filter already. Release it even on failure. */
int activity_read(struct activity *activity, const char *cell, struct cursor from, char **error);
void activity_release(struct activity *activity);

/* The last outermost cell that was started in @workspace, or 0. */
int activity_find_latest(const char *workspace, uint64_t *cell, char **error);

/* "$0.12 in 3 calls to models", or NULL. */
char *activity_spending(const struct activity *activity);

#endif
