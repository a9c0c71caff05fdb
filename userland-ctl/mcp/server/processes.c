// SPDX-License-Identifier: GPL-2.0
#include "mcp/server/processes.h"

#include <errno.h>
#include <inttypes.h>
#include <nettle/base64.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "audit/describe.h"
#include "base/paths.h"
#include "libcordon/command.h"
#include "mcp/core/job.h"

#define OVERTIME_MS 1000 /* before the cell's own limit ends what the engine has not */
#define OUT_OF_TIME "the cell has run out of time"

struct process {
	LIST_ENTRY(process) link;
	struct exchange *exchange;
	struct exchange *write; /* answered when its data have been taken; or NULL */
	struct job *job;
	struct event *deadline;
	uint64_t timeout;
	uint64_t max_output;
	uint64_t size; /* of the output so far */
	bool is_paced;
	bool timed_out;
};

static LIST_HEAD(, process) processes;
static bool is_closing;

static json_object *failure_of(const char *fault, const char *why)
{
	return json_set(rpc_error(RPC_INTERNAL_ERROR, why), "data", json_from_text(fault));
}

/* For why a cell could not be made. */
static json_object *failure_to_start(const char *why)
{
	__cleanup(client_release) struct client client = {};
	struct status status;

	return failure_of(client_status(&client, &status, &ignored_error) ? "daemon" : "other",
			  why);
}

static void on_input_taken(void *context, bool is_whole)
{
	struct process *process = context;

	if (process->write)
		exchange_reply(take(process->write),
			       json_build("taken", json_object_new_boolean(is_whole)));
}

static void process_free(void *work)
{
	struct process *process = work;

	on_input_taken(process, false);
	if (process->job)
		job_free(process->job);
	event_drop(&process->deadline);
	LIST_REMOVE(process, link);
	free(process);
	if (is_closing && LIST_EMPTY(&processes))
		event_base_loopbreak(engine.events);
}

static json_object *in_base64(const char *data, size_t size)
{
	size_t length = BASE64_ENCODE_RAW_LENGTH(size);
	__free char *digits = must(malloc(length + 1));

	base64_encode_raw(digits, size, (const uint8_t *)data);
	return json_object_new_string_len(digits, (int)length);
}

static void pass_output(struct process *process, int stream, const char *data, size_t size)
{
	size_t kept = MIN(size, process->max_output - MIN(process->max_output, process->size));

	process->size += size;
	if (kept < size)
		job_kill(process->job);
	if (!kept)
		return;
	exchange_notify(process->exchange, PROCESSES_PREFIX "output",
			json_build("process", json_object_get(process->exchange->request.id),
				   "stream", json_object_new_int(stream), "data",
				   in_base64(data, kept)));
	if (process->is_paced)
		job_pause(process->job, stream, true);
}

static void on_output(void *context, const char *data, size_t size)
{
	pass_output(context, STDOUT_FILENO, data, size);
}

static void on_errors(void *context, const char *data, size_t size)
{
	pass_output(context, STDERR_FILENO, data, size);
}

static json_object *list_denials(const struct denials *denials)
{
	json_object *list = must(json_object_new_array());

	vec_for_each(denial, &denials->listed) {
		__free char *object = describe_object(denial);

		if (!cause_is_notice(denial->cause))
			json_object_array_add(
				list, json_build("op", json_from_text(describe_access(denial)),
						 "object", json_from_text(object), "count",
						 json_object_new_uint64(denial->count)));
	}
	return list;
}

static void on_end(void *context, int status, const char *denials)
{
	struct process *process = context;
	bool truncated = process->size > process->max_output;
	__free byte_vec notes = {};

	if (!process->timed_out && status == 128 + SIGKILL && engine_is_out_of_time()) {
		exchange_fail(process->exchange, failure_of("closed", OUT_OF_TIME));
		process_free(process);
		return;
	}
	if (process->timed_out) {
		__free char *limit = limit_text(LIMIT_TOOL_TIMEOUT, process->timeout);

		bytes_printf(&notes, "[ended at the time limit of %s]\n", limit);
	}
	if (truncated)
		bytes_printf(&notes, "[ended, and cut, after %" PRIu64 " bytes of output]\n",
			     process->max_output);
	if (is_closing)
		bytes_append_string(&notes, "[the cell was closed]\n");
	bytes_append_string(&notes, denials);
	exchange_reply(process->exchange,
		       json_build("exit_code",
				  json_object_new_int(process->timed_out ? EXIT_TIMEOUT : status),
				  "timed_out", json_object_new_boolean(process->timed_out),
				  "truncated", json_object_new_boolean(truncated), "denials",
				  list_denials(job_denials(process->job)), "notes",
				  json_from_text(notes.items ?: "")));
	process_free(process);
}

