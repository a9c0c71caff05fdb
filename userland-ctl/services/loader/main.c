// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <pwd.h>

#include "base/files.h"
#include "base/privilege.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "config/engine.h"
#include "services/loader/loader.h"

static struct loader_request request;
static struct loaded loaded;
static byte_vec protected;

static int start(pid_t daemon, char **error)
{
	static byte_vec bytes;
	struct wire in;
	int ret = privilege_become_reader(daemon, LOADER_UID, error);

	if (ret)
		return ret;
	read_back(LOADER_REQUEST_FD, MAX_LOADED_SIZE, &bytes);
	in = wire_from(&bytes);
	loader_request_decode(&in, &request);
	return wire_finished(&in) ? 0 : fail(error, EPROTO, "the request is malformed");
}

static int answer(char **error)
{
	__free byte_vec out = {};

	loaded.protected = wire_from(&protected);
	loaded_encode(&loaded, &out);
	return fail_on(error, write_all(LOADER_REPLY_FD, out.items, out.count),
		       "cannot write the reply");
}

static int serve_settings(pid_t daemon, char **error)
{
	if (start(daemon, error))
		return -EIO;
	load_settings(&loaded, &protected);
	return answer(error);
}

static int serve_all(pid_t daemon, char **error)
{
	if (start(daemon, error))
		return -EIO;
	load_settings(&loaded, &protected);
	load_endpoints(&loaded, &protected);
	load_bindings(&loaded, &request, &protected);
	return answer(error);
}

static int serve_survey(pid_t daemon, char **error)
{
	if (start(daemon, error))
		return -EIO;
	load_bindings(&loaded, &request, NULL);
	return answer(error);
}

static int serve_users(pid_t daemon, char **error)
{
	if (start(daemon, error))
		return -EIO;
	vec_for_each(uid, &request.users) {
		const struct passwd *user = getpwuid(*uid);

		if (user && strlen(user->pw_name) <= MAX_USER_NAME)
			vec_push(&loaded.users, { *uid, copy_string(user->pw_name) });
	}
	return answer(error);
}

static int serve_container(pid_t daemon, char **error)
{
	static struct engine_facts facts;

	if (start(daemon, error))
		return -EIO;
	engine_search(request.container, &facts);
	loaded.container_name = facts.name;
	loaded.image = facts.image;
	return answer(error);
}

static int serve_members(pid_t daemon, char **error)
{
	return start(daemon, error) ?: load_members(&loaded, &request, error) ?: answer(error);
}

int main(int argc, char **argv)
{
	static const struct service_role roles[] = { { "settings", serve_settings },
						     { "all", serve_all },
						     { "survey", serve_survey },
						     { "members", serve_members },
						     { "users", serve_users },
						     { "container", serve_container },
						     {} };

	return service_main(argc, argv, roles);
}
