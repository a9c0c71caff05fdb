// SPDX-License-Identifier: GPL-2.0
#include "snapshot/take.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/privilege.h"
#include "policy/profile/variables.h"
#include "snapshot/authorship.h"
#include "snapshot/prune.h"
#include "snapshot/scan.h"

#define MAX_PROMPTS  (MAX_SNAPSHOTS / 2) /* a cell can ask for these */
#define RECONNECT_MS 500

static int call(struct client *client, struct recording_request request, struct wire *reply,
		char **error)
{
	__free byte_vec details = {};

	recording_request_encode(&request, &details);
	return client_call(client,
			   &(struct request){ REQUEST_RECORDING, .details = wire_from(&details) },
			   reply, error);
}

static int tell_daemon(const struct history *history, enum recording_action action,
		       uint64_t argument, char **error)
{
	__cleanup(client_release) struct client client = {};

	return call(&client,
		    (struct recording_request){ action, history->cell, history->born, argument },
		    NULL, error);
}

/* Adds what is new in the daemon's recording to the history's copy. */
static int fetch(const struct history *history, bool *goes_on, char **error)
{
	struct recording_request request = { RECORDING_READ, history->cell, history->born };
	__free char *path = history_path(history, "recording");
	__close int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	__cleanup(client_release) struct client client = {};
	struct wire reply, bytes;

	if (fd < 0)
		return fail(error, errno, "cannot write %s: %m", path);
	do {
		int ret;

		arena_release(&client.replies);
		request.argument = lseek(fd, 0, SEEK_END);
		ret = call(&client, request, &reply, error);
		if (ret)
			return ret;
		*goes_on = wire_number(&reply, 1);
		bytes = wire_blob(&reply);
		ret = write_all(fd, bytes.next, bytes.left);
		if (ret)
			return fail(error, -ret, "cannot write %s: %s", path, strerror(-ret));
	} while (bytes.left == RECORDING_CHUNK_SIZE);
	return client_check(&reply, error);
}

static int mark(const struct history *history, bool undoes, char **error)
{
	if (history_end(history))
		return 0;
	return tell_daemon(history, RECORDING_MARK, undoes, error) ?:
		       fetch(history, &(bool){ false }, error);
}

int history_announce_undo(struct history *history, char **error)
{
	return mark(history, true, error);
}

static int save_boundary(const struct history *history, const struct boundary *boundary,
			 char **error)
{
	__free byte_vec rules = {}, terms = {}, both = {};
	__free char *path = history_path(history, "boundary");
	struct boundary public = *boundary;
	int ret;

	/* They can hold tokens. */
	public.settings.count = 0;
	public.commits = (struct wire){};
	ret = boundary_encode(&public, NULL, false, &rules, &terms, error);
	if (ret)
		return ret;
	wire_put_blob(&both, rules.items, rules.count);
	bytes_append(&both, terms.items, terms.count);
	ret = replace_file(path, both.items, both.count);
	return ret ? fail(error, -ret, "cannot write %s: %s", path, strerror(-ret)) : 0;
}

static int load_boundary(const struct history *history, struct boundary *boundary, char **error)
{
	__free char *path = history_path(history, "boundary");
	struct terms terms = {};
	byte_vec bytes = {};
	rule_vec rules = {};
	int ret = read_file(path, MAX_MESSAGE_SIZE, &bytes);
	struct wire in = wire_from(&bytes);

	in.failed |= !rules_decode(wire_blob(&in), &rules);
	terms_decode(&in, &terms);
	*boundary = terms_view(&terms, &rules);
	boundary->uid = getuid();
	arena_keep(&boundary->arena, bytes.items);
	if (ret)
		return fail(error, -ret, "cannot read %s: %s", path, strerror(-ret));
	return wire_finished(&in) ? 0 : fail(error, EBADMSG, "%s is damaged", path);
}

static uint64_t boot_number(void)
{
	__free byte_vec id = {};

	if (read_file("/proc/sys/kernel/random/boot_id", BOOT_ID_LENGTH + 1, &id))
		return arc4random();
	return strtoull(id.items, NULL, 16);
}

/* Leaves @earlier empty if there is none. */
static void find_earlier(const struct history *history, struct history *earlier)
{
	__free number_vec ids = {};
	__free char *error = NULL;

	history_list(history->store, &ids, &error);
	for (size_t i = ids.count; i--; history_release(earlier)) {
		if (!history_load(earlier, history->store, ids.items[i], false, &error) &&
		    !strcmp(earlier->roots[0].path, history->roots[0].path))
			return;
	}
}

static void find_mapped(const struct authorship *authorship, number_vec *inodes)
{
	struct node node;

	vec_for_each(path, &authorship->mappable) {
		if (!node_stat(AT_FDCWD, *path, &node, NULL) && node.mode)
			vec_push(inodes, node.identity.inode);
	}
	if (inodes->count)
		qsort(inodes->items, inodes->count, sizeof(*inodes->items), compare_numbers);
}

