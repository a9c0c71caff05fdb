// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/saver.h"

#include <errno.h>

#include "daemon/control/waiters.h"
#include "daemon/edits/recording.h"

#define SAVER_PATIENCE_MS 10000

struct saver {
	struct cell *cell;
	struct pending idle;
	bool is_at_work;
	struct event *timer;	  /* pending while a call waits */
	word_vec waiting;	  /* for its next round */
	word_vec served;	  /* by this round */
	struct cordon_kept round; /* when that began */
};

static struct cordon_kept present(void)
{
	return (struct cordon_kept){ clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_REALTIME_COARSE) };
}

static void release(const struct cell *cell, word_vec *sleepers, struct cordon_kept kept)
{
	kernel.host->kept[cell->slot] = kept;
	vec_for_each(sleeper, sleepers)
		waiters_wake(*sleeper, CORDON_ALLOWED);
	sleepers->count = 0;
}

/* No call waits again until the saver is heard from. */
static void give_up(int fd, short what, void *context)
{
	struct saver *saver = context;

	saver->is_at_work = false;
	release(saver->cell, &saver->served, present());
	release(saver->cell, &saver->waiting, present());
}

static struct saver *saver_of(struct cell *cell)
{
	if (!cell->saver) {
		cell->saver = zalloc(sizeof(*cell->saver));
		*cell->saver = (struct saver){ cell, .is_at_work = true };
		cell->saver->timer = must(evtimer_new(events, give_up, cell->saver));
	}
	return cell->saver;
}

void saver_expect(struct cell *cell)
{
	kernel.host->kept[saver_of(cell)->cell->slot] = present();
}

void saver_wake(struct cell *cell)
{
	struct saver *saver = cell->saver;
	__free byte_vec reply = {};
	word_vec empty;

	if (!saver || !saver->idle.connection)
		return;
	empty = saver->served;
	saver->served = saver->waiting;
	saver->waiting = empty;
	saver->round = present();
	saver->is_at_work = true;
	wire_put_number(&reply, !!saver->served.count);
	pending_finish(&saver->idle, 0, NULL, &reply);
}

static void be_patient(struct saver *saver)
{
	struct timeval patience = after_ms(SAVER_PATIENCE_MS);

	if (!evtimer_pending(saver->timer, NULL))
		evtimer_add(saver->timer, &patience);
}

int saver_follow(struct call *call, struct cell *cell, uint64_t offset)
{
	struct saver *saver = saver_of(cell);

	if (saver->served.count)
		release(cell, &saver->served, saver->round);
	evtimer_del(saver->timer);
	saver->is_at_work = false;
	pending_finish(&saver->idle, -ESRCH, "another keeps the saves now", NULL);
	pending_begin(&saver->idle, call->connection);
	if (saver->waiting.count)
		be_patient(saver);
	if (saver->waiting.count || recording_size(cell) > offset)
		saver_wake(cell);
	return ANSWERED;
}

void saver_await(uint64_t id, uint32_t sleeper)
{
	struct cell *cell = cell_by_id(id);
	struct saver *saver = cell && cell_is_recorded(cell) ? saver_of(cell) : NULL;

	if (!saver) {
		waiters_wake(sleeper, CORDON_UNANSWERED);
		return;
	}
	vec_push(&saver->waiting, sleeper);
	if (!saver->is_at_work && !saver->idle.connection) {
		give_up(-1, 0, saver);
		return;
	}
	be_patient(saver);
	saver_wake(cell);
}

void saver_end(struct cell *cell)
{
	__free struct saver *saver = take(cell->saver);

	if (!saver)
		return;
	give_up(-1, 0, saver);
	pending_finish(&saver->idle, -ESRCH, "the cell has ended", NULL);
	event_free(saver->timer);
	free(saver->waiting.items);
	free(saver->served.items);
}
