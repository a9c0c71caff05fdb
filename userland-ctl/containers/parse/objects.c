// SPDX-License-Identifier: GPL-2.0
#include "containers/parse/objects.h"

#include "containers/parse/selection.h"

#define MAX_PROFILE_DEPTH 32

/* The API server stores far deeper objects, and one of them must not hide the rest of a list. */
static void cut_off_depths(struct wire text, byte_vec *out)
{
	const char *end = text.next + text.left, *copied = text.next;
	bool quoted = false;
	size_t depth = 0;

	for (const char *at = text.next; at < end; at++) {
		if (quoted && *at == '\\' && at + 1 < end) {
			at++;
		} else if (quoted || *at == '"') {
			quoted ^= *at == '"';
		} else if ((*at == '[' || *at == '{') && ++depth == MAX_JSON_DEPTH) {
			bytes_append(out, copied, at + 1 - copied);
			copied = end;
		} else if ((*at == ']' || *at == '}') && depth) {
			copied = depth == MAX_JSON_DEPTH ? at : copied;
			depth--;
		}
	}
	bytes_append(out, copied, end - copied);
}

int objects_parse(struct wire text, json_object **top, const char **why)
{
	__free byte_vec shallow = {};

	if (text.left)
		cut_off_depths(text, &shallow);
	return json_parse_strictly(wire_from(&shallow), top, why);
}

bool identity_read(json_object *object, struct identity *identity)
{
	json_object *metadata = json_member(object, "metadata");
	const char *namespace = json_member_string(metadata, "namespace");
	const char *name = json_member_string(metadata, "name"),
		   *uid = json_member_string(metadata, "uid");

	if ((namespace && !name_is_plain(namespace)) || !name_is_plain(name) || !name_is_plain(uid))
		return false;
	*identity = (struct identity){ copy_string(namespace ?: ""), copy_string(name),
				       copy_string(uid) };
	return true;
}

void identity_release(struct identity *identity)
{
	free(identity->namespace);
	free(identity->name);
	free(identity->uid);
}

void pod_spec_read(json_object *object, struct pod_spec *spec)
{
	json_object *status = json_member(object, "status");

	pod_spec_release(spec);
	*spec = (struct pod_spec){
		json_object_get(json_member(json_member(object, "metadata"), "labels")),
		copy_string(json_member_string(json_member(object, "spec"), "runtimeClassName") ?:
												  ""),
		json_member_is(status, "phase", "Succeeded") ||
			json_member_is(status, "phase", "Failed"),
	};
}

void pod_spec_release(struct pod_spec *spec)
{
	json_object_put(spec->labels);
	free(spec->runtime_class);
}

static bool list_has(json_object *list, const char *text)
{
	json_for_each(item, list) {
		if (text && !strcmp(json_string(item) ?: "", text))
			return true;
	}
	return false;
}

/* Returns -1 for an operator that is not known. */
static int expression_holds(json_object *expression, json_object *labels)
{
	const char *value = json_member_string(labels, json_member_string(expression, "key") ?: "");
	bool is_listed = list_has(json_member(expression, "values"), value);

	return json_member_is(expression, "operator", "In")	      ? is_listed :
	       json_member_is(expression, "operator", "NotIn")	      ? !is_listed :
	       json_member_is(expression, "operator", "Exists")	      ? !!value :
	       json_member_is(expression, "operator", "DoesNotExist") ? !value :
									-1;
}

static bool is_deeper(json_object *value, int depth)
{
	if (json_is_object(value)) {
		json_object_object_foreach(value, key, member) {
			if (key && (!depth || is_deeper(member, depth - 1)))
				return true;
		}
	}
	json_for_each(item, value) {
		if (!depth || is_deeper(item, depth - 1))
			return true;
	}
	return false;
}

static const char *flaw_of(const struct profile_spec *spec, json_object *profile)
{
	if (!json_is_object(spec->selector) || !json_is_object(profile))
		return "its spec needs a podSelector and a profile";
	json_for_each(expression, json_member(spec->selector, "matchExpressions")) {
		if (expression_holds(expression, NULL) < 0)
			return "an operator must be In, NotIn, Exists or DoesNotExist";
	}
	/* As any is of which objects_parse() has left something out. */
	if (is_deeper(profile, MAX_PROFILE_DEPTH))
		return "a profile may be nested 32 levels deep";
	return strlen(json_line(profile)) > MAX_PROFILE_TEXT ? "a profile may have 64 KiB" : NULL;
}

void profile_spec_read(json_object *object, struct profile_spec *spec)
{
	json_object *given = json_member(object, "spec"), *profile = json_member(given, "profile");

	profile_spec_release(spec);
	*spec = (struct profile_spec){
		json_object_get_uint64(json_member(json_member(object, "metadata"), "generation")),
		json_object_get(json_member(given, "podSelector")),
		json_object_get(json_member(given, "namespaces")),
		json_object_get(json_member(given, "secrets")),
	};
	spec->flaw = flaw_of(spec, profile);
	spec->text = copy_string(spec->flaw ? "" : json_line(profile));
}

void profile_spec_release(struct profile_spec *spec)
{
	json_object_put(spec->selector);
	json_object_put(spec->namespaces);
	json_object_put(spec->secrets);
	free(spec->text);
}

bool profile_selects(const struct identity *profile, const struct profile_spec *spec,
		     const struct identity *pod, json_object *labels)
{
	json_object *wanted = json_member(spec->selector, "matchLabels");

	if (*profile->namespace ? strcmp(profile->namespace, pod->namespace) :
				  spec->namespaces && !list_has(spec->namespaces, pod->namespace))
		return false;
	if (json_is_object(wanted)) {
		json_object_object_foreach(wanted, key, value) {
			if (json_string(value) && !json_member_is(labels, key, json_string(value)))
				return false;
		}
	}
	json_for_each(expression, json_member(spec->selector, "matchExpressions")) {
		if (!expression_holds(expression, labels))
			return false;
	}
	return true;
}
