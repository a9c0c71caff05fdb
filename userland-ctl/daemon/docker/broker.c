// SPDX-License-Identifier: GPL-2.0
#include "daemon/docker/broker.h"

#include <errno.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "daemon/audit/audit.h"
#include "daemon/cell/record.h"
#include "daemon/control/limits.h"
#include "daemon/control/tools.h"
#include "daemon/core/daemon.h"
#include "daemon/docker/owner.h"
#include "daemon/kernel/cgroups.h"

struct broker {
	pid_t pid;
	uint64_t cell; /* 0 for a sweep */
};

/* At the start too, for the cells of an earlier boot or daemon. */
static bool sweep_is_due = true, is_sweeping;

static int engine_connect(void)
{
	__close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };

	memcpy(address.sun_path, config.docker_socket, sizeof(address.sun_path));
	return connect(fd, (struct sockaddr *)&address, sizeof(address)) ? -1 : take_fd(fd);
}

static void on_exit_of_broker(int pidfd, short what, void *context)
{
	__free struct broker *broker = context;
	const struct cell *cell = cell_by_id(broker->cell);
	int status = 0;

	waitpid(broker->pid, &status, 0);
	close(pidfd);
	if (!broker->cell) {
		is_sweeping = false;
		sweep_is_due |= status;
		if (!status)
			broker_checkup();
	} else if (!cell || cell->stage != STAGE_LIVE) {
		/* It may have made something after the sweep. */
		sweep_is_due = true;
		broker_checkup();
	}
}

/* Takes over @control. */
static bool spawn(const char *role, int control, int engine, int client, uint64_t cell)
{
	pid_t pid = service_spawn(BROKER_PROGRAM, role, (int[]){ control, engine, client }, 3);
	int pidfd = pid < 0 ? -1 : pidfd_open(pid, 0);
	struct broker *broker;

	close(control);
	if (pidfd < 0) {
		log_line("cannot start " BROKER_PROGRAM ": %m");
		return false;
	}
	broker = zalloc(sizeof(*broker));
	*broker = (struct broker){ pid, cell };
	event_base_once(events, pidfd, EV_READ, on_exit_of_broker, broker, NULL);
	return true;
}

/* With no @client it speaks for nobody. Returns NULL, or sets *@theirs. */
static struct connection *connect_broker(int client, int *theirs)
{
	struct connection *connection;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return NULL;
	evutil_make_socket_nonblocking(ends[0]);
	connection = connection_open(ends[0], client < 0 ? ends[0] : client);
	if (!connection || connection->closing) {
		close(ends[1]);
		return NULL;
	}
	connection->is_brokers = true;
	*theirs = ends[1];
	return connection;
}

void broker_checkup(void)
{
	__close int engine =
		sweep_is_due && !is_sweeping && config.docker_groups.count ? engine_connect() : -1;
	int control;

	if (engine >= 0 && connect_broker(-1, &control)) {
		is_sweeping = spawn("sweep", control, engine, -1, 0);
		sweep_is_due = !is_sweeping;
	}
}

void broker_note_end(const struct cell *cell)
{
	if (cell->stage != STAGE_GONE && cell_has_flag(cell, CORDON_CELL_USES_DOCKER)) {
		sweep_is_due = true;
		broker_checkup();
	}
}

/* Returns the connection to the engine, or -1. */
static int admit(struct connection *connection, int client, uint64_t *id, char **error)
{
	struct caller caller;
	struct cell *cell;
	int engine;

	if (caller_identify(connection, &caller, error))
		return -1;
	cell = caller_cell(&caller);
	if (!cell || cell->workload.kind)
		return fail(error, 0, "this socket is for cells that run on the host");
	*id = cell->id;
	if (!peer_is_in_groups(client, &config.docker_groups))
		return fail(
			error, 0,
			"an administrator has to list a group of yours under \"docker\" in " CONFIG_DIR
			"/" CONFIG_FILE);
	for (size_t i = 0; i < caller.confines.count; i++) {
		const struct cell *one = caller.confines.cells[i];

		if (one->workload.kind || (!cell_has_flag(one, CORDON_CELL_OF_HOST) &&
					   !process_is_on_host(connection->peer.pid)))
			return fail(error, 0, "this socket is for cells that run on the host");
		if (limits_need_cgroup(one))
			return fail(
				error, 0,
				"a container would run outside the cell's limits on memory and processors");
	}
	engine = engine_connect();
	if (engine < 0)
		return fail(error, 0, "cannot reach the engine at %s: %m", config.docker_socket);
	cell_set_flags(cell, CORDON_CELL_USES_DOCKER, CORDON_CELL_USES_DOCKER);
	return engine;
}

