// SPDX-License-Identifier: GPL-2.0
#include "mcp/server/calls.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "audit/denials.h"
#include "mcp/bridge/bridged.h"
#include "mcp/parse/arguments.h"
#include "mcp/server/local.h"

/* It copies what it needs of the offer, since a person may take a while. */
struct applicant {
	struct exchange *exchange;
	const struct local_tool *local;
	struct server *server;
	json_object *name;
	struct client client;
	struct event *reply;
};

static uint64_t earlier_calls, own_calls;

int calls_recall(uint64_t *count, char **error)
{
	if (pread(MCP_SPENDING_FD, &earlier_calls, sizeof(earlier_calls), 0) < 0)
		return fail(error, errno, "cannot read the count of calls: %m");
	*count = earlier_calls;
	return 0;
}

static int note_spending(const struct permit *permit, char **error)
{
	uint64_t total = earlier_calls + (own_calls = MAX(own_calls, permit->calls));

	if (engine.config.user &&
	    pwrite(MCP_SPENDING_FD, &total, sizeof(total), 0) != sizeof(total))
		return fail(error, EIO, "cannot store the count of calls: %m");
	return 0;
}

static void applicant_free(void *work)
{
	struct applicant *applicant = work;

	event_drop(&applicant->reply);
	client_release(&applicant->client);
	json_object_put(applicant->name);
	free(applicant);
}

static int receive_permit(struct client *client, struct permit *permit, char **error)
{
	union reply reply;
	int ret = client_receive(client, &reply, error);

	if (ret)
		return ret;
	*permit = reply.permit;
	if (permit->timeout == UNLIMITED)
		permit->timeout = DEFAULT_TIMEOUT_MS;
	ret = note_spending(permit, error);
	return ret || permit->timeout ? ret : fail(error, ETIME, "the limit tool_timeout is 0");
}

static void on_reply(int fd, short what, void *context)
{
	struct applicant *applicant = context;
	struct exchange *exchange = applicant->exchange;
	__free char *error = NULL;
	struct permit permit = {};

	if (reply_is_pending(what, &error))
		return;
	event_drop(&applicant->reply);
	if (!error && !receive_permit(&applicant->client, &permit, &error) && permit.tightening)
		exchange->notice = format(TIGHTENING_NOTICE, permit.tightening);
	if (error)
		exchange_reply_text(exchange, error, true);
	else if (applicant->local)
		local_call(exchange, applicant->local, &applicant->client, permit.timeout);
	else
		bridged_start(exchange, applicant->server,
			      json_set(json_copy(exchange->request.params), "name",
				       take(applicant->name)),
			      &applicant->client, permit.timeout);
	applicant_free(applicant);
}

/* A person is told if there is more than they see. */
static void show_arguments(char shown[static MAX_ARGUMENTS_SHOWN + 1], json_object *arguments)
{
	static const char mark[] = "... (there is more)";
	const char *text = arguments ? json_line(arguments) : "";

	if (!memccpy(shown, text, '\0', MAX_ARGUMENTS_SHOWN + 1))
		memcpy(shown + MAX_ARGUMENTS_SHOWN + 1 - sizeof(mark), mark, sizeof(mark));
}

void call_start(struct exchange *exchange, const struct offer *offer)
{
	json_object *arguments = json_member(exchange->request.params, "arguments");
	struct applicant *applicant;
	char shown[MAX_ARGUMENTS_SHOWN + 1];
	__free char *error = NULL;
	struct client client = {};
	const char *name;

	if (arguments && !json_is_object(arguments)) {
		exchange_reject(exchange, RPC_INVALID_PARAMS, "\"arguments\" must be an object");
		return;
	}
	name = catalog_name_to_judge(offer, &error);
	show_arguments(shown, arguments);
	if (!name ||
	    (offer->local &&
	     arguments_check(json_member(offer->item, "inputSchema"), arguments, &error)) ||
	    client_send(
		    &client,
		    &(struct request){ REQUEST_TOOL, engine.parent.id, .tool = { name, shown } },
		    &error)) {
		exchange_reply_text(exchange, error, true);
		return;
	}
	applicant = zalloc(sizeof(*applicant));
	*applicant = (struct applicant){ exchange, offer->local, offer->server,
					 offer->name ? json_from_text(offer->name) : NULL, client };
	applicant->reply = reply_watch(&client, on_reply, applicant);
	exchange->work = applicant;
	exchange->on_cancel = applicant_free;
}
