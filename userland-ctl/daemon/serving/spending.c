// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/spending.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/string_map.h"
#include "daemon/cell/team.h"
#include "daemon/serving/budget_clock.h"
#include "daemon/serving/endpoints.h"

#define LEDGER_VERSION	1
#define MAX_LEDGER_SIZE 1024

struct balance {
	uint64_t spent;
	uint64_t since; /* by the budgets' clock; 0 before the first call */
};

/* A cell's own balance is in the kernel. These are read from their ledgers when they are needed. */
struct team_balance {
	const char *team;
	struct balance balance;
};

static struct string_map team_balances;

static uint64_t limit_of(struct payer payer, enum limit limit)
{
	if (!payer.is_team)
		return payer.cell->terms.limits[limit];
	return team_of(payer.cell) ? shared_limit(&payer.cell->terms.shared, limit) : UNLIMITED;
}

static struct payer team_of_payer(struct payer payer)
{
	return (struct payer){ payer.cell, true };
}

/* With no budget of its own, a cell counts its part of the team's. */
static bool follows_team(struct payer payer)
{
	return limit_of(payer, LIMIT_SPEND) == UNLIMITED &&
	       limit_of(team_of_payer(payer), LIMIT_SPEND) != UNLIMITED;
}

static bool has_successor(const struct cell *cell)
{
	for (const struct cell *other = NULL;
	     cell->stage != STAGE_DRAFT && !cell_is_standing(cell) && (other = cell_next(other));) {
		if (cell_is_standing(other) && other->user == cell->user &&
		    cell_is_in_team(other, cell->binding))
			return true;
	}
	return false;
}

/* A ledger goes by a uid, which may pass to someone else. So it ends with the member's name. */
static const char *member_of(struct payer payer)
{
	return !payer.is_team && team_of(payer.cell) ? team_member_of(payer.cell) : "";
}

/* NULL for a cell whose budget ends with it. */
static char *ledger_path(struct payer payer)
{
	const struct cell *cell = payer.cell;

	if (payer.is_team)
		return format(LEDGER_DIR "/shared.%s", cell->binding);
	if (cell->binding && !cell->workload.kind)
		return has_successor(cell) ? NULL :
					     format(LEDGER_DIR "/%u.%s", cell->user, cell->binding);
	/* One that has ended leaves the ledger to the next. */
	if (cell->stage <= STAGE_LIVE && endpoints_host(cell->terms.name, cell->launcher))
		return format(LEDGER_DIR "/endpoint.%s", cell->terms.name);
	return NULL;
}

static struct balance read_ledger(struct payer payer)
{
	__free char *path = ledger_path(payer);
	struct balance balance = {};
	__free byte_vec bytes = {};
	const char *member;
	struct wire in;

	if (!path || read_file(path, MAX_LEDGER_SIZE, &bytes) == -ENOENT)
		return balance;
	in = wire_from(&bytes);
	in.failed |= wire_number(&in, UINT64_MAX) != LEDGER_VERSION;
	balance.spent = wire_number(&in, MAX_LIMIT);
	balance.since = wire_number(&in, MAX_LIMIT);
	member = in.left ? wire_string(&in, MAX_LEDGER_SIZE) : member_of(payer);
	if (wire_finished(&in))
		return strcmp(member, member_of(payer)) ? (struct balance){} : balance;
	log_line("%s is damaged, so the budget counts as used up", path);
	return (struct balance){ MIN(limit_of(payer, LIMIT_SPEND), MAX_LIMIT),
				 budget_clock_now_ms() };
}

static void set_balance(struct payer payer, struct balance balance)
{
	struct team_balance *known;

	if (!payer.is_team) {
		cell_in_kernel(payer.cell)->spent = balance.spent;
		cell_in_kernel(payer.cell)->spent_since = balance.since;
		return;
	}
	known = string_map_get(&team_balances, payer.cell->binding, sizeof(*known));
	known->balance = balance;
}

static struct balance balance_of(struct payer payer)
{
	const struct cordon_cell *in_kernel = cell_in_kernel(payer.cell);
	const struct team_balance *known;
	struct balance balance;

	if (!payer.is_team)
		return (struct balance){ in_kernel->spent, in_kernel->spent_since };
	if (limit_of(payer, LIMIT_SPEND) == UNLIMITED)
		return (struct balance){};
	known = string_map_find(&team_balances, payer.cell->binding);
	balance = known ? known->balance : read_ledger(payer);
	set_balance(payer, balance);
	return balance;
}

