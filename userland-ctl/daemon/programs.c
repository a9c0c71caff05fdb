// SPDX-License-Identifier: GPL-2.0
#include "daemon/programs.h"

#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/statfs.h>

#include "abi.h"
#include "common/files.h"
#include "common/paths.h"
#include "cordon.skel.h"
#include "daemon/daemon.h"
#include "daemon/module.h"

#define MAX_TASKS (1U << 20)

static int print_warnings(enum libbpf_print_level level, const char *template, va_list arguments)
	__printf(2, 0);

static int print_warnings(enum libbpf_print_level level, const char *template, va_list arguments)
{
	return level == LIBBPF_WARN ? vfprintf(stderr, template, arguments) : 0;
}

/* The number of a hook's arguments, or -1 if this kernel lacks it. */
static int hook_arguments(const struct btf *btf, const char *hook)
{
	__free char *name = format("bpf_lsm_%s", hook);
	int id = btf__find_by_name_kind(btf, name, BTF_KIND_FUNC);

	return id < 0 ? -1 : btf_vlen(btf__type_by_id(btf, btf__type_by_id(btf, id)->type));
}

static unsigned int task_limit(void)
{
	__free byte_vec text = {};
	unsigned long limit;

	if (settings.max_tasks)
		return settings.max_tasks;
	if (read_file("/proc/sys/kernel/threads-max", 32, &text))
		return MAX_TASKS;
	limit = strtoul(text.items, NULL, 10);
	return limit && limit < MAX_TASKS ? limit : MAX_TASKS;
}

static int configure(struct cordon *skeleton, char **error)
{
	struct btf *btf = btf__load_vmlinux_btf();
	unsigned int tasks = task_limit();
	struct bpf_program *program;
	__free char *why = NULL;

	if (!btf)
		return fail(error, ENOSYS, "this kernel has no BTF; see \"cordon doctor\"");

	bpf_object__for_each_program(program, skeleton->obj)
	{
		if (!bpf_program__autoload(program))
			bpf_program__set_autoload(
				program, hook_arguments(btf, bpf_program__name(program)) >= 0);
	}
	skeleton->rodata->setattr_has_idmap = hook_arguments(btf, "inode_setattr") == 3;
	skeleton->rodata->module_loaded = settings.use_module && !module_load(btf, &why);
	if (why)
		log_line("%s; paths will be walked in BPF, which is slower", why);
	btf__free(btf);

	bpf_map__set_max_entries(skeleton->maps.labels, tasks);
	bpf_map__set_max_entries(skeleton->maps.subjects, tasks);
	bpf_map__set_max_entries(skeleton->maps.writers, tasks);
	bpf_map__set_max_entries(skeleton->maps.drafts, tasks);
	return 0;
}

/* Works also where the unified hierarchy is mounted elsewhere, or nowhere. */
static int open_root_cgroup(void)
{
	__close int context = fsopen("cgroup2", FSOPEN_CLOEXEC), mount = -1;
	struct statfs fs;

	/* A new mount would reset the options of an existing one. */
	if (!statfs(CGROUP_FS, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
		return open(CGROUP_FS, O_RDONLY | O_CLOEXEC);
	if (!statfs(CGROUP_FS "/unified", &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
		return open(CGROUP_FS "/unified", O_RDONLY | O_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	mount = fsmount(context, FSMOUNT_CLOEXEC, 0);
	return mount < 0 ? -1 : openat(mount, ".", O_RDONLY | O_CLOEXEC);
}

static int attach(struct bpf_program *program, int cgroup, const char *directory, char **error)
{
	__free char *path = format("%s/link_%s", directory, bpf_program__name(program));
	struct bpf_link *link;
	int ret;

	if (bpf_program__type(program) == BPF_PROG_TYPE_CGROUP_SOCK_ADDR)
		link = bpf_program__attach_cgroup(program, cgroup);
	else
		link = bpf_program__attach(program);
	ret = link ? bpf_link__pin(link, path) : -errno;
	bpf_link__destroy(link);
	if (ret)
		return fail(error, -ret, "cannot attach to %s: %s",
			    bpf_program__section_name(program), strerror(-ret));
	return 0;
}

static int note_module(const struct cordon *skeleton, char **error)
{
	struct cordon_state *state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED,
					  bpf_map__fd(skeleton->maps.state), 0);

	if (state == MAP_FAILED)
		return fail(error, errno, "cannot map the kernel's state: %m");
	state->uses_module = skeleton->rodata->module_loaded;
	return munmap(state, sizeof(*state));
}

static int pin_all(struct cordon *skeleton, const char *directory, char **error)
{
	__close int cgroup = open_root_cgroup();
	struct bpf_program *program;
	struct bpf_map *map;

	if (cgroup < 0)
		return fail(error, errno, "cannot open the root cgroup: %m");

	bpf_object__for_each_map(map, skeleton->obj)
	{
		__free char *path = format("%s/map_%s", directory, bpf_map__name(map));

		if (!bpf_map__is_internal(map) && bpf_map__pin(map, path))
			return fail(error, errno, "cannot pin %s: %m", path);
	}
	bpf_object__for_each_program(program, skeleton->obj)
	{
		int ret = bpf_program__autoload(program) ?
				  attach(program, cgroup, directory, error) :
				  0;

		if (ret)
			return ret;
	}
	return note_module(skeleton, error);
}

int programs_load(const char *directory, char **error)
{
	struct cordon *skeleton;
	int ret;

	libbpf_set_print(print_warnings);
	skeleton = cordon__open();
	if (!skeleton)
		return fail(error, errno, "cannot open the BPF programs: %m");

	ret = configure(skeleton, error);
	if (!ret && cordon__load(skeleton))
		ret = fail(error, errno,
			   "the kernel refused the BPF programs: %m; see \"cordon doctor\"");
	ret = ret ?: pin_all(skeleton, directory, error);
	cordon__destroy(skeleton);
	return ret;
}
