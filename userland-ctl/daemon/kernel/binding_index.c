// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/binding_index.h"

#include <errno.h>

#include "daemon/kernel/maps.h"
#include "policy/rules/glob.h"

#define SET_SHIFT 4 /* over CORDON_MATCH_KINDS */

static void add_entry(struct binding_index *index, uint32_t kind, uint32_t value)
{
	struct index_entry entry = { { 0, kind, value }, index->bindings.count - 1 };

	vec_for_each(other, &index->entries) {
		if (other->key.kind != kind || other->key.value != value)
			continue;
		if (other->binding == entry.binding)
			return;
		entry.key.place++;
	}
	vec_push(&index->entries, entry);
	index->set |= kind;
}

static uint32_t hash_fixed_part(const struct pattern *pattern)
{
	uint32_t hash = CORDON_HASH_START, components = 0;
	__free byte_vec fixed = {};

	if (!pattern->variable)
		glob_fixed_part(pattern->glob, &fixed);
	vec_for_each(byte, &fixed) {
		if (*byte == '/' && components++ == CORDON_HASHED_COMPONENTS)
			break;
		hash = cordon_hash_byte(hash, *byte);
	}
	return hash;
}

void binding_index_add(struct binding_index *index, const struct cordon_binding *binding,
		       const rule_vec *matcher)
{
	/* The lowest is the cheapest for the kernel to find out. */
	uint32_t kind = binding->match & -binding->match;

	vec_push(&index->bindings, *binding);
	if (kind < CORDON_MATCH_EXE) {
		add_entry(index, kind, kind == CORDON_MATCH_USER ? binding->uid : binding->gid);
		return;
	}
	add_entry(index, kind, CORDON_ANY_PATH);
	vec_for_each(rule, matcher) {
		if ((rule->right == RIGHT_EXEC) != (kind == CORDON_MATCH_EXE))
			continue;
		vec_for_each(pattern, &rule->patterns)
			add_entry(index, kind, hash_fixed_part(pattern));
	}
}

int binding_index_store(struct binding_index *index, char **error)
{
	index->set |= (uint32_t)++kernel.state->last_serial << SET_SHIFT;
	vec_for_each(entry, &index->entries) {
		entry->key.set = index->set;
		if (bpf_map_update_elem(maps.binding_index, &entry->key,
					&index->bindings.items[entry->binding], BPF_ANY))
			return fail(error, errno, "the kernel has no room for the bindings: %m");
	}
	return 0;
}

void binding_index_activate(const struct binding_index *index)
{
	__atomic_store_n(&kernel.state->binding_set, index->set, __ATOMIC_SEQ_CST);
}

static bool has_binding(const binding_vec *bindings, uint32_t id)
{
	return vec_find(binding, bindings, binding->id == id);
}

void bindings_in_force(binding_vec *bindings)
{
	__free VEC(struct cordon_binding_key) keys = {};
	struct cordon_binding binding;

	map_list_keys(maps.binding_index, &keys);
	vec_for_each(key, &keys) {
		if (key->set == kernel.state->binding_set &&
		    map_find(maps.binding_index, key, &binding) &&
		    !has_binding(bindings, binding.id))
			vec_push(bindings, binding);
	}
}

static void drop_other_sets(void)
{
	__free VEC(struct cordon_binding_key) keys = {};

	map_list_keys(maps.binding_index, &keys);
	vec_for_each(key, &keys) {
		if (key->set != kernel.state->binding_set)
			bpf_map_delete_elem(maps.binding_index, key);
	}
}

static void drop_stale_cells(void)
{
	__free VEC(struct cordon_bound_key) keys = {};
	__free binding_vec in_force = {};

	bindings_in_force(&in_force);
	map_list_keys(maps.standing, &keys);
	vec_for_each(key, &keys) {
		if (!has_binding(&in_force, key->binding))
			bpf_map_delete_elem(maps.standing, key);
	}
}

void binding_index_release(struct binding_index *index)
{
	drop_other_sets();
	drop_stale_cells();
	free(index->bindings.items);
	free(index->entries.items);
}

bool binding_index_add_cell(struct binding_index *index, uid_t user, uint32_t slot)
{
	const struct cordon_binding *binding = &index->bindings.items[index->bindings.count - 1];

	/* A member is found also where it lacks the group. */
	if (binding_is_for_group(binding) && user && user != CORDON_ANY_UID &&
	    slot != CORDON_SPARED)
		add_entry(index, CORDON_MATCH_USER, user);
	return !bpf_map_update_elem(maps.standing, &(struct cordon_bound_key){ binding->id, user },
				    &slot, BPF_ANY);
}
