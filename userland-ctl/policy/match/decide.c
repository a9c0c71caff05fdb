// SPDX-License-Identifier: GPL-2.0
#include "policy/match/decide.h"

#include <sys/param.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/command/line.h"
#include "policy/compile/nfa.h"
#include "policy/match/match.h"
#include "policy/match/shortlist.h"
#include "policy/rules/entries.h"
#include "policy/rules/network.h"
#include "policy/rules/target.h"

const char *const outcome_names[OUTCOMES] = { "allow", "deny", "ask", "review" };

struct query {
	const struct boundary *boundary;
	const char *key;
	enum right right;
	uint64_t effort;
	uint32_t variables;	 /* that lead the key */
	struct match matches[2]; /* the second for a pattern that narrows the one in the first */
};

static bool spend(struct query *query, uint64_t steps)
{
	query->effort -= steps < query->effort ? steps : query->effort;
	return query->effort;
}

static bool has_pattern(struct query *query, const struct rule *rule, bool narrows, enum role role,
			const char *only_end);

/* Whether @pattern, begun at @start, names the key or a directory above it. */
static bool names(struct query *query, const struct rule *rule, bool narrows,
		  const struct pattern *pattern, const char *start, const char *only_end)
{
	struct match *match = &query->matches[!!only_end];

	if (!spend(query, match_run(match, pattern->glob, start)))
		return false;
	for (size_t i = 0; i < match->count; i++) {
		const char *end = match->places[i];

		if (*end && rule->qualifier == NOT_BENEATH && !pattern->except)
			continue;
		if (only_end ? end == only_end :
			       pattern->except || !narrows ||
				       !has_pattern(query, rule, narrows, ROLE_NARROWS, end))
			return true;
	}
	return false;
}

static bool names_key(struct query *query, const struct rule *rule, bool narrows,
		      const struct pattern *pattern, const char *only_end)
{
	if (!pattern->variable)
		return names(query, rule, narrows, pattern, query->key, only_end);
	vec_for_each(known, &query->boundary->values) {
		const char *rest = known->variable == pattern->variable ?
					   text_after(query->key, known->path) :
					   NULL;

		if (spend(query, 1) && rest && names(query, rule, narrows, pattern, rest, only_end))
			return true;
	}
	return false;
}

/* Most patterns part from the key within a few bytes, which takes no matcher to see. */
static inline bool may_name(struct query *query, const struct pattern *pattern)
{
	size_t same = 0;

	if (pattern->variable)
		return spend(query, 1) && query->variables >> pattern->variable & 1;
	while (pattern->glob[same] == query->key[same] && glob_is_literal(pattern->glob[same]))
		same++;
	return spend(query, 1 + same) && !glob_is_literal(pattern->glob[same]);
}

static bool has_pattern(struct query *query, const struct rule *rule, bool narrows, enum role role,
			const char *only_end)
{
	vec_for_each(pattern, &rule->patterns) {
		if (may_name(query, pattern) && pattern_role(pattern, narrows) == role &&
		    names_key(query, rule, narrows, pattern, only_end))
			return true;
	}
	return false;
}

static bool covers(struct query *query, const struct rule *rule)
{
	bool narrows = rule->exceptions.count && rule_narrows(rule);

	return has_pattern(query, rule, narrows, ROLE_MATCHES, NULL) &&
	       !has_pattern(query, rule, narrows, ROLE_EXCLUDES, NULL);
}

static bool concerns(const struct query *query, const struct rule *rule, bool offering)
{
	const char *tmp = rule->qualifier == UNLESS_KNOWN ?
				  variable_path(&query->boundary->values, VARIABLE_TMP) :
				  NULL;

	/* The file decides that, and not its name. */
	if (rule->qualifier == UNLESS_UNSHARED)
		return false;
	if (query->right == RIGHT_OWN || (tmp && path_beneath(query->key, tmp)))
		return rule->right == RIGHT_OWN;
	return (offering ? right_grants(rule->right) : rule_bits(rule)) & right_bit(query->right);
}

static bool is_lifted(struct query *query, const struct rule *deny)
{
	spend(query, query->boundary->rules.count);
	return vec_find(rule, &query->boundary->rules,
			rule->verb == VERB_LIFT && rule->reach >> deny->layer & 1 &&
				concerns(query, rule, false) && covers(query, rule));
}

/* With @offering, an ask counts for what a yes to it grants, and not for what it covers. */
static const struct rule *find(struct query *query, enum verb verb, bool offering)
{
	const struct rule *mask = NULL;

	if (!spend(query, query->boundary->rules.count / 2))
		return NULL;
	vec_for_each(rule, &query->boundary->rules) {
		if (rule->verb != verb || (mask && rule->masks) ||
		    (rule_is_then(rule) && !(query->boundary->fired >> rule->entry & 1)) ||
		    !concerns(query, rule, offering) || !covers(query, rule) ||
		    ((verb == VERB_DENY || verb == VERB_REVIEW) && is_lifted(query, rule)))
			continue;
		/* Any other deny beats it. */
		if (!rule->masks)
			return rule;
		mask = rule;
	}
	return mask;
}

