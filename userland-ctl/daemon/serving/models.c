// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/models.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "audit/describe.h"
#include "audit/hint.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/trail.h"
#include "daemon/cell/team.h"
#include "daemon/cell/verdicts.h"
#include "daemon/control/caller.h"
#include "daemon/kernel/secrets.h"
#include "daemon/net/flow.h"
#include "daemon/serving/providers.h"
#include "daemon/serving/spending.h"
#include "daemon/serving/usage.h"

#define MAX_OPEN_CALLS_PER_USER 512
#define MAX_PAYERS		(2 * CORDON_LABEL_CELLS)

/* Until it is settled, it keeps its cells from being freed. */
struct model_call {
	LIST_ENTRY(model_call) link;
	uint64_t number;
	struct cell *cell; /* the innermost */
	struct confines confines;
	struct payer payers[MAX_PAYERS];
	uint64_t periods[MAX_PAYERS];
	size_t payer_count;
	uint64_t reserved;
	struct ucred by;
	struct cordon_process process;
	char *key;
	char exe[CORDON_PATH_MAX];
	const struct cell *pretender; /* in a dry run, the cell that would have refused */
};

static LIST_HEAD(, model_call) open_calls;

/* Whether the cell has a rule of @verb that could be about one of the provider's models. */
static bool mentions(const struct cell *cell, enum verb verb, const struct provider *provider)
{
	struct ruleset *ruleset = cell->placement.table->ruleset;
	const rule_vec *rules = ruleset_rules(ruleset);

	for (size_t i = 0; ruleset->names_models && i < rules->count; i++) {
		const struct rule *rule = &rules->items[i];

		if (rule->right != RIGHT_MODELS || (rule->verb != verb && !rule->exceptions.count))
			continue;
		vec_for_each(pattern, &rule->patterns) {
			/* An exception to an allow is as a deny. */
			if ((pattern->except ? verb == VERB_DENY : rule->verb == verb) &&
			    provider_is_named(provider, pattern))
				return true;
		}
	}
	return false;
}

static bool may_use_some(const struct cell *cell, const struct provider *provider)
{
	__free char *key = format("%c%s", KEY_MODEL, provider->name);
	struct decision decision;

	return mentions(cell, VERB_ALLOW, provider) &&
	       cell_decide((struct cell *)cell, RIGHT_MODELS, key, &decision) &&
	       (decision.outcome != OUTCOME_DENY || !decision.rule);
}

static bool is_offered(const struct cell *cell, const struct provider *provider)
{
	bool offered = may_use_some(cell, provider);

	for (int i = 0; offered && i < CORDON_LABEL_CELLS && cell->enclosing[i]; i++) {
		const struct cell *outer = cell_by_id(cell->enclosing[i]);

		offered = outer && (cell_is_open(outer) || may_use_some(outer, provider));
	}
	return offered;
}

const struct provider *models_provider_for(const struct cell *cell, enum api api)
{
	const struct provider *first = NULL;

	/* If none lists the user, the gateway is still the one to say so. */
	vec_for_each(provider, &provider_set.providers) {
		if (provider->api != api || !is_offered(cell, provider))
			continue;
		if (provider_lists(provider, cell->user) ||
		    provider_find_own_key(provider, cell, NULL))
			return provider;
		first = first ?: provider->has_own_keys ? NULL : provider;
	}
	return first;
}

static void record(const struct model_call *call, struct entry *entry)
{
	entry->op = "model";
	entry->process = call->process;
	entry->object = call->key + 1;
	entry->exe = *call->exe ? call->exe : NULL;
	usage_count(&call->confines, call->key + 1, entry->bill);
	if (audit_admits(call->cell, entry->heading.verdict))
		audit_control_event(call->cell, &call->by, entry);
}

static enum ruling refuse(const struct model_call *call, const struct cell *judge,
			  enum ruling ruling, const char *rule, const char *why,
			  struct gateway_reply *answer)
{
	snprintf(answer->why, sizeof(answer->why), "cell %" PRIu64 " may not call %s: %s",
		 judge->id, call->key + 1, why);
	record(call, &(struct entry){ .heading.verdict = CORDON_VERDICT_DENY,
				      .rule = rule,
				      .reason = why,
				      .refused_by = judge == call->cell ? 0 : judge->id });
	return ruling;
}

