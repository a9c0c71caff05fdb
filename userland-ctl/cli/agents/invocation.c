// SPDX-License-Identifier: GPL-2.0
/* The arguments, variables and settings that a description gives its agent. */
#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "cli/agents/session.h"
#include "policy/parse/template.h"

/* Replaces ${NAME} for each NAME=VALUE of @values. Any other is left for the agent. */
static char *expand(const char *template, const string_vec *values)
{
	char *text = copy_string(template);

	for (size_t i = values->count; i--;) {
		const char *value = values->items[i], *equals = strchr(value, '=');
		__free char *name = format("${%.*s}", (int)(equals - value), value), *old = text;

		text = text_replace(old, name, equals + 1);
	}
	return text;
}

static void merge(json_object *into, json_object *more, const string_vec *values);

static json_object *expand_json(json_object *template, const string_vec *values)
{
	__free char *text = json_string(template) ? expand(json_string(template), values) : NULL;
	json_object *result;

	if (json_object_is_type(template, json_type_array)) {
		result = json_object_new_array();
		json_for_each(item, template)
			json_object_array_add(result, expand_json(item, values));
		return result;
	}
	if (!json_is_object(template))
		return text ? json_from_text(text) : json_object_get(template);
	result = json_object_new_object();
	merge(result, template, values);
	return result;
}

static void merge(json_object *into, json_object *more, const string_vec *values)
{
	json_object_object_foreach(more, template, value) {
		__free char *key = expand(template, values);

		if (json_is_object(value) && json_is_object(json_member(into, key)))
			merge(json_member(into, key), value, values);
		else
			json_object_object_add(into, key, expand_json(value, values));
	}
}

static void add_arguments(struct session *session, json_object *templates, const string_vec *values,
			  string_vec *argv)
{
	json_for_each(template, templates)
		vec_push(argv, arena_keep(&session->arena, expand(json_string(template), values)));
}

/* Adds the part for each server that the agent must leave to the bridge, to one of the two. */
static void add_own_servers(struct session *session, json_object *settings, string_vec *argv)
{
	const struct agent_part *part = &session->agent.parts[AGENT_FOR_OWN_SERVER];

	vec_for_each(server, &session->own_servers.servers) {
		__free char *name = format("SERVER=%s", server->name_in_file);
		const char *pairs[] = { name, server->url ? "TRANSPORT=url" : "TRANSPORT=command" };
		string_vec values = { pairs, ARRAY_SIZE(pairs) };

		if (settings && part->settings)
			merge(settings, part->settings, &values);
		if (argv)
			add_arguments(session, part->args, &values, argv);
	}
}

static json_object *settings_of(struct session *session, const string_vec *values)
{
	json_object *settings = json_object_new_object();

	for (int i = 0; i < AGENT_CASES; i++) {
		if (session->applies[i] && session->agent.parts[i].settings)
			merge(settings, session->agent.parts[i].settings, values);
	}
	add_own_servers(session, settings, NULL);
	return settings;
}

static void add_installed_values(string_vec *values)
{
	vec_push(values, "HELPERS=" HELPER_DIR);
	vec_push(values, "AGENT_FILES=" AGENT_FILE_DIR);
}

static int find_values(struct session *session, string_vec *values, char **error)
{
	struct arena *arena = &session->arena;
	__json json_object *settings = NULL;
	byte_vec keys = {};
	int ret;

	/* The first is replaced last, so nothing in a folder's name is taken for a variable. */
	if (session->folder)
		vec_push(values, arena_keep(arena, format("FOLDER=%s", session->folder)));
	ret = launch_variables(&session->outer, values, error);
	add_installed_values(values);
	bytes_append_string(&keys, "REAL_KEYS=");
	vec_for_each(key, &session->real_keys)
		bytes_printf(&keys, "%s%s", key == session->real_keys.items ? "" : " ", *key);
	vec_push(values, arena_keep(arena, keys.items));
	vec_push(values,
		 arena_keep(arena, format("COMMANDS_TMP=%s", session->inner.admission.tmp)));
	vec_push(values, arena_keep(arena, format("BRIDGE_URL=http://127.0.0.1:%u/mcp",
						  session->bridge_port)));
	settings = settings_of(session, values);
	vec_push(values, arena_keep(arena, format("SETTINGS=%s", json_line(settings))));
	return ret;
}

