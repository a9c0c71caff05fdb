// SPDX-License-Identifier: GPL-2.0
#include "cli/report.h"

#include <inttypes.h>
#include <sys/param.h>

#include "audit/describe.h"
#include "cli/cli.h"

/* A longer object pushes its own reason to the right, and not everyone's. */
#define MAX_COLUMN 48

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
	if (denial->cause == CORDON_ASKED && denial->verdict == CORDON_VERDICT_WOULD_DENY)
		return copy_string("a person would be asked");
	if (denial->cause == CORDON_LOCAL) {
		__free char *argument = describe_argument(RIGHT_CONNECT, denial->object);

		return format("%s; add --allow %s", describe_cause(denial->cause), argument);
	}
	if (denial->cause != CORDON_BY_RULE)
		return copy_string(describe_cause(denial->cause));
	if (denial->op == CORDON_OP_CONNECT && is_gateway(denial->object))
		return copy_string("this is the model gateway; add --allow models=PROVIDER/MODEL");
	if (denial->amended)
		return copy_string("denied by \"cordon revoke\", or by an answer for good");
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
	bool pretended = false;
	int width = 0;

	while (reply.left)
		denial_decode(&reply, vec_extend(&denials, 1));
	vec_for_each(denial, &denials) {
		__free char *object = object_of(denial);

		total += denial->count;
		pretended |= denial->verdict == CORDON_VERDICT_WOULD_DENY;
		if (strlen(object) <= MAX_COLUMN)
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
	vec_for_each(denial, &denials) {
		__free char *object = object_of(denial), *reason = reason_for(launch, denial);

		print_line(stderr, "  %-8s %-*s   %s", describe_op(denial->op), width, object,
			   reason);
	}
	if (unlisted)
		print_line(stderr,
			   "  and %" PRIu64
			   " that are not listed; see cordon audit --denied --cell %" PRIu64,
			   unlisted, launch->admission.id);
}
