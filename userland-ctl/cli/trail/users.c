// SPDX-License-Identifier: GPL-2.0
#include "cli/trail/users.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>

#include "base/text.h"

struct user {
	uint64_t uid;
	char *name;
};

static VEC(struct user) users; /* by uid */

static void read_users(void)
{
	FILE *file = users.count ? NULL : fopen("/etc/passwd", "re");

	for (const struct passwd *entry; file && (entry = fgetpwent(file));)
		vec_push(&users, { entry->pw_uid, copy_string(entry->pw_name) });
	if (file)
		fclose(file);
	if (file && users.count)
		qsort(users.items, users.count, sizeof(*users.items), compare_numbers);
}

bool user_from_name(const char *name, uint64_t *uid)
{
	const struct user *found;

	read_users();
	found = vec_find(known, &users, !strcmp(known->name, name));
	if (found)
		*uid = found->uid;
	return found;
}

const char *user_name(uid_t user)
{
	static char unlisted[sizeof("uid 4294967295")];
	const struct user *found = NULL;

	read_users();
	found = vec_search(&users, &(uint64_t){ user }, compare_numbers);
	if (found)
		return found->name;
	snprintf(unlisted, sizeof(unlisted), "uid %u", user);
	return unlisted;
}
