// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/rules.h"

#include <errno.h>

#include "base/text.h"

_Static_assert(QUALIFIERS == 4, "an encoded verb has two bits for them");

#define LIST   CORDON_RIGHT(LIST)
#define READ   CORDON_RIGHT(READ)
#define LOAD   CORDON_RIGHT(LOAD)
#define EXEC   CORDON_RIGHT(EXEC)
#define WRITE  CORDON_RIGHT(WRITE)
#define DELETE CORDON_RIGHT(DELETE)
#define LISTEN CORDON_RIGHT(LISTEN)

/* An encoded verb has the qualifier above it, and the entry above that. */
#define ENTRY_SHIFT 7
#define VERB_BITS   5
#define VERB_MASKS  0x10

const struct qualifier_syntax qualifiers[QUALIFIERS] = {
	[UNLESS_KNOWN] = { "unless", "\"known\"", "unless known", VERB_DENY, RIGHT_READ },
	[UNLESS_UNSHARED] = { "unless", "\"unshared\"", "unless unshared", VERB_DENY, RIGHT_WRITE },
	[NOT_BENEATH] = { "beneath", "false", "and not beneath", VERB_REVIEW, RIGHT_WRITE },
};

const char *const right_names[RIGHT_COUNT] = {
	"list",	    "read",   "load",	 "exec",	 "write",      "delete", "connect",
	"listen",   "tools",  "env",	 "capabilities", "models",     "own",	 "commands",
	"requests", "pushes", "graphql", "images",	 "namespaces",
};

const char *const verb_names[VERB_COUNT] = { "allow", "deny",	   "lift",     "quiet",
					     "ask",   "otherwise", "grant",    "review",
					     "after", "then-deny", "then-ask", "programs",
					     "allow" };

/* On a path, "listen" is leave to make a socket there, which is one way to write. */
static const struct {
	uint8_t grants;
	uint8_t covers;
} implied[RIGHT_COUNT] = {
	[RIGHT_READ] = { LIST, LIST | LOAD | EXEC | WRITE | DELETE | LISTEN },
	[RIGHT_LOAD] = { LIST | READ, EXEC },
	[RIGHT_EXEC] = { LIST | READ | LOAD, LOAD },
	[RIGHT_WRITE] = { LIST | READ | DELETE | LISTEN, DELETE | LISTEN },
};

uint8_t right_bit(enum right right)
{
	return right < CORDON_RIGHTS ? 1U << right : right == RIGHT_OWN ? 0 : LIST;
}

uint8_t right_grants(enum right right)
{
	return right_bit(right) | implied[right].grants;
}

uint8_t rule_bits(const struct rule *rule)
{
	uint8_t bits = right_bit(rule->right);

	if (rule->verb == VERB_OTHERWISE)
		return CORDON_ALL_RIGHTS;
	if (rule_restricts(rule))
		return bits | implied[rule->right].covers;
	/* A quiet read must not hide an attempt to write. */
	if (rule->verb == VERB_QUIET)
		return bits | (implied[rule->right].covers & (LIST | DELETE));
	return right_grants(rule->right);
}

uint8_t rules_own_bits(const rule_vec *rules)
{
	uint8_t bits = right_grants(RIGHT_WRITE);

	vec_for_each(rule, rules) {
		if (rule->verb == VERB_PROGRAM_DIR && rule->right == RIGHT_EXEC)
			bits |= rule_bits(rule);
		if (rule->verb != VERB_ALLOW || rule->right != RIGHT_EXEC)
			continue;
		vec_for_each(pattern, &rule->patterns) {
			if (pattern->variable == VARIABLE_TMP && !*pattern->glob &&
			    !pattern->except)
				bits |= rule_bits(rule);
		}
	}
	return bits;
}

bool rule_is_amendment(const struct rule *rule)
{
	return !rule_is_written(rule) && text_after(rule->origin.file, "cordon ");
}

int right_from_name(const char *name, enum right *right, char **error)
{
	for (enum right known = 0; known < RIGHT_COUNT; known++) {
		if (!strcmp(name, right_names[known])) {
			*right = known;
			return 0;
		}
	}
	return fail(error, EINVAL, "unknown right \"%s\"; did you mean \"%s\"?", name,
		    text_nearest(name, right_names, RIGHT_COUNT, sizeof(*right_names)));
}

char *origin_text(const struct origin *origin)
{
	char number[24] = "",
	     *first = text_prepend_number(number + sizeof(number) - 1, origin->line);
	byte_vec text = {};

	/* Not format(), since every event of the trail needs this. */
	*--first = ':';
	bytes_append_string(&text, origin->file);
	bytes_append_string(&text, origin->line ? first : "");
	return text.items;
}

