// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/entries.h"

#include <errno.h>

#include "base/text.h"
#include "policy/parse/pattern.h"
#include "policy/rules/entries.h"

static bool is_same(const struct rule *one, const struct rule *other)
{
	return one->verb == other->verb && one->origin.line == other->origin.line &&
	       !strcmp(one->origin.file, other->origin.file) && !strcmp(one->text, other->text);
}

/* An entry goes only if the cell around has every rule of it. */
static void drop_repeated(rule_vec *rules, const rule_vec *enclosing)
{
	uint32_t needed[2] = {};
	size_t kept = 0;

	vec_for_each(rule, rules) {
		if (rule_is_of_entry(rule) && !vec_find(other, enclosing, is_same(rule, other)))
			needed[rule->verb == VERB_PROGRAM] |= 1U << rule->entry;
	}
	vec_for_each(rule, rules) {
		if (!rule_is_of_entry(rule) ||
		    needed[rule->verb == VERB_PROGRAM] >> rule->entry & 1)
			rules->items[kept++] = *rule;
		else
			rule_release(rule);
	}
	rules->count = kept;
}

static int spare(struct boundary *boundary, const char *host, char **error)
{
	int ret = 0;

	vec_for_each(rule, &boundary->rules) {
		if (!ret && rule_is_then(rule) && rule->right == RIGHT_CONNECT)
			ret = boundary_add_patterns(boundary, rule, host, true, error);
	}
	return ret;
}

/* Of the profiles with that name, the one that the others extend is read last. */
static int spare_providers(struct boundary *boundary, const char *profile, char **error)
{
	__free char *file = format("%s.json", basename(profile));
	unsigned int layer = 0;
	int ret = 0;

	vec_for_each(rule, &boundary->rules) {
		if (rule->layer > layer && !strcmp(basename(rule->origin.file), file))
			layer = rule->layer;
	}
	vec_for_each(rule, &boundary->rules) {
		if (!ret && rule->layer == layer && rule->verb == VERB_ALLOW &&
		    rule->right == RIGHT_CONNECT && !rule->exceptions.count)
			ret = spare(boundary, rule->text, error);
	}
	return ret;
}

static bool is_whole(const struct rule *rule, enum variable variable)
{
	return rule->verb == VERB_ALLOW && rule->patterns.count &&
	       rule->patterns.items->variable == variable && !*rule->patterns.items->glob;
}

/* No exec can change $TMPDIR. So of that directory, a program gets only what it makes itself. */
static int adapt_to_program(struct boundary *boundary, const char *tmp, char **error)
{
	struct rule shared = { VERB_ALLOW, RIGHT_OWN, .text = "${TMP}" };
	const struct rule *entry = vec_find(rule, &boundary->rules, rule_is_of_entry(rule));
	int ret;

	if (entry)
		return blame(fail(error, EINVAL, "a program's profile cannot have \"%s\"",
				  entry->verb == VERB_PROGRAM ? "programs" : "after"),
			     entry->origin, error);
	boundary_add_value(boundary, VARIABLE_TMP, tmp);
	vec_for_each(rule, &boundary->rules) {
		if (is_whole(rule, VARIABLE_PROGRAM_DIR)) {
			rule->verb = VERB_PROGRAM_DIR;
			rule->patterns.items->variable = VARIABLE_NONE;
		} else if (is_whole(rule, VARIABLE_TMP)) {
			shared.origin = rule->right == RIGHT_WRITE ? rule->origin : shared.origin;
			rule->patterns.count = 0;
		}
	}
	if (!shared.origin.file)
		return 0;
	ret = boundary_add_text_rule(boundary, &shared, error);
	/* Those of the cells within. */
	shared.text = "${TMP}/**/.[0-9]*";
	return ret ?: boundary_add_text_rule(boundary, &shared, error);
}

int entries_settle(struct boundary *boundary, const struct options *options, char **error)
{
	if (options->program_tmp)
		return adapt_to_program(boundary, options->program_tmp, error);
	if (options->enclosing)
		drop_repeated(&boundary->rules, options->enclosing);
	if (!options->agents_profile || !entries_with(&boundary->rules, VERB_TRIGGER))
		return 0;
	return spare_providers(boundary, options->agents_profile, error) ?:
		       options->spared_host ? spare(boundary, options->spared_host, error) :
					      0;
}
