// SPDX-License-Identifier: GPL-2.0
#include "mcp/core/job.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit/denials.h"
#include "base/text.h"
#include "mcp/core/child.h"
#include "mcp/core/engine.h"
#include "policy/resolve/program.h"

#define CHUNK_SIZE (64 << 10)
/* A pipe holds a megabyte at most. More would come from one who was handed its other end. */
#define MAX_LAST_CHUNKS 16

struct job {
	LIST_ENTRY(job) link;
	struct job_plan plan; /* its vectors are gone once it has started */
	struct client client;
	struct admission admission;
	pid_t pid; /* 0 once it is reaped */
	int status;
	bool is_cancelled; /* job_kill() came before its end */
	struct event *streams[STREAMS];
	struct evbuffer *input;
	bool input_is_whole;
	struct event *report;
	struct denials denials;
};

static LIST_HEAD(, job) jobs;

static void close_stream(struct event **stream)
{
	int fd = *stream ? event_get_fd(*stream) : -1;

	event_drop(stream);
	close_descriptor(&fd);
}

static bool read_stream(struct job *job, int which)
{
	static char chunk[CHUNK_SIZE];
	ssize_t got;

	if (!job->streams[which])
		return false;
	got = read(event_get_fd(job->streams[which]), chunk, sizeof(chunk));
	if (got < 0 && errno == EAGAIN)
		return false;
	if (got <= 0)
		close_stream(&job->streams[which]);
	(which == STDOUT_FILENO ? job->plan.on_output : job->plan.on_errors)(job->plan.context,
									     chunk, MAX(got, 0));
	return got > 0;
}

static void on_readable(int fd, short what, void *context)
{
	struct job *job = context;
	struct event *output = job->streams[STDOUT_FILENO];

	read_stream(job, output && event_get_fd(output) == fd ? STDOUT_FILENO : STDERR_FILENO);
}

static void on_writable(int fd, short what, void *context)
{
	struct job *job = context;
	bool broken = evbuffer_get_length(job->input) && evbuffer_write(job->input, fd) < 0 &&
		      errno != EAGAIN;

	if (broken || (job->input_is_whole && !evbuffer_get_length(job->input)))
		close_stream(&job->streams[STDIN_FILENO]);
	else if (!evbuffer_get_length(job->input))
		event_del(job->streams[STDIN_FILENO]);
	if (job->plan.on_input_taken && (broken || !evbuffer_get_length(job->input)))
		job->plan.on_input_taken(job->plan.context, !broken);
}

bool job_write(struct job *job, const char *data, size_t size)
{
	if (!job->streams[STDIN_FILENO] || evbuffer_get_length(job->input) + size > MAX_BACKLOG)
		return false;
	return !evbuffer_add(job->input, data, size) &&
	       !event_add(job->streams[STDIN_FILENO], NULL);
}

void job_close_input(struct job *job)
{
	job->input_is_whole = true;
	if (!evbuffer_get_length(job->input))
		close_stream(&job->streams[STDIN_FILENO]);
}

void job_pause(struct job *job, int stream, bool is_paused)
{
	if (job->streams[stream] && is_paused)
		event_del(job->streams[stream]);
	else if (job->streams[stream])
		event_add(job->streams[stream], NULL);
}

void job_close_output(struct job *job, int stream)
{
	close_stream(&job->streams[stream]);
}

const struct denials *job_denials(const struct job *job)
{
	return &job->denials;
}

static void on_report(int fd, short what, void *context)
{
	struct job *job = context;
	__free byte_vec denials = {};
	__free char *error = NULL;
	union reply reply;

	if (reply_is_pending(what, &error))
		return;
	event_drop(&job->report);
	if (job->status == 128 + SIGKILL && !job->is_cancelled &&
	    job->plan.parent->launch.boundary.limits[LIMIT_MEMORY] != UNLIMITED)
		bytes_append_string(&denials, "[killed, as happens at the limit on memory]\n");
	if (error || client_receive(&job->client, &reply, &error))
		bytes_printf(&denials, "Cordon cannot say what was denied: %s\n", error);
	else
		job->denials = reply.denials;
	denials_append(&denials, job->plan.parent->launch.admission.id, &job->denials);
	for (int which = STDOUT_FILENO; which < STREAMS; which++) {
		for (int i = 0; i < MAX_LAST_CHUNKS && read_stream(job, which); i++)
			;
	}
	job->plan.on_end(job->plan.context, job->status, denials.items ?: "");
}

