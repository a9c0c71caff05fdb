// SPDX-License-Identifier: GPL-2.0
#include "policy/compile/nfa.h"

#include <errno.h>

#include "base/text.h"
#include "policy/compile/casefold.h"
#include "policy/rules/entries.h"
#include "policy/rules/target.h"

/* Looking through a node's children is linear, and only sets can make them many. */
#define MAX_SIBLINGS 1024

struct builder {
	struct nfa *nfa;
	const variable_vec *values;
	uint8_t class_of[MAX_LAYERS + 1];
	uint8_t own_bits;
	char **error;
};

static int classify_layers(struct builder *builder, const rule_vec *rules)
{
	uint64_t reach[MAX_LAYERS + 1] = {}, classes[MAX_DENY_CLASSES] = {};
	size_t count = 1;

	vec_for_each(rule, rules) {
		if (rule->verb == VERB_LIFT)
			reach[rule->layer] |= rule->reach;
	}
	for (int layer = 0; layer <= MAX_LAYERS; layer++) {
		uint64_t lifters = 0;
		size_t group = 0;

		for (int lifter = 0; lifter <= MAX_LAYERS; lifter++)
			lifters |= (reach[lifter] >> layer & 1) << lifter;
		while (group < count && classes[group] != lifters)
			group++;
		if (group == MAX_DENY_CLASSES)
			return fail(builder->error, E2BIG,
				    "too many profiles have \"lift\" rules; up to %d in a chain do",
				    MAX_DENY_CLASSES - 1);
		classes[group] = lifters;
		count += group == count;
		builder->class_of[layer] = group;
	}
	return 0;
}

static struct effect effect_of_own(const struct builder *builder, const struct rule *rule)
{
	struct effect effect = { .owned = rule->verb == VERB_ALLOW ? builder->own_bits : 0 };

	if (rule->verb == VERB_DENY)
		effect.own_denied = 1 << builder->class_of[rule->layer];
	for (int layer = 0; rule->verb == VERB_LIFT && layer <= MAX_LAYERS; layer++)
		effect.own_lifted |= (rule->reach >> layer & 1) << builder->class_of[layer];
	return effect;
}

static struct effect effect_of(const struct builder *builder, const struct rule *rule)
{
	uint64_t bits = rule_bits(rule);
	uint64_t in_class = bits << 8 * builder->class_of[rule->layer];
	struct effect effect = {};

	if (rule->verb == VERB_PROGRAM_DIR)
		return (struct effect){ .owned = bits };
	if (rule->right == RIGHT_OWN)
		return effect_of_own(builder, rule);
	if (rule->qualifier == UNLESS_UNSHARED)
		return (struct effect){ .denied_unless_unshared =
						1 << builder->class_of[rule->layer] };
	if (rule->qualifier == NOT_BENEATH)
		return (struct effect){ .entry_reviewed = 1 << builder->class_of[rule->layer] };
	if (rule->verb == VERB_ALLOW || rule->verb == VERB_GRANT)
		effect.allowed = bits;
	if (rule->verb == VERB_GRANT)
		effect.settled = bits;
	if (rule->verb == VERB_OTHERWISE)
		effect.otherwise = bits;
	if (rule->verb == VERB_ASK) {
		effect.questioned = bits;
		effect.offered = right_grants(rule->right);
	}
	if (rule->verb == VERB_QUIET)
		effect.quiet = bits;
	/* A deny includes the two weaker kinds, which then add no states beneath it. */
	if (rule->verb == VERB_DENY)
		effect.denied_unless_known = in_class;
	if (rule->verb == VERB_DENY && !rule->qualifier)
		effect.denied = in_class;
	if (rule->verb == VERB_REVIEW || effect.denied)
		effect.reviewed = in_class;
	if (rule->verb == VERB_DENY && bits & CORDON_RIGHT(READ) && !rule->masks)
		effect.unmasked = 1 << builder->class_of[rule->layer];
	for (int layer = 0; rule->verb == VERB_LIFT && layer <= MAX_LAYERS; layer++) {
		if (!(rule->reach >> layer & 1))
			continue;
		effect.lifted |= bits << 8 * builder->class_of[layer];
		effect.unmasked |= !!(bits & CORDON_RIGHT(READ)) << builder->class_of[layer];
	}
	/* So that beneath a lift it makes no difference which of those rules have matched. */
	if (effect.lifted)
		effect.denied = effect.denied_unless_known = effect.reviewed = effect.lifted;
	return effect;
}

