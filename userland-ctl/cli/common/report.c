// SPDX-License-Identifier: GPL-2.0
#include "cli/common/report.h"

#include <inttypes.h>
#include <sys/param.h>

#include "audit/describe.h"
#include "audit/hint.h"
#include "cli/common/cli.h"

/* A longer object pushes its own reason to the right, and not everyone's. */
#define MAX_COLUMN 48
#define BRIEF_ROWS 5

static char *object_of(const struct denial *denial)
{
	__free char *object = describe_object(denial);

	return *denial->via ? format("%s (by way of %s)", object, denial->via) : take(object);
}

static bool is_gateway(const char *key)
{
	__free char *gateway =
		format("%c4%08x%04x", CORDON_KEY_TCP, CORDON_GATEWAY_ADDRESS, CORDON_GATEWAY_PORT);

	return !strcmp(key, gateway);
}

static char *reason_for(const struct launch *launch, const struct denial *denial)
{
	if (denial->why)
		return copy_string(denial->why);
	if (denial->cause == CORDON_ASKED && denial->verdict == CORDON_VERDICT_WOULD_DENY)
		return copy_string("a person would be asked");
	if (denial->cause == CORDON_LOCAL) {
		__free char *argument = hint_argument(RIGHT_CONNECT, denial->object);

		return format("%s; add --allow %s", describe_cause(denial->cause), argument);
	}
	if ((denial->cause == CORDON_UNHOLDABLE || denial->cause == CORDON_NO_REVIEW) &&
	    denial->cell == launch->admission.id) {
		__free char *hint = hint_unreviewed(&launch->boundary, denial->object);

		return format("%s; %s", describe_cause(denial->cause), hint);
	}
	if (denial->cause == CORDON_MASKED)
		return format("%s; to send one to a host, add --credential KEY=HOST",
			      describe_cause(denial->cause));
	if (denial->cause != CORDON_BY_RULE)
		return copy_string(describe_cause(denial->cause));
	if (denial->op == CORDON_OP_CONNECT && is_gateway(denial->object))
		return copy_string("this is the model gateway; add --allow models=PROVIDER/MODEL");
	if (denial->amended)
		return copy_string("denied by \"cordon revoke\", or by an answer for good");
	if (denial->cell == launch->admission.id)
		return hint_refusal(&launch->boundary, op_right(denial->op), denial->object);
	return format("denied by %s cell %" PRIu64 " (profile \"%s\")",
		      denial->cell < launch->admission.id ? "the enclosing" : "the inner",
		      denial->cell, denial->profile);
}

static void print_denials(const struct launch *launch, const denial_vec *denials, uint64_t unlisted,
			  size_t rows)
{
	uint64_t total = unlisted;
	bool pretended = false;
	int width = 0;

	for (size_t i = 0; i < denials->count; i++) {
		const struct denial *denial = &denials->items[i];
		__free char *object = object_of(denial);

		total += denial->count;
		unlisted += i < rows ? 0 : denial->count;
		pretended |= denial->verdict == CORDON_VERDICT_WOULD_DENY;
		if (i < rows && strlen(object) <= MAX_COLUMN)
			width = MAX(width, (int)strlen(object));
	}
	if (!total)
		return;

	print_line(stderr, "cordon: %" PRIu64 " %s %s denied (profile \"%s\", cell %" PRIu64 ")",
		   total, total == 1 ? "access" : "accesses",
		   pretended  ? "would have been" :
		   total == 1 ? "was" :
				"were",
		   launch->boundary.name, launch->admission.id);
	for (size_t i = 0; i < MIN(rows, denials->count); i++) {
		const struct denial *denial = &denials->items[i];
		__free char *object = object_of(denial), *reason = reason_for(launch, denial);

		print_line(stderr, "  %-8s %-*s   %s", describe_access(denial), width, object,
			   reason);
	}
	if (unlisted)
		print_line(stderr,
			   "  and %" PRIu64
			   " that are not listed; see cordon audit --denied --cell %" PRIu64,
			   unlisted, launch->admission.id);
}

/* One that has no path stands for those that are not listed. */
static void print_notices(const denial_vec *notices)
{
	size_t listed = 0, unlisted = 0;

	vec_for_each(notice, notices)
		*(*notice->object ? &listed : &unlisted) += *notice->object ? 1 : notice->count;
	if (listed + unlisted)
		print_line(stderr, "cordon: %zu %s your review; see cordon review",
			   listed + unlisted,
			   listed + unlisted == 1 ? "change awaits" : "changes await");
	vec_for_each(notice, notices) {
		if (*notice->object)
			print_line(stderr, "  %s: %s", notice->object,
				   describe_cause(notice->cause));
	}
	if (listed && unlisted)
		print_line(stderr, "  and %zu more", unlisted);
}

/* A program that succeeds has copied after EXDEV, done with a stand-in, or looked around as ps
 * does. */
static bool is_routine(const struct denial *denial)
{
	return denial->cause == CORDON_GAINS || denial->cause == CORDON_MASKED ||
	       denial->op == CORDON_OP_TRACE;
}

bool report_denials(const struct launch *launch, const struct denials *denied, unsigned int manner)
{
	__free denial_vec denials = {}, notices = {};

	vec_for_each(denial, &denied->listed) {
		if (manner & REPORT_BRIEFLY && is_routine(denial))
			continue;
		if (denial->op == CORDON_OP_TIGHTEN)
			print_line(stderr, "cordon: %s", denial->why ?: "the cell has tightened");
		else if (!cause_is_notice(denial->cause))
			vec_push(&denials, *denial);
		/* What a cell held has been settled by its end. */
		else if (denial->cause != CORDON_AWAITS_REVIEW || manner & REPORT_CELL_LIVES)
			vec_push(&notices, *denial);
	}
	print_denials(launch, &denials, denied->unlisted,
		      manner & REPORT_BRIEFLY ? BRIEF_ROWS : SIZE_MAX);
	print_notices(&notices);
	return notices.count;
}
