// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/template.h"

#include <errno.h>

#include "base/text.h"
#include "policy/parse/agent_home.h"

const char *variable_name(enum variable variable)
{
	static const char *const names[VARIABLE_COUNT] = {
		[VARIABLE_WORKSPACE] = "WORKSPACE",
		[VARIABLE_HOME] = "HOME",
		[VARIABLE_TMP] = "TMP",
		[VARIABLE_CACHE] = "CACHE",
		[VARIABLE_COMMAND] = "COMMAND",
		[VARIABLE_GIT_DIR] = "GIT_DIR",
		[VARIABLE_GIT_FILE] = "GIT_FILE",
		[VARIABLE_SSH_AUTH_SOCK] = "SSH_AUTH_SOCK",
		[VARIABLE_REPOSITORY] = "REPOSITORY",
		[VARIABLE_GIT_HOOKS] = "GIT_HOOKS",
		[VARIABLE_GIT_INCLUDES] = "GIT_INCLUDES",
		[VARIABLE_GIT_SETUP] = "GIT_SETUP",
		[VARIABLE_TOOLS] = "TOOLS",
		[VARIABLE_CA] = "CA",
		[VARIABLE_PROJECT] = "PROJECT",
		[VARIABLE_SHELL_SECRETS] = "SHELL_SECRETS",
		[VARIABLE_PARENTS] = "PARENTS",
		[VARIABLE_WRAPPERS] = "WRAPPERS",
		[VARIABLE_GIT_SIGNERS] = "GIT_SIGNERS",
		[VARIABLE_PROGRAM_DIR] = "PROGRAM_DIR",
	};

	if (variable == VARIABLE_AGENT_DIR)
		return agent_home->variable;
	if (variable == VARIABLE_AGENT_LINKS)
		return agent_home->links_variable;
	return variable == VARIABLE_AGENT_PROJECT ? agent_home->project_variable : names[variable];
}

int variable_parse(const char **text, enum variable *variable, char **error)
{
	const char *start = text_after(*text, "${");
	const char *close = start ? strchr(start, '}') : NULL;
	const char *names[VARIABLE_COUNT] = {};
	__free char *name = NULL;

	if (!close)
		return fail(error, EINVAL, "write a variable with braces, as in ${HOME}");
	name = must(strndup(start, close - start));
	for (*variable = VARIABLE_NONE + 1; *variable < VARIABLE_COUNT; ++*variable) {
		names[*variable] = variable_name(*variable);
		if (!strcmp(name, names[*variable])) {
			*text = close + 1;
			return 0;
		}
	}
	return fail(error, EINVAL, "unknown variable ${%s}; did you mean ${%s}?", name,
		    text_nearest(name, names, VARIABLE_COUNT, sizeof(*names)));
}

int variables_expand(const struct boundary *boundary, const char *template, char **text,
		     char **error)
{
	__free char *uid = format("%u", boundary->uid);
	__free byte_vec out = {};
	bool complete = true;

	bytes_append(&out, "", 0);
	for (const char *at = template; *at;) {
		enum variable variable = VARIABLE_HOME;
		const char *value;

		if (text_after(at, "${UID}")) {
			bytes_append_string(&out, uid);
			at += strlen("${UID}");
			continue;
		}
		if (at == template && *at == '~' && (!at[1] || at[1] == '/')) {
			at++;
		} else if (!text_after(at, "${")) {
			bytes_append(&out, at++, 1);
			continue;
		} else if (variable_parse(&at, &variable, error)) {
			return -EINVAL;
		}
		value = variable_path(&boundary->values, variable);
		complete &= value != NULL;
		bytes_append_string(&out, value && (*value || *at == '/') ? value : "/");
	}
	*text = complete ? take(out.items) : NULL;
	return 0;
}
