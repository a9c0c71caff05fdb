// SPDX-License-Identifier: GPL-2.0
/* Which set of bindings is to be in force. bound_cells.c makes it so. */
#include "daemon/bindings/bindings.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/bindings/bound_cells.h"
#include "daemon/core/daemon.h"

#define MAX_STORED_SIZE	 (1UL << 30)
#define MAX_COMMAND_LINE (1 << 16)
#define SWITCHED_OFF	 "cordon.bindings=off"
#define UNCONFIRMED	 "the last reload was not confirmed"
#define WENT_BACK	 "the bindings of the last good reload are in force"

static char *problem;
/* The set that the daemon is to start with or go back to, while there is no room to store what it
 * needs. */
static struct {
	byte_vec set;
	bool is_sound;
	bool denies_all;
	char *problem;
} unstored;

struct stored_bindings stored_bindings;

const char *bindings_problem(void)
{
	return unstored.problem ?: problem ?: "";
}

static void note_problem(char **place, const char *message, const char *consequence)
{
	__free char *earlier = take(*place);

	*place = format("%s; %s", message, consequence);
	if (!earlier || strcmp(earlier, *place))
		log_line("%s", *place);
}

const char *bindings_first_flaw(const struct loaded *loaded)
{
	struct resolved_binding binding = { .flaw = loaded->bindings_flaw };

	for (struct wire in = loaded->bindings; !*binding.flaw && in.left;)
		resolved_binding_decode(&in, &binding);
	return *binding.flaw ? binding.flaw : NULL;
}

static void forget_unstored(void)
{
	free(unstored.set.items);
	free(unstored.problem);
	unstored = (typeof(unstored)){};
}

static int store(const struct rollout *rollout, char **error)
{
	const char *path = rollout->is_on_trial ? TRIAL_FILE : BINDINGS_FILE;
	__free byte_vec content = {};
	int ret;

	if (rollout->set.left || rollout->is_on_trial) {
		wire_put_number(&content, RESOLVED_VERSION);
		bytes_append(&content, rollout->set.next, rollout->set.left);
	}
	ret = update_file(path, content.items, content.count, 0600);
	if (ret)
		return fail_on(error, ret, "cannot write %s", path);
	if (!rollout->is_on_trial)
		resolved_outline(rollout->set, &stored_bindings.confirmed);
	return 0;
}

static int roll_out(struct rollout *rollout, char **error)
{
	int ret;

	rollout->former = wire_from(&stored_bindings.in_force);
	ret = bound_cells_apply(rollout, error);
	if (rollout->is_in_force) {
		resolved_outline(rollout->set, &stored_bindings.in_force);
		stored_bindings.generation++;
		stored_bindings.is_stored = rollout->store;
		stored_bindings.is_on_trial = rollout->is_on_trial;
	}
	return ret;
}

int bindings_reload(const struct loaded *loaded, bool is_trial, const struct ucred *by,
		    bool *is_in_force, char **error)
{
	struct rollout rollout = { is_trial ? ROLLOUT_ON_TRIAL : ROLLOUT_FOR_GOOD, loaded->bindings,
				   .is_on_trial = is_trial, .by = by, .store = store };
	const char *flaw = bindings_first_flaw(loaded);
	int ret = flaw ? fail(error, EINVAL, "%s", flaw) : roll_out(&rollout, error);

	*is_in_force = rollout.is_in_force;
	if (rollout.is_in_force) {
		if (!is_trial)
			unlink(TRIAL_FILE);
		unlink(REVERTED_FILE);
		forget_unstored();
		free(problem);
		problem = take(rollout.problem);
	}
	free(rollout.problem);
	return ret;
}

int bindings_change_members(struct wire set, char **error)
{
	struct rollout rollout = { ROLLOUT_MEMBERS, set, .is_on_trial = stored_bindings.is_on_trial,
				   .store = store };
	int ret = roll_out(&rollout, error);

	if (rollout.is_in_force && !problem)
		problem = take(rollout.problem);
	free(rollout.problem);
	return ret;
}

/* SIZE_MAX if it is damaged. */
static size_t count_bindings(struct wire set)
{
	struct resolved_binding binding;
	size_t count = 0;

	for (; set.left && !set.failed; count++)
		resolved_binding_decode(&set, &binding);
	return set.failed ? SIZE_MAX : count;
}

/* Appends it, and returns whether there is one. */
static bool read_set(const char *path, byte_vec *set)
{
	__free byte_vec content = {}, upgraded = {};
	int ret = read_file(path, MAX_STORED_SIZE, &content);
	struct wire in = wire_from(&content);
	uint64_t version;

	if (ret == -ENOENT || (!ret && !in.left))
		return false;
	version = wire_number(&in, UINT64_MAX);
	if (version == 1 && resolved_set_upgrade(in, &upgraded)) {
		in = wire_from(&upgraded);
		version = RESOLVED_VERSION;
	}
	if (ret || version != RESOLVED_VERSION || count_bindings(in) > CORDON_MAX_BINDINGS) {
		log_line("%s is damaged", path);
		return false;
	}
	bytes_append(set, in.next, in.left);
	return true;
}

void bindings_read_in_force(byte_vec *set)
{
	read_set(stored_bindings.is_on_trial ? TRIAL_FILE : BINDINGS_FILE, set);
}

int bindings_confirm(char **error)
{
	__free byte_vec set = {};
	int ret = read_set(TRIAL_FILE, &set) ?
			  store(&(struct rollout){ .set = wire_from(&set) }, error) :
			  fail(error, EIO, "cannot read " TRIAL_FILE);

	if (ret)
		return ret;
	unlink(TRIAL_FILE);
	stored_bindings.is_on_trial = false;
	stored_bindings.generation++;
	bound_cells_confirm();
	return 0;
}

