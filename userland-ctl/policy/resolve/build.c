// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/build.h"

#include <errno.h>
#include <unistd.h>

#include "base/paths.h"
#include "policy/parse/credentials.h"
#include "policy/parse/flags.h"
#include "policy/parse/host.h"
#include "policy/parse/path.h"
#include "policy/parse/pattern.h"
#include "policy/resolve/entries.h"
#include "policy/resolve/forges.h"
#include "policy/resolve/logins.h"
#include "policy/resolve/protected.h"
#include "policy/resolve/source.h"
#include "policy/resolve/symlinks.h"
#include "policy/resolve/variables.h"

#define USUAL_RULES 256

static const struct origin built_in = { .file = "Cordon" };

#define OWN_FILES "Cordon's own files"

/* No lift reaches these. */
static const struct {
	enum verb verb;
	enum right right;
	const char *text;
	const char *reason;
} built_in_rules[] = {
	{ VERB_ALLOW, RIGHT_EXEC, BINDIR "/cordon", "any cell may start a narrower one" },
	{ VERB_ALLOW, RIGHT_EXEC, HELPER_DIR, "any cell may serve tools" },
	{ VERB_ALLOW, RIGHT_CONNECT, "unix:" CONTROL_SOCKET, "any cell may start a narrower one" },
	{ VERB_ALLOW, RIGHT_READ, CONFIG_DIR "/profiles", "any cell may start a narrower one" },
	{ VERB_ALLOW, RIGHT_READ, "~/" USER_CONFIG_DIR "/profiles",
	  "any cell may start a narrower one" },
	{ VERB_DENY, RIGHT_WRITE, CONFIG_DIR, OWN_FILES },
	{ VERB_DENY, RIGHT_WRITE, "~/" USER_CONFIG_DIR, OWN_FILES },
	{ VERB_DENY, RIGHT_READ, "~/" LOGIN_DIR, "logins to MCP servers" },
	{ VERB_DENY, RIGHT_WRITE, RUN_DIR, OWN_FILES },
	{ VERB_DENY, RIGHT_READ, CONTAINER_DIR, "containers' credentials" },
	{ VERB_DENY, RIGHT_WRITE, LOG_DIR, OWN_FILES },
	{ VERB_DENY, RIGHT_WRITE, BINDIR "/cordon{,-runtime}", OWN_FILES },
	{ VERB_DENY, RIGHT_WRITE, SBINDIR "/cordon{d,-node}", OWN_FILES },
	{ VERB_DENY, RIGHT_WRITE, LIBDIR "/{libcordon.so*,cordon}", OWN_FILES },
	/* All of them: modprobe's own files could name another module "cordon". */
	{ VERB_DENY, RIGHT_WRITE, "/lib/modules", "the kernel's modules" },
};

/* Adds @model once for each of the absolute @paths. */
static int add_for_files(struct boundary *boundary, const struct rule *model,
			 const string_vec *paths, char **error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < paths->count; i++) {
		struct rule *rule = boundary_add_rule(boundary, model, error);

		ret = rule ? path_add_literal(boundary, rule, paths->items[i], "", false, error) :
			     -E2BIG;
	}
	return ret;
}

static int add_built_in_rules(struct boundary *boundary, const struct options *options,
			      char **error)
{
	struct rule model = { .layer = MAX_LAYERS, .origin = built_in };
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(built_in_rules); i++) {
		model.verb = built_in_rules[i].verb;
		model.right = built_in_rules[i].right;
		model.text = built_in_rules[i].text;
		model.reason = built_in_rules[i].reason;
		ret = boundary_add_text_rule(boundary, &model, error);
	}

	model.verb = VERB_DENY;
	model.right = RIGHT_WRITE;
	model.text = "the profile's own file";
	model.reason = "a profile that the cell was started from";
	ret = ret ?: add_for_files(boundary, &model, &boundary->sources, error);
	model.text = model.reason = "a file that says which servers run, and how";
	ret = ret ?: add_for_files(boundary, &model, &options->sealed, error);
	model.right = RIGHT_READ;
	model.text = model.reason = "a file that holds tokens";
	return ret ?: add_for_files(boundary, &model, &options->secret, error);
}

