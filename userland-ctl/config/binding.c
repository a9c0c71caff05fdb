// SPDX-License-Identifier: GPL-2.0
#include "config/binding.h"

#include <errno.h>
#include <stddef.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/load.h"
#include "config/provider.h"
#include "config/syntax/fields.h"
#include "policy/compile/judge.h"
#include "policy/parse/pattern.h"
#include "policy/resolve/protected.h"
#include "policy/resolve/symlinks.h"
#include "policy/rules/entries.h"

struct key {
	const char *name;
	size_t field; /* 0 for one that is not a string */
};

static const struct key top_keys[] = {
	{ "match", 0 },
	{ "dry_run", 0 },
	{ "shared_limits", 0 },
	{ "profile", offsetof(struct binding, profile) },
	{ "workspace", offsetof(struct binding, workspace) },
	{ "each", offsetof(struct binding, each) },
};

static const struct key match_keys[] = {
	{ "user", offsetof(struct binding, user) },
	{ "group", offsetof(struct binding, group) },
	{ "exe", offsetof(struct binding, exe) },
	{ "cgroup", offsetof(struct binding, cgroup) },
};

#define reject(binding, ...) reject_value((binding)->file, __VA_ARGS__)

int binding_files(const char *config_dir, struct arena *arena, string_vec *files, char **error)
{
	__free char *directory = format("%s/bindings.d", config_dir);
	int ret = fields_files(directory, arena, files, error);

	if (files->count > CORDON_MAX_BINDINGS)
		return fail(error, E2BIG, "%s: more than %d bindings", directory,
			    CORDON_MAX_BINDINGS);
	return ret;
}

static int read_strings(struct binding *binding, json_object *object, const struct key *keys,
			size_t count, char **error)
{
	json_object_object_foreach(object, name, value) {
		bool is_id = json_object_is_type(value, json_type_int) && keys == match_keys;
		const struct key *key = keys;

		while (key < keys + count && strcmp(key->name, name))
			key++;
		if (key == keys + count)
			return reject(binding, value, error,
				      "unknown key \"%s\"; did you mean \"%s\"?", name,
				      text_nearest(name, &keys->name, count, sizeof(*keys)));
		if (!key->field)
			continue;
		if (!is_id && !json_object_get_string_len(value))
			return reject(binding, value, error,
				      "\"%s\" must be a string, and not empty", name);
		*(const char **)((char *)binding + key->field) =
			boundary_keep(&binding->matcher, json_object_get_string(value));
	}
	return 0;
}

static int add_matcher(struct binding *binding, json_object *value, enum right right,
		       const char *prefix, char **error)
{
	struct rule model = { VERB_ALLOW, right }, *rule;
	__free char *text = NULL;
	int ret;

	if (!value)
		return 0;
	if (*json_object_get_string(value) != '/')
		return reject(binding, value, error, "this must be a path from /");

	text = format("%s%s", prefix, json_object_get_string(value));
	rule = boundary_add_rule(&binding->matcher, &model, error);
	ret = rule ? boundary_add_patterns(&binding->matcher, rule, text, false, error) : -E2BIG;
	return blame(ret, document_origin(binding->file, value), error);
}

static int read_match(struct binding *binding, json_object *top, char **error)
{
	json_object *match = json_object_object_get(top, "match");
	int ret;

	if (!json_object_is_type(match, json_type_object) || !json_object_object_length(match))
		return reject(binding, match ?: top, error,
			      "a binding needs a \"match\" with a user, group, exe or cgroup");
	ret = read_strings(binding, match, match_keys, ARRAY_SIZE(match_keys), error);
	if (!ret && binding->cgroup && path_beneath(binding->cgroup, "/sys/fs/cgroup"))
		return reject(binding, match, error, "give the cgroup as /proc/PID/cgroup does");

	ret = ret   ?:
		      add_matcher(binding, json_object_object_get(match, "exe"), RIGHT_EXEC, "",
				  error);
	/* Before the cgroup is added, since that is no file. */
	ret = ret ?: symlinks_resolve(&binding->matcher, error);
	return ret   ?:
		       add_matcher(binding, json_object_object_get(match, "cgroup"), RIGHT_CONNECT,
				   "unix:", error);
}

static int read_shared_limits(struct binding *binding, json_object *given, char **error)
{
	uint64_t *limits = binding->shared.limits;

	if (!json_object_is_type(given, json_type_object))
		return reject(binding, given, error,
			      "\"shared_limits\" must be an object, such as { \"spend_usd\": 50 }");
	binding->shared.are_set = true;
	memset(binding->shared.limits, 0xff, sizeof(binding->shared.limits));
	json_object_object_foreach(given, name, amount) {
		__free char *text = document_amount(amount);

		if (limit_set(limits, name, text, error))
			return blame(-EINVAL, document_origin(binding->file, amount ?: given),
				     error);
	}
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		if (limits[limit] != UNLIMITED && limit != LIMIT_SPEND &&
		    limit != LIMIT_SPEND_PERIOD && limit != LIMIT_TOOL_CALLS)
			return reject(
				binding, given, error,
				"only spend_usd, spend_period and tool_calls can be shared, and not %s",
				limit_names[limit]);
	}
	if (limits[LIMIT_SPEND_PERIOD] != UNLIMITED && limits[LIMIT_SPEND] == UNLIMITED)
		return reject(binding, given, error, "a shared spend_period needs a spend_usd");
	return 0;
}