/* A batch for one, or a request that leaves the choice to the provider. */
static bool is_for_any_model(const struct model_call *call, enum call_kind kind)
{
	return kind != CALL_CATALOG && !strchr(call->key, '/')[1];
}

static bool rules_allow(const struct cell *cell, const struct model_call *call,
			const struct provider *provider, enum call_kind kind)
{
	if (kind == CALL_CATALOG)
		return may_use_some(cell, provider);
	if (is_for_any_model(call, kind) && mentions(cell, VERB_DENY, provider))
		return false;
	return cell_verdict(cell, VIEW_EXACT, call->key) & right_bit(RIGHT_MODELS);
}

static enum ruling refuse_by_rule(const struct model_call *call, struct cell *judge,
				  enum call_kind kind, struct gateway_reply *answer)
{
	__free char *rule = NULL, *why = NULL, *flag = hint_argument(RIGHT_MODELS, call->key);
	struct decision decision = {};

	cell_decide(judge, RIGHT_MODELS, call->key, &decision);
	if (kind == CALL_UNKNOWN)
		why = copy_string("this endpoint is only for a cell that may use all the models");
	else if (is_for_any_model(call, kind))
		why = copy_string(
			"a request that does not name each of its models is only for a cell that may use all the models");
	else if (decision.rule)
		why = describe_decision(decision);
	else
		why = format("no rule allows it; add --allow %s", flag);
	rule = decision.rule ? origin_text(&decision.rule->origin) : copy_string("otherwise");
	return refuse(call, judge, RULING_FORBIDDEN, rule, why, answer);
}

static enum ruling judge_budget(const struct model_call *call, struct payer payer,
				const struct gateway_request *request, struct gateway_reply *answer)
{
	__free char *cost = limit_text(LIMIT_SPEND, request->cost), *why = NULL;
	__free char *left = limit_text(LIMIT_SPEND, spending_left(payer));

	if (spending_left(payer) == UNLIMITED)
		return RULING_GRANTED;
	answer->under_budget = true;
	if (*request->unbounded_by) {
		why = format("there is a budget, and %s", request->unbounded_by);
		return refuse(call, payer.cell, RULING_UNBOUNDED, "Cordon", why, answer);
	}
	if (request->cost <= spending_left(payer))
		return RULING_GRANTED;
	why = format(
		"it could cost $%s, and $%s of %sspend_usd is left; allow it less output, or raise the limit",
		cost, left, payer.is_team ? "the shared " : "");
	return refuse(call, payer.cell, RULING_TOO_DEAR, "Cordon", why, answer);
}

static enum ruling judge_model(struct model_call *call, const char *model, struct cell *cell,
			       const struct gateway_request *request, struct gateway_reply *answer)
{
	const struct provider *provider = &provider_set.providers.items[request->provider];
	__free char *key = format("%c%s/%s", KEY_MODEL, provider->name, model);
	/* So that a refusal names the model that is refused. */
	struct model_call part = *call;

	part.key = key;
	if (rules_allow(cell, &part, provider, request->call_kind))
		return RULING_GRANTED;
	if (cell->terms.mode != MODE_DRY_RUN)
		return refuse_by_rule(&part, cell, request->call_kind, answer);
	call->pretender = cell;
	return RULING_GRANTED;
}

static enum ruling judge_in(struct model_call *call, struct cell *cell,
			    const struct gateway_request *request, struct gateway_reply *answer)
{
	enum ruling ruling;

	if (cell->stage != STAGE_LIVE)
		return refuse(call, cell, RULING_FORBIDDEN, "Cordon", describe_cause(CORDON_ENDING),
			      answer);
	ruling = judge_model(call, request->model, cell, request, answer);
	for (size_t i = 0; ruling == RULING_GRANTED && i < request->others.count; i++)
		ruling = judge_model(call, request->others.names[i], cell, request, answer);
	if (ruling != RULING_GRANTED)
		return ruling;
	if (cell->terms.audit == AUDIT_STRICT &&
	    (*trail_problem() || cell_in_kernel(call->cell)->flags & CORDON_CELL_MUTED))
		return refuse(call, cell, RULING_UNAVAILABLE, "Cordon",
			      describe_cause(CORDON_UNRECORDED), answer);
	return RULING_GRANTED;
}

