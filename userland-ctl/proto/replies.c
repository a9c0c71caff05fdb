// SPDX-License-Identifier: GPL-2.0
#include "proto/replies.h"

#define ANY_COUNT		  UINT32_MAX
#define DEFINE_REPLY(member, ...) DEFINE_FIELDS(member##_reply, union reply, __VA_ARGS__)

static DEFINE_MESSAGE(status, FIELD_NUMBER(cell), FIELD_STRING(workspace), FIELD_STRING(problem),
		      FIELD_STRING(trail_problem), FIELD_STRING(sync_problem), FIELD_NUMBER(drifts),
		      FIELD_NUMBER(confined), FIELD_STRING(why_no_module),
		      FIELD_NUMBER(compilations), FIELD_NUMBER(pool_words_used),
		      FIELD_NUMBER(slots_used));
DEFINE_REPLY(status, FIELD_MESSAGE(status, status));

static DEFINE_MESSAGE(admission, FIELD_UP_TO(id, INT64_MAX), FIELD_UP_TO(slot, CORDON_SLOT_MASK),
		      FIELD_NUMBER(ticket), FIELD_NUMBER(time_left), FIELD_NUMBER(user),
		      FIELD_STRING(tmp), FIELD_NUMBER(is_bound), FIELD_NUMBER(needs_settling),
		      FIELD_ARRAY(MESSAGE_NUMBER, clouds, CLOUDS - 1),
		      FIELD_ARRAY(MESSAGE_STRING, providers, SIZE_MAX));
DEFINE_REPLY(admission, FIELD_MESSAGE(admission, admission));
DEFINE_REPLY(description, FIELD_MESSAGE(description.admission, admission),
	     FIELD_BLOB(description.rules, SIZE_MAX), FIELD_BLOB(description.terms, SIZE_MAX));

static DEFINE_MESSAGE(summary, FIELD_UP_TO(id, INT64_MAX), FIELD_UP_TO(parent, INT64_MAX),
		      FIELD_NUMBER(owner), FIELD_STRING(name), FIELD_STRING(profile),
		      FIELD_STRING(workspace), FIELD_NUMBER(is_bound), FIELD_NUMBER(dry_run),
		      FIELD_NUMBER(is_frozen), FIELD_NUMBER(is_retired), FIELD_NUMBER(is_released),
		      FIELD_NUMBER(is_tightened), FIELD_UP_TO(age, INT64_MAX),
		      FIELD_UP_TO(processes, UINT32_MAX), FIELD_UP_TO(spent, MAX_LIMIT),
		      FIELD_ARRAY(MESSAGE_LIMIT, limits, MAX_LIMIT), FIELD_STRING(cgroup),
		      FIELD_STRING(binding), FIELD_NUMBER(is_endpoint), FIELD_NUMBER(user),
		      FIELD_UP_TO(team_spent, MAX_LIMIT), FIELD_MESSAGE(team_left, shared_limits));
DEFINE_REPLY(cells, FIELD_MESSAGES(cells, CORDON_MAX_CELLS, summary));

static DEFINE_MESSAGE(denial, FIELD_UP_TO(op, CORDON_OPS - 1),
		      FIELD_UP_TO(cause, CORDON_CAUSES - 1),
		      FIELD_UP_TO(verdict, CORDON_VERDICTS - 1), FIELD_NUMBER(cell),
		      FIELD_STRING(profile), FIELD_NUMBER(number), FIELD_STRING(object),
		      FIELD_NUMBER(count), FIELD_NUMBER(amended), FIELD_STRING(via),
		      FIELD_OPTIONAL(why, SIZE_MAX));
DEFINE_REPLY(denials, FIELD_MESSAGES(denials.listed, ANY_COUNT, denial),
	     FIELD_NUMBER(denials.unlisted));

