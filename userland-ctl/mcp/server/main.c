// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/privilege.h"
#include "config/load.h"
#include "libcordon/command.h"
#include "mcp/server/calls.h"
#include "mcp/server/local.h"
#include "mcp/server/processes.h"
#include "policy/resolve/symlinks.h"
#include "proto/service.h"
#include "workspace/snapshot/take.h"

#define RECONNECT_MS 1000
#define BROKEN_MS    10000 /* before an endpoint that cannot start tries again */

static int exit_status;

static int read_config(char **error)
{
	static byte_vec bytes;
	int ret = read_back(MCP_CONFIG_FD, MAX_MCP_CONFIG_SIZE, &bytes);
	struct wire in = wire_from(&bytes);

	mcp_config_decode(&in, &engine.config);
	if (ret || !wire_finished(&in))
		return fail(error, EINVAL, "only \"cordon mcp\" and cordond start cordon-mcp");
	close(MCP_CONFIG_FD);
	return 0;
}

/* Its last part is not followed. */
static char *absolute_path(const char *file)
{
	__free char *here = *file == '/' ? NULL : getcwd(NULL, 0),
		    *absolute = format("%s/%s", here ?: "", file);

	return symlinks_final_path(absolute, false);
}

static void protect(string_vec *list, const char *file)
{
	__free char *real = realpath(file, NULL);

	/* A pipe has no path, and nothing to protect. */
	if (real)
		vec_push(list, absolute_path(file));
}

static int become_user(const char *daemon, char **error)
{
	const struct passwd *user = getpwnam(engine.config.user);
	uint64_t parent;

	if (!user || !user->pw_uid)
		return fail(error, ENOENT, "there is no user \"%s\"", engine.config.user);
	privilege_shed_oom_shelter();
	if (setenv("HOME", user->pw_dir, true) || setenv("USER", user->pw_name, true) ||
	    setenv("LOGNAME", user->pw_name, true) || setenv("LANG", "C.UTF-8", true) ||
	    setenv("PATH", "/usr/local/bin:/usr/bin:/bin", true) ||
	    initgroups(user->pw_name, user->pw_gid) ||
	    setresgid(user->pw_gid, user->pw_gid, user->pw_gid) ||
	    setresuid(user->pw_uid, user->pw_uid, user->pw_uid) || !privilege_shed_capabilities())
		return fail(error, errno, "cannot become %s: %m", user->pw_name);
	/* Only now, since a change of ids clears it. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || !text_to_number(daemon, INT32_MAX, &parent) ||
	    getppid() != (pid_t)parent)
		return fail(error, ESRCH, "cordond has gone");
	engine.config.plan.options.impersonal = true;
	return 0;
}

/* One that is missing is protected too, or a cell could choose a later server's variables. */
static void protect_env_files(string_vec *secret)
{
	struct stat status;

	vec_for_each(file, &engine.server_list.env_files) {
		if (stat(*file, &status) || S_ISREG(status.st_mode))
			vec_push(secret, absolute_path(*file));
	}
}

static int read_server_list(char **error)
{
	struct mcp_config *config = &engine.config;
	struct options *options = &config->plan.options;
	const char *given = options->workspace ?: ".";
	__free char *path = NULL, *workspace = NULL;
	int ret;

	if (config->token_file)
		protect(&options->secret, config->token_file);
	if (!config->server_list_file)
		return 0;
	workspace = realpath(given, NULL);
	if (!workspace)
		return fail(error, errno, "cannot use the workspace %s: %m", given);
	path = absolute_path(config->server_list_file);
	ret = server_list_parse(config->server_list_file, config->server_list,
				&(struct server_context){ path, workspace, environ, true },
				&engine.server_list, error);
	vec_for_each(warning, &engine.server_list.warnings)
		say("%s", *warning);
	protect(engine.server_list.holds_tokens ? &options->secret : &options->sealed,
		config->server_list_file);
	protect_env_files(&options->secret);
	return ret;
}

/* An endpoint's budget outlasts its worker, so that making one crash gains nothing. */
static int deduct_earlier_calls(struct launch_plan *plan, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	uint64_t *limit = &boundary.limits[LIMIT_TOOL_CALLS], earlier;
	int ret = calls_recall(&earlier, error) ?: boundary_load(&boundary, &plan->options, error);

	if (!ret && *limit != UNLIMITED)
		vec_push(&plan->options.limits,
			 format("tool_calls=%" PRIu64, *limit - MIN(*limit, earlier)));
	return ret;
}

static int open_parent(char **error)
{
	struct launch_plan *plan = &engine.config.plan;
	int ret = engine.config.user ? deduct_earlier_calls(plan, error) : 0;
	struct snapshot_start start = {};
	const char *workspace;

	while (!plan->kin)
		arc4random_buf(&plan->kin, sizeof(plan->kin));
	plan->options.can_snapshot = !engine.config.user;
	ret = ret ?: parent_cell_open(&engine.parent, plan, environ, error);
	if (ret)
		return ret;
	engine.parent.launch.bridge = getpid();
	if (engine.parent.launch.boundary.snapshot.mode == SNAPSHOT_ON &&
	    snapshot_begin(&engine.parent.launch, &start, error))
		return fail(error, EIO, "cannot take a snapshot: %s", *error);
	if (start.notice)
		say("%s", start.notice);
	free(start.notice);
	plan->options.snapshot = SNAPSHOT_OFF;
	workspace = variable_path(&engine.parent.launch.boundary.values, VARIABLE_WORKSPACE);
	plan->options.workspace = *workspace ? workspace : "/";
	return 0;
}

static void await_end(int fd, short what, void *context);

/* Once the connection's cell is killed or out of time, its servers must not go on. */
static void on_end_of_cell(int fd, short what, void *context)
{
	struct client *client = context;
	int ret = client_receive(client, NULL, &ignored_error);
	static struct event *retry;

	client_release(client);
	if (ret && ret != -ESRCH) {
		timer_set(&retry, RECONNECT_MS, await_end, NULL);
		return;
	}
	say("cell %s has ended", engine.parent.id);
	exit_status = engine_is_out_of_time() ? EXIT_TIMEOUT : 128 + SIGKILL;
	event_base_loopbreak(engine.events);
}

static void await_end(int fd, short what, void *context)
{
	struct timeval pause = after_ms(RECONNECT_MS);
	static struct client client;

	if (client_send(&client, &(struct request){ REQUEST_AWAIT, engine.parent.id },
			&ignored_error))
		event_base_once(engine.events, -1, EV_TIMEOUT, await_end, NULL, &pause);
	else
		event_base_once(engine.events, client.fd, EV_READ, on_end_of_cell, &client, NULL);
}

static struct event_base *make_event_base(void)
{
	struct event_config *config = must(event_config_new());
	struct event_base *base;

	/* stdin may be a file, which epoll refuses. */
	if (!engine.config.token)
		event_config_avoid_method(config, "epoll");
	event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
	base = must(event_base_new_with_config(config));
	event_config_free(config);
	return base;
}

/* Beside Claude Code, which is about to take the screen. A line on stdout says that it may. */
static int leave_the_terminal(char **error)
{
	__free char *path = format("%s/log", engine.parent.launch.admission.tmp);
	__close int log = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);

	if (log < 0)
		return fail(error, errno, "cannot create %s: %m", path);
	say("the servers' log is %s", path);
	if (dup2(log, STDERR_FILENO) < 0 || write_all(STDOUT_FILENO, "\n", 1))
		return fail(error, errno, "cannot report that the bridge is ready: %m");
	return 0;
}

