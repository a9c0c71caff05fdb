// SPDX-License-Identifier: GPL-2.0
#include "daemon/audit/audit.h"

#include <sys/param.h>
#include <unistd.h>

#include "audit/describe.h"
#include "base/text.h"
#include "daemon/audit/blank.h"
#include "daemon/audit/explain.h"
#include "daemon/audit/intake.h"
#include "daemon/audit/tell.h"
#include "daemon/audit/trail.h"
#include "daemon/audit/users.h"
#include "daemon/cell/runs.h"
#include "daemon/cell/team.h"
#include "daemon/core/metrics.h"

#define MS_PER_DAY (24 * 3600 * 1000)

/* While the trail cannot be written, this much waits. Beyond it, events are only counted. */
#define MAX_WAITING_EVENTS  (4 << 20)
#define MAX_WAITING_CONTROL (8 << 20)

#define MUTED_AT_ALL (CORDON_CELL_MUTED | CORDON_CELL_DENIALS_MUTED)

/* No cell has this slot, so it counts the losses that belong to none. */
#define NO_CELL (&kernel.state->cells[0])

void (*audit_on_question)(const struct cordon_record *record);
void (*audit_on_newcomer)(uid_t user);

void record_unpack(const struct cordon_record *record, struct record_text *text)
{
	const char *object = record->text + record->event.exe_length;

	*(char *)mempcpy(text->exe, record->text, record->event.exe_length) = '\0';
	for (size_t i = 0; i < record->event.object_length; i++)
		text->key[i] = object[i] ?: CORDON_KEY_ABSTRACT;
	text->key[record->event.object_length] = '\0';
}

static void count_as_lost(struct cordon_cell *cell, enum cordon_verdict verdict, uint64_t count)
{
	__atomic_fetch_add(&cell->lost[verdict], count, __ATOMIC_RELAXED);
}

static void name_workload(struct cell *cell, struct entry *entry)
{
	const struct workload *workload = workload_of(cell);

	entry->cgroup = workload->cgroup ?: entry->cgroup;
	entry->container = workload->container ?: entry->container;
	entry->container_name = workload->name ?: entry->container_name;
	entry->image = workload->image ?: entry->image;
	entry->pod = workload->pod ?: entry->pod;
	entry->namespace = workload->namespace ?: entry->namespace;
}

static const char *name_of(const struct cell *cell)
{
	return cell && *cell->terms.name ? cell->terms.name : NULL;
}

static void introduce(struct cell *cell, struct entry *entry)
{
	name_workload(cell_outermost(cell), entry);
	entry->heading.cell = cell->id;
	entry->heading.owner = cell->owner;
	entry->profile = cell->terms.profile;
	entry->name = name_of(cell);
}

/* A cell within another gets half, so that it cannot silence the one around it. */
static uint64_t share_of(const struct cell *cell)
{
	return config.cell_share >> !!cell->enclosing[0];
}

static bool is_muted(const struct cell *cell, uint32_t flags)
{
	return cell_in_kernel(cell)->flags & flags;
}

static void charge_one(struct cell *cell, enum cordon_share share, size_t bytes)
{
	cell_in_kernel(cell)->share_used[share] += bytes;
	if (cell_in_kernel(cell)->share_used[share] > share_of(cell))
		cell_set_flags(cell, 0, cordon_muted_flag(share));
}

/* Or one tree could turn the whole trail over, and with it everyone else's past. */
static void charge_share(struct cell *cell, struct cell *outermost, enum cordon_verdict verdict,
			 size_t bytes)
{
	charge_one(cell, cordon_share_of(verdict), bytes);
	if (outermost != cell)
		charge_one(outermost, cordon_share_of(verdict), bytes);
}

/* Cells within it may come and go without end, so it answers for them all. */
static struct cell *muted_around(struct cell *cell, uint32_t flags)
{
	return cell->parent && is_muted(cell_outermost(cell), flags) ? cell_outermost(cell) : NULL;
}

void audit_renew_share(struct cell *cell, uint64_t milliseconds)
{
	uint64_t renewed = (unsigned __int128)share_of(cell) * milliseconds / MS_PER_DAY;

	for (enum cordon_share share = 0; share < CORDON_SHARES; share++) {
		__u64 *used = &cell_in_kernel(cell)->share_used[share];

		*used -= MIN(*used, renewed + 1);
		if (*used <= share_of(cell))
			cell_set_flags(cell, cordon_muted_flag(share), 0);
	}
}

/* While the trail cannot be written, what is allowed leaves half of the room to denials. */
static bool has_no_room(enum cordon_verdict verdict)
{
	return trail_backlog() > (size_t)MAX_WAITING_EVENTS >> (verdict == CORDON_VERDICT_ALLOW);
}

