// SPDX-License-Identifier: GPL-2.0
/* config.json, and the providers with their users. */
#include "config/settings.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "policy/resolve/protected.h"
#include "services/loader/loader.h"

static int add_user(struct provider *provider, const char *name, char **error)
{
	uint64_t uid = 0;
	bool is_number = text_to_number(name, CORDON_ANY_UID - 1, &uid);
	const struct passwd *user = is_number ? NULL : getpwnam(name);

	if (!user && !is_number)
		return fail(error, ENOENT, "there is no user \"%s\"", name);
	vec_push(&provider->uids, user ? user->pw_uid : uid);
	return 0;
}

static int add_group(struct provider *provider, const char *name, char **error)
{
	uint64_t gid = 0;
	bool is_number = text_to_number(name, UINT32_MAX - 1, &gid);
	const struct group *group = is_number ? getgrgid(gid) : getgrnam(name);

	if (!group && !is_number)
		return fail(error, ENOENT, "there is no group \"%s\"", name);
	vec_push(&provider->gids, group ? group->gr_gid : gid);
	for (char **member = group ? group->gr_mem : NULL; member && *member; member++) {
		const struct passwd *user = getpwnam(*member);

		if (user)
			vec_push(&provider->members, user->pw_uid);
	}
	return 0;
}

static int look_up(struct provider *provider, char **error)
{
	__free char *file = format(CONFIG_DIR "/" PROVIDER_DIR "/%s.json", provider->name);
	int ret = 0;

	json_for_each(user, provider->users)
		ret = ret ?: add_user(provider, json_object_get_string(user), error);
	json_for_each(group, provider->groups)
		ret = ret ?: add_group(provider, json_object_get_string(group), error);
	if (provider->prices) {
		json_object_object_foreach(provider->prices, model, price) {
			(void)price;
			vec_push(&provider->priced, model);
		}
	}
	return blame(ret, (struct origin){ .file = file }, error);
}

/* Anyone in a cell could otherwise rewrite what root then runs. */
static void protect_notifier(const char *words, byte_vec *protected)
{
	for (const char *word = words; *word; word += strlen(word) + 1) {
		__free char *line = copy_string(word);

		for (char *rest = line, *part; (part = strsep(&rest, SHELL_SEPARATORS));) {
			struct stat status;

			if (*part == '/' && !stat(part, &status) && S_ISREG(status.st_mode))
				protected_put(protected, part, false);
		}
	}
}

static void look_up_groups(struct groups *groups, char **flaw)
{
	for (const char *name = groups->names; *name; name += strlen(name) + 1) {
		uint64_t gid = 0;
		bool is_number = text_to_number(name, UINT32_MAX - 1, &gid);
		const struct group *group = is_number ? NULL : getgrnam(name);

		if (group || is_number)
			groups->gids[groups->count++] = group ? group->gr_gid : gid;
		else
			set_error(flaw, CONFIG_DIR "/" CONFIG_FILE ": there is no group \"%s\"",
				  name);
	}
}

void load_settings(struct loaded *loaded, byte_vec *protected)
{
	static char *config_flaw, *providers_flaw;
	static byte_vec gateway_config;
	static provider_vec providers;
	static struct config config;

	config_read(CONFIG_DIR, &config, &config_flaw);
	look_up_groups(&config.approvers, &config_flaw);
	look_up_groups(&config.docker_groups, &config_flaw);
	protect_notifier(config.notify, protected);
	if (*config.notify == '/' && access(config.notify, F_OK) && errno == ENOENT)
		vec_push(&loaded->notices,
			 { format(CONFIG_DIR "/" CONFIG_FILE
					     ": \"notify\" names %s, which does not exist",
				  config.notify) });
	providers_read(CONFIG_DIR, &providers, &providers_flaw);
	/* A bad file of the administrator's may be meant to take the place of one. */
	if (!providers_flaw)
		providers_add_shipped(&providers, &providers_flaw);
	vec_for_each(provider, &providers) {
		protected_put(protected, provider->ca_file, false);
		if (look_up(provider, &providers_flaw))
			continue;
		vec_push(&loaded->providers, *provider);
		wire_put_string(&gateway_config, provider->name);
		wire_put_blob(&gateway_config, provider->text.items, provider->text.count);
	}
	loaded->config = (struct wire){ (const char *)&config, sizeof(config) };
	loaded->config_flaw = config_flaw;
	loaded->providers_flaw = providers_flaw;
	loaded->gateway_config = wire_from(&gateway_config);
}
