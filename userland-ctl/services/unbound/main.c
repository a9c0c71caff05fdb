// SPDX-License-Identifier: GPL-2.0
/*
 * cordon-unbound UID exits 1 if a binding would confine that user here. systemd's manager for such
 * a user cannot work, since no cell may write to a cgroup, so its unit is skipped and does not
 * fail.
 */
#include <errno.h>
#include <grp.h>
#include <linux/types.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "abi/core.h"

int main(int argc, char **argv)
{
	const struct passwd *user = argc == 2 ? getpwuid(strtoul(argv[1], NULL, 10)) : NULL;

	/* Where a cgroup's binding has confined it already, these fail and it is so all the same.
	 */
	if (user && !initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid) &&
	    setuid(user->pw_uid) && errno == EAGAIN)
		return EXIT_FAILURE;
	return prctl(CORDON_PR_PROBE, 1, 0, 0, 0) && errno == EISCONN;
}
