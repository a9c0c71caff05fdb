// SPDX-License-Identifier: GPL-2.0
#include "daemon/net/inspection.h"

#include <stdio.h>

#include "audit/describe.h"
#include "daemon/control/judgement.h"
#include "daemon/kernel/secrets.h"
#include "daemon/net/branches.h"
#include "daemon/net/flow.h"
#include "policy/match/match.h"
#include "policy/rules/operation.h"
#include "policy/rules/target.h"

/* Its client has gone, if the proxy has not asked after a request for so long. */
#define ABANDONED_MS (30 * PROXY_POLL_MS)

/* One request, until the proxy has its verdict. */
struct inspection {
	struct judgement judgement;
	LIST_ENTRY(inspection) link;
	struct cordon_flow flow;
	uint64_t number;
	enum cordon_cause answer;
	bool only_screens;
	struct event *timer;
};

static LIST_HEAD(, inspection) pending;

/* A cell that has no rule on requests has had its say on the connection. */
static enum outcome outcome_in(const struct cell *cell, const char *key)
{
	__free char *second = request_second_reading(key);
	enum outcome one, other;

	if (!(cell_in_kernel(cell)->flags & CORDON_CELL_INSPECTS))
		return OUTCOME_ALLOW;
	one = cell_outcome(cell, key);
	other = second ? cell_outcome(cell, second) : one;
	return outcome_strictness(other) > outcome_strictness(one) ? other : one;
}

static enum proxy_answer judge(struct inspection *inspection, struct proxy_reply *reply)
{
	struct judgement *judgement = &inspection->judgement;
	enum cordon_cause cause = CORDON_ALLOWED;
	__free char *request = NULL;

	for (size_t i = 0; !cause && i < judgement->confines.count; i++)
		cause = judgement_screen(judgement, judgement->confines.cells[i]);
	if (!cause && !inspection->only_screens)
		cause = judgement_conclude(judgement, inspection->answer);
	if (!cause || cause == CORDON_ASKED)
		return cause ? PROXY_PENDING : PROXY_YES;
	request = operation_text(judgement->key);
	snprintf(reply->text, sizeof(reply->text), "denied %s %s: %s",
		 describe_op(judgement->event.op), request, judgement->why);
	return PROXY_NO;
}

static void on_answer(struct asker *asker, enum cordon_cause cause, bool yes)
{
	struct inspection *inspection = (struct inspection *)asker;

	if (yes)
		vec_push(&inspection->judgement.approved, inspection->judgement.asking);
	inspection->answer = cause;
	inspection->judgement.asking = 0;
}

static void inspection_free(struct inspection *inspection)
{
	judgement_release(&inspection->judgement);
	LIST_REMOVE(inspection, link);
	event_free(inspection->timer);
	free(inspection);
}

static void on_abandoned(int fd, short what, void *inspection)
{
	inspection_free(inspection);
}

static bool find_cells(struct judgement *judgement, const struct cordon_flow *flow)
{
	judgement->event =
		(struct cordon_event){ .label = flow->label,
				       .pid = flow->pid,
				       .uid = flow->uid,
				       .op = CORDON_OP_REQUEST + operation_right(judgement->key) -
					     RIGHT_REQUESTS };
	judgement->innermost = flow_cells(flow, &judgement->confines);
	return judgement->innermost && judgement->innermost->stage == STAGE_LIVE;
}

static enum proxy_answer proceed(struct inspection *inspection, struct proxy_reply *reply)
{
	struct timeval patience = after_ms(ABANDONED_MS);
	enum proxy_answer answer = PROXY_FAILED;

	if (find_cells(&inspection->judgement, &inspection->flow))
		answer = inspection->judgement.asking ? PROXY_PENDING : judge(inspection, reply);
	reply->number = inspection->number;
	if (answer == PROXY_PENDING)
		evtimer_add(inspection->timer, &patience);
	else
		inspection_free(inspection);
	return answer;
}

static enum proxy_answer begin(const struct proxy_request *request, struct proxy_reply *reply)
{
	struct inspection *inspection = zalloc(sizeof(*inspection));

	*inspection = (struct inspection){
		{ { "", on_answer },
		  operation_right(request->key),
		  outcome_in,
		  copy_string(request->key) },
		.flow = request->flow,
		.number = ++kernel.state->last_serial,
		.only_screens = request->kind == PROXY_SCREEN,
	};
	inspection->timer = must(evtimer_new(events, on_abandoned, inspection));
	LIST_INSERT_HEAD(&pending, inspection, link);
	return proceed(inspection, reply);
}

