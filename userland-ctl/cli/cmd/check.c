// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/cli.h"
#include "config/agent.h"
#include "config/binding.h"
#include "config/endpoint.h"
#include "config/load.h"
#include "config/lockout.h"
#include "config/misnamed.h"
#include "config/program.h"
#include "config/provider.h"
#include "config/settings.h"
#include "config/syntax/fields.h"
#include "policy/compile/judge.h"
#include "policy/rules/glob.h"
#include "proto/boundary.h"

static bool announce(const struct arguments *arguments, const char *subject, int ret,
		     const char *error)
{
	json_object *result;

	if (!arguments->json && ret)
		complain(EXIT_FAILURE, error);
	else if (!arguments->json)
		print_line(stdout, "%s: ok", subject);
	if (!arguments->json)
		return !ret;

	result = json_object_new_object();
	json_add_text(result, "profile", subject);
	json_add_bool(result, "ok", !ret);
	json_add_text(result, "error", ret ? error : NULL);
	json_print(result);
	return !ret;
}

/* All that "cordon run" would refuse before it came to the kernel. */
static int check_boundary(struct boundary *boundary, const char *subject, const char *config_dir,
			  char **error)
{
	__free byte_vec rules = {}, terms = {};
	int ret = boundary_encode(boundary, NULL, false, &rules, &terms, error);

	ret = ret ?: judge_compiled(boundary, NULL, NULL, error);
	ret = ret ?: providers_check_budget_in(config_dir, true, boundary, error);
	if (ret)
		set_error(error, "%s: %s", subject, *error);
	return ret;
}

static bool check_profile(const struct arguments *arguments, const char *profile)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	struct options options = { .profiles = { &profile, 1, 1 },
				   .workspace = arguments->plan.options.workspace,
				   .whom = arguments->config ? FOR_OTHER_USER : FOR_CALLER,
				   .home = SOME_HOME,
				   .config_dir = arguments->config };
	__free char *error = NULL;
	int ret = boundary_load(&boundary, &options, &error);

	ret = ret ?: programs_check(&boundary, &options, &error);
	ret = ret ?: check_boundary(&boundary, profile, arguments->config, &error);
	return announce(arguments, profile, ret, error);
}

static bool check_binding(const struct arguments *arguments, const char *file)
{
	__cleanup(binding_release) struct binding binding = {};
	__free byte_vec protected = {};
	__free char *error = NULL;
	int ret = binding_read(file, &binding, &error) ?:
			  binding_check(&binding, arguments->config, true, &protected, &error);
	__free char *place = NULL;

	/* The other administrators are known only on the host. */
	if (!ret && ONE_OF(binding.user ?: "0", "0", "root") &&
	    ONE_OF(binding.group ?: "0", "0", "root") && (place = lockout_find(&binding, 0, NULL)))
		ret = fail(
			&error, EPERM,
			"%s would confine %s, which root needs to log in and reload; " LOCKOUT_ADVICE,
			file, place);
	return announce(arguments, file, ret, error);
}

static bool check_endpoint(const struct arguments *arguments, const char *file)
{
	__cleanup(endpoint_release) struct endpoint endpoint = {};
	__free char *error = NULL;
	int ret = endpoint_read(file, arguments->config, &endpoint, &error);

	return announce(arguments, file, ret, error);
}

static bool check_provider(const struct arguments *arguments, const char *file)
{
	__cleanup(provider_release) struct provider provider = {};
	__free char *error = NULL;
	int ret = provider_read(file, &provider, &error);

	return announce(arguments, file, ret, error);
}

static bool check_agent(const struct arguments *arguments, const char *file)
{
	__cleanup(agent_release) struct agent agent = {};
	__free char *error = NULL;
	int ret = agent_read(file, &agent, &error);

	return announce(arguments, file, ret, error);
}

static bool has_entry(const char *config, const char *name)
{
	__free char *path = format("%s/%s", config, name);

	return !access(path, F_OK);
}

static bool check_settings(const struct arguments *arguments)
{
	__free char *file = format("%s/" CONFIG_FILE, arguments->config), *error = NULL;
	int ret = config_read(arguments->config, &(struct config){}, &error);

	return announce(arguments, file, ret, error);
}

static bool check_config(const struct arguments *arguments)
{
	__cleanup(arena_release) struct arena arena = {};
	__cleanup(globfree) glob_t profiles = {};
	__free char *endpoint_dir = format("%s/" ENDPOINT_DIR, arguments->config);
	__free char *provider_dir = format("%s/" PROVIDER_DIR, arguments->config);
	__free char *agent_dir = format("%s/" AGENT_DIR, arguments->config);
	__free string_vec bindings = {}, endpoints = {}, providers = {}, agents = {}, misnamed = {};
	__free byte_vec pattern = {};
	__free char *error = NULL;
	struct stat status;
	bool ok = true;
	int ret;

	if (stat(arguments->config, &status))
		ret = fail(&error, errno, "cannot read %s: %m", arguments->config);
	else if (!S_ISDIR(status.st_mode))
		ret = fail(&error, ENOTDIR, "--config takes the directory that holds %s",
			   arguments->config);
	else
		ret = binding_files(arguments->config, &arena, &bindings, &error);
	ret = ret ?: fields_files(endpoint_dir, &arena, &endpoints, &error);
	ret = ret ?: fields_files(provider_dir, &arena, &providers, &error);
	ret = ret ?: fields_files(agent_dir, &arena, &agents, &error);
	if (ret)
		return announce(arguments, arguments->config, ret, error);

	glob_quote(&pattern, arguments->config);
	bytes_append_string(&pattern, "/profiles/*.json");
	glob(pattern.items, 0, NULL, &profiles);
	if (has_entry(arguments->config, CONFIG_FILE)) {
		ok = check_settings(arguments);
	} else if (!profiles.gl_pathc && !endpoints.count && !providers.count && !agents.count &&
		   !has_entry(arguments->config, "bindings.d")) {
		ret = fail(&error, ENOENT,
			   "%s has neither bindings.d nor profiles nor " CONFIG_FILE,
			   arguments->config);
		return announce(arguments, arguments->config, ret, error);
	}
	misnamed_find(arguments->config, &arena, &misnamed);
	vec_for_each(sentence, &misnamed)
		complain(0, *sentence);
	vec_for_each(file, &providers)
		ok &= check_provider(arguments, *file);
	for (size_t i = 0; i < profiles.gl_pathc; i++)
		ok &= check_profile(arguments, profiles.gl_pathv[i]);
	vec_for_each(file, &bindings)
		ok &= check_binding(arguments, *file);
	vec_for_each(file, &endpoints)
		ok &= check_endpoint(arguments, *file);
	vec_for_each(file, &agents)
		ok &= check_agent(arguments, *file);
	return ok;
}

static int check(struct arguments *arguments)
{
	bool ok = true;

	if (!arguments->config == !arguments->count)
		return usage_error(&check_command, "give either profiles or --config DIR");
	if (arguments->config)
		return !check_config(arguments);
	for (int i = 0; i < arguments->count; i++)
		ok &= check_profile(arguments, arguments->operands[i]);
	return !ok;
}

const struct command check_command = {
	.name = "check",
	.synopsis = "[OPTION]... PROFILE... | --config DIR",
	.summary = "Check profiles, or a whole configuration",
	.details = "Needs no daemon. Exits 0 if all are sound, and 1 if not.\n",
	.example = "cordon check ./agent.json",
	.takes = TAKES_WORKSPACE | TAKES_CONFIG | TAKES_JSON,
	.max_operands = ANY_NUMBER,
	.run = check,
};
