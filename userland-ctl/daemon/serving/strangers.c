// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/strangers.h"

#include <sys/socket.h>
#include <unistd.h>

#include "daemon/audit/audit.h"
#include "daemon/core/metrics.h"
#include "policy/rules/address.h"

/* Anyone on the network can cause these, so after one line the rest are counted for this long. */
#define QUIET_MS     10000
#define MAX_PER_TURN 256

struct strangers {
	const char *endpoint;
	struct event *readable;
	struct event *quiet;
	uint64_t count;
	union address last;
};

static void record(int fd, short what, void *context)
{
	struct timeval pause = after_ms(QUIET_MS);
	struct strangers *strangers = context;
	struct cordon_endpoint endpoint = address_endpoint(&strangers->last, false);
	__free char *key = endpoint_key(&endpoint), *peer = network_text(key);

	if (!strangers->count)
		return;
	audit_control_event(
		NULL, NULL,
		&(struct entry){ .heading.verdict = CORDON_VERDICT_DENY,
				 .op = "authenticate",
				 .object = strangers->endpoint,
				 .rule = "Cordon",
				 .reason = "the token is missing or wrong",
				 .peer = peer,
				 .count = strangers->count > 1 ? strangers->count : 0 });
	strangers->count = 0;
	evtimer_add(strangers->quiet, &pause);
}

static void on_readable(int fd, short what, void *context)
{
	struct strangers *strangers = context;

	for (int i = 0; i < MAX_PER_TURN &&
			recv(fd, &strangers->last, sizeof(strangers->last), MSG_DONTWAIT) >= 0;
	     i++) {
		strangers->count++;
		metrics->bad_tokens++;
	}
	if (!evtimer_pending(strangers->quiet, NULL))
		record(-1, 0, strangers);
}

struct strangers *strangers_open(const char *endpoint, int *theirs)
{
	struct strangers *strangers;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends))
		return NULL;
	strangers = zalloc(sizeof(*strangers));
	strangers->endpoint = endpoint;
	strangers->readable =
		must(event_new(events, ends[0], EV_READ | EV_PERSIST, on_readable, strangers));
	strangers->quiet = must(evtimer_new(events, record, strangers));
	event_add(strangers->readable, NULL);
	*theirs = ends[1];
	return strangers;
}

void strangers_close(struct strangers *strangers)
{
	int fd;

	if (!strangers)
		return;
	record(-1, 0, strangers);
	fd = event_get_fd(strangers->readable);
	event_free(strangers->readable);
	event_free(strangers->quiet);
	close(fd);
	free(strangers);
}
