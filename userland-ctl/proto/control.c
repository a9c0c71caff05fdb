// SPDX-License-Identifier: GPL-2.0
#include "proto/control.h"

#include <errno.h>

#include "base/text.h"
#include "proto/recording.h"

#define MAX_TIME_LENGTH		    64
#define MAX_OFFSET		    (1ULL << 62)
#define DEFINE_REQUEST(member, ...) static DEFINE_FIELDS(member, struct request, __VA_ARGS__)

static DEFINE_MESSAGE(create_request, FIELD_BLOB(rules, SIZE_MAX),
		      FIELD_BLOB(terms, MAX_TERMS_SIZE), FIELD_BLOB(secrets, SIZE_MAX),
		      FIELD_NUMBER(pid), FIELD_NUMBER(kin), FIELD_NUMBER(program_entries),
		      FIELD_NUMBER(alike_entries));
static DEFINE_MESSAGE(member_rule, FIELD_NUMBER(cell), FIELD_BLOB(rule, SIZE_MAX));

DEFINE_REQUEST(heading, FIELD_UP_TO(kind, REQUEST_COUNT - 1), FIELD_STRING(cell));
DEFINE_REQUEST(create, FIELD_MESSAGE(create, create_request));
DEFINE_REQUEST(with_idle, FIELD_NUMBER(with_idle));
DEFINE_REQUEST(reload, FIELD_NUMBER(reload.is_preview),
	       FIELD_UP_TO(reload.revert_after, MAX_TRIAL_MS));
DEFINE_REQUEST(cursor, FIELD_NUMBER(cursor.file), FIELD_UP_TO(cursor.offset, MAX_OFFSET));
DEFINE_REQUEST(span, FIELD_SHORT_STRING(span.since, MAX_TIME_LENGTH),
	       FIELD_SHORT_STRING(span.until, MAX_TIME_LENGTH));
DEFINE_REQUEST(answer, FIELD_NUMBER(answer.question), FIELD_NUMBER(answer.yes),
	       FIELD_NUMBER(answer.always));
DEFINE_REQUEST(amend, FIELD_BLOB(amend.rule, SIZE_MAX),
	       FIELD_MESSAGES(amend.members, CORDON_MAX_CELLS, member_rule));
DEFINE_REQUEST(refresh, FIELD_SHORT_STRING(refresh.name, MAX_CREDENTIAL_NAME),
	       FIELD_SHORT_STRING(refresh.value, MAX_CREDENTIAL_LENGTH),
	       FIELD_STRING(refresh.failure));
DEFINE_REQUEST(explain, FIELD_UP_TO(explain.right, RIGHT_COUNT - 1),
	       FIELD_SHORT_STRING(explain.key, MAX_PATTERN_LENGTH));
DEFINE_REQUEST(tool, FIELD_STRING(tool.name),
	       FIELD_SHORT_STRING(tool.arguments, MAX_ARGUMENTS_SHOWN));
DEFINE_REQUEST(tools, FIELD_STRINGS(tools, MAX_TOOLS, SIZE_MAX));
DEFINE_REQUEST(review, FIELD_UP_TO(review.user, CORDON_ANY_UID - 1),
	       FIELD_MESSAGE(review.task, review_task));
DEFINE_REQUEST(wrappers, FIELD_STRINGS(wrappers, CORDON_MAX_WRAPPERS, CORDON_MAX_WRAPPER_LENGTH));
DEFINE_REQUEST(recording, FIELD_UP_TO(recording.cell, INT64_MAX), FIELD_NUMBER(recording.born),
	       FIELD_NUMBER(recording.bridge), FIELD_NUMBER(recording.undoes),
	       FIELD_UP_TO(recording.offset, MAX_RECORDING_SIZE),
	       FIELD_NUMBER(recording.followed_roots), FIELD_NUMBER(recording.interval),
	       FIELD_STRING(recording.failure));
DEFINE_REQUEST(container, FIELD_MESSAGE(container.create, create_request),
	       FIELD_SHORT_STRING(container.profile, MAX_CONTAINER_NAME),
	       FIELD_UP_TO(container.user, CORDON_ANY_UID - 1),
	       FIELD_OPTIONAL(container.owner, MAX_CONTAINER_NAME),
	       FIELD_OPTIONAL(container.id, MAX_CONTAINER_NAME),
	       FIELD_OPTIONAL(container.name, MAX_CONTAINER_NAME),
	       FIELD_OPTIONAL(container.image, MAX_CONTAINER_NAME),
	       FIELD_OPTIONAL(container.pod, MAX_CONTAINER_NAME),
	       FIELD_OPTIONAL(container.namespace, MAX_CONTAINER_NAME));
DEFINE_REQUEST(profiles, FIELD_STRINGS(profiles, MAX_CONTAINER_PROFILES, MAX_CONTAINER_NAME));
DEFINE_REQUEST(refused, FIELD_SHORT_STRING(refused, MAX_REFUSAL_LENGTH));
DEFINE_REQUEST(addresses,
	       FIELD_STRINGS(addresses.endpoints, MAX_CONTAINER_ADDRESSES, MAX_NAME_LENGTH),
	       FIELD_SHORT_STRING(addresses.names, MAX_TERMS_SIZE));
DEFINE_REQUEST(pid, FIELD_NUMBER(pid));

static const struct message_field *no_fields(void)
{
	static const struct message_field end;

	return &end;
}