/* The last set that was sound, and then as many of the new bindings as can be had. */
static void make_do(struct wire fresh, const char *flaw, byte_vec *set)
{
	bool has_stored = read_set(BINDINGS_FILE, set);
	__free char *consequence =
		copy_string(has_stored ? WENT_BACK : "there has been no good reload to go back to");
	size_t count = count_bindings(wire_from(set));
	const char *left_out = NULL;

	resolved_for_each(resolved_binding, binding, fresh) {
		if (resolved_find(wire_from(set), binding.name, &(struct resolved_binding){}))
			continue;
		/* In force, it is compared like any other. */
		binding.flaw = "";
		if (binding.match.match && count++ < CORDON_MAX_BINDINGS)
			resolved_binding_encode(&binding, set);
		else
			left_out = left_out ?: binding.name;
	}
	if (left_out)
		set_error(&consequence, "%s, and the new binding \"%s\" confines nobody",
			  consequence, left_out);
	note_problem(&problem, flaw, consequence);
}

static bool deny_all(struct wire set)
{
	struct rollout rollout = { ROLLOUT_DENYING, set };
	__free char *error = NULL;

	if (roll_out(&rollout, &error))
		log_line("%s", error);
	free(rollout.problem);
	return rollout.is_in_force;
}

void bindings_retry(void)
{
	struct rollout rollout = { ROLLOUT_FOR_GOOD, wire_from(&unstored.set),
				   .store = unstored.is_sound ? store : NULL };
	__free char *error = NULL;
	int ret;

	if (!unstored.set.items)
		return;
	ret = roll_out(&rollout, &error);
	if (rollout.is_in_force) {
		if (ret)
			note_problem(&problem, error, "the bindings are in force for all others");
		problem = problem ?: take(rollout.problem);
		forget_unstored();
	} else {
		unstored.denies_all |= !bound_cells_any() && deny_all(rollout.set);
		note_problem(
			&unstored.problem, error,
			unstored.denies_all ?
				"what the bindings match is denied everything until that mends" :
				"the bindings stay as they were until that mends");
	}
	free(rollout.problem);
}

static void go_back(void)
{
	forget_unstored();
	bytes_append(&unstored.set, "", 0);
	unstored.is_sound = true;
	read_set(BINDINGS_FILE, &unstored.set);
	note_problem(&problem, UNCONFIRMED, WENT_BACK);
	bindings_retry();
}

void bindings_revert(void)
{
	go_back();
	rename(TRIAL_FILE, REVERTED_FILE);
}

void bindings_recall(void)
{
	__free byte_vec confirmed = {}, tried = {};

	read_set(BINDINGS_FILE, &confirmed);
	resolved_outline(wire_from(&confirmed), &stored_bindings.confirmed);
	stored_bindings.is_on_trial = read_set(TRIAL_FILE, &tried);
	resolved_outline(wire_from(stored_bindings.is_on_trial ? &tried : &confirmed),
			 &stored_bindings.in_force);
}

static bool has_alike(struct wire set, const struct resolved_binding *binding)
{
	struct resolved_binding other;

	return resolved_find(set, binding->name, &other) && !strcmp(other.digest, binding->digest);
}

/* Whether @fresh has a change that a trial had too. Only a reload may put that in force again. */
static bool repeats_trial(struct wire fresh)
{
	struct wire confirmed = wire_from(&stored_bindings.confirmed);
	struct resolved_binding other;
	__free byte_vec tried = {};

	if (!read_set(stored_bindings.is_on_trial ? TRIAL_FILE : REVERTED_FILE, &tried))
		return false;
	resolved_for_each(resolved_binding, binding, fresh) {
		if (has_alike(wire_from(&tried), &binding) && !has_alike(confirmed, &binding))
			return true;
	}
	resolved_for_each(resolved_binding, binding, confirmed) {
		if (!resolved_find(wire_from(&tried), binding.name, &other) &&
		    !resolved_find(fresh, binding.name, &other))
			return true;
	}
	return false;
}

static bool is_switched_off(void)
{
	__free byte_vec line = {};

	read_file("/proc/cmdline", MAX_COMMAND_LINE, &line);
	for (char *rest = line.items, *word; (word = strsep(&rest, " \n"));) {
		if (!strcmp(word, SWITCHED_OFF))
			return true;
	}
	return false;
}

void bindings_start(const struct loaded *loaded, const char *error)
{
	const char *flaw = loaded ? bindings_first_flaw(loaded) : error;
	struct wire fresh = loaded ? loaded->bindings : (struct wire){};
	bool was_on_trial = stored_bindings.is_on_trial;

	if (!bound_cells_any() && is_switched_off()) {
		stored_bindings.in_force.count = 0;
		note_problem(&problem, "the kernel was started with " SWITCHED_OFF,
			     "no binding is in force until a reload");
	} else if (repeats_trial(fresh)) {
		go_back();
	} else if (flaw && bound_cells_any() && !was_on_trial) {
		note_problem(&problem, flaw, "the bindings stay as they were");
	} else {
		bytes_append(&unstored.set, flaw ? "" : fresh.next ?: "", flaw ? 0 : fresh.left);
		unstored.is_sound = !flaw;
		if (flaw)
			make_do(fresh, flaw, &unstored.set);
		bindings_retry();
	}
	if (was_on_trial)
		rename(TRIAL_FILE, REVERTED_FILE);
	stored_bindings.is_on_trial = false;
}
