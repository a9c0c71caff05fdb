// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/host.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/privilege.h"
#include "cli/common/cli.h"
#include "cli/doctor/boot_loader.h"

#define LSM_FILE "/sys/kernel/security/lsm"
#define WSL_ADVICE \
	"in Windows, add kernelCommandLine=%s under [wsl2] in %%UserProfile%%\\.wslconfig, then run wsl --shutdown"

#ifdef __aarch64__
#define DEBIAN_ARCH "arm64"
#define FIRST_MINOR 4 /* BPF could not attach to a hook before */
#else
#define DEBIAN_ARCH "amd64"
#define FIRST_MINOR 1
#endif

static const char *const get_a_kernel[FAMILIES] = {
	"apt install linux-image-" DEBIAN_ARCH ", on Debian 12 or later",
	"apt install linux-generic, or on 22.04 linux-generic-hwe-22.04",
	"dnf upgrade kernel",
};
#define EDIT_GRUB "add that to GRUB_CMDLINE_LINUX in /etc/default/grub, then run update-grub"
static const char *const change_the_command_line[FAMILIES] = {
	EDIT_GRUB,
	EDIT_GRUB,
	"grubby --update-kernel=ALL --args=lsm=...",
};

struct diagnosis check_kernel(struct client *client)
{
	struct utsname system;
	long major, minor;
	char *rest;

	uname(&system);
	major = strtol(system.release, &rest, 10);
	minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
	if (major > 6 || (major == 6 && minor >= FIRST_MINOR))
		return (struct diagnosis){ HEALTHY, format("Linux %s", system.release) };
	return (struct diagnosis){ BROKEN, format("Linux %s is too old", system.release),
				   .own_fix = format("boot Linux 6.%d or later", FIRST_MINOR),
				   .commands = get_a_kernel };
}

struct diagnosis check_btf(struct client *client)
{
	if (!access("/sys/kernel/btf/vmlinux", F_OK))
		return (struct diagnosis){ HEALTHY, copy_string("the kernel describes its types") };
	return (struct diagnosis){
		BROKEN, copy_string("/sys/kernel/btf/vmlinux is missing"),
		"boot a kernel built with CONFIG_DEBUG_INFO_BTF, as distributions' are",
		get_a_kernel
	};
}

/* Its kernel comes from Windows, and no boot loader in here has a say. */
static bool is_wsl(void)
{
	__free byte_vec release = {};

	return !read_file("/proc/sys/kernel/osrelease", 4096, &release) &&
	       strcasestr(release.items ?: "", "microsoft");
}

struct diagnosis check_lsm(struct client *client)
{
	__free char *parameter = NULL, *command = NULL;
	struct diagnosis diagnosis = { BROKEN };
	__free byte_vec list = {};

	if (confinement() >= 0)
		return (struct diagnosis){ HEALTHY, copy_string("the kernel runs Cordon's hooks") };
	if (read_file(LSM_FILE, 4096, &list))
		return (struct diagnosis){ AILING, copy_string("cannot read " LSM_FILE),
					   "mount -t securityfs securityfs /sys/kernel/security" };
	if (strstr(list.items, "bpf"))
		return (struct diagnosis){ HEALTHY,
					   copy_string("bpf is among the security modules") };

	diagnosis.detail = format("bpf is not among the security modules (%s)", list.items);
	parameter = format("lsm=%s,bpf", list.items);
	command = boot_loader_command(parameter);
	if (is_wsl()) {
		diagnosis.own_fix = format(WSL_ADVICE, parameter);
	} else if (command) {
		diagnosis.own_fix =
			format("run cordon doctor --fix, or as root: %s; then reboot", command);
	} else {
		diagnosis.own_fix = format("boot with %s", parameter);
		diagnosis.commands = change_the_command_line;
	}
	return diagnosis;
}

static bool user_agrees(const char *command)
{
	char answer[16];

	print_line(stdout, "To add bpf to the security modules, this will run: %s", command);
	fputs("Go ahead? [y/N] ", stdout);
	fflush(stdout);
	return fgets(answer, sizeof(answer), stdin) &&
	       ONE_OF(strsep(&(char *){ answer }, "\r\n"), "y", "Y", "yes");
}

int fix_lsm(void)
{
	__free char *parameter = NULL, *command = NULL;
	__free byte_vec list = {};

	if (read_file(LSM_FILE, 4096, &list) || !list.count || strstr(list.items, "bpf"))
		return complain(
			EXIT_FAILURE,
			"--fix can only add bpf to the security modules; the other fixes are above");
	parameter = format("lsm=%s,bpf", list.items);
	command = is_wsl() ? NULL : boot_loader_command(parameter);
	if (!command)
		return complain(EXIT_FAILURE,
				is_wsl() ?
					"under WSL the change is made in Windows, as above" :
					"this boot loader is not known; make the change as above");
	if (geteuid())
		return complain(EXIT_FAILURE, "only root can change how the host boots; use sudo");
	if (!user_agrees(command))
		return complain(EXIT_FAILURE, "nothing was changed");
	/* NOLINTNEXTLINE(cert-env33-c): the command is one of a few, and has been shown. */
	if (system(command))
		return complain(EXIT_FAILURE, "that command failed");
	puts("Reboot now, and then run cordon doctor again.");
	return EXIT_SUCCESS;
}
