// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/revision.h"

#include <errno.h>

#include "base/secret.h"
#include "daemon/audit/audit.h"
#include "daemon/cell/latch.h"
#include "daemon/cell/record.h"
#include "daemon/cell/team.h"
#include "daemon/cell/tmpdir.h"
#include "daemon/kernel/secrets.h"
#include "daemon/net/proxy.h"
#include "policy/rules/entries.h"

int revision_begin(struct revision *revision, struct cell *cell, const char *binding, uid_t user,
		   char **error)
{
	*revision = (struct revision){ cell };
	if (cell)
		return 0;
	cell = cell_new(0, 0);
	if (!cell)
		return fail(error, ENOSPC, "all %d places for cells are taken", CORDON_MAX_CELLS);
	quota_force(0, RESOURCE_CELLS, 1);
	cell->user = user;
	cell->binding = copy_string(binding);
	cell->tmp = tmpdir_name(NULL, cell->id);
	*revision = (struct revision){ cell, true };
	return 0;
}

/* A cell that has no rules yet takes what its whole team was given. */
static const rule_vec *rules_so_far(const struct revision *revision)
{
	const struct cell *cell = revision->cell;
	static const rule_vec none;

	if (!revision->is_new && ruleset_rules(cell->placement.table->ruleset)->count)
		return ruleset_rules(cell->placement.table->ruleset);
	for (const struct cell *other = NULL; !cell->workload.kind && (other = cell_next(other));) {
		if (other->stage == STAGE_LIVE && cell_is_for_anyone(other) &&
		    !cell_is_open(other) && cell_is_in_team(other, cell->binding))
			return ruleset_rules(other->placement.table->ruleset);
	}
	return &none;
}

/* What was granted or revoked lasts as long as the cell, through a reload and a restart. */
static void add_amendments(const struct revision *revision, const rule_vec *written, byte_vec *out)
{
	const rule_vec *old = rules_so_far(revision);
	__free rule_vec all = {};

	vec_push_all(&all, written);
	vec_for_each(rule, old) {
		if (rule_is_amendment(rule) && (written->count || rule->verb == VERB_DENY))
			vec_push(&all, *rule);
	}
	rules_encode(&all, out);
}

static int read_secret(const struct credential *credential, byte_vec *pairs, char **error)
{
	__free char *value = NULL;
	struct stat status;
	int ret = secret_read(credential->file, &value, &status, error);

	if (ret)
		return ret == -ENOENT && credential->is_optional ? 0 : ret;
	if (status.st_uid || status.st_mode & (S_IRWXG | S_IRWXO))
		return fail(
			error, EPERM,
			"others can get at the credential in %s; run chown root and chmod 600 on it",
			credential->file);
	ret = credential_check(credential, value, error);
	wire_put_string(pairs, credential->name);
	wire_put_string(pairs, value);
	return ret ?: secrets_check_size(pairs->count, error);
}

/* Appends the names and the values of those that are in files of root's. */
static int secrets_read(const credential_vec *credentials, byte_vec *pairs, char **error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < credentials->count; i++)
		ret = *credentials->items[i].file ?
			      read_secret(&credentials->items[i], pairs, error) :
			      0;
	return ret;
}

int revision_place(struct revision *revision, struct wire rules, struct wire encoded_terms,
		   struct wire secrets, char **error)
{
	__cleanup(rules_release) rule_vec written = {};
	__cleanup(terms_release) struct terms terms = {};
	struct ruleset *ruleset = NULL;
	__free byte_vec amended = {};
	int ret;

	revision->terms.count = 0;
	bytes_append(&revision->terms, encoded_terms.next, encoded_terms.left);
	terms_decode(&encoded_terms, &terms);
	if (!rules_decode(rules, &written) || !wire_finished(&encoded_terms))
		return fail(error, EPROTO, "the stored rules of %s are damaged",
			    revision->cell->binding);
	revision->secrets.count = 0;
	bytes_append(&revision->secrets, secrets.next ?: "", secrets.left);
	if (secrets_read(&terms.credentials, &revision->secrets, error))
		return -ENOKEY;
	if (rules_inspect(&written) && proxy_prepare(error))
		return -ENOKEY;
	add_amendments(revision, &written, &amended);
	vec_push(&terms.values, { VARIABLE_TMP, revision->cell->tmp });
	ret = ruleset_get(0, wire_from(&amended), &ruleset, error);
	ret = ret ?: latch_prepare(revision->cell, ruleset, error);
	ret = ret ?: compiler_run(ruleset, &terms.values, &revision->placement, error);
	ruleset_put(ruleset);
	return ret;
}

