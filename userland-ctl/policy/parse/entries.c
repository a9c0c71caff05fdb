// SPDX-License-Identifier: GPL-2.0
/* The keys "after" and "programs". */
#include "policy/rules/entries.h"

#include "policy/parse/pattern.h"
#include "policy/parse/reader.h"

static int check_keys(const struct reader *reader, json_object *entry, const char *const *keys)
{
	__free byte_vec known = {};

	if (expect(reader, entry, json_type_object, "an entry"))
		return -EINVAL;
	json_object_object_foreach(entry, key, value) {
		if (text_is_one_of(key, keys))
			continue;
		for (size_t i = 0; keys[i]; i++)
			bytes_printf(&known, "%s%s",
				     !i		 ? "" :
				     keys[i + 1] ? ", " :
						   " and ",
				     keys[i]);
		return reject(reader, value, "unknown key \"%s\"; this entry takes %s", key,
			      known.items);
	}
	return 0;
}

/* Leaves *@text as it is if there is no such member. */
static int read_text(const struct reader *reader, json_object *entry, const char *key,
		     const char **text)
{
	json_object *value;

	if (!json_object_object_get_ex(entry, key, &value))
		return 0;
	if (expect(reader, value, json_type_string, key))
		return -EINVAL;
	*text = boundary_keep(reader->loader->boundary, json_object_get_string(value));
	return 0;
}

static int read_then(const struct reader *reader, struct rule model, json_object *rights)
{
	if (expect(reader, rights, json_type_object, "what follows a trigger"))
		return -EINVAL;
	json_object_object_foreach(rights, right, list) {
		int ret = profile_read_right(reader, model, right, list);

		if (ret)
			return ret;
	}
	return 0;
}

static int read_trigger(const struct reader *reader, json_object *entry)
{
	static const char *const keys[] = { "read", "connect", "tools", "deny",
					    "ask",  "reason",  NULL };
	struct rule model = { VERB_TRIGGER, .entry = reader->loader->triggers++ };
	const rule_vec *rules = &reader->loader->boundary->rules;
	int ret = check_keys(reader, entry, keys) ?:
						    read_text(reader, entry, "reason", &model.reason);

	if (ret)
		return ret;
	if (model.entry == CORDON_MAX_TRIGGERS)
		return reject(reader, entry, "a cell may have %d entries under \"after\"",
			      CORDON_MAX_TRIGGERS);
	for (const char *const *key = keys; !ret && strcmp(*key, "reason"); key++) {
		json_object *value;

		model.verb = !strcmp(*key, "deny") ? VERB_THEN_DENY :
			     !strcmp(*key, "ask")  ? VERB_THEN_ASK :
						     VERB_TRIGGER;
		if (json_object_object_get_ex(entry, *key, &value))
			ret = rule_is_then(&model) ? read_then(reader, model, value) :
						     profile_read_right(reader, model, *key, value);
	}
	if (!ret && !entry_rule(rules, VERB_TRIGGER, model.entry))
		return reject(reader, entry,
			      "an entry needs a trigger: \"read\", \"connect\" or \"tools\"");
	if (!ret && !entry_rule(rules, VERB_THEN_DENY, model.entry) &&
	    !entry_rule(rules, VERB_THEN_ASK, model.entry))
		return reject(reader, entry, "an entry needs rules under \"deny\" or \"ask\"");
	return ret;
}

/* The cell may no more change a program's profile, or what that extends, than its own. */
static int add_sources(const struct loader *loader, const char *name)
{
	__cleanup(boundary_release) struct boundary program = { .uid = loader->boundary->uid };
	struct options options = *loader->options;
	int ret;

	options.profiles = (string_vec){ &name, 1, 1 };
	options.program_tmp = "";
	vec_for_each(value, &loader->boundary->values)
		vec_push(&program.values, *value);
	ret = profiles_load(&program, &options, loader->find, loader->error);
	vec_for_each(source, &program.sources)
		vec_push(&loader->boundary->sources, boundary_keep(loader->boundary, *source));
	return ret < 0 ? ret : 0;
}