static size_t count_open_calls(uid_t uid)
{
	const struct model_call *call;
	size_t count = 0;

	LIST_FOREACH(call, &open_calls, link)
		count += call->by.uid == uid;
	return count;
}

static enum ruling judge(struct model_call *call, const struct gateway_request *request,
			 struct gateway_reply *answer)
{
	const struct provider *provider = &provider_set.providers.items[request->provider];
	const struct confines *confines = &call->confines;
	enum ruling ruling = RULING_GRANTED;

	if (provider->has_own_keys && !provider_find_own_key(provider, call->cell, answer->key))
		return refuse(call, call->cell, RULING_FORBIDDEN, "Cordon",
			      "it was started with no key for this provider", answer);
	if (!provider->has_own_keys && !provider_admits(provider, &call->by))
		return refuse(
			call, call->cell, RULING_FORBIDDEN, "Cordon",
			provider->gids.count ?
				"the provider's \"users\" and \"groups\" do not list this user" :
				"the provider's \"users\" do not list this user",
			answer);
	if (config.is_a_guess)
		return refuse(call, call->cell, RULING_UNAVAILABLE, "Cordon",
			      CONFIG_FILE " is bad, and may name a proxy", answer);
	if (count_open_calls(call->by.uid) >= MAX_OPEN_CALLS_PER_USER)
		return refuse(call, call->cell, RULING_UNAVAILABLE, "Cordon",
			      "this user has too many calls under way", answer);
	for (size_t i = 0; ruling == RULING_GRANTED && i < confines->count; i++)
		ruling = judge_in(call, confines->cells[i], request, answer);
	for (size_t i = 0; ruling == RULING_GRANTED && i < call->payer_count; i++)
		ruling = judge_budget(call, call->payers[i], request, answer);
	return ruling;
}

/* A process can be in two cells of one team, which pays once. */
static void find_payers(struct model_call *call)
{
	for (size_t i = 0; i < call->confines.count; i++) {
		struct payer team = { call->confines.cells[i], true };
		bool pays = spending_left(team) != UNLIMITED;

		for (size_t j = 0; j < i; j++)
			pays &= !cell_is_in_team(call->confines.cells[j], team_of(team.cell)) ||
				!call->confines.cells[j]->terms.shared.are_set;
		if (pays)
			call->payers[call->payer_count++] = team;
		call->payers[call->payer_count++] = (struct payer){ team.cell };
	}
}

static enum ruling draw(struct model_call *call, struct gateway_reply *answer)
{
	const struct payer *payers = call->payers;
	__free char *error = NULL;
	size_t paid = 0;

	while (paid < call->payer_count &&
	       !spending_reserve(payers[paid], call->reserved, &call->periods[paid], &error))
		paid++;
	if (paid == call->payer_count)
		return RULING_GRANTED;
	while (paid--)
		spending_settle(payers[paid], call->periods[paid], call->reserved, 0);
	return refuse(call, call->cell, RULING_UNAVAILABLE, "Cordon", error, answer);
}

static void hold_cells(const struct model_call *call, int change)
{
	for (size_t i = 0; i < call->confines.count; i++) {
		call->confines.cells[i]->model_calls += change;
		cell_wake(call->confines.cells[i]);
	}
}

static enum ruling reserve(const struct gateway_request *request, struct gateway_reply *answer)
{
	__free struct model_call *call = zalloc(sizeof(*call));
	__free char *link = format("/proc/%u/exe", request->flow.pid), *key = NULL, *host = NULL;
	const struct provider *provider;
	enum ruling ruling;

	flow_cells(&request->flow, &call->confines);
	call->cell = caller_cell(&(struct caller){ .confines = call->confines });
	if (!call->cell || request->provider >= provider_set.providers.count) {
		snprintf(answer->why, sizeof(answer->why), "the caller's cell has ended");
		return RULING_FORBIDDEN;
	}
	provider = &provider_set.providers.items[request->provider];
	call->key = key = format("%c%s/%s", KEY_MODEL, provider->name, request->model);
	call->by = (struct ucred){ (pid_t)request->flow.pid, request->flow.uid };
	call->process = request->flow.label.process;
	if (readlink(link, call->exe, sizeof(call->exe) - 1) < 0)
		*call->exe = '\0';

