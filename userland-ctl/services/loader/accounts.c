// SPDX-License-Identifier: GPL-2.0
#include "services/loader/accounts.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "base/text.h"

#define MAX_GROUPS 65536

static bool accounts_have(const account_vec *accounts, uid_t uid)
{
	return vec_find(known, accounts, known->uid == uid);
}

static void add(struct binding *binding, const struct passwd *entry, account_vec *accounts)
{
	if (accounts_have(accounts, entry->pw_uid))
		return;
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

bool account_is_in_group(uid_t uid, gid_t gid)
{
	__free gid_t *groups = must(calloc(MAX_GROUPS, sizeof(*groups)));
	const struct passwd *user = getpwuid(uid);
	__free char *name = user ? copy_string(user->pw_name) : NULL;
	int count = MAX_GROUPS;
	bool is_in = false;

	if (!user || getgrouplist(name, user->pw_gid, groups, &count) < 0)
		return false;
	while (count--)
		is_in |= groups[count] == gid;
	return is_in;
}

static void add_administrator(const struct passwd *user, administrator_vec *administrators)
{
	if (user && !vec_find(known, administrators, known->uid == user->pw_uid))
		vec_push(administrators,
			 { user->pw_uid, copy_string(user->pw_name), copy_string(user->pw_shell) });
}

void administrators_find(uid_t also, administrator_vec *administrators)
{
	static const char *const groups[] = { "sudo", "wheel", "admin" };

	add_administrator(getpwuid(0), administrators);
	add_administrator(getpwuid(also), administrators);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		const struct group *group = getgrnam(groups[i]);

		for (char **member = group ? group->gr_mem : NULL; member && *member; member++)
			add_administrator(getpwnam(*member), administrators);
	}
}

int accounts_find(struct binding *binding, const word_vec *likely, struct cordon_binding *match,
		  account_vec *accounts, char **error)
{
	int ret = binding->group ? find_group(binding, match, error) : 0;
	const struct group *group = binding->group ? getgrgid(match->gid) : NULL;
	const struct passwd *user;

	if (!ret && binding->user)
		ret = find_user(binding, match, accounts, error);
	if (!ret && !binding->exe && !binding->cgroup && !match->uid && !match->gid)
		return fail(error, EINVAL, "%s: " LOCKS_OUT_ROOT, binding->file);
	/* Its processes may have started before it joined, and lack the group. */
	if (!ret && binding->user && binding->group && match->uid &&
	    account_is_in_group(match->uid, match->gid))
		match->match &= ~CORDON_MATCH_GROUP;
	if (ret || binding->user)
		return ret;

	/* The kernel must find a cell with no daemon to ask, so each user's is made beforehand. */
	setpwent();
	while (!binding->each && (user = getpwent()) && accounts->count <= MAX_ACCOUNTS) {
		if (!binding->group || user->pw_gid == match->gid || is_member(user, group))
			add(binding, user, accounts);
	}
	endpwent();
	for (size_t i = 0; binding->group && !binding->each && i < likely->count; i++) {
		if (!accounts_have(accounts, likely->items[i]) &&
		    account_is_in_group(likely->items[i], match->gid) &&
		    (user = getpwuid(likely->items[i])))
			add(binding, user, accounts);
	}
	if (accounts->count > MAX_ACCOUNTS)
		return fail(error, E2BIG,
			    "%s: over %d users could match; name a user or a smaller group",
			    binding->file, MAX_ACCOUNTS);

	vec_push(accounts, { CORDON_ANY_UID, "*", NULL });
	return 0;
}
