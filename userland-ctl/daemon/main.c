// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/paths.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/intake.h"
#include "daemon/audit/sync.h"
#include "daemon/audit/trail.h"
#include "daemon/audit/users.h"
#include "daemon/bindings/accounts.h"
#include "daemon/bindings/drift.h"
#include "daemon/bindings/newcomers.h"
#include "daemon/bindings/spares.h"
#include "daemon/cell/freezer.h"
#include "daemon/cell/recent.h"
#include "daemon/cell/record.h"
#include "daemon/cell/team.h"
#include "daemon/cell/tmpdir.h"
#include "daemon/configure.h"
#include "daemon/control/connection.h"
#include "daemon/control/entries.h"
#include "daemon/control/questions.h"
#include "daemon/control/recording.h"
#include "daemon/control/saver.h"
#include "daemon/control/waiters.h"
#include "daemon/core/metrics.h"
#include "daemon/core/quota.h"
#include "daemon/docker/broker.h"
#include "daemon/edits/edits.h"
#include "daemon/edits/recording.h"
#include "daemon/kernel/drivers.h"
#include "daemon/kernel/ring.h"
#include "daemon/net/gate.h"
#include "daemon/net/hosts.h"
#include "daemon/net/networks.h"
#include "daemon/requests.h"
#include "daemon/review/review.h"
#include "daemon/serving/budget_clock.h"
#include "daemon/serving/spending.h"
#include "daemon/supervisor/offload.h"
#include "daemon/supervisor/services.h"

#define EXIT_USAGE 2
#define CHECKUP_MS 5000

static const char usage[] =
	"usage: cordond [OPTION]...\n"
	"Loads Cordon into the kernel, or adopts what is loaded, and serves \"cordon\".\n"
	"Cells stay confined when it stops.\n\n"
	"  --no-module         walk paths in BPF, even if cordon.ko could be loaded\n"
	"  --cells-per-user N  how many cells one user may have at a time (4096)\n"
	"  --max-processes N   how many processes all cells may have (kernel.threads-max)\n"
	"  --unload            take Cordon out of the kernel, if no cell is running, and exit\n\n"
	"Example: sudo systemctl start cordond\n";

static unsigned int count_argument(void)
{
	uint64_t count;

	if (text_to_number(optarg, 1 << 22, &count) && count)
		return count;
	log_line("\"%s\" is not a number from 1 to %d", optarg, 1 << 22);
	exit(EXIT_USAGE);
}

static void parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{ "no-module", no_argument, NULL, 'n' },
		{ "cells-per-user", required_argument, NULL, 'c' },
		{ "max-processes", required_argument, NULL, 'p' },
		{ "unload", no_argument, NULL, 'u' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 || optind < argc) {
		if (option == 'n') {
			settings.use_module = false;
		} else if (option == 'u') {
			settings.unloads = true;
		} else if (option == 'c') {
			settings.cells_per_user = count_argument();
		} else if (option == 'p') {
			settings.max_tasks = count_argument();
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
		}
	}
}

/* Only the first is needed to start. What needs another fails until there is room for it. */
static void make_directories(void)
{
	static const struct {
		const char *path;
		mode_t mode;
	} directories[] = {
		{ RUN_DIR, 0755 },	{ CELL_RECORD_DIR, 0700 }, { RULES_DIR, 0700 },
		{ STATE_DIR, 0755 },	{ CELL_TMP_DIR, 0711 },	   { SPENDING_DIR, 0700 },
		{ LEDGER_DIR, 0700 },	{ REVIEW_DIR, 0711 },	   { RECORDING_DIR, 0700 },
		{ SNAPSHOT_DIR, 0711 }, { RECENT_DIR, 0700 },	   { BRANCH_DIR, 0700 },
	};
	static size_t made;

	for (size_t i = made; i < ARRAY_SIZE(directories); i++) {
		if ((!mkdir(directories[i].path, directories[i].mode) || errno == EEXIST) &&
		    i == made)
			made++;
	}
}