	find_payers(call);
	ruling = judge(call, request, answer);
	call->reserved = answer->under_budget ? request->cost : 0;
	ruling = ruling == RULING_GRANTED ? draw(call, answer) : ruling;
	if (ruling != RULING_GRANTED)
		return ruling;

	host = must(strndup(provider->host, strrchr(provider->host, ':') - provider->host));
	if (!network_key_is_loopback(provider->host_key))
		answer->proxy = flow_proxy_for(host);
	answer->call = call->number = ++kernel.state->last_serial;
	hold_cells(call, 1);
	LIST_INSERT_HEAD(&open_calls, call, link);
	key = NULL;
	call = NULL;
	return RULING_GRANTED;
}

static const char *remark_on(const struct model_call *call, const struct gateway_request *request)
{
	if (request->has_failed)
		return "the provider failed, so only what came before that is charged";
	if (!request->is_unreported && request->is_premium)
		return "it was served at a premium rate";
	if (!request->is_unreported)
		return request->status ? NULL : "the provider was not reached";
	return call->reserved ? "no final usage came, so its worst cost is charged" :
				"no final usage came";
}

static void settle(struct model_call *call, const struct gateway_request *request)
{
	const struct usage *usage = &request->usage;
	uint64_t cost = request->is_unreported ? MAX(call->reserved, request->cost) : request->cost;
	struct bill bill = { usage->input,
			     usage->output,
			     usage->cache_read,
			     usage->cache_write + usage->hour_cache_write,
			     cost,
			     request->status,
			     request->is_unpriced || (request->is_unreported && !call->reserved) };

	for (size_t i = 0; i < call->payer_count; i++)
		spending_settle(call->payers[i], call->periods[i], call->reserved, cost);
	record(call,
	       &(struct entry){ .heading.verdict = call->pretender ? CORDON_VERDICT_WOULD_DENY :
								     CORDON_VERDICT_ALLOW,
				.reason = remark_on(call, request),
				.bill = &bill });
	hold_cells(call, -1);
	LIST_REMOVE(call, link);
	free(call->key);
	free(call);
}

void models_give_up(void)
{
	while (!LIST_EMPTY(&open_calls))
		settle(LIST_FIRST(&open_calls), &(struct gateway_request){ .is_unreported = true });
}

static enum ruling settle_by_number(const struct gateway_request *request)
{
	struct model_call *call;

	LIST_FOREACH(call, &open_calls, link) {
		if (call->number == request->call) {
			settle(call, request);
			return RULING_GRANTED;
		}
	}
	return RULING_UNAVAILABLE;
}

static enum ruling find_own_prices(const struct gateway_request *request,
				   struct gateway_reply *answer)
{
	struct confines confines;

	if (flow_cells(&request->flow, &confines))
		secrets_find(confines.cells[0]->id, OWN_PRICES, answer->key);
	return RULING_GRANTED;
}

void models_serve(struct gateway_request *request, struct gateway_reply *answer)
{
	request->model[sizeof(request->model) - 1] = '\0';
	request->unbounded_by[sizeof(request->unbounded_by) - 1] = '\0';
	request->others.count = MIN(request->others.count, MAX_OTHER_MODELS);
	for (size_t i = 0; i < request->others.count; i++)
		request->others.names[i][MAX_MODEL_LENGTH] = '\0';
	request->cost = MIN(request->cost, MAX_LIMIT);
	switch (request->kind) {
	case GATEWAY_START:
		models_give_up();
		answer->ruling = RULING_GRANTED;
		break;
	case GATEWAY_PRICES:
		answer->ruling = find_own_prices(request, answer);
		break;
	case GATEWAY_RESERVE:
		answer->ruling = reserve(request, answer);
		break;
	case GATEWAY_SETTLE:
		answer->ruling = settle_by_number(request);
	}
}
