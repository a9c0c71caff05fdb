// SPDX-License-Identifier: GPL-2.0
/* The profile language: from a document's keys to rules and settings. */
#include "policy/parse/profile.h"

#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/parse/credentials.h"
#include "policy/parse/document.h"
#include "policy/parse/host.h"
#include "policy/parse/path.h"
#include "policy/parse/pattern.h"
#include "policy/parse/reader.h"
#include "policy/parse/snapshot.h"
#include "policy/parse/template.h"

#define PROFILE_VERSION 1

static int read_pattern(const struct reader *reader, struct rule *rule, json_object *value,
			bool except)
{
	int ret = expect(reader, value, json_type_string, "a pattern");

	if (ret)
		return ret;
	if (!except)
		rule->text = boundary_keep(reader->loader->boundary, json_object_get_string(value));
	return blame_value(reader, value,
			   boundary_add_patterns(reader->loader->boundary, rule,
						 json_object_get_string(value), except,
						 reader->loader->error));
}

static int read_qualifier(const struct reader *reader, struct rule *rule, const char *key,
			  json_object *value)
{
	for (enum qualifier known = QUALIFIER_NONE + 1; known < QUALIFIERS; known++) {
		const struct qualifier_syntax *syntax = &qualifiers[known];

		if (rule->verb == syntax->verb && rule->right == syntax->right &&
		    !strcmp(key, syntax->key) &&
		    !strcmp(json_object_to_json_string(value), syntax->value)) {
			rule->qualifier = known;
			return 0;
		}
	}
	if (!strcmp(key, "beneath"))
		return reject(reader, value, "\"beneath\" takes false, in a review");
	return reject(
		reader, value,
		"\"unless\" takes \"known\", in a deny on read, or \"unshared\", in one on write");
}

static int read_mask(const struct reader *reader, struct rule *rule, json_object *value)
{
	if (rule->verb != VERB_DENY || rule->right != RIGHT_READ ||
	    !json_object_is_type(value, json_type_boolean))
		return reject(reader, value, "\"mask\" takes true or false, in a deny on read");
	rule->masks = json_object_get_boolean(value);
	return 0;
}

static int read_rule_member(const struct reader *reader, struct rule *rule, const char *key,
			    json_object *value)
{
	static const char *const keys[] = {
		"match", "except", "reason", "unless", "beneath", "mask"
	};
	int ret;

	if (!strcmp(key, "match"))
		return read_pattern(reader, rule, value, false);
	if (!strcmp(key, "reason")) {
		ret = expect(reader, value, json_type_string, "\"reason\"");
		if (!ret)
			rule->reason = boundary_keep(reader->loader->boundary,
						     json_object_get_string(value));
		return ret;
	}
	if (!strcmp(key, "unless") || !strcmp(key, "beneath"))
		return read_qualifier(reader, rule, key, value);
	if (!strcmp(key, "mask"))
		return read_mask(reader, rule, value);
	if (strcmp(key, "except"))
		return reject(reader, value, "unknown key \"%s\"; did you mean \"%s\"?", key,
			      text_nearest(key, keys, ARRAY_SIZE(keys), sizeof(*keys)));

	ret = expect(reader, value, json_type_array, "\"except\"");
	for (size_t i = 0; !ret && i < json_object_array_length(value); i++)
		ret = read_pattern(reader, rule, json_object_array_get_idx(value, i), true);
	return ret;
}

static int read_rule(const struct reader *reader, struct rule *model, json_object *value)
{
	struct rule *rule;

	model->origin = document_origin(reader->source->file, value);
	rule = boundary_add_rule(reader->loader->boundary, model, reader->loader->error);
	if (!rule)
		return blame_value(reader, value, -E2BIG);
	if (!json_object_is_type(value, json_type_object))
		return read_pattern(reader, rule, value, false);

	json_object_object_foreach(value, key, member) {
		int ret = read_rule_member(reader, rule, key, member);

		if (ret)
			return ret;
	}
	return rule->text ? 0 : reject(reader, value, "a rule needs a \"match\"");
}

int profile_read_right(const struct reader *reader, struct rule model, const char *right,
		       json_object *list)
{
	int ret = blame_value(reader, list,
			      right_from_name(right, &model.right, reader->loader->error));

	model.layer = reader->layer;
	model.reach = reader->loader->layers[reader->layer].reach;
	ret = ret ?: expect(reader, list, json_type_array, "the rules of a right");
	for (size_t i = 0; !ret && i < json_object_array_length(list); i++)
		ret = read_rule(reader, &model, json_object_array_get_idx(list, i));
	return ret;
}

static int read_rules(const struct reader *reader, const char *key, json_object *value)
{
	struct rule model = {};
	int ret = 0;

	while (strcmp(verb_names[model.verb], key))
		model.verb++;
	json_object_object_foreach(value, right, list)
		ret = ret ?: profile_read_right(reader, model, right, list);
	return ret;
}

