// SPDX-License-Identifier: GPL-2.0
#include "cli/learn/draft.h"

#include <errno.h>
#include <sys/stat.h>

#include "audit/describe.h"
#include "audit/event.h"
#include "base/privilege.h"
#include "config/binding.h"
#include "config/load.h"
#include "policy/analyze/warnings.h"
#include "policy/parse/operation_rule.h"
#include "policy/rules/named_rights.h"
#include "policy/rules/network.h"

#define SECRETS		 "secrets"
#define MAX_DENIAL_NOTES 8

void draft_release(struct draft *draft)
{
	feed_release(&draft->feed);
	free(draft->learned.suggestions.items);
	free(draft->learned.notes.items);
	arena_release(&draft->arena);
}

void draft_note(struct draft *draft, char *text)
{
	vec_push(&draft->learned.notes, arena_keep(&draft->arena, text));
}

void draft_note_denial(struct draft *draft, json_object *event)
{
	__free char *text = format("Still denied: %s %s (%s)", event_text(event, "op"),
				   event_text(event, "object"), event_text(event, "reason"));

	if (strings_have(&draft->learned.notes, text))
		return;
	if (draft->learned.notes.count < MAX_DENIAL_NOTES)
		draft_note(draft, take(text));
	else
		draft->unnoted++;
}

void draft_note_use(struct draft *draft, json_object *event, use_vec *uses)
{
	__free char *object = event_object(event), *key = NULL, *error = NULL;
	const char *path = object;
	enum right right;

	for (enum cordon_op op = CORDON_OP_TOOL; op < CORDON_OPS; op++) {
		if (!op_has_right(op) || op == CORDON_OP_COMMAND ||
		    strcmp(event_text(event, "op"), describe_op(op)))
			continue;
		if (!(right_is_proxied(op_right(op)) ? proxied_key_from_text : named_right_key)(
			    op_right(op), object, &key, &error))
			vec_push(uses, { op_right(op), arena_keep(&draft->arena, take(key)) });
		return;
	}
	if (text_after(object, CORDON_GATEWAY_HOST ":")) {
		draft_note_denial(draft, event);
		return;
	}
	if (right_from_name(event_text(event, "op"), &right, &error))
		return;
	if (right == RIGHT_CONNECT || right == RIGHT_LISTEN)
		path = text_after(object, "unix:");
	if (path)
		key = copy_string(strcmp(path, "/") ? path : "");
	if (key || !network_key(object, &key, &error))
		vec_push(uses, { right, arena_keep(&draft->arena, take(key)) });
}

static bool is_same_file(const char *one, const char *other)
{
	struct stat first, second;

	return !stat(one, &first) && !stat(other, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* Whatever it starts from, neither the run nor the learned profile gets at the user's keys. */
int draft_choose_profiles(struct options *options, const char *output, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	__cleanup(boundary_release) struct boundary with_secrets = {};
	int ret;

	if (!options->profiles.count)
		vec_push(&options->profiles, DEFAULT_PROFILE);
	options->nested = confinement() > 0;
	ret = boundary_load(&boundary, options, error);
	vec_for_each(rule, &boundary.rules) {
		if (rule->origin.line && strchr(rule->origin.file, '.') &&
		    is_same_file(rule->origin.file, output))
			ret = -EEXIST;
	}
	vec_for_each(profile, &options->profiles) {
		if (is_same_file(*profile, output))
			ret = -EEXIST;
	}
	if (ret == -EEXIST)
		return fail(error, EEXIST,
			    "the draft would extend %s, and so cannot take its place", output);
	/* A profile is read once, so if this adds nothing it is there already. */
	vec_push(&options->profiles, SECRETS);
	ret = ret ?: boundary_load(&with_secrets, options, error);
	options->profiles.count -= with_secrets.rules.count == boundary.rules.count;
	return ret;
}

/* What inspect would say of the learned profile. Loading it also shows that it is sound. */
static int add_warnings(struct draft *draft, const struct boundary *learned, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	struct options options = { .workspace = variable_path(&learned->values, VARIABLE_WORKSPACE),
				   .nested = draft->learned.options->nested };
	__free warning_vec warnings = {};
	__free byte_vec text = {};
	int ret;

	learned_write(&draft->learned, &text);
	options.whom = options.workspace ? FOR_CALLER : FOR_OTHER_USER;
	options.home = SOME_HOME;
	if (options.workspace && !*options.workspace)
		options.workspace = "/";
	vec_push(&options.profiles, text.items);
	ret = boundary_load(&boundary, &options, error);
	options_release(&options);
	if (!ret)
		hazards_warn(&boundary, &warnings);
	vec_for_each(warning, &warnings)
		draft_note(draft, format("Warning: %s", warning->text));
	return ret;
}

void draft_conclude(struct draft *draft, const struct boundary *boundary, byte_vec *text)
{
	__free char *flaw = NULL;

	if (draft->unnoted)
		draft_note(draft, format("More was denied; see cordon audit --denied --cell %s",
					 draft->feed.filter.cell));
	if (draft->lost || draft->feed.warned)
		draft_note(
			draft,
			copy_string(
				"Warning: some events were not stored, so this may lack rules. Learn again, starting from it."));
	if (add_warnings(draft, boundary, &flaw))
		draft_note(draft, format("Warning: this does not load as it is: %s", flaw));
	learned_write(&draft->learned, text);
}