static void exchange_placements(struct revision *revision)
{
	struct placement replaced = revision->cell->placement;

	revision->cell->placement = revision->placement;
	revision->placement = replaced;
}

int revision_store(struct revision *revision, char **error)
{
	struct cell *cell = revision->cell;
	int ret = tmpdir_create(cell->tmp, cell->user);
	struct cell renamed = *cell;

	if (ret)
		return fail_on(error, ret, "cannot make %s", cell->tmp);
	renamed.binding = (char *)revision->new_name ?: cell->binding;
	return record_write(&renamed, &revision->placement, &revision->terms, error);
}

int revision_seal(struct revision *revision, char **error)
{
	if (!revision->is_new)
		return 0;
	exchange_placements(revision);
	return cell_set_terms(revision->cell, wire_from(&revision->terms), error);
}

void revision_commit(struct revision *revision)
{
	struct cell *cell = revision->cell;
	__free char *error = NULL;
	bool differs, renumbers;

	if (secrets_store(cell->id, wire_from(&revision->secrets), &error))
		log_line("%s: %s", cell->binding, error);
	if (revision->is_new) {
		cell_publish(cell, NULL);
		revision->is_new = false;
		return;
	}
	differs = revision->placement.table->ruleset != cell->placement.table->ruleset ||
		  revision->terms.count != cell->encoded_terms.count ||
		  memcmp(revision->terms.items, cell->encoded_terms.items, revision->terms.count);
	if (revision->new_name) {
		free(cell->binding);
		cell->binding = copy_string(revision->new_name);
	}
	exchange_placements(revision);
	cell_set_terms(cell, wire_from(&revision->terms), &error);
	/* The bits no longer say which entry has fired, so all of them hold. */
	renumbers = !triggers_are_same(ruleset_rules(revision->placement.table->ruleset),
				       ruleset_rules(cell->placement.table->ruleset));
	if (renumbers && cell_fired(cell))
		latch_fire_all(cell);
	cell_update_kernel(cell);
	if (renumbers && cell_fired(cell))
		latch_fire_all(cell);
	cell_set_flags(cell,
		       CORDON_CELL_OPEN | (cell_has_flag(cell, CORDON_CELL_RETIRED) ?
						   CORDON_CELL_RETIRED | CORDON_CELL_ON_TRIAL :
						   0),
		       0);
	if (differs)
		audit_boundary(cell, NULL, "reload");
}

void revision_release(struct revision *revision)
{
	if (!revision->cell)
		return;
	record_discard(revision->cell, &revision->placement);
	placement_release(&revision->placement);
	free(revision->terms.items);
	free(revision->secrets.items);
	if (revision->is_new)
		cell_end(revision->cell);
}

void cell_retire(struct cell *cell, bool is_trial)
{
	cell_set_flags(cell, CORDON_CELL_ON_TRIAL,
		       CORDON_CELL_RETIRED | (is_trial ? CORDON_CELL_ON_TRIAL : 0));
	cell_advance(cell);
}

void cell_open(struct cell *cell)
{
	workload_withdraw(cell);
	cell_in_kernel(cell)->max_processes = UINT32_MAX;
	cell_set_flags(cell,
		       CORDON_CELL_OPEN | CORDON_CELL_VERBOSE | CORDON_CELL_STRICT |
			       CORDON_CELL_NAMES | CORDON_CELL_MODELS | CORDON_CELL_COMMANDS |
			       CORDON_CELL_INSPECTS | CORDON_CELL_FROZEN | CORDON_CELL_RETIRED |
			       CORDON_CELL_ON_TRIAL,
		       CORDON_CELL_OPEN);
	cell_advance(cell);
}