/* A server may have several in hand, and then the latest is taken. */
static uint64_t call_behind(const struct cordon_event *event, const struct confines *confines)
{
	const struct watcher *watcher;

	if (event->op == CORDON_OP_TOOL)
		return event->number;
	for (size_t i = confines->count; i--;) {
		LIST_FOREACH(watcher, &confines->cells[i]->watchers, link) {
			if (watcher->call)
				return watcher->call;
		}
	}
	return 0;
}

/* In which cells and which call it happened, and when. */
static void locate(struct entry *entry, struct cell *cell, const struct cordon_event *event,
		   const struct confines *confines)
{
	introduce(cell, entry);
	for (size_t i = 0, others = 0; i < confines->count; i++) {
		if (confines->cells[i] == cell)
			continue;
		entry->within_names[others] = name_of(confines->cells[i]);
		entry->heading.within[others++] = confines->cells[i]->id;
		name_workload(confines->cells[i], entry);
	}
	entry->user = users_name(event->uid);
	entry->process = event->label.process;
	entry->call = call_behind(event, confines);
	line_format_time(entry->heading.time,
			 clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_BOOTTIME) - event->time));
}

static void store(const struct cordon_record *record, const struct record_text *text,
		  const struct confines *confines, struct cell *judge, struct denial *denial)
{
	const struct cordon_event *event = &record->event;
	__cleanup(arena_release) struct arena arena = {};
	struct cell *cell = cells[event->innermost];
	struct entry entry = {
		.heading = { .uid = event->uid, .verdict = event->verdict },
		.pid = (pid_t)event->pid,
		.exe = *text->exe ? text->exe : NULL,
		.op = describe_access(denial),
		.object = arena_keep(&arena, describe_object(denial)),
		.via = *denial->via ? denial->via : NULL,
		.refused_by = judge != cell && event->cause ? judge->id : 0,
		.count = denial->count > 1 ? denial->count : 0,
		.argv_cut = event->flags & CORDON_EVENT_ARGV_CUT,
		.quiet = event->flags & CORDON_EVENT_QUIET,
	};
	const char *argv = record->text + event->exe_length + event->object_length;
	size_t size;

	locate(&entry, cell, event, confines);
	if (event->cwd_length)
		entry.cwd = arena_keep(&arena,
				       must(strndup(argv + event->argv_length, event->cwd_length)));
	if (event->op == CORDON_OP_EXIT)
		entry.exit_status = &event->number;
	if (event->op == CORDON_OP_EXEC)
		entry.argv =
			blank_secrets(confines, &arena, (struct wire){ argv, event->argv_length });
	else if (op_has_right(event->op) && op_right(event->op) > RIGHT_OWN)
		entry.object = blank_secrets(confines, &arena,
					     (struct wire){ entry.object, strlen(entry.object) })
				       .next;
	explain_event(event, confines, judge, denial, &entry, &arena);

	size = trail_append(&entry, &cell_in_kernel(cell)->lost[event->verdict]);
	metrics->events[event->op][event->verdict] += denial->count;
	charge_share(cell, confines->cells[0], event->verdict, size);
}

void audit_record(const struct cordon_record *record, uint64_t count, const char *via)
{
	const struct cordon_event *event = &record->event;
	struct cell *cell = cells[event->innermost], *judge = cell;
	struct denial denial = {
		event->op,	event->cause, event->verdict, event->cell, .number = event->number,
		.count = count, .via = via
	};
	struct confines confines;
	struct record_text text;
	bool strict = false;

	confines_from_label(&confines, &event->label);
	if (!cell || !confines.count) {
		count_as_lost(NO_CELL, event->verdict, count);
		return;
	}
	for (size_t i = 0; i < confines.count; i++) {
		judge = confines.cells[i]->id == event->cell ? confines.cells[i] : judge;
		strict |= confines.cells[i]->terms.audit == AUDIT_STRICT;
		if (event->op == CORDON_OP_EXEC && cell_is_for_anyone(confines.cells[i]))
			audit_on_newcomer(event->uid);
	}
	record_unpack(record, &text);
	denial.profile = judge->terms.profile;
	denial.object = event->op == CORDON_OP_EXEC && !event->cause ? text.exe : text.key;

	if (event->op == CORDON_OP_PROGRAM)
		recent_runs_add(&judge->runs, event->label.run, event->number, text.key);
	if (event->cause == CORDON_ASKED && event->verdict == CORDON_VERDICT_DENY)
		audit_on_question(record);
	/* A strict cell's events are of things done, and it has been stopped from doing more. */
	if (has_no_room(event->verdict) && *trail_problem() && !strict) {
		count_as_lost(cell_in_kernel(cell), event->verdict, count);
		return;
	}
	store(record, &text, &confines, judge, &denial);
	if (event->cause && !(event->flags & CORDON_EVENT_QUIET))
		tell_denial(&confines, &denial);
	if (event->op == CORDON_OP_TIGHTEN)
		tell_tightening(judge, &denial);
	free((char *)denial.why);
}