static void on_deadline(int fd, short what, void *context)
{
	struct process *process = context;

	process->timed_out = job_is_running(process->job);
	job_kill(process->job);
}

static int read_words(json_object *params, const char *key, string_vec *words, char **error)
{
	json_for_each(word, json_member(params, key)) {
		if (!json_string(word))
			return fail(error, EINVAL, "each item of %s must be a string with no NUL",
				    key);
		vec_push(words, json_string(word));
	}
	return 0;
}

static int read_argv(json_object *params, string_vec *argv, char **error)
{
	json_object *source = json_member(params, "read"),
		    *file = source ?: json_member(params, "write");

	if (!file)
		return read_words(params, "argv", argv, error) ?:
			       argv->count		       ? 0 :
					     fail(error, EINVAL, "the command is empty");
	if (!json_string(file))
		return fail(error, EINVAL, "the path must be a string with no NUL");
	vec_push(argv, FILES_PROGRAM);
	vec_push(argv, source ? "copy" : "write");
	vec_push(argv, "--");
	vec_push(argv, json_string(file));
	return 0;
}

/* Lowers *@limit to the member, if there is one. */
static int read_limit(json_object *params, const char *key, uint64_t *limit, char **error)
{
	json_object *value = json_member(params, key);

	if (!value)
		return 0;
	if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) <= 0)
		return fail(error, EINVAL, "%s must be a whole number above 0", key);
	*limit = MIN(*limit, MIN(json_object_get_uint64(value), MAX_LIMIT - OVERTIME_MS));
	return 0;
}

static int read_plan(struct process *process, json_object *params, struct job_plan *plan,
		     char **error)
{
	int ret = read_argv(params, &plan->argv, error)				     ?:
			  read_words(params, "env", &plan->variables, error)	     ?:
			  read_limit(params, "timeout_ms", &process->timeout, error) ?:
			  read_limit(params, "max_output", &process->max_output, error);

	if (ret)
		return ret;
	plan->directory = json_member_string(params, "cwd");
	if (!plan->directory && json_member(params, "cwd"))
		return fail(error, EINVAL, "cwd must be a string with no NUL");
	vec_for_each(variable, &plan->variables) {
		if (**variable == '=' || !strchr(*variable, '='))
			return fail(error, EINVAL, "a variable needs a name and a value");
	}
	if (process->timeout != UNLIMITED)
		plan->timeout = MIN(process->timeout + OVERTIME_MS, MAX_LIMIT);
	process->is_paced = json_object_get_boolean(json_member(params, "paced"));
	return 0;
}

static void spawn(struct exchange *exchange, struct process *none)
{
	json_object *params = exchange->request.params;
	struct process *process = zalloc(sizeof(*process));
	struct job_plan plan = { &engine.parent,
				 .timeout = UNLIMITED,
				 .shares_tmp = !engine.config.fresh_tmp,
				 .context = process,
				 .on_output = on_output,
				 .on_errors = on_errors,
				 .on_end = on_end,
				 .on_input_taken = on_input_taken,
				 .finds_program = true };
	__free char *error = NULL;
	bool is_valid;

	*process =
		(struct process){ .exchange = exchange,
				  .timeout =
					  engine.parent.launch.boundary.limits[LIMIT_TOOL_TIMEOUT],
				  .max_output = UINT64_MAX };
	LIST_INSERT_HEAD(&processes, process, link);
	is_valid = !read_plan(process, params, &plan, &error);
	if (is_valid)
		process->job = job_start(&plan, &(struct client){}, &error);
	free(plan.argv.items);
	free(plan.variables.items);
	if (!process->job) {
		if (!is_valid)
			exchange_reject(exchange, RPC_INVALID_PARAMS, "%s", error);
		else if (engine_is_out_of_time())
			exchange_fail(exchange, failure_of("closed", OUT_OF_TIME));
		else
			exchange_fail(exchange, failure_to_start(error));
		process_free(process);
		return;
	}
	exchange->work = process;
	exchange->on_cancel = process_free;
	if (!json_object_get_boolean(json_member(params, "stdin")))
		job_close_input(process->job);
	if (process->timeout != UNLIMITED)
		timer_set(&process->deadline, process->timeout, on_deadline, process);
}

