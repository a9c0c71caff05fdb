// SPDX-License-Identifier: GPL-2.0
#include "cli/report.h"

#include <inttypes.h>
#include <sys/param.h>

#include "cli/cli.h"
#include "cli/describe.h"
#include "policy/names.h"

/* A longer object pushes its own reason to the right, and not everyone's. */
#define MAX_COLUMN 48

static char *object_of(const struct denial *denial)
{
	switch (denial->op) {
	case CORDON_OP_SIGNAL:
	case CORDON_OP_TRACE:
	case CORDON_OP_ADJUST:
		return denial->number ? format("process %" PRIu64, denial->number) :
					copy_string("a file's owner");
	case CORDON_OP_CAPABILITY:
		return copy_string(
			denial->number < CAPABILITY_COUNT ? capability_names[denial->number] : "?");
	case CORDON_OP_SOCKET:
		return format("family %" PRIu64, denial->number);
	case CORDON_OP_IOCTL:
		return format("%#" PRIx64 " %s", denial->number, denial->object);
	default:
		if (denial->op < CORDON_RIGHTS &&
		    (*denial->object || denial->cause == CORDON_BY_RULE))
			return describe_key((enum right)denial->op, denial->object);
		return copy_string(*denial->object ? denial->object : "-");
	}
}

static char *reason_for(const struct launch *launch, const struct denial *denial)
{
	if (denial->cause != CORDON_BY_RULE)
		return copy_string(describe_cause(denial->cause));
	if (denial->cell == launch->admission.id)
		return describe_refusal(&launch->boundary, (enum right)denial->op, denial->object);
	return format("denied by %s cell %" PRIu64 " (profile \"%s\")",
		      denial->cell < launch->admission.id ? "the enclosing" : "the inner",
		      denial->cell, denial->profile);
}

void report_denials(const struct launch *launch, struct wire reply)
{
	uint64_t unlisted = wire_number(&reply, UINT64_MAX), total = unlisted;
	__free VEC(struct denial) denials = {};
	int width = 0;

	while (reply.left)
		denial_decode(&reply, vec_extend(&denials, 1));
	vec_for_each(denial, &denials) {
		__free char *object = object_of(denial);

		total += denial->count;
		if (strlen(object) <= MAX_COLUMN)
			width = MAX(width, (int)strlen(object));
	}
	if (!total)
		return;

	print_line(stderr, "cordon: %" PRIu64 " %s denied (profile \"%s\", cell %" PRIu64 ")",
		   total, total == 1 ? "access was" : "accesses were", launch->boundary.name,
		   launch->admission.id);
	vec_for_each(denial, &denials) {
		__free char *object = object_of(denial), *reason = reason_for(launch, denial);

		print_line(stderr, "  %-8s %-*s   %s", describe_op(denial->op), width, object,
			   reason);
	}
	if (unlisted)
		print_line(stderr, "  and %" PRIu64 " that are not listed", unlisted);
}
