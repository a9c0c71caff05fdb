// SPDX-License-Identifier: GPL-2.0
#include "daemon/endpoints.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/paths.h"
#include "daemon/services.h"
#include "lib/brief.h"
#include "policy/endpoint.h"
#include "policy/fields.h"

#define MIN_TOKEN_LENGTH 16
#define MAX_TOKEN_LENGTH 4096
#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/="

#define SLOT(fd) ((fd) - SERVICE_FIRST_FD)

struct hosted {
	struct service service;
	union address address;
	char *name;
};

static hosted_vec running;

static int read_token(const char *file, byte_vec *token, char **error)
{
	__close int fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int ret = fd < 0 ? -errno : read_all(fd, MAX_TOKEN_LENGTH, token);
	struct stat status;
	size_t length;

	if (fd < 0 || ret || fstat(fd, &status))
		return fail(error, ret ? -ret : errno, "cannot read %s: %s", file,
			    strerror(ret ? -ret : errno));
	if (status.st_mode & S_IRWXO)
		return fail(error, EPERM, "anyone can get at the token in %s; run chmod o= on it",
			    file);
	length = strspn(token->items, TOKEN_CHARACTERS);
	if (length < MIN_TOKEN_LENGTH ||
	    length + strspn(token->items + length, " \t\r\n") != token->count)
		return fail(
			error, EINVAL,
			"%s must hold one token of %d or more letters and digits, as from openssl rand -hex 32",
			file, MIN_TOKEN_LENGTH);
	token->items[length] = '\0';
	return 0;
}

static int check_user(const struct endpoint *endpoint, char **error)
{
	const struct passwd *user = getpwnam(endpoint->user);
	struct stat status;

	if (!user)
		return fail(error, ENOENT, "there is no user \"%s\"", endpoint->user);
	if (!user->pw_uid)
		return fail(error, EPERM, "an endpoint cannot run as root");
	if (stat(endpoint->workspace, &status) || !S_ISDIR(status.st_mode))
		return fail(error, ENOTDIR, "the workspace %s is not a directory",
			    endpoint->workspace);
	return 0;
}

/* An address that is in use by the endpoint that is to be replaced passes on, with its backlog. */
static int take_address(struct hosted *hosted, const hosted_vec *next, char **error)
{
	int *listener = &hosted->service.fds[SLOT(BRIEF_LISTENER_FD)];

	vec_for_each(other, next) {
		if (*other != hosted && address_equals(&(*other)->address, &hosted->address))
			return fail(error, EADDRINUSE, "the endpoint \"%s\" has the same address",
				    (*other)->name);
	}
	vec_for_each(old, &running) {
		if (address_equals(&(*old)->address, &hosted->address))
			*listener = fcntl((*old)->service.fds[SLOT(BRIEF_LISTENER_FD)],
					  F_DUPFD_CLOEXEC, 0);
	}
	if (*listener < 0)
		*listener = service_listen(&hosted->address, false);
	return *listener < 0 ? fail(error, -*listener, "cannot listen: %s", strerror(-*listener)) :
			       0;
}

static int write_brief(struct hosted *hosted, const struct endpoint *endpoint, char **error)
{
	const char *profile = endpoint->profile;
	__free byte_vec token = {};
	int ret = read_token(endpoint->token_file, &token, error);
	struct brief brief = {
		.plan = { { .profiles = { &profile, 1, 1 }, .workspace = endpoint->workspace },
			  endpoint->name },
		.fresh_tmp = endpoint->fresh_tmp,
		.roster_file = endpoint->servers,
		.roster = wire_from(&endpoint->roster),
		.user = endpoint->user,
		.token_file = endpoint->token_file,
		.token = token.items,
	};

	ret = ret ?: brief_write(&brief, error);
	hosted->service.fds[SLOT(BRIEF_FD)] = ret;
	return ret < 0 ? ret : 0;
}

static int open_spending(struct hosted *hosted, char **error)
{
	__free char *path = format(SPENDING_DIR "/%s", hosted->name);
	int fd = hosted->service.fds[SLOT(BRIEF_SPENDING_FD)] =
		open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	return fd < 0 ? fail(error, errno, "cannot open %s: %m", path) : 0;
}

static int prepare_one(const char *file, hosted_vec *next, char **error)
{
	__cleanup(endpoint_release) struct endpoint endpoint = {};
	int ret = endpoint_read(file, CONFIG_DIR, &endpoint, error);
	struct hosted *hosted;

	if (ret)
		return ret;
	hosted = zalloc(sizeof(*hosted));
	vec_push(next, hosted);
	hosted->name = copy_string(endpoint.name);
	hosted->address = endpoint.address;
	hosted->service = (struct service){ hosted->name, { -1, -1, -1 }, 3, MCP_PROGRAM };

	ret = check_user(&endpoint, error);
	ret = ret ?: write_brief(hosted, &endpoint, error);
	ret = ret ?: take_address(hosted, next, error);
	ret = ret ?: open_spending(hosted, error);
	return blame(ret, (struct origin){ .file = file }, error);
}

int endpoints_prepare(hosted_vec *next, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec files = {};
	int ret = fields_files(CONFIG_DIR "/" ENDPOINT_DIR, &arena, &files, error);

	if (files.count > MAX_ENDPOINTS)
		return fail(error, E2BIG, CONFIG_DIR "/" ENDPOINT_DIR ": more than %d endpoints",
			    MAX_ENDPOINTS);
	for (size_t i = 0; !ret && i < files.count; i++)
		ret = prepare_one(files.items[i], next, error);
	return ret;
}

void endpoints_apply(hosted_vec *next, bool renew)
{
	endpoints_release(&running);
	running = *next;
	*next = (hosted_vec){};
	vec_for_each(hosted, &running) {
		if (renew && ftruncate((*hosted)->service.fds[SLOT(BRIEF_SPENDING_FD)], 0))
			log_line("cannot renew the budget of the endpoint %s: %m", (*hosted)->name);
		service_start(&(*hosted)->service);
	}
}

void endpoints_release(hosted_vec *next)
{
	vec_for_each(entry, next) {
		struct hosted *hosted = *entry;

		service_stop(&hosted->service);
		for (size_t i = 0; i < hosted->service.fd_count; i++)
			close_descriptor(&hosted->service.fds[i]);
		free(hosted->name);
		free(hosted);
	}
	free(next->items);
	*next = (hosted_vec){};
}

bool endpoints_host(const char *name, pid_t worker)
{
	vec_for_each(hosted, &running) {
		if (worker && (*hosted)->service.pid == worker && !strcmp((*hosted)->name, name))
			return true;
	}
	return false;
}
