// SPDX-License-Identifier: GPL-2.0
#include "audit/denials.h"

#include <inttypes.h>

#include "audit/advice.h"
#include "audit/describe.h"
#include "base/text.h"

int denial_explain(struct client *client, uint64_t cell, enum right right, const char *key,
		   struct explanation *verdict, char **error)
{
	__free char *id = format("%" PRIu64, cell);
	union reply reply;
	int ret = client_call(client,
			      &(struct request){ REQUEST_EXPLAIN, id, .explain = { right, key } },
			      &reply, error);

	if (!ret)
		*verdict = reply.explanation;
	return ret;
}

static char *reason_for(struct client *client, uint64_t cell, const struct denial *denial)
{
	enum right right = op_right(denial->op);
	struct explanation verdict;

	if (denial->why)
		return copy_string(denial->why);
	if (denial->cause == CORDON_UNHOLDABLE)
		return format("%s; write a new file and rename it over this one",
			      describe_cause(denial->cause));
	if (denial->cause != CORDON_BY_RULE ||
	    denial_explain(client, cell, right, denial->object, &verdict, &ignored_error))
		return copy_string(describe_cause(denial->cause));
	if (verdict.outcome == OUTCOME_DENY)
		return advice_text(cell, right, denial->object, &verdict);
	return format("the rules of cell %" PRIu64 " denied it at the time", denial->cell);
}

static bool is_notice(const struct denial *denial)
{
	return cause_is_notice(denial->cause) || denial->op == CORDON_OP_TIGHTEN;
}

static void append_notice(byte_vec *out, const struct denial *notice)
{
	__free char *path = *notice->object ? text_printable(notice->object) :
					      format("%" PRIu64 " more files", notice->count);
	__free char *why = text_printable(notice->why ?: "");

	if (notice->op == CORDON_OP_TIGHTEN) {
		bytes_printf(out, TIGHTENING_NOTICE, why);
		return;
	}
	bytes_printf(
		out,
		"Cordon put the change to %s under review: %s. The user decides, with \"cordon review\".\n",
		path, describe_cause(notice->cause));
}

void denials_append_notices(byte_vec *out, const struct denials *denied)
{
	vec_for_each(denial, &denied->listed) {
		if (is_notice(denial))
			append_notice(out, denial);
	}
}

void denials_append(byte_vec *out, uint64_t cell, const struct denials *denied)
{
	__cleanup(client_release) struct client client = {};

	vec_for_each(denial, &denied->listed) {
		__free char *object = NULL, *reason = NULL, *line = NULL, *printable = NULL;

		if (is_notice(denial)) {
			append_notice(out, denial);
			continue;
		}
		object = describe_object(denial);
		reason = reason_for(&client, cell, denial);
		line = format("%s %s %s: %s",
			      denial->cause == CORDON_MASKED	     ? "masked the" :
			      denial->verdict == CORDON_VERDICT_DENY ? "denied" :
								       "would deny",
			      describe_op(denial->op), object, reason);
		printable = text_printable(line);
		bytes_printf(out, "Cordon %s\n", printable);
	}
	if (denied->unlisted)
		bytes_printf(out,
			     "Cordon denied %" PRIu64
			     " more; see cordon audit --denied --cell %" PRIu64 "\n",
			     denied->unlisted, cell);
}
