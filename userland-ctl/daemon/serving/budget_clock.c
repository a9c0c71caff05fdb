// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/budget_clock.h"

#include <errno.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/wire.h"
#include "daemon/audit/trail.h"
#include "daemon/core/daemon.h"

#define CLOCK_FILE	   LEDGER_DIR "/clock"
#define CLOCK_FILE_VERSION 1
#define MAX_CLOCK_FILE	   128
#define MAX_READING	   (1ULL << 50)
/* Saving waits for the disk, so it is done only so often, or if the wall clock was set. */
#define SAVE_INTERVAL_MS 10000
#define MIN_STEP_MS	 100

/* Of the three clocks at one moment, in milliseconds. */
struct readings {
	uint64_t budget;
	uint64_t wall;
	uint64_t uptime;
};

static struct readings first, saved;

static uint64_t clock_ms(clockid_t clock)
{
	return clock_ns(clock) / NS_PER_MS;
}

static struct readings read_clocks(void)
{
	uint64_t uptime = clock_ms(CLOCK_BOOTTIME);

	return (struct readings){ first.budget + (uptime - first.uptime), clock_ms(CLOCK_REALTIME),
				  uptime };
}

uint64_t budget_clock_now_ms(void)
{
	return read_clocks().budget;
}

void budget_clock_save(void)
{
	struct readings now = read_clocks();
	__free byte_vec out = {};
	int ret;

	if (saved.budget && now.budget - saved.budget < SAVE_INTERVAL_MS &&
	    llabs((int64_t)((now.wall - now.budget) - (saved.wall - saved.budget))) < MIN_STEP_MS)
		return;
	wire_put_number(&out, CLOCK_FILE_VERSION);
	wire_put_string(&out, trail_boot_id());
	wire_put_number(&out, now.budget);
	wire_put_number(&out, now.wall);
	wire_put_number(&out, now.uptime);
	ret = update_file(CLOCK_FILE, out.items, out.count, 0600);
	if (ret)
		log_line("cannot write " CLOCK_FILE ": %s", strerror(-ret));
	else
		saved = now;
}

/* Fails if the file is damaged. */
static bool go_on_from(struct wire in)
{
	bool is_known = wire_number(&in, UINT64_MAX) == CLOCK_FILE_VERSION;
	bool is_this_boot = !strcmp(wire_string(&in, BOOT_ID_LENGTH), trail_boot_id());
	struct readings then;

	then.budget = wire_number(&in, MAX_READING);
	then.wall = wire_number(&in, MAX_READING);
	then.uptime = wire_number(&in, is_this_boot ? first.uptime : MAX_READING);
	if (!is_known || !wire_finished(&in))
		return false;
	if (is_this_boot)
		first.budget = then.budget + (first.uptime - then.uptime);
	else
		first.budget =
			then.budget + MAX(first.uptime, first.wall - MIN(first.wall, then.wall));
	return true;
}

void budget_clock_start(void)
{
	__free byte_vec bytes = {};

	first = read_clocks();
	first.budget = first.wall;
	if (read_file(CLOCK_FILE, MAX_CLOCK_FILE, &bytes) != -ENOENT &&
	    !go_on_from(wire_from(&bytes)))
		log_line(CLOCK_FILE " is damaged, so budgets' periods go on from the wall clock");
	budget_clock_save();
}