/* The daemon kills the rest of the cell, or if it is down the keeper does. */
static void kill_cell(const struct job *job)
{
	kill(job->pid, SIGKILL);
	kill(-job->pid, SIGKILL);
	launch_end(&job->admission);
}

/* The daemon answers when it has ended all that the program left behind. */
static void finish(struct job *job, const siginfo_t *end)
{
	job->status = end->si_status + (end->si_code == CLD_EXITED ? 0 : 128);
	kill_cell(job);
	job->pid = 0;
	client_send(&job->client, &(struct request){ REQUEST_FINISH }, &ignored_error);
	job->report = reply_watch(&job->client, on_report, job);
}

/* Each is looked at before it is reaped, while the number of its group is still its own. */
static void on_children(int signal, short what, void *context)
{
	siginfo_t end;
	struct job *job;

	while (!waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) && end.si_pid) {
		LIST_FOREACH(job, &jobs, link) {
			if (job->pid == end.si_pid)
				finish(job, &end);
		}
		waitpid(end.si_pid, NULL, 0);
	}
}

void jobs_start(void)
{
	/* Orphans count against the limit on processes until they are reaped. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	evsignal_add(must(evsignal_new(engine.events, SIGCHLD, on_children, NULL)), NULL);
}

bool job_is_running(const struct job *job)
{
	return job->pid;
}

void job_kill(struct job *job)
{
	if (job->pid) {
		job->is_cancelled = true;
		kill_cell(job);
	}
}

void job_free(struct job *job)
{
	job_kill(job);
	LIST_REMOVE(job, link);
	for (int which = 0; which < STREAMS; which++)
		close_stream(&job->streams[which]);
	event_drop(&job->report);
	evbuffer_free(job->input);
	client_release(&job->client);
	free(job);
}

char *job_locate(const char *command)
{
	if (*command != '/' && strchr(command, '/'))
		return format("%s/%s", engine.config.plan.options.workspace, command);
	return find_program(command);
}

static int open_streams(struct job *job, int *child_ends)
{
	for (int which = 0; which < STREAMS - !job->plan.on_errors; which++) {
		bool inward = which == STDIN_FILENO;
		int pair[2];

		if (pipe2(pair, O_CLOEXEC))
			return -errno;
		child_ends[which] = pair[!inward];
		fcntl(pair[inward], F_SETFL, O_NONBLOCK);
		job->streams[which] = must(event_new(engine.events, pair[inward],
						     EV_PERSIST | (inward ? EV_WRITE : EV_READ),
						     inward ? on_writable : on_readable, job));
		if (!inward)
			event_add(job->streams[which], NULL);
	}
	return 0;
}

struct job *job_start(const struct job_plan *plan, struct client *client, char **error)
{
	struct job *job = zalloc(sizeof(*job));
	int ends[STREAMS] = { -1, -1, -1 }, ret;

	*job = (struct job){ .plan = *plan, .client = *client, .input = must(evbuffer_new()) };
	*client = (struct client){};
	LIST_INSERT_HEAD(&jobs, job, link);

	ret = launch_create_job(&plan->parent->launch, &job->client, plan->shares_tmp,
				plan->timeout, &job->admission, error);
	if (!ret && open_streams(job, ends))
		ret = fail(error, errno, "cannot start a process: %m");
	ret = ret ?: child_start(plan, job->admission, job->client.fd, ends, &job->pid, error);
	for (int which = 0; which < STREAMS; which++)
		close_descriptor(&ends[which]);
	if (!ret)
		return job;
	job->pid = 0;
	job_free(job);
	return NULL;
}
