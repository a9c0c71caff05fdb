// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/secret.h"
#include "base/spawn.h"
#include "base/text.h"
#include "libcordon/inspection.h"
#include "libcordon/login.h"
#include "policy/resolve/logins.h"
#include "policy/resolve/program.h"
#include "policy/secret/token.h"

#define BLANKS		  " \t\r\n"
#define REFRESH_TIMEOUT	  "30s"
#define PLACEHOLDER_BYTES 16

struct fetch {
	const char *command;
	const char *workspace;
	bool is_unattended;
	int output;
};

static int become_fetcher(void *context)
{
	const struct fetch *fetch = context;
	__free char *kept = path_outside(getenv("PATH") ?: "", fetch->workspace);
	__free char *path = format("%s%s/usr/bin:/bin", kept, *kept ? ":" : "");
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	/* At the start it may wait for the person. Later it would hold up the other refreshes. */
	const char *all[] = { "/usr/bin/timeout", "-sKILL", REFRESH_TIMEOUT, "/bin/sh", "-c",
			      fetch->command,	  NULL };
	const char *const *words = fetch->is_unattended ? all : all + 3;

	if (!chdir("/") && !setenv("PATH", path, true) && dup2(fetch->output, STDOUT_FILENO) >= 0 &&
	    dup2(nothing, STDIN_FILENO) >= 0 && !close_range(STDERR_FILENO + 1, ~0U, 0))
		execv(*words, (char *const *)words);
	return EXIT_FAILURE;
}

static int run_command(const struct boundary *boundary, const struct credential *credential,
		       char **value, char **error)
{
	struct fetch fetch = { credential->command,
			       variable_path(&boundary->values, VARIABLE_WORKSPACE) ?: "",
			       *(credential->placeholder ?: "") };
	__free byte_vec output = {};
	int ends[2], ret, status;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return fail(error, errno, "cannot make a pipe: %m");
	fetch.output = ends[1];
	child = spawn_function(become_fetcher, &fetch);
	close(ends[1]);
	ret = read_all(ends[0], 2 * MAX_CREDENTIAL_LENGTH, &output);
	close(ends[0]);
	status = spawn_wait(child);
	if (ret)
		return fail_on(error, ret, "cannot read what its command prints");
	if (status)
		return fail(error, ENOENT, "its command ended with status %d", status);
	*value = take(output.items);
	return 0;
}

static int read_token(const char *file, char **value, char **error)
{
	int ret = secret_read(file, value, &(struct stat){}, error);

	return ret || **value ? ret :
				fail(error, EINVAL, "%s must hold one token, and no more", file);
}

static const char *find_variable(const string_vec *variables, const char *name)
{
	const char *value = NULL;

	vec_for_each(variable, variables) {
		const char *rest = text_after(*variable, name);

		value = rest && *rest == '=' ? rest + 1 : value;
	}
	return value;
}

static void trim(char *text)
{
	size_t start = strspn(text, BLANKS), end = strlen(text);

	while (end > start && strchr(BLANKS, text[end - 1]))
		end--;
	text[end] = '\0';
	memmove(text, text + start, end - start + 1);
}

int credential_read(const struct boundary *boundary, const struct credential *credential,
		    char **value, char **error)
{
	int ret = *credential->file ? read_token(credential->file, value, error) :
				      run_command(boundary, credential, value, error);

	if (!ret)
		trim(*value);
	return ret;
}

/* Fails with ENOENT if there is none. Within a cell, the variable has that cell's placeholder. */
static int find_value(const struct boundary *boundary, struct credential *credential,
		      const struct launch_plan *plan, bool is_nested, char **value, char **error)
{
	const char *given = find_variable(&plan->variables, credential->name) ?:
				    credential->value			      ?:
				    find_variable(&plan->options.variables, credential->name);
	int ret = 0;

	if (plan->login && !strcmp(plan->login->variable, credential->name)) {
		credential->is_read_anew = true;
		credential->refresh = LOGIN_CHECK_MS;
		return login_token(plan->login, value, error);
	}
	if (!given && (is_nested || (!*credential->file && !*credential->command)))
		given = getenv(credential->name);
	credential->is_read_anew = !given && (*credential->file || credential->refresh);
	if (given)
		*value = copy_string(given);
	else if (*credential->file || *credential->command)
		ret = credential_read(boundary, credential, value, error);
	else if (!(*value = logins_find_key(boundary, credential->name)))
		return fail(error, ENOENT,
			    "no variable of that name is set, and no masked file has that key");
	if (ret)
		return ret;
	trim(*value);
	return **value ? 0 : fail(error, ENOENT, "it is empty");
}

/* FNV-1a, of which 32 bits are kept. */
static uint32_t checksum_of(struct wire text)
{
	uint32_t sum = 0x811c9dc5;

	for (size_t i = 0; i < text.left; i++)
		sum = (sum ^ (unsigned char)text.next[i]) * 0x01000193;
	return sum;
}

/* A client may check a token's prefix, length or alphabet. It cannot check those of a password. */
static const char *new_placeholder(struct arena *arena, const struct credential *credential,
				   const char *value, bool is_steady)
{
	struct wire text = { value, strlen(value) };
	char digits[2 * PLACEHOLDER_BYTES + 1];
	uint64_t bytes[PLACEHOLDER_BYTES / sizeof(uint64_t)];
	byte_vec shaped = {};

	arc4random_buf(bytes, sizeof(bytes));
	/* A checksum says little about a token, but would let a password be guessed. */
	if (is_steady && token_prefix(text))
		*bytes = checksum_of(text);
	if (!text_after(value, PLACEHOLDER_START) &&
	    (credential->value || token_prefix(text) || token_looks_random(text))) {
		placeholder_append(&shaped, text, *bytes);
		return arena_keep(arena, shaped.items);
	}
	text_to_hex(digits, bytes, sizeof(bytes));
	return arena_keep(arena, format(PLACEHOLDER_START "%s", digits));
}

