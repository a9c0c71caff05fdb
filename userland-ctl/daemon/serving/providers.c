// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/providers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "daemon/kernel/kernel.h"
#include "daemon/kernel/network.h"
#include "daemon/kernel/secrets.h"
#include "daemon/net/networks.h"
#include "daemon/serving/models.h"
#include "daemon/supervisor/channel.h"
#include "daemon/supervisor/services.h"
#include "proto/gate.h"

#define MAX_CHECK_SIZE (64 << 10)

struct provider_set provider_set;
static struct service gateway = { "gateway", { -1, -1, -1, -1, -1 }, 5, PROXY_PROGRAM };

/* The daemon never sees a key. It has the gateway's program look at them. */
static int check_keys(struct provider_set *next, char **error)
{
	__close int config = memory_file("providers", &next->config),
		    result = memfd_create("check", MFD_CLOEXEC);
	const int fds[] = { [SERVICE_SLOT(GATEWAY_CHECK_FD)] = result,
			    [SERVICE_SLOT(GATEWAY_LISTENER_FD)] = -1,
			    [SERVICE_SLOT(GATEWAY_CONFIG_FD)] = config };
	__free byte_vec bytes = {};
	const char *flaw;
	struct wire in;

	if (config >= 0 && result >= 0 &&
	    !spawn_wait(service_spawn(PROXY_PROGRAM, "check", fds, ARRAY_SIZE(fds))))
		read_back(result, MAX_CHECK_SIZE, &bytes);
	in = wire_from(&bytes);
	flaw = wire_string(&in, SIZE_MAX);
	snprintf(next->digest.hex, sizeof(next->digest.hex), "%s", wire_string(&in, DIGEST_LENGTH));
	if (!wire_finished(&in))
		return fail(error, EIO, "cannot run " PROXY_PROGRAM " to check the keys");
	return *flaw ? fail(error, EINVAL, "%s", flaw) : 0;
}

/* By way of the wire, which takes all its strings and lists along. */
static provider_vec copy_providers(provider_vec providers, struct arena *arena)
{
	struct loaded copy = { .providers = providers };
	byte_vec bytes = {};
	struct wire in;

	loaded_encode(&copy, &bytes);
	arena_keep(arena, bytes.items);
	in = wire_from(&bytes);
	message_decode(loaded_fields, &in, &copy, arena);
	return copy.providers;
}

static bool has_keys(const provider_vec *providers)
{
	return vec_find(provider, providers, !provider->has_own_keys);
}

int provider_set_prepare(const struct loaded *loaded, struct provider_set *next, char **error)
{
	int ret = *loaded->providers_flaw ? fail(error, EINVAL, "%s", loaded->providers_flaw) : 0;

	next->providers = copy_providers(loaded->providers, &next->arena);
	bytes_append(&next->config, loaded->gateway_config.next, loaded->gateway_config.left);
	if (!has_keys(&next->providers))
		next->digest = digest_of(next->config.items, next->config.count);
	return (has_keys(&next->providers) ? check_keys(next, error) : 0) ?: ret;
}

static void answer(void *request, void *reply)
{
	models_serve(request, reply);
}

static struct channel channel = { sizeof(struct gateway_request), sizeof(struct gateway_reply),
				  answer };

static uint64_t listener_port(uint64_t cookie)
{
	const struct cordon_network *network = network_find(cookie);

	return (network ? network->listeners[CORDON_LISTENERS] : kernel.state->gateway_listener)
		.port;
}

static void answer_for_connections(void *untyped_request, void *untyped_reply)
{
	const struct gate_request *request = untyped_request;
	struct gate_reply *reply = untyped_reply;

	if (request->kind == GATE_LISTENER) {
		reply->number = request->number;
		channel_attach(networks_next_listener(FOR_GATEWAY, &reply->number));
	} else if (request->kind == GATE_CLAIM) {
		reply->yes = flow_take(request->network, &request->endpoint, &reply->flow) &&
			     reply->flow.listener_port == listener_port(request->network);
		reply->owner = reply->flow.uid;
	}
}

static struct channel for_connections = { sizeof(struct gate_request), sizeof(struct gate_reply),
					  answer_for_connections };

static void stop_gateway(void)
{
	service_stop(&gateway);
	kernel.state->gateway_listener = (struct cordon_listener){};
	for (size_t i = 0; i < gateway.fd_count; i++)
		close_descriptor(&gateway.fds[i]);
	channel_close(&channel);
	channel_close(&for_connections);
	models_give_up();
}

