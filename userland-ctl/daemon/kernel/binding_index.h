/* SPDX-License-Identifier: GPL-2.0 */
/* The set of bindings as the kernel looks them up. A new one is built beside the one in force. */
#ifndef CORDON_DAEMON_BINDING_INDEX_H
#define CORDON_DAEMON_BINDING_INDEX_H

#include "daemon/kernel/kernel.h"
#include "policy/rules/rules.h"

typedef VEC(struct cordon_binding) binding_vec;

struct binding_index {
	binding_vec bindings;
	VEC(struct index_entry {
		struct cordon_binding_key key;
		size_t binding;
	})
	entries;
	uint32_t set;
};

/* @matcher has the patterns of its paths. */
void binding_index_add(struct binding_index *index, const struct cordon_binding *binding,
		       const rule_vec *matcher);
/* Leads what the last binding matches of @user to the cell in @slot. On failure, sets errno. */
bool binding_index_add_cell(struct binding_index *index, uid_t user, uint32_t slot);
/* Gives it to the kernel, which does not use it yet. */
int binding_index_store(struct binding_index *index, char **error);
void binding_index_activate(const struct binding_index *index);
/* Also drops from the kernel whatever leads to a binding that is not in force. */
void binding_index_release(struct binding_index *index);

void bindings_in_force(binding_vec *bindings);

#endif
