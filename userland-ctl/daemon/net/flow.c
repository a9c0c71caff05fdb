// SPDX-License-Identifier: GPL-2.0
#include "daemon/net/flow.h"

#include "abi/automaton.h"
#include "daemon/audit/audit.h"
#include "daemon/cell/synthetic.h"
#include "daemon/cell/verdicts.h"
#include "daemon/control/entries.h"
#include "daemon/docker/names.h"
#include "daemon/kernel/network.h"
#include "daemon/net/networks.h"
#include "daemon/net/proxy.h"
#include "daemon/supervisor/channel.h"
#include "policy/match/match.h"
#include "policy/rules/hostname.h"

#define CONNECT CORDON_RIGHT(CONNECT)

/* One lookup is several questions: for each family, and in each search domain. */
#define LOOKUP_LASTS_NS (2000 * NS_PER_MS)
#define MAX_REPEATS	8

struct query {
	const struct gate_request *request;
	const struct cordon_flow *flow;
	struct cell *cell;	  /* the innermost */
	struct confines confines; /* without those that allow everything */
};

struct cell *flow_cells(const struct cordon_flow *flow, struct confines *confines)
{
	struct cell *innermost = NULL;
	struct confines all;

	confines->count = 0;
	confines_from_label(&all, &flow->label);
	if (all.count < CORDON_LABEL_CELLS && flow->label.cells[all.count])
		return NULL;
	for (size_t i = 0; i < all.count; i++) {
		if (all.cells[i]->slot == flow->innermost)
			innermost = all.cells[i];
		if (!cell_is_open(all.cells[i]))
			confines->cells[confines->count++] = all.cells[i];
	}
	return innermost;
}

static bool identify(struct query *query, const struct cordon_flow *flow)
{
	query->flow = flow;
	query->cell = flow_cells(flow, &query->confines);
	return query->cell;
}

static struct cordon_event event_of(const struct query *query)
{
	return (struct cordon_event){ .label = query->flow->label,
				      .pid = query->flow->pid,
				      .uid = query->flow->uid };
}

static void record(const struct query *query, struct cordon_event event, const char *key,
		   const char *via)
{
	event.label = query->flow->label;
	event.pid = query->flow->pid;
	event.uid = query->flow->uid;
	event.op = CORDON_OP_CONNECT;
	audit_verdict(query->cell, event, key, via);
}

/* Returns whether it goes on all the same. With @asks, the cell's rules leave it to a person. */
static bool refuse(const struct query *query, const struct cell *judge, enum cordon_cause cause,
		   bool asks, const char *key)
{
	bool pretends = cell_only_pretends(judge, asks ? OUTCOME_ASK : OUTCOME_DENY);

	if (query->request->is_trial)
		return false;
	record(query,
	       (struct cordon_event){ .cell = judge->id,
				      .cause = cause,
				      .verdict = pretends ? CORDON_VERDICT_WOULD_DENY :
							    CORDON_VERDICT_DENY },
	       key, cause == CORDON_NO_SITE || cause == CORDON_UNRESOLVED ? "" : query->flow->name);
	return pretends;
}

static bool all_allow(const struct query *query, const char *key, enum cordon_cause cause)
{
	for (size_t i = 0; i < query->confines.count; i++) {
		const struct cell *cell = query->confines.cells[i];
		uint32_t verdict = cell_verdict(cell, VIEW_EXACT, key);

		if (!(verdict & CONNECT) &&
		    !refuse(query, cell, cause, verdict_attainable(verdict) & CONNECT, key))
			return false;
	}
	return true;
}

static bool has_rules_on_requests(const struct cell *cell)
{
	return cell_in_kernel(cell)->flags & CORDON_CELL_INSPECTS;
}

/* The first cell that inspects requests to the name in @key, or NULL. */
static const struct cell *find_inspector(const struct query *query, const char *key)
{
	for (size_t i = 0; i < query->confines.count; i++) {
		const struct cell *cell = query->confines.cells[i];

		if (has_rules_on_requests(cell) &&
		    cell_verdict(cell, VIEW_EXACT, key) & CORDON_INSPECTED)
			return cell;
	}
	return NULL;
}

static char *site_key(const struct query *query)
{
	return format("%c%s:%04x", CORDON_KEY_NAME, query->request->text, query->flow->to.port);
}

static bool is_inspected(const struct query *query, struct gate_reply *reply)
{
	__free char *key = site_key(query), *error = NULL;

	if (!find_inspector(query, key))
		return false;
	if (proxy_prepare(&error))
		log_line("%s", error);
	return true;
}

static bool judge_redirect(const struct query *query, struct gate_reply *reply)
{
	__free char *text = format("%s:%u", query->request->text, query->flow->to.port);
	__free char *key = NULL, *error = NULL;

	/* Such as 1.2.3, which some take for an address. */
	if (network_key(text, &key, &error))
		key = site_key(query);
	reply->proxy = flow_proxy_for(query->request->text);
	if (!all_allow(query, key, CORDON_BY_RULE))
		return false;
	if (!query->request->is_trial)
		free(triggers_fire(&query->confines, query->cell, event_of(query),
				   CORDON_OP_CONNECT, key));
	return true;
}