static uint32_t new_node(struct nfa *nfa)
{
	vec_extend(&nfa->nodes, 1);
	return nfa->nodes.count - 1;
}

static bool stands_for(const struct nfa *nfa, const struct nfa_node *node,
		       const struct token *token, const struct effect *effect)
{
	if (node->kind != token->kind)
		return false;
	/* Rules of different effects do not share one, so that each can be dropped by itself. */
	if (token->kind == TOKEN_GLOBSTAR)
		return !memcmp(&nfa->effects.items[node->subtree], effect, sizeof(*effect));
	if (token->kind == TOKEN_SET)
		return !memcmp(&nfa->sets.items[node->set], &token->set, sizeof(token->set));
	return node->byte == token->byte;
}

/* Moves *@at to its child for @token, which it makes if need be. */
static int descend(struct builder *builder, uint32_t *at, const struct token *token,
		   const struct effect *effect)
{
	struct nfa *nfa = builder->nfa;
	uint32_t child = nfa->nodes.items[*at].child, siblings = 0;
	struct nfa_node *parent, *node;

	for (; child; child = nfa->nodes.items[child].sibling, siblings++) {
		if (stands_for(nfa, &nfa->nodes.items[child], token, effect)) {
			*at = child;
			return 0;
		}
	}
	if (nfa->nodes.count == MAX_NFA_NODES || siblings == MAX_SIBLINGS)
		return fail(
			builder->error, E2BIG,
			"the patterns have over %d characters, or %d ways to go on from one place",
			MAX_NFA_NODES, MAX_SIBLINGS);

	child = new_node(nfa);
	parent = &nfa->nodes.items[*at];
	node = &nfa->nodes.items[child];
	*node = (struct nfa_node){ .sibling = parent->child,
				   .subtree = parent->subtree,
				   .kind = token->kind,
				   .byte = token->byte };
	if (token->kind == TOKEN_SET) {
		node->set = nfa->sets.count;
		vec_push(&nfa->sets, token->set);
		parent->has_wide_set |= byte_set_has(&token->set, 0);
	}
	if (token->kind == TOKEN_GLOBSTAR) {
		node->subtree = nfa->effects.count;
		vec_push(&nfa->effects, *effect);
	}
	parent->opens_loop |= token->kind == TOKEN_STAR || token->kind == TOKEN_GLOBSTAR;
	parent->child = child;
	*at = child;
	return 0;
}

static void fold_token(struct token *token)
{
	token->byte = fold_case(token->byte);
	for (uint8_t byte = 'A'; token->kind == TOKEN_SET && byte <= 'Z'; byte++) {
		if (byte_set_has(&token->set, byte))
			byte_set_add(&token->set, fold_case(byte));
	}
}

/* One pattern on its way into the tree. */
struct insertion {
	const struct pattern *pattern;
	const struct effect *effect;
	enum view view;
	enum cordon_part part;
	enum role role;
	bool has_exceptions; /* its rule does */
	bool denies;
	bool names_shared_entries;
	bool may_start_later;
};

static void end_pattern(struct nfa *nfa, uint32_t at, const struct insertion *insertion)
{
	struct nfa_node *node = &nfa->nodes.items[at];

	node->is_shared_entry |= insertion->names_shared_entries;
	if (!insertion->has_exceptions) {
		if (!node->effect) {
			node->effect = nfa->effects.count;
			vec_extend(&nfa->effects, 1);
		}
		effect_add(&nfa->effects.items[node->effect], insertion->effect);
		return;
	}
	vec_push(&nfa->endings, { at, node->endings, nfa->excepting.count - 1, insertion->role,
				  insertion->may_start_later });
	node->endings = nfa->endings.count - 1;
}