/* A path is spelled out, since it starts from the file that has it. */
static int find_profile(const struct reader *reader, json_object *entry, const char **name)
{
	__cleanup(source_release) struct source source = {};
	struct loader *loader = reader->loader;
	int ret = read_text(reader, entry, "profile", name);

	if (ret)
		return ret;
	if (!*name || **name == '{')
		return reject(reader, entry, "an entry needs a \"profile\": a name or a path");
	ret = loader->find(loader->boundary, loader->options, reader->source, *name, &source,
			   loader->error);
	if (!ret && source.shelf == SHELF_NONE)
		*name = source.path;
	if (!ret && source.path && !loader->options->program_tmp)
		ret = add_sources(loader, *name);
	return blame_value(reader, entry, ret);
}

static const char *spell_members(struct boundary *boundary, const char *profile, json_object *allow)
{
	byte_vec text = {};

	bytes_append_string(&text, "\"profile\": ");
	text_append_json(&text, profile);
	if (allow)
		bytes_printf(&text, ", \"allow\": %s",
			     json_object_to_json_string_ext(allow, JSON_C_TO_STRING_NOSLASHESCAPE));
	return arena_keep(&boundary->arena, text.items);
}

static int add_head(const struct reader *reader, struct rule *model, json_object *entry)
{
	json_object *exceptions = json_object_object_get(entry, "except");
	struct loader *loader = reader->loader;
	int ret = exceptions ? expect(reader, exceptions, json_type_array, "\"except\"") : 0;

	ret = ret ?: boundary_add_text_rule(loader->boundary, model, loader->error);
	for (size_t i = 0; !ret && exceptions && i < json_object_array_length(exceptions); i++) {
		json_object *item = json_object_array_get_idx(exceptions, i);
		rule_vec *rules = &loader->boundary->rules;

		ret = expect(reader, item, json_type_string, "a pattern") ?:
									    blame_value(reader, item,
											boundary_add_patterns(loader->boundary,
													      &rules->items[rules->count - 1],
													      json_object_get_string(item), true,
													      loader->error));
	}
	return ret;
}

static int add_command(const struct reader *reader, struct rule model, const char *command)
{
	__free char *glob = format("%c%s", CORDON_KEY_COMMAND, command);
	struct loader *loader = reader->loader;
	struct rule *rule;

	model.right = RIGHT_EXEC;
	model.text = command;
	model.reason = NULL;
	if (!*command || strpbrk(command, "/ "))
		return fail(loader->error, EINVAL,
			    "\"command\" takes a file's name, with no directory or arguments");
	rule = boundary_add_rule(loader->boundary, &model, loader->error);
	return rule ? boundary_add_glob(loader->boundary, rule, glob, loader->error) : -E2BIG;
}

static int read_program(const struct reader *reader, json_object *entry)
{
	static const char *const keys[] = {
		"workdir", "except", "command", "profile", "allow", NULL
	};
	struct rule model = { VERB_PROGRAM, RIGHT_LIST, reader->layer,
			      .entry = reader->loader->programs++,
			      .origin = document_origin(reader->source->file, entry) };
	const char *command = NULL, *profile = NULL;
	int ret = check_keys(reader, entry, keys);
	json_object *allow;

	ret = ret ?: read_text(reader, entry, "workdir", &model.text);
	ret = ret ?: read_text(reader, entry, "command", &command);
	ret = ret ?: find_profile(reader, entry, &profile);
	if (ret)
		return ret;
	if (model.entry == CORDON_MAX_PROGRAMS)
		return reject(reader, entry, "a cell may have %d entries under \"programs\"",
			      CORDON_MAX_PROGRAMS);
	if (!model.text && !command)
		return reject(reader, entry, "an entry needs a \"workdir\" or a \"command\"");
	allow = json_object_object_get(entry, "allow");
	if (allow && expect(reader, allow, json_type_object, "allow"))
		return -EINVAL;
	model.text = model.text ?: "/";
	model.reason = spell_members(reader->loader->boundary, profile, allow);
	return add_head(reader, &model, entry) ?:
		       blame_value(reader, entry, add_command(reader, model, command ?: "*"));
}

static int read_each(const struct reader *reader, json_object *list, typeof(read_program) *read)
{
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		int ret = read(reader, json_object_array_get_idx(list, i));

		if (ret)
			return ret;
	}
	return 0;
}

int entries_read_after(const struct reader *reader, const char *key, json_object *value)
{
	return read_each(reader, value, read_trigger);
}

int entries_read_programs(const struct reader *reader, const char *key, json_object *value)
{
	return read_each(reader, value, read_program);
}
