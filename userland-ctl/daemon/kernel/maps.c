// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/maps.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/text.h"
#include "daemon/kernel/pins.h"
#include <sys/mman.h>

struct maps maps;

/* Nothing in these has to outlast a call, so each build has its own. */
static const char *const private_maps[] = {
	"scratch_areas", "event_buffers", "memos",	    "path_changes", "reported", "commands",
	"last_edits",	 "own_links",	  "socket_holders", "host",	    NULL
};

/* A map that the programs use as a variable is named after its section. */
static const char *name_of(const struct bpf_map *map)
{
	const char *name = bpf_map__name(map);

	return text_after(name, ".data.") ?: strstr(name, ".bss") ? "state" : name;
}

static bool is_constant(const struct bpf_map *map)
{
	return bpf_map__map_flags(map) & BPF_F_RDONLY_PROG;
}

static bool fits(int pinned, const struct bpf_map *map)
{
	struct bpf_map_info info = {};

	return !bpf_obj_get_info_by_fd(pinned, &info, &(__u32){ sizeof(info) }) &&
	       info.type == bpf_map__type(map) && info.key_size == bpf_map__key_size(map) &&
	       info.value_size == bpf_map__value_size(map);
}

static int share(struct bpf_map *map, char **error)
{
	__free char *path = format(MAPS_DIR "/map_%s", name_of(map));
	__close int pinned = bpf_obj_get(path);

	if (pinned < 0 && (errno != ENOENT || bpf_map__set_pin_path(map, path)))
		return fail(error, errno, "cannot open %s: %m", path);
	if (pinned >= 0 && (!fits(pinned, map) || bpf_map__reuse_fd(map, pinned)))
		return fail(
			error, EEXIST,
			"%s is of another version, whose cells stay confined; install that again, or reboot",
			path);
	return 0;
}

int maps_share(struct bpf_object *object, char **error)
{
	struct bpf_map *map;
	int ret = 0;

	bpf_object__for_each_map(map, object) {
		if (!ret && !is_constant(map) && !text_is_one_of(name_of(map), private_maps))
			ret = share(map, error);
	}
	return ret;
}

int maps_reuse(struct bpf_object *object, struct bpf_object *loaded, char **error)
{
	struct bpf_map *map, *twin;

	bpf_object__for_each_map(map, object) {
		bpf_object__for_each_map(twin, loaded) {
			if (!is_constant(map) && !strcmp(name_of(map), name_of(twin)) &&
			    bpf_map__reuse_fd(map, bpf_map__fd(twin)))
				return fail(error, errno, "cannot share the map %s: %m",
					    name_of(map));
		}
	}
	return 0;
}

static int open_map(const char *name, int *fd, char **error)
{
	__free char *path = format(MAPS_DIR "/map_%s", name);

	*fd = bpf_obj_get(path);
	return *fd < 0 ? fail(error, errno, "cannot open %s: %m", path) : 0;
}

void *map_value(const char *name, size_t size, char **error)
{
	__close int fd = -1;
	void *value;

	if (open_map(name, &fd, error))
		return NULL;
	value = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	/* A worker must not inherit it. */
	if (value != MAP_FAILED && !madvise(value, size, MADV_DONTFORK))
		return value;
	set_error(error, "cannot map the kernel's %s: %m", name);
	return NULL;
}

int maps_open(char **error)
{
	int ret = 0;

#define OPEN_MAP(name) ret = ret ?: open_map(#name, &maps.name, error);
	FOR_EACH_MAP(OPEN_MAP)
	return ret;
}