void spending_start(struct cell *cell)
{
	set_balance((struct payer){ cell }, read_ledger((struct payer){ cell }));
}

/* Calls @act with the path of each ledger of @binding, and what comes before the name in it. */
static int for_each_ledger(const char *binding,
			   int (*act)(const char *path, const char *payer, const char *context),
			   const char *context)
{
	__directory DIR *listing = opendir(LEDGER_DIR);
	int ret = 0;

	for (struct dirent *entry; !ret && listing && (entry = readdir(listing));) {
		__free char *path = format(LEDGER_DIR "/%s", entry->d_name),
			    *name = copy_string(entry->d_name);
		char *rest = name, *payer = strsep(&rest, ".");

		if (rest && *payer && strcmp(payer, "endpoint") && !strcmp(rest, binding))
			ret = act(path, payer, context);
	}
	return ret;
}

static int link_ledger(const char *path, const char *payer, const char *binding)
{
	__free char *other = format(LEDGER_DIR "/%s.%s", payer, binding);

	unlink(other);
	return link(path, other) ? -errno : 0;
}

static int remove_ledger(const char *path, const char *payer, const char *unused)
{
	unlink(path);
	return 0;
}

static int note_ledger(const char *path, const char *payer, const char *unused)
{
	return 1;
}

int spending_copy_ledgers(const char *from, const char *to, char **error)
{
	string_map_release(&team_balances);
	return fail_on(error, for_each_ledger(from, link_ledger, to),
		       "cannot carry over what %s has spent", from);
}

void spending_remove_ledgers(const char *binding)
{
	for_each_ledger(binding, remove_ledger, NULL);
}

bool spending_has_ledgers(const char *binding)
{
	return for_each_ledger(binding, note_ledger, NULL);
}

static int store(struct payer payer, struct balance balance, char **error)
{
	__free char *path = ledger_path(payer);
	__free byte_vec out = {};
	int ret = 0;

	balance.spent = MIN(balance.spent, MAX_LIMIT);
	wire_put_number(&out, LEDGER_VERSION);
	wire_put_number(&out, balance.spent);
	wire_put_number(&out, balance.since);
	if (*member_of(payer))
		wire_put_string(&out, member_of(payer));
	if (path && (limit_of(payer, LIMIT_SPEND) != UNLIMITED || follows_team(payer))) {
		budget_clock_save();
		ret = update_file(path, out.items, out.count, 0600);
	}
	if (ret)
		return fail_on(error, ret, "cannot write %s", path);
	set_balance(payer, balance);
	return 0;
}

/* A period begins with its first call. */
static bool is_between_periods(struct payer payer)
{
	struct balance balance = balance_of(payer);
	uint64_t since = balance.since, now = budget_clock_now_ms();
	__free char *error = NULL;

	if (follows_team(payer))
		return is_between_periods(team_of_payer(payer)) ||
		       since != balance_of(team_of_payer(payer)).since;
	/* A start that a wrong clock has put in the future would hold up every renewal. */
	if (since > now && store(payer, (struct balance){ balance.spent, now }, &error))
		log_line("%s", error);
	return !since || (now >= since && now - since >= limit_of(payer, LIMIT_SPEND_PERIOD));
}

uint64_t spending_so_far(struct payer payer)
{
	return is_between_periods(payer) ? 0 : balance_of(payer).spent;
}

uint64_t spending_left(struct payer payer)
{
	uint64_t budget = limit_of(payer, LIMIT_SPEND);

	return budget == UNLIMITED ? budget : budget - MIN(budget, spending_so_far(payer));
}

int spending_reserve(struct payer payer, uint64_t amount, uint64_t *period, char **error)
{
	bool renews = is_between_periods(payer);
	struct balance balance = balance_of(payer);

	if (renews)
		balance = (struct balance){ 0, follows_team(payer) ?
						       balance_of(team_of_payer(payer)).since :
						       budget_clock_now_ms() };
	*period = balance.since;
	balance.spent += amount;
	return store(payer, balance, error);
}

void spending_settle(struct payer payer, uint64_t period, uint64_t reserved, uint64_t cost)
{
	struct balance balance = balance_of(payer);
	__free char *error = NULL;

	balance.spent += cost - MIN(balance.spent, reserved);
	if (balance.since == period && store(payer, balance, &error))
		log_line("%s", error);
}
