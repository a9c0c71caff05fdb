// SPDX-License-Identifier: GPL-2.0
/* An agent's stored login. The agent gets a placeholder for the token, and cannot read the file. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/agents/session.h"
#include "config/syntax/toml.h"
#include "policy/match/decide.h"
#include "policy/parse/template.h"
#include "policy/resolve/symlinks.h"

const char *login_locate(struct session *session, const struct boundary *boundary, const char *file)
{
	char *path = NULL;

	if (*file == '~')
		path = session->home ? state_locate(session, session->home, file) : NULL;
	else
		variables_expand(boundary, file, &path, &ignored_error);
	return path ? arena_keep(&session->arena, path) : NULL;
}

/* The description's way to pass the token would overrule these choices of the user's. */
static char *find_obstacle(struct session *session, const struct boundary *boundary,
			   const struct agent_login *login)
{
	json_for_each(name, login->unless_variables) {
		if (*(getenv(json_string(name)) ?: ""))
			return format("%s is set", json_string(name));
	}
	json_for_each(file, login->unless_in) {
		const char *path = login_locate(session, boundary, json_string(file));
		__cleanup(document_release) json_object *top = NULL;
		__free byte_vec text = {};

		if (!path || !login->unless_keys ||
		    read_regular_file(path, MAX_DOCUMENT_SIZE, &text) ||
		    toml_parse(path, wire_from(&text), &top, &ignored_error))
			continue;
		json_object_object_foreach(login->unless_keys, key, usual) {
			if (json_member(top, key) && !json_member_is(top, key, json_string(usual)))
				return format("%s sets %s", path, key);
		}
	}
	return NULL;
}

static const char *find_file(struct session *session, const struct boundary *boundary,
			     const struct agent_login *login)
{
	const char *moved = login->copy.variable ? getenv(login->copy.variable) : NULL;

	if (moved && *moved)
		return arena_keep(&session->arena, format("%s/%s", moved, basename(login->file)));
	return login_locate(session, boundary, login->file);
}

static bool is_shown(const struct boundary *boundary, const char *file)
{
	__free char *real = symlinks_final_path(file, true);

	return vec_find(rule, &boundary->rules,
			rule->verb == VERB_LIFT && rule->right == RIGHT_READ) &&
	       decide_find_rule(boundary, VERB_LIFT, RIGHT_READ, real);
}

void login_hide(struct session *session, const struct boundary *boundary,
		const struct agent_provider *provider, const char *hosts)
{
	const struct agent_login *login = &provider->login;
	const char *file = login->file ? find_file(session, boundary, login) : NULL;
	__json json_object *top = NULL;
	__free char *obstacle = NULL, *word = NULL;

	if (!file || is_shown(boundary, file))
		return;
	if (login->copy.variable) {
		if (!login_copy_plan(session, boundary, login, file))
			return;
	} else {
		/* Even if it has no token yet, and with the draft that a refresh writes. */
		vec_push(&session->login_files, file);
		vec_push(&session->login_files, arena_keep(&session->arena, format("%s~", file)));
	}
	if (session->applies[AGENT_WITH_GATEWAY] || *(getenv(login->variable) ?: "") ||
	    variable_is_denied(boundary, login->variable) ||
	    login_load(file, &top, &ignored_error) || !login_text(top, login->format.token))
		return;
	obstacle =
		hosts ? find_obstacle(session, boundary, login) :
			format("%s is not an https URL with a host's name", provider->url_variable);
	if (obstacle) {
		word = text_shell_word(file);
		session->about_unused_login = arena_keep(
			&session->arena,
			format("%s runs without its login, because %s; --lift read=%s would let it read that",
			       session->agent.title, obstacle, word));
		return;
	}
	session->described_login = login;
	session->login = (struct login){ login->variable, file, &login->format };
	session->login_hosts = arena_keep(&session->arena, copy_string(hosts));
}

void login_prepare(struct session *session)
{
	const struct agent_login *login = session->described_login;
	__json json_object *top = NULL;
	__free char *error = NULL;

	if (!login)
		return;
	session->about_unused_login = NULL;
	vec_push(&session->credentials, arena_keep(&session->arena, format("%s=%s", login->variable,
									   session->login_hosts)));
	/* The old token may still be good, and not every run needs one. */
	if (login_refresh(&session->login, &error))
		print_line(stderr, "cordon: %s; if %s is refused, log in again outside Cordon",
			   error, session->agent.title);
	if (!login->members || login_load(session->login.file, &top, &error))
		return;
	json_object_object_foreach(login->members, name, pointer) {
		__json json_object *words = NULL;
		json_object *value = NULL;
		byte_vec variable = {};

		if (json_pointer_get(top, json_string(pointer), &value) || !value)
			continue;
		words = json_length(value) ? json_object_get(value) :
					     json_list_of(json_object_get(value));
		bytes_printf(&variable, "%s=", name);
		json_for_each(word, words)
			bytes_printf(&variable, "%s%s", word_at ? " " : "",
				     json_string(word) ?: "");
		vec_push(&session->outer.variables, arena_keep(&session->arena, variable.items));
	}
}
