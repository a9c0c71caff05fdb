// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/paths.h"
#include "daemon/programs.h"

struct kernel kernel;

static int mount_bpf_fs(char **error)
{
	struct statfs fs;

	if (!statfs(BPF_FS, &fs) && fs.f_type == BPF_FS_MAGIC)
		return 0;
	if (mount("bpf", BPF_FS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700"))
		return fail(error, errno, "cannot mount " BPF_FS ": %m");
	return 0;
}

static void remove_pins(const char *directory)
{
	__free char *pattern = format("%s/*", directory);
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
	rmdir(directory);
}

/* Pinned under another name first, so that a daemon that dies half way leaves nothing to adopt. */
static int load(const char *directory, char **error)
{
	static const char draft[] = PIN_DIR "/loading";
	glob_t others = {};
	int ret = glob(PIN_DIR "/layout*", 0, NULL, &others);

	globfree(&others);
	if (!ret)
		return fail(error, EEXIST,
			    PIN_DIR " holds the state of another version; reboot to replace it");

	remove_pins(draft);
	if ((mkdir(PIN_DIR, 0700) && errno != EEXIST) || mkdir(draft, 0700))
		return fail(error, errno, "cannot create %s: %m", draft);

	ret = programs_load(draft, error);
	if (!ret && rename(draft, directory))
		ret = fail(error, errno, "cannot create %s: %m", directory);
	if (ret)
		remove_pins(draft);
	return ret;
}

static int open_pin(const char *directory, const char *name, int *fd, char **error)
{
	__free char *path = format("%s/%s", directory, name);

	*fd = bpf_obj_get(path);
	return *fd < 0 ? fail(error, errno, "cannot open %s: %m", path) : 0;
}

static int open_pins(const char *directory, char **error)
{
	__close int state = -1;
	int ret;

	ret = open_pin(directory, "map_state", &state, error);
	ret = ret ?: open_pin(directory, "map_pool", &kernel.pool, error);
	ret = ret ?: open_pin(directory, "map_events", &kernel.events, error);
	ret = ret ?: open_pin(directory, "map_socket_marks", &kernel.socket_marks, error);
	ret = ret ?: open_pin(directory, "map_standing", &kernel.standing, error);
	ret = ret ?: open_pin(directory, "map_answers", &kernel.answers, error);
	ret = ret ?: open_pin(directory, "map_names", &kernel.names, error);
	ret = ret ?: open_pin(directory, "map_flows", &kernel.flows, error);
	ret = ret ?: open_pin(directory, "link_sweep_tasks", &kernel.sweep, error);
	if (ret)
		return ret;

	kernel.state =
		mmap(NULL, sizeof(*kernel.state), PROT_READ | PROT_WRITE, MAP_SHARED, state, 0);
	if (kernel.state == MAP_FAILED)
		return fail(error, errno, "cannot map the kernel's state: %m");
	kernel.state->sweep.mode = CORDON_SWEEP_IDLE;
	kernel.module = kernel.state->uses_module;
	return 0;
}

/* Where "bpf" is missing from lsm=, programs attach and are never called. So try one. */
static int prove_denial(char **error)
{
	struct cordon_cell *cell = &kernel.state->cells[SELF_TEST_SLOT];
	int status = -1;
	pid_t child;

	cell->max_processes = UINT32_MAX;
	cell->flags = CORDON_CELL_MUTED;
	arc4random_buf(&cell->ticket, sizeof(cell->ticket));
	child = fork();
	if (!child) {
		prctl(CORDON_PR_ENTER, SELF_TEST_SLOT, cell->ticket, 0, 0);
		_exit(errno != EISCONN || open("/", O_RDONLY) >= 0 || errno != EACCES);
	}
	if (child > 0)
		waitpid(child, &status, 0);
	cell->ticket = 0;

	if (status)
		return fail(
			error, ENOSYS,
			"the hooks are attached but deny nothing; \"cordon doctor\" says what is missing");
	return 0;
}

int kernel_start(char **error)
{
	__free char *directory = format(PIN_DIR "/layout%d", CORDON_LAYOUT);
	int ret = mount_bpf_fs(error);

	kernel.adopted = !access(directory, F_OK);
	if (!ret && !kernel.adopted)
		ret = load(directory, error);
	ret = ret ?: open_pins(directory, error);
	return ret ?: prove_denial(error);
}

void kernel_synchronize(void)
{
	/* This waits for an RCU grace period. With nohz_full it is refused, and time must do. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		sleep(1);
}
