// SPDX-License-Identifier: GPL-2.0
#include "common/privilege.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool privilege_shed_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_DUMPABLE, 0) &&
	       !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

/*
 * The real user is nobody. So the one that it works for cannot stop it, and a binding, which waits
 * for all three ids, does not take it for that user's.
 */
bool privilege_shed(uid_t user)
{
	return !setgroups(0, NULL) && !setresgid(NOBODY, NOBODY, NOBODY) &&
	       !setresuid(NOBODY, user, NOBODY - 1) && privilege_shed_capabilities();
}
