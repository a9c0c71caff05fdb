// SPDX-License-Identifier: GPL-2.0
#include "config/agent.h"

#include <errno.h>

#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/provider.h"
#include "policy/rules/network.h"

#define VARIABLE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The members of the file that are read in a second step. */
struct description {
	struct agent agent;
	json_object *parts[AGENT_CASES];
	json_object *providers;
	json_object *notice;
	json_object *trust;
	json_object *home; /* only the build reads it, but a copy of the file has it too */
};

#define AT(member) offsetof(struct description, member)

static const struct field fields[] = {
	{ "title", json_type_string, AT(agent.title) },
	{ "program", json_type_string, AT(agent.program) },
	{ "profile", json_type_string, AT(agent.parts[AGENT_ALWAYS].profile) },
	{ "commands_profile", json_type_string, AT(agent.commands_profile) },
	{ "shell_prefix", json_type_boolean, AT(agent.has_shell_prefix) },
	{ "wrappers", json_type_array, AT(agent.wrappers) },
	{ "directories", json_type_array, AT(agent.directories) },
	{ "project_settings", json_type_array, AT(agent.project_settings) },
	{ "moved_by", json_type_object, AT(agent.moved_by) },
	{ "providers", json_type_array, AT(providers) },
	{ "notice", json_type_object, AT(notice) },
	{ "trust", json_type_object, AT(trust) },
	{ "home", json_type_object, AT(home) },
	{ "server_files", json_type_array, AT(agent.server_files) },
	{ "args", json_type_array, AT(agent.parts[AGENT_ALWAYS].args) },
	{ "env", json_type_object, AT(agent.parts[AGENT_ALWAYS].env) },
	{ "settings", json_type_object, AT(agent.parts[AGENT_ALWAYS].settings) },
	{ "with_gateway", json_type_object, AT(parts[AGENT_WITH_GATEWAY]) },
	{ "with_servers", json_type_object, AT(parts[AGENT_WITH_SERVERS]) },
	{ "with_real_key", json_type_object, AT(parts[AGENT_WITH_REAL_KEY]) },
	{ "with_trust", json_type_object, AT(parts[AGENT_WITH_TRUST]) },
	{ "without_trust", json_type_object, AT(parts[AGENT_WITHOUT_TRUST]) },
	{ "for_own_server", json_type_object, AT(parts[AGENT_FOR_OWN_SERVER]) },
	{ "managed", json_type_object, AT(parts[AGENT_MANAGED]) },
	{}
};

static const struct field part_fields[] = {
	{ "profile", json_type_string, offsetof(struct agent_part, profile) },
	{ "args", json_type_array, offsetof(struct agent_part, args) },
	{ "env", json_type_object, offsetof(struct agent_part, env) },
	{ "settings", json_type_object, offsetof(struct agent_part, settings) },
	{}
};

static const struct field provider_fields[] = {
	{ "api", json_type_string, offsetof(struct agent_provider, api_name) },
	{ "url", json_type_string, offsetof(struct agent_provider, url_variable) },
	{ "hosts", json_type_array, offsetof(struct agent_provider, hosts) },
	{ "keys", json_type_array, offsetof(struct agent_provider, keys) },
	{ "login", json_type_object, offsetof(struct agent_provider, login_object) },
	{}
};

static const struct field login_fields[] = {
	{ "file", json_type_string, offsetof(struct agent_login, file) },
	{ "format", json_type_object, offsetof(struct agent_login, format.top) },
	{ "variable", json_type_string, offsetof(struct agent_login, variable) },
	{ "members", json_type_object, offsetof(struct agent_login, members) },
	{ "args", json_type_array, offsetof(struct agent_login, args) },
	{ "unless_variables", json_type_array, offsetof(struct agent_login, unless_variables) },
	{ "unless_keys", json_type_object, offsetof(struct agent_login, unless_keys) },
	{ "unless_in", json_type_array, offsetof(struct agent_login, unless_in) },
	{ "copy", json_type_object, offsetof(struct agent_login, copy_object) },
	{}
};

static const struct field copy_fields[] = {
	{ "variable", json_type_string, offsetof(struct agent_copy, variable) },
	{ "directory", json_type_string, offsetof(struct agent_copy, directory) },
	{ "needed", json_type_array, offsetof(struct agent_copy, needed) },
	{ "backups", json_type_array, offsetof(struct agent_copy, backups) },
	{}
};

static const struct field notice_fields[] = {
	{ "text", json_type_string, offsetof(struct agent_notice, text) },
	{ "if", json_type_string, offsetof(struct agent_notice, pointer) },
	{ "in", json_type_array, offsetof(struct agent_notice, files) },
	{}
};

static const struct field trust_fields[] = {
	{ "file", json_type_string, offsetof(struct agent_trust, file) },
	{ "table", json_type_string, offsetof(struct agent_trust, table) },
	{ "key", json_type_string, offsetof(struct agent_trust, key) },
	{ "unless", json_type_array, offsetof(struct agent_trust, unless) },
	{ "folder_options", json_type_array, offsetof(struct agent_trust, folder_options) },
	{}
};

