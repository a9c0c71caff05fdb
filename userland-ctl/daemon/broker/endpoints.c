// SPDX-License-Identifier: GPL-2.0
#include "daemon/broker/endpoints.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/isolate.h"
#include "base/paths.h"
#include "base/secret.h"
#include "config/endpoint.h"
#include "config/fields.h"
#include "daemon/supervisor/services.h"
#include "libcordon/mcp_config.h"

#define MIN_TOKEN_LENGTH 16
#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/="

struct hosted {
	struct service service;
	union address address;
	char *name;
	char *problem; /* for which it is not yet served, or NULL */
};

/* One endpoint as the loader hands it over, in this order. */
struct loaded_endpoint {
	const char *file;
	const char *flaw; /* or "" */
	const char *name; /* "" if the flaw cannot mend, as a missing user or workspace can */
	struct wire address;
	struct wire config;
};

static hosted_vec running;
static char *problem;

static int read_token(const char *file, char **token, char **error)
{
	struct stat status;
	int ret = secret_read(file, token, &status, error);

	if (ret)
		return ret;
	if (status.st_mode & S_IRWXO)
		return fail(error, EPERM, "anyone can get at the token in %s; run chmod o= on it",
			    file);
	if (strlen(*token) < MIN_TOKEN_LENGTH || (*token)[strspn(*token, TOKEN_CHARACTERS)])
		return fail(
			error, EINVAL,
			"%s must hold one token of %d or more letters and digits, as from openssl rand -hex 32",
			file, MIN_TOKEN_LENGTH);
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

static int encode_config(const struct endpoint *endpoint, byte_vec *out, char **error)
{
	const char *profile = endpoint->profile;
	__free char *token = NULL;
	int ret = read_token(endpoint->token_file, &token, error);
	struct mcp_config config = {
		.plan = { { .profiles = { &profile, 1, 1 }, .workspace = endpoint->workspace },
			  endpoint->name },
		.fresh_tmp = endpoint->fresh_tmp,
		.server_list_file = endpoint->servers,
		.server_list = wire_from(&endpoint->server_list),
		.user = endpoint->user,
		.token_file = endpoint->token_file,
		.token = token,
	};

	if (!ret)
		mcp_config_encode(&config, out);
	return ret;
}

/* Puts out the files to protect, and then the name, the address and the configuration. */
static int load_one(const void *file, byte_vec *out, char **error)
{
	__cleanup(endpoint_release) struct endpoint endpoint = {};
	int ret = endpoint_read(file, CONFIG_DIR, &endpoint, error);
	__free byte_vec config = {};

	wire_put_blob(out, endpoint.protected.items ?: "", endpoint.protected.count);
	if (ret)
		return ret;
	ret = encode_config(&endpoint, &config, error);
	if (!ret) {
		wire_put_string(out, endpoint.name);
		wire_put_blob(out, &endpoint.address, sizeof(endpoint.address));
		wire_put_blob(out, config.items, config.count);
	}
	return blame(ret ?: check_user(&endpoint, error), (struct origin){ .file = file }, error);
}

static void put_loaded(byte_vec *out, const char *file, const char *flaw, struct wire rest)
{
	wire_put_string(out, file);
	wire_put_string(out, flaw ?: "");
	wire_put_blob(out, rest.next ?: "", rest.left);
}

void endpoints_load(byte_vec *out, byte_vec *protected)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec files = {};
	__free char *error = NULL;

	if (fields_files(CONFIG_DIR "/" ENDPOINT_DIR, &arena, &files, &error))
		put_loaded(out, "", error, (struct wire){});
	if (files.count > MAX_ENDPOINTS) {
		set_error(&error, CONFIG_DIR "/" ENDPOINT_DIR ": more than %d endpoints",
			  MAX_ENDPOINTS);
		put_loaded(out, "", error, (struct wire){});
		files.count = MAX_ENDPOINTS;
	}
	vec_for_each(file, &files) {
		__free byte_vec result = {};
		__free char *flaw = NULL;
		struct wire rest, list;

		if (isolate(load_one, *file, &result, &flaw) == -ETIMEDOUT)
			blame(-ETIMEDOUT, (struct origin){ .file = *file }, &flaw);
		rest = wire_from(&result);
		list = wire_blob(&rest);
		bytes_append(protected, list.next, list.left);
		put_loaded(out, *file, flaw, rest);
	}
}

static void decode_loaded(struct wire *in, struct loaded_endpoint *endpoint)
{
	struct wire rest;

	endpoint->file = wire_string(in, SIZE_MAX);
	endpoint->flaw = wire_string(in, SIZE_MAX);
	rest = wire_blob(in);
	endpoint->name = wire_string(&rest, SIZE_MAX);
	endpoint->address = wire_blob(&rest);
	endpoint->config = wire_blob(&rest);
}

static const struct hosted *find_address(const hosted_vec *among, const struct hosted *hosted)
{
	vec_for_each(other, among) {
		if (*other != hosted && address_equals(&(*other)->address, &hosted->address))
			return *other;
	}
	return NULL;
}

