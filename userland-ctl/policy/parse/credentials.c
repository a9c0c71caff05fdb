// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/credentials.h"

#include <errno.h>

#include "base/text.h"
#include "policy/parse/flags.h"
#include "policy/parse/forge.h"
#include "policy/parse/template.h"

static bool is_list_of_strings(json_object *value)
{
	bool is_list =
		json_object_is_type(value, json_type_array) && json_object_array_length(value);

	for (size_t i = 0; is_list && i < json_object_array_length(value); i++)
		is_list =
			json_object_is_type(json_object_array_get_idx(value, i), json_type_string);
	return is_list;
}

static int read_hosts(struct boundary *boundary, struct credential *credential, json_object *value,
		      char **error)
{
	int ret = 0;

	if (!is_list_of_strings(value))
		return fail(error, EINVAL,
			    "\"hosts\" must be a list, such as [\"api.github.com\"]");
	for (size_t i = 0; !ret && i < json_object_array_length(value); i++) {
		__free char *host = forge_expand_hosts(
			&boundary->forges,
			json_object_get_string(json_object_array_get_idx(value, i)));

		credential->has_unset_host |= !host;
		ret = host ? credential_add_host(boundary, credential, host, error) : 0;
	}
	return ret;
}

static int read_path(struct boundary *boundary, struct credential *credential, json_object *value,
		     char **error)
{
	__free char *path = NULL;
	int ret = json_object_is_type(value, json_type_string) ?
			  variables_expand(boundary, json_object_get_string(value), &path, error) :
			  0;

	if (ret || !path || *path != '/')
		return ret   ?:
			       fail(error, EINVAL,
				    "\"file\" must be an absolute path, or begin with ~");
	credential->has_variable = strcmp(path, json_object_get_string(value));
	credential->file = arena_keep(&boundary->arena, take(path));
	return 0;
}

static int read_command(struct boundary *boundary, struct credential *credential,
			json_object *value, char **error)
{
	__free byte_vec line = {};

	if (json_object_is_type(value, json_type_string))
		bytes_append_string(&line, json_object_get_string(value));
	for (size_t i = 0; is_list_of_strings(value) && i < json_object_array_length(value); i++) {
		__free char *word = text_shell_word(
			json_object_get_string(json_object_array_get_idx(value, i)));

		bytes_printf(&line, "%s%s", i ? " " : "", word);
	}
	if (!line.count)
		return fail(error, EINVAL,
			    "\"command\" must be a line for the shell, or a list of words");
	credential->command = arena_keep(&boundary->arena, take(line.items));
	return 0;
}

static int read_optional(struct boundary *boundary, struct credential *credential,
			 json_object *value, char **error)
{
	credential->is_optional = json_object_get_boolean(value);
	return json_object_is_type(value, json_type_boolean) ?
		       0 :
		       fail(error, EINVAL, "\"optional\" must be true or false");
}

static int read_places(struct boundary *boundary, struct credential *credential, json_object *value,
		       char **error)
{
	bool is_sound = is_list_of_strings(value);

	for (size_t i = 0; is_sound && i < json_object_array_length(value); i++) {
		const char *place = json_object_get_string(json_object_array_get_idx(value, i));

		is_sound = ONE_OF(place, "query", "path");
		credential->uses |= *place == 'q' ? CREDENTIAL_IN_QUERY : CREDENTIAL_IN_PATH;
	}
	return is_sound ?
		       0 :
		       fail(error, EINVAL, "\"in\" must be a list of \"query\", \"path\" or both");
}

static int read_sign(struct boundary *boundary, struct credential *credential, json_object *value,
		     char **error)
{
	credential->uses |= CREDENTIAL_SIGNS;
	return strcmp(json_object_get_string(value) ?: "", "aws") ?
		       fail(error, EINVAL, "\"sign\" must be \"aws\"") :
		       0;
}

static int read_git(struct boundary *boundary, struct credential *credential, json_object *value,
		    char **error)
{
	const char *user =
		json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";

	if (!*user || user[strspn(user, VARIABLE_NAME_CHARACTERS "@+")])
		return fail(
			error, EINVAL,
			"\"git\" must be the user name that goes with the token, such as \"oauth2\"");
	credential->git_user = boundary_keep(boundary, user);
	return 0;
}

static int read_refresh(struct boundary *boundary, struct credential *credential,
			json_object *value, char **error)
{
	if (!json_object_is_type(value, json_type_string) ||
	    amount_parse(LIMIT_TIMEOUT, "refresh", json_object_get_string(value),
			 &credential->refresh, error) ||
	    credential->refresh < 1000 || credential->refresh > INT32_MAX)
		return fail(error, EINVAL,
			    "\"refresh\" must be a time from \"1s\" to \"24d\", such as \"30m\"");
	return 0;
}

static int read_member(struct boundary *boundary, struct credential *credential, const char *key,
		       json_object *value, char **error)
{
	static const struct {
		const char *name;
		int (*read)(struct boundary *boundary, struct credential *credential,
			    json_object *value, char **error);
	} keys[] = { { "hosts", read_hosts },	  { "file", read_path },
		     { "command", read_command }, { "optional", read_optional },
		     { "in", read_places },	  { "sign", read_sign },
		     { "git", read_git },	  { "refresh", read_refresh } };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!strcmp(key, keys[i].name))
			return keys[i].read(boundary, credential, value, error);
	}
	return fail(error, EINVAL, "unknown key \"%s\"; did you mean \"%s\"?", key,
		    text_nearest(key, &keys->name, ARRAY_SIZE(keys), sizeof(*keys)));
}

