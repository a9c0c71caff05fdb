// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/endpoints.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "daemon/core/daemon.h"
#include "daemon/serving/strangers.h"
#include "daemon/supervisor/services.h"
#include "libcordon/mcp_config.h"
#include "proto/control.h"
#include "proto/loader.h"
#include "proto/router.h"
#include "proto/strangers.h"

/* A worker and a router have their descriptors in the same places. */
#define CONFIG_SLOT    SERVICE_SLOT(MCP_CONFIG_FD)
#define LISTENER_SLOT  SERVICE_SLOT(MCP_LISTENER_FD)
#define STATE_SLOT     SERVICE_SLOT(MCP_SPENDING_FD)
#define STRANGERS_SLOT SERVICE_SLOT(STRANGERS_FD)

struct hosted {
	struct service service;
	enum endpoint_role role;
	union address address;
	char *name;
	char *file;
	char *digest;
	char *token_digest;
	char *problem; /* for which it is not yet served, or NULL */
	struct strangers *strangers;
	unsigned int users; /* lists that have it, since a reload keeps what has not changed */
};

static hosted_vec running;
static char *problem;

static const struct hosted *find_address(const hosted_vec *among, const struct hosted *hosted)
{
	struct hosted **rival =
		vec_find(other, among,
			 *other != hosted && address_equals(&(*other)->address, &hosted->address));

	return rival && hosted->role != ROLE_ROUTED_WORKER ? *rival : NULL;
}

/* An address that is in use by the endpoint that is to be replaced passes on, with its backlog. */
static int take_address(struct hosted *hosted, char **error)
{
	const struct hosted *old = find_address(&running, hosted);
	int *listener = &hosted->service.fds[LISTENER_SLOT];

	if (*listener < 0 && old)
		*listener = fcntl(old->service.fds[LISTENER_SLOT], F_DUPFD_CLOEXEC, 0);
	if (*listener < 0)
		*listener = service_listen(&hosted->address, false);
	return *listener < 0 ? fail_on(error, *listener, "cannot listen") : 0;
}

/* A worker's count of calls, or a router's routes. */
static int open_state(struct hosted *hosted, char **error)
{
	__free char *path = format(SPENDING_DIR "/%s", hosted->name);
	int *fd = &hosted->service.fds[STATE_SLOT];

	if (*fd < 0)
		*fd = hosted->role == ROLE_ROUTER ? memfd_create("routes", MFD_CLOEXEC) :
						    open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (*fd >= 0 && !hosted->strangers)
		hosted->strangers =
			strangers_open(hosted->name, &hosted->service.fds[STRANGERS_SLOT]);
	return *fd < 0 || !hosted->strangers ? fail(error, errno, "cannot open %s: %m", path) : 0;
}

/* What may fail now and work later. */
static int equip(struct hosted *hosted)
{
	free(take(hosted->problem));
	if (!take_address(hosted, &hosted->problem) && !open_state(hosted, &hosted->problem))
		return 0;
	set_error(&hosted->problem, "%s: %s", hosted->file, hosted->problem);
	return -EIO;
}

static void hosted_put(struct hosted *hosted)
{
	if (--hosted->users)
		return;
	service_stop(&hosted->service);
	for (size_t i = 0; i < hosted->service.fd_count; i++)
		close_descriptor(&hosted->service.fds[i]);
	strangers_close(hosted->strangers);
	free(hosted->name);
	free(hosted->file);
	free(hosted->digest);
	free(hosted->token_digest);
	free(hosted->problem);
	free(hosted);
}

static struct hosted *find_unchanged(const struct planned_process *process,
				     const union address *address)
{
	vec_for_each(one, &running) {
		struct hosted *old = *one;

		if (old->role == process->role && !strcmp(old->name, process->name) &&
		    !strcmp(old->digest, process->digest) && address_equals(&old->address, address))
			return old;
	}
	return NULL;
}

static int add_hosted(const char *file, const struct planned_process *process, hosted_vec *next,
		      char **error)
{
	bool is_router = process->role == ROLE_ROUTER;
	struct hosted made = {
		{ NULL, { -1, -1, -1, -1 }, 4, is_router ? ROUTER_PROGRAM : MCP_PROGRAM },
		process->role
	};
	const struct hosted *rival;
	struct hosted *hosted;

	if (process->address.left != sizeof(made.address) ||
	    (process->role == ROLE_ROUTED_WORKER &&
	     strlen(process->token_digest) != sizeof(((struct token_route *)0)->digest)))
		return fail(error, EPROTO, "the reply of cordon-loader is malformed");
	memcpy(&made.address, process->address.next, sizeof(made.address));
	rival = find_address(next, &made);
	if (rival)
		return fail(error, EADDRINUSE, "%s: the endpoint \"%s\" has the same address", file,
			    rival->name);
	hosted = find_unchanged(process, &made.address);
	if (!hosted) {
		made.service.fds[CONFIG_SLOT] =
			memory_file("config", &(byte_vec){ (char *)process->config.next,
							   process->config.left });
		if (made.service.fds[CONFIG_SLOT] < 0)
			return fail(error, -made.service.fds[CONFIG_SLOT],
				    "%s: cannot pass its settings on", file);
		*(hosted = zalloc(sizeof(*hosted))) = made;
		hosted->name = copy_string(process->name);
		hosted->file = copy_string(file);
		hosted->digest = copy_string(process->digest);
		hosted->token_digest = copy_string(process->token_digest);
		hosted->service.name = is_router ? "router" : hosted->name;
	}
	hosted->users++;
	vec_push(next, hosted);
	return 0;
}

