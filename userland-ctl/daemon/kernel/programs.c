// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "abi/edit.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/daemon.h"
#include "daemon/kernel/letter_case.h"
#include "daemon/kernel/maps.h"
#include "daemon/kernel/module.h"
#include "daemon/kernel/pins.h"
#include <with_module.skel.h>
#include <without_module.skel.h>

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

static bool release_is_at_least(unsigned long major, unsigned long minor)
{
	struct utsname system;
	unsigned long first;
	char *rest;

	uname(&system);
	first = strtoul(system.release, &rest, 10);
	return first > major || (first == major && *rest && strtoul(rest + 1, NULL, 10) >= minor);
}

/* An older kernel judges the same calls through other hooks. A newer one would not judge them. */
static int check_optional_hooks(const struct btf *btf, char **error)
{
	static const struct {
		const char *name;
		unsigned int major, minor;
	} hooks[] = {
#define JUDGED(hook)
#define JUDGED_SINCE(hook, major, minor) { #hook, major, minor },
#define HARMLESS(...)
#include "abi/hooks.h"
	};

	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		__free char *caller = format("security_%s", hooks[i].name);

		if (hook_arguments(btf, hooks[i].name) < 0 &&
		    (release_is_at_least(hooks[i].major, hooks[i].minor) ||
		     btf__find_by_name_kind(btf, caller, BTF_KIND_FUNC) >= 0))
			return fail(
				error, ENOSYS,
				"this kernel should offer BPF the hook %s and does not, so some calls would go unjudged",
				hooks[i].name);
	}
	return 0;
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

/* The compiler keeps constants of its own after these. */
static int set_constants(struct bpf_object *object, const struct without_module__rodata *constants)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, ".rodata");
	size_t size = 0;
	void *data = map ? (void *)bpf_map__initial_value(map, &size) : NULL;

	if (size < sizeof(*constants))
		return -EINVAL;
	memcpy(data, constants, sizeof(*constants));
	return 0;
}

static int configure(struct bpf_object *object, struct without_module__rodata constants,
		     char **error)
{
	static const char *const per_task[] = { "labels",	 "scratch_areas", "writers",
						"event_buffers", "first_groups",  "commands",
						"exempt_tasks",	 "snapshotters",  "new_users",
						"runs" };
	struct btf *btf = btf__load_vmlinux_btf();
	struct bpf_program *program;
	int ret;

	if (!btf)
		return fail(error, ENOSYS, "this kernel has no BTF; see \"cordon doctor\"");
	bpf_object__for_each_program(program, object) {
		if (!bpf_program__autoload(program))
			bpf_program__set_autoload(
				program, hook_arguments(btf, bpf_program__name(program)) >= 0);
	}
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, "cut_splices"),
				  !constants.defers_to_module && !release_is_at_least(6, 5));
	constants.setattr_has_idmap = hook_arguments(btf, "inode_setattr") == 3;
	constants.has_rdonly_cast =
		btf__find_by_name_kind(btf, "bpf_rdonly_cast", BTF_KIND_FUNC) > 0;
	ret = check_optional_hooks(btf, error);
	btf__free(btf);
	if (ret)
		return ret;
	if (set_constants(object, &constants))
		return fail(error, EINVAL, "cannot set the BPF programs' constants");

	for (size_t i = 0; i < ARRAY_SIZE(per_task); i++)
		bpf_map__set_max_entries(bpf_object__find_map_by_name(object, per_task[i]),
					 task_limit());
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

	if (text_after(bpf_program__name(program), "cut_")) {
		set_error(&path, "%s/program_%s", directory, bpf_program__name(program));
		return fail_on(error, bpf_program__pin(program, path), "cannot pin %s", path);
	}
	if (bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL)
		return bpf_prog_test_run_opts(bpf_program__fd(program), NULL) ?
			       fail(error, errno, "cannot run %s: %m", bpf_program__name(program)) :
			       0;
	if (bpf_program__type(program) == BPF_PROG_TYPE_CGROUP_SOCK_ADDR)
		link = bpf_program__attach_cgroup(program, cgroup);
	else
		link = bpf_program__attach(program);
	ret = link ? bpf_link__pin(link, path) : -errno;
	bpf_link__destroy(link);
	return fail_on(error, ret, "cannot attach to %s", bpf_program__section_name(program));
}