/* Or a job's pipe could take the number of one that is closed. */
static void fill_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			exit(EXIT_NOT_CONFINED);
	}
}

static void tell_of_delay(const char *message)
{
	say("%s", message);
}

static int start(const char *daemon, char **error)
{
	int ret;

	/* Its memory and its environment hold every server's tokens. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGPIPE, SIG_IGN);
	client_on_delay = tell_of_delay;
	fill_standard_streams();
	ret = read_config(error);
	if (ret)
		return ret;

	engine.started = now_ms();
	engine.events = make_event_base();
	jobs_start();
	ret = engine.config.user ? become_user(daemon, error) : 0;
	ret = ret ?: engine.config.serves_processes ? processes_start(error) : 0;
	ret = ret ?: read_server_list(error);
	ret = ret ?: local_start(error);
	ret = ret ?: open_parent(error);
	if (ret)
		return ret;
	catalog_start();
	await_end(-1, 0, NULL);
	ret = servers_open(error) ?: engine.config.token ? http_open(error) : stdio_open(error);
	return ret || !engine.config.token || engine.config.user ? ret : leave_the_terminal(error);
}

/* Its clients would otherwise wait on a socket that nobody accepts on. */
static void tell_clients(const char *problem)
{
	struct timeval pause = after_ms(BROKEN_MS);

	engine.problem = problem;
	if (!http_open(&ignored_error) && !event_base_loopexit(engine.events, &pause))
		event_base_dispatch(engine.events);
}

/* The daemon ends the cells when their connections close, so there is nothing to undo. */
int main(int argc, char **argv)
{
	__free char *error = NULL;
	int ret = start(argc > 2 ? argv[2] : "", &error);

	if (ret) {
		if (engine.config.serves_processes)
			processes_refuse(-ret, error);
		else
			say("%s", error);
		if (engine.config.user && engine.events && geteuid())
			tell_clients(error);
		return EXIT_NOT_CONFINED;
	}
	if (engine.config.user)
		event_add(must(event_new(engine.events, SERVICE_PING_FD, EV_READ | EV_PERSIST,
					 service_answer_ping, NULL)),
			  NULL);
	event_base_dispatch(engine.events);
	return exit_status;
}
