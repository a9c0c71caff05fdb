// SPDX-License-Identifier: GPL-2.0
#include "libcordon/launch.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/paths.h"
#include "base/privilege.h"
#include "base/text.h"
#include "config/load.h"
#include "libcordon/consent.h"
#include "libcordon/inspection.h"
#include "libcordon/own_keys.h"
#include "libcordon/programs.h"
#include "libcordon/refresh.h"
#include "policy/match/decide.h"
#include "policy/parse/template.h"
#include "policy/resolve/build.h"
#include "proto/boundary.h"

/* The gateway knows a cell by its label, but clients will not start without a key. */
#define PLACEHOLDER_KEY	     "cordon-placeholder-not-a-real-key"
#define MAX_OPEN_DIRECTORIES 64

static int load(struct launch *launch, const struct launch_plan *plan, byte_vec *secrets,
		char **error)
{
	struct options options = plan->options;

	if (confinement() > 0) {
		struct status status;
		int ret = client_status(&launch->client, &status, error);

		if (ret)
			return ret;
		options.nested = status.confined;
		if (!options.workspace && *status.workspace)
			options.workspace = status.workspace;
	}
	options.nested |= !!plan->within;
	options.purpose = PURPOSE_CONFINE;
	return boundary_load(&launch->boundary, &options, error)			?:
		       consent_check(&launch->boundary, &options, error)		?:
		       credentials_obtain(launch, plan, options.nested, secrets, error) ?:
		       (options.nested || plan->attach || plan->is_for_caller ?
				0 :
				own_keys_obtain(&launch->boundary, secrets, error));
}

/* In a container, the daemon's files are not the caller's, nor the caller's the daemon's. */
static int adapt_to_container(struct launch *launch, char **error)
{
	__free char *parent = NULL, *path = NULL;

	if (!access(STATE_DIR, F_OK) || access(CONTROL_SOCKET, F_OK))
		return 0;
	parent = realpath(getenv("TMPDIR") ?: "/tmp", NULL);
	path = format("%s/cordon-XXXXXX", parent ?: "/tmp");
	if (!mkdtemp(path))
		return fail(error, errno, "cannot make $TMPDIR in %s: %m; mount a tmpfs there",
			    parent ?: "/tmp");
	launch->own_tmp = boundary_keep(&launch->boundary, path);
	boundary_add_value(&launch->boundary, VARIABLE_TMP, path);
	boundary_forgo_review(&launch->boundary);
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	remove(path);
	return 0;
}

