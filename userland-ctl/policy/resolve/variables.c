// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "policy/parse/agent_home.h"
#include "policy/parse/path.h"
#include "policy/parse/template.h"
#include "policy/resolve/forges.h"
#include "policy/resolve/git.h"
#include "policy/resolve/personal.h"
#include "policy/resolve/program.h"
#include "policy/resolve/shell.h"
#include "policy/resolve/symlinks.h"

#define MAX_INTERPRETERS 4 /* the kernel's own limit on scripts that run scripts */

#define BIT(name) (1U << VARIABLE_##name)
#define CONFIGURED_VARIABLES \
	(BIT(GIT_HOOKS) | BIT(GIT_INCLUDES) | BIT(GIT_SETUP) | BIT(GIT_SIGNERS))
#define GIT_VARIABLES \
	(BIT(GIT_DIR) | BIT(GIT_FILE) | BIT(REPOSITORY) | BIT(PROJECT) | CONFIGURED_VARIABLES)
/* A binding has no environment, and what its account's shell exports is meant for its agent. */
#define CALLERS_VARIABLES \
	(BIT(SSH_AUTH_SOCK) | BIT(TOOLS) | BIT(CA) | BIT(AGENT_LINKS) | BIT(SHELL_SECRETS))

/* Returns whether @path leads anywhere. */
static bool add_resolved(struct boundary *boundary, enum variable variable, const char *path)
{
	__free char *resolved = path ? realpath(path, NULL) : NULL;

	if (resolved)
		boundary_add_value(boundary, variable, resolved);
	return resolved;
}

/* Not getpwuid(): "cordon" is linked statically, and so cannot load the modules for it. */
char *home_from_passwd(uid_t uid)
{
	FILE *file = fopen("/etc/passwd", "re");
	struct passwd entry, *found;
	char *home = NULL;
	char buffer[4096];

	while (file && !home && !fgetpwent_r(file, &entry, buffer, sizeof(buffer), &found)) {
		if (entry.pw_uid == uid)
			home = copy_string(entry.pw_dir);
	}
	if (file)
		fclose(file);
	return home;
}

int variables_find_roots(struct boundary *boundary, const struct options *options, char **error)
{
	const char *workspace = options->workspace ?: ".";
	const char *home = options_for_another(options) ? options->home : getenv("HOME");
	__free char *listed = NULL;
	struct stat status;

	if (!options_for_another(options) && (!home || *home != '/'))
		home = listed = home_from_passwd(boundary->uid);
	/* A home that is not there yet must still be denied once it is. */
	if (home && !add_resolved(boundary, VARIABLE_HOME, home))
		boundary_add_value(boundary, VARIABLE_HOME, home);

	if (options_for_another(options) && !options->workspace)
		return 0;
	if (stat(workspace, &status) || !add_resolved(boundary, VARIABLE_WORKSPACE, workspace))
		return fail(error, errno, "cannot use the workspace %s: %m", workspace);
	if (!S_ISDIR(status.st_mode))
		return fail(error, ENOTDIR, "the workspace %s is not a directory", workspace);
	return 0;
}

/* Adds a program, its interpreter if it is a script, and what "#!/usr/bin/env NAME" would run. */
static void add_command(struct boundary *boundary, const char *command, int depth)
{
	__free char *program = find_program(command);
	char line[256] = {}, *rest, *interpreter, *word;
	__close int fd = -1;

	if (!add_resolved(boundary, VARIABLE_COMMAND, program) || depth == MAX_INTERPRETERS)
		return;
	fd = open(program, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || pread(fd, line, sizeof(line) - 1, 0) < 0 || !text_after(line, "#!"))
		return;

	line[strcspn(line, "\n")] = '\0';
	interpreter = strtok_r(line + 2, " \t", &rest);
	if (!interpreter || !strchr(interpreter, '/'))
		return;
	add_command(boundary, interpreter, depth + 1);
	if (strcmp(strrchr(interpreter, '/'), "/env"))
		return;
	do
		word = strtok_r(NULL, " \t", &rest);
	while (word && (*word == '-' || strchr(word, '=')));
	if (word)
		add_command(boundary, word, depth + 1);
}

/* npm and its like put a program's other files, and its binary, in the packages beside it. */
static void add_packages(struct boundary *boundary)
{
	const char *program = variable_path(&boundary->values, VARIABLE_COMMAND) ?: "";
	const char *packages = strstr(program, "/node_modules/");
	__free char *path = NULL;

	if (!packages)
		return;
	path = format("%.*s/node_modules", (int)(packages - program), program);
	boundary_add_value(boundary, VARIABLE_COMMAND, path);
}

/* The cell may have written in here before, so a symlink on the way is never followed. */
static int make_cache_directory(const char *path, bool starting, char **error)
{
	struct stat status;

	if (starting)
		mkdir(path, 0700);
	if (!lstat(path, &status) && !S_ISDIR(status.st_mode))
		return fail(error, ENOTDIR, "%s must be a directory, and not a link to one", path);
	return 0;
}

static int add_cache(struct boundary *boundary, const struct options *options, char **error)
{
	const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE) ?: "";
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);
	__free char *caches = NULL, *resolved = NULL, *ours = NULL, *cache = NULL;
	uint64_t hash = 0xcbf29ce484222325;
	int ret;

	if (!home)
		return 0;
	for (const char *byte = workspace; *byte; byte++)
		hash = (hash ^ (uint8_t)*byte) * 0x100000001b3;

	caches = format("%s/.cache", home);
	if (options_start(options))
		mkdir(caches, 0700);
	resolved = realpath(caches, NULL);
	ours = format("%s/cordon", resolved ?: caches);
	cache = format("%s/%016" PRIx64, ours, hash);

	ret = make_cache_directory(ours, options_start(options), error);
	ret = ret ?: make_cache_directory(cache, options_start(options), error);
	if (!ret)
		boundary_add_value(boundary, VARIABLE_CACHE, cache);
	return ret;
}

