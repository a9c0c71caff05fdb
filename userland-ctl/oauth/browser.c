// SPDX-License-Identifier: GPL-2.0
#include "oauth/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/spawn.h"
#include "base/text.h"
#include "oauth/http.h"

#define PATIENCE_MS (10 * 60 * 1000)
#define MAX_LINE    (16 << 10)
/* A browser opens connections that it never uses. */
#define MAX_SOURCES 16

enum {
	LISTENER,
	PASTED,
	FIRST_CONNECTION
};

int browser_listen(unsigned int *port, char **error)
{
	struct sockaddr_in address = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) } };
	__close int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, &address, sizeof(address)) || listen(fd, MAX_SOURCES) ||
	    getsockname(fd, &address, &(socklen_t){ sizeof(address) }))
		return fail(error, errno, "cannot listen on the port %u of loopback: %m", *port);
	*port = ntohs(address.sin_port);
	return take_fd(fd);
}

static int become_browser(void *url)
{
	__free char *program =
		copy_string(*(getenv("BROWSER") ?: "") ? getenv("BROWSER") : "xdg-open");
	int nothing = open("/dev/null", O_RDWR);

	setsid();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	unsetenv("CORDON_CLIENT_SECRET");
	execlp(program, program, (const char *)url, NULL);
	return EXIT_FAILURE;
}

/* @line is that of a request, or an address that was pasted. */
static char *query_in(const char *line, const char *state)
{
	const char *start = line + strcspn(line, "?\n");
	__free char *query =
		*start == '?' ? must(strndup(start + 1, strcspn(start + 1, " #\r\n"))) : NULL;
	__free char *given = form_find(query ?: "", "state");

	return given && !strcmp(given, state) ? take(query) : NULL;
}

static char *hear(struct pollfd *source, byte_vec *heard, const char *state)
{
	char chunk[MAX_LINE], *query;
	ssize_t size = read(source->fd, chunk, sizeof(chunk));

	bytes_append(heard, chunk, size > 0 ? size : 0);
	if (size > 0 && heard->count < MAX_LINE && !strchr(heard->items, '\n'))
		return NULL;
	query = query_in(heard->items, state);
	if (source->fd != STDIN_FILENO) {
		dprintf(source->fd, "HTTP/1.0 %s\r\nContent-Type: text/plain\r\n\r\n%s\n",
			query ? "200 OK" : "404 Not Found",
			query ? "You can close this page, and go back to the terminal." :
				"This is not the answer that Cordon waits for.");
		close_descriptor(&source->fd);
		source->fd = -1;
	} else if (size <= 0) {
		source->fd = -1;
	} else if (!query) {
		print_line(stderr, "That is not the address that this login leads to.");
	}
	heard->count = 0;
	return query;
}

char *browser_visit(int listener, const char *url, const char *state, char **error)
{
	struct pollfd sources[MAX_SOURCES] = { { listener, POLLIN }, { STDIN_FILENO, POLLIN } };
	uint64_t deadline = now_ms() + PATIENCE_MS;
	byte_vec heard[MAX_SOURCES] = {};
	size_t next = 0;
	char *query = NULL;

	print_line(stderr, "Log in at %s", url);
	print_line(
		stderr,
		"If your browser is on another machine, paste here the address that it ends at.");
	spawn_function(become_browser, (void *)url);
	for (size_t i = FIRST_CONNECTION; i < MAX_SOURCES; i++)
		sources[i] = (struct pollfd){ -1, POLLIN };
	while (!query && now_ms() < deadline &&
	       poll(sources, MAX_SOURCES, (int)(deadline - now_ms())) > 0) {
		for (size_t i = PASTED; !query && i < MAX_SOURCES; i++)
			query = sources[i].revents ? hear(&sources[i], &heard[i], state) : NULL;
		if (sources[LISTENER].revents) {
			size_t place = FIRST_CONNECTION + next++ % (MAX_SOURCES - FIRST_CONNECTION);

			close_descriptor(&sources[place].fd);
			sources[place].fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
			heard[place].count = 0;
		}
	}
	for (size_t i = 0; i < MAX_SOURCES; i++)
		free(heard[i].items);
	if (!query)
		set_error(error, "nobody logged in within %d minutes", PATIENCE_MS / 60000);
	return query;
}