static enum body body_named_by(const struct rule *rule, const char *key, const char *second)
{
	vec_for_each(pattern, &rule->patterns) {
		size_t length;
		enum body body = operation_body(pattern->glob, &length);
		__free char *glob = body ? must(strndup(pattern->glob, length)) : NULL;

		if (glob && (glob_matches(glob, key) || (second && glob_matches(glob, second))))
			return body;
	}
	return BODY_OPAQUE;
}

/* A body is read only where some cell has a rule on what it may hold. */
static enum proxy_answer admit(const struct proxy_request *request, struct proxy_reply *reply)
{
	__free char *second = request_second_reading(request->key);
	struct confines confines;

	if (!flow_cells(&request->flow, &confines))
		return PROXY_FAILED;
	for (size_t i = 0; i < confines.count; i++) {
		const rule_vec *rules = ruleset_rules(confines.cells[i]->placement.table->ruleset);

		/* Its rules were lost, and only its automaton is left. */
		if (!rules->count &&
		    cell_in_kernel(confines.cells[i])->flags & CORDON_CELL_INSPECTS)
			return PROXY_FAILED;
		vec_for_each(rule, rules) {
			enum body body = right_is_proxied(rule->right) ?
						 body_named_by(rule, request->key, second) :
						 BODY_OPAQUE;

			/* One body cannot be read in two ways. */
			if (body && reply->number && reply->number != body)
				return PROXY_FAILED;
			reply->number = body ?: reply->number;
		}
	}
	return reply->number ? PROXY_READ_BODY : begin(request, reply);
}

static enum proxy_answer answer_on_branch(const struct proxy_request *request)
{
	struct confines confines;
	const struct cell *cell = flow_cells(&request->flow, &confines);

	if (!cell)
		return PROXY_FAILED;
	if (request->kind == PROXY_RECALL)
		return branch_is_own(request->flow.uid, request->key, request->commit) ? PROXY_YES :
											 PROXY_NO;
	branch_note(request->flow.uid, request->key, request->commit, request->number);
	return PROXY_YES;
}

static enum proxy_answer resume(uint64_t number, struct proxy_reply *reply)
{
	struct inspection *inspection;

	LIST_FOREACH(inspection, &pending, link) {
		if (inspection->number == number)
			return proceed(inspection, reply);
	}
	return PROXY_FAILED;
}

static enum proxy_answer note_ambiguous(const struct cordon_flow *flow)
{
	__cleanup(judgement_release) struct judgement judgement = { .key = flow_key(flow) };

	*judgement.key = KEY_REQUEST;
	if (find_cells(&judgement, flow))
		judgement_refuse(&judgement, judgement.innermost, CORDON_AMBIGUOUS);
	return PROXY_NO;
}

/* An inner cell's value may be an outer one's placeholder, so the inner comes first. */
static enum proxy_answer find_credential(const struct proxy_request *request,
					 struct proxy_reply *reply)
{
	__free char *host = flow_key(&request->flow);
	uint64_t skipped = 0;
	struct confines confines;

	if (!flow_cells(&request->flow, &confines))
		return PROXY_FAILED;
	for (size_t i = confines.count; i--;) {
		vec_for_each(credential, &confines.cells[i]->terms.credentials) {
			if (!*credential->placeholder || !credential_goes_to(credential, host) ||
			    (credential->only_reads && !request->only_reads) ||
			    skipped++ < request->number)
				continue;
			snprintf(reply->placeholder, sizeof(reply->placeholder), "%s",
				 credential->placeholder);
			snprintf(reply->name, sizeof(reply->name), "%s", credential->name);
			reply->number = credential->uses;
			secrets_find(confines.cells[i]->id, credential->name, reply->text);
			return PROXY_YES;
		}
	}
	return PROXY_NO;
}

void inspection_answer(struct proxy_request *request, struct proxy_reply *reply)
{
	request->key[sizeof(request->key) - 1] = request->flow.name[CORDON_NAME_MAX] = '\0';
	request->commit[MAX_COMMIT_LENGTH] = '\0';
	if (request->kind == PROXY_ADMIT && *request->key == KEY_REQUEST)
		reply->answer = admit(request, reply);
	else if (request->kind <= PROXY_JUDGE && *request->key == KEY_REQUEST)
		reply->answer = begin(request, reply);
	else if (request->kind == PROXY_RECALL || request->kind == PROXY_REMEMBER)
		reply->answer = answer_on_branch(request);
	else if (request->kind == PROXY_AWAIT)
		reply->answer = resume(request->number, reply);
	else if (request->kind == PROXY_AMBIGUOUS)
		reply->answer = note_ambiguous(&request->flow);
	else if (request->kind == PROXY_CREDENTIAL)
		reply->answer = find_credential(request, reply);
	if (!reply->answer)
		snprintf(reply->text, sizeof(reply->text), "the cell has ended");
}