int credentials_obtain(struct launch *launch, const struct launch_plan *plan, bool is_nested,
		       byte_vec *details, char **error)
{
	struct boundary *boundary = &launch->boundary;

	launch->login = plan->login;
	vec_for_each(credential, &boundary->credentials) {
		__free char *value = NULL;
		int ret =
			plan->attach || plan->is_for_caller ?
				fail(error, ENOENT,
				     "it cannot be hidden from a process that is running already") :
				find_value(boundary, credential, plan, is_nested, &value, error);

		credential->placeholder = "";
		if (ret == -ENOENT && credential->is_optional)
			continue;
		if (ret)
			return fail(error, -ret, "no value for the credential %s: %s",
				    credential->name, *error);
		ret = credential_check(credential, value, error);
		if (ret)
			return ret;
		credential->placeholder = new_placeholder(&boundary->arena, credential, value,
							  plan->has_steady_placeholders);
		wire_put_string(details, credential->name);
		wire_put_string(details, value);
		launch->secrets[credential - boundary->credentials.items] =
			arena_keep(&boundary->arena, take(value));
	}
	return 0;
}

void credentials_list(struct launch *launch, string_vec *variables)
{
	vec_for_each(credential, &launch->boundary.credentials) {
		if (*credential->placeholder)
			vec_push(variables, arena_keep(&launch->boundary.arena,
						       format("%s=%s", credential->name,
							      credential->placeholder)));
	}
}

void credentials_hide(struct launch *launch, string_vec *texts)
{
	for (size_t i = 0; i < launch->boundary.credentials.count; i++) {
		const char *value = launch->secrets[i];

		for (size_t j = 0; value && j < texts->count; j++) {
			if (strstr(texts->items[j], value))
				texts->items[j] = arena_keep(
					&launch->boundary.arena,
					text_replace(
						texts->items[j], value,
						launch->boundary.credentials.items[i].placeholder));
		}
	}
}

static void append_git_setting(byte_vec *out, const char *key, const char *value)
{
	__free char *quoted = text_replace(value, "'", "'\\''");

	bytes_printf(out, "%s'%s=%s'", out->count ? " " : "", key, quoted);
}

static void append_rewrites(byte_vec *out, const struct boundary *boundary, const char *host)
{
	static const char *const ssh[][2] = {
		{ "git@", ":" },	  { "", ":" },	     { "ssh://git@", "/" },
		{ "ssh://git@", ":22/" }, { "ssh://", "/" }, { "ssh://git@ssh.", ":443/" }
	};
	__free char *key = format("url.https://%s/.insteadOf", host), *start = format("%s/", host);

	for (size_t i = 0; i < ARRAY_SIZE(ssh); i++) {
		__free char *form =
			format("%s%.*s%s", ssh[i][0], (int)strcspn(host, ":"), host, ssh[i][1]);

		append_git_setting(out, key, form);
	}
	/* The longest match wins, so these undo a rule of the user's that turns HTTPS into ssh. */
	vec_for_each(remote, &boundary->forges.remotes) {
		__free char *url = format("https://%s", *remote),
			    *fetch = format("url.%s.insteadOf", url),
			    *push = format("url.%s.pushInsteadOf", url);

		if (!text_after(*remote, start) || strpbrk(url, "'="))
			continue;
		append_git_setting(out, fetch, url);
		append_git_setting(out, push, url);
	}
}

/* The empty helper first, so that git uses none of the user's own. */
static void append_git_host(byte_vec *out, const struct boundary *boundary,
			    const struct credential *credential, const char *given)
{
	__free char *host = copy_string(given), *key = NULL, *helper = NULL;

	if (text_ends_with(host, ":443"))
		*strrchr(host, ':') = '\0';
	if (host[strspn(host, VARIABLE_NAME_CHARACTERS ":")])
		return;
	key = format("credential.https://%s.helper", host);
	helper = format(
		"!f() { test -z \"$%s\" || printf 'username=%s\\npassword=%%s\\n' \"$%s\"; }; f",
		credential->name, *credential->git_user ? credential->git_user : "oauth2",
		credential->name);
	append_git_setting(out, key, "");
	append_git_setting(out, key, helper);
	/* Nobody reaches api.github.com by ssh, and each rewrite is in every command's environment.
	 */
	if (*credential->git_user &&
	    !vec_find(other, &credential->hosts,
		      !strcmp(strchrnul(given, '.') + !!strchr(given, '.'), *other)))
		append_rewrites(out, boundary, host);
}

char *credentials_for_git(const struct boundary *boundary)
{
	byte_vec out = {};

	/* The last helper for a host is the one that git uses. */
	for (int pass = 0; pass < 2; pass++) {
		vec_for_each(credential, &boundary->credentials) {
			if (!!*credential->git_user != pass || credential->only_reads ||
			    credential->uses)
				continue;
			vec_for_each(host, &credential->hosts)
				append_git_host(&out, boundary, credential, *host);
		}
	}
	return out.items;
}