static int insert(struct builder *builder, const struct insertion *insertion,
		  enum variable variable, const char *glob)
{
	uint32_t *root =
		&builder->nfa->roots[insertion->view][variable ? insertion->part : 0][variable];
	const char *cursor = glob;
	struct token token;
	uint32_t at;
	int ret;

	if (!*root)
		*root = new_node(builder->nfa);
	at = *root;
	ret = insertion->part && !variable ?
		      descend(builder, &at, &(struct token){ TOKEN_BYTE, insertion->part }, NULL) :
		      0;
	if (ret)
		return ret;

	while ((ret = glob_next(glob, &cursor, &token, builder->error)) > 0) {
		if (insertion->view == VIEW_FOLDED)
			fold_token(&token);
		if (token.kind == TOKEN_BYTE && token.byte == '/' && insertion->denies)
			builder->nfa->nodes.items[at].no_symlink = true;
		ret = descend(builder, &at, &token, insertion->effect);
		if (ret)
			return ret;
	}
	if (!ret && insertion->names_shared_entries)
		ret = descend(builder, &at, &(struct token){ TOKEN_BYTE, '/' }, NULL) ?:
			      descend(builder, &at, &(struct token){ TOKEN_STAR }, NULL);
	if (!ret)
		end_pattern(builder->nfa, at, insertion);
	return ret;
}

static int add_pattern(struct builder *builder, struct insertion *insertion,
		       const struct rule *rule)
{
	const struct pattern *pattern = insertion->pattern;
	bool is_path = pattern->variable || !*pattern->glob || *pattern->glob == '/';
	/* For the gate, the folded view also tells a deny on a host from the lack of an allow. */
	bool folds =
		is_path || *pattern->glob == CORDON_KEY_TCP || *pattern->glob == CORDON_KEY_NAME;
	__free char *folded = NULL;
	int ret;

	insertion->view = VIEW_EXACT;
	if (!builder->values || !pattern->variable) {
		ret = insert(builder, insertion, pattern->variable, pattern->glob);
		if (ret || builder->values || !folds || rule->verb == VERB_ALLOW)
			return ret;
		insertion->view = VIEW_FOLDED;
		folded = is_path ? casefold_path(pattern->glob, true) : NULL;
		return insert(builder, insertion, pattern->variable, folded ?: pattern->glob);
	}

	vec_for_each(known, builder->values) {
		__free byte_vec glob = {};

		if (known->variable != pattern->variable)
			continue;
		glob_quote(&glob, known->path);
		bytes_append_string(&glob, pattern->glob);
		ret = insert(builder, insertion, VARIABLE_NONE, glob.items);
		if (ret)
			return ret;
	}
	return 0;
}

static bool floats(const struct pattern *pattern)
{
	return strstr(pattern->glob, "/**/");
}

/*
 * Where a match and its exception can both occur at any depth, remembering which came last would
 * triple the states for each such rule. A deny can do without, and is only the tighter for it.
 */
bool rule_narrows(const struct rule *rule)
{
	if (rule->right == RIGHT_COMMANDS)
		return false;
	return vec_find(pattern, &rule->patterns,
			rule_denies(rule) && !pattern->except && floats(pattern));
}

enum role pattern_role(const struct pattern *pattern, bool narrows)
{
	if (!pattern->except)
		return ROLE_MATCHES;
	return narrows && floats(pattern) ? ROLE_NARROWS : ROLE_EXCLUDES;
}

static int add_rule(struct builder *builder, const struct rule *rule, enum cordon_part part,
		    struct effect effect)
{
	struct nfa *nfa = builder->nfa;
	bool excepts = false, spans_variables = false, narrows = rule_narrows(rule);

	vec_for_each(pattern, &rule->patterns) {
		excepts |= pattern->except;
		/* One git directory can lie in another, so its patterns may start twice. */
		spans_variables |= pattern->variable != rule->patterns.items->variable ||
				   pattern->variable == VARIABLE_GIT_DIR;
	}
	if (excepts)
		vec_push(&nfa->excepting, { effect, nfa->endings.count, 0 });

