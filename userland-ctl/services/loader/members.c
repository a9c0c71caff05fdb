// SPDX-License-Identifier: GPL-2.0
/* Following the members of bound groups between two reloads. */
#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "abi/binding.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "services/loader/cells.h"
#include "services/loader/loader.h"

struct roll_call {
	word_vec waiting; /* for a cell, to log in */
	administrator_vec administrators;
	byte_vec protected;
};

/* Its uid may have been another's before, and its home may have been made since. */
static bool suits(const struct resolved_cell *cell, const struct account *account)
{
	__cleanup(terms_release) struct terms terms = {};
	struct wire encoded = cell->terms;

	terms_decode(&encoded, &terms);
	return !strcmp(strrchr(cell->name, ':') + 1, account->name) &&
	       (*cell->problem || !account->home ||
		variable_path(&terms.values, VARIABLE_WORKSPACE));
}

/* Its home may be about to be made, and decides its workspace. */
static bool is_premature(const struct account *account, const word_vec *waiting)
{
	if (vec_has(waiting, account->uid))
		return false;
	return !account->home || access(account->home, F_OK);
}

/* Nobody is there to confirm that an administrator is to be confined. */
static void add_newcomer(const struct roll_call *call, const struct binding *binding,
			 const struct account *account, byte_vec *out)
{
	const struct administrator *administrator =
		vec_find(one, &call->administrators, one->uid == account->uid);

	if (administrator && (binding->exe || binding->cgroup))
		return;
	if (administrator)
		cell_add_spared(administrator, out);
	else if (!is_premature(account, &call->waiting))
		cell_add(binding, account, &call->protected, NULL, out);
}

/* @account is NULL unless the cell's user is still a member. */
static void review_cell(const struct roll_call *call, const struct binding *binding,
			const struct resolved_cell *cell, const struct account *account,
			byte_vec *out)
{
	if (cell->is_spared && account)
		add_newcomer(call, binding, account, out);
	else if (!cell->is_spared && account && !suits(cell, account) &&
		 !is_premature(account, &call->waiting))
		cell_add(binding, account, &call->protected, NULL, out);
	/* One that is not found at all may only be out of reach. */
	else if (!cell->is_spared && (account || !getpwuid(cell->user)))
		resolved_cell_encode(cell, out);
}

/* Puts out all its cells, with one for each member. Fails if they must stay as they are. */
static bool call_roll(const struct roll_call *call, const struct resolved_binding *resolved,
		      byte_vec *out)
{
	__free char *file = format(CONFIG_DIR "/bindings.d/%s.json", resolved->name), *flaw = NULL;
	__cleanup(binding_release) struct binding binding = {};
	struct cordon_binding match = {};
	__free account_vec accounts = {};
	__free word_vec likely = {};

	vec_push_all(&likely, &call->waiting);
	resolved_for_each(resolved_cell, cell, resolved->cells)
		vec_push(&likely, cell.user);
	/* What has been edited since must wait for a reload. */
	if (strcmp(binding_file_check(file, NULL, &flaw).hex, resolved->digest) || flaw ||
	    binding_read(file, &binding, &flaw) ||
	    accounts_find(&binding, &likely, &match, &accounts, &flaw) ||
	    match.gid != resolved->match.gid) {
		__free char *why = text_printable(flaw ?: "its files have changed");

		fprintf(stderr, "cordond: new members of %s get no cell until a reload: %s\n",
			resolved->name, why);
		return false;
	}
	vec_for_each(one, &call->administrators) {
		if (one->uid && resolved->match.match == CORDON_MATCH_GROUP &&
		    !vec_find(account, &accounts, account->uid == one->uid))
			cell_add_spared(one, out);
	}
	resolved_for_each(resolved_cell, cell, resolved->cells) {
		struct account *account = vec_find(one, &accounts, one->uid == cell.user);

		review_cell(call, &binding, &cell, account, out);
		if (account)
			vec_remove(&accounts, account);
	}
	vec_for_each(account, &accounts)
		add_newcomer(call, &binding, account, out);
	return true;
}

/* Returns whether there are some that the last look has missed. */
static bool find_more_administrators(struct roll_call *call)
{
	__free administrator_vec found = {};
	size_t known = call->administrators.count;

	administrators_find(0, &found);
	vec_for_each(one, &found) {
		if (!vec_find(other, &call->administrators, other->uid == one->uid))
			vec_push(&call->administrators, *one);
	}
	return call->administrators.count > known;
}

int load_members(struct loaded *loaded, const struct loader_request *request, char **error)
{
	static struct roll_call call;
	byte_vec set = {};
	int ret = read_file(PROTECTED_FILE, SIZE_MAX, &call.protected);

	/* Without the list, a new cell could reach the files on it. An empty one has no file. */
	if (ret && ret != -ENOENT)
		return fail_on(error, ret, "cannot read " PROTECTED_FILE);
	call.waiting = request->users;
	administrators_find(0, &call.administrators);
	/* /etc/group may have been half written then, and an administrator's cell would be for
	 * good. */
	do {
		set.count = 0;
		resolved_for_each(resolved_binding, binding, request->bindings) {
			__free byte_vec members = {};

			if (binding_is_for_group(&binding.match) &&
			    call_roll(&call, &binding, &members))
				binding.cells = wire_from(&members);
			resolved_binding_encode(&binding, &set);
		}
	} while (find_more_administrators(&call));
	loaded->bindings = wire_from(&set);
	if (wire_equals(loaded->bindings, request->bindings))
		loaded->bindings.left = 0;
	return 0;
}
