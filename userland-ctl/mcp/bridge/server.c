// SPDX-License-Identifier: GPL-2.0
#include "mcp/bridge/server.h"

#include <errno.h>
#include <stddef.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/paths.h"
#include "mcp/bridge/bridged.h"
#include "mcp/bridge/handshake.h"
#include "mcp/bridge/logins.h"

#define START_MS	 60000
#define PULSE_MS	 5000
#define FIRST_PAUSE_MS	 100
#define LONGEST_PAUSE_MS 60000
#define STEADY_MS	 30000 /* after this long, its earlier failures are forgotten */
#define AWAITED_MS	 20000 /* less than clients wait for a server to start */
#define LOG_PERIOD_MS	 60000
#define LOG_BYTES	 (32 << 10) /* in each period */
#define MAX_LOG_LINE	 4096

#define server_of(framer, member) \
	((struct server *)((char *)(framer) - offsetof(struct server, member)))

struct server_vec servers;

void server_send(struct server *server, json_object *message)
{
	const char *line = json_line(message);

	if (server->job &&
	    (!job_write(server->job, line, strlen(line)) || !job_write(server->job, "\n", 1)))
		server_give_up(server, "does not read its input");
	json_object_put(message);
}

json_object *in_modern_dress(json_object *params)
{
	json_object *meta = json_own_member(params, "_meta");

	json_set(meta, META_VERSION, json_from_text(MODERN_VERSION), META_CLIENT,
		 implementation_info());
	if (!json_member(meta, META_CAPABILITIES))
		json_set(meta, META_CAPABILITIES, json_build());
	return params;
}

void server_request(struct server *server, struct outgoing_request *outgoing, const char *method,
		    json_object *params)
{
	static int64_t last;
	__json json_object *id = json_object_new_int64(++last);
	json_object *meta = json_member(params, "_meta");

	if (outgoing) {
		outgoing->server = server;
		outgoing->id = last;
		LIST_INSERT_HEAD(&server->outgoing, outgoing, link);
	}
	/* Those of two clients could be the same. */
	if (json_member(meta, "progressToken"))
		json_set(meta, "progressToken", json_object_get(id));
	server_send(server,
		    rpc_request(id, method, server->modern ? in_modern_dress(params) : params));
}

void outgoing_forget(struct outgoing_request *outgoing)
{
	if (take(outgoing->server))
		LIST_REMOVE(outgoing, link);
}

void outgoing_cancel(struct outgoing_request *outgoing)
{
	struct server *server = outgoing->server;

	outgoing_forget(outgoing);
	if (server)
		server_send(server, rpc_request(NULL, "notifications/cancelled",
						json_build("requestId",
							   json_object_new_int64(outgoing->id))));
}

static void take_answer(struct server *server, const struct message *answer)
{
	struct outgoing_request *outgoing;

	LIST_FOREACH(outgoing, &server->outgoing, link) {
		if (outgoing->id == json_object_get_int64(answer->id)) {
			outgoing_forget(outgoing);
			outgoing->on_answer(outgoing, server, answer->result, answer->error);
			return;
		}
	}
}

static void pass_to_log(struct server *server, struct wire text)
{
	if (now_ms() - server->log_since > LOG_PERIOD_MS) {
		server->log_since = now_ms();
		server->logged = 0;
	}
	if (server->logged > LOG_BYTES)
		return;
	server->logged += MIN(text.left, MAX_LOG_LINE) + strlen(server->entry->name);
	say("%s: %.*s%s", server->entry->name, (int)MIN(text.left, MAX_LOG_LINE), text.next,
	    server->logged > LOG_BYTES ? " (and no more for a while)" :
	    text.failed		       ? "(a long line)" :
					 "");
}

/* Then a call would wait in vain. All that the relay prints is meant as a message. */
static bool may_be_an_answer(const struct server *server, struct wire text, json_object *top)
{
	if (text.failed || server->entry->url)
		return true;
	if (top)
		return json_member(top, "jsonrpc") && json_member(top, "id");
	return text.left && *text.next == '{' &&
	       memmem(text.next, text.left, "\"jsonrpc\"", strlen("\"jsonrpc\""));
}

static void on_message(struct framer *framer, struct wire text)
{
	struct server *server = server_of(framer, messages);
	__cleanup(message_release) struct message message = {};
	const char *why = "it is too large";

	if (server->state == SERVER_STOPPING)
		return;
	if (text.failed || message_parse(text, &message, &why)) {
		/* Many print a banner, or log here by mistake. */
		pass_to_log(server, text);
		if (server->state == SERVER_READY && !LIST_EMPTY(&server->bridged_requests) &&
		    may_be_an_answer(server, text, message.top))
			server_give_up(server, "printed what is no message (%s)", why);
	} else if (!message.method) {
		take_answer(server, &message);
	} else if (message.id) {
		bridged_question(server, &message);
	} else if (!handshake_take_note(server, &message)) {
		bridged_note(server, &message);
	}
}

