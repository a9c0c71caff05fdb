// SPDX-License-Identifier: GPL-2.0
#include "daemon/control/questions.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "audit/describe.h"
#include "daemon/audit/audit.h"
#include "daemon/cell/verdicts.h"
#include "daemon/control/amend.h"
#include "daemon/control/notify.h"
#include "daemon/control/waiters.h"
#include "daemon/core/metrics.h"
#include "daemon/core/quota.h"
#include "daemon/kernel/cells.h"
#include "policy/command/line.h"
#include "policy/rules/glob.h"
#include "policy/rules/target.h"

#define MAX_QUESTIONS_PER_CELL	  32
#define MAX_SLEEPERS_PER_QUESTION 64
/* For an answer that is to hold for good. The kernel follows only so many at once. */
#define MAX_READINGS_TRIED 1024
#define MAX_READINGS_KEPT  32

struct sleeper {
	uint32_t id;
	uint64_t thread;
};

/* All who try the same thing in one cell share a question. */
struct open_question {
	TAILQ_ENTRY(open_question) link;
	struct question question;
	struct cell *cell;
	struct record_text text;
	VEC(struct sleeper) sleepers;
	struct asker *asker;
	bool awaits_retry;
	bool yes;
	bool is_announced;
	uint64_t deadline;
	struct event *timer;
};

static TAILQ_HEAD(, open_question) questions = TAILQ_HEAD_INITIALIZER(questions);

static void question_close(struct open_question *open, enum cordon_cause cause)
{
	vec_for_each(sleeper, &open->sleepers)
		waiters_wake(sleeper->id, cause);
	TAILQ_REMOVE(&questions, open, link);
	quota_refund(cell_occupant(open->cell), RESOURCE_QUESTIONS, 1);
	open->cell->questions--;
	metrics->questions--;
	event_free(open->timer);
	if (open->asker)
		open->asker->answered(open->asker, cause, open->yes);
	free(open->sleepers.items);
	free(open);
}

static void on_timeout(int fd, short what, void *open)
{
	question_close(open, CORDON_UNANSWERED);
}

/* Its "why" belongs to @arena. */
static struct question describe(struct open_question *open, struct arena *arena)
{
	struct question question = open->question;
	struct decision decision;
	char *why = NULL;

	if (cell_decide(open->cell, question.right, question.key, &decision) &&
	    decision.outcome == OUTCOME_ASK)
		why = describe_decision(decision);
	if (open->asker && *open->asker->detail)
		set_error(&why, "%s; with %s", why ?: "asked for", open->asker->detail);
	question.name = open->cell->terms.name;
	question.profile = open->cell->terms.profile;
	question.why = arena_keep(arena, why);
	question.time_left = (open->deadline - MIN(open->deadline, now_ns())) / NS_PER_MS;
	question.waiting = open->sleepers.count || open->asker;
	return question;
}

/* As it would be written in a grant. */
static char *access_of(const struct open_question *open)
{
	__free char *key = describe_key(open->question.right, open->text.key);

	return format("%s=%s", right_names[open->question.right], key);
}

static void announce(int fd, short what, void *context);

static void announce_soon(void)
{
	event_base_once(events, -1, EV_TIMEOUT, announce, NULL, &(struct timeval){});
}

/* From the event loop, by when a new question has got whoever waits for it. */
static void announce(int fd, short what, void *context)
{
	__cleanup(arena_release) struct arena arena = {};
	struct open_question *open;

	TAILQ_FOREACH(open, &questions, link) {
		if (!open->is_announced && notify_has_room(open->cell)) {
			struct question question = describe(open, &arena);

			open->is_announced = true;
			notify_start(open->cell, &question, announce_soon);
		}
	}
}

static void record(const struct open_question *open, const struct cordon_event *event)
{
	__free char *access = access_of(open);

	/* It takes the place of a denial, and is no more to be displaced than one. */
	if (audit_admits(open->cell, CORDON_VERDICT_DENY))
		audit_control_event(open->cell, &(struct ucred){ (pid_t)event->pid, event->uid },
				    &(struct entry){ .op = "question",
						     .object = access,
						     .exe = *open->text.exe ? open->text.exe : NULL,
						     .process = event->label.process,
						     .question = open->question.id });
}

static struct open_question *question_new(struct cell *cell, const struct cordon_event *event,
					  const struct record_text *text)
{
	struct timeval timeout = after_ms(config.ask_timeout);
	struct open_question *open;

	if (cell->questions == MAX_QUESTIONS_PER_CELL ||
	    quota_charge(cell_occupant(cell), RESOURCE_QUESTIONS, 1, &ignored_error))
		return NULL;
	open = zalloc(sizeof(*open));
	open->cell = cell;
	open->text = *text;
	open->question =
		(struct question){ ++kernel.state->last_question, cell->id,
				   .pid = (pid_t)event->pid,	  .uid = event->uid,
				   .exe = open->text.exe,	  .right = op_right(event->op),
				   .key = open->text.key };
	open->deadline = now_ns() + config.ask_timeout * NS_PER_MS;
	open->timer = must(evtimer_new(events, on_timeout, open));
	evtimer_add(open->timer, &timeout);
	TAILQ_INSERT_TAIL(&questions, open, link);
	cell->questions++;
	metrics->questions++;
	metrics->questions_raised++;
	record(open, event);
	announce_soon();
	return open;
}

