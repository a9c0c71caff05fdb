// SPDX-License-Identifier: GPL-2.0
#include "daemon/bindings/newcomers.h"

#include "abi/binding.h"
#include "base/clock.h"
#include "base/number_set.h"
#include "daemon/bindings/bindings.h"
#include "daemon/control/waiters.h"
#include "daemon/core/daemon.h"
#include "daemon/supervisor/loader.h"
#include "proto/bindings.h"

#define PATIENCE_MS 20000 /* of a login, while a directory of users does not answer */
#define RETRY_MS    60000 /* for a user who got no cell */

struct search {
	word_vec users;
	word_vec sleepers;
	bool is_wanted;
	uint64_t generation;
};

static struct search running, next;
static struct event *impatience;
static number_set noticed;
static bool looks_again;

/* A refusal lets the call go on, into whichever cell there now is for it. */
static void wake(word_vec *sleepers)
{
	vec_for_each(sleeper, sleepers)
		waiters_wake(*sleeper, CORDON_DECLINED);
	sleepers->count = 0;
}

static void on_impatience(int fd, short what, void *context)
{
	wake(&running.sleepers);
	wake(&next.sleepers);
}

static void start_search(void);

static void on_found(void *context, const struct loaded *loaded, const char *failure)
{
	__free char *error = NULL;

	if (running.generation != stored_bindings.generation) {
		/* A reload has come in between. */
		vec_push_all(&next.users, &running.users);
		vec_push_all(&next.sleepers, &running.sleepers);
		running.sleepers.count = 0;
		next.is_wanted = true;
	} else if (loaded && loaded->bindings.left &&
		   bindings_change_members(loaded->bindings, &error)) {
		log_line("cannot give a group's new member a cell: %s", error);
	}
	wake(&running.sleepers);
	free(running.users.items);
	free(running.sleepers.items);
	running = (struct search){};
	start_search();
}

static bool has_group_binding(void)
{
	resolved_for_each(resolved_binding, binding, wire_from(&stored_bindings.in_force)) {
		if (binding_is_for_group(&binding.match))
			return stored_bindings.is_stored;
	}
	return false;
}

static int start_loader(void)
{
	__free byte_vec set = {};

	bindings_read_in_force(&set);
	return loader_start(
		"members",
		&(struct loader_request){ .bindings = wire_from(&set), .users = running.users },
		on_found, NULL, &ignored_error);
}

/* One at a time, however many logins there are. */
static void start_search(void)
{
	if (running.is_wanted || !next.is_wanted)
		return;
	running = next;
	next = (struct search){};
	running.generation = stored_bindings.generation;
	if (!has_group_binding() || start_loader())
		on_found(NULL, NULL, NULL);
}

static void look_for(uid_t user)
{
	if (next.users.count < MAX_ACCOUNTS)
		vec_push(&next.users, user);
	next.is_wanted = true;
	start_search();
}

void newcomers_await(uid_t user, uint32_t sleeper)
{
	struct timeval patience = after_ms(PATIENCE_MS);

	impatience = impatience ?: must(evtimer_new(events, on_impatience, NULL));
	if (!running.sleepers.count && !next.sleepers.count)
		evtimer_del(impatience);
	if (!evtimer_pending(impatience, NULL))
		evtimer_add(impatience, &patience);
	vec_push(&next.sleepers, sleeper);
	look_for(user);
}

void newcomers_notice(uid_t user)
{
	if (number_set_has(&noticed, user) || noticed.count >= MAX_ACCOUNTS)
		return;
	number_set_add(&noticed, user);
	look_for(user);
}

/* The next checkup looks again, for a home that is made after its account. */
void newcomers_note_accounts(void)
{
	noticed.count = 0;
	next.is_wanted = looks_again = true;
	start_search();
}

void newcomers_checkup(void)
{
	static uint64_t forgotten;

	if (now_ms() - forgotten >= RETRY_MS) {
		noticed.count = 0;
		forgotten = now_ms();
	}
	next.is_wanted |= looks_again;
	looks_again = false;
	start_search();
}