void launch_remove_tmp(const struct launch *launch)
{
	if (launch->own_tmp)
		nftw(launch->own_tmp, remove_entry, MAX_OPEN_DIRECTORIES,
		     FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void take_admission(struct launch *launch, const struct admission *admission)
{
	uint64_t left = admission->time_left;

	launch->admission = *admission;
	launch->deadline = left == UNLIMITED ? UNLIMITED : now_ms() + left;
}

int launch_create(struct launch *launch, const struct launch_plan *plan, char **error)
{
	struct request request = { plan->attach ? REQUEST_ATTACH : REQUEST_CREATE, plan->within,
				   .create = { .pid = plan->attach, .kin = plan->kin } };
	__free byte_vec rules = {}, encoded_terms = {}, secrets = {};
	__cleanup(terms_release) struct terms terms = {};
	union reply reply;
	int ret;

	ret = load(launch, plan, &secrets, error);
	ret = ret ?: adapt_to_container(launch, error);
	ret = ret   ?:
		      boundary_encode(&launch->boundary, plan->name, plan->keep, &rules,
				      &encoded_terms, error);
	request.create.rules = wire_from(&rules);
	request.create.terms = wire_from(&encoded_terms);
	request.create.secrets = wire_from(&secrets);
	ret = ret ?: client_call(&launch->client, &request, &reply, error);
	if (ret) {
		launch_remove_tmp(launch);
		return ret;
	}

	take_admission(launch, &reply.admission);
	launch->admission.tmp = launch->own_tmp ?: launch->admission.tmp;
	vec_push(&launch->boundary.values, { VARIABLE_TMP, launch->admission.tmp });
	terms_decode(&request.create.terms, &terms);
	launch->capabilities = terms.capabilities;
	launch->name = plan->name;
	vec_for_each(variable, &plan->options.variables) {
		if (strchr(*variable, '='))
			vec_push(&launch->variables, *variable);
	}
	ret = programs_create_cells(launch, &plan->options, error);
	return ret || plan->attach	    ? ret :
	       trust_prepare(launch, error) ?:
					      refresh_start(launch, error);
}

int launch_existing(struct launch *launch, enum request_kind kind, const char *cell, char **error)
{
	struct terms terms = {};
	rule_vec rules = {};
	union reply reply;
	bool is_sound;
	int ret = client_call(&launch->client, &(struct request){ kind, cell }, &reply, error);

	if (ret)
		return ret;

	take_admission(launch, &reply.description.admission);
	terms_decode(&reply.description.terms, &terms);
	is_sound = rules_decode(reply.description.rules, &rules) &&
		   wire_finished(&reply.description.terms);
	launch->boundary = terms_view(&terms, &rules);
	launch->admission.tmp = variable_path(&terms.values, VARIABLE_TMP) ?: launch->admission.tmp;
	launch->boundary.uid = launch->admission.user;
	launch->capabilities = terms.capabilities;
	return is_sound ? 0 : fail(error, EPROTO, "cordond's answer is malformed");
}

int launch_create_job(const struct launch *parent, struct client *client, bool shares_tmp,
		      uint64_t timeout, struct admission *admission, char **error)
{
	static byte_vec rule_lists[2];
	struct terms terms = { "", parent->boundary.name, "", .capabilities = UINT64_MAX };
	__free char *within = format("%" PRIu64, parent->admission.id);
	byte_vec *rules = &rule_lists[shares_tmp];
	__free byte_vec encoded = {};
	union reply reply;
	int ret = 0;

	if (!rules->count) {
		__cleanup(boundary_release) struct boundary boundary = {};

		ret = boundary_transparent(&boundary, shares_tmp, error);
		if (ret)
			return ret;
		rules_encode(&boundary.rules, rules);
	}
	/* For the cells that are started within it. */
	vec_push(&terms.values, { VARIABLE_WORKSPACE,
				  variable_path(&parent->boundary.values, VARIABLE_WORKSPACE) });
	memset(terms.limits, 0xff, sizeof(terms.limits));
	terms.limits[LIMIT_TIMEOUT] = timeout;
	terms_encode(&terms, &encoded);
	terms_release(&terms);

	ret = client_call(client,
			  &(struct request){ REQUEST_CREATE, within,
					     .create = { wire_from(rules), wire_from(&encoded) } },
			  &reply, error);
	if (!ret)
		*admission = reply.admission;
	return ret;
}

void launch_release(struct launch *launch)
{
	boundary_release(&launch->boundary);
	client_release(&launch->client);
	free(launch->variables.items);
	launch->variables = (string_vec){};
}

static const char *why_not_entered(int code)
{
	switch (code) {
	case ESRCH:
		return "it has ended";
	case EXDEV:
		return "paths mean something else in a chroot; start the cell outside it";
	case EAGAIN:
		return "it, or a cell around it, has all the processes that its limit allows";
	case EBUSY:
		return "it, or a cell around it, is frozen; see \"cordon thaw\"";
	case E2BIG:
		return "this process is in too many cells already";
	case ENOMEM:
		return "the kernel has no room for another label";
	default:
		return "the kernel does not run Cordon's hooks; see \"cordon doctor\"";
	}
}

const char *admission_enter(const struct admission *admission, struct client *client)
{
	static char *why;

	errno = 0;
	prctl(CORDON_PR_ENTER, (unsigned long)admission->slot, admission->ticket, 0, 0);
	if (errno != EISCONN)
		return why_not_entered(errno);
	if (!admission->needs_settling)
		return NULL;
	errno = -client_call(client, &(struct request){ REQUEST_SETTLE }, NULL, &why);
	return errno ? why : NULL;
}

int launch_enter(struct launch *launch, char **error)
{
	const char *why = admission_enter(&launch->admission, &launch->client);

	return why ? fail(error, errno, "cannot enter cell %" PRIu64 ": %s", launch->admission.id,
			  why) :
		     0;
}

void launch_end(const struct admission *admission)
{
	prctl(CORDON_PR_END, (unsigned long)admission->slot, admission->ticket, 0, 0);
}

const struct gateway_variables gateway_variables[APIS] = {
	[API_ANTHROPIC] = { "ANTHROPIC_BASE_URL", "", "ANTHROPIC_API_KEY" },
	[API_OPENAI] = { "OPENAI_BASE_URL", "/v1", "OPENAI_API_KEY" },
	[API_GEMINI] = { "GOOGLE_GEMINI_BASE_URL", "", "GEMINI_API_KEY" },
};

/* By these, a cloud's own clients find the gateway. */
static void add_cloud(struct launch *launch, enum api api, string_vec *variables)
{
	static const struct {
		enum cloud cloud;
		enum api api;
		const char *name;
		const char *path; /* NULL for a key */
	} known[] = {
		{ CLOUD_AZURE, API_OPENAI, "AZURE_OPENAI_ENDPOINT", "" },
		{ CLOUD_AZURE, API_OPENAI, "AZURE_OPENAI_API_KEY" },
		{ CLOUD_BEDROCK, API_ANTHROPIC, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "" },
		{ CLOUD_BEDROCK, API_ANTHROPIC, "ANTHROPIC_BEDROCK_BASE_URL", "" },
		{ CLOUD_BEDROCK, API_ANTHROPIC, "AWS_BEARER_TOKEN_BEDROCK" },
		{ CLOUD_VERTEX, API_ANTHROPIC, "ANTHROPIC_VERTEX_BASE_URL", "/v1" },
		{ CLOUD_VERTEX, API_GEMINI, "GOOGLE_VERTEX_BASE_URL", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (known[i].api != api || known[i].cloud != launch->admission.clouds[api])
			continue;
		vec_push(variables,
			 arena_keep(&launch->boundary.arena,
				    known[i].path ?
					    format("%s=http://" CORDON_GATEWAY_HOST "/%s%s",
						   known[i].name, launch->admission.providers[api],
						   known[i].path) :
					    format("%s=" PLACEHOLDER_KEY, known[i].name)));
	}
}

static void add_gateway(struct launch *launch, string_vec *variables)
{
	const struct gateway_variables *apis = gateway_variables;

	for (int api = 0; api < APIS; api++) {
		const char *provider = launch->admission.providers[api];

		if (!*provider)
			continue;
		vec_push(variables, arena_keep(&launch->boundary.arena,
					       format("%s=http://" CORDON_GATEWAY_HOST "/%s%s",
						      apis[api].url, provider, apis[api].path)));
		vec_push(variables, arena_keep(&launch->boundary.arena,
					       format("%s=" PLACEHOLDER_KEY, apis[api].key)));
		add_cloud(launch, api, variables);
	}
}

/* To what the profile sets, or else to what it lets the cell inherit. */
static void add_words(struct launch *launch, string_vec *variables, const char *name,
		      const char *words)
{
	__free char *start = format("%s=", name), *key = format("%c%s", KEY_ENVIRONMENT, name);
	const char *before = words ? getenv(name) : NULL;

	if (before && decide(&launch->boundary, RIGHT_ENV, key, NULL).outcome != OUTCOME_ALLOW)
		before = NULL;
	vec_for_each(variable, variables)
		before = text_after(*variable, start) ?: before;
	if (words)
		vec_push(variables, arena_keep(&launch->boundary.arena,
					       format("%s%s%s%s", start, before ?: "",
						      before && *before ? " " : "", words)));
}

int launch_variables(struct launch *launch, string_vec *variables, char **error)
{
	__free char *for_git = credentials_for_git(&launch->boundary);
	__free char *for_chromium = trust_for_chromium(launch);
	struct arena *arena = &launch->boundary.arena;

	vec_push(variables, arena_keep(arena, format("TMPDIR=%s", launch->admission.tmp)));
	add_gateway(launch, variables);
	trust_list(launch, variables);
	vec_for_each(setting, &launch->boundary.settings) {
		__free char *value = NULL;
		int ret = variables_expand(&launch->boundary, setting->value, &value, error);

		if (ret)
			return ret;
		if (value)
			vec_push(variables,
				 arena_keep(arena, format("%s=%s", setting->name, value)));
	}
	vec_push_all(variables, &launch->variables);
	credentials_list(launch, variables);
	add_words(launch, variables, "GIT_CONFIG_PARAMETERS", for_git);
	add_words(launch, variables, "JAVA_TOOL_OPTIONS", trust_for_java(launch));
	add_words(launch, variables, "CHROME_EXTRA_FLAGS", for_chromium);
	vec_push(variables,
		 arena_keep(arena, format("CORDON_CELL=%" PRIu64, launch->admission.id)));
	return 0;
}

int launch_workdir(const struct launch *launch, char **path, char **error)
{
	const struct boundary *boundary = &launch->boundary;
	const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE) ?: "";
	__free char *workdir = NULL;
	int ret;

	if (!boundary->workdir)
		return 0;
	ret = variables_expand(boundary, boundary->workdir, &workdir, error);
	if (ret)
		return ret;
	if (!workdir)
		return fail(error, ENOENT, "the workdir %s has a variable with no value",
			    boundary->workdir);

	*path = *workdir == '/' ? take(workdir) : format("%s/%s", workspace, workdir);
	return 0;
}