static struct open_question *question_for(struct cell *cell, const struct cordon_event *event,
					  const struct record_text *text)
{
	struct open_question *open;

	TAILQ_FOREACH(open, &questions, link) {
		if (open->cell == cell && open->question.right == op_right(event->op) &&
		    !open->asker && !strcmp(open->text.key, text->key))
			return open;
	}
	return question_new(cell, event, text);
}

bool questions_ask(struct cell *cell, const struct cordon_event *event, const char *key,
		   struct asker *asker)
{
	__free char *link = format("/proc/%u/exe", event->pid);
	struct record_text text = {};
	struct open_question *open;

	if (readlink(link, text.exe, sizeof(text.exe) - 1) < 0)
		*text.exe = '\0';
	memcpy(text.key, key, strnlen(key, sizeof(text.key) - 1));
	open = question_new(cell, event, &text);
	if (open)
		open->asker = asker;
	return open;
}

void questions_forget(struct asker *asker)
{
	struct open_question *open;

	TAILQ_FOREACH(open, &questions, link) {
		if (open->asker == asker) {
			open->asker = NULL;
			question_close(open, CORDON_UNANSWERED);
			return;
		}
	}
}

/* A thread that a signal woke asks again, under a new number. */
static bool add_sleeper(struct open_question *open, struct sleeper sleeper)
{
	vec_for_each(known, &open->sleepers) {
		if (known->thread == sleeper.thread) {
			*known = sleeper;
			return true;
		}
	}
	if (open->sleepers.count == MAX_SLEEPERS_PER_QUESTION)
		return false;
	vec_push(&open->sleepers, sleeper);
	return true;
}

static bool is_settled(struct cell *cell, enum right right, const char *key)
{
	struct decision decision;

	return cell_decide(cell, right, key, &decision) && decision.outcome != OUTCOME_ASK &&
	       decision.rule && rule_is_amendment(decision.rule);
}

void questions_raise(const struct cordon_record *record, int64_t sleeper)
{
	const struct cordon_event *event = &record->event;
	bool stale = clock_ns(CLOCK_BOOTTIME) - event->time > config.ask_timeout * NS_PER_MS;
	struct cell *cell = cell_by_id(event->cell);
	struct open_question *open = NULL;
	struct record_text text;

	record_unpack(record, &text);
	if (cell && cell->stage == STAGE_LIVE && !stale)
		open = question_for(cell, event, &text);
	if (open && sleeper == NOT_ASLEEP)
		open->awaits_retry = true;
	else if (sleeper != NOT_ASLEEP &&
		 (!open || !add_sleeper(open, (struct sleeper){ sleeper, event->thread })))
		waiters_wake(sleeper, CORDON_UNANSWERED);
}

void questions_withdraw(uint32_t id)
{
	struct open_question *open;

	TAILQ_FOREACH(open, &questions, link) {
		vec_for_each(sleeper, &open->sleepers) {
			if (sleeper->id != id)
				continue;
			*sleeper = open->sleepers.items[--open->sleepers.count];
			if (!open->sleepers.count && !open->awaits_retry)
				question_close(open, CORDON_UNANSWERED);
			return;
		}
	}
}

void questions_review(struct cell *cell)
{
	for (struct open_question *open = TAILQ_FIRST(&questions), *next; open && cell->questions;
	     open = next) {
		next = TAILQ_NEXT(open, link);
		if (open->cell == cell && (cell->stage != STAGE_LIVE ||
					   is_settled(cell, open->question.right, open->text.key)))
			question_close(open, CORDON_ALLOWED);
	}
}

static bool cell_exists(uint64_t id)
{
	return cell_by_id(id);
}

void questions_tidy(void)
{
	/* A call that waits for a second yes will need the first again. */
	answers_expire(now_ns() - MIN(now_ns(), config.ask_timeout * NS_PER_MS), cell_exists);
}

/* No one in a cell is. */
static bool calls_as_approver(const struct call *call)
{
	return !call->caller.confines.count &&
	       peer_is_in_groups(bufferevent_getfd(call->connection->stream), &config.approvers);
}

int handle_questions(struct call *call)
{
	bool is_approver = calls_as_approver(call);
	__cleanup(arena_release) struct arena reasons = {};
	__free question_vec shown = {};
	struct open_question *open;

	audit_catch_up(caller_cell(&call->caller));
	TAILQ_FOREACH(open, &questions, link) {
		if (is_approver || caller_may_change(&call->caller, open->cell))
			vec_push(&shown, describe(open, &reasons));
	}
	return call_answer(call, &(union reply){ .questions = shown });
}