static void forget_write(void *work)
{
	((struct process *)work)->write = NULL;
}

static void write_input(struct exchange *exchange, struct process *process)
{
	const char *digits = json_member_string(exchange->request.params, "data");
	size_t length = strlen(digits ?: ""), size = BASE64_DECODE_LENGTH(length);
	__free uint8_t *data = zalloc(size + 1);
	struct base64_decode_ctx decoder;

	base64_decode_init(&decoder);
	if (!process || !digits) {
		if (process)
			job_close_input(process->job);
		exchange_reply(exchange, json_build("taken", json_object_new_boolean(!digits)));
	} else if (process->write) {
		exchange_reject(exchange, RPC_INVALID_REQUEST, "another write is under way");
	} else if (!base64_decode_update(&decoder, &size, data, length, digits) ||
		   !base64_decode_final(&decoder)) {
		exchange_reject(exchange, RPC_INVALID_PARAMS, "the data are not base64");
	} else {
		process->write = exchange;
		exchange->work = process;
		exchange->on_cancel = forget_write;
		if (!job_write(process->job, (const char *)data, size))
			on_input_taken(process, false);
	}
}

static int stream_of(const struct exchange *exchange)
{
	int stream = json_object_get_int(json_member(exchange->request.params, "stream"));

	return stream == STDERR_FILENO ? stream : STDOUT_FILENO;
}

static void resume(struct exchange *exchange, struct process *process)
{
	if (process)
		job_pause(process->job, stream_of(exchange), false);
	exchange_reply(exchange, json_build());
}

static void drop(struct exchange *exchange, struct process *process)
{
	if (process)
		job_close_output(process->job, stream_of(exchange));
	exchange_reply(exchange, json_build());
}

static void kill_one(struct exchange *exchange, struct process *process)
{
	if (process)
		job_kill(process->job);
	exchange_reply(exchange, json_build());
}

static void close_cell(struct exchange *exchange, struct process *process)
{
	is_closing = true;
	LIST_FOREACH(process, &processes, link)
		job_kill(process->job);
	exchange_reply(exchange, json_build());
	if (LIST_EMPTY(&processes))
		event_base_loopbreak(engine.events);
}

static void describe_cell(struct exchange *exchange, struct process *none)
{
	const struct admission *admission = &engine.parent.launch.admission;

	exchange_reply(exchange,
		       json_build("id", json_object_new_uint64(admission->id), "workspace",
				  json_from_text(engine.config.plan.options.workspace), "tmp",
				  json_from_text(admission->tmp ?: "")));
}

void processes_serve(struct exchange *exchange)
{
	static const struct {
		const char *name;
		/* A process may end at any moment, so one that is gone is no error. */
		void (*serve)(struct exchange *exchange, struct process *process);
	} methods[] = { { "spawn", spawn },	  { "write", write_input }, { "resume", resume },
			{ "drop", drop },	  { "kill", kill_one },	    { "close", close_cell },
			{ "cell", describe_cell } };
	const char *name = text_after(exchange->request.method, PROCESSES_PREFIX);
	json_object *id = json_member(exchange->request.params, "process");
	struct process *process = id ? LIST_FIRST(&processes) : NULL;

	if (is_closing) {
		exchange_fail(exchange, failure_of("closed", "the cell is closed"));
		return;
	}
	while (process && !json_object_equal(process->exchange->request.id, id))
		process = LIST_NEXT(process, link);
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (!strcmp(name, methods[i].name)) {
			methods[i].serve(exchange, process);
			return;
		}
	}
	exchange_reject(exchange, RPC_NO_METHOD, "there is no such method");
}

void processes_refuse(int number, const char *why)
{
	bool is_mistake = number == EINVAL || number == ENOENT || number == E2BIG;
	__json json_object *refusal =
		rpc_failure(NULL, is_mistake ? failure_of("profile", why) : failure_to_start(why));

	puts(json_line(refusal));
}

static void on_end_of_client(int fd, short what, void *context)
{
	event_base_loopbreak(engine.events);
}

/* The end of the input is not enough: a child that the client has forked keeps that open. */
int processes_start(char **error)
{
	int client = pidfd_open(getppid(), 0);

	if (client < 0 ||
	    event_base_once(engine.events, client, EV_READ, on_end_of_client, NULL, NULL))
		return fail(error, ESRCH, "cannot watch the program that started this: %m");
	return 0;
}
