// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/sync.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "audit/signature.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/audit/trail.h"
#include "daemon/core/daemon.h"
#include "daemon/supervisor/offload.h"

#define SYNC_DELAY_MS 500
#define CHECKPOINT_MS 10000
/* No user has it, so no user's hung mount is ahead of the trail. */
#define NOBODYS_TURN ((uid_t) - 3)

struct sync {
	struct offload offload;
	int file;
	struct ends ends;
};

static struct {
	bool is_running;
	struct event *timer;
	uint64_t due;	  /* or 0 */
	uint64_t covered; /* the last event that needs no further checkpoint */
	uint64_t next_checkpoint;
	char *problem;
} syncing;

const char *sync_problem(void)
{
	return syncing.problem;
}

/* It is read anew each time, so that no child of the daemon has it. */
static int read_key(struct signing_key *key, char **error)
{
	__free byte_vec stored = {};
	__free char *public = NULL;
	struct public_key derived;
	int ret = read_file(SIGNING_KEY_FILE, sizeof(*key), &stored);

	if (ret == -ENOENT) {
		arc4random_buf(key, sizeof(*key));
		ret = update_file(SIGNING_KEY_FILE, key, sizeof(*key), 0600);
	} else if (!ret && stored.count == sizeof(*key)) {
		memcpy(key, stored.items, sizeof(*key));
		explicit_bzero(stored.items, stored.count);
	} else {
		ret = ret ?: -EBADMSG;
	}
	if (ret || (stored.count && !access(PUBLIC_KEY_FILE, F_OK)))
		return fail_on(error, ret, "cannot sign the trail with " SIGNING_KEY_FILE);
	derived = public_key_of(key);
	public = public_key_text(&derived);
	return fail_on(error, update_file(PUBLIC_KEY_FILE, public, strlen(public), 0644),
		       "cannot write " PUBLIC_KEY_FILE);
}

static void add_checkpoint(const struct ends *ends, const char *reason)
{
	struct entry entry = { .pid = getpid(), .op = CHECKPOINT_OP, .reason = reason };
	__free char *word = NULL;
	struct signing_key key;

	syncing.next_checkpoint = now_ms() + CHECKPOINT_MS;
	free(take(syncing.problem));
	if (read_key(&key, &syncing.problem))
		return;
	entry.object = word = signature_make(&key, ends);
	explicit_bzero(&key, sizeof(key));
	trail_append(&entry, NULL);
	/* Unless others came in between, the checkpoint is all that it leaves uncovered. */
	syncing.covered = ends->last.seq + (trail_last_seq() == ends->last.seq + 1);
	trail_commit((struct receipt){});
	trail_flush();
}

static int write_out(struct offload *offload)
{
	struct sync *sync = (struct sync *)offload;
	__close int file = take_fd(sync->file), directory = open(LOG_DIR, O_RDONLY | O_CLOEXEC),
		    anchor = -1;

	/* The file may be new, and so may its name. */
	if (fdatasync(file) || fsync(directory))
		return -errno;
	/* An anchor that lags behind still holds, so its disk may be full. */
	anchor = open(ANCHOR_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (anchor >= 0 && !ends_write(anchor, &sync->ends))
		fdatasync(anchor);
	return 0;
}

static void set_timer(void)
{
	struct timeval delay = after_ms(syncing.due - MIN(syncing.due, now_ms()));

	evtimer_add(syncing.timer, &delay);
}

static void schedule(uint64_t time)
{
	if (syncing.due && syncing.due <= time)
		return;
	syncing.due = time;
	set_timer();
}

static void on_synced(struct offload *offload, int ret)
{
	__free struct sync *sync = (struct sync *)offload;

	syncing.is_running = false;
	if (syncing.due)
		set_timer();
	if (ret)
		set_error(&syncing.problem, "cannot sync the trail in " LOG_DIR ": %s",
			  strerror(-ret));
	else if (sync->ends.last.seq > syncing.covered && now_ms() >= syncing.next_checkpoint &&
		 !*trail_problem())
		add_checkpoint(&sync->ends, NULL);
	if (ret || sync->ends.last.seq > syncing.covered)
		schedule(MAX(syncing.next_checkpoint, now_ms() + SYNC_DELAY_MS));
}

static void on_due(int fd, short what, void *context)
{
	struct sync *sync;

	if (syncing.is_running)
		return;
	syncing.due = 0;
	syncing.is_running = true;
	sync = zalloc(sizeof(*sync));
	sync->offload = (struct offload){ NOBODYS_TURN, write_out, on_synced };
	sync->file = trail_written(&sync->ends);
	offload_submit(&sync->offload);
}

void sync_soon(bool signs_now)
{
	if (signs_now)
		syncing.next_checkpoint = 0;
	schedule(now_ms() + (signs_now ? 0 : SYNC_DELAY_MS));
}

bool sync_start(void)
{
	bool was_running = !access(RUNNING_FILE, F_OK);
	struct signing_key key;

	syncing.timer = must(evtimer_new(events, on_due, NULL));
	update_file(RUNNING_FILE, "\n", 1, 0600);
	/* So that the public key is there to be fetched before the first checkpoint. */
	read_key(&key, &syncing.problem);
	explicit_bzero(&key, sizeof(key));
	return was_running;
}

static int sync_now(struct sync *sync)
{
	sync->file = trail_written(&sync->ends);
	return write_out(&sync->offload);
}

void sync_stop(void)
{
	struct sync sync;
	int ret = sync_now(&sync);

	/* Writing the first may delete the oldest file, and then it signs for too much. */
	for (int i = 0; i < 2 && !ret; i++) {
		uint64_t start = sync.ends.before_first.seq;

		add_checkpoint(&sync.ends, "cordond stopped");
		ret = sync_now(&sync);
		if (sync.ends.before_first.seq == start)
			break;
	}
	if (!ret && !trail_backlog())
		unlink(RUNNING_FILE);
}
