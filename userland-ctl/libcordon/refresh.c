// SPDX-License-Identifier: GPL-2.0
#include "libcordon/refresh.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/spawn.h"
#include "base/text.h"
#include "libcordon/inspection.h"
#include "libcordon/login.h"

/* After a failure, and for a file whose changes the kernel does not report. */
#define RETRY_MS     5000
#define RECONNECT_MS 1000

struct refresher {
	struct launch *launch;
	char *cell;
	struct client waiting; /* for the cell's end */
	uint64_t due[MAX_CREDENTIALS];
	char *told[MAX_CREDENTIALS]; /* the value or the failure that the daemon has */
	int changes;
};

static bool is_login(const struct launch *launch, const struct credential *credential)
{
	return launch->login && !strcmp(launch->login->variable, credential->name);
}

static int read_value(const struct launch *launch, const struct credential *credential,
		      char **value, char **error)
{
	if (is_login(launch, credential))
		return login_refresh(launch->login, error) ?:
							     login_token(launch->login, value, error);
	return credential_read(&launch->boundary, credential, value, error);
}

static void refresh(struct refresher *refresher, size_t place)
{
	const struct credential *credential = &refresher->launch->boundary.credentials.items[place];
	struct request request = { REQUEST_REFRESH, refresher->cell,
				   .refresh.name = credential->name };
	__cleanup(client_release) struct client client = {};
	__free char *value = NULL, *error = NULL;
	bool is_sound = !read_value(refresher->launch, credential, &value, &error) &&
			!credential_check(credential, value, &error);
	const char *news = is_sound ? value : error;

	request.refresh.value = is_sound ? value : "";
	request.refresh.failure = is_sound ? "" : error;
	if (strcmp(news, refresher->told[place]) &&
	    !client_call(&client, &request, NULL, &ignored_error)) {
		free(refresher->told[place]);
		refresher->told[place] = copy_string(news);
	}
	is_sound &= !strcmp(news, refresher->told[place]) && credential->refresh;
	refresher->due[place] = now_ms() + (is_sound ? credential->refresh : RETRY_MS);
}

/* Returns in how many milliseconds the next is due. */
static int refresh_due(struct refresher *refresher, bool files_changed)
{
	const credential_vec *credentials = &refresher->launch->boundary.credentials;
	uint64_t next = UINT64_MAX;

	for (size_t i = 0; i < credentials->count; i++) {
		if (!refresher->told[i])
			continue;
		if (refresher->due[i] <= now_ms() ||
		    (files_changed && (*credentials->items[i].file ||
				       is_login(refresher->launch, &credentials->items[i]))))
			refresh(refresher, i);
		next = MIN(next, refresher->due[i]);
	}
	return (int)(next - MIN(next, now_ms()));
}

/* The directories, since a file is often replaced, or is a link whose target is. */
static void watch(int changes, const char *file)
{
	__free char *named = copy_string(file), *real = realpath(file, NULL);
	char *paths[] = { named, real };

	for (size_t i = 0; i < ARRAY_SIZE(paths) && paths[i]; i++) {
		strrchr(paths[i], '/')[1] = '\0';
		inotify_add_watch(changes, paths[i], IN_CLOSE_WRITE | IN_MOVED_TO);
	}
}

static bool has_ended(struct client *waiting)
{
	__free char *error = NULL;
	int ret = client_receive(waiting, NULL, &error);

	client_release(waiting);
	*waiting = (struct client){};
	return !ret || ret == -ESRCH || ret == -ENOENT;
}

static int keep_fresh(void *context)
{
	struct refresher *refresher = context;
	char ignored[4096];

	for (bool files_changed = true;;) {
		int patience = refresh_due(refresher, files_changed);
		struct pollfd polled[] = { { refresher->changes, POLLIN }, { -1, POLLIN } };

		if (refresher->waiting.fd ||
		    !client_send(&refresher->waiting,
				 &(struct request){ REQUEST_AWAIT, refresher->cell },
				 &ignored_error))
			polled[1].fd = refresher->waiting.fd;
		poll(polled, ARRAY_SIZE(polled),
		     polled[1].fd < 0 ? MIN(patience, RECONNECT_MS) : patience);
		if (polled[1].revents && has_ended(&refresher->waiting))
			return EXIT_SUCCESS;
		files_changed = read(refresher->changes, ignored, sizeof(ignored)) > 0;
	}
}

/* It holds no pipe of the launcher's, and not the connection whose end would end the cell. */
static int detach(void *context)
{
	struct launch *launch = context;
	struct refresher refresher = { launch, format("%" PRIu64, launch->admission.id) };
	sigset_t none;

	setsid();
	close_range(0, ~0U, 0);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		open("/dev/null", O_RDWR);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_NAME, "cordon-refresh");
	client_on_delay = NULL;
	refresher.changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (size_t i = 0; i < launch->boundary.credentials.count; i++) {
		const struct credential *credential = &launch->boundary.credentials.items[i];

		if (!credential->is_read_anew || !launch->secrets[i])
			continue;
		refresher.told[i] = copy_string(launch->secrets[i]);
		refresher.due[i] = now_ms() + credential->refresh;
		if (is_login(launch, credential))
			watch(refresher.changes, launch->login->file);
		else if (*credential->file)
			watch(refresher.changes, credential->file);
	}
	return spawn_function(keep_fresh, &refresher) < 0;
}

int refresh_start(struct launch *launch, char **error)
{
	if (vec_find(credential, &launch->boundary.credentials,
		     credential->is_read_anew && *credential->placeholder) &&
	    spawn_wait(spawn_function(detach, launch)) > 0)
		return fail(error, EAGAIN, "cannot start a process to keep the credentials fresh");
	return 0;
}