/* What the last snapshot of @earlier has is not copied again. */
static int scan_roots(struct history *history, const struct history *earlier, struct scan *scan,
		      struct snapshot *snapshot)
{
	size_t count = earlier->snapshots.count;
	const struct snapshot *last = count ? &earlier->snapshots.items[count - 1] : NULL;
	int ret = 0;

	if (last && last->boot == snapshot->boot)
		scan->trusted_before = last->time;
	for (size_t i = 0; !ret && i < history->root_count; i++) {
		bool is_shared = last && i < earlier->root_count &&
				 !strcmp(earlier->roots[i].path, history->roots[i].path);

		ret = scan_root(scan, &history->roots[i],
				is_shared ? &last->roots[i] : &(struct node){},
				&snapshot->roots[i]);
	}
	return ret;
}

int snapshot_take(struct history *history, enum occasion occasion, struct batch *batch,
		  struct snapshot *snapshot, char **error)
{
	__cleanup(authorship_release) struct authorship authorship = {};
	__cleanup(boundary_release) struct boundary boundary = {};
	__cleanup(selection_release) struct selection selection = {};
	__cleanup(history_release) struct history earlier = {};
	bool has_ended = occasion == AT_END || history_end(history);
	struct scan scan = { batch,
			     &selection,
			     &history->arena,
			     .is_first = occasion == AT_START,
			     .may_unlock = has_ended,
			     .error = error };
	int ret = has_ended ? 0 : mark(history, false, error);

	ret = ret ?: authorship_load(&authorship, history, UINT64_MAX, error);
	ret = ret ?: load_boundary(history, &boundary, error);
	ret = ret ?: selection_init(&selection, &boundary, error);
	if (ret)
		return ret;
	if (scan.is_first && authorship.roots != history->root_count)
		return fail(error, ENOSPC, "the kernel has no room to watch the workspace");
	if (scan.is_first)
		find_earlier(history, &earlier);

	*snapshot = (struct snapshot){ occasion, clock_ns(CLOCK_REALTIME), boot_number(),
				       has_ended ? UINT64_MAX : authorship.marks };
	batch->store = history->store;
	batch->limit = selection.max_store_size;
	find_mapped(&authorship, &scan.mapped);
	authorship_release(&authorship);
	ret = scan_roots(history, scan.is_first ? &earlier : history, &scan, snapshot);
	free(scan.mapped.items);
	/* So that the recording has all that the scan may have seen. */
	return ret || has_ended || occasion != BEFORE_UNDO ? ret : mark(history, false, error);
}

int snapshot_commit(struct history *history, struct batch *batch, const struct snapshot *snapshot,
		    char **error)
{
	int ret;

	if (history->snapshots.count >=
	    (snapshot->occasion == AT_PROMPT ? MAX_PROMPTS : MAX_SNAPSHOTS))
		return fail(error, EDQUOT, "the cell has too many checkpoints");
	ret = batch_commit(batch);
	if (ret)
		return fail(error, -ret, "cannot write in %s: %s", history->store->path,
			    strerror(-ret));
	history->bytes += batch->bytes;
	history->max_store_size = batch->limit;
	vec_push(&history->snapshots, *snapshot);
	ret = history_save(history, error);
	history->snapshots.count -= !!ret;
	batch->is_committed = !ret;
	return ret;
}

static int add_snapshot(struct history *history, enum occasion occasion, char **error)
{
	__cleanup(batch_release) struct batch batch = {};
	struct snapshot snapshot;

	if (occasion == AT_PROMPT && history->bytes > history->max_store_size)
		return fail(error, EDQUOT, "this cell's checkpoints have filled max_store_size");
	return snapshot_take(history, occasion, &batch, &snapshot, error) ?:
		       snapshot_commit(history, &batch, &snapshot, error);
}

int history_catch_up(struct history *history, char **error)
{
	__free char *ignored = NULL;
	bool goes_on = true;
	int ret = history_end(history) ? 0 : fetch(history, &goes_on, error);

	if (ret || goes_on)
		return ret;
	ret = add_snapshot(history, AT_END, error);
	if (!ret)
		tell_daemon(history, RECORDING_FORGET, 0, &ignored);
	return ret;
}

static int add_root(struct history *history, const char *given, bool is_git, char **error)
{
	char *path = arena_keep(&history->arena, realpath(given, NULL));

	if (!path)
		return is_git ? 0 : fail(error, errno, "cannot find %s: %m", given);
	if (history_root_of(history, path))
		return 0;
	if (!strcmp(path, "/"))
		return fail(error, EINVAL, "/ is too much to keep");
	for (size_t i = 0; i < history->root_count; i++) {
		if (!path_beneath(history->roots[i].path, path))
			continue;
		if (!i)
			return is_git ? 0 : fail(error, EINVAL, "%s holds the workspace", path);
		history->roots[i--] = history->roots[--history->root_count];
	}
	if (history->root_count == MAX_ROOTS)
		return fail(error, E2BIG, "a snapshot can be of %d directories", MAX_ROOTS);
	history->roots[history->root_count++] = (struct root){ path, is_git };
	return 0;
}