static const struct {
	message_fields_fn *request;
	message_fields_fn *reply;
} kinds[REQUEST_COUNT] = {
	[REQUEST_STATUS] = { no_fields, status_reply_fields },
	[REQUEST_CREATE] = { create_fields, admission_reply_fields },
	[REQUEST_JOIN] = { no_fields, description_reply_fields },
	[REQUEST_SETTLE] = { no_fields, no_fields },
	[REQUEST_FINISH] = { no_fields, denials_reply_fields },
	[REQUEST_ATTACH] = { create_fields, admission_reply_fields },
	[REQUEST_LIST] = { with_idle_fields, cells_reply_fields },
	[REQUEST_KILL] = { no_fields, no_fields },
	[REQUEST_DESCRIBE] = { no_fields, description_reply_fields },
	[REQUEST_RELOAD] = { reload_fields, survey_reply_fields },
	[REQUEST_CONFIRM] = { no_fields, no_fields },
	[REQUEST_BINDINGS] = { no_fields, survey_reply_fields },
	[REQUEST_RELEASE] = { no_fields, no_fields },
	[REQUEST_FREEZE] = { no_fields, no_fields },
	[REQUEST_THAW] = { no_fields, no_fields },
	[REQUEST_RENEW] = { no_fields, no_fields },
	[REQUEST_REFRESH] = { refresh_fields, no_fields },
	[REQUEST_TRAIL] = { cursor_fields, trail_reply_fields },
	[REQUEST_SPAN] = { span_fields, span_reply_fields },
	[REQUEST_QUESTIONS] = { no_fields, questions_reply_fields },
	[REQUEST_ANSWER] = { answer_fields, amended_reply_fields },
	[REQUEST_AMEND] = { amend_fields, amended_reply_fields },
	[REQUEST_EXPLAIN] = { explain_fields, explanation_reply_fields },
	[REQUEST_TOOL] = { tool_fields, permit_reply_fields },
	[REQUEST_OFFERS] = { tools_fields, offered_reply_fields },
	[REQUEST_WATCH] = { no_fields, no_fields },
	[REQUEST_DENIALS] = { no_fields, denials_reply_fields },
	[REQUEST_UNREAD] = { no_fields, denials_reply_fields },
	[REQUEST_AWAIT] = { no_fields, no_fields },
	[REQUEST_HELPERS] = { no_fields, helpers_reply_fields },
	[REQUEST_REVIEW] = { review_fields, results_reply_fields },
	[REQUEST_TRANSITION] = { wrappers_fields, no_fields },
	[REQUEST_START_RECORDING] = { recording_fields, recording_reply_fields },
	[REQUEST_MARK_RECORDING] = { recording_fields, no_fields },
	[REQUEST_READ_RECORDING] = { recording_fields, chunk_reply_fields },
	[REQUEST_FORGET_RECORDING] = { recording_fields, no_fields },
	[REQUEST_FOLLOW_RECORDING] = { recording_fields, cell_waits_reply_fields },
	[REQUEST_AWAIT_CHECKPOINT] = { recording_fields, cell_waits_reply_fields },
	[REQUEST_CHECKPOINT] = { recording_fields, no_fields },
	[REQUEST_BROKER_TERMS] = { no_fields, broker_reply_fields },
	[REQUEST_IMAGE] = { tool_fields, permit_reply_fields },
	[REQUEST_NOTE_REFUSAL] = { refused_fields, no_fields },
	[REQUEST_SET_ADDRESSES] = { addresses_fields, no_fields },
	[REQUEST_FIND_OWNER] = { no_fields, no_fields },
	[REQUEST_CREATE_CONTAINER] = { container_fields, admission_reply_fields },
	[REQUEST_SET_PROFILE] = { container_fields, admission_reply_fields },
	[REQUEST_KEEP_PROFILES] = { profiles_fields, no_fields },
	[REQUEST_BIND_CONTAINER] = { pid_fields, no_fields },
	[REQUEST_END_CONTAINER] = { no_fields, no_fields },
};

void request_encode(const struct request *request, byte_vec *out)
{
	wire_put_number(out, PROTOCOL_VERSION);
	message_encode(heading_fields, request, out);
	message_encode(kinds[request->kind].request, request, out);
}

int request_decode(struct wire in, struct request *request, struct arena *lists, char **error)
{
	if (wire_number(&in, UINT64_MAX) != PROTOCOL_VERSION)
		return fail(error, EPROTO,
			    "cordon and cordond are of different versions; restart cordond");

	memset(request, 0, sizeof(*request));
	message_decode(heading_fields, &in, request, lists);
	message_decode(kinds[request->kind].request, &in, request, lists);
	return wire_finished(&in) ? 0 : fail(error, EPROTO, "the request is malformed");
}

void reply_encode(enum request_kind kind, const union reply *reply, byte_vec *out)
{
	message_encode(kinds[kind].reply, reply, out);
}

bool reply_decode(enum request_kind kind, struct wire in, union reply *reply, struct arena *lists)
{
	message_decode(kinds[kind].reply, &in, reply, lists);
	return wire_finished(&in);
}

size_t name_length(const char *reference)
{
	size_t length = strlen(reference);

	return length > 2 && !strcmp(reference + length - 2, ":*") ? length - 2 : length;
}

bool name_covers(const char *reference, const char *name)
{
	size_t length = name_length(reference);

	return length && !strncmp(reference, name, length) &&
	       (!name[length] || name[length] == ':');
}