int binding_parse(const char *file, const byte_vec *text, struct binding *binding, char **error)
{
	__cleanup(document_release) json_object *top = NULL;
	const char *name = basename(file);
	json_object *dry_run, *shared;
	int ret;

	/* Without the file's name, so that its hash outlasts a rename. */
	wire_put_blob(&binding->sources, text->items ?: "", text->count);
	binding->file = boundary_keep(&binding->matcher, file);
	binding->name =
		arena_keep(&binding->matcher.arena,
			   must(strndup(name, (strrchr(name, '.') ?: strchr(name, 0)) - name)));

	ret = document_parse(binding->file, text->items, text->count, &top, error);
	ret = ret ?: read_strings(binding, top, top_keys, ARRAY_SIZE(top_keys), error);
	ret = ret ?: read_match(binding, top, error);
	if (!ret && json_object_object_get_ex(top, "shared_limits", &shared))
		ret = read_shared_limits(binding, shared, error);
	if (ret)
		return ret;

	dry_run = json_object_object_get(top, "dry_run");
	if (dry_run && !json_object_is_type(dry_run, json_type_boolean))
		return reject(binding, dry_run, error, "\"dry_run\" must be true or false");
	binding->dry_run = json_object_get_boolean(dry_run);
	if (!binding->profile)
		return reject(binding, top, error, "a binding needs a \"profile\"");
	if (!binding->exe && !binding->cgroup && ONE_OF(binding->user ?: "0", "0", "root") &&
	    ONE_OF(binding->group ?: "0", "0", "root"))
		return reject(binding, top, error, LOCKS_OUT_ROOT);
	if (binding->each && (strcmp(binding->each, "cgroup") || !binding->cgroup))
		return reject(
			binding, json_object_object_get(top, "each"), error,
			"\"each\" can only be \"cgroup\", in a binding that matches by cgroup");
	if (binding->workspace && *binding->workspace != '/')
		return reject(binding, json_object_object_get(top, "workspace"), error,
			      "this must be a path from /");
	return 0;
}

int binding_read(const char *file, struct binding *binding, char **error)
{
	__free byte_vec text = {};

	return load_file(file, MAX_DOCUMENT_SIZE, &text, error) ?:
		       binding_parse(file, &text, binding, error);
}

void binding_release(struct binding *binding)
{
	boundary_release(&binding->matcher);
	free(binding->sources.items);
}

static int check_budgets(const char *config_dir, const struct boundary *boundary, char **error)
{
	struct boundary view = *boundary;

	if (view.limits[LIMIT_SPEND] == UNLIMITED)
		view.limits[LIMIT_SPEND] = shared_limit(&boundary->shared, LIMIT_SPEND);
	return providers_check_budget_in(config_dir, false, &view, error);
}

/* @options says for whom, and with which configuration. */
static int load(const struct binding *binding, struct options options, struct boundary *boundary,
		char **error)
{
	const char *profile = binding->profile, *config_dir = options.config_dir;
	const char *home = options.home;
	struct origin origin = { .file = binding->file };
	__free char *beside = NULL;
	struct stat status;
	int ret;

	options.profiles = (string_vec){ &profile, 1, 1 };
	options.command = binding->exe;
	options.mode = binding->dry_run ? MODE_DRY_RUN : MODE_ENFORCE;
	options.whom = FOR_BOUND_USER;
	if (*profile != '/' && *profile != '{' && *profile != '~' &&
	    (strchr(profile, '/') || strstr(profile, ".json")))
		profile = beside = format("%s/bindings.d/%s", config_dir, profile);
	/* Some accounts have / for a home, which nobody means as their workspace. */
	if (!options.workspace && home && strcmp(home, "/") && !stat(home, &status) &&
	    S_ISDIR(status.st_mode) && status.st_uid == options.uid)
		options.workspace = home;

	ret = boundary_load(boundary, &options, error);
	for (enum limit limit = 0; !ret && limit < LIMIT_COUNT; limit++) {
		if (limit_needs_launcher(limit) && boundary->limits[limit] != UNLIMITED)
			ret = fail(
				error, EINVAL,
				"a binding cannot have the limit \"%s\"; set it in the service's unit",
				limit_names[limit]);
	}
	if (!ret && entries_with(&boundary->rules, VERB_PROGRAM))
		ret = fail(
			error, EINVAL,
			"a binding's profile cannot have \"programs\"; give the program a binding of its own");
	boundary->shared = binding->shared;
	return blame(ret ?: check_budgets(config_dir, boundary, error), origin, error);
}

int binding_boundary(const struct binding *binding, uid_t uid, const char *home,
		     struct wire protected, struct boundary *boundary, char **error)
{
	struct options options = { .workspace = binding->workspace,
				   .purpose = PURPOSE_CONFINE,
				   .uid = uid,
				   .home = home,
				   .config_dir = CONFIG_DIR,
				   .protected = protected };

	return load(binding, options, boundary, error);
}

int binding_check(struct binding *binding, const char *config_dir, bool compiles,
		  byte_vec *protected, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	int ret = load(binding, (struct options){ .home = SOME_HOME, .config_dir = config_dir },
		       &boundary, error);

	vec_for_each(source, &boundary.sources) {
		protected_put(protected, *source, false);
		file_append_state(*source, &binding->sources);
	}
	return ret || !compiles ? ret :
				  blame(judge_compiled(&boundary, NULL, NULL, error),
					(struct origin){ .file = binding->file }, error);
}
