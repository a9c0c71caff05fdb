/* SPDX-License-Identifier: GPL-2.0 */
/* Which lines of the trail are asked for. No line needs parsing as JSON to tell. */
#ifndef CORDON_CLI_FILTER_H
#define CORDON_CLI_FILTER_H

#include "audit/line.h"
#include "base/number_set.h"
#include "cli/common/cli.h"

/* All zeros let every line through. */
struct filter {
	const char *cell; /* an id or a name */
	bool denied;
	const char *user_name;
	bool has_uid; /* it was given, or the name has one today */
	uid_t uid;
	bool has_seen_user;
	string_vec ops; /* each as a line has it, with its key */
	char since[TIME_LENGTH + 1];
	char until[TIME_LENGTH + 1];

	bool is_binding;  /* so only root's cells count, since anyone can choose a name */
	byte_vec name;	  /* as JSON, without the closing quote */
	number_set named; /* the cells that have had it */
	struct arena arena;
};

enum membership {
	NOT_IN_CELL,
	IN_CELL,
	/* It depends on what earlier lines say of the cells around its own. */
	NOT_IN_KNOWN_CELL,
};

/* Release it even on failure. */
int filter_read(const struct arguments *arguments, struct filter *filter, char **error);
void filter_release(struct filter *filter);

bool filter_is_by_name(const struct filter *filter);
/* This also learns which cells have the name. */
enum membership filter_by_cell(struct filter *filter, struct wire line,
			       const struct heading *heading);
bool filter_by_rest(struct filter *filter, struct wire line, const struct heading *heading);

#endif
