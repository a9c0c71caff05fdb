// SPDX-License-Identifier: GPL-2.0
/*
 * cordon-runtime. It gets a container its cells, and hands runc or crun a copy of the bundle with
 * a hook in it. The hook ties the cells to the container's cgroup, and the kernel does the rest.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "containers/cell/confine.h"
#include "containers/parse/bundle.h"
#include "containers/parse/command_line.h"
#include "containers/parse/orders.h"
#include "containers/runtime/binds.h"
#include "containers/runtime/engines.h"
#include "policy/resolve/program.h"

#define WRAP_OPTION    "--wrap="
#define BIND_OPTION    "--cordon-bind"
#define FORGET_OPTION  "--cordon-forget"
#define VARIABLES_FILE "variables"
#define ORDERS_FILE    "orders"

static int read_object(int fd, const char *name, json_object **object, char **error)
{
	__free byte_vec text = {};
	int ret = fd < 0 ? -errno : read_all(fd, MAX_JSON_SIZE, &text);
	const char *why = "it is no object";

	if (ret)
		return fail_on(error, ret, "cannot read %s", name);
	if (json_parse_strictly(wire_from(&text), object, &why))
		return fail(error, EINVAL, "cannot read %s: %s", name, why);
	return json_is_object(*object) ? 0 : fail(error, EINVAL, "%s must hold an object", name);
}

static int load_object(const char *path, json_object **object, char **error)
{
	__close int fd = open(path, O_RDONLY | O_CLOEXEC);

	return read_object(fd, path, object, error);
}

static struct wire text_of(json_object *object)
{
	const char *text = json_line(object);

	return (struct wire){ text, strlen(text) };
}

static int write_bundle(json_object *config, const char *key, const struct provisions *provisions,
			char **error)
{
	__free char *self = realpath("/proc/self/exe", NULL);
	__free byte_vec variables = {};

	if (!self)
		return fail(error, errno, "cannot find this program's own file: %m");
	bundle_add_hook(config, "createRuntime", self, BIND_OPTION, key);
	bundle_add_hook(config, "poststop", self, FORGET_OPTION, key);
	if (provisions->needs_authority)
		bundle_add_mount(config, AUTHORITY_DIR);
	process_set_variables(json_member(config, "process"), &provisions->variables);
	vec_for_each(variable, &provisions->variables)
		wire_put_string(&variables, *variable);
	return container_write(key, VARIABLES_FILE, wire_from(&variables), error) ?:
		       container_write(key, "config.json", text_of(config), error);
}

/* With no HOME, a runtime would read it from /etc/passwd, which may be any file of the host's. */
static int save_orders(json_object *orders, struct container *container,
		       struct provisions *provisions, char **error)
{
	if (!json_length(json_member(orders, "binds")))
		return 0;
	vec_push(&provisions->variables,
		 arena_keep(&container->arena,
			    format("HOME=%s", *container->home ? container->home : "/")));
	json_set(orders, "root", json_from_text(container->root));
	return container_write(container->key, ORDERS_FILE, text_of(orders), error);
}

/* Sets *@bundle to the one that the runtime is to use. */
static int prepare_create(const struct command_line *line, const char *key, char **bundle,
			  char **error)
{
	__cleanup(container_release) struct container container = { key, line->id };
	__free char *directory = realpath(line->file_at ? line->file : ".", NULL), *path = NULL;
	__free struct provisions provisions = {};
	__json json_object *config = NULL, *orders = NULL;
	int ret;

	if (!directory)
		return fail(error, errno, "cannot use the bundle %s: %m", line->file);
	if (geteuid())
		return fail(error, EPERM,
			    "only root's containers can be confined this way; use a binding");
	path = format("%s/config.json", directory);
	ret = load_object(path, &config, error);
	ret = ret ?: bundle_read(config, directory, &container, error);
	ret = ret ?: orders_take(config, &container, &orders, error);
	ret = ret   ?:
		      engines_consult(config, directory, line->profile_to ? line->profile : NULL,
				      &container, error);
	ret = ret ?: container_confine(&container, &provisions, error);
	ret = ret ?: save_orders(orders, &container, &provisions, error);
	ret = ret ?: write_bundle(config, key, &provisions, error);
	*bundle = ret ? NULL : container_path(key, "");
	return ret;
}