static int put_yes(const struct open_question *open, uint64_t thread, char **error)
{
	if (!answer_store(open->cell->id, thread, open->text.key,
			  right_grants(open->question.right)))
		return fail(error, errno, "the kernel has no room for the answer: %m");
	return 0;
}

static int answer_once(struct open_question *open, bool yes, char **error)
{
	int ret = yes && open->awaits_retry ? put_yes(open, 0, error) : 0;

	for (size_t i = 0; yes && !ret && i < open->sleepers.count; i++)
		ret = put_yes(open, open->sleepers.items[i].thread, error);
	open->yes = yes;
	if (!ret)
		question_close(open, yes ? CORDON_ALLOWED : CORDON_DECLINED);
	return ret;
}

/* The keys that a question is about. */
struct asked_keys {
	struct reading_visitor visitor;
	const struct open_question *open;
	struct arena keys;
	size_t readings;
};

static bool always_goes_on(struct reading_visitor *visitor, const char *start)
{
	return true;
}

static bool keep_if_asked(struct reading_visitor *visitor, const char *key)
{
	struct asked_keys *asked = (struct asked_keys *)visitor;

	if (cell_outcome(asked->open->cell, key) == OUTCOME_ASK)
		arena_keep(&asked->keys, copy_string(key));
	return ++asked->readings <= MAX_READINGS_TRIED &&
	       asked->keys.blocks.count <= MAX_READINGS_KEPT;
}

static bool list_keys(struct asked_keys *asked)
{
	const struct open_question *open = asked->open;

	if (open->question.right == RIGHT_COMMANDS)
		return command_line_read(open->text.key, &asked->visitor);
	arena_keep(&asked->keys, copy_string(open->text.key));
	if (right_is_proxied(open->question.right) && strstr(open->text.key, "%2F"))
		arena_keep(&asked->keys, request_second_reading(open->text.key));
	return true;
}

/* A rule for this one object, and not for what lies beneath it. That settles the question. */
static int answer_always(struct call *call, const struct open_question *open, bool yes)
{
	__free char *text = describe_key(open->question.right, open->text.key);
	struct asked_keys asked = { { always_goes_on, keep_if_asked }, open };
	const char *exception = "what lies beneath it";
	struct decision decision;
	struct rule rule = { yes ? VERB_GRANT : VERB_DENY, open->question.right, .text = text,
			     .exceptions = { &exception, 1 } };
	int ret =
		list_keys(&asked) ?
			0 :
			fail(&call->error, E2BIG,
			     "this command can be read in too many ways; answer once, or use cordon grant");

	if (yes && cell_decide(open->cell, rule.right, open->text.key, &decision) &&
	    decision.rule && decision.rule->verb == VERB_THEN_ASK)
		ret = fail(&call->error, EPERM,
			   "a rule under \"after\" asks each time; answer once");
	for (size_t i = 0, count = asked.keys.blocks.count; i < count; i++) {
		byte_vec glob = {};

		bytes_append(&glob, "", 0);
		glob_quote(&glob, asked.keys.blocks.items[i]);
		vec_push(&rule.patterns, { .glob = arena_keep(&asked.keys, glob.items) });
		/* The kernel ends each word of a command with a slash. */
		vec_push(
			&rule.patterns,
			{ .except = true,
			  .glob = arena_keep(&asked.keys,
					     format(rule.right == RIGHT_COMMANDS ? "%s/?*" : "%s/*",
						    glob.items)) });
	}
	ret = ret ?: amend(call, open->cell, &rule, AMEND_ANSWER);
	arena_release(&asked.keys);
	free(rule.patterns.items);
	return ret;
}

int handle_answer(struct call *call)
{
	uint64_t id = call->request->answer.question;
	bool yes = call->request->answer.yes;
	struct entry entry = { .heading.verdict = yes ? CORDON_VERDICT_ALLOW : CORDON_VERDICT_DENY,
			       .op = "answer",
			       .question = id };
	bool is_approver = calls_as_approver(call);
	__free char *access = NULL;
	struct open_question *open;
	struct cell *cell;

	TAILQ_FOREACH(open, &questions, link) {
		if (open->question.id == id &&
		    (is_approver || caller_may_see(&call->caller, open->cell)))
			break;
	}
	if (!open)
		return fail(&call->error, ESRCH,
			    "there is no question %" PRIu64
			    "; it may have been answered, or run out of time",
			    id);
	cell = open->cell;
	if (!is_approver && !caller_may_change(&call->caller, cell))
		return fail(
			&call->error, EPERM,
			"a cell can be answered for only by its owner or an approver, from outside it");
	if (call->request->answer.always)
		return answer_always(call, open, yes);

	entry.object = access = access_of(open);
	/* First, so that what the answer leads to comes after it in the trail. */
	audit_control_event(cell, &call->connection->peer, &entry);
	return answer_once(open, yes, &call->error);
}
