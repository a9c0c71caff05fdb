// SPDX-License-Identifier: GPL-2.0
#include "daemon/services.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/paths.h"

#define RESTART_DELAY_MS 1000

int service_listen(const union address *address, bool shares_port)
{
	__close int fd =
		socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){ shares_port }, sizeof(int)) ||
	    bind(fd, &address->any, sizeof(*address)) || listen(fd, SOMAXCONN))
		return -errno;
	return take_fd(fd);
}

static const char *program_of(const struct service *service)
{
	return service->program ?: SERVICE_PROGRAM;
}

static int spawn(struct service *service)
{
	__free char *daemon = format("%d", getpid());
	char *const argv[] = { basename(program_of(service)), (char *)service->name, daemon, NULL },
		    *const environment[] = { NULL };
	int end = SERVICE_FIRST_FD + (int)service->fd_count, copies[SERVICE_MAX_FDS], ret = 0;
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	/* By way of copies, since one may have the number that another is to get. */
	for (size_t i = 0; i < service->fd_count; i++) {
		copies[i] = fcntl(service->fds[i], F_DUPFD_CLOEXEC, end);
		ret = ret   ?:
			      posix_spawn_file_actions_adddup2(&actions, copies[i],
							       SERVICE_FIRST_FD + (int)i);
	}
	ret = ret ?: posix_spawn_file_actions_addclosefrom_np(&actions, end);
	ret = ret   ?:
		      posix_spawn(&service->pid, program_of(service), &actions, NULL, argv,
				  environment);
	for (size_t i = 0; i < service->fd_count; i++)
		close_descriptor(&copies[i]);
	posix_spawn_file_actions_destroy(&actions);
	return -ret;
}

/* Returns its status, as from wait(). */
static int reap(struct service *service)
{
	int status = 0;

	if (service->exit) {
		close(event_get_fd(service->exit));
		event_free(take(service->exit));
	}
	if (service->pid) {
		kill(service->pid, SIGKILL);
		waitpid(service->pid, &status, 0);
	}
	service->pid = 0;
	return status;
}

static void on_service_exit(int fd, short what, void *context)
{
	struct timeval delay = after_ms(RESTART_DELAY_MS);
	struct service *service = context;
	int status = reap(service);

	if (WIFSIGNALED(status))
		log_line("%s died of signal %d, and is started again", service->name,
			 WTERMSIG(status));
	evtimer_add(service->restart, &delay);
}

static void launch(int fd, short what, void *context)
{
	struct service *service = context;
	int ret = spawn(service), pidfd = ret ? -1 : pidfd_open(service->pid, 0);

	if (pidfd < 0) {
		log_line("cannot start %s %s: %s", program_of(service), service->name,
			 strerror(ret ? -ret : errno));
		on_service_exit(-1, 0, service);
		return;
	}
	service->exit = must(event_new(events, pidfd, EV_READ, on_service_exit, service));
	event_add(service->exit, NULL);
}

void service_start(struct service *service)
{
	if (service->restart)
		return;
	service->restart = must(evtimer_new(events, launch, service));
	launch(-1, 0, service);
}

void service_stop(struct service *service)
{
	reap(service);
	if (service->restart)
		event_free(take(service->restart));
}