/* A daemon that is dying may have it for a moment more. */
static int take_lock(int *lock, char **error)
{
	*lock = open(LOCK_FILE, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	if (*lock < 0)
		return fail(error, errno, "cannot open " LOCK_FILE ": %m");
	for (int attempt = 0; attempt < 200; attempt++) {
		if (!flock(*lock, LOCK_EX | LOCK_NB))
			return 0;
		usleep(10000);
	}
	return fail(error, EBUSY, "another cordond is running; stop it first");
}

/* Each running "cordon run" holds a connection. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit = { 8UL * CORDON_MAX_CELLS, 8UL * CORDON_MAX_CELLS };

	if (setrlimit(RLIMIT_NOFILE, &limit) && !getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static void on_stop(int signal, short what, void *context)
{
	unlink(CONTROL_SOCKET);
	unlink(DOCKER_SOCKET);
	edits_flush();
	audit_catch_up(NULL);
	trail_flush();
	sync_stop();
	event_base_loopbreak(events);
}

static char *heap_start;

/* Huge pages would soon fill again what is given back. */
static void trim_heap(void)
{
	madvise(heap_start, (char *)sbrk(0) - heap_start, MADV_NOHUGEPAGE);
	malloc_trim(0);
}

/* After a burst of cells, a few blocks at the top of the heap keep all the free ones beneath. */
static void trim_once_idle(void)
{
	static uint64_t seen, trimmed;

	if (seen == metrics->cells_started && seen != trimmed) {
		trim_heap();
		trimmed = seen;
	}
	seen = metrics->cells_started;
}

/* For what no event announces, and for an event that found the ring full. */
static void on_checkup(int fd, short what, void *context)
{
	make_directories();
	configure_retry();
	if (kernel.state->unloads_known != kernel.state->modules_unloaded)
		drivers_refresh();
	edits_checkup(CHECKUP_MS);
	audit_tell_losses();
	questions_tidy();
	review_checkup();
	hosts_refresh();
	networks_checkup();
	spares_replenish();
	accounts_follow();
	newcomers_checkup();
	drift_checkup();
	freezer_checkup();
	broker_checkup();
	quota_renew(RESOURCE_TIME);
	trim_once_idle();
	for (uint32_t slot = 0; cell_count() && slot < CORDON_MAX_CELLS; slot++) {
		struct cell *cell = cells[slot];

		if (!cell)
			continue;
		if (cell->lacks_tmp && !cell->parent && cell->stage == STAGE_LIVE)
			cell->lacks_tmp = tmpdir_create(cell->tmp, cell->user);
		audit_renew_share(cell, CHECKUP_MS);
		cell_advance(cell);
	}
}

static void prepare_cell(struct cell *cell)
{
	/* So that a network's directory has answered by the user's first event. */
	if (team_of(cell) && cell->user != CORDON_ANY_UID)
		users_name(cell->user);
	intake_begin_slot(cell->slot);
	spending_start(cell);
}

static void on_cell_started(struct cell *cell, const struct ucred *by)
{
	audit_boundary(cell, by, "start");
	review_prepare(cell);
}

static void on_cell_woken(struct cell *cell)
{
	if (cell_has_flag(cell, CORDON_CELL_OF_PROGRAM))
		program_clean_up(cell);
	else
		spares_notice(cell);
}

static void on_cell_ended(struct cell *cell)
{
	team_keep_tool_calls(cell);
	edits_end(cell);
	checkpoints_end(cell);
	saver_end(cell);
	broker_note_end(cell);
	audit_end(cell);
}

static void ask_for_retry(const struct cordon_record *record)
{
	questions_raise(record, NOT_ASLEEP);
}

/* The only calls that go from a lower part of the daemon to a higher one. */
static void set_hooks(void)
{
	cell_hooks = (struct cell_hooks){ prepare_cell,	    on_cell_started,	on_cell_woken,
					  questions_review, review_has_settled, on_cell_ended };
	audit_on_question = ask_for_retry;
	audit_on_newcomer = newcomers_notice;
	waiters_on_newcomer = newcomers_await;
	recording_on_growth = saver_note_growth;
	intake_on_new_network = networks_notice;
}

static int resume(char **error)
{
	struct timeval interval = after_ms(CHECKUP_MS);
	static struct service keeper = { "keeper", .program = KEEPER_PROGRAM };
	int ret = configure_start(error);

	service_start(&keeper);
	ret = ret ?: offload_start(error);
	ret = ret ?: drivers_start(error);
	ret = ret ?: rings_open(error);
	ret = ret ?: trail_start(error);
	if (!ret)
		budget_clock_start();
	ret = ret ?: records_adopt(error);
	if (!ret)
		edits_start();
	ret = ret ?: review_start(error);
	ret = ret ?: waiters_start(error);
	ret = ret ?: gate_start(error);
	if (ret)
		return ret;
	networks_adopt();
	configure_sinks();
	configure_providers();
	intake_start();
	event_add(must(event_new(events, -1, EV_PERSIST, on_checkup, NULL)), &interval);
	on_checkup(-1, 0, NULL);
	return configure_cells(error);
}

static int start(char **error)
{
	int lock, ret;

	if (geteuid())
		return fail(error, EPERM, "only root can run the daemon");
	signal(SIGPIPE, SIG_IGN);
	raise_descriptor_limit();

	umask(022);
	make_directories();
	ret = take_lock(&lock, error);
	if (ret)
		return ret;
	unlink(CONTROL_SOCKET);
	if (settings.unloads)
		return kernel_unload(error);
	ret = kernel_start(error);
	if (ret)
		return ret;

	events = must(event_base_new());
	evsignal_add(must(evsignal_new(events, SIGTERM, on_stop, NULL)), NULL);
	evsignal_add(must(evsignal_new(events, SIGINT, on_stop, NULL)), NULL);
	set_hooks();
	ret = resume(error);
	if (ret)
		return ret;

	/* Loading the programs took far more memory than serving does. */
	trim_heap();
	ret = broker_start(error) ?: connections_start(request_handle, error);
	if (ret)
		return ret;
	endpoints_retry();
	if (!kernel.adopted)
		recent_compile();
	return 0;
}

int main(int argc, char **argv)
{
	__free char *error = NULL;

	heap_start = sbrk(0);
	parse_arguments(argc, argv);
	if (start(&error)) {
		log_line("%s", error);
		return EXIT_FAILURE;
	}
	if (settings.unloads)
		return EXIT_SUCCESS;

	log_line("ready, %s the module, with %zu cells", kernel.module ? "with" : "without",
		 cell_count());
	sd_notify(0, "READY=1");
	return event_base_dispatch(events) < 0;
}