/* The first rule on requests that lets a cell reach @host, or with @lists the first allow there. */
static const struct rule *find_for_host(struct query *query, const char *host, bool lists)
{
	vec_for_each(rule, &query->boundary->rules) {
		if (!right_is_proxied(rule->right) ||
		    !(lists ? rule->verb == VERB_ALLOW : rule_opens(rule)))
			continue;
		vec_for_each(pattern, &rule->patterns) {
			__free char *glob = request_host(pattern->glob);

			if (!spend(query, strlen(glob) * strlen(host)))
				return NULL;
			if (!pattern->except && glob_matches(glob, host))
				return rule;
		}
	}
	return NULL;
}

static struct decision weigh(struct query *query, bool with_denies)
{
	const struct rule *rule, *allow;

	if (with_denies && (rule = find(query, VERB_DENY, false)))
		return (struct decision){ OUTCOME_DENY, rule };
	allow = find(query, VERB_GRANT, false);
	if (!allow) {
		allow = find(query, VERB_ALLOW, false);
		if (!allow && *query->key == CORDON_KEY_NAME)
			allow = find_for_host(query, query->key, false);
		if ((rule = find(query, VERB_ASK, !allow)))
			return (struct decision){ OUTCOME_ASK, rule };
	}
	if (allow && with_denies && (rule = find(query, VERB_REVIEW, false)))
		return (struct decision){ OUTCOME_REVIEW, rule };
	if (allow)
		return (struct decision){ OUTCOME_ALLOW, allow };
	if ((rule = find(query, VERB_OTHERWISE, false)) && !find(query, VERB_QUIET, false))
		return (struct decision){ OUTCOME_ASK, rule };
	return (struct decision){ OUTCOME_DENY, NULL };
}

/* What the triggers that have fired leave of @decision. */
static struct decision tighten(struct query *query, struct decision decision)
{
	const struct rule *rule;

	if (!query->boundary->fired || (decision.outcome == OUTCOME_DENY && decision.rule))
		return decision;
	if ((rule = find(query, VERB_THEN_DENY, false)))
		return (struct decision){ OUTCOME_DENY, rule };
	if (decision.outcome != OUTCOME_DENY && (rule = find(query, VERB_THEN_ASK, false)))
		return (struct decision){ OUTCOME_ASK, rule };
	return decision;
}

static struct query query_new(const struct boundary *boundary, enum right right, const char *key,
			      const uint64_t *effort)
{
	struct query query = { boundary, key, right, effort ? *effort : UINT64_MAX,
			       variables_leading(boundary, key) };

	for (size_t i = 0; i < ARRAY_SIZE(query.matches); i++)
		match_init(&query.matches[i], strlen(key));
	return query;
}

static void query_release(struct query *query)
{
	for (size_t i = 0; i < ARRAY_SIZE(query->matches); i++)
		match_release(&query->matches[i]);
}

static struct decision decide_key(const struct boundary *boundary, enum right right,
				  const char *key, uint64_t *effort)
{
	__cleanup(query_release) struct query query = query_new(boundary, right, key, effort);
	struct decision decision = weigh(&query, true);

	if (right == RIGHT_COMMANDS && !decision.rule)
		decision.outcome = OUTCOME_ALLOW;
	decision = tighten(&query, decision);
	*effort = query.effort;
	return decision;
}

int outcome_strictness(enum outcome outcome)
{
	return outcome == OUTCOME_DENY ? 3 : outcome == OUTCOME_ASK ? 2 : outcome == OUTCOME_REVIEW;
}

static struct decision stricter(struct decision one, struct decision other)
{
	int difference = outcome_strictness(other.outcome) - outcome_strictness(one.outcome);

	return difference > 0 || (!difference && !one.rule) ? other : one;
}

struct command_query {
	struct reading_visitor visitor;
	const struct boundary *boundary;
	uint64_t effort;
	struct decision decision;
};

/* Whether @glob matches @start, and then names another operand. */
static bool has_further_operand(const char *glob, const char *start)
{
	const char *end = strchr(glob, '/');
	__free char *head = NULL;

	for (const char *slash = start; end && (slash = strchr(slash, '/')); slash++)
		end = strchr(end + 1, '/');
	if (!end || end[1] != CORDON_KEY_OPERAND)
		return false;
	head = must(strndup(glob, end - glob));
	return glob_matches(head, start);
}