static bool judge_site(const struct query *query, struct gate_reply *reply)
{
	__free char *key = site_key(query);
	const struct cell *inspector = find_inspector(query, key);

	return judge_redirect(query, reply) &&
	       (!inspector || refuse(query, inspector, CORDON_UNINSPECTED, false, key));
}

/* The folded view has the denies alone. */
static bool none_denies(const struct query *query, const char *key)
{
	for (size_t i = 0; i < query->confines.count; i++) {
		const struct cell *cell = query->confines.cells[i];

		if (!(verdict_attainable(cell_verdict(cell, VIEW_FOLDED, key)) & CONNECT) &&
		    !refuse(query, cell, CORDON_BY_RULE, false, key))
			return false;
	}
	return true;
}

static bool judge_address(const struct query *query, struct gate_reply *reply)
{
	__free char *key = endpoint_key(&query->request->endpoint);

	return none_denies(query, key) &&
	       (!query->request->is_local || all_allow(query, key, CORDON_LOCAL));
}

/* A rule has allowed the short name, so the full one need only not be denied. */
static bool judge_alias(const struct query *query, struct gate_reply *reply)
{
	__free char *key = site_key(query);

	return none_denies(query, key);
}

static bool cell_lives(const struct query *query, struct gate_reply *reply)
{
	return query->cell->stage == STAGE_LIVE;
}

char *flow_key(const struct cordon_flow *flow)
{
	return format("%c%s:%04x", CORDON_KEY_NAME, flow->name, flow->to.port);
}

static bool judge_unresolved(const struct query *query, struct gate_reply *reply)
{
	__free char *key = flow_key(query->flow);

	for (size_t i = 0; i < query->confines.count; i++) {
		const struct cell *cell = query->confines.cells[i];
		struct ruleset *ruleset = cell->placement.table->ruleset;

		if ((!ruleset_rules(ruleset)->count || ruleset->denies_addresses) &&
		    !refuse(query, cell, CORDON_UNRESOLVED, false, key))
			return false;
	}
	return true;
}

static bool judge_no_site(const struct query *query, struct gate_reply *reply)
{
	__free char *key = flow_key(query->flow);

	for (size_t i = 0; i < query->confines.count; i++) {
		const struct cell *cell = query->confines.cells[i];
		/* The key of no name at all, which only a rule for every host matches. */
		__free char *any = format("%c:%04x", CORDON_KEY_NAME, query->flow->to.port);

		if (!(cell_verdict(cell, VIEW_EXACT, any) & CONNECT) &&
		    !refuse(query, cell, CORDON_NO_SITE, false, key))
			return false;
	}
	return true;
}

static bool note_outcome(const struct query *query, struct gate_reply *reply)
{
	const struct cordon_flow *flow = query->flow;
	__free char *object = format("%s:%u", *flow->name ? flow->name : "DNS", flow->to.port);

	if (audit_admits(query->cell, CORDON_VERDICT_ALLOW))
		audit_control_event(query->cell, &(struct ucred){ (pid_t)flow->pid, flow->uid },
				    &(struct entry){ .op = "relay",
						     .process = flow->label.process,
						     .object = object,
						     .reason = query->request->text });
	return true;
}

/* The cell that keeps a name from being looked up, or NULL. A dry run waits for the connection. */
static const struct cell *find_objector(const struct query *query, const char *name, size_t length)
{
	__free char *key = format("%c%.*s:", CORDON_KEY_NAME, (int)length, name);
	char plain[CORDON_NAME_MAX + 1];
	struct confines enforcing = {};

	if (!hostname_from_ascii(name, length, plain))
		return query->cell;
	for (size_t i = 0; i < query->confines.count; i++) {
		if (query->confines.cells[i]->terms.mode != MODE_DRY_RUN)
			enforcing.cells[enforcing.count++] = query->confines.cells[i];
	}
	if (cells_share_a_port(&enforcing, key))
		return NULL;
	while (--enforcing.count && !cells_share_a_port(&enforcing, key))
		;
	return enforcing.cells[enforcing.count];
}

/* Whether this process was refused the name a moment ago. With @remember, it now has been. */
static bool was_just_refused(pid_t pid, const char *name, size_t length, bool remember)
{
	static struct {
		pid_t pid;
		uint64_t time;
		unsigned int repeats;
		char name[CORDON_NAME_MAX + 1];
	} recent[16];
	static size_t next;

	for (size_t i = 0; i < ARRAY_SIZE(recent); i++) {
		if (recent[i].pid == pid && now_ns() - recent[i].time < LOOKUP_LASTS_NS &&
		    !strncmp(recent[i].name, name, length) && !recent[i].name[length])
			return !remember || recent[i].repeats++ < MAX_REPEATS;
	}
	if (remember) {
		next = (next + 1) % ARRAY_SIZE(recent);
		recent[next] = (typeof(*recent)){ pid, now_ns() };
		memcpy(recent[next].name, name, length);
	}
	return false;
}

