/* SPDX-License-Identifier: GPL-2.0 */
/* What some events come to: "cordon audit --summary". */
#ifndef CORDON_CLI_TOTALS_H
#define CORDON_CLI_TOTALS_H

#include "base/string_map.h"
#include "cli/trail/feed.h"

enum section {
	SECTION_PROGRAMS,
	SECTION_FILES,
	SECTION_HOSTS,
	SECTION_DENIALS,
	SECTION_DENIED_OBJECTS,
	SECTION_WOULD_DENY,
	SECTION_WOULD_DENY_OBJECTS,
	SECTION_MODELS,
	SECTION_SPENDERS,
	SECTIONS
};

struct total {
	const char *name;
	uint64_t count;
	uint64_t cost;
	uint8_t kinds[CORDON_PATH_CHANGES]; /* of change, each plus one, with the latest last */
};

struct totals {
	struct feed feed;
	struct total_table {
		struct string_map index;
		VEC(struct total *) rows;
		struct total unlisted; /* what came once the table was full */
	} tables[SECTIONS];
	uint64_t events;
	uint64_t lost;
	uint64_t spent;
	char first[TIME_LENGTH + 1];
	char last[TIME_LENGTH + 1];
};

/* For the feed's on_line. */
void totals_add(struct feed *feed, struct wire line);
void totals_print(struct totals *totals, bool json);
void totals_release(struct totals *totals);

#endif