static int attach_all(struct bpf_object *object, const char *directory, char **error)
{
	__close int cgroup = open_root_cgroup();
	struct bpf_program *program;
	int ret = cgroup < 0 ? fail(error, errno, "cannot open the root cgroup: %m") : 0;

	/* Those that only run once come first, since the hooks need what they find. */
	for (int runs_once = 1; runs_once >= 0; runs_once--) {
		bpf_object__for_each_program(program, object) {
			if (!ret && bpf_program__autoload(program) &&
			    (bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL) == runs_once)
				ret = attach(program, cgroup, directory, error);
		}
	}
	return ret;
}

static int attach_cut(const char *directory, const char *name, int target,
		      enum bpf_attach_type type, char **error)
{
	__free char *pinned = format("%s/program_%s", directory, name),
		    *path = format("%s/link_%s", directory, name);
	__close int program = access(path, F_OK) ? bpf_obj_get(pinned) : -1;
	__close int link = program < 0 ? -1 : bpf_link_create(program, target, type, NULL);

	if (!access(path, F_OK) ||
	    (program < 0 && type == BPF_LSM_MAC && release_is_at_least(6, 5)))
		return 0;
	if (link < 0 || bpf_obj_pin(link, path))
		return fail(error, errno, "cannot attach %s, which \"after\" needs: %m", name);
	return 0;
}

static int attach_cuts(const char *directory, char **error)
{
	__close int cgroup = open_root_cgroup();

	return attach_cut(directory, "cut_packets", cgroup, BPF_CGROUP_INET_EGRESS, error) ?:
		       attach_cut(directory, "cut_splices", 0, BPF_LSM_MAC, error);
}

int programs_attach_cuts(char **error)
{
	return attach_cuts(PROGRAMS_LINK, error);
}

static struct wire image(bool with_module)
{
	struct wire bytes = {};

	bytes.next = with_module ? with_module__elf_bytes(&bytes.left) :
				   without_module__elf_bytes(&bytes.left);
	return bytes;
}

struct digest programs_digest(bool with_module)
{
	struct wire bytes = image(with_module);

	return digest_of(bytes.next, bytes.left);
}

static void object_close(struct bpf_object **object)
{
	bpf_object__close(*object);
}

static int object_open(struct bpf_object **object, bool with_module, bool defers, char **error)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "cordon");
	struct without_module__rodata constants = { .defers_to_module = defers,
						    .calls_can_wait =
							    with_module && module_can_wait() };
	struct wire bytes = image(with_module);

	*object = bpf_object__open_mem(bytes.next, bytes.left, &options);
	return *object ? configure(*object, constants, error) :
			 fail(error, errno, "cannot open the BPF programs: %m");
}

static int object_load(struct bpf_object *object, char **error)
{
	if (!bpf_object__load(object))
		return 0;
	return fail(error, errno, "the kernel refused the BPF programs: %m; see \"cordon doctor\"");
}

/* Leaves @object with only the programs on addresses, or with all but those. */
static void select_programs(struct bpf_object *object, bool on_addresses)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		if ((bpf_program__type(program) == BPF_PROG_TYPE_CGROUP_SOCK_ADDR) != on_addresses)
			bpf_program__set_autoload(program, false);
		else if (!strcmp(bpf_program__name(program), "do_deferred"))
			bpf_program__set_autoload(program, true);
	}
}

/* See lsm-bpf/judge/defer.bpf.c. */
static int load_deferring(struct bpf_object **object, struct bpf_object *others, char **error)
{
	int ret = object_open(object, false, true, error);

	if (!ret)
		select_programs(*object, true);
	ret = ret ?: maps_reuse(*object, others, error);
	return ret ?: object_load(*object, error);
}

int programs_load(const char *directory, bool with_module, char **error)
{
	__cleanup(object_close) struct bpf_object *object = NULL, *deferring = NULL;
	bool defers = with_module && !module_serves_addresses();
	int ret;

	libbpf_set_print(print_warnings);
	ret = object_open(&object, with_module, false, error);
	if (!ret && defers)
		select_programs(object, false);
	ret = ret ?: maps_share(object, error);
	ret = ret ?: object_load(object, error);
	if (!ret && defers)
		ret = load_deferring(&deferring, object, error);
	ret = ret ?: letter_case_fill(bpf_object__find_map_fd_by_name(object, "foldings"), error);
	ret = ret ?: attach_all(object, directory, error);
	/* What the set in force has attached must go on. */
	if (!ret && !access(PROGRAMS_LINK "/link_cut_packets", F_OK))
		ret = attach_cuts(directory, error);
	return ret || !defers ? ret : attach_all(deferring, directory, error);
}