bool rules_inspect(const rule_vec *rules)
{
	return vec_find(rule, rules, right_is_proxied(rule->right));
}

const char *key_on_host(const char *key)
{
	const char *rest = text_after(key, CORDON_HOST_PREFIX);

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

bool rules_guard_host(const rule_vec *rules)
{
	return vec_find(rule, rules,
			rule->verb == VERB_DENY &&
				vec_find(pattern, &rule->patterns,
					 !pattern->variable && key_on_host(pattern->glob)));
}

bool rules_have(const rule_vec *rules, enum right right)
{
	return vec_find(rule, rules, rule->right == right);
}

void rule_release(struct rule *rule)
{
	free(rule->patterns.items);
	free(rule->exceptions.items);
}

void rules_release(rule_vec *rules)
{
	vec_for_each(rule, rules)
		rule_release(rule);
	free(rules->items);
	*rules = (rule_vec){};
}

void rules_encode(const rule_vec *rules, byte_vec *out)
{
	wire_put_number(out, rules->count);
	vec_for_each(rule, rules) {
		wire_put_number(out, rule->verb | rule->masks * VERB_MASKS |
					     rule->qualifier << VERB_BITS |
					     rule->entry << ENTRY_SHIFT);
		wire_put_number(out, rule->right);
		wire_put_number(out, rule->layer);
		wire_put_number(out, rule->reach);
		wire_put_string(out, rule->origin.file ?: "");
		wire_put_number(out, rule->origin.line);
		wire_put_string(out, rule->text ?: "");
		wire_put_string(out, rule->reason ?: "");
		wire_put_number(out, rule->patterns.count);
		vec_for_each(pattern, &rule->patterns) {
			wire_put_number(out, pattern->variable);
			wire_put_number(out, pattern->except);
			wire_put_string(out, pattern->glob);
		}
		wire_put_number(out, rule->exceptions.count);
		vec_for_each(exception, &rule->exceptions)
			wire_put_string(out, *exception);
	}
}

bool rules_decode(struct wire in, rule_vec *rules)
{
	size_t patterns_left = MAX_PATTERNS, exceptions_left = MAX_PATTERNS;

	for (size_t count = wire_number(&in, MAX_RULES); count && !in.failed; count--) {
		struct rule *rule = vec_extend(rules, 1);
		size_t verb = wire_number(&in, (CORDON_MAX_PROGRAMS << ENTRY_SHIFT) - 1), patterns;

		rule->entry = verb >> ENTRY_SHIFT;
		rule->qualifier = (verb >> VERB_BITS) % QUALIFIERS;
		rule->masks = verb & VERB_MASKS;
		verb &= VERB_MASKS - 1;
		rule->verb = verb < VERB_COUNT ? verb : VERB_DENY;
		in.failed |= verb >= VERB_COUNT ||
			     (verb != VERB_PROGRAM && rule->entry >= CORDON_MAX_TRIGGERS) ||
			     (rule->qualifier && verb != qualifiers[rule->qualifier].verb);
		rule->right = wire_number(&in, RIGHT_COUNT - 1);
		rule->layer = wire_number(&in, MAX_LAYERS);
		rule->reach = wire_number(&in, UINT64_MAX);
		rule->origin.file = wire_string(&in, SIZE_MAX);
		rule->origin.line = wire_number(&in, UINT32_MAX);
		rule->text = wire_string(&in, MAX_PATTERN_LENGTH);
		rule->reason = wire_string(&in, SIZE_MAX);
		rule->reason = *rule->reason ? rule->reason : NULL;
		patterns = wire_number(&in, patterns_left);
		patterns_left -= patterns;
		vec_expect(&rule->patterns, patterns);
		vec_extend(&rule->patterns, patterns);
		vec_for_each(pattern, &rule->patterns) {
			pattern->variable = wire_number(&in, VARIABLE_COUNT - 1);
			pattern->except = wire_number(&in, 1);
			pattern->glob = wire_string(&in, MAX_PATTERN_LENGTH);
		}
		patterns = wire_number(&in, exceptions_left);
		for (exceptions_left -= patterns; patterns && !in.failed; patterns--)
			vec_push(&rule->exceptions, wire_string(&in, MAX_PATTERN_LENGTH));
	}
	return wire_finished(&in);
}

const char *variable_path(const variable_vec *values, enum variable variable)
{
	vec_for_each(known, values) {
		if (known->variable == variable)
			return known->path;
	}
	return NULL;
}

void prefix_origin(struct origin origin, char **error)
{
	if (origin.line)
		set_error(error, "%s:%u:%u: %s", origin.file, origin.line, origin.column, *error);
	else
		set_error(error, "%s: %s", origin.file, *error);
}
