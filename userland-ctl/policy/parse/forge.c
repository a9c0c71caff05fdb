// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/forge.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"

#define PATH_CHARACTERS VARIABLE_NAME_CHARACTERS "/"

char *forge_remote(const char *url)
{
	const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
	size_t authority = strcspn(host, scheme_end ? "/" : ":");
	const char *user_end = memrchr(host, '@', authority), *path = host + authority;
	__free char *name = NULL;
	size_t length;

	host = user_end ? user_end + 1 : host;
	/* GitHub's way past a firewall. */
	host += text_after(host, "ssh.github.com:443/") ? strlen("ssh.") : 0;
	name = must(strndup(host, strcspn(host, ":/")));
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	path += strspn(path, ":/");
	length = strlen(path) - text_ends_with(path, "/");
	if (length > 4 && !strncmp(path + length - 4, ".git", 4))
		length -= 4;
	if (!*name || !length || path[strspn(path, PATH_CHARACTERS)] || strstr(path, "..") ||
	    *path == '.' || strstr(path, "/./"))
		return NULL;
	return format("%s/%.*s", name, (int)length, path);
}

static char *replace_both(const char *text, const char *const variables[static 2], const char *one,
			  const char *other)
{
	__free char *half = text_replace(text, variables[0], one ?: "");

	if ((!one && strstr(text, variables[0])) || (!other && strstr(text, variables[1])))
		return NULL;
	return text_replace(half, variables[1], other ?: "");
}

char *forge_expand_hosts(const struct forges *forges, const char *text)
{
	return replace_both(text, (const char *[]){ "${GH_HOST}", "${GITLAB_HOST}" },
			    forges->github, forges->gitlab);
}

static char *with_remote(const char *text, const char *path)
{
	__free char *escaped = text_replace(path, "/", "%2F");

	return replace_both(text, (const char *[]){ "${REMOTE}", "${REMOTE_ESCAPED}" }, path,
			    escaped);
}

void forge_expand(const struct forges *forges, const char *text, struct arena *arena,
		  string_vec *texts)
{
	const char *hosted = arena_keep(arena, forge_expand_hosts(forges, text)), *host;
	size_t length;

	if (hosted && !strstr(hosted, REMOTE_VARIABLE))
		vec_push(texts, hosted);
	if (!hosted || !strstr(hosted, REMOTE_VARIABLE))
		return;
	host = strchrnul(hosted, ' ');
	host += strspn(host, " ");
	length = strcspn(host, ":/");
	vec_for_each(remote, &forges->remotes) {
		if (!strncasecmp(*remote, host, length) && (*remote)[length] == '/')
			vec_push(texts,
				 arena_keep(arena, with_remote(hosted, *remote + length + 1)));
	}
}

int forge_example(const char *text, char **example, char **error)
{
	__free char *hosted =
		forge_expand_hosts(&(struct forges){ "example.com", "example.com" }, text);

	*example = with_remote(hosted, "acme/app");
	if (strstr(*example, "${"))
		return fail(
			error, EINVAL,
			"the only variables here are ${GH_HOST}, ${GITLAB_HOST}, ${REMOTE} and ${REMOTE_ESCAPED}");
	return 0;
}
