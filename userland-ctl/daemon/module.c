// SPDX-License-Identifier: GPL-2.0
#include "daemon/module.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "abi.h"
#include "common/files.h"
#include "common/text.h"

static int member_offset(const struct btf *btf, const char *name)
{
	int id = btf__find_by_name_kind(btf, "mount", BTF_KIND_STRUCT);
	const struct btf_type *type = id < 0 ? NULL : btf__type_by_id(btf, id);

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), name))
			return (int)btf_member_bit_offset(type, i) / 8;
	}
	return -1;
}

static char *parameters_for(const struct btf *btf)
{
	int start = member_offset(btf, "mnt"), parent = member_offset(btf, "mnt_parent");
	int mountpoint = member_offset(btf, "mnt_mountpoint"),
	    namespace = member_offset(btf, "mnt_ns");

	if (start < 0 || parent < 0 || mountpoint < 0 || namespace < 0)
		return NULL;
	return format(
		"layout=%d mount_start=%d mount_parent=%d mount_mountpoint=%d mount_namespace=%d",
		CORDON_LAYOUT, -start, parent - start, mountpoint - start, namespace - start);
}

static int insert(const char *parameters, char **error)
{
	struct utsname system;
	__free char *path = NULL;
	__close int fd = -1;

	uname(&system);
	path = format("/lib/modules/%s/extra/cordon.ko", system.release);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || syscall(SYS_finit_module, fd, parameters, 0))
		return fail(error, errno, "cannot load %s: %m", path);
	return 0;
}

int module_load(const struct btf *kernel_btf, char **error)
{
	__free char *parameters = parameters_for(kernel_btf);
	__free byte_vec layout = {};
	int ret = 0;

	if (!parameters)
		return fail(error, ENOSYS, "this kernel's mounts are not as cordon.ko expects");
	if (read_file("/sys/module/cordon/parameters/layout", 32, &layout))
		ret = insert(parameters, error);
	else if (strtol(layout.items, NULL, 10) != CORDON_LAYOUT)
		ret = fail(error, EEXIST, "the cordon.ko that is loaded is of another version");

	if (!ret && access("/sys/kernel/btf/cordon", F_OK))
		ret = fail(error, ENOSYS, "cordon.ko was built without BTF");
	return ret;
}