/* Checks a value that may hold variables, which are written out only when the cell starts. */
static int read_template(const struct reader *reader, json_object *value, const char **template)
{
	struct loader *loader = reader->loader;
	__free char *trial = NULL;
	int ret = expect(reader, value, json_type_string, "the value");

	if (ret)
		return ret;
	*template = boundary_keep(loader->boundary, json_object_get_string(value));
	return blame_value(reader, value,
			   variables_expand(loader->boundary, *template, &trial, loader->error));
}

static int read_env(const struct reader *reader, const char *key, json_object *value)
{
	struct boundary *boundary = reader->loader->boundary;

	json_object_object_foreach(value, name, template) {
		struct setting setting = { boundary_keep(boundary, name), NULL };
		int ret = read_template(reader, template, &setting.value);

		if (ret)
			return ret;
		if (!*name || name[strspn(name, VARIABLE_NAME_CHARACTERS)])
			return reject(reader, template, "\"%s\" cannot be a variable's name", name);
		vec_push(&boundary->settings, setting);
	}
	return 0;
}

static int read_workdir(const struct reader *reader, const char *key, json_object *value)
{
	return read_template(reader, value, &reader->loader->boundary->workdir);
}

static int check_workspace(const struct reader *reader, const char *key, json_object *value)
{
	const char *text = json_object_get_string(value);

	if (*text != '/' && !text_after(text, "~/"))
		return reject(reader, value, "\"workspace\" must be a path from / or ~/");
	return 0;
}

static int read_limits(const struct reader *reader, const char *key, json_object *value)
{
	struct loader *loader = reader->loader;

	json_object_object_foreach(value, name, amount) {
		__free char *text = document_amount(amount);
		int ret = limit_set(loader->boundary->limits, name, text, loader->error);

		if (ret)
			return blame_value(reader, amount, ret);
	}
	return 0;
}

static int read_version(const struct reader *reader, const char *key, json_object *value)
{
	if (json_object_is_type(value, json_type_int) &&
	    json_object_get_int64(value) == PROFILE_VERSION)
		return 0;
	return reject(reader, value, "this Cordon reads only profiles of \"version\": %d",
		      PROFILE_VERSION);
}

static int read_otherwise(const struct reader *reader, const char *key, json_object *value)
{
	const char *verb = json_object_get_string(value);
	struct origin *otherwise = &reader->loader->boundary->otherwise;

	if (!strcmp(verb, "deny"))
		*otherwise = (struct origin){};
	else if (!strcmp(verb, "ask"))
		*otherwise = document_origin(reader->source->file, value);
	else
		return reject(reader, value, "\"otherwise\" must be \"deny\" or \"ask\"");
	return 0;
}

static int read_audit(const struct reader *reader, const char *key, json_object *value)
{
	struct loader *loader = reader->loader;

	return blame_value(
		reader, value,
		boundary_set_audit(loader->boundary, json_object_get_string(value), loader->error));
}

static int read_snapshot(const struct reader *reader, const char *key, json_object *value)
{
	return snapshot_settings_read(reader->loader->boundary, reader->source->file, value,
				      reader->loader->error);
}

static int read_credentials(const struct reader *reader, const char *key, json_object *value)
{
	return credentials_read(reader->loader->boundary, reader->source->file, reader->layer,
				value, reader->loader->error);
}

static int read_logins(const struct reader *reader, const char *key, json_object *value)
{
	for (size_t i = 0; i < json_object_array_length(value); i++) {
		json_object *item = json_object_array_get_idx(value, i);
		const char *file;
		int ret = read_template(reader, item, &file);

		if (ret)
			return ret;
		/* A file in a project could lead a variable of the user's to any host. */
		if (strcmp(file, "~/.npmrc"))
			return reject(reader, item, "\"logins\" can only name ~/.npmrc");
		if (!reader->loader->boundary->logins.count)
			vec_push(&reader->loader->boundary->logins, file);
	}
	return 0;
}

static int read_mix_in(const struct reader *reader, const char *key, json_object *value)
{
	if (!json_object_is_type(value, json_type_boolean))
		return reject(reader, value, "\"mix_in\" must be true or false");
	if (json_object_get_boolean(value))
		reader->loader->layers[reader->layer].mix_in = reader->source->name;
	return 0;
}