/* The rules on the two directories do not reach what lies elsewhere. */
static int protect_configuration(struct boundary *boundary, const struct options *options,
				 char **error)
{
	struct rule model = { VERB_DENY,	  RIGHT_WRITE,	     MAX_LAYERS,
			      .origin = built_in, .text = OWN_FILES, .reason = OWN_FILES };
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);
	__free char *personal = home ? format("%s/" USER_CONFIG_DIR, home) : NULL;
	__cleanup(protected_release) struct protected_files files = {};
	int ret;

	if (options->purpose == PURPOSE_COMPARE)
		return 0;
	ret = protected_add_links(&files, CONFIG_DIR, error);
	if (!ret && personal)
		ret = protected_add_links(&files, personal, error);
	if (!ret)
		ret = options->config_dir ? protected_add_list(&files, options->protected, error) :
					    protected_add_published(&files, error);
	ret = ret ?: add_for_files(boundary, &model, &files.sealed, error);
	model.right = RIGHT_READ;
	model.text = model.reason = "a file that holds tokens";
	return ret ?: add_for_files(boundary, &model, &files.secret, error);
}

static int protect_keys(struct boundary *boundary, const string_vec *keys, char **error)
{
	struct rule model = { VERB_DENY,
			      RIGHT_READ,
			      MAX_LAYERS,
			      .origin = built_in,
			      .text = "a provider's key",
			      .reason = "a provider's key" };

	return add_for_files(boundary, &model, keys, error);
}

/* Keeps a cell from the others' ${TMP}. Inside another cell, that one's rule does it. */
static int protect_directories(struct boundary *boundary, char **error)
{
	struct rule model = { .verb = VERB_DENY,
			      .right = RIGHT_READ,
			      .layer = MAX_LAYERS,
			      .origin = built_in,
			      .text = STATE_DIR,
			      .reason = "other cells' temporary files" };
	int ret = boundary_add_text_rule(boundary, &model, error);

	return ret   ?:
		       boundary_add_patterns(boundary,
					     &boundary->rules.items[boundary->rules.count - 1],
					     "${TMP}", true, error);
}

/* In a mounted directory of the host's, only denies count. Cordon's own are among them. */
static int guard_host(struct boundary *boundary, const struct options *options,
		      const string_vec *keys, char **error)
{
	struct rule model = { VERB_ALLOW, .layer = MAX_LAYERS, .origin = built_in,
			      .text = HOST_SCHEME "/", .reason = "no rule denies it on the host" };
	variable_vec values = boundary->values;
	size_t first = boundary->rules.count;
	int ret;

	/* With no home, every path is spelled out in full. */
	boundary->values = (variable_vec){};
	ret = add_built_in_rules(boundary, options, error);
	ret = ret ?: protect_directories(boundary, error);
	ret = ret ?: protect_configuration(boundary, options, error);
	ret = ret ?: protect_keys(boundary, keys, error);
	boundary->values = values;
	ret = ret ?: host_move_rules(boundary, first, error);
	for (model.right = RIGHT_EXEC; !ret && model.right <= RIGHT_WRITE; model.right++) {
		struct rule *rule = boundary_add_rule(boundary, &model, error);

		ret = rule ? boundary_add_pattern(boundary, rule,
						  (struct pattern){ .glob = CORDON_HOST_PREFIX },
						  error) :
			     -E2BIG;
	}
	return ret;
}

/* A rule on requests is also what makes a host inspected. */
static int protect_credential(struct boundary *boundary, const struct credential *credential,
			      char **error)
{
	struct rule model = { VERB_DENY, RIGHT_REQUESTS, MAX_LAYERS, .origin = built_in,
			      .reason = "it would echo a credential" };
	const char *file = credential->file;
	int ret = 0;

	for (size_t i = 0; !ret && i < credential->hosts.count; i++) {
		model.text = arena_keep(&boundary->arena,
					format("TRACE %s/**", credential->hosts.items[i]));
		ret = boundary_add_text_rule(boundary, &model, error);
	}
	model.right = RIGHT_READ;
	model.text = model.reason = "a file that holds a credential";
	return ret ?: add_for_files(boundary, &model, &(string_vec){ &file, !!*file }, error);
}

static int prepare_inspection(struct boundary *boundary, const struct options *options,
			      char **error)
{
	struct rule model = { VERB_ALLOW,
			      RIGHT_READ,
			      MAX_LAYERS,
			      .origin = built_in,
			      .text = AUTHORITY_DIR,
			      .reason = "the certificates for inspected hosts" };
	int ret = credentials_settle(boundary, options, error);

	if (!ret && options_start(options))
		ret = logins_add(boundary, error);
	for (size_t i = 0; !ret && i < boundary->credentials.count; i++)
		ret = protect_credential(boundary, &boundary->credentials.items[i], error);
	return ret || !rules_inspect(&boundary->rules) ?
		       ret :
		       boundary_add_text_rule(boundary, &model, error);
}