static void set_variable(struct session *session, const char *name, const char *template,
			 const string_vec *values)
{
	__free char *value = expand(template, values);

	vec_push(&session->outer.variables,
		 arena_keep(&session->arena, format("%s=%s", name, value)));
}

static void add_variables(struct session *session, json_object *variables, const string_vec *values)
{
	json_object_object_foreach(variables, name, value)
		set_variable(session, name, json_string(value), values);
}

/* The agent may know the URL and the key by other names than the usual ones. */
static void lead_to_gateway(struct session *session, const struct agent_provider *provider,
			    const string_vec *values)
{
	__free char *url = format("${%s}", gateway_variables[provider->api].url);
	__free char *key = format("${%s}", gateway_variables[provider->api].key);

	if (provider->url_variable)
		set_variable(session, provider->url_variable, url, values);
	json_for_each(name, provider->keys)
		set_variable(session, json_string(name), key, values);
}

int invocation_prepare(struct session *session, string_vec *argv, char **error)
{
	const struct agent_part *parts = session->agent.parts;
	__free string_vec values = {};
	int ret = find_values(session, &values, error);

	if (session->bridge_port)
		set_variable(session, TOKEN_VARIABLE, session->token, &values);
	vec_for_each(provider, &session->agent.providers) {
		if (provider->api != APIS && *session->outer.admission.providers[provider->api])
			lead_to_gateway(session, provider, &values);
	}
	for (int i = 0; i < AGENT_CASES; i++) {
		if (session->applies[i] && parts[i].env)
			add_variables(session, parts[i].env, &values);
	}
	vec_push(argv, session->agent.program);
	add_own_servers(session, NULL, argv);
	if (session->described_login)
		add_arguments(session, session->described_login->args, &values, argv);
	/* The usual arguments last, since those of a case may end in a list that is left open. */
	for (int i = AGENT_CASES; i--;) {
		if (session->applies[i])
			add_arguments(session, parts[i].args, &values, argv);
	}
	for (int i = 0; i < session->arguments->count; i++)
		vec_push(argv, session->arguments->operands[i]);
	vec_push(argv, NULL);
	return ret;
}

void invocation_print_managed(struct session *session)
{
	__json json_object *settings = NULL;
	__free string_vec values = {};

	add_installed_values(&values);
	session->applies[AGENT_MANAGED] = true;
	settings = settings_of(session, &values);
	puts(json_object_to_json_string_ext(settings, JSON_C_TO_STRING_PRETTY |
							      JSON_C_TO_STRING_SPACED |
							      JSON_C_TO_STRING_NOSLASHESCAPE));
}

static bool is_true_in(const char *path, const char *pointer)
{
	__cleanup(document_release) json_object *top = NULL;
	__free byte_vec text = {};
	json_object *value;

	return !read_regular_file(path, MAX_DOCUMENT_SIZE, &text) &&
	       !document_parse(path, text.items, text.count, &top, &ignored_error) &&
	       !json_pointer_get(top, pointer, &value) && json_object_get_boolean(value);
}

void notice_print(const struct session *session)
{
	const struct agent_notice *notice = &session->agent.notice;

	vec_for_each(key, &session->real_keys)
		print_line(stderr, "cordon: %s gets the real %s, %s", session->agent.title, *key,
			   json_member(session->agent.top, "with_real_key") ?
				   "and is told to keep it from its commands" :
				   "and so do its commands");
	if (session->about_unused_login)
		print_line(stderr, "cordon: %s", session->about_unused_login);
	if (session->reads_server_file)
		print_line(
			stderr,
			"cordon: %s: %s reads this file itself, so tokens in it are kept only from its commands",
			session->arguments->servers, session->agent.title);
	if (session->arguments->quiet)
		return;
	if (notice->text && !notice->files)
		print_line(stderr, "cordon: %s", notice->text);
	json_for_each(file, notice->files) {
		__free char *path = NULL, *word = NULL, *text = NULL, *error = NULL;

		if (variables_expand(&session->outer.boundary, json_string(file), &path, &error) ||
		    !path || !is_true_in(path, notice->pointer))
			continue;
		word = text_shell_word(path);
		text = text_replace(notice->text, "${FILE}", word);
		print_line(stderr, "cordon: %s", text);
	}
}