static int read_credential(struct boundary *boundary, struct credential *credential,
			   json_object *value, char **error)
{
	if (!json_object_is_type(value, json_type_object))
		return blame(
			fail(error, EINVAL,
			     "a credential is an object with \"hosts\", and never holds the value"),
			credential->origin, error);
	json_object_object_foreach(value, key, member) {
		int ret = read_member(boundary, credential, key, member, error);

		if (ret)
			return blame(ret, document_origin(credential->origin.file, member), error);
	}
	if (*credential->file && *credential->command)
		return blame(fail(error, EINVAL, "give \"file\" or \"command\", and not both"),
			     credential->origin, error);
	if (credential->uses & CREDENTIAL_SIGNS && credential->uses != CREDENTIAL_SIGNS)
		return blame(
			fail(error, EINVAL, "a key that signs is never sent, so it has no \"in\""),
			credential->origin, error);
	return 0;
}

int credentials_read(struct boundary *boundary, const char *file, unsigned int layer,
		     json_object *value, char **error)
{
	json_object_object_foreach(value, name, member) {
		struct origin origin = document_origin(file, member);
		struct credential *credential = credential_add(boundary, name, origin, error);
		int ret;

		if (!credential)
			return blame(-EINVAL, origin, error);
		ret = read_credential(boundary, credential, member, error);
		if (ret)
			return ret;
		credential->layer = layer;
		boundary->credentials.count -=
			credential->has_unset_host && !credential->hosts.count;
	}
	return 0;
}

static int add_flag(struct boundary *boundary, const char *flag, char **error)
{
	__free char *copy = copy_string(flag);
	char *rest = copy;
	struct credential *credential =
		credential_add(boundary, strsep(&rest, "="), command_line, error);
	int ret = credential ? 0 : -EINVAL;

	for (const char *host; !ret && (host = strsep(&rest, ","));)
		ret = credential_add_host(boundary, credential, host, error);
	return blame(ret, command_line, error);
}

static bool is_passed(const struct options *options, const char *name)
{
	vec_for_each(flag, &options->credentials) {
		const char *rest = text_after(*flag, name);

		if (rest && (!*rest || *rest == '='))
			return true;
	}
	return false;
}

/* Whoever wrote the repository would choose what is read, and where it goes. */
static int check_consent(const struct credential *credential, const struct options *options,
			 char **error)
{
	if (!credential->is_from_workspace || options->purpose == PURPOSE_COMPARE)
		return 0;
	if ((*credential->file || *credential->command) && credential->is_in_workspace)
		return fail(
			error, EPERM,
			"a profile in the workspace cannot have a \"file\" or a \"command\"; move it to ~/.config/cordon/profiles");
	if (credential->uses & (CREDENTIAL_IN_QUERY | CREDENTIAL_IN_PATH) &&
	    credential->is_in_workspace)
		return fail(
			error, EPERM,
			"a profile in the workspace cannot have \"in\"; move it to ~/.config/cordon/profiles");
	if (!is_passed(options, credential->name))
		return fail(
			error, EPERM,
			"a profile in the workspace asks for your %s; to agree, add --credential %s=HOST,HOST",
			credential->name, credential->name);
	return 0;
}

/* The later one wins, in what it says. */
static void merge(credential_vec *merged, struct credential *later)
{
	vec_for_each(known, merged) {
		if (strcmp(known->name, later->name))
			continue;
		if (*later->file || *later->command) {
			known->file = later->file;
			known->has_variable = later->has_variable;
			known->command = later->command;
		}
		if (later->hosts.count) {
			free(known->hosts.items);
			known->hosts = later->hosts;
		}
		known->uses = later->uses ?: known->uses;
		known->refresh = later->refresh ?: known->refresh;
		known->git_user = *later->git_user ? later->git_user : known->git_user;
		known->is_optional = later->is_optional;
		return;
	}
	vec_push(merged, *later);
}

static int check_whole(struct boundary *boundary, struct credential *credential,
		       const struct options *options, char **error)
{
	if (!credential->hosts.count)
		return fail(error, EINVAL,
			    "%s has no hosts; give them as in --credential %s=api.example.com",
			    credential->name, credential->name);
	if (credential->refresh && !*credential->command)
		return fail(
			error, EINVAL,
			"\"refresh\" is for a \"command\"; a \"file\" is read again whenever it changes");
	if (options->whom != FOR_BOUND_USER)
		return 0;
	/* A user could put a link to any file of root's beneath a variable. */
	if (*credential->file ? credential->has_variable : !credential->is_optional)
		return fail(
			error, EINVAL,
			"with no launcher, %s needs a \"file\" of root's, with no variable in its path",
			credential->name);
	/* It stays the same, since a unit may have it in a file. */
	if (*credential->file)
		credential->placeholder = arena_keep(
			&boundary->arena, format(PLACEHOLDER_START "%s", credential->name));
	return 0;
}

int credentials_settle(struct boundary *boundary, const struct options *options, char **error)
{
	credential_vec merged = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < options->credentials.count; i++)
		ret = add_flag(boundary, options->credentials.items[i], error);
	vec_for_each(credential, &boundary->credentials) {
		ret = ret   ?:
			      blame(check_consent(credential, options, error), credential->origin,
				    error);
		merge(&merged, credential);
	}
	free(boundary->credentials.items);
	boundary->credentials = merged;
	vec_for_each(credential, &merged)
		ret = ret   ?:
			      blame(check_whole(boundary, credential, options, error),
				    credential->origin, error);
	if (!ret && merged.count > MAX_CREDENTIALS)
		return fail(error, E2BIG, "a cell may have %d credentials", MAX_CREDENTIALS);
	return ret;
}