/* To the kernel, learning is asking and being told yes. So an ask that was written must deny. */
static void prepare_to_learn(struct boundary *boundary)
{
	vec_for_each(rule, &boundary->rules) {
		if (rule->verb != VERB_ASK)
			continue;
		rule->verb = VERB_DENY;
		rule->layer = MAX_LAYERS; /* no lift reached it as an ask */
	}
	boundary->otherwise = (struct origin){ .file = "otherwise" };
}

static int add_for_every_key(struct boundary *boundary, const struct rule *model, char **error)
{
	static const char every_key[][5] = {
		"",
		{ CORDON_KEY_ABSTRACT, '*' },
		{ CORDON_KEY_NAME, '*', ':', '*' },
		{ CORDON_KEY_TCP, '*' },
		{ CORDON_KEY_UDP, '*' },
		{ KEY_TOOL, '*' },
		{ KEY_IMAGE, '*' },
	};
	struct rule *rule = boundary_add_rule(boundary, model, error);
	int ret = rule ? 0 : -E2BIG;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(every_key); i++)
		ret = boundary_add_pattern(boundary, rule, (struct pattern){ .glob = every_key[i] },
					   error);
	return ret;
}

static int add_otherwise(struct boundary *boundary, char **error)
{
	struct rule model = { VERB_OTHERWISE, .origin = boundary->otherwise,
			      .text = "no rule covers it" };

	return add_for_every_key(boundary, &model, error);
}

int boundary_transparent(struct boundary *boundary, bool shares_tmp, char **error)
{
	static const enum right rights[] = { RIGHT_WRITE, RIGHT_EXEC, RIGHT_CONNECT };
	struct rule model = { VERB_ALLOW, .layer = MAX_LAYERS, .origin = built_in,
			      .text = "what the enclosing cell allows" };
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(rights); i++) {
		model.right = rights[i];
		ret = add_for_every_key(boundary, &model, error);
	}
	model.right = RIGHT_MODELS;
	model.text = "*";
	ret = ret ?: boundary_add_text_rule(boundary, &model, error);
	model.right = RIGHT_IMAGES;
	ret = ret ?: boundary_add_text_rule(boundary, &model, error);
	return ret || shares_tmp ? ret : protect_directories(boundary, error);
}

int boundary_build(struct boundary *boundary, const struct options *options, const string_vec *keys,
		   char **error)
{
	int layers, ret;

	boundary->uid = options_for_another(options) ? options->uid : getuid();
	for (int limit = 0; limit < LIMIT_COUNT; limit++)
		boundary->limits[limit] = UNLIMITED;

	vec_expect(&boundary->rules, USUAL_RULES);
	ret = variables_find_roots(boundary, options, error);
	if (ret)
		return ret;
	forges_find_hosts(boundary, options);
	layers = profiles_load(boundary, options, source_find, error);
	if (layers < 0)
		return layers;

	if (options->purpose == PURPOSE_COMPARE)
		boundary->sources.count = 0;
	ret = entries_settle(boundary, options, error);
	ret = ret ?: flags_add(boundary, options, layers, error);
	ret = ret ?: add_built_in_rules(boundary, options, error);
	ret = ret ?: prepare_inspection(boundary, options, error);
	if (!options->nested) {
		ret = ret ?: protect_directories(boundary, error);
		ret = ret ?: protect_configuration(boundary, options, error);
		ret = ret ?: protect_keys(boundary, keys, error);
	}
	if (!ret && (options->guards_host || rules_guard_host(&boundary->rules)))
		ret = guard_host(boundary, options, keys, error);
	boundary->relocations = options->relocations;
	if (options->whom != FOR_CONTAINER) {
		ret = ret ?: variables_find_rest(boundary, options, error);
		ret = ret ?: symlinks_resolve(boundary, error);
	}
	ret = ret ?: forges_expand_rules(boundary, error);
	boundary->mode = options->mode;
	if (options->mode == MODE_LEARN)
		prepare_to_learn(boundary);
	return ret || !boundary->otherwise.file ? ret : add_otherwise(boundary, error);
}