/* A type of json_type_null leaves the check to the function. */
static const struct {
	const char *name;
	json_type type;
	int (*read)(const struct reader *reader, const char *key, json_object *value);
} keys[] = {
	{ "version", json_type_null, read_version },
	{ "$schema", json_type_string, NULL },
	{ "description", json_type_string, NULL },
	{ "mix_in", json_type_null, read_mix_in },
	{ "extends", json_type_array, NULL }, /* read first, wherever it stands */
	{ "allow", json_type_object, read_rules },
	{ "ask", json_type_object, read_rules },
	{ "review", json_type_object, read_rules },
	{ "deny", json_type_object, read_rules },
	{ "lift", json_type_object, read_rules },
	{ "quiet", json_type_object, read_rules },
	{ "after", json_type_array, entries_read_after },
	{ "programs", json_type_array, entries_read_programs },
	{ "env", json_type_object, read_env },
	{ "credentials", json_type_object, read_credentials },
	{ "logins", json_type_array, read_logins },
	{ "workspace", json_type_string, check_workspace }, /* see find_anchor() */
	{ "workdir", json_type_string, read_workdir },
	{ "limits", json_type_object, read_limits },
	{ "otherwise", json_type_string, read_otherwise },
	{ "audit", json_type_string, read_audit },
	{ "snapshot", json_type_null, read_snapshot },
};

static int read_member(const struct reader *reader, const char *key, json_object *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		int ret;

		if (strcmp(key, keys[i].name))
			continue;
		ret = keys[i].type == json_type_null ? 0 : expect(reader, value, keys[i].type, key);
		return ret || !keys[i].read ? ret : keys[i].read(reader, key, value);
	}
	return reject(reader, value, "unknown key \"%s\"; did you mean \"%s\"?", key,
		      text_nearest(key, &keys->name, ARRAY_SIZE(keys), sizeof(*keys)));
}

bool profile_key_has_rules(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!strcmp(key, keys[i].name))
			return keys[i].read == read_rules;
	}
	return false;
}

int profile_read_rules(struct boundary *boundary, const char *file, json_object *profile,
		       char **error)
{
	struct loader loader = { boundary, .error = error };
	struct reader reader = { &loader, &(struct source){ .file = file } };
	int ret = 0;

	json_object_object_foreach(profile, key, value) {
		if (!ret && profile_key_has_rules(key))
			ret = read_member(&reader, key, value);
	}
	return ret;
}

static int add_shipped_rules(const struct reader *reader)
{
	struct boundary *boundary = reader->loader->boundary;
	size_t first = boundary->rules.count;

	if (!rules_decode(reader->source->rules, &boundary->rules))
		return fail(reader->loader->error, EPROTO, "%s is damaged", reader->source->file);
	for (size_t i = first; i < boundary->rules.count; i++) {
		struct rule *rule = &boundary->rules.items[i];

		rule->layer = reader->layer;
		rule->reach = reader->loader->layers[reader->layer].reach;
		boundary->pattern_count += rule->patterns.count;
	}
	boundary->pattern_bytes += reader->source->rules.left;
	return 0;
}

static int read_profile(struct reader reader, const char *identity, json_object *profile);

/* Returns the layer of the profile that @source holds. */
static int read_source(struct loader *loader, const struct source *source, unsigned int depth)
{
	__cleanup(document_release) json_object *profile = NULL;
	int ret = document_parse(source->file, source->text.items, source->text.count, &profile,
				 loader->error);

	if (ret)
		return ret;
	if (source->path)
		vec_push(&loader->boundary->sources, source->path);
	return read_profile((struct reader){ loader, source, 0, depth }, source->identity, profile);
}

static int find_layer(const struct loader *loader, const struct source *source)
{
	for (unsigned int layer = 0; source->identity && layer < loader->layer_count; layer++) {
		const char *identity = loader->layers[layer].identity;

		if (identity && !strcmp(identity, source->identity))
			return (int)layer;
	}
	return -1;
}

/* It is another layer than the same profile as it stands. */
static int read_for_host(struct loader *loader, struct source *source, unsigned int depth)
{
	size_t first = loader->boundary->rules.count;
	int layer;

	source->identity =
		arena_keep(&loader->boundary->arena, format(HOST_SCHEME "%s", source->identity));
	layer = find_layer(loader, source);
	if (layer >= 0)
		return layer;
	layer = read_source(loader, source, depth);
	if (layer >= 0 && loader->layers[layer].reach)
		return fail(loader->error, EINVAL,
			    "%s extends others, so it cannot follow " HOST_SCHEME, source->file);
	return layer < 0 ? layer : host_move_rules(loader->boundary, first, loader->error) ?: layer;
}

