// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/lockout.h"

#include "base/files.h"
#include "base/text.h"

#define MAX_ANCESTORS 4096

uid_t lockout_login_of(pid_t caller)
{
	__free char *path = format("/proc/%d/loginuid", caller);
	__free byte_vec text = {};
	uint64_t uid = 0;

	if (!read_file(path, 16, &text))
		text_to_number(text.items ?: "", CORDON_NO_LOGIN - 1, &uid);
	return uid;
}

/* 0 if it has none, or is gone. */
static pid_t parent_of(pid_t pid)
{
	__free char *path = format("/proc/%d/stat", pid);
	__free byte_vec text = {};
	const char *end =
		read_file(path, 4096, &text) || !text.count ? NULL : strrchr(text.items, ')');

	return end && strlen(end) > strlen(") S ") ? (pid_t)strtol(end + strlen(") S "), NULL, 10) :
						     0;
}

/* Each login has a process of the same name too, but that is not the service's. */
static bool takes_logins(const struct stray *stray)
{
	return !stray->uid && ONE_OF(stray->name, "sshd", "dropbear") &&
	       !lockout_login_of(stray->pid);
}

void lockout_find_running(struct drift *drift, pid_t caller)
{
	const struct stray *found = NULL;
	const char *role = "from which this reload was started";

	for (int level = 0; !found && caller && level < MAX_ANCESTORS;
	     level++, caller = parent_of(caller))
		found = vec_find(stray, &drift->strays, stray->pid == caller);
	if (!found) {
		found = vec_find(stray, &drift->strays, takes_logins(stray));
		role = "through which people log in";
	}
	if (found &&
	    !vec_find(finding, &drift->comparison.findings, finding->kind == FINDING_LOCKOUT))
		comparison_add(&drift->comparison, FINDING_LOCKOUT, found->binding,
			       "the binding %s would confine %s[%d], %s", found->binding,
			       found->name, found->pid, role);
}
