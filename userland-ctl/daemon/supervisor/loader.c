// SPDX-License-Identifier: GPL-2.0
#include "daemon/supervisor/loader.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "daemon/core/daemon.h"
#include "daemon/supervisor/worker.h"

/* Twice this is less than systemd waits, so the stored bindings still get into force. */
#define START_PATIENCE_MS 120000

struct loading {
	loaded_fn *done;
	void *context;
	int reply;
	bool has_settings;
};

/* Returns its pid, or -1 and errno. */
static pid_t spawn(const char *role, const struct loader_request *request, int reply)
{
	__free byte_vec encoded = {};
	__close int input = -1;

	loader_request_encode(request, &encoded);
	input = memory_file("request", &encoded);
	return input < 0 || reply < 0 ?
		       -1 :
		       service_spawn(LOADER_PROGRAM, role, (int[]){ input, reply }, 2);
}

static void collect(struct loading *loading, bool succeeded)
{
	__cleanup(arena_release) struct arena lists = {};
	__free byte_vec bytes = {};
	struct loaded loaded = {};
	struct wire in;

	read_back(loading->reply, MAX_LOADED_SIZE, &bytes);
	close_descriptor(&loading->reply);
	in = wire_from(&bytes);
	message_decode(loaded_fields, &in, &loaded, &lists);
	/* While a package is being replaced, it may be of another build. */
	if (succeeded && wire_finished(&in) &&
	    loaded.config.left == (loading->has_settings ? sizeof(config) : 0))
		loading->done(loading->context, &loaded, NULL);
	else
		loading->done(loading->context, NULL,
			      LOADER_PROGRAM " could not read " CONFIG_DIR
					     "; cordond's log says why");
}

static void on_exit_of_loader(void *context, bool succeeded)
{
	__free struct loading *loading = context;

	collect(loading, succeeded);
}

int loader_start(const char *role, const struct loader_request *request, loaded_fn *done,
		 void *context, char **error)
{
	struct loading *loading = zalloc(sizeof(*loading));
	int ret;

	*loading = (struct loading){ done, context, memfd_create("loaded", MFD_CLOEXEC),
				     ONE_OF(role, "settings", "all") };
	ret = worker_watch(spawn(role, request, loading->reply), on_exit_of_loader, loading);
	if (!ret)
		return 0;
	close_descriptor(&loading->reply);
	free(loading);
	return fail_on(error, ret, "cannot start to read " CONFIG_DIR);
}

void loader_run(const char *role, const struct loader_request *request, loaded_fn *done,
		void *context)
{
	struct loading loading = { done, context, memfd_create("loaded", MFD_CLOEXEC), true };
	pid_t pid = spawn(role, request, loading.reply);
	__close int pidfd = pid < 0 ? -1 : pidfd_open(pid, 0);

	if (pidfd >= 0 && !poll(&(struct pollfd){ pidfd, POLLIN }, 1, START_PATIENCE_MS)) {
		log_line("cordon-loader does not finish; does a directory of users hang?");
		kill(pid, SIGKILL);
	}
	collect(&loading, !spawn_wait(pid));
}