void audit_verdict(struct cell *cell, struct cordon_event event, const char *key, const char *via)
{
	__free char *link = format("/proc/%u/exe", event.pid);
	struct cordon_record record;
	ssize_t length;

	if (!audit_admits(cell, event.verdict))
		return;
	/* The process is mostly still waiting, and can be asked its program. */
	length = readlink(link, record.text, CORDON_PATH_MAX - 1);
	event.time = clock_ns(CLOCK_BOOTTIME);
	event.innermost = cell->slot;
	event.exe_length = length > 0 ? length : 0;
	event.object_length = strlen(key);
	memcpy(record.text + event.exe_length, key, event.object_length);
	record.event = event;
	intake_drain_slot(cell->slot);
	audit_record(&record, 1, via);
	trail_commit((struct receipt){});
}

size_t audit_change(struct cell *cell, const struct cordon_event *event, const char *exe,
		    const char *path, uint64_t count, bool is_folded)
{
	struct entry entry = { .heading = { .uid = event->uid },
			       .pid = (pid_t)event->pid,
			       .exe = *exe ? exe : NULL,
			       .op = "change",
			       .object = path,
			       .kind = is_folded ?
					       NULL :
					       change_names[event->change % CORDON_PATH_CHANGES],
			       .count = count > 1 || is_folded ? count : 0,
			       .folded = is_folded };
	struct confines confines;

	if (has_no_room(CORDON_VERDICT_ALLOW) && *trail_problem()) {
		count_as_lost(cell_in_kernel(cell), CORDON_VERDICT_ALLOW, count);
		return 0;
	}
	confines_from_label(&confines, &event->label);
	locate(&entry, cell, event, &confines);
	return trail_append(&entry, &cell_in_kernel(cell)->lost[CORDON_VERDICT_ALLOW]);
}

static void append_for(struct cell *cell, struct entry *entry, __u64 *lost)
{
	size_t size;

	if (cell) {
		introduce(cell, entry);
		memcpy(entry->heading.within, cell->enclosing, sizeof(cell->enclosing));
		for (int i = 0; i < CORDON_LABEL_CELLS; i++)
			entry->within_names[i] = name_of(cell_by_id(cell->enclosing[i]));
	}
	size = trail_append(entry, lost);
	if (cell)
		charge_share(cell, cell_outermost(cell), entry->heading.verdict, size);
}

static void pass_losses(struct cordon_cell *from, struct cordon_cell *to)
{
	for (enum cordon_verdict verdict = 0; verdict < CORDON_VERDICTS; verdict++) {
		uint64_t lost = __atomic_load_n(&from->lost[verdict], __ATOMIC_RELAXED);

		count_as_lost(to, verdict, lost - from->lost_told[verdict]);
		from->lost_told[verdict] = lost;
	}
}

static void tell_losses(struct cell *cell)
{
	struct cordon_cell *shared = cell ? cell_in_kernel(cell) : NO_CELL;

	if (cell && muted_around(cell, MUTED_AT_ALL)) {
		pass_losses(shared, cell_in_kernel(cell_outermost(cell)));
		return;
	}
	for (enum cordon_verdict verdict = 0; verdict < CORDON_VERDICTS; verdict++) {
		struct receipt receipt = { .cell = shared->id, .slot = cell ? cell->slot : 0 };
		uint64_t lost = __atomic_load_n(&shared->lost[verdict], __ATOMIC_RELAXED);
		struct entry entry = {
			.heading = { .uid = cell ? cell->user : 0, .verdict = verdict },
			.op = "lost",
			.count = lost - shared->lost_told[verdict],
			.reason = shared->flags & cordon_muted_flag(cordon_share_of(verdict)) ?
					  "the cell has used up its share of the trail" :
					  "there was no room for them",
		};

		if (!entry.count)
			continue;
		/* What is appended already must not share this line's fate. */
		trail_commit((struct receipt){});
		receipt.lost_told[verdict] = lost;
		append_for(cell, &entry, NULL);
		trail_commit(receipt);
		metrics->lost += shared->lost_told[verdict] == lost ? entry.count : 0;
	}
}

/* The counts keep, so they need not add to what waits. */
static bool trail_is_stalled(void)
{
	return *trail_problem() && trail_backlog();
}