static bool is_any(const char *text)
{
	return true;
}

static bool is_variable(const char *text)
{
	return *text && !text[strspn(text, VARIABLE_CHARACTERS)];
}

static bool is_wrapper(const char *text)
{
	return *text && strlen(text) <= CORDON_MAX_WRAPPER_LENGTH && !strchr(text, '/');
}

static bool is_relative(const char *text)
{
	return *text && *text != '/' && *text != '~';
}

static bool is_in_home(const char *text)
{
	return path_beneath(text, "~") && !strstr(text, "..") && text[strlen(text) - 1] != '/';
}

static bool is_in_home_or_project(const char *text)
{
	return is_in_home(text) || is_relative(text);
}

static bool is_host(const char *text)
{
	__free char *key = NULL, *error = NULL;

	return !network_key(text, &key, &error) && *key == CORDON_KEY_NAME;
}

static int check_text(const char *file, json_object *value, bool (*is_sound)(const char *text),
		      const char *what, char **error)
{
	if (!json_string(value) || !is_sound(json_string(value)))
		return reject_value(file, value, error, "this must be %s", what);
	return 0;
}

static int check_list(const char *file, json_object *list, bool (*is_sound)(const char *text),
		      const char *what, char **error)
{
	json_for_each(item, list) {
		if (check_text(file, item, is_sound, what, error))
			return -EINVAL;
	}
	return 0;
}

static int check_variables(const char *file, json_object *object,
			   bool (*is_sound)(const char *text), const char *what, char **error)
{
	if (!object)
		return 0;
	json_object_object_foreach(object, name, value) {
		if (!is_variable(name))
			return reject_value(file, value, error, "\"%s\" is no name of a variable",
					    name);
		if (check_text(file, value, is_sound, what, error))
			return -EINVAL;
	}
	return 0;
}

static int read_part(const char *file, json_object *object, struct agent_part *part, char **error)
{
	int ret = object ? fields_read(file, object, part_fields, part, NULL, error) : 0;

	ret = ret ?: check_list(file, part->args, is_any, "a string", error);
	return ret ?: check_variables(file, part->env, is_any, "a string", error);
}

static bool is_pointer(const char *text)
{
	return *text == '/';
}

static int read_copy(const char *file, json_object *object, struct agent_copy *copy, char **error)
{
	int ret = fields_read(file, object, copy_fields, copy, NULL, error);

	if (!ret && (!copy->directory || !is_variable(copy->variable ?: "")))
		return reject_value(file, object, error,
				    "a copy needs a \"directory\" and a \"variable\"");
	ret = ret ?: check_list(file, copy->needed, is_relative, "a directory's name", error);
	return ret ?: check_list(file, copy->backups, is_any, "a string", error);
}

static int read_login(const char *file, json_object *object, struct agent_login *login,
		      char **error)
{
	int ret = fields_read(file, object, login_fields, login, NULL, error);

	if (!ret && (!login->file || !login->format.top || !is_variable(login->variable ?: "")))
		return reject_value(file, object, error,
				    "a login needs a \"file\", a \"format\" and a \"variable\"");
	ret = ret ?: login_format_read(file, login->format.top, &login->format, error);
	ret = ret ?: check_variables(file, login->members, is_pointer, "a JSON pointer", error);
	ret = ret   ?:
		      check_list(file, login->unless_variables, is_variable, "a variable's name",
				 error);
	ret = ret ?: check_variables(file, login->unless_keys, is_any, "a string", error);
	if (!ret && login->copy_object)
		ret = read_copy(file, login->copy_object, &login->copy, error);
	ret = ret ?: check_list(file, login->unless_in, is_any, "a string", error);
	return ret ?: check_list(file, login->args, is_any, "a string", error);
}

static int read_provider(const char *file, json_object *object, struct agent_provider *provider,
			 char **error)
{
	int ret = fields_read(file, object, provider_fields, provider, NULL, error);

	provider->api = APIS;
	if (!ret && provider->api_name)
		ret = blame(api_parse(provider->api_name, &provider->api, error),
			    document_origin(file, json_member(object, "api")), error);
	if (!ret && provider->url_variable)
		ret = check_text(file, json_member(object, "url"), is_variable,
				 "the name of a variable that holds a URL", error);
	if (!ret && (json_length(provider->keys) || provider->login_object) &&
	    !json_length(provider->hosts))
		return reject_value(file, object, error,
				    "\"keys\" need \"hosts\" to go to, and so does a \"login\"");
	if (!ret && provider->login_object)
		ret = read_login(file, provider->login_object, &provider->login, error);
	ret = ret ?: check_list(file, provider->hosts, is_host, "as in api.example.com:443", error);
	return ret ?: check_list(file, provider->keys, is_variable, "a variable's name", error);
}

