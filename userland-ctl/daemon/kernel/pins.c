// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/pins.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "abi/inode.h"
#include "base/text.h"
#include "daemon/kernel/programs.h"
#include <bpf/bpf.h>

#define NEXT_LINK MAPS_DIR "/next"

static void remove_matches(const char *pattern, const char *spared)
{
	__cleanup(globfree) glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		__free char *within = format("%s/*", found.gl_pathv[i]);

		if ((spared && !strcmp(basename(found.gl_pathv[i]), spared)) ||
		    !unlink(found.gl_pathv[i]))
			continue;
		remove_matches(within, NULL);
		rmdir(found.gl_pathv[i]);
	}
}

void pins_remove_all(void)
{
	remove_matches(PIN_DIR, NULL);
}

/* The name of the set that is in force, or NULL. */
static char *pins_in_force(void)
{
	char name[NAME_MAX + 1] = "";

	return readlink(PROGRAMS_LINK, name, NAME_MAX) > 0 ? copy_string(name) : NULL;
}

static int open_map(const char *layout, const char *map)
{
	__free char *path = format("%s/map_%s", layout, map);

	return bpf_obj_get(path);
}

/* A map that a layout lacks is empty. One that cannot be read is taken not to be. */
static bool has_entries(const char *layout, const char *map)
{
	__close int fd = open_map(layout, map);
	char key[2 * CORDON_PATH_MAX];

	return (fd < 0 ? fd : bpf_map_get_next_key(fd, NULL, key)) != -ENOENT;
}

/* In every layout, a tag begins with its kind. */
static bool has_holds(const char *layout)
{
	__close int fd = open_map(layout, "tags");
	uint64_t key[CORDON_PATH_MAX / 8], tag[CORDON_PATH_MAX / 8];
	int ret = fd < 0 ? fd : bpf_map_get_next_key(fd, NULL, key);

	for (; !ret; ret = bpf_map_get_next_key(fd, key, key)) {
		ret = bpf_map_lookup_elem(fd, key, tag);
		if (ret ? ret != -ENOENT : (*tag & CORDON_TAG_KIND) == CORDON_TAG_HELD)
			return true;
	}
	return ret != -ENOENT || has_entries(layout, "held_names");
}

static bool has_events(const char *layout)
{
	__close int fd = open_map(layout, "events");

	return poll(&(struct pollfd){ fd, POLLIN }, 1, 0) > 0;
}

/* So the maps that are named here have to keep their names. */
static int remove_layout(const char *layout, bool unloads, bool *loses_events, char **error)
{
	if (has_entries(layout, "labels") || has_entries(layout, "cgroup_cells"))
		return fail(
			error, EBUSY,
			"cells of another version are running, and stay confined; end them and start cordond again, or reboot");
	if (!unloads && (has_entries(layout, "standing") || has_holds(layout)))
		return fail(
			error, EBUSY,
			"the bindings or holds of another version are in force, and stay so; reboot to replace them");
	*loses_events |= has_events(layout);
	remove_matches(layout, NULL);
	return 0;
}

int pins_prepare(bool unloads, bool *loses_events, char **error)
{
	__cleanup(globfree) glob_t layouts = {};
	__free char *in_force = NULL;
	struct statfs fs;

	if ((statfs(BPF_FS, &fs) || fs.f_type != BPF_FS_MAGIC) &&
	    mount("bpf", BPF_FS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700"))
		return fail(error, errno, "cannot mount " BPF_FS ": %m");
	glob(PIN_DIR "/layout*", 0, NULL, &layouts);
	for (size_t i = 0; i < layouts.gl_pathc; i++) {
		if (strcmp(layouts.gl_pathv[i], MAPS_DIR) &&
		    remove_layout(layouts.gl_pathv[i], unloads, loses_events, error))
			return -EBUSY;
	}
	/* What a daemon left that died half way. With no set in force, there was never a cell. */
	in_force = pins_in_force();
	remove_matches(in_force ? MAPS_DIR "/set-*" : MAPS_DIR, in_force);
	return 0;
}

int pins_replace(const char *name, bool with_module, char **error)
{
	__free char *directory = format(MAPS_DIR "/%s", name), *in_force = pins_in_force();
	int ret;

	if (in_force && !strcmp(in_force, name))
		return 0;
	mkdir(PIN_DIR, 0700);
	mkdir(MAPS_DIR, 0700);
	unlink(NEXT_LINK);
	if (mkdir(directory, 0700))
		return fail(error, errno, "cannot create %s: %m", directory);

	ret = programs_load(directory, with_module, error);
	if (!ret && (symlink(name, NEXT_LINK) || rename(NEXT_LINK, PROGRAMS_LINK)))
		ret = fail(error, errno, "cannot create " PROGRAMS_LINK ": %m");
	if (ret && !in_force)
		remove_matches(MAPS_DIR, NULL);
	else
		remove_matches(MAPS_DIR "/set-*", ret ? in_force : name);
	return ret;
}
