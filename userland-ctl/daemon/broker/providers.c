// SPDX-License-Identifier: GPL-2.0
#include "daemon/broker/providers.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/files.h"
#include "base/json.h"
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

static int add_user(struct audience *audience, const char *name, char **error)
{
	uint64_t uid = 0;
	bool is_number = text_to_number(name, CORDON_ANY_UID - 1, &uid);
	const struct passwd *user = is_number ? NULL : getpwnam(name);

	if (!user && !is_number)
		return fail(error, ENOENT, "there is no user \"%s\"", name);
	vec_push(&audience->users, user ? user->pw_uid : uid);
	return 0;
}

static int add_group(struct audience *audience, const char *name, char **error)
{
	uint64_t gid = 0;
	bool is_number = text_to_number(name, UINT32_MAX - 1, &gid);
	const struct group *group = is_number ? getgrgid(gid) : getgrnam(name);

	if (!group && !is_number)
		return fail(error, ENOENT, "there is no group \"%s\"", name);
	vec_push(&audience->groups, group ? group->gr_gid : gid);
	for (char **member = group ? group->gr_mem : NULL; member && *member; member++) {
		const struct passwd *user = getpwnam(*member);

		if (user)
			vec_push(&audience->members, user->pw_uid);
	}
	return 0;
}

static void audience_release(struct audience *audience)
{
	free(audience->users.items);
	free(audience->groups.items);
	free(audience->members.items);
}

/* Takes over @provider. */
static int add_provider(struct provider_set *next, struct provider *provider, char **error)
{
	__free char *file = format(CONFIG_DIR "/" PROVIDER_DIR "/%s.json", provider->name);
	struct audience audience = {};
	int ret = 0;

	json_for_each(user, provider->users)
		ret = ret ?: add_user(&audience, json_object_get_string(user), error);
	json_for_each(group, provider->groups)
		ret = ret ?: add_group(&audience, json_object_get_string(group), error);
	if (ret) {
		audience_release(&audience);
		provider_release(provider);
		return blame(ret, (struct origin){ .file = file }, error);
	}
	vec_push(&next->providers, *provider);
	vec_push(&next->audiences, audience);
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
	__free provider_vec read = {};
	int ret = providers_read(CONFIG_DIR, &read, error);

	vec_for_each(provider, &read)
		ret = add_provider(next, provider, error) ?: ret;
	return (next->providers.count ? check_keys(next, error) : 0) ?: ret;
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
	vec_for_each(audience, &old->audiences)
		audience_release(audience);
	free(old->audiences.items);
	free(old->config.items);
	*old = (struct provider_set){};
}

static bool has_id(const word_vec *ids, uint32_t wanted)
{
	vec_for_each(id, ids) {
		if (*id == wanted)
			return true;
	}
	return false;
}

static const struct audience *audience_of(const struct provider *provider)
{
	return &provider_set.audiences.items[provider - provider_set.providers.items];
}

bool provider_admits(const struct provider *provider, const struct ucred *process)
{
	const struct audience *audience = audience_of(provider);
	__free word_vec groups = {};

	if (has_id(&audience->users, process->uid))
		return true;
	/* As for a binding, it is the process's groups that count, so a new member needs no reload.
	 */
	if (audience->groups.count)
		groups_of_process(process->pid, process->uid, &groups);
	vec_for_each(group, &groups) {
		if (has_id(&audience->groups, *group))
			return true;
	}
	return false;
}

bool provider_lists(const struct provider *provider, uid_t user)
{
	return has_id(&audience_of(provider)->users, user) ||
	       has_id(&audience_of(provider)->members, user);
}
