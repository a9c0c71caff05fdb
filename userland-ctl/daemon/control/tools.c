// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/tools.h"

#include <errno.h>
#include <sys/param.h>

#include "audit/describe.h"
#include "daemon/cell/team.h"
#include "daemon/control/entries.h"
#include "daemon/control/judgement.h"
#include "policy/rules/image.h"
#include "policy/rules/named_rights.h"

struct tool_call {
	struct judgement judgement;
	struct connection *connection;
	char *cell; /* as the request has it */
};

static enum cordon_cause check_limit(struct judgement *judgement, struct cell *cell)
{
	bool team_has_more = team_tool_calls_left(cell);

	if (judgement->right != RIGHT_TOOLS ||
	    (team_has_more &&
	     cell_in_kernel(cell)->tool_calls < cell->terms.limits[LIMIT_TOOL_CALLS]))
		return CORDON_ALLOWED;
	judgement_refuse(judgement, cell, CORDON_TOOL_LIMIT);
	if (!team_has_more)
		set_error(&judgement->why, "the limit on tool calls that %s shares is reached",
			  cell->binding);
	return CORDON_TOOL_LIMIT;
}

static void permit(const struct judgement *judgement, struct connection *connection)
{
	struct permit permit = { UNLIMITED };
	__free char *tightening = NULL;

	for (size_t i = 0; judgement->right == RIGHT_TOOLS && i < judgement->confines.count; i++) {
		struct cell *cell = judgement->confines.cells[i];

		permit.timeout = MIN(permit.timeout, cell->terms.limits[LIMIT_TOOL_TIMEOUT]);
		cell_in_kernel(cell)->tool_calls++;
	}
	if (judgement->right == RIGHT_TOOLS)
		permit.tightening = tightening =
			triggers_fire(&judgement->confines, judgement->innermost, judgement->event,
				      CORDON_OP_TOOL, judgement->key);
	permit.calls = cell_in_kernel(judgement->innermost)->tool_calls;
	connection->call = judgement->event.number;
	connection_reply(connection, &(union reply){ .permit = permit });
}

/* Returns 0 once it is permitted, and EINPROGRESS while a person is asked. */
static int judge(struct tool_call *tool, const struct caller *caller, enum cordon_cause cause,
		 char **error)
{
	struct judgement *judgement = &tool->judgement;

	judgement->confines = caller->confines;
	judgement->innermost = caller_cell(caller);
	judgement->event.label =
		(struct cordon_label){ .taken = now_ns(),
				       .process = tool->connection->label.process };
	for (size_t i = 0; i < caller->confines.count; i++)
		judgement->event.label.cells[i] = caller->confines.cells[i]->slot;

	if (cause)
		judgement_refuse(judgement, cell_by_id(judgement->asking), cause);
	for (size_t i = 0; !cause && i < caller->confines.count; i++)
		cause = judgement_screen(judgement, caller->confines.cells[i]) ?:
				check_limit(judgement, caller->confines.cells[i]);
	cause = cause ?: judgement_conclude(judgement, CORDON_ALLOWED);
	if (cause == CORDON_ASKED)
		return -EINPROGRESS;
	if (cause) {
		__free char *object = describe_key(judgement->right, judgement->key);

		return fail(error, cause == CORDON_TOOL_LIMIT ? EDQUOT : EACCES,
			    "Cordon denied %s %s: %s", describe_op(judgement->event.op), object,
			    judgement->why);
	}
	permit(judgement, tool->connection);
	return 0;
}

static int find_judges(struct caller *caller, const char *cell, char **error)
{
	int ret = *cell ? caller_step_into(caller, cell, error) : 0;

	return ret || caller->confines.count ? ret :
					       fail(error, ENOTCONN, "the caller is in no cell");
}

static void tool_call_free(struct tool_call *tool)
{
	tool->connection->tool_call = NULL;
	judgement_release(&tool->judgement);
	free((char *)tool->judgement.asker.detail);
	free(tool->cell);
	free(tool);
}

/* Anything may have changed during a question, so each pass starts from the connection. */
static void proceed(struct asker *asker, enum cordon_cause answer, bool yes)
{
	struct tool_call *tool = (struct tool_call *)asker;
	__free char *error = NULL;
	struct caller caller;
	int ret = caller_identify(tool->connection, &caller, &error);

	ret = ret ?: find_judges(&caller, tool->cell, &error);
	if (yes)
		vec_push(&tool->judgement.approved, tool->judgement.asking);
	ret = ret ?: judge(tool, &caller, answer, &error);
	if (ret == -EINPROGRESS)
		return;
	if (ret)
		connection_fail(tool->connection, ret, error);
	tool_call_free(tool);
}

static int tool_key(const char *name, char **key, char **error)
{
	if (!*name || strlen(name) > MAX_NAME_LENGTH)
		return fail(error, EINVAL, "a tool's name has from 1 to %d bytes", MAX_NAME_LENGTH);
	return named_right_key(RIGHT_TOOLS, name, key, error);
}

int handle_tool(struct call *call)
{
	enum cordon_op op = call->request->kind == REQUEST_IMAGE ? CORDON_OP_IMAGE : CORDON_OP_TOOL;
	__free char *key = NULL;
	int ret = (op == CORDON_OP_IMAGE ? image_key : tool_key)(call->request->tool.name, &key,
								 &call->error);
	struct tool_call *tool;

	if (ret)
		return ret;
	tool = call->connection->tool_call = zalloc(sizeof(*tool));
	*tool = (struct tool_call){ { { copy_string(call->request->tool.arguments), proceed },
				      op_right(op),
				      cell_outcome,
				      take(key) },
				    call->connection,
				    copy_string(call->request->cell) };
	tool->judgement.event = (struct cordon_event){ .number = ++kernel.state->last_serial,
						       .pid = call->connection->peer.pid,
						       .uid = call->connection->peer.uid,
						       .op = op };
	proceed(&tool->judgement.asker, CORDON_ALLOWED, false);
	return ANSWERED;
}

void tools_abandon(struct connection *connection)
{
	if (connection->tool_call)
		tool_call_free(connection->tool_call);
}

int handle_offers(struct call *call)
{
	const string_vec *names = &call->request->tools;
	int ret = find_judges(&call->caller, call->request->cell, &call->error);
	__free bool_vec answers = {};

	for (size_t place = 0; !ret && place < names->count; place++) {
		__free char *key = NULL;
		bool offered = true;

		ret = tool_key(names->items[place], &key, &call->error);
		for (size_t i = 0; !ret && i < call->caller.confines.count; i++) {
			const struct cell *cell = call->caller.confines.cells[i];

			offered &= cell_outcome(cell, key) != OUTCOME_DENY ||
				   cell_only_pretends(cell, OUTCOME_DENY);
		}
		vec_push(&answers, offered);
	}
	return ret ?: call_answer(call, &(union reply){ .offered = answers });
}
