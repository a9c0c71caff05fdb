// SPDX-License-Identifier: GPL-2.0
#include "config/engine.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

static char *copy_name(const char *name)
{
	return name && *name && strlen(name) <= MAX_ENGINE_NAME ? copy_string(name) : NULL;
}

static json_object *parse(struct wire text)
{
	json_object *top = NULL;
	const char *why;

	if (!json_parse_strictly(text, &top, &why))
		return top;
	json_object_put(top);
	return NULL;
}

void engine_parse_docker(struct wire text, struct engine_facts *facts)
{
	__json json_object *top = parse(text);
	json_object *config = json_member(top, "Config"), *labels = json_member(config, "Labels");

	facts->name = copy_name(text_after(json_member_string(top, "Name") ?: "", "/"));
	facts->image = copy_name(json_member_string(config, "Image"));
	if (!json_is_object(labels))
		return;
	json_object_object_foreach(labels, key, value) {
		(void)value;
		if (!facts->label && text_after(key, "cordon."))
			facts->label = copy_string(key);
	}
}

void engine_parse_podman(struct wire text, const char *id, struct engine_facts *facts)
{
	__json json_object *top = parse(text);

	json_for_each(container, top) {
		const char *encoded = json_member_string(container, "metadata") ?: "";
		__json json_object *metadata = NULL;

		if (!json_member_is(container, "id", id))
			continue;
		metadata = parse((struct wire){ encoded, strlen(encoded) });
		facts->name = copy_name(json_member_string(metadata, "name"));
		facts->image = copy_name(json_member_string(metadata, "image-name"));
		facts->image_id = copy_name(json_member_string(container, "image"));
		return;
	}
}

void engine_read_docker(const char *directory, struct engine_facts *facts)
{
	__free char *path = format("%s/config.v2.json", directory);
	__free byte_vec text = {};

	if (!read_regular_file(path, MAX_JSON_SIZE, &text))
		engine_parse_docker(wire_from(&text), facts);
}

void engine_read_podman(const char *store, const char *id, struct engine_facts *facts)
{
	/* Since version 4.4, one that is started with --rm may be in the second. */
	static const char *const lists[] = { "containers", "volatile-containers" };

	for (size_t i = 0; !facts->name && i < ARRAY_SIZE(lists); i++) {
		__free char *path = format("%s-containers/%s.json", store, lists[i]);
		__free byte_vec text = {};

		engine_facts_release(facts);
		if (!read_regular_file(path, MAX_JSON_SIZE, &text))
			engine_parse_podman(wire_from(&text), id, facts);
	}
}

bool engine_read_annotation(const char *store, const struct engine_facts *facts, const char *key,
			    char **value)
{
	__free char *path = format("%s-images/%s/manifest", store, facts->image_id ?: "");
	__json json_object *manifest = NULL;
	__free byte_vec text = {};

	if (!facts->image_id || read_regular_file(path, MAX_JSON_SIZE, &text))
		return false;
	manifest = parse(wire_from(&text));
	if (!json_is_object(manifest))
		return false;
	/* Under any name, since Go takes "annotations" in any letter case. */
	json_object_object_foreach(manifest, name, member) {
		(void)name;
		if (!*value && json_member(member, key))
			*value = copy_string(json_member_string(member, key) ?: "");
	}
	return true;
}

void engine_search(const char *id, struct engine_facts *facts)
{
	__free char *directory = format("/var/lib/docker/containers/%s", id);

	engine_read_docker(directory, facts);
	engine_read_podman("/var/lib/containers/storage/overlay", id, facts);
}

void engine_facts_release(struct engine_facts *facts)
{
	free(facts->name);
	free(facts->image);
	free(facts->image_id);
	free(facts->label);
	*facts = (struct engine_facts){};
}