static int read_notice(const char *file, json_object *object, struct agent_notice *notice,
		       char **error)
{
	int ret = fields_read(file, object, notice_fields, notice, NULL, error);

	if (!ret && (!notice->text || !notice->pointer != !notice->files))
		return reject_value(file, object, error,
				    "a notice has \"text\", and both \"if\" and \"in\" or neither");
	return ret ?: check_list(file, notice->files, is_any, "a string", error);
}

static int read_trust(const char *file, json_object *object, struct agent_trust *trust,
		      char **error)
{
	int ret = fields_read(file, object, trust_fields, trust, NULL, error);

	if (!ret && (!trust->file || !is_in_home(trust->file) || !trust->table || !trust->key))
		return reject_value(file, object, error,
				    "\"trust\" needs a \"file\" in ~, a \"table\" and a \"key\"");
	ret = ret ?: check_list(file, trust->unless, is_any, "a string", error);
	return ret ?: check_list(file, trust->folder_options, text_is_option, "an option", error);
}

static int check_top(const struct agent *agent, char **error)
{
	const char *file = agent->file, *in_home = "a directory as in ~/.config/agent";
	int ret;

	if (!agent->title || !agent->program || !agent->parts[AGENT_ALWAYS].profile)
		return fail(error, EINVAL,
			    "%s: an agent needs a \"title\", a \"program\" and a \"profile\"",
			    file);
	if (json_length(agent->wrappers) > MAX_AGENT_WRAPPERS)
		return reject_value(file, agent->wrappers, error, "an agent may have %d wrappers",
				    MAX_AGENT_WRAPPERS);
	ret = check_list(file, agent->wrappers, is_wrapper,
			 "a program's name with no directory, of up to 30 bytes", error);
	ret = ret   ?:
		      check_list(file, agent->project_settings, is_relative,
				 "a path within a project", error);
	ret = ret   ?:
		      check_list(file, agent->server_files, is_in_home_or_project,
				 "a path in ~ or within a project", error);
	ret = ret ?: check_list(file, agent->directories, is_in_home, in_home, error);
	return ret ?: check_variables(file, agent->moved_by, is_in_home, in_home, error);
}

int agent_parse(const char *file, struct wire text, struct agent *agent, char **error)
{
	struct description read = { { copy_string(file), .commands_profile = DEFAULT_PROFILE } };
	int ret = document_parse(file, text.next, text.left, &read.agent.top, error);

	ret = ret ?: fields_read(file, read.agent.top, fields, &read, NULL, error);
	*agent = read.agent;
	ret = ret ?: check_top(agent, error);
	if (!ret && read.notice)
		ret = read_notice(file, read.notice, &agent->notice, error);
	if (!ret && read.trust)
		ret = read_trust(file, read.trust, &agent->trust, error);
	if (!ret && (json_member(read.parts[AGENT_FOR_OWN_SERVER], "env") ||
		     json_member(read.parts[AGENT_FOR_OWN_SERVER], "profile")))
		return reject_value(file, read.parts[AGENT_FOR_OWN_SERVER], error,
				    "this takes only \"args\" and \"settings\"");
	for (int i = 0; i < AGENT_CASES; i++)
		ret = ret ?: read_part(file, read.parts[i], &agent->parts[i], error);
	json_for_each(provider, read.providers)
		ret = ret ?: read_provider(file, provider, vec_extend(&agent->providers, 1), error);
	return ret;
}

int agent_read(const char *file, struct agent *agent, char **error)
{
	__free byte_vec text = {};

	return load_file(file, MAX_DOCUMENT_SIZE, &text, error) ?:
		       agent_parse(file, wire_from(&text), agent, error);
}

static int find_shipped(const char *name, struct agent *agent, char **error)
{
	__free char *file = format("%s.json", name);
	__free byte_vec names = {};

	for (const struct shipped_agent *shipped = shipped_agents; shipped->name; shipped++) {
		if (!strcmp(shipped->name, name))
			return agent_parse(file,
					   (struct wire){ shipped->text, strlen(shipped->text) },
					   agent, error);
		bytes_printf(&names, "%s, ", shipped->name);
	}
	return fail(error, ENOENT,
		    "no agent is named \"%s\"; there are %sand those in ~/" USER_CONFIG_DIR
		    "/" AGENT_DIR " and " CONFIG_DIR "/" AGENT_DIR,
		    name, names.items);
}

int agent_find(const char *name, const char *home, struct agent *agent, char **error)
{
	__free char *users = home ? format("%s/" USER_CONFIG_DIR, home) : NULL;
	const char *directories[] = { users, CONFIG_DIR };

	for (size_t i = !home; !strchr(name, '/') && i < ARRAY_SIZE(directories); i++) {
		__free char *file = format("%s/" AGENT_DIR "/%s.json", directories[i], name);
		int ret = agent_read(file, agent, error);

		/* One that cannot be read may be the stricter. */
		if (ret != -ENOENT && ret != -ENOTDIR)
			return ret;
	}
	return find_shipped(name, agent, error);
}

void agent_release(struct agent *agent)
{
	free(agent->file);
	free(agent->providers.items);
	json_object_put(agent->top);
}
