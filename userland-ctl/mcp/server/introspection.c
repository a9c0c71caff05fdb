// SPDX-License-Identifier: GPL-2.0
#include "mcp/server/introspection.h"

#include "base/privilege.h"
#include "base/spawn.h"
#include "mcp/bridge/server.h"
#include "policy/parse/template.h"

#define MAX_RULES_TEXT	 (32 << 10) /* for one cell */
#define MAX_CHANGES_TEXT (64 << 10)

static void append_rules(byte_vec *out, const rule_vec *rules, enum verb verb, enum right right,
			 size_t end)
{
	bool any = false;

	vec_for_each(rule, rules) {
		if (rule->verb != verb || rule->right != right || out->count > end ||
		    (!rule_is_written(rule) && !rule_is_amendment(rule)))
			continue;
		if (!any)
			bytes_printf(out, "%s %s:", verb_names[verb], right_names[right]);
		if (rule_is_of_entry(rule))
			bytes_printf(out, " (%d)", rule->entry + 1);
		bytes_printf(out, right > RIGHT_OWN ? " \"%s\"" : " %s", rule->text);
		vec_for_each(exception, &rule->exceptions)
			bytes_printf(out, " (except %s)", *exception);
		any = true;
	}
	bytes_append_string(out, any ? "\n" : "");
}

static void append_all_rules(byte_vec *out, const rule_vec *rules)
{
	static const enum verb verbs[] = { VERB_ALLOW,	 VERB_GRANT,	 VERB_ASK,
					   VERB_REVIEW,	 VERB_DENY,	 VERB_LIFT,
					   VERB_TRIGGER, VERB_THEN_DENY, VERB_THEN_ASK };
	size_t end = out->count + MAX_RULES_TEXT;

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		for (enum right right = 0; right < RIGHT_COUNT; right++)
			append_rules(out, rules, verbs[i], right, end);
	}
	if (out->count > end)
		bytes_append_string(out, "[cut: there are more rules]\n");
	vec_for_each(rule, rules) {
		if (rule->verb == VERB_OTHERWISE)
			bytes_append_string(out, "A person is asked for what no rule covers.\n");
	}
}

static int append_limits(byte_vec *out, struct launch *launch, char **error)
{
	union reply reply;
	int ret = client_call(&launch->client, &(struct request){ REQUEST_LIST }, &reply, error);

	if (ret)
		return ret;
	vec_for_each(cell, &reply.cells) {
		for (enum limit limit = 0; cell->id == launch->admission.id && limit < LIMIT_COUNT;
		     limit++) {
			__free char *left = limit_text(limit, cell->limits[limit]);

			if (cell->limits[limit] != UNLIMITED)
				bytes_printf(out, "left of %s: %s\n", limit_names[limit], left);
		}
	}
	return 0;
}

/* From the daemon, which knows of grants. */
static int append_room(byte_vec *out, const struct parent_cell *parent, char **error)
{
	__cleanup(launch_release) struct launch launch = {};
	int ret = launch_existing(&launch, REQUEST_DESCRIBE, parent->id, error);

	if (ret)
		return ret;
	bytes_printf(out, "cell %s, profile \"%s\":\n", parent->id, launch.boundary.name);
	vec_for_each(known, &launch.boundary.values)
		bytes_printf(out, "${%s} is %s\n", variable_name(known->variable),
			     *known->path ? known->path : "/");
	append_all_rules(out, &launch.boundary.rules);
	return append_limits(out, &launch, error);
}

int introspect_boundary(byte_vec *out, char **error)
{
	int ret;

	bytes_append_string(
		out, "The kernel refuses what is not allowed, and deny beats ask beats allow. "
		     "A rule covers all beneath its path, which if relative is in the workspace. "
		     "Only a person can widen this.\n");
	if (confinement() > 0)
		bytes_append_string(out,
				    "All of it lies within another cell, which must allow too.\n");
	bytes_append_string(out, "\nThe tools run in ");
	ret = append_room(out, &engine.parent, error);
	vec_for_each(server, &servers) {
		bytes_printf(out, "\nThe server \"%s\" runs in ", server->entry->name);
		if (!server->entry->profile)
			bytes_printf(out, "cell %s, which began with the same rules.\n",
				     server->parent.id);
		else if (!ret)
			ret = append_room(out, &server->parent, error);
	}
	return ret;
}

int introspect_denials(byte_vec *out, char **error)
{
	parent_cell_append_denials(&engine.parent, out);
	vec_for_each(server, &servers) {
		__free byte_vec denials = {};

		parent_cell_append_denials(&server->parent, &denials);
		if (denials.count)
			bytes_printf(out, "In the server \"%s\":\n%s", server->entry->name,
				     denials.items);
	}
	bytes_append_string(out, out->count ? "" : "Nothing has been denied.");
	return 0;
}

/* Names only, and never what the files hold. */
int introspect_changes(byte_vec *out, char **error)
{
	char *argv[] = { "cordon", "changes", engine.parent.id, NULL };

	if (spawn_capture(BINDIR "/cordon", argv, NULL, 0, out))
		return fail(error, EIO, "%s",
			    out->count ? out->items : "cannot run cordon changes");
	if (out->count > MAX_CHANGES_TEXT) {
		out->count = (char *)memrchr(out->items, '\n', MAX_CHANGES_TEXT) + 1 - out->items;
		bytes_append_string(out, "[cut: there are more]\n");
	}
	return 0;
}
