// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/flatten.h"

#include "base/text.h"
#include "policy/rules/entries.h"

static void append_patterns(byte_vec *out, const struct rule *rule)
{
	text_append_json(out, rule->text);
	vec_for_each(exception, &rule->exceptions) {
		bytes_append_string(out,
				    exception == rule->exceptions.items ? ", \"except\": [" : ", ");
		text_append_json(out, *exception);
	}
	bytes_append_string(out, rule->exceptions.count ? "]" : "");
}

#define EVERY_LAYER ((1ULL << MAX_LAYERS) - 1)

static void append_rule(byte_vec *out, const struct rule *rule)
{
	if (!rule->exceptions.count && !rule->qualifier && !rule->masks &&
	    !(rule->reason && *rule->reason)) {
		text_append_json(out, rule->text);
		return;
	}
	bytes_append_string(out, "{ \"match\": ");
	append_patterns(out, rule);
	if (rule->qualifier)
		bytes_printf(out, ", \"%s\": %s", qualifiers[rule->qualifier].key,
			     qualifiers[rule->qualifier].value);
	bytes_append_string(out, rule->masks ? ", \"mask\": true" : "");
	if (rule->reason && *rule->reason) {
		bytes_append_string(out, ", \"reason\": ");
		text_append_json(out, rule->reason);
	}
	bytes_append_string(out, " }");
}

/* The member for @verb, with its rules from the @layers. Returns false if there are none. */
static bool append_verb(byte_vec *out, const rule_vec *rules, enum verb verb, uint64_t layers,
			int indent)
{
	bool any = false;

	for (enum right right = 0; right < RIGHT_COUNT; right++) {
		bool listed = false;

		vec_for_each(rule, rules) {
			if (rule->verb != verb || rule->right != right ||
			    !(layers >> rule->layer & 1))
				continue;
			if (!any)
				bytes_printf(out, "%*s\"%s\": {", indent, "", verb_names[verb]);
			if (!listed)
				bytes_printf(out, "%s\n%*s\"%s\": [", any ? "," : "", indent + 2,
					     "", right_names[right]);
			bytes_printf(out, "%s\n%*s", listed ? "," : "", indent + 4, "");
			append_rule(out, rule);
			any = listed = true;
		}
		if (listed)
			bytes_printf(out, "\n%*s]", indent + 2, "");
	}
	if (any)
		bytes_printf(out, "\n%*s}", indent, "");
	return any;
}

static bool is_liftable(enum verb verb)
{
	return verb == VERB_DENY || verb == VERB_REVIEW;
}

static void append_liftable(byte_vec *out, const rule_vec *rules, uint64_t layers)
{
	__free byte_vec denies = {};
	bool has_denies = append_verb(&denies, rules, VERB_DENY, layers, 6);

	if (append_verb(out, rules, VERB_REVIEW, layers, 6) && has_denies)
		bytes_append_string(out, ",\n");
	bytes_append_string(out, denies.items ?: "");
}

/*
 * A lift reaches only what its own profile extends. So denies that the same lifts reach go into an
 * inline profile, beneath one that has just those lifts. Returns the layers that are left.
 */
static uint64_t append_lifted_denies(byte_vec *out, const rule_vec *rules)
{
	uint64_t lifters[MAX_LAYERS + 1] = {}, left = EVERY_LAYER;

	vec_for_each(rule, rules) {
		for (int layer = 0;
		     rule->verb == VERB_LIFT && rule_is_written(rule) && layer < MAX_LAYERS;
		     layer++)
			lifters[layer] |= (rule->reach >> layer & 1) << rule->layer;
	}
	vec_for_each(rule, rules) {
		uint64_t alike = 0;

		if (!is_liftable(rule->verb) || !lifters[rule->layer] || !(left >> rule->layer & 1))
			continue;
		for (int layer = 0; layer < MAX_LAYERS; layer++)
			alike |= (uint64_t)(lifters[layer] == lifters[rule->layer]) << layer;
		bytes_append_string(out, left == EVERY_LAYER ? "  \"extends\": [{\n" : ", {\n");
		bytes_append_string(out, "    \"extends\": [{\n");
		append_liftable(out, rules, alike);
		bytes_append_string(out, "\n    }],\n");
		append_verb(out, rules, VERB_LIFT, lifters[rule->layer], 4);
		bytes_append_string(out, "\n  }");
		left &= ~alike;
	}
	bytes_append_string(out, left == EVERY_LAYER ? "" : "],\n");
	return left;
}