static int read_parent(const struct reader *reader, json_object *value)
{
	__cleanup(source_release) struct source source = {};
	struct loader *loader = reader->loader;
	const char *name, *for_host;
	int ret;

	if (reader->depth == MAX_EXTENDS_DEPTH)
		return reject(reader, value, "profiles extend each other more than %d deep",
			      MAX_EXTENDS_DEPTH);
	if (json_object_is_type(value, json_type_object))
		return read_profile((struct reader){ loader, reader->source, 0, reader->depth + 1 },
				    NULL, value);
	if (!json_object_is_type(value, json_type_string))
		return reject(reader, value, "\"extends\" takes names, paths and profiles");

	name = json_object_get_string(value);
	for_host = text_after(name, HOST_SCHEME);
	ret = loader->find(loader->boundary, loader->options, reader->source, for_host ?: name,
			   &source, loader->error);
	if (ret)
		return blame_value(reader, value, ret);
	if (for_host)
		return read_for_host(loader, &source, reader->depth + 1);

	ret = find_layer(loader, &source);
	if (ret >= 0 && loader->layers[ret].reading)
		return reject(reader, value, "a cycle: %s extends %s, which leads back to it",
			      reader->source->file, source.file);
	return ret >= 0 ? ret : read_source(loader, &source, reader->depth + 1);
}

/* A project's own profile means the same paths in whichever of its folders a cell starts. */
static const char *find_anchor(struct boundary *boundary, json_object *profile)
{
	const char *key = json_object_get_string(json_object_object_get(profile, "workspace"));
	const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE);
	__free char *top = key ? path_of_workspace_key(&boundary->values, key) : NULL;
	const char *rest = top && workspace ? path_beneath(workspace, top) : NULL;

	return rest && *rest ? boundary_keep(boundary, top) : NULL;
}

static int read_profile(struct reader reader, const char *identity, json_object *profile)
{
	json_object *parents = json_object_object_get(profile, "extends");
	struct loader *loader = reader.loader;
	struct layer *layer;

	if (loader->layer_count == ARRAY_SIZE(loader->layers))
		return reject(&reader, profile, "more than %zu profiles",
			      ARRAY_SIZE(loader->layers));
	reader.layer = loader->layer_count++;
	layer = &loader->layers[reader.layer];
	*layer = (struct layer){ identity, 0, true, .in_workspace = reader.source->in_workspace };

	for (size_t i = 0;
	     json_object_is_type(parents, json_type_array) && i < json_object_array_length(parents);
	     i++) {
		int parent = read_parent(&reader, json_object_array_get_idx(parents, i));

		if (parent < 0)
			return parent;
		layer->reach |= loader->layers[parent].reach | 1ULL << parent;
	}

	loader->boundary->anchor = find_anchor(loader->boundary, profile);
	json_object_object_foreach(profile, key, value) {
		int ret = read_member(&reader, key, value);

		if (ret)
			return ret;
	}
	loader->boundary->anchor = NULL;
	layer->reading = false;
	/* A profile that is written inside another has no identity. */
	return (identity && reader.source->rules.left ? add_shipped_rules(&reader) : 0) ?:
		       (int)reader.layer;
}

static int check_mix_ins(const struct loader *loader)
{
	const char *name = NULL;

	for (unsigned int layer = 0; layer < loader->layer_count; layer++)
		name = name ?: loader->layers[layer].mix_in;
	if (vec_find(rule, &loader->boundary->rules,
		     !name || (rule->verb == VERB_ALLOW && !loader->layers[rule->layer].mix_in)))
		return 0;
	return !name ? 0 :
		       fail(loader->error, EINVAL,
			    "\"%s\" only adds to another profile; use it as in -p " DEFAULT_PROFILE
			    " -p %s",
			    name, name);
}

/* The layers that @top leads to, by way of no profile in the workspace. */
static uint64_t vouched_for(const struct loader *loader, unsigned int top)
{
	uint64_t all = loader->layers[top].reach | 1ULL << top, layers = all;

	for (unsigned int layer = 0; layer < loader->layer_count; layer++) {
		if (all >> layer & 1 && loader->layers[layer].in_workspace)
			layers &= ~(loader->layers[layer].reach | 1ULL << layer);
	}
	return layers;
}

int profiles_load(struct boundary *boundary, const struct options *options, source_finder *find,
		  char **error)
{
	struct loader loader = { boundary, options, find, .error = error };
	uint64_t chosen = 0;

	for (size_t i = 0; !i || i < options->profiles.count; i++) {
		const char *reference =
			options->profiles.count ? options->profiles.items[i] : DEFAULT_PROFILE;
		__cleanup(source_release) struct source source = {};
		int ret = find(boundary, options, NULL, reference, &source, error);

		if (!ret && (ret = find_layer(&loader, &source)) < 0)
			ret = read_source(&loader, &source, 0);
		if (ret < 0)
			return ret;
		chosen |= vouched_for(&loader, ret);
		boundary->name = i ? arena_keep(&boundary->arena,
						format("%s+%s", boundary->name, source.name)) :
				     source.name;
	}
	vec_for_each(credential, &boundary->credentials) {
		credential->is_in_workspace = loader.layers[credential->layer].in_workspace;
		credential->is_from_workspace = !(chosen >> credential->layer & 1);
	}
	return (options_start(options) ? check_mix_ins(&loader) : 0) ?: (int)loader.layer_count;
}