static void on_client(struct evconnlistener *listener, int fd, struct sockaddr *address, int size,
		      void *context)
{
	__close int client = fd, engine = -1;
	int control;
	struct connection *connection = connect_broker(client, &control);
	uint64_t cell = UINT64_MAX;

	if (!connection)
		return;
	engine = admit(connection, client, &cell, &connection->why_no_engine);
	spawn("serve", control, engine, client, cell);
}

int broker_start(char **error)
{
	return socket_serve(DOCKER_SOCKET, on_client, error);
}

static int tell_terms(struct call *call, const struct cell *cell)
{
	__free char *owner = owner_name(cell);
	struct broker_terms terms = { cell->id, owner, config.docker_runtime,
				      call->connection->peer.uid, call->connection->peer.gid };

	for (size_t i = 0; i < call->caller.confines.count; i++)
		terms.is_inspected |=
			cell_has_flag(call->caller.confines.cells[i], CORDON_CELL_INSPECTS);
	return call_answer(call, &(union reply){ .broker = terms });
}

static int note_refusal(const struct call *call, struct cell *cell)
{
	const struct connection *connection = call->connection;

	audit_verdict(cell,
		      (struct cordon_event){ .label = connection->label,
					     .cell = cell->id,
					     .pid = connection->peer.pid,
					     .uid = connection->peer.uid,
					     .op = CORDON_OP_DOCKER,
					     .cause = CORDON_UNLISTED,
					     .verdict = CORDON_VERDICT_DENY },
		      call->request->refused, "");
	return 0;
}

static struct cell *find_container(const struct cell *owner, const char *id)
{
	struct cell *cell = NULL;

	while ((cell = cell_next(cell)) &&
	       (cell->parent != owner || cell->stage != STAGE_LIVE || !cell_is_brokered(cell) ||
		!cell->workload.container || strcmp(cell->workload.container, id)))
		;
	return cell;
}

/* To the cells that it is in, the container is then one of their own. One that has exited needs
 * none. */
static int set_addresses(struct call *call, const struct cell *owner)
{
	const struct container_addresses *addresses = &call->request->addresses;
	struct cell *cell = find_container(owner, call->request->cell);
	struct cordon_container_peer peer = { .mark.taken = now_ns() };
	struct confines confines;

	if (!cell || !owner_confines(cell, &confines))
		return 0;
	for (size_t i = 0; i < confines.count; i++)
		peer.mark.cells[i] = confines.cells[i]->slot;
	peer.cell = cell->id;
	peer.slot = cell->slot;
	container_peers_forget(cell->id);
	vec_for_each(key, &addresses->endpoints) {
		struct cordon_endpoint endpoint;
		union address address;

		if (!address_from_key(*key, &address))
			return fail(&call->error, EPROTO, "the request is malformed");
		endpoint = address_endpoint(&address, **key == CORDON_KEY_UDP);
		if (container_peer_store(&endpoint, &peer))
			return fail(&call->error, errno,
				    "the kernel has no room for the container's addresses: %m");
	}
	free(cell->workload.addresses);
	cell->workload.addresses = copy_string(addresses->names);
	return record_write(cell, &cell->placement, &cell->encoded_terms, &call->error);
}

int handle_broker(struct call *call)
{
	enum request_kind kind = call->request->kind;
	struct cell *cell = caller_cell(&call->caller);

	if (!call->connection->is_brokers)
		return fail(&call->error, EPERM, "only a broker may ask this");
	if (kind == REQUEST_FIND_OWNER)
		return owner_find(call->request->cell) ? 0 :
							 fail(&call->error, ESRCH, "it has ended");
	if (call->connection->why_no_engine || !cell)
		return fail(&call->error, EPERM, "Cordon cannot start containers here: %s",
			    call->connection->why_no_engine ?: "");
	if (kind == REQUEST_IMAGE)
		return handle_tool(call);
	if (kind == REQUEST_BROKER_TERMS)
		return tell_terms(call, cell);
	return kind == REQUEST_NOTE_REFUSAL ? note_refusal(call, cell) : set_addresses(call, cell);
}