/* As in "read": ["a", "b"], "tools": ["c"] */
static void append_rights(byte_vec *out, const rule_vec *rules, enum verb verb, unsigned int entry)
{
	bool any = false;

	for (enum right right = 0; right < RIGHT_COUNT; right++) {
		bool listed = false;

		vec_for_each(rule, rules) {
			if (rule->verb != verb || rule->right != right || rule->entry != entry)
				continue;
			bytes_append_string(out, any ? ", " : "");
			if (!listed)
				bytes_printf(out, "\"%s\": [", right_names[right]);
			append_rule(out, rule);
			any = listed = true;
		}
		bytes_append_string(out, listed ? "]" : "");
	}
}

static void append_trigger(byte_vec *out, const rule_vec *rules, unsigned int entry)
{
	append_rights(out, rules, VERB_TRIGGER, entry);
	for (enum verb verb = VERB_THEN_DENY; verb <= VERB_THEN_ASK; verb++) {
		if (!entry_rule(rules, verb, entry))
			continue;
		bytes_printf(out, ", \"%s\": { ", verb == VERB_THEN_DENY ? "deny" : "ask");
		append_rights(out, rules, verb, entry);
		bytes_append_string(out, " }");
	}
}

static void append_program(byte_vec *out, const rule_vec *rules, unsigned int entry)
{
	const struct rule *head = entry_rule(rules, VERB_PROGRAM, entry);

	bytes_append_string(out, "\"workdir\": ");
	append_patterns(out, head);
	bytes_append_string(out, ", \"command\": ");
	text_append_json(out, program_command(rules, entry));
	bytes_printf(out, ", %s", head->reason ?: "");
}

static void append_entries(byte_vec *out, const rule_vec *rules, enum verb verb,
			   typeof(append_trigger) *append)
{
	uint32_t entries = entries_with(rules, verb);

	if (!entries)
		return;
	bytes_printf(out, "  \"%s\": [", verb_names[verb]);
	for (; entries; entries &= entries - 1) {
		bytes_append_string(out, "\n    { ");
		append(out, rules, __builtin_ctz(entries));
		bytes_append_string(out, entries & (entries - 1) ? " }," : " }\n  ],\n");
	}
}

void flatten_rules(const rule_vec *rules, byte_vec *out)
{
	static const enum verb verbs[] = { VERB_ALLOW, VERB_ASK, VERB_REVIEW, VERB_DENY,
					   VERB_QUIET };
	uint64_t unlifted;

	bytes_append_string(out, "{\n  \"version\": 1,\n");
	unlifted = append_lifted_denies(out, rules);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (append_verb(out, rules, verbs[i],
				is_liftable(verbs[i]) ? unlifted : EVERY_LAYER, 2))
			bytes_append_string(out, ",\n");
	}
	append_entries(out, rules, VERB_TRIGGER, append_trigger);
	append_entries(out, rules, VERB_PROGRAM, append_program);
	vec_for_each(rule, rules) {
		if (rule->verb == VERB_OTHERWISE)
			bytes_append_string(out, "  \"otherwise\": \"ask\",\n");
	}
}

static void append_member(byte_vec *out, const char *object, bool *opened, const char *key,
			  const char *value)
{
	if (*opened)
		bytes_append_string(out, ",\n    ");
	else
		bytes_printf(out, "  \"%s\": {\n    ", object);
	*opened = true;
	text_append_json(out, key);
	bytes_append_string(out, ": ");
	text_append_json(out, value);
}

static bool is_overridden(const setting_vec *settings, const struct setting *setting)
{
	for (const struct setting *later = setting + 1; later < settings->items + settings->count;
	     later++) {
		if (!strcmp(later->name, setting->name))
			return true;
	}
	return false;
}

void flatten_settings(const struct boundary *boundary, byte_vec *out)
{
	bool has_env = false, has_limits = false;

	vec_for_each(setting, &boundary->settings) {
		if (!is_overridden(&boundary->settings, setting))
			append_member(out, "env", &has_env, setting->name, setting->value);
	}
	bytes_append_string(out, has_env ? "\n  },\n" : "");
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		__free char *text = limit_text(limit, boundary->limits[limit]);

		if (boundary->limits[limit] != UNLIMITED)
			append_member(out, "limits", &has_limits, limit_names[limit], text);
	}
	bytes_append_string(out, has_limits ? "\n  },\n" : "");
	if (boundary->workdir && *boundary->workdir) {
		bytes_append_string(out, "  \"workdir\": ");
		text_append_json(out, boundary->workdir);
		bytes_append_string(out, ",\n");
	}
	credentials_flatten(&boundary->credentials, out);
	vec_for_each(file, &boundary->logins) {
		bytes_append_string(out, "  \"logins\": [");
		text_append_json(out, *file);
		bytes_append_string(out, "],\n");
	}
	snapshot_settings_flatten(&boundary->snapshot, out);
	bytes_printf(out, "  \"audit\": \"%s\"\n}\n", audit_level_names[boundary->audit]);
}
