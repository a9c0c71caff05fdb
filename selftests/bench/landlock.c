// SPDX-License-Identifier: GPL-2.0
/* landlock WORKSPACE COMMAND...: runs a command under the nearest that Landlock has to "workspace".
 */
#include <err.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EVERYTHING ((LANDLOCK_ACCESS_FS_REFER << 1) - 1)
#define READ	   (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)

static void allow(long ruleset, const char *path, __u64 rights)
{
	struct landlock_path_beneath_attr rule = { rights, open(path, O_PATH | O_CLOEXEC) };

	if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0))
		err(EXIT_FAILURE, "%s", path);
}

int main(int argc, char **argv)
{
	struct landlock_ruleset_attr handled = { EVERYTHING };
	long ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);

	if (argc < 3 || ruleset < 0)
		errx(2, "usage: landlock WORKSPACE COMMAND...");
	allow(ruleset, argv[1], EVERYTHING);
	allow(ruleset, "/usr", READ | LANDLOCK_ACCESS_FS_EXECUTE);
	allow(ruleset, "/etc", READ);
	allow(ruleset, "/dev", READ | LANDLOCK_ACCESS_FS_WRITE_FILE);
	allow(ruleset, "/tmp", EVERYTHING);

	if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !syscall(SYS_landlock_restrict_self, ruleset, 0))
		execvp(argv[2], argv + 2);
	err(EXIT_FAILURE, "%s", argv[2]);
}