static void on_log_line(struct framer *framer, struct wire text)
{
	pass_to_log(server_of(framer, log), text);
}

static void on_output(void *context, const char *data, size_t size)
{
	struct server *server = context;

	framer_feed_lines(&server->messages, data, size);
	/* Most likely it is exiting, and then its status says more. */
	if (!size)
		server_take_pulse(server);
}

static void on_errors(void *server, const char *data, size_t size)
{
	framer_feed_lines(&((struct server *)server)->log, data, size);
}

void server_give_up(struct server *server, const char *template, ...)
{
	if (server->state == SERVER_STOPPING || !server->job)
		return;
	server->problem = format_arguments(template);
	server->state = SERVER_STOPPING;
	job_kill(server->job);
}

static void on_silence(int fd, short what, void *server)
{
	server_give_up(server, "does not answer");
}

static void on_pause_over(int fd, short what, void *server)
{
	server_start(server);
}

static void go_down(struct server *server, const char *why, const char *denials)
{
	__free char *lines = copy_string(denials);
	bool died_of_probe = server->probe.server && !server->problem;

	say("the server \"%s\" %s", server->entry->name, why);
	for (char *rest = lines, *line; *(line = strsep(&rest, "\n")) && rest;)
		say("%s: %s", server->entry->name, line);

	server->state = SERVER_DOWN;
	while (!LIST_EMPTY(&server->outgoing))
		outgoing_forget(LIST_FIRST(&server->outgoing));
	server->failures = now_ms() - server->started < STEADY_MS ? server->failures + 1 : 0;
	timer_set(&server->timer,
		  MIN(FIRST_PAUSE_MS << MIN(server->failures, 16), LONGEST_PAUSE_MS), on_pause_over,
		  server);
	/* Some legacy servers take anything before "initialize" for a fatal error. */
	if (died_of_probe && !server->skips_probe) {
		server->skips_probe = true;
		return;
	}
	server->has_settled = true;
	server->awaited_until = 0;
	bridged_requests_fail(server, why, server->has_started);
	exchanges_resume();
}

static void on_end(void *context, int status, const char *denials)
{
	struct server *server = context;
	__free char *why = format("exited with status %d", status);

	framer_feed_lines(&server->log, "\n", 1);
	framer_release(&server->log);
	framer_release(&server->messages);
	job_free(take(server->job));
	go_down(server, server->problem ?: why, denials);
	free(take(server->problem));
}

static void tell_relay_its_server(struct server *server)
{
	json_object *headers = must(json_object_new_array());
	bool is_real;
	__free char *authorization = server_login_field(server, &is_real);

	vec_for_each(header, &server->entry->headers)
		json_object_array_add(headers, json_from_text(*header));
	if (authorization)
		json_object_array_add(headers, json_from_text(authorization));
	server_send(server, rpc_request(NULL, "relay",
					json_build("url", json_from_text(server->entry->url),
						   "headers", headers, "has_real_token",
						   json_object_new_boolean(is_real))));
}

void server_start(struct server *server)
{
	const struct server_entry *entry = server->entry;
	__free string_vec argv = {};
	__free char *error = NULL;

	if (server->state != SERVER_DOWN)
		return;
	vec_push_all(&argv, &entry->argv);
	if (entry->url) {
		vec_push(&argv, FETCH_PROGRAM);
		vec_push(&argv, "relay");
	}
	server->started = now_ms();
	server->has_started = false;
	server->job = job_start(&(struct job_plan){ &server->parent, argv, entry->variables,
						    entry->directory, UNLIMITED, true, server,
						    on_output, on_errors, on_end },
				&(struct client){}, &error);
	if (!server->job) {
		set_error(&error, "cannot start: %s", error);
		go_down(server, error, "");
		return;
	}
	server->state = SERVER_STARTING;
	timer_set(&server->timer, START_MS, on_silence, server);
	if (entry->url)
		tell_relay_its_server(server);
	handshake_begin(server);
}

void server_is_ready(struct server *server)
{
	server->state = SERVER_READY;
	server->has_started = server->has_settled = true;
	event_drop(&server->timer);
	bridged_requests_resume(server);
}

static void on_pulse(struct outgoing_request *outgoing, struct server *server, json_object *result,
		     json_object *error)
{
	event_drop(&server->timer);
}