static bool a_rule_goes_on(struct reading_visitor *visitor, const char *start)
{
	struct command_query *query = (struct command_query *)visitor;

	vec_for_each(rule, &query->boundary->rules) {
		for (size_t i = 0; rule->right == RIGHT_COMMANDS && i < rule->patterns.count; i++) {
			const char *glob = rule->patterns.items[i].glob;

			query->effort -= MIN(query->effort, strlen(glob) * strlen(start));
			if (!query->effort || has_further_operand(glob, start))
				return query->effort;
		}
	}
	return false;
}

static bool weigh_reading(struct reading_visitor *visitor, const char *key)
{
	struct command_query *query = (struct command_query *)visitor;

	query->decision = stricter(
		query->decision, decide_key(query->boundary, RIGHT_COMMANDS, key, &query->effort));
	return query->effort && query->decision.outcome != OUTCOME_DENY;
}

static struct decision decide_command(const struct boundary *boundary, const char *line,
				      uint64_t *effort)
{
	struct command_query query = { { a_rule_goes_on, weigh_reading }, boundary, *effort };

	command_line_read(line, &query.visitor);
	*effort = query.effort;
	return query.decision;
}

/* What the rules on its host say of a request that no rule of its own covers. */
static struct decision weigh_host(struct query *host)
{
	const struct rule *rule = NULL;

	if (!find_for_host(host, host->key, true))
		rule = find(host, VERB_GRANT, false)	     ?:
			       find(host, VERB_ALLOW, false) ?:
							       find(host, VERB_ASK, false);
	if (rule)
		return (struct decision){ OUTCOME_ALLOW, rule };
	rule = find(host, VERB_OTHERWISE, false);
	return (struct decision){ rule ? OUTCOME_ASK : OUTCOME_DENY, rule };
}

static struct decision decide_request(const struct boundary *boundary, const char *key,
				      uint64_t *effort)
{
	struct decision decision = decide_key(boundary, RIGHT_REQUESTS, key, effort);
	__free char *name = request_host(key);
	__cleanup(query_release) struct query host =
		query_new(boundary, RIGHT_CONNECT, name, effort);
	__cleanup(query_release) struct query request =
		query_new(boundary, RIGHT_REQUESTS, key, effort);
	const struct rule *closed = find(&host, VERB_DENY, false);

	if (closed)
		decision = (struct decision){ OUTCOME_DENY, closed };
	else if (!decision.rule)
		decision = tighten(&request, weigh_host(&host));
	*effort = host.effort;
	return decision;
}

struct decision decide(const struct boundary *boundary, enum right right, const char *key,
		       uint64_t *effort)
{
	__free char *second = right_is_proxied(right) ? request_second_reading(key) : NULL;
	uint64_t unlimited = UINT64_MAX;
	struct decision decision;

	effort = effort ?: &unlimited;
	if (right == RIGHT_COMMANDS && *key == CORDON_KEY_COMMAND_LINE)
		return decide_command(boundary, key, effort);
	if (!right_is_proxied(right))
		return decide_key(boundary, right, key, effort);
	decision = decide_request(boundary, key, effort);
	return second ? stricter(decision, decide_request(boundary, second, effort)) : decision;
}

struct decision decide_without_denies(const struct boundary *boundary, enum right right,
				      const char *key, uint64_t *effort)
{
	__cleanup(query_release) struct query query = query_new(boundary, right, key, effort);
	struct decision decision;

	if (right_is_proxied(right))
		return decide(boundary, right, key, effort);
	decision = weigh(&query, false);
	*effort = query.effort;
	return decision;
}

const struct rule *decide_find_rule(const struct boundary *boundary, enum verb verb,
				    enum right right, const char *key)
{
	__cleanup(query_release) struct query query = query_new(boundary, right, key, NULL);

	return find(&query, verb, false);
}

struct decision decide_own(const struct boundary *boundary, const char *key)
{
	__free char *directory = must(strndup(key, (strrchr(key, '/') ?: key) - key));
	const struct rule *allow = decide_find_rule(boundary, VERB_ALLOW, RIGHT_OWN, key);
	const struct rule *deny = decide_find_rule(boundary, VERB_DENY, RIGHT_OWN, key);

	/* The shared directory itself is nobody's own. */
	if (!allow || !decide_find_rule(boundary, VERB_ALLOW, RIGHT_OWN, directory))
		return (struct decision){ OUTCOME_DENY, NULL };
	return (struct decision){ deny ? OUTCOME_DENY : OUTCOME_ALLOW, deny ?: allow };
}

bool credential_goes_to(const struct credential *credential, const char *host)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec globs = {};

	vec_for_each(text, &credential->hosts)
		network_name_patterns(*text, &arena, &globs, &ignored_error);
	return vec_find(glob, &globs, glob_matches(*glob, host));
}
