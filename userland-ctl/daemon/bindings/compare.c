// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/compare.h"

#include "base/text.h"

typedef VEC(struct resolved_binding) resolved_vec;

void comparison_add(struct comparison *comparison, enum finding_kind kind, const char *binding,
		    const char *template, ...)
{
	vec_push(&comparison->findings,
		 { kind, arena_keep(&comparison->arena, copy_string(binding)) });
	comparison->findings.items[comparison->findings.count - 1].text =
		arena_keep(&comparison->arena, format_arguments(template));
}

static void compare_one(const struct resolved_binding *old, const struct resolved_binding *new,
			struct comparison *comparison)
{
	const char *name = new->name;

	/* One that an earlier release stored has no digest. */
	if (*old->digest && strcmp(old->digest, new->digest))
		comparison_add(comparison, FINDING_CHANGED, name,
			       "its file or its profile has been edited");
	else if (old->match.uid != new->match.uid)
		comparison_add(comparison, FINDING_CHANGED, name,
			       "its user has the uid %u, and had %u", new->match.uid,
			       old->match.uid);
	else if (old->match.gid != new->match.gid)
		comparison_add(comparison, FINDING_CHANGED, name,
			       "its group has the gid %u, and had %u", new->match.gid,
			       old->match.gid);
	else if (old->match.match != new->match.match)
		comparison_add(comparison, FINDING_CHANGED, name,
			       "its user has joined or left its group");
	else if (!wire_equals(old->matcher, new->matcher))
		comparison_add(comparison, FINDING_CHANGED, name,
			       "a link now leads its \"exe\" to another program");
}

static int by_name(const void *one, const void *other)
{
	return strcmp(((const struct resolved_binding *)one)->name,
		      ((const struct resolved_binding *)other)->name);
}

static void list(struct wire set, resolved_vec *bindings)
{
	resolved_for_each(resolved_binding, binding, set)
		vec_push(bindings, binding);
	vec_sort(bindings, by_name);
}

/* Among several for the same processes, the one with the same files. */
static struct resolved_binding *find_namesake(const resolved_vec *gone,
					      const struct resolved_binding *new)
{
	return vec_find(old, gone, resolved_matches_alike(old, new) && !strcmp(old->digest, new->digest)) ?:
		       vec_find(old, gone, resolved_matches_alike(old, new));
}

void bindings_compare(struct wire before, struct wire after, struct comparison *comparison)
{
	__free resolved_vec old_ones = {}, new_ones = {}, gone = {};

	list(before, &old_ones);
	list(after, &new_ones);
	vec_for_each(old, &old_ones) {
		if (!vec_search(&new_ones, old, by_name))
			vec_push(&gone, *old);
	}
	vec_for_each(new, &new_ones) {
		struct resolved_binding *old = vec_search(&old_ones, new, by_name);

		if (*new->flaw)
			continue;
		if (old) {
			compare_one(old, new, comparison);
		} else if ((old = find_namesake(&gone, new))) {
			comparison_add(comparison, FINDING_RENAMED, new->name, "it was called %s",
				       old->name);
			vec_push(&comparison->renamings, { old->name, new->name });
			compare_one(old, new, comparison);
			vec_remove(&gone, old);
		} else {
			comparison_add(comparison, FINDING_ADDED, new->name, "its file is new");
		}
	}
	vec_for_each(old, &gone)
		comparison_add(comparison, FINDING_REMOVED, old->name, "its file is gone");
}

const char *comparison_former_name(const struct comparison *comparison, const char *name)
{
	const struct renaming *found =
		vec_find(renaming, &comparison->renamings, !strcmp(renaming->to, name));

	return found ? found->from : name;
}

void comparison_release(struct comparison *comparison)
{
	free(comparison->findings.items);
	free(comparison->renamings.items);
	arena_release(&comparison->arena);
}
