// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/request_rule.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "policy/parse/forge.h"
#include "policy/parse/operation_rule.h"
#include "policy/rules/glob.h"
#include "policy/rules/network.h"
#include "policy/rules/operation.h"
#include "policy/rules/target.h"

#define EXAMPLE "GET api.github.com/repos/**"

struct parts {
	char *method;
	char *host;
	const char *path;
};

static void parts_release(struct parts *parts)
{
	free(parts->method);
	free(parts->host);
}

static int split(const char *text, struct parts *parts, char **error)
{
	const char *space = strchr(text, ' '), *host = space ? space + strspn(space, " ") : NULL;

	if (strstr(text, "://") && strchr(text, '/') == strstr(text, "://") + 1)
		return fail(error, EINVAL, "leave out the scheme, as in \"" EXAMPLE "\"");
	if (!space || space == text || memchr(text, '/', space - text))
		return fail(error, EINVAL, "begin with a method or *, as in \"" EXAMPLE "\"");
	parts->path = strchr(host, '/');
	if (!parts->path || parts->path == host)
		return fail(error, EINVAL, "give a host and a path; \"/**\" stands for every path");
	parts->method = must(strndup(text, space - text));
	parts->host = must(strndup(host, parts->path - host));
	for (char *at = parts->method; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return 0;
}

/* Spelled as in a key. With @any_case it also holds on a server that ignores letter case. */
static int append_path(byte_vec *glob, const char *path, bool any_case, char **error)
{
	for (const char *at = path, *start; *(start = at);) {
		int byte = percent_decode(at);
		bool is_escape = byte >= 0;
		struct token token = { TOKEN_BYTE, byte };

		if (is_escape)
			at += strlen("%XX");
		else if (glob_next(path, &at, &token, error) < 0)
			return -EINVAL;
		if (token.kind != TOKEN_BYTE)
			bytes_append(glob, start, at - start);
		else if (token.byte < ' ' || (!is_escape && strchr("%#;", token.byte)))
			return fail(
				error, EINVAL,
				"no request can match this path; write %%25 for a %%, and %%3B for a ;");
		else if (token.byte == '/' && !is_escape)
			bytes_append_string(glob, *at == '/' ? "" : "/");
		else if (key_keeps_escaped(token.byte))
			bytes_printf(glob, "%%%02X", token.byte);
		else if (any_case && token.byte < 0x80 && isalpha(token.byte))
			bytes_printf(glob, "[%c%c]", tolower(token.byte), toupper(token.byte));
		else
			glob_quote(glob, (char[]){ (char)token.byte, '\0' });
	}
	bytes_append_string(glob, glob->count && glob->items[glob->count - 1] == '/' ? "" : "/");
	return 0;
}

static bool has_dots(const char *path)
{
	return strstr(path, "/./") || strstr(path, "/../");
}

int request_rule_add(const struct request_target *to, const char *path, const char *method,
		     const char *operation, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec hosts = {};
	__free byte_vec rest = {};
	int ret = network_name_patterns(to->host, &arena, &hosts, error);

	ret = ret ?: append_path(&rest, path, to->restricts, error);
	if (ret)
		return ret;
	if (has_dots(rest.items))
		return fail(error, EINVAL, "no request can have . or .. in its path");
	bytes_printf(&rest, "%c%s%s", KEY_METHOD, method, operation);
	for (size_t i = 0; !ret && i < hosts.count; i++) {
		__free char *glob = format("%c%s%s", KEY_REQUEST, hosts.items[i] + 1, rest.items);
		__free char *second = request_second_reading(glob);

		ret = boundary_add_pattern(to->boundary, to->rule, (struct pattern){ .glob = glob },
					   error);
		if (!ret && second)
			ret = boundary_add_pattern(to->boundary, to->rule,
						   (struct pattern){ .glob = second }, error);
	}
	return ret;
}

/* What holds for a fetch holds for its large files. */
static int add_downloads(const struct request_target *to, const struct parts *parts, char **error)
{
	__free char *path = NULL, *operation = operation_key("", BODY_LFS, "download", "*");

	if (strcmp(parts->method, "POST") || !text_ends_with(parts->path, FETCH_PATH))
		return 0;
	path = format("%.*s" LFS_PATH, (int)(strlen(parts->path) - strlen(FETCH_PATH)),
		      parts->path);
	return request_rule_add(to, path, "POST", operation, error);
}

static int add_request(struct request_target *to, const char *text, char **error)
{
	__cleanup(parts_release) struct parts parts = {};
	int ret = split(text, &parts, error);

	if (!ret && strchr(parts.path, '?') && strchr(strchr(parts.path, '?'), '='))
		return fail(error, EINVAL,
			    "a rule cannot name a query, and ? stands for one character");
	to->host = parts.host;
	ret = ret ?: request_rule_add(to, parts.path, parts.method, "", error);
	return ret ?: add_downloads(to, &parts, error);
}

int request_add_expanded(struct boundary *boundary, struct rule *rule, const char *text,
			 bool except, char **error)
{
	struct request_target to = { boundary, rule, .restricts = rule_restricts(rule) != except };
	__cleanup(arena_release) struct arena arena = {};
	__free char *marked = format("%c%s", KEY_REQUEST, text);
	__free string_vec choices = {};
	int ret = 0;

	if (rule->right != RIGHT_REQUESTS)
		return operation_add_patterns(&to, text, error);
	ret = glob_expand(marked, &arena, &choices, error);
	for (size_t i = 0; !ret && i < choices.count; i++)
		ret = add_request(&to, choices.items[i] + 1, error);
	return ret;
}

/* One that has variables is only tried with examples, and gets its patterns later. */
int request_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			 bool except, char **error)
{
	__cleanup(boundary_release) struct boundary trial = {};
	__cleanup(rule_release) struct rule model = { rule->verb, rule->right };
	__free char *example = NULL;

	if (!strstr(text, "${"))
		return request_add_expanded(boundary, rule, text, except, error);
	return forge_example(text, &example, error) ?:
		       request_add_expanded(&trial, &model, example, except, error);
}

int request_key_from_text(const char *text, char **key, char **error)
{
	__cleanup(parts_release) struct parts parts = {};
	__free char *host = NULL, *normal = NULL;
	int ret = split(text, &parts, error);

	ret = ret ?: network_key(parts.host, &host, error);
	if (!ret && *host != CORDON_KEY_NAME)
		return fail(error, EINVAL, "give the host by its name");
	ret = ret ?: target_normalise(parts.path, &normal, error);
	return ret ?: request_key(parts.method, host, normal, key, error);
}
