// SPDX-License-Identifier: GPL-2.0
#include "daemon/broker/providers.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "daemon/broker/models.h"
#include "daemon/kernel/kernel.h"
#include "daemon/net/networks.h"
#include "daemon/supervisor/channel.h"
#include "daemon/supervisor/services.h"

#define MAX_CHECK_SIZE (64 << 10)

struct provider_set provider_set;
static struct service gateway = { "gateway", { -1, -1, -1, -1 }, 4, GATEWAY_PROGRAM };

static int add_provider(struct provider_set *next, const struct provider *provider, char **error)
{
	for (size_t i = 0; i < json_object_array_length(provider->users); i++) {
		const char *name =
			json_object_get_string(json_object_array_get_idx(provider->users, i));
		uint64_t uid = 0;
		bool is_number = text_to_number(name, CORDON_ANY_UID - 1, &uid);
		const struct passwd *user = is_number ? NULL : getpwnam(name);

		if (!user && !is_number)
			return fail(error, ENOENT, "there is no user \"%s\"", name);
		vec_push(&next->allowed_users,
			 { provider - next->providers.items, user ? user->pw_uid : uid });
	}
	wire_put_string(&next->config, provider->name);
	wire_put_blob(&next->config, provider->text.items, provider->text.count);
	return 0;
}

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
	    !spawn_wait(service_spawn(GATEWAY_PROGRAM, "check", fds, ARRAY_SIZE(fds))))
		read_back(result, MAX_CHECK_SIZE, &bytes);
	in = wire_from(&bytes);
	flaw = wire_string(&in, SIZE_MAX);
	snprintf(next->digest.hex, sizeof(next->digest.hex), "%s", wire_string(&in, DIGEST_LENGTH));
	if (!wire_finished(&in))
		return fail(error, EIO, "cannot run " GATEWAY_PROGRAM " to check the keys");
	return *flaw ? fail(error, EINVAL, "%s", flaw) : 0;
}

int provider_set_prepare(struct provider_set *next, char **error)
{
	int ret = providers_read(CONFIG_DIR, &next->providers, error);

	for (size_t i = 0; !ret && i < next->providers.count; i++) {
		const struct provider *provider = &next->providers.items[i];
		__free char *file = format(CONFIG_DIR "/" PROVIDER_DIR "/%s.json", provider->name);

		ret = blame(add_provider(next, provider, error), (struct origin){ .file = file },
			    error);
	}
	return ret || !next->providers.count ? ret : check_keys(next, error);
}

static void answer(void *request, void *reply)
{
	models_serve(request, reply);
}

static struct channel channel = { sizeof(struct gateway_request), sizeof(struct gateway_reply),
				  answer };

static void stop_gateway(void)
{
	service_stop(&gateway);
	kernel.state->gateway_listener = (struct cordon_listener){};
	for (size_t i = 0; i < gateway.fd_count; i++)
		close_descriptor(&gateway.fds[i]);
	channel_close(&channel);
	models_give_up();
}

static int start_gateway(void)
{
	int *fds = gateway.fds;

	fds[SERVICE_SLOT(SERVICE_CHANNEL_FD)] = channel_open(&channel);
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

void provider_set_apply(struct provider_set *next)
{
	bool stays = gateway.restart && !strcmp(next->digest.hex, provider_set.digest.hex);
	int ret = 0;

	if (!stays)
		stop_gateway();
	provider_set_release(&provider_set);
	provider_set = *next;
	*next = (struct provider_set){};
	if (!stays && provider_set.providers.count)
		ret = start_gateway();
	if (ret)
		log_line("cannot start the model gateway: %s", strerror(-ret));
}

void provider_set_release(struct provider_set *old)
{
	providers_release(&old->providers);
	free(old->allowed_users.items);
	free(old->config.items);
	*old = (struct provider_set){};
}

bool provider_allows(const struct provider *provider, uid_t uid)
{
	vec_for_each(allowed_user, &provider_set.allowed_users) {
		if (&provider_set.providers.items[allowed_user->provider] == provider &&
		    allowed_user->uid == uid)
			return true;
	}
	return false;
}