void server_take_pulse(struct server *server)
{
	if (server->state != SERVER_READY || server->pulse.server)
		return;
	server->pulse.on_answer = on_pulse;
	timer_set(&server->timer, PULSE_MS, on_silence, server);
	server_request(server, &server->pulse, server->modern ? "server/discover" : "ping",
		       json_build());
}

static bool is_unset(const struct server_entry *entry, const char *variable)
{
	return vec_find(start, &entry->unset, text_after(variable, *start));
}

/* Whatever else the profile lets through is for the local tools. */
static void list_plain_variables(const struct server_entry *entry, string_vec *plain)
{
	static const char *const starts[] = { "PATH=", "HOME=", "USER=", "LOGNAME=", "SHELL=",
					      "TERM=", "TZ=",	"LANG=", "LC_" };

	for (char **variable = environ; *variable; variable++) {
		for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
			if (text_after(*variable, starts[i]) && !is_unset(entry, *variable))
				vec_push(plain, *variable);
		}
	}
	vec_push(plain, NULL);
}

/* Calls are judged by the connection's cell, and a rule that nothing enforces must not pass for
 * one. */
static bool restricts_tools(const struct boundary *boundary)
{
	if (vec_find(rule, &boundary->rules, rule->right == RIGHT_TOOLS && rule_restricts(rule)))
		return true;
	return boundary->limits[LIMIT_TOOL_CALLS] != UNLIMITED ||
	       boundary->limits[LIMIT_TOOL_TIMEOUT] != UNLIMITED;
}

static bool spends_freely(const struct boundary *boundary)
{
	if (vec_find(rule, &boundary->rules,
		     rule->right == RIGHT_MODELS && rule->verb == VERB_ALLOW))
		return boundary->limits[LIMIT_SPEND] == UNLIMITED;
	return false;
}

static int open_parent(struct server *server, char **error)
{
	const struct server_entry *entry = server->entry;
	__free char *name = format("%s@%s", entry->name, engine.parent.id);
	struct launch_plan plan = { engine.config.plan.options, name,
				    .kin = entry->profile ? 0 : engine.config.plan.kin };
	__free char *program = entry->url ? NULL : job_locate(entry->argv.items[0]);
	const char *profile = entry->profile;
	bool has_budget = engine.parent.launch.boundary.limits[LIMIT_SPEND] != UNLIMITED;
	__free typeof(plan.options.rules) rules = {};
	__free string_vec plain = {}, credentials = {};
	__free char *credential = server_login_find(server);

	vec_push_all(&rules, &plan.options.rules);
	/* Its cell lies beside the connection's, and would have the whole budget again. */
	if (has_budget)
		vec_push(&rules, { VERB_DENY, "models=*" });
	plan.options.rules = rules;
	if (profile) {
		plan.options.profiles = (string_vec){ &profile, 1, 1 };
		plan.options.rules.count = plan.options.limits.count = 0;
		plan.options.credentials.count = 0;
		plan.options.shuns_workspace = true;
	}
	vec_push_all(&credentials, &plan.options.credentials);
	if (credential) {
		vec_push(&credentials, credential);
		plan.login = &server->login;
	}
	plan.options.credentials = credentials;
	plan.options.command = program;
	plan.variables = entry->variables;
	list_plain_variables(entry, &plain);
	if (parent_cell_open(&server->parent, &plan, (char *const *)plain.items, error))
		return fail(error, EINVAL, "the server \"%s\": %s", entry->name, *error);
	if (profile && restricts_tools(&server->parent.launch.boundary))
		return fail(
			error, EINVAL,
			"the server \"%s\": rules and limits on tools belong in the profile of the connection, not in %s",
			entry->name, profile);
	if (has_budget && spends_freely(&server->parent.launch.boundary))
		return fail(
			error, EINVAL,
			"the server \"%s\" may call models outside the connection's budget; give %s a spend_usd of its own",
			entry->name, profile);
	return 0;
}

int servers_open(char **error)
{
	servers.items = zalloc((engine.server_list.servers.count + 1) * sizeof(*servers.items));
	vec_for_each(entry, &engine.server_list.servers) {
		struct server *server = &servers.items[servers.count++];
		int ret;

		*server = (struct server){ entry, .messages = { MAX_MCP_MESSAGE, on_message },
					   .log = { MAX_LOG_LINE, on_log_line },
					   .awaited_until = now_ms() + AWAITED_MS,
					   .subscriptions = json_build() };
		ret = open_parent(server, error);
		if (ret)
			return ret;
	}
	vec_for_each(server, &servers)
		server_start(server);
	return 0;
}