void audit_tell_losses(void)
{
	struct entry left_behind = {
		.heading.verdict = CORDON_VERDICT_DENY,
		.op = "lost",
		.count = 1,
		.reason = "at least one event still waited in the kernel when Cordon was upgraded"
	};

	if (trail_is_stalled())
		return;
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->stage != STAGE_DRAFT && muted_around(cell, MUTED_AT_ALL))
			tell_losses(cell);
	}
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->stage != STAGE_DRAFT)
			tell_losses(cell);
	}
	tell_losses(NULL);
	if (kernel.lost_events)
		kernel.lost_events = !trail_append(&left_behind, NULL);
}

void audit_catch_up(struct cell *cell)
{
	if (!cell) {
		intake_drain();
		audit_tell_losses();
		return;
	}
	intake_drain_slot(cell->slot);
	/* A cell can ask for this, and past its share would get a line each time. */
	if (!trail_is_stalled() && !is_muted(cell, MUTED_AT_ALL))
		tell_losses(cell);
}

void audit_control_event(struct cell *cell, const struct ucred *by, struct entry *entry)
{
	__cleanup(arena_release) struct arena arena = {};

	/* What the cell has done comes first. */
	if (cell && (cell_in_kernel(cell)->backlog[CORDON_SHARE_ALLOWED] ||
		     cell_in_kernel(cell)->backlog[CORDON_SHARE_DENIED]))
		intake_drain_slot(cell->slot);
	if (trail_backlog() > MAX_WAITING_CONTROL) {
		count_as_lost(NO_CELL, entry->heading.verdict, 1);
		return;
	}
	/* These may name a command or a request. */
	if (entry->object && ONE_OF(entry->op, "question", "answer", "grant", "revoke"))
		entry->object = blank_secrets(&(struct confines){ { cell }, 1 }, &arena,
					      (struct wire){ entry->object, strlen(entry->object) })
					.next;
	entry->heading.uid = by ? by->uid : 0;
	entry->pid = by ? by->pid : getpid();
	entry->user = users_name(entry->heading.uid);
	append_for(cell, entry,
		   &(cell ? cell_in_kernel(cell) : NO_CELL)->lost[entry->heading.verdict]);
	trail_commit((struct receipt){});
}

bool audit_admits(struct cell *cell, enum cordon_verdict verdict)
{
	uint32_t flag = cordon_muted_flag(cordon_share_of(verdict));
	bool admits = !is_muted(cell, flag) && !muted_around(cell, flag) && !has_no_room(verdict);

	if (!admits)
		count_as_lost(cell_in_kernel(cell), verdict, 1);
	return admits;
}

bool audit_is_impossible(const struct cell *judge, const struct cell *innermost)
{
	return judge->terms.audit == AUDIT_STRICT &&
	       (*trail_problem() || is_muted(innermost, CORDON_CELL_MUTED));
}

/* Its start and its end, which the tree around it can cause as often as it likes. */
static void note_stage(struct cell *cell, const struct ucred *by, struct entry *entry)
{
	if (muted_around(cell, CORDON_CELL_MUTED))
		count_as_lost(cell_in_kernel(cell_outermost(cell)), CORDON_VERDICT_ALLOW, 1);
	else
		audit_control_event(cell, by, entry);
}

void audit_boundary(struct cell *cell, const struct ucred *by, const char *op)
{
	static const char *const modes[MODES] = { NULL, "a dry run", "learning" };
	struct ruleset *ruleset = cell->placement.table->ruleset;
	struct boundary view = terms_view(&cell->terms, ruleset_rules(ruleset));
	struct digest hash = digest_boundary(ruleset_digest(ruleset), &view);
	const char *workspace = variable_path(&view.values, VARIABLE_WORKSPACE);

	note_stage(cell, by,
		   &(struct entry){ .op = op,
				    .object = !workspace || *workspace ? workspace : "/",
				    .reason = modes[view.mode],
				    .hash = hash.hex });
}

void audit_end(struct cell *cell)
{
	struct cordon_cell *shared = cell_in_kernel(cell);

	intake_drain_slot(cell->slot);
	if (trail_backlog() <= MAX_WAITING_CONTROL)
		tell_losses(cell);
	if (!(shared->flags & CORDON_CELL_ENDED))
		note_stage(cell, NULL, &(struct entry){ .op = "end" });
	cell_set_flags(cell, CORDON_CELL_ENDED, CORDON_CELL_ENDED);
	/* No line may be left that could yet add to the counts of a slot which is given up. */
	trail_commit((struct receipt){});
	pass_losses(shared, NO_CELL);
}