/* An address that is in use by the endpoint that is to be replaced passes on, with its backlog. */
static int take_address(struct hosted *hosted, char **error)
{
	const struct hosted *old = find_address(&running, hosted);
	int *listener = &hosted->service.fds[SERVICE_SLOT(MCP_LISTENER_FD)];

	if (*listener < 0 && old)
		*listener =
			fcntl(old->service.fds[SERVICE_SLOT(MCP_LISTENER_FD)], F_DUPFD_CLOEXEC, 0);
	if (*listener < 0)
		*listener = service_listen(&hosted->address, false);
	return *listener < 0 ? fail(error, -*listener, "cannot listen: %s", strerror(-*listener)) :
			       0;
}

static int open_spending(struct hosted *hosted, char **error)
{
	__free char *path = format(SPENDING_DIR "/%s", hosted->name);
	int *fd = &hosted->service.fds[SERVICE_SLOT(MCP_SPENDING_FD)];

	if (*fd < 0)
		*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return *fd < 0 ? fail(error, errno, "cannot open %s: %m", path) : 0;
}

/* What may fail now and work later. */
static int equip(struct hosted *hosted)
{
	free(take(hosted->problem));
	if (!take_address(hosted, &hosted->problem) && !open_spending(hosted, &hosted->problem))
		return 0;
	set_error(&hosted->problem, CONFIG_DIR "/" ENDPOINT_DIR "/%s.json: %s", hosted->name,
		  hosted->problem);
	return -EIO;
}

static int add_hosted(const struct loaded_endpoint *endpoint, hosted_vec *next, char **error)
{
	struct hosted made = { .service = { NULL, { -1, -1, -1 }, 3, MCP_PROGRAM } }, *hosted;
	const struct hosted *rival;
	int config;

	memcpy(&made.address, endpoint->address.next, sizeof(made.address));
	rival = find_address(next, &made);
	if (rival)
		return fail(error, EADDRINUSE, "%s: the endpoint \"%s\" has the same address",
			    endpoint->file, rival->name);
	config = mcp_config_store(endpoint->config, error);
	if (config < 0)
		return config;

	*(hosted = zalloc(sizeof(*hosted))) = made;
	hosted->service.name = hosted->name = copy_string(endpoint->name);
	hosted->service.fds[SERVICE_SLOT(MCP_CONFIG_FD)] = config;
	vec_push(next, hosted);
	return 0;
}

int endpoints_prepare(struct wire loaded, hosted_vec *next, char **error)
{
	while (loaded.left) {
		struct loaded_endpoint endpoint;
		const struct hosted *old;
		struct hosted *hosted;

		decode_loaded(&loaded, &endpoint);
		if (*endpoint.flaw)
			return fail(error, EINVAL, "%s", endpoint.flaw);
		if (add_hosted(&endpoint, next, error))
			return -EINVAL;
		hosted = next->items[next->count - 1];
		old = find_address(&running, hosted);
		/* One that has been waiting for its address goes on waiting. */
		if (equip(hosted) && (!old || !old->problem))
			return fail(error, EINVAL, "%s", hosted->problem);
	}
	return 0;
}

void endpoints_apply(hosted_vec *next)
{
	endpoints_release(&running);
	running = *next;
	*next = (hosted_vec){};
	free(take(problem));
	vec_for_each(hosted, &running) {
		if ((*hosted)->problem)
			continue;
		if (ftruncate((*hosted)->service.fds[SERVICE_SLOT(MCP_SPENDING_FD)], 0))
			log_line("cannot renew the budget of the endpoint %s: %m", (*hosted)->name);
		service_start(&(*hosted)->service);
	}
}

void endpoints_retry(void)
{
	vec_for_each(hosted, &running) {
		if (!(*hosted)->service.restart && !equip(*hosted))
			service_start(&(*hosted)->service);
	}
}

void endpoints_start(struct wire loaded)
{
	while (loaded.left) {
		struct loaded_endpoint endpoint;
		__free char *error = NULL;

		decode_loaded(&loaded, &endpoint);
		/* Its worker checks the user and the workspace again, until they are there. */
		if (*endpoint.name && !add_hosted(&endpoint, &running, &error))
			continue;
		set_error(&problem, "%s; that endpoint is not served", error ?: endpoint.flaw);
		log_line("%s", problem);
	}
	for (size_t i = 0; i < running.count; i++) {
		struct hosted *hosted = running.items[i];

		if (equip(hosted))
			log_line("%s; it is served once that mends", hosted->problem);
	}
}

const char *endpoints_problem(void)
{
	vec_for_each(hosted, &running) {
		if ((*hosted)->problem)
			return (*hosted)->problem;
	}
	return problem ?: "";
}

void endpoints_release(hosted_vec *next)
{
	vec_for_each(entry, next) {
		struct hosted *hosted = *entry;

		service_stop(&hosted->service);
		for (size_t i = 0; i < hosted->service.fd_count; i++)
			close_descriptor(&hosted->service.fds[i]);
		free(hosted->name);
		free(hosted->problem);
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