DEFINE_MESSAGE(question, FIELD_UP_TO(id, INT64_MAX), FIELD_UP_TO(cell, INT64_MAX),
	       FIELD_STRING(name), FIELD_STRING(profile), FIELD_NUMBER(pid), FIELD_NUMBER(uid),
	       FIELD_STRING(exe), FIELD_UP_TO(right, RIGHT_COUNT - 1), FIELD_STRING(key),
	       FIELD_STRING(why), FIELD_UP_TO(time_left, INT64_MAX), FIELD_NUMBER(waiting));
DEFINE_REPLY(questions, FIELD_MESSAGES(questions, ANY_COUNT, question));

static DEFINE_MESSAGE(explanation, FIELD_UP_TO(outcome, OUTCOMES - 1), FIELD_UP_TO(cell, INT64_MAX),
		      FIELD_STRING(rule), FIELD_STRING(pattern), FIELD_STRING(why),
		      FIELD_NUMBER(liftable));
DEFINE_REPLY(explanation, FIELD_MESSAGE(explanation, explanation));

static DEFINE_MESSAGE(binding_summary, FIELD_STRING(name), FIELD_STRING(hash),
		      FIELD_NUMBER(processes), FIELD_NUMBER(dry_run), FIELD_NUMBER(is_removed),
		      FIELD_NUMBER(is_frozen));
static DEFINE_MESSAGE(binding_finding, FIELD_UP_TO(kind, FINDING_KINDS - 1), FIELD_STRING(binding),
		      FIELD_STRING(text));
static DEFINE_MESSAGE(stray, FIELD_STRING(binding), FIELD_NUMBER(pid), FIELD_NUMBER(uid),
		      FIELD_STRING(name));
DEFINE_REPLY(survey, FIELD_MESSAGES(survey.bindings, ANY_COUNT, binding_summary),
	     FIELD_MESSAGES(survey.findings, ANY_COUNT, binding_finding),
	     FIELD_MESSAGES(survey.strays, ANY_COUNT, stray), FIELD_STRING(survey.problem),
	     FIELD_NUMBER(survey.revert_in));

static DEFINE_MESSAGE(helper, FIELD_STRING(name), FIELD_NUMBER(answers));
DEFINE_REPLY(helpers, FIELD_MESSAGES(helpers, ANY_COUNT, helper));

static DEFINE_MESSAGE(cursor, FIELD_NUMBER(file), FIELD_NUMBER(offset));
DEFINE_REPLY(span, FIELD_MESSAGE(span.start, cursor), FIELD_MESSAGE(span.end, cursor));
DEFINE_REPLY(trail, FIELD_UP_TO(trail.progress, READ_SKIPPED), FIELD_MESSAGE(trail.cursor, cursor),
	     FIELD_STRING(trail.problem), FIELD_BLOB(trail.lines, SIZE_MAX));

DEFINE_REPLY(permit, FIELD_NUMBER(permit.timeout), FIELD_NUMBER(permit.calls),
	     FIELD_OPTIONAL(permit.tightening, SIZE_MAX));
DEFINE_REPLY(results, FIELD_MESSAGES(results, ANY_COUNT, review_result));
DEFINE_REPLY(offered, FIELD_LIST(MESSAGE_NUMBER, offered, ANY_COUNT, .max = true));
DEFINE_REPLY(amended, FIELD_NUMBER(amended.undid),
	     FIELD_LIST(MESSAGE_NUMBER, amended.cells, CORDON_MAX_CELLS, .max = INT64_MAX));
DEFINE_REPLY(recording, FIELD_NUMBER(recording.born), FIELD_NUMBER(recording.has_volumes));
DEFINE_REPLY(chunk, FIELD_NUMBER(chunk.goes_on), FIELD_BLOB(chunk.bytes, SIZE_MAX));
DEFINE_REPLY(cell_waits, FIELD_NUMBER(cell_waits));
DEFINE_REPLY(broker, FIELD_NUMBER(broker.cell), FIELD_STRING(broker.owner),
	     FIELD_STRING(broker.runtime), FIELD_NUMBER(broker.user), FIELD_NUMBER(broker.group),
	     FIELD_NUMBER(broker.is_inspected));