static void add_agent_directory(struct boundary *boundary, const struct options *options)
{
	const char *chosen = options_for_another(options) ? NULL : getenv(agent_home->moved_by);
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);
	__free char *usual = home ? format("%s/%s", home, agent_home->path) : NULL, *path = NULL;

	if (!chosen || *chosen != '/')
		chosen = usual;
	if (chosen)
		boundary_add_value(boundary, VARIABLE_AGENT_DIR,
				   path = symlinks_final_path(chosen, true));
}

static uint32_t mentioned_in(const char *template)
{
	uint32_t variables = 0;

	for (enum variable variable = VARIABLE_NONE + 1; template && variable < VARIABLE_COUNT;
	     variable++)
		variables |= !!strstr(template, variable_name(variable)) << variable;
	return variables;
}

/* A bit for each. */
static uint32_t mentioned(const struct boundary *boundary)
{
	uint32_t variables = mentioned_in(boundary->workdir);

	vec_for_each(rule, &boundary->rules) {
		vec_for_each(pattern, &rule->patterns)
			variables |= 1U << pattern->variable;
	}
	vec_for_each(setting, &boundary->settings)
		variables |= mentioned_in(setting->value);
	return variables | (forges_need_remotes(boundary) ? BIT(GIT_DIR) | BIT(REPOSITORY) : 0);
}

static bool reviews(const struct boundary *boundary)
{
	return vec_find(rule, &boundary->rules, rule->verb == VERB_REVIEW);
}

static void add_project(struct boundary *boundary)
{
	const char *places[] = { variable_path(&boundary->values, VARIABLE_REPOSITORY),
				 variable_path(&boundary->values, VARIABLE_WORKSPACE) };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (places[i])
			boundary_add_value(boundary, VARIABLE_PROJECT, places[i]);
	}
}

/* The agent names it after the directory that it starts in, and after that one's repository. */
static void add_agent_project(struct boundary *boundary)
{
	const char *top = variable_path(&boundary->values, VARIABLE_AGENT_DIR);

	for (size_t i = 0, count = boundary->values.count; top && i < count; i++) {
		const struct variable_value *known = &boundary->values.items[i];
		__free char *path = NULL;

		if (known->variable == VARIABLE_PROJECT)
			boundary_add_value(boundary, VARIABLE_AGENT_PROJECT,
					   path = personal_agent_project(top, known->path));
	}
}

static int add_git(struct boundary *boundary, const struct options *options, uint32_t wanted,
		   char **error)
{
	int ret = git_add_values(boundary, wanted & (BIT(REPOSITORY) | BIT(PROJECT)) &&
						   !options_for_another(options));

	/*
	 * An earlier cell could close a directory to hide it from the denies, for the next to
	 * reopen. Inside a cell it may be that cell's rules which hide it, and they go on holding.
	 */
	if (ret && !options->nested)
		return fail_on(error, ret, "cannot look at the workspace's .git or its worktrees");
	if (wanted & BIT(PROJECT))
		add_project(boundary);
	if ((options->purpose == PURPOSE_CONFINE || options_for_another(options)) &&
	    reviews(boundary))
		git_find_commits(boundary);
	return wanted & CONFIGURED_VARIABLES ?
		       git_add_configured(boundary, options_for_another(options), error) :
		       0;
}

int variables_find_rest(struct boundary *boundary, const struct options *options, char **error)
{
	uint32_t wanted =
		mentioned(boundary) & ~(options_for_another(options) ? CALLERS_VARIABLES : 0);
	int ret = 0;

	if (options->command && wanted & BIT(COMMAND))
		add_command(boundary, options->command, 0);
	if (options->with_packages)
		add_packages(boundary);
	if (wanted & BIT(SSH_AUTH_SOCK))
		add_resolved(boundary, VARIABLE_SSH_AUTH_SOCK, getenv("SSH_AUTH_SOCK"));
	if (wanted & BIT(AGENT_PROJECT))
		wanted |= BIT(AGENT_DIR) | BIT(PROJECT);
	if (wanted & (BIT(AGENT_DIR) | BIT(AGENT_LINKS)))
		add_agent_directory(boundary, options);
	if (wanted & BIT(AGENT_LINKS))
		personal_add_agent_links(boundary);
	if (wanted & BIT(WRAPPERS))
		boundary_add_value(boundary, VARIABLE_WRAPPERS, WRAPPER_DIR);
	if (wanted & BIT(CA))
		personal_add_authorities(boundary);
	if (wanted & BIT(SHELL_SECRETS))
		shell_add_secret_files(boundary);
	if (wanted & BIT(TOOLS))
		personal_add_tools(boundary);
	if (wanted & GIT_VARIABLES)
		ret = add_git(boundary, options, wanted, error);
	if (wanted & BIT(AGENT_PROJECT))
		add_agent_project(boundary);
	if (!ret && wanted & BIT(CACHE))
		ret = add_cache(boundary, options, error);
	if (!ret && wanted & BIT(PARENTS))
		ret = path_repeat_for_parents(boundary, error);
	if (ret)
		return ret;

	/* One place is kept for ${TMP}. */
	if (boundary->values.count >= MAX_VARIABLE_VALUES)
		return fail(
			error, E2BIG,
			"the repository has too many worktrees or hooks; try git worktree prune");
	return 0;
}