static void record_lookup(const struct query *query, const struct cell *judge)
{
	const char *name = query->request->text;
	size_t length = strlen(name), stem = query->request->stem_length;
	__free char *key = format("%c%s:", CORDON_KEY_NAME, name);
	pid_t pid = (pid_t)query->flow->pid;
	/* No rule is the answer to these, so they stay out of the report: an address's name, or a
	 * search. */
	bool quiet =
		glob_matches("*.arpa", name) ||
		cell_verdict(judge, VIEW_EXACT, key) >> VERDICT_QUIET_SHIFT & CONNECT ||
		(stem && stem < length &&
		 (was_just_refused(pid, name, stem, false) || !find_objector(query, name, stem)));

	if (!was_just_refused(pid, name, length, true))
		record(query,
		       (struct cordon_event){ .cell = judge->id,
					      .cause = CORDON_BY_RULE,
					      .verdict = CORDON_VERDICT_DENY,
					      .flags = quiet ? CORDON_EVENT_QUIET : 0 },
		       key, "");
}

static bool look_up(const struct query *query, struct gate_reply *reply)
{
	const char *name = query->request->text;
	const struct cell *objector;

	reply->synthetic = container_look_up(&query->confines, name);
	if (reply->synthetic)
		return true;
	objector = find_objector(query, name, strlen(name));
	if (objector) {
		record_lookup(query, objector);
		return false;
	}
	reply->synthetic = synthetic_for(query->cell, name);
	reply->failed = !reply->synthetic;
	if (reply->failed && audit_admits(query->cell, CORDON_VERDICT_DENY))
		audit_control_event(
			query->cell, &(struct ucred){ (pid_t)query->flow->pid, query->flow->uid },
			&(struct entry){ .heading.verdict = CORDON_VERDICT_DENY,
					 .op = "connect",
					 .process = query->flow->label.process,
					 .object = name,
					 .rule = "Cordon",
					 .reason = "there is no address left to stand for it" });
	return !reply->failed;
}

struct proxy flow_proxy_for(const char *name)
{
	const char *glob = config.direct;

	while (*glob && !glob_matches(glob, name))
		glob += strlen(glob) + 1;
	return *glob ? (struct proxy){} : config.proxy;
}

static bool claim(const struct gate_request *request, struct gate_reply *reply)
{
	const struct cordon_network *network = network_find(request->network);
	struct query query = { request };

	if ((!network && !network_is_own(request->network)) ||
	    !flow_take(request->network, &request->endpoint, &reply->flow) ||
	    !identify(&query, &reply->flow))
		return false;
	/* A cell could choose its container's name servers, and so where an allowed name leads. */
	if (network && !container_among(&query.confines)) {
		reply->network = request->network;
		reply->resolver = network->resolver;
	}
	reply->owner = query.cell->user;
	reply->has_ipv6 = (network ? network->listeners : kernel.state->listeners)[1].cookie &&
			  !container_among(&query.confines);
	reply->unconfigured = config.is_a_guess;
	for (size_t i = 0; i < query.confines.count; i++)
		reply->inspects |= has_rules_on_requests(query.confines.cells[i]);
	if (*reply->flow.name)
		reply->proxy = flow_proxy_for(reply->flow.name);
	return true;
}

void flow_answer(struct gate_request *request, struct gate_reply *reply)
{
	static bool (*const handlers[GATE_KINDS])(const struct query *query,
						  struct gate_reply *reply) = {
		[GATE_LOOK_UP] = look_up,	[GATE_SITE] = judge_site,
		[GATE_ADDRESS] = judge_address, [GATE_NO_SITE] = judge_no_site,
		[GATE_ALIAS] = judge_alias,	[GATE_UNRESOLVED] = judge_unresolved,
		[GATE_LIVES] = cell_lives,	[GATE_OUTCOME] = note_outcome,
		[GATE_INSPECTS] = is_inspected, [GATE_REDIRECT] = judge_redirect,
	};
	struct query query = { request };

	request->text[CORDON_NAME_MAX] = request->flow.name[CORDON_NAME_MAX] = '\0';
	if (request->kind == GATE_CLAIM)
		reply->yes = claim(request, reply);
	else if (request->kind == GATE_SOCKET)
		channel_attach(network_socket(request->network, request->endpoint.udp,
					      !endpoint_is_ipv4(&request->endpoint)));
	else if (request->kind < GATE_LISTENER && identify(&query, &request->flow))
		reply->yes = handlers[request->kind](&query, reply);
}
