// SPDX-License-Identifier: GPL-2.0
/* What is sound as a file, and yet cannot do on this host what it was written for. */
#include <glob.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "config/misnamed.h"
#include "services/loader/loader.h"

/* An engine's cgroups are named after its driver, which is systemd or cgroupfs. */
static const struct {
	const char *sign;  /* in a pattern for the one driver */
	const char *other; /* what is there only under the other */
	const char *advice;
} drivers[] = {
	{ "/docker-", "/docker", "/docker/*" },
	{ "/docker/", "/system.slice/docker-*.scope", "/system.slice/docker-*.scope" },
	{ "/machine.slice/libpod-", "/libpod_parent", "/libpod_parent/libpod-*" },
	{ "/libpod_parent/", "/machine.slice/libpod-*.scope", "/machine.slice/libpod-*.scope" },
	{ "/kubepods.slice", "/kubepods", "/kubepods" },
	{ "/kubepods/", "/kubepods.slice", "/kubepods.slice" },
};

void notice_misnamed(struct loaded *loaded)
{
	__free string_vec sentences = {};
	struct arena arena = {};

	misnamed_find(CONFIG_DIR, &arena, &sentences);
	vec_for_each(sentence, &sentences)
		vec_push(&loaded->notices, { *sentence, true });
	free(arena.blocks.items);
}

static bool exists(const char *pattern)
{
	__cleanup(globfree) glob_t found = {};

	return !glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found);
}

static void notice_cgroup(struct loaded *loaded, const struct binding *binding)
{
	__free char *own = format(CGROUP_FS "%s", binding->cgroup);
	__free char *top = format(CGROUP_FS "/%.*s", (int)strcspn(binding->cgroup + 1, "/"),
				  binding->cgroup + 1);

	if (access(CGROUP_FS "/cgroup.controllers", F_OK)) {
		vec_push(
			&loaded->notices,
			{ format("%s: a binding on a cgroup needs cgroup v2, mounted at " CGROUP_FS,
				 binding->file),
			  true });
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		__free char *other = format(CGROUP_FS "%s", drivers[i].other);

		if (!strstr(binding->cgroup, drivers[i].sign) || exists(own) || !exists(other))
			continue;
		vec_push(
			&loaded->notices,
			{ format("%s: %s matches nothing, because the engine uses the other cgroup driver; write %s",
				 binding->file, binding->cgroup, drivers[i].advice),
			  true });
		return;
	}
	if (!exists(top))
		vec_push(
			&loaded->notices,
			{ format(
				"%s: %s matches nothing so far, because this host has no cgroup %s",
				binding->file, binding->cgroup, top + strlen(CGROUP_FS)) });
}

void notice_mismatches(struct loaded *loaded, const struct binding *binding)
{
	if (binding->cgroup)
		notice_cgroup(loaded, binding);
	else if (binding->exe && !strpbrk(binding->exe, "*?[{") && access(binding->exe, F_OK))
		vec_push(&loaded->notices, { format("%s: this host has no program %s",
						    binding->file, binding->exe) });
}
