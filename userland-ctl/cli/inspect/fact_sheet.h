/* SPDX-License-Identifier: GPL-2.0 */
/* A boundary, with what "inspect" has to say about it. */
#ifndef CORDON_CLI_INSPECT_FACT_SHEET_H
#define CORDON_CLI_INSPECT_FACT_SHEET_H

#include "audit/digest.h"
#include "policy/analyze/warnings.h"
#include "policy/parse/options.h"

/* One line of what is not a rule. */
struct fact {
	const char *group;
	const char *name;
	const char *value;
};

struct fact_sheet {
	struct boundary boundary;
	struct digest hash;
	warning_vec warnings;
	VEC(struct fact) facts; /* those of a group stand together */
};

/* In the order in which they are shown. */
static const enum verb shown_verbs[] = { VERB_ALLOW,	VERB_ASK,    VERB_REVIEW,  VERB_DENY,
					 VERB_LIFT,	VERB_QUIET,  VERB_TRIGGER, VERB_THEN_DENY,
					 VERB_THEN_ASK, VERB_PROGRAM };

/* Release it even on failure. */
int fact_sheet_fill(struct fact_sheet *sheet, const struct options *options, char **error);
void fact_sheet_release(struct fact_sheet *sheet);

/* A rule's pattern, with its exceptions. */
char *fact_sheet_pattern(const struct rule *rule);

void fact_sheet_write_page(const struct fact_sheet *sheet, byte_vec *out);

#endif
