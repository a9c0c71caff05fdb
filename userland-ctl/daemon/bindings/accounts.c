// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/accounts.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "daemon/audit/users.h"
#include "daemon/bindings/bindings.h"
#include "daemon/bindings/drift.h"
#include "daemon/bindings/newcomers.h"
#include "daemon/core/daemon.h"

static void on_readable(int fd, short what, void *context)
{
	char buffer[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t size = read(fd, buffer, sizeof(buffer));
	bool has_changed = false;

	for (const char *at = buffer; at < buffer + size;) {
		const struct inotify_event *event = (const void *)at;

		/* One with no name says that others were dropped. */
		has_changed |= !event->len || ONE_OF(event->name, "passwd", "group");
		at += sizeof(*event) + event->len;
	}
	if (!has_changed)
		return;
	users_forget();
	newcomers_note_accounts();
	drift_look_soon();
}

/* Any watch makes each open on its filesystem dearer, so there is none without a binding. */
void accounts_follow(void)
{
	static struct event *readable;
	__close int fd = -1;

	if (!!readable == !!stored_bindings.in_force.count)
		return;
	if (readable) {
		fd = event_get_fd(readable);
		event_free(take(readable));
		return;
	}
	fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (fd >= 0 && inotify_add_watch(fd, "/etc", IN_CLOSE_WRITE | IN_MOVED_TO) >= 0) {
		readable = must(
			event_new(events, take_fd(fd), EV_READ | EV_PERSIST, on_readable, NULL));
		event_add(readable, NULL);
	}
	/* For what has changed meanwhile. If there is no watch, each checkup comes here. */
	newcomers_note_accounts();
}
