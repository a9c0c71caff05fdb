// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/notify.h"

#include "audit/describe.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/audit/blank.h"
#include "daemon/audit/users.h"
#include "daemon/supervisor/worker.h"
#include "proto/notify.h"

#define MAX_PER_USER 4

struct notifier {
	LIST_ENTRY(notifier) link;
	uid_t user;
	void (*done)(void);
};

static LIST_HEAD(, notifier) notifiers;

bool notify_has_room(const struct cell *cell)
{
	const struct notifier *notifier;
	int count = 0;

	LIST_FOREACH(notifier, &notifiers, link)
		count += notifier->user == cell->user;
	return count < MAX_PER_USER;
}

static void on_exit_of_notifier(void *context, bool succeeded)
{
	__free struct notifier *notifier = context;

	LIST_REMOVE(notifier, link);
	notifier->done();
}

static const char *blanked(struct cell *cell, struct arena *arena, const char *text)
{
	return blank_secrets(&(struct confines){ { cell }, 1 }, arena,
			     (struct wire){ text, strlen(text) })
		.next;
}

void notify_start(struct cell *cell, const struct question *question, void (*done)(void))
{
	__cleanup(arena_release) struct arena arena = {};
	__free char *object = describe_key(question->right, question->key);
	struct notification notification = {
		*question,   blanked(cell, &arena, object), users_name(question->uid),
		cell->owner, cell_workspace(cell),	    { config.notify, sizeof(config.notify) }
	};
	__free struct notifier *notifier = zalloc(sizeof(*notifier));
	__free byte_vec encoded = {};
	__close int file = -1;
	int ret;

	notification.question.key = "";
	notification.question.why = blanked(cell, &arena, question->why ?: "");
	notification_encode(&notification, &encoded);
	file = memory_file("notification", &encoded);
	*notifier = (struct notifier){ .user = cell->user, .done = done };
	ret = file < 0 ? file :
			 worker_watch(service_spawn(NOTIFY_PROGRAM, "notify", &file, 1),
				      on_exit_of_notifier, notifier);
	if (ret) {
		log_line("cannot start " NOTIFY_PROGRAM ": %s", strerror(-ret));
		return;
	}
	LIST_INSERT_HEAD(&notifiers, notifier, link);
	notifier = NULL;
}