/* An engine has its own copy of the variables, in which the credentials are real. */
static int prepare_exec(const struct command_line *line, const char *key, char **file, char **error)
{
	__free char *path = container_path(key, VARIABLES_FILE);
	__free byte_vec stored = {}, text = {};
	__free string_vec variables = {};
	__json json_object *process = NULL;
	int ret = read_file(path, MAX_JSON_SIZE, &stored), fd;

	if (ret && ret != -ENOENT)
		return fail_on(error, ret, "cannot read %s", path);
	for (struct wire in = wire_from(&stored); in.left && !in.failed;)
		vec_push(&variables, wire_string(&in, SIZE_MAX));
	if (!variables.count)
		return 0;
	ret = load_object(line->file, &process, error);
	if (ret)
		return ret;
	process_set_variables(process, &variables);
	bytes_append_string(&text, json_line(process));
	fd = memory_file("process", &text);
	if (fd < 0 || fcntl(fd, F_SETFD, 0))
		return fail(error, EIO, "cannot make a file for the process");
	*file = format("/proc/self/fd/%d", fd);
	return 0;
}

static char *find_runtime(void)
{
	static const char *const names[] = { "runc", "/usr/local/sbin/runc", "/usr/sbin/runc",
					     "crun" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		__free char *path = find_program(names[i]);

		if (path && !access(path, X_OK))
			return take(path);
	}
	return NULL;
}

/* Returns only on failure. A @file stands in for the one that the command line has. */
static int become_runtime(const char *chosen, char **words, const struct command_line *line,
			  const char *file, char **error)
{
	__free char *runtime = chosen ? find_program(chosen) : find_runtime(), *joined = NULL;
	__free string_vec arguments = {};

	if (!runtime)
		return fail(error, ENOENT, "cannot find %s", chosen ?: "runc or crun");
	vec_push(&arguments, runtime);
	for (int i = 1; words[i]; i++) {
		if (i >= line->profile_from && i < line->profile_to)
			continue;
		/* The value is the word itself, or its end. */
		if (file && i == line->file_at)
			joined = format("%.*s%s", (int)(line->file - words[i]), words[i], file);
		vec_push(&arguments, file && i == line->file_at ? joined : words[i]);
		if (file && !line->file_at && i == line->command_at) {
			vec_push(&arguments, "--bundle");
			vec_push(&arguments, file);
		}
	}
	vec_push(&arguments, NULL);
	execv(runtime, (char *const *)arguments.items);
	return fail(error, errno, "cannot run %s: %m", runtime);
}

static int wrap(int count, char **words, struct command_line *line, char **error)
{
	const char *chosen = count > 1 ? text_after(words[1], WRAP_OPTION) : NULL;
	__free char *key = NULL, *file = NULL;
	int ret = command_line_parse(count - !!chosen, words + !!chosen, line, error);

	if (ret)
		return ret;
	key = container_key(line->id, line->root);
	if (line->command == RUNTIME_CREATE)
		ret = prepare_create(line, key, &file, error);
	else if (line->command == RUNTIME_EXEC)
		ret = prepare_exec(line, key, &file, error);
	return ret ?: become_runtime(chosen, words + !!chosen, line, file, error);
}

static int run_bind_hook(const char *key, char **error)
{
	__json json_object *state = NULL, *orders = NULL;
	__free char *path = container_path(key, ORDERS_FILE);
	int ret = read_object(STDIN_FILENO, "the container's state", &state, error);
	pid_t pid = json_object_get_int(json_member(state, "pid"));

	ret = ret ?: container_bind(key, pid, error);
	if (ret || (access(path, F_OK) && errno == ENOENT))
		return ret;
	return load_object(path, &orders, error) ?:
		       binds_attach(orders, pid, json_member_string(orders, "root"), error);
}

/* containerd and Docker look for the reason in the log. */
static void complain(const struct command_line *line, const char *error)
{
	__free char *printable = text_printable(error),
		    *message = format("cordon-runtime: %s", printable);
	__json json_object *entry =
		json_build("level", json_from_text("error"), "msg", json_from_text(message));
	__close int log = open(line->log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);

	fprintf(stderr, "%s\n", message);
	if (log >= 0)
		dprintf(log, "%s\n", strcmp(line->log_format, "json") ? message : json_line(entry));
}

int main(int argc, char **argv)
{
	struct command_line line = { .log = "", .log_format = "" };
	__free char *error = NULL;

	if (argc == 3 && !strcmp(argv[1], FORGET_OPTION) && !strchr(argv[2], '/')) {
		container_end(argv[2]);
		container_forget(argv[2]);
		return EXIT_SUCCESS;
	}
	if (!(argc == 3 && !strcmp(argv[1], BIND_OPTION) ? run_bind_hook(argv[2], &error) :
							   wrap(argc, argv, &line, &error)))
		return EXIT_SUCCESS;
	complain(&line, error);
	return EXIT_FAILURE;
}