	vec_for_each(pattern, &rule->patterns) {
		struct insertion insertion = {
			.pattern = pattern,
			.effect = &effect,
			.part = part,
			.has_exceptions = excepts,
			.role = pattern_role(pattern, narrows),
			.may_start_later = spans_variables && pattern->variable,
			.denies = rule_guards_its_way(rule) && rule->right != RIGHT_OWN &&
				  !pattern->except,
			.names_shared_entries =
				rule->right == RIGHT_OWN && effect.owned && !pattern->except,
		};
		int ret = add_pattern(builder, &insertion, rule);

		if (ret)
			return ret;
	}
	if (excepts)
		nfa->excepting.items[nfa->excepting.count - 1].end_ending = nfa->endings.count;
	return 0;
}

/* Gives @effect to the hosts in the keys of @rule that begin with @from, as keys that begin with
 * @to. */
static int add_hosts(struct builder *builder, const struct rule *rule, char from, char to,
		     struct effect effect)
{
	__cleanup(rule_release) struct rule hosts = { VERB_ALLOW };
	__cleanup(arena_release) struct arena arena = {};

	vec_for_each(pattern, &rule->patterns) {
		char *glob;

		/* An exception to a rule on requests is for some paths, and not for the host. */
		if (*pattern->glob != from || pattern->variable ||
		    (pattern->except && from == KEY_REQUEST))
			continue;
		glob = arena_keep(&arena, request_host(pattern->glob));
		*glob = to;
		vec_push(&hosts.patterns, { .except = pattern->except, .glob = glob });
	}
	return add_rule(builder, &hosts, CORDON_PART_MAIN, effect);
}

/* What rules on requests and on connections mean for each other. */
static int add_implications(struct builder *builder, const struct rule *rule)
{
	bool opens = rule_opens(rule);
	struct effect on_host = { .allowed =
					  CORDON_INSPECTED | (opens ? CORDON_RIGHT(CONNECT) : 0) };
	int ret;

	if (rule->verb == VERB_OTHERWISE)
		return add_hosts(builder, rule, CORDON_KEY_NAME, KEY_REQUEST,
				 (struct effect){ .otherwise = CORDON_PROCEED });
	if (rule->right == RIGHT_CONNECT && opens)
		return add_hosts(builder, rule, CORDON_KEY_NAME, KEY_REQUEST,
				 (struct effect){ .is_reachable = true });
	if (!right_is_proxied(rule->right) ||
	    (!opens && rule->verb != VERB_DENY && !rule_is_then(rule)))
		return 0;
	ret = add_hosts(builder, rule, KEY_REQUEST, CORDON_KEY_NAME, on_host);
	if (ret || rule->verb != VERB_ALLOW)
		return ret;
	return add_hosts(builder, rule, KEY_REQUEST, KEY_REQUEST,
			 (struct effect){ .has_allow_list = true });
}

/* As the rule acts in its own part. */
static struct effect effect_in_part(const struct rule *rule)
{
	if (!rule_is_then(rule))
		return (struct effect){ .withdrawn = 1 << rule->entry % CORDON_RIGHTS };
	return rule->verb == VERB_THEN_DENY ? (struct effect){ .withdrawn = rule_bits(rule) } :
					      (struct effect){ .doubted = rule_bits(rule) };
}

static int add_in_main_part(struct builder *builder, const struct rule *rule)
{
	struct effect effect = {};

	if (rule->verb == VERB_PROGRAM)
		effect.programs = 1U << rule->entry;
	else if (rule->verb == VERB_TRIGGER && rule->right == RIGHT_READ)
		effect.file_triggers = 1 << rule->entry;
	else if (rule->verb == VERB_TRIGGER)
		effect.other_triggers = 1 << rule->entry;
	else if (rule->entry == ENTRY_IN_FORCE)
		effect = effect_in_part(rule);
	else
		return 0;
	return add_rule(builder, rule, CORDON_PART_MAIN, effect);
}

static int open_part(struct builder *builder, enum cordon_part part)
{
	static const struct effect effect = { .allowed = CORDON_ALL_RIGHTS };
	static const struct pattern any = { .glob = "*" };

	return insert(builder, &(struct insertion){ &any, &effect, .part = part }, VARIABLE_NONE,
		      any.glob);
}