/* A worktree, or a directory deep in a repository, has its git directory elsewhere. */
static int find_roots(struct history *history, const struct boundary *boundary, char **error)
{
	const char *workspace = variable_path(&boundary->values, VARIABLE_WORKSPACE) ?: "";
	int ret = add_root(history, *workspace ? workspace : "/", false, error);

	vec_for_each(known, &boundary->values) {
		if (!ret && known->variable == VARIABLE_GIT_DIR)
			ret = add_root(history, known->path, true, error);
	}
	vec_for_each(template, &boundary->snapshot.lists[SNAPSHOT_DIRECTORIES]) {
		__free char *path = NULL, *absolute = NULL;

		ret = ret ?: variables_expand(boundary, *template, &path, error);
		if (!ret && path) {
			absolute = format("%s/%s", *path == '/' ? "" : workspace, path);
			ret = add_root(history, absolute + (*path == '/'), false, error);
		}
	}
	return ret;
}

static int watch_roots(const struct history *history, const struct admission *admission,
		       char **error)
{
	for (size_t i = 0; i < history->root_count; i++) {
		__close int fd = open(history->roots[i].path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0)
			return fail(error, errno, "cannot open %s: %m", history->roots[i].path);
		prctl(CORDON_PR_WATCH, (unsigned long)admission->slot, admission->ticket,
		      (unsigned long)fd, 0);
		if (errno != EISCONN)
			return fail(error, errno, "the kernel does not watch %s",
				    history->roots[i].path);
	}
	return 0;
}

/* It is written with no open that the kernel could report. Cordon writes to stderr itself. */
static struct identity inherited_output(void)
{
	struct node output, errors;

	if (node_stat(STDOUT_FILENO, "", &output, NULL) || !S_ISREG(output.mode) ||
	    (!node_stat(STDERR_FILENO, "", &errors, NULL) &&
	     identity_equals(output.identity, errors.identity)))
		return (struct identity){};
	return output.identity;
}

static int start_history(struct history *history, struct launch *launch, char **error)
{
	int ret = history_create(history, error);

	if (ret)
		return ret;
	ret = watch_roots(history, &launch->admission, error);
	ret = ret ?: save_boundary(history, &launch->boundary, error);
	ret = ret ?: add_snapshot(history, AT_START, error);
	if (ret)
		history_remove(history->store, history->id);
	return ret;
}

int snapshot_begin(struct launch *launch, struct cursor trail, struct history_handle *handle,
		   char **error)
{
	__cleanup(store_release) struct store store = {};
	__cleanup(history_release) struct history history = { &store, .cell = launch->admission.id,
							      .name = launch->name ?: "",
							      .trail = trail,
							      .output = inherited_output() };
	struct wire reply;
	int ret;

	if (confinement() > 0)
		return fail(error, EPERM, "no cell can reach the snapshots, and this is in one");
	ret = find_roots(&history, &launch->boundary, error);
	ret = ret   ?:
		      call(&launch->client,
			   (struct recording_request){ RECORDING_START, history.cell }, &reply,
			   error);
	if (ret)
		return ret;
	history.born = wire_number(&reply, UINT64_MAX);
	ret = store_open(&store, error) ?: start_history(&history, launch, error);
	if (!ret) {
		*handle = (struct history_handle){ history.id, history.cell, history.born };
		store_prune(&history);
	}
	return ret;
}

static int add_for_prompt(uint64_t id, char **error)
{
	__cleanup(store_release) struct store store = {};
	__cleanup(history_release) struct history history = {};
	int ret = store_open(&store, error);

	ret = ret ?: history_load(&history, &store, id, true, error);
	ret = ret ?: add_snapshot(&history, AT_PROMPT, error);
	if (!ret)
		store_prune(&history);
	return ret;
}

void snapshot_serve(const struct history_handle *handle, int launcher)
{
	__free char *failure = NULL;

	for (;;) {
		__cleanup(client_release) struct client client = {};
		__free char *error = NULL;
		int ret = call(&client,
			       (struct recording_request){ RECORDING_AWAIT, handle->cell,
							   handle->born, .failure = failure },
			       NULL, &error);

		free(take(failure));
		if (ret == -ESRCH ||
		    (ret && poll(&(struct pollfd){ launcher, POLLIN }, 1, RECONNECT_MS)))
			return;
		if (!ret)
			add_for_prompt(handle->id, &failure);
	}
}

int snapshot_request(uint64_t cell, char **error)
{
	return tell_daemon(&(struct history){ .cell = cell }, RECORDING_CHECKPOINT, 0, error);
}