static int add_endpoint(struct planned_endpoint *endpoint, hosted_vec *next, char **error)
{
	int ret = 0;

	while (!ret && endpoint->processes.left) {
		struct planned_process process;

		planned_process_decode(&endpoint->processes, &process);
		ret = add_hosted(endpoint->file, &process, next, error);
	}
	return ret;
}

int endpoints_prepare(struct wire loaded, hosted_vec *next, char **error)
{
	while (loaded.left) {
		struct planned_endpoint endpoint;

		planned_endpoint_decode(&loaded, &endpoint);
		if (*endpoint.flaw)
			return fail(error, EINVAL, "%s", endpoint.flaw);
		if (add_endpoint(&endpoint, next, error))
			return -EINVAL;
	}
	vec_for_each(one, next) {
		struct hosted *hosted = *one;
		const struct hosted *old =
			hosted->users > 1 ? hosted : find_address(&running, hosted);
		/* One that has been waiting for its address goes on waiting. */
		bool may_wait = old && old->problem;

		if (equip(hosted) && !may_wait)
			return fail(error, EINVAL, "%s", hosted->problem);
	}
	return 0;
}

static void write_routes(size_t place)
{
	const struct hosted *router = running.items[place];
	__free VEC(struct token_route) routes = {};
	int fd = router->service.fds[STATE_SLOT];
	ssize_t size;

	for (place++; place < running.count && running.items[place]->role == ROLE_ROUTED_WORKER;
	     place++) {
		const struct hosted *worker = running.items[place];
		struct token_route *route = vec_extend(&routes, 1);
		union address bound = {};

		getsockname(worker->service.fds[LISTENER_SLOT], &bound.any,
			    &(socklen_t){ sizeof(bound) });
		memcpy(route->digest, worker->token_digest, sizeof(route->digest));
		route->port = bound.v4.sin_port;
	}
	size = (ssize_t)(routes.count * sizeof(*routes.items));
	if (pwrite(fd, routes.items ?: (void *)"", size, 0) != size || ftruncate(fd, size))
		log_line("cannot tell the router of %s about its clients: %m", router->name);
}

static void write_all_routes(void)
{
	for (size_t place = 0; place < running.count; place++) {
		if (running.items[place]->role == ROLE_ROUTER && !running.items[place]->problem)
			write_routes(place);
	}
}

void endpoints_apply(hosted_vec *next)
{
	hosted_vec old = running;

	running = *next;
	*next = (hosted_vec){};
	free(take(problem));
	/* First, or a token that is gone would lead to a port that anyone may have taken. */
	write_all_routes();
	endpoints_release(&old);
	endpoints_retry();
}

void endpoints_retry(void)
{
	bool has_started = false;

	vec_for_each(hosted, &running) {
		if ((*hosted)->service.restart || equip(*hosted))
			continue;
		service_start(&(*hosted)->service);
		has_started = true;
	}
	if (has_started)
		write_all_routes();
}

void endpoints_start(struct wire loaded)
{
	while (loaded.left) {
		struct planned_endpoint endpoint;
		__free char *error = NULL;
		size_t before = running.count;

		planned_endpoint_decode(&loaded, &endpoint);
		/* A worker checks its user and its workspace again, until they are there. */
		if (!add_endpoint(&endpoint, &running, &error) && running.count > before &&
		    (!*endpoint.flaw || running.items[before]->role == ROLE_WORKER))
			continue;
		set_error(&problem, "%s; that %s is not served", error ?: endpoint.flaw,
			  running.count > before ? "client" : "endpoint");
		log_line("%s", problem);
	}
	for (size_t i = 0; i < running.count; i++) {
		struct hosted *hosted = running.items[i];

		if (equip(hosted))
			log_line("%s; it is served once that mends", hosted->problem);
	}
	write_all_routes();
}

const char *endpoints_problem(void)
{
	vec_for_each(hosted, &running) {
		if ((*hosted)->problem)
			return (*hosted)->problem;
	}
	return problem ?: "";
}

void endpoints_release(hosted_vec *next)
{
	vec_for_each(hosted, next)
		hosted_put(*hosted);
	free(next->items);
	*next = (hosted_vec){};
}

int endpoints_renew(const char *reference, char **error)
{
	int ret = -ENOENT;

	vec_for_each(one, &running) {
		struct hosted *hosted = *one;

		if (hosted->role == ROLE_ROUTER || hosted->problem ||
		    !name_covers(reference, hosted->name))
			continue;
		/* A worker's cell has the limit that was left when it started. */
		service_stop(&hosted->service);
		ret = ftruncate(hosted->service.fds[STATE_SLOT], 0) ?
			      fail(error, errno, "cannot renew %s: %m", hosted->name) :
			      0;
		service_start(&hosted->service);
		if (ret)
			break;
	}
	return ret;
}

bool endpoints_host(const char *name, pid_t worker)
{
	return vec_find(hosted, &running,
			worker && (*hosted)->service.pid == worker &&
				!strcmp((*hosted)->name, name));
}
