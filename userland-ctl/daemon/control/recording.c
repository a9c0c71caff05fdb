// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "daemon/edits/edits.h"
#include "daemon/edits/recording.h"

/* Claude Code gives a hook a minute. */
#define CHECKPOINT_PATIENCE_MS 50000

/* No cell can reach the snapshots, so its launcher takes them. */
struct checkpoints {
	struct pending taker; /* while it is idle */
	struct pending asker;
	struct event *timer; /* pending while the taker is at work */
};

static void answer_asker(struct checkpoints *checkpoints, const char *failure)
{
	evtimer_del(checkpoints->timer);
	pending_finish(&checkpoints->asker, *failure ? -EIO : 0, failure, NULL);
}

static void on_timeout(int fd, short what, void *checkpoints)
{
	answer_asker(checkpoints, "it is taking too long");
}

void checkpoints_end(struct cell *cell)
{
	__free struct checkpoints *checkpoints = take(cell->checkpoints);

	if (!checkpoints)
		return;
	answer_asker(checkpoints, "the cell has ended");
	pending_finish(&checkpoints->taker, -ESRCH, "the cell has ended", NULL);
	event_free(checkpoints->timer);
}

static int await_wish(struct call *call, struct cell *cell, const char *failure)
{
	if (!cell->checkpoints) {
		cell->checkpoints = zalloc(sizeof(*cell->checkpoints));
		cell->checkpoints->timer = must(evtimer_new(events, on_timeout, cell->checkpoints));
	}
	answer_asker(cell->checkpoints, failure);
	pending_finish(&cell->checkpoints->taker, -ESRCH, "another takes them now", NULL);
	pending_begin(&cell->checkpoints->taker, call->connection);
	return ANSWERED;
}

static int wish_for_checkpoint(struct call *call, struct cell *cell)
{
	struct timeval patience = after_ms(CHECKPOINT_PATIENCE_MS);
	struct checkpoints *checkpoints = cell ? cell->checkpoints : NULL;

	if (!cell || !caller_is_in(&call->caller, cell) || !cell_is_recorded(cell))
		return 0;
	if (!checkpoints || !checkpoints->taker.connection)
		return fail(&call->error, EAGAIN, "the launcher is not ready for one");
	pending_finish(&checkpoints->taker, 0, NULL, NULL);
	pending_begin(&checkpoints->asker, call->connection);
	evtimer_add(checkpoints->timer, &patience);
	return ANSWERED;
}

static int read_recording(struct call *call, const char *path, off_t offset, bool goes_on)
{
	__close int fd = open(path, O_RDONLY | O_CLOEXEC);
	__free char *bytes = must(malloc(RECORDING_CHUNK_SIZE));
	ssize_t size = fd < 0 ? -1 : pread(fd, bytes, RECORDING_CHUNK_SIZE, offset);

	if (size < 0 && errno != ENOENT)
		return fail(&call->error, errno, "cannot read %s: %m", path);
	wire_put_number(&call->reply, goes_on);
	wire_put_blob(&call->reply, bytes, size > 0 ? size : 0);
	return 0;
}

static int start(struct call *call, struct cell *cell)
{
	if (!cell || cell->owner != call->caller.uid || cell->stage != STAGE_LIVE ||
	    cell->binding || cell_is_recorded(cell))
		return fail(&call->error, ESRCH, "the cell has ended");
	wire_put_number(&call->reply, cell_in_kernel(cell)->born);
	return recording_start(cell, &call->error);
}

static int mark(struct call *call, struct cell *cell, bool undoes)
{
	/* The roots first, or an edit could count as reported that no watch has seen. */
	edits_catch_up();
	edits_forget_reported();
	edits_catch_up();
	return recording_mark(cell, undoes ? call->connection->peer.pid : 0, &call->error);
}

int handle_recording(struct call *call)
{
	struct wire in = call->request->details;
	struct recording_request request;
	__free char *path = NULL;
	struct cell *cell;
	bool goes_on;

	recording_request_decode(&in, &request);
	if (!wire_finished(&in))
		return fail(&call->error, EPROTO, "the request is malformed");
	cell = cell_by_id(request.cell);
	if (request.action == RECORDING_CHECKPOINT)
		return wish_for_checkpoint(call, cell);
	if (call->caller.confines.count)
		return fail(&call->error, EPERM, "no cell can reach the snapshots");

	path = recording_path(call->caller.uid, request.cell, request.born);
	goes_on = cell && cell->owner == call->caller.uid &&
		  cell_in_kernel(cell)->born == request.born && cell_is_recorded(cell);
	switch (request.action) {
	case RECORDING_START:
		return start(call, cell);
	case RECORDING_MARK:
		return goes_on ? mark(call, cell, request.argument) : 0;
	case RECORDING_READ:
		return read_recording(call, path, (off_t)request.argument, goes_on);
	case RECORDING_AWAIT:
		return goes_on ? await_wish(call, cell, request.failure) :
				 fail(&call->error, ESRCH, "the cell has ended");
	default:
		if (!goes_on)
			unlink(path);
		return 0;
	}
}
