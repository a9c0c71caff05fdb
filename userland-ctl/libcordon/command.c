// SPDX-License-Identifier: GPL-2.0
#include "libcordon/command.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "libcordon/inspection.h"
#include "policy/resolve/program.h"

void environment_set(string_vec *environment, const char *variable)
{
	size_t length = strcspn(variable, "=") + 1, kept = 0;

	vec_for_each(old, environment) {
		if (strncmp(*old, variable, length))
			environment->items[kept++] = *old;
	}
	environment->count = kept;
	vec_push(environment, variable);
}

static const char *path_in(const string_vec *environment)
{
	vec_for_each(variable, environment) {
		if (text_after(*variable, "PATH="))
			return *variable + strlen("PATH=");
	}
	return NULL;
}

static bool is_wrapped(const string_vec *environment, const char *name)
{
	__free char *entry = format(WRAPPER_DIR "/%s:", name);

	return strstr(path_in(environment) ?: "", entry);
}

/* Only a program that is installed gets its wrapper, since scripts look at what there is. */
static void wrap(struct boundary *boundary, string_vec *environment, const char *name)
{
	__free char *program = find_program(name);
	const char *path = path_in(environment);

	if (program && path && !is_wrapped(environment, name))
		environment_set(environment,
				arena_keep(&boundary->arena,
					   format("PATH=" WRAPPER_DIR "/%s:%s", name, path)));
}

/* A rule on commands judges both the wrapper and the program, so it may ask twice. */
static void add_wrappers(struct boundary *boundary, string_vec *environment)
{
	vec_for_each(rule, &boundary->rules) {
		if (rule->verb != VERB_ALLOW || rule->right != RIGHT_EXEC)
			continue;
		vec_for_each(pattern, &rule->patterns) {
			if (pattern->variable == VARIABLE_WRAPPERS && !pattern->except &&
			    *pattern->glob == '/')
				wrap(boundary, environment, pattern->glob + 1);
		}
	}
}

int command_environment(struct launch *launch, string_vec *environment, char **error)
{
	__free string_vec own = {};
	int ret = launch_variables(launch, &own, error);

	vec_for_each(variable, &own)
		environment_set(environment, *variable);
	add_wrappers(&launch->boundary, environment);
	return ret;
}

static const char *own_text(struct prepared_command *command, const char *text)
{
	return text ? arena_keep(&command->arena, copy_string(text)) : NULL;
}

static void own_texts(struct prepared_command *command, string_vec *texts)
{
	string_vec copies = {};

	vec_expect(&copies, texts->count + 2);
	vec_for_each(text, texts)
		vec_push(&copies, own_text(command, *text));
	*texts = copies;
}

int command_prepare(struct prepared_command *command, struct launch *launch, char **error)
{
	const char *name = command->argv.items[0];
	struct arena *arena = &command->arena;
	__free char *directory = NULL;
	int ret = launch_workdir(launch, &directory, error);

	credentials_hide(launch, &command->environment);
	own_texts(command, &command->argv);
	own_texts(command, &command->environment);
	command->program = own_text(command, command->program);
	command->search = own_text(command, command->search);
	command->directory = own_text(command, directory);
	if (is_wrapped(&command->environment, name))
		command->wrapper = arena_keep(arena, format(WRAPPER_DIR "/%s/%s", name, name));
	if (directory) {
		char *variable = arena_keep(arena, must(malloc(strlen("PWD=") + PATH_MAX)));

		command->here = stpcpy(variable, "PWD=");
		environment_set(&command->environment, variable);
	}
	vec_push(&command->argv, NULL);
	vec_push(&command->environment, NULL);

	command->cell = arena_keep(arena, format("%" PRIu64, launch->admission.id));
	command->admission = launch->admission;
	command->client.fd = launch->client.fd;
	/* A dry run has to let root use them, to learn which it needs. */
	command->capabilities =
		launch->boundary.mode == MODE_DRY_RUN ? UINT64_MAX : launch->capabilities;
	return ret;
}

void command_release(struct prepared_command *command)
{
	free(command->argv.items);
	free(command->environment.items);
	arena_release(&command->arena);
}

/* The C library's getcwd() may allocate. */
static bool change_directory(struct prepared_command *command)
{
	if (chdir(command->directory))
		return false;
	if (syscall(SYS_getcwd, command->here, PATH_MAX) < 0 || *command->here != '/')
		snprintf(command->here, PATH_MAX, "%s", command->directory);
	return true;
}

/* The hooks would refuse these anyway. Really losing them lets programs see where they stand. */
static bool shed_privilege(uint64_t listed)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capget, &header, sets))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++, listed >>= 32) {
		sets[i].effective &= listed;
		sets[i].permitted &= listed;
		sets[i].inheritable &= listed;
	}
	return !syscall(SYS_capset, &header, sets);
}

/* With no @why, errno is the reason. */
static int give_up(struct prepared_command *command, int status, const char *what,
		   const char *object, const char *why)
{
	command->what = what;
	command->object = object;
	command->why = why ?: strerrordesc_np(errno) ?: "unknown error";
	return status;
}

static int execute(struct prepared_command *command)
{
	const char *name = command->argv.items[0], *program = command->program;
	char found[PATH_MAX];

	if (command->search)
		program = search_program(command->search, name, found);
	if (program)
		execvpe(command->wrapper ?: program, (char *const *)command->argv.items,
			(char *const *)command->environment.items);
	if (!program || errno == ENOENT || errno == ENOTDIR)
		return give_up(command, EXIT_NOT_FOUND, "", name, "not found");
	return give_up(command, EXIT_CANNOT_EXECUTE, "cannot run ", name, NULL);
}

int command_start(struct prepared_command *command)
{
	const char *why;

	if (command->directory && !change_directory(command))
		return give_up(command, EXIT_NOT_CONFINED, "cannot change to the workdir ",
			       command->directory, NULL);
	if (!shed_privilege(command->capabilities))
		return give_up(command, EXIT_NOT_CONFINED, "cannot give up ", "privileges", NULL);
	why = admission_enter(&command->admission, &command->client);
	if (why)
		return give_up(command, EXIT_NOT_CONFINED, "cannot enter cell ", command->cell,
			       why);
	if (close_range(STDERR_FILENO + 1, ~0U, 0))
		return give_up(command, EXIT_NOT_CONFINED, "cannot close ",
			       "the inherited descriptors", NULL);
	return execute(command);
}

int command_execute(struct launch *launch, const char *program, char *const *argv,
		    string_vec environment, char **error)
{
	__cleanup(command_release) struct prepared_command command = { { (const char **)argv },
								       environment,
								       program };
	int status;

	while (argv[command.argv.count])
		command.argv.count++;
	if (command_prepare(&command, launch, error))
		return EXIT_NOT_CONFINED;
	status = command_start(&command);
	set_error(error, "%s%s: %s", command.what, command.object, command.why);
	return status;
}