static int start_gateway(void)
{
	int *fds = gateway.fds;

	fds[SERVICE_SLOT(SERVICE_CHANNEL_FD)] = channel_open(&for_connections);
	fds[SERVICE_SLOT(GATEWAY_CHANNEL_FD)] = channel_open(&channel);
	fds[SERVICE_SLOT(GATEWAY_LISTENER_FD)] =
		loopback_listen(false, false, &kernel.state->gateway_listener);
	fds[SERVICE_SLOT(GATEWAY_CONFIG_FD)] = memory_file("providers", &provider_set.config);
	fds[SERVICE_SLOT(GATEWAY_NETWORKS_FD)] = networks_eventfd(FOR_GATEWAY);
	for (size_t i = 0; i < gateway.fd_count; i++) {
		if (fds[i] < 0)
			return fds[i];
	}
	service_start(&gateway);
	return 0;
}

/* Only a launcher outside every cell can bring one, or a cell could call with a stranger's key. */
static const struct cell *key_holder(const struct cell *cell)
{
	return cell->enclosing[0] ? cell_by_id(cell->enclosing[0]) : cell;
}

bool provider_find_own_key(const struct provider *provider, const struct cell *cell,
			   char key[MAX_CREDENTIAL_LENGTH + 1])
{
	const struct cell *holder = cell && provider->has_own_keys ? key_holder(cell) : NULL;
	char unused[MAX_CREDENTIAL_LENGTH + 1];

	/* What the administrator has set up for this user comes first. */
	return holder && !holder->binding &&
	       !vec_find(other, &provider_set.providers,
			 other->api == provider->api && provider_lists(other, holder->user)) &&
	       secrets_find(holder->id, own_key_names[provider->api], key ?: unused);
}

static bool has_own_key(const struct cell *cell)
{
	return cell->stage <= STAGE_LIVE && cell->placement.table &&
	       cell->placement.table->ruleset->allows_models &&
	       vec_find(provider, &provider_set.providers,
			provider_find_own_key(provider, cell, NULL));
}

/* A host on which nobody calls a model does without the gateway. */
static bool is_gateway_needed(void)
{
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell_in_kernel(cell)->flags & CORDON_CELL_MODELS && !cell->enclosing[0] &&
		    vec_find(provider, &provider_set.providers,
			     provider_find_own_key(provider, cell, NULL)))
			return true;
	}
	return has_keys(&provider_set.providers);
}

int providers_prepare_for(const struct cell *cell, const struct boundary *boundary, char **error)
{
	__free provider_vec usable = {};
	bool brings_key = cell && has_own_key(cell);
	int ret;

	vec_for_each(provider, &provider_set.providers) {
		if (!provider->has_own_keys || (boundary->limits[LIMIT_SPEND] != UNLIMITED &&
						provider_find_own_key(provider, cell, NULL)))
			vec_push(&usable, *provider);
	}
	ret = providers_check_budget(&usable, boundary, error);
	if (!ret && brings_key && !channel.readable)
		ret = fail_on(error, start_gateway(), "cannot start the model gateway");
	return ret;
}

void provider_set_apply(struct provider_set *next)
{
	bool stays = gateway.restart && !strcmp(next->digest.hex, provider_set.digest.hex);
	int ret = 0;

	if (!stays)
		stop_gateway();
	provider_set_release(&provider_set);
	provider_set = *next;
	*next = (struct provider_set){};
	if (!stays && is_gateway_needed())
		ret = start_gateway();
	if (ret)
		log_line("cannot start the model gateway: %s", strerror(-ret));
}

void provider_set_release(struct provider_set *old)
{
	arena_release(&old->arena);
	free(old->config.items);
	*old = (struct provider_set){};
}

bool provider_admits(const struct provider *provider, const struct ucred *process)
{
	__free word_vec groups = {};

	if (vec_has(&provider->uids, process->uid))
		return true;
	/* As for a binding, it is the process's groups that count, so a new member needs no reload.
	 */
	if (provider->gids.count)
		groups_of_process(process->pid, process->uid, &groups);
	return vec_find(group, &groups, vec_has(&provider->gids, *group));
}

bool provider_lists(const struct provider *provider, uid_t user)
{
	return vec_has(&provider->uids, user) || vec_has(&provider->members, user);
}
