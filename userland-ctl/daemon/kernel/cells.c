// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/cells.h"

#include <errno.h>

#include "daemon/core/daemon.h"
#include "daemon/kernel/maps.h"

/* How long a yes waits to be used. */
#define YES_KEEPS_NS (600 * NS_PER_SECOND)

bool transition_store(uint64_t cell, const struct cordon_transition *transition)
{
	return !bpf_map_update_elem(maps.transitions, &cell, transition, BPF_NOEXIST);
}

bool transition_find(uint64_t cell, struct cordon_transition *transition)
{
	return map_find(maps.transitions, &cell, transition);
}

void transition_delete(uint64_t cell)
{
	bpf_map_delete_elem(maps.transitions, &cell);
}

bool program_targets_store(uint64_t cell, uint32_t entries, struct cordon_program target)
{
	struct cordon_programs all = {};

	map_find(maps.programs, &cell, &all);
	for (; entries; entries &= entries - 1)
		all.entries[__builtin_ctz(entries)] = target;
	return !bpf_map_update_elem(maps.programs, &cell, &all, BPF_ANY);
}

void program_targets_delete(uint64_t cell)
{
	bpf_map_delete_elem(maps.programs, &cell);
}

bool answer_store(uint64_t cell, uint64_t thread, const char *object, uint32_t rights)
{
	struct cordon_answer answer = { now_ns() + YES_KEEPS_NS, .rights = rights }, unused;
	struct cordon_answer_key key = { cell, thread };

	memcpy(key.object, object, strnlen(object, sizeof(key.object)));
	if (map_find(maps.answers, &key, &unused) && !unused.thread && now_ns() < unused.expires)
		answer.rights |= unused.rights;
	return !bpf_map_update_elem(maps.answers, &key, &answer, BPF_ANY);
}

void answers_expire(uint64_t time, bool (*cell_exists)(uint64_t id))
{
	__free VEC(struct cordon_answer_key) keys = {};
	struct cordon_answer answer;

	map_list_keys(maps.answers, &keys);
	vec_for_each(key, &keys) {
		if (map_find(maps.answers, key, &answer) &&
		    (answer.expires < time || !cell_exists(key->cell)))
			bpf_map_delete_elem(maps.answers, key);
	}
}

bool socket_find_label(int fd, struct cordon_label *label)
{
	return map_find(maps.socket_marks, &fd, label) || errno == ENOENT;
}
