// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/accounts.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "base/text.h"

#define MAX_ACCOUNTS 512

static void add(struct binding *binding, const struct passwd *entry, account_vec *accounts)
{
	vec_for_each(known, accounts) {
		if (known->uid == entry->pw_uid)
			return;
	}
	vec_push(accounts, { entry->pw_uid, boundary_keep(&binding->matcher, entry->pw_name),
			     boundary_keep(&binding->matcher, entry->pw_dir) });
}

static int find_user(struct binding *binding, struct cordon_binding *match, account_vec *accounts,
		     char **error)
{
	uint64_t number = 0;
	bool numeric = text_to_number(binding->user, CORDON_ANY_UID - 1, &number);
	const struct passwd *entry = numeric ? getpwuid(number) : getpwnam(binding->user);

	if (!entry && !numeric)
		return fail(error, ENOENT, "%s: there is no user \"%s\"", binding->file,
			    binding->user);
	match->match |= CORDON_MATCH_USER;
	match->uid = entry ? entry->pw_uid : number;
	if (entry)
		add(binding, entry, accounts);
	else
		vec_push(accounts, { match->uid, binding->user, NULL });
	return 0;
}

static int find_group(const struct binding *binding, struct cordon_binding *match, char **error)
{
	uint64_t number = 0;
	bool numeric = text_to_number(binding->group, UINT32_MAX - 1, &number);
	const struct group *entry = numeric ? NULL : getgrnam(binding->group);

	if (!entry && !numeric)
		return fail(error, ENOENT, "%s: there is no group \"%s\"", binding->file,
			    binding->group);
	match->match |= CORDON_MATCH_GROUP;
	match->gid = entry ? entry->gr_gid : number;
	return 0;
}

static bool is_member(const struct passwd *user, const struct group *group)
{
	for (char **member = group ? group->gr_mem : NULL; member && *member; member++) {
		if (!strcmp(*member, user->pw_name))
			return true;
	}
	return false;
}

int accounts_find(struct binding *binding, struct cordon_binding *match, account_vec *accounts,
		  char **error)
{
	int ret = binding->group ? find_group(binding, match, error) : 0;
	const struct group *group = binding->group ? getgrgid(match->gid) : NULL;
	const struct passwd *user;

	if (!ret && binding->user)
		ret = find_user(binding, match, accounts, error);
	if (!ret && !binding->exe && !binding->cgroup && !match->uid && !match->gid)
		return fail(
			error, EINVAL,
			"%s: this would confine all of root, and nobody could undo it; add an exe or a cgroup",
			binding->file);
	if (ret || binding->user)
		return ret;

	/* The kernel must find a cell with no daemon to ask, so each user's is made beforehand. */
	setpwent();
	while (!binding->each && (user = getpwent()) && accounts->count <= MAX_ACCOUNTS) {
		if (!binding->group || user->pw_gid == match->gid || is_member(user, group))
			add(binding, user, accounts);
	}
	endpwent();
	if (accounts->count > MAX_ACCOUNTS)
		return fail(error, E2BIG,
			    "%s: over %d users could match; name a user or a smaller group",
			    binding->file, MAX_ACCOUNTS);

	vec_push(accounts, { CORDON_ANY_UID, "*", NULL });
	return 0;
}