static int add_entry_rule(struct builder *builder, const struct rule *rule)
{
	enum cordon_part part;
	int ret;

	if (builder->values)
		return add_in_main_part(builder, rule);
	part = rule_part(rule);
	ret = add_rule(builder, rule, part, effect_in_part(rule));
	for (enum cordon_part open = CORDON_PART_MAIN + 1; !ret && open < CORDON_PARTS; open++)
		ret = open_part(builder, open);
	if (ret || rule->verb == VERB_PROGRAM || rule->right > RIGHT_DELETE)
		return ret;
	return add_rule(builder, rule, CORDON_PART_MAIN,
			(struct effect){ .file_triggers = 1 << rule->entry });
}

/* A command runs unless a rule says otherwise. */
static int add_every_command(struct builder *builder)
{
	static const char glob[] = { CORDON_KEY_COMMAND, '*', '\0' };
	static const struct pattern any = { .glob = glob };
	static const struct effect effect = { .allowed = CORDON_PROCEED };

	return add_pattern(builder, &(struct insertion){ &any, &effect },
			   &(struct rule){ VERB_ALLOW });
}

/* A deny with "unless" holds differently in these places. */
static int add_places(struct builder *builder)
{
	static const struct {
		struct pattern pattern;
		struct effect effect;
	} places[] = {
		{ { VARIABLE_WORKSPACE, .glob = "" }, { .in_workspace = true } },
		{ { VARIABLE_REPOSITORY, .glob = "" }, { .in_workspace = true } },
		{ { VARIABLE_TMP, .glob = "" }, { .in_tmp = true } },
	};
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(places); i++)
		ret = add_pattern(builder,
				  &(struct insertion){ &places[i].pattern, &places[i].effect },
				  &(struct rule){ VERB_DENY });
	return ret;
}

/* A parent is always made before its children, so two passes do, with no recursion. */
static void number_subtrees(struct nfa *nfa)
{
	struct nfa_node *nodes = nfa->nodes.items;
	uint32_t next_root = 1;

	/* For now, @last is the number of descendants. */
	for (size_t at = nfa->nodes.count; --at;) {
		for (uint32_t child = nodes[at].child; child; child = nodes[child].sibling)
			nodes[at].last += nodes[child].last + 1;
	}
	for (size_t at = 1; at < nfa->nodes.count; at++) {
		uint32_t next;

		if (!nodes[at].order) {
			nodes[at].order = next_root;
			next_root += nodes[at].last + 1;
		}
		next = nodes[at].order + 1;
		for (uint32_t child = nodes[at].child; child; child = nodes[child].sibling) {
			nodes[child].order = next;
			next += nodes[child].last + 1;
		}
		nodes[at].last += nodes[at].order;
	}
}

int nfa_build(struct nfa *nfa, const rule_vec *rules, const variable_vec *values, char **error)
{
	struct builder builder = {
		.nfa = nfa, .values = values, .own_bits = rules_own_bits(rules), .error = error
	};
	int ret = classify_layers(&builder, rules);
	/* With @values it may be compared with one that has some. */
	bool has_requests = values || rules_inspect(rules);
	bool needs_places = false;

	vec_extend(&nfa->nodes, 1);
	vec_extend(&nfa->sets, 1);
	vec_extend(&nfa->effects, 1);
	vec_extend(&nfa->endings, 1);

	for (size_t i = 0; !ret && i < rules->count; i++) {
		const struct rule *rule = &rules->items[i];

		ret = rule_is_of_entry(rule) ?
			      add_entry_rule(&builder, rule) :
			      add_rule(&builder, rule, CORDON_PART_MAIN, effect_of(&builder, rule));
		if (!ret && has_requests)
			ret = add_implications(&builder, rule);
		needs_places |= rule->qualifier == UNLESS_KNOWN;
	}
	ret = ret ?: add_every_command(&builder);
	if (!ret && needs_places)
		ret = add_places(&builder);
	if (!ret && nfa->excepting.count)
		number_subtrees(nfa);
	return ret;
}

void nfa_release(struct nfa *nfa)
{
	free(nfa->nodes.items);
	free(nfa->sets.items);
	free(nfa->effects.items);
	free(nfa->endings.items);
	free(nfa->excepting.items);
}
