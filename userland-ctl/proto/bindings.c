// SPDX-License-Identifier: GPL-2.0
#include "proto/bindings.h"

#define FIRST_BINDING_FIELDS                                                                     \
	FIELD_STRING(name), FIELD_STRING(flaw), FIELD_NUMBER(match.match),                       \
		FIELD_NUMBER(match.uid), FIELD_NUMBER(match.gid), FIELD_BLOB(matcher, SIZE_MAX), \
		FIELD_BLOB(cells, SIZE_MAX)
#define FIRST_CELL_FIELDS                                              \
	FIELD_NUMBER(user), FIELD_STRING(name), FIELD_STRING(problem), \
		FIELD_BLOB(rules, SIZE_MAX), FIELD_BLOB(terms, SIZE_MAX)

DEFINE_MESSAGE(resolved_binding, FIRST_BINDING_FIELDS, FIELD_STRING(digest), FIELD_STRING(lockout));
DEFINE_MESSAGE(resolved_cell, FIRST_CELL_FIELDS, FIELD_NUMBER(is_spared));
static DEFINE_FIELDS(first_binding, struct resolved_binding, FIRST_BINDING_FIELDS);
static DEFINE_FIELDS(first_cell, struct resolved_cell, FIRST_CELL_FIELDS);

bool resolved_find(struct wire set, const char *name, struct resolved_binding *found)
{
	resolved_for_each(resolved_binding, binding, set) {
		if (!strcmp(binding.name, name)) {
			*found = binding;
			return true;
		}
	}
	return false;
}

bool resolved_find_cell(const struct resolved_binding *binding, uid_t user,
			struct resolved_cell *found)
{
	resolved_for_each(resolved_cell, cell, binding->cells) {
		if (cell.user == user) {
			*found = cell;
			return true;
		}
	}
	return false;
}

bool resolved_matches_alike(const struct resolved_binding *one,
			    const struct resolved_binding *other)
{
	return one->match.match == other->match.match && one->match.uid == other->match.uid &&
	       one->match.gid == other->match.gid && wire_equals(one->matcher, other->matcher);
}

void resolved_outline(struct wire set, byte_vec *out)
{
	out->count = 0;
	resolved_for_each(resolved_binding, binding, set) {
		__free byte_vec cells = {};

		resolved_for_each(resolved_cell, cell, binding.cells) {
			cell.rules = cell.terms = (struct wire){};
			resolved_cell_encode(&cell, &cells);
		}
		binding.cells = wire_from(&cells);
		resolved_binding_encode(&binding, out);
	}
}

static bool upgrade_cell(struct wire *in, byte_vec *out)
{
	__cleanup(terms_release) struct terms terms = {};
	__free byte_vec encoded = {};
	struct resolved_cell cell = {};

	message_decode(first_cell_fields, in, &cell, NULL);
	if (!*cell.problem) {
		message_decode(stored_terms_fields, &cell.terms, &terms, NULL);
		in->failed |= !wire_finished(&cell.terms);
		terms_encode(&terms, &encoded);
	}
	cell.terms = wire_from(&encoded);
	resolved_cell_encode(&cell, out);
	return !in->failed;
}

bool resolved_set_upgrade(struct wire set, byte_vec *out)
{
	while (set.left && !set.failed) {
		struct resolved_binding binding = {};
		__free byte_vec cells = {};

		message_decode(first_binding_fields, &set, &binding, NULL);
		while (binding.cells.left && !set.failed)
			set.failed = !upgrade_cell(&binding.cells, &cells);
		binding.cells = wire_from(&cells);
		resolved_binding_encode(&binding, out);
	}
	return !set.failed;
}
