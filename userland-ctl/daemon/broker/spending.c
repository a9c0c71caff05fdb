// SPDX-License-Identifier: GPL-2.0
#include "daemon/broker/spending.h"

#include <errno.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/broker/endpoints.h"
#include "daemon/broker/steady.h"

#define LEDGER_VERSION	1
#define MAX_LEDGER_SIZE 64

/* NULL for a cell whose budget ends with it. */
static char *ledger_path(const struct cell *cell)
{
	if (cell->binding && !cell->workload.kind)
		return format(LEDGER_DIR "/%u.%s", cell->user, cell->binding);
	/* One that has ended leaves the ledger to the next. */
	if (cell->stage <= STAGE_LIVE && endpoints_host(cell->terms.name, cell->launcher))
		return format(LEDGER_DIR "/endpoint.%s", cell->terms.name);
	return NULL;
}

void spending_start(struct cell *cell)
{
	struct cordon_cell *shared = cell_in_kernel(cell);
	__free char *path = ledger_path(cell);
	__free byte_vec bytes = {};
	struct wire in;

	shared->spent = shared->spent_since = 0;
	if (!path || read_file(path, MAX_LEDGER_SIZE, &bytes) == -ENOENT)
		return;
	in = wire_from(&bytes);
	in.failed |= wire_number(&in, UINT64_MAX) != LEDGER_VERSION;
	shared->spent = wire_number(&in, MAX_LIMIT);
	shared->spent_since = wire_number(&in, MAX_LIMIT);
	if (wire_finished(&in))
		return;
	log_line("%s is damaged, so the budget counts as used up", path);
	shared->spent = MIN(cell->terms.limits[LIMIT_SPEND], MAX_LIMIT);
	shared->spent_since = steady_now_ms();
}

static int store(const struct cell *cell, uint64_t spent, uint64_t since, char **error)
{
	__free char *path = ledger_path(cell);
	__free byte_vec out = {};
	int ret = 0;

	spent = MIN(spent, MAX_LIMIT);
	wire_put_number(&out, LEDGER_VERSION);
	wire_put_number(&out, spent);
	wire_put_number(&out, since);
	if (path && cell->terms.limits[LIMIT_SPEND] != UNLIMITED) {
		steady_save();
		ret = replace_file(path, out.items, out.count);
	}
	if (ret)
		return fail(error, -ret, "cannot write %s: %s", path, strerror(-ret));
	cell_in_kernel(cell)->spent = spent;
	cell_in_kernel(cell)->spent_since = since;
	return 0;
}

/* A period begins with its first call. */
static bool is_between_periods(const struct cell *cell)
{
	uint64_t since = cell_in_kernel(cell)->spent_since, now = steady_now_ms();
	__free char *error = NULL;

	/* A start that a wrong clock has put in the future would hold up every renewal. */
	if (since > now && store(cell, cell_in_kernel(cell)->spent, now, &error))
		log_line("%s", error);
	return !since || (now >= since && now - since >= cell->terms.limits[LIMIT_SPEND_PERIOD]);
}

uint64_t spending_so_far(const struct cell *cell)
{
	return is_between_periods(cell) ? 0 : cell_in_kernel(cell)->spent;
}

uint64_t spending_left(const struct cell *cell)
{
	uint64_t budget = cell->terms.limits[LIMIT_SPEND], spent = spending_so_far(cell);

	return budget == UNLIMITED ? budget : budget - MIN(budget, spent);
}

int spending_reserve(struct cell *cell, uint64_t amount, uint64_t *period, char **error)
{
	bool renews = is_between_periods(cell);

	*period = renews ? steady_now_ms() : cell_in_kernel(cell)->spent_since;
	return store(cell, (renews ? 0 : cell_in_kernel(cell)->spent) + amount, *period, error);
}

void spending_settle(struct cell *cell, uint64_t period, uint64_t reserved, uint64_t cost)
{
	const struct cordon_cell *shared = cell_in_kernel(cell);
	__free char *error = NULL;

	if (shared->spent_since == period &&
	    store(cell, shared->spent - MIN(shared->spent, reserved) + cost, period, &error))
		log_line("%s", error);
}
