// SPDX-License-Identifier: GPL-2.0
/* From the files in bindings.d to a cell for each user that they can match. */
#include <errno.h>
#include <unistd.h>

#include "base/isolate.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/lockout.h"
#include "services/loader/cells.h"
#include "services/loader/loader.h"

struct loading {
	const struct loader_request *request;
	struct loaded *loaded;
	administrator_vec administrators;
	byte_vec *protected;
};

struct checked_file {
	const char *file;
	struct digest digest;
	char *flaw;
};

static int read_binding(const void *file, byte_vec *out, char **error)
{
	__cleanup(binding_release) struct binding binding = {};

	return binding_read(file, &binding, error);
}

static int check_workspace(const void *context, byte_vec *out, char **error)
{
	return access(context, F_OK) ? fail(error, errno, "%m") : 0;
}

/* Returns why its cells cannot be worked out. One that is only slow to answer is no @flaw. */
static char *try_workspace(const struct binding *binding, char **flaw)
{
	__free byte_vec nothing = {};
	char *problem = NULL;
	int ret = binding->workspace ?
			  isolate(check_workspace, binding->workspace, &nothing, &problem) :
			  0;

	if (ret)
		set_error(&problem, "%s: cannot use the workspace %s: %s", binding->file,
			  binding->workspace, problem);
	if (ret && ret != -ETIMEDOUT && !*flaw)
		*flaw = copy_string(problem);
	if (ret == -ETIMEDOUT)
		return problem;
	free(problem);
	return NULL;
}

/* Whether a binding for the same processes was confirmed, and with a cell for @user if it has such.
 */
static bool was_accepted(const struct loading *loading, const struct resolved_binding *binding,
			 uid_t user)
{
	resolved_for_each(resolved_binding, old, loading->request->bindings) {
		struct resolved_cell cell;

		if (resolved_matches_alike(&old, binding) &&
		    (binding->match.match & (CORDON_MATCH_EXE | CORDON_MATCH_CGROUP) ||
		     (resolved_find_cell(&old, user, &cell) && !cell.is_spared)))
			return true;
	}
	return false;
}

static char *find_lockout(const struct loading *loading, const struct binding *binding,
			  const struct resolved_binding *resolved,
			  const struct administrator *administrator)
{
	const struct cordon_binding *match = &resolved->match;
	__free char *place = NULL;

	if ((binding->user && match->uid != administrator->uid) ||
	    (binding->group && !account_is_in_group(administrator->uid, match->gid)) ||
	    was_accepted(loading, resolved, administrator->uid))
		return NULL;
	if (!binding->exe && !binding->cgroup)
		return format("%s would confine %s, who is an administrator", binding->file,
			      administrator->name);
	place = lockout_find(binding, administrator->uid, administrator->shell);
	return place ? format("%s would confine %s, which %s needs to log in and reload",
			      binding->file, place, administrator->name) :
		       NULL;
}

/* Returns the first lockout. Those who are not in a bound group are kept from falling into it. */
static char *guard_administrators(const struct loading *loading, const struct binding *binding,
				  const struct resolved_binding *resolved, account_vec *accounts,
				  byte_vec *cells)
{
	char *first = NULL;

	vec_for_each(administrator, &loading->administrators) {
		__free char *lockout = find_lockout(loading, binding, resolved, administrator);
		struct account *account = vec_find(one, accounts, one->uid == administrator->uid);

		/* Root as a group's primary member is a service, and is to be confined. */
		if (resolved->match.match == CORDON_MATCH_GROUP &&
		    (lockout ? loading->request->is_unattended : !account && administrator->uid)) {
			if (account)
				vec_remove(accounts, account);
			cell_add_spared(administrator, cells);
		} else if (!first) {
			first = take(lockout);
		}
	}
	return first;
}

static void find_likely(const struct loading *loading, const char *name, word_vec *users)
{
	vec_for_each(member, &loading->request->likely) {
		if (!strcmp(member->binding, name))
			vec_push(users, member->user);
	}
	vec_for_each(administrator, &loading->administrators)
		vec_push(users, administrator->uid);
}

static void add_binding(const struct loading *loading, struct checked_file *checked, byte_vec *out)
{
	__cleanup(binding_release) struct binding binding = {};
	const char *file = checked->file;
	__free char *name = must(strndup(basename(file), strlen(basename(file)) - strlen(".json")));
	struct resolved_binding resolved = { name, .digest = checked->digest.hex };
	__free char *problem = NULL, *lockout = NULL;
	__free byte_vec matcher = {}, cells = {};
	__free account_vec accounts = {};
	__free word_vec likely = {};
	char **flaw = &checked->flaw;

	find_likely(loading, name, &likely);
	/* If it hung before, that may have been in the path of its program. */
	if ((*flaw && isolate(read_binding, file, &cells, &problem)) ||
	    binding_read(file, &binding, flaw) ||
	    accounts_find(&binding, &likely, &resolved.match, &accounts, flaw)) {
		resolved.match.match = accounts.count = 0;
	} else {
		resolved.match.match |= (binding.exe ? CORDON_MATCH_EXE : 0) |
					(binding.cgroup ? CORDON_MATCH_CGROUP : 0) |
					(binding.each ? CORDON_EACH_CGROUP : 0);
		rules_encode(&binding.matcher.rules, &matcher);
		resolved.matcher = wire_from(&matcher);
		problem = try_workspace(&binding, flaw);
		lockout = guard_administrators(loading, &binding, &resolved, &accounts, &cells);
		notice_mismatches(loading->loaded, &binding);
	}
	if (lockout && loading->request->is_unattended) {
		set_error(flaw, "%s; " LOCKOUT_ADVICE, lockout);
		resolved.match.match = accounts.count = 0;
	}
	vec_for_each(account, &accounts)
		cell_add(&binding, account, loading->protected, problem, &cells);
	resolved.flaw = *flaw;
	resolved.lockout = lockout;
	resolved.cells = wire_from(&cells);
	resolved_binding_encode(&resolved, out);
}

void load_bindings(struct loaded *loaded, const struct loader_request *request, byte_vec *protected)
{
	struct loading loading = { request, loaded, .protected = protected };
	__free VEC(struct checked_file) checked = {};
	char *directory_flaw = NULL;
	struct arena arena = {};
	byte_vec bindings = {};
	string_vec files = {};

	binding_files(CONFIG_DIR, &arena, &files, &directory_flaw);
	notice_misnamed(loaded);
	if (files.count)
		administrators_find(request->administrator, &loading.administrators);
	/* First the files that all of them lead to, since each cell is to be kept from those. */
	vec_for_each(file, &files) {
		struct checked_file *one = vec_extend(&checked, 1);

		one->file = *file;
		one->digest = binding_file_check(*file, protected, &one->flaw);
	}
	vec_for_each(one, &checked)
		add_binding(&loading, one, &bindings);
	free(loading.administrators.items);
	loaded->bindings_flaw = directory_flaw;
	loaded->bindings = wire_from(&bindings);
}
