// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/users.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#include "daemon/core/daemon.h"
#include "daemon/supervisor/loader.h"

#define MAX_USERS 1024
#define LOOK_MS	  100		   /* between two looks at /etc/passwd */
#define FRESH_MS  (10 * 60 * 1000) /* of what a network's directory has said */

struct user {
	uid_t uid;
	char *name;
	uint64_t asked; /* when; 0 for one of the host's own */
};

static VEC(struct user) users;
static word_vec wanted;
static bool is_asking;

static struct user *find(uid_t uid)
{
	return vec_find(user, &users, user->uid == uid);
}

static char *local_name(uid_t uid)
{
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry = NULL;

	while (file && (entry = fgetpwent(file)) && entry->pw_uid != uid)
		;
	if (file)
		fclose(file);
	return entry ? copy_string(entry->pw_name) : NULL;
}

static void ask(void);

static void on_answer(void *context, const struct loaded *loaded, const char *failure)
{
	for (size_t i = 0; loaded && i < loaded->users.count; i++) {
		struct user *user = find(loaded->users.items[i].uid);

		if (user) {
			free(user->name);
			user->name = copy_string(loaded->users.items[i].name);
		}
	}
	is_asking = false;
	ask();
}

/* The daemon may not wait for a network. */
static void ask(void)
{
	if (is_asking || !wanted.count)
		return;
	is_asking = !loader_start("users", &(struct loader_request){ .users = wanted }, on_answer,
				  NULL, &ignored_error);
	wanted.count = 0;
}

static void notice_changes(void)
{
	static struct timespec known;
	static uint64_t next_look;
	struct stat status;

	if (now_ms() < next_look || stat("/etc/passwd", &status))
		return;
	next_look = now_ms() + LOOK_MS;
	if (status.st_ctim.tv_sec != known.tv_sec || status.st_ctim.tv_nsec != known.tv_nsec)
		users_forget();
	known = status.st_ctim;
}

const char *users_name(uid_t uid)
{
	struct user *user;

	notice_changes();
	user = find(uid);
	if (!user) {
		if (users.count == MAX_USERS)
			users_forget();
		user = vec_extend(&users, 1);
		*user = (struct user){ uid, local_name(uid) };
	}
	if (user->asked ? now_ms() - user->asked > FRESH_MS : !user->name) {
		user->asked = now_ms();
		vec_push(&wanted, uid);
		ask();
	}
	return user->name;
}

void users_forget(void)
{
	vec_for_each(user, &users)
		free(user->name);
	users.count = wanted.count = 0;
}
