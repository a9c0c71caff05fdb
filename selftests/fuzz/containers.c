// SPDX-License-Identifier: GPL-2.0
/* What cordon-runtime and cordon-node read: command lines, bundles, objects and selections. */
#include "config/engine.h"
#include "containers/parse/bundle.h"
#include "containers/parse/command_line.h"
#include "containers/parse/objects.h"
#include "containers/parse/selection.h"
#include "fuzz/fuzz.h"

static void try_command_line(const uint8_t *data, size_t size)
{
	__free byte_vec text = fuzz_bytes(data, size);
	__free VEC(char *) words = {};
	__free char *error = NULL;
	struct command_line line;

	for (char *rest = text.items, *word; (word = strsep(&rest, "\n"));)
		vec_push(&words, word);
	if (!command_line_parse((int)words.count, words.items, &line, &error) && line.command &&
	    (strchr(line.id, '/') || (size_t)line.file_at >= words.count))
		abort();
}

static void try_bundle(json_object *config)
{
	struct container container = {};
	__free char *error = NULL;

	if (!bundle_read(config, "/nonexistent", &container, &error)) {
		if (strchr(container.pod_uid, '/') || strchr(container.profile, '/'))
			abort();
		bundle_add_hook(config, "createRuntime", "/a", "b", "c");
		bundle_add_mount(config, "/d");
		process_set_variables(json_member(config, "process"),
				      &(string_vec){ (const char *[]){ "A=b" }, 1 });
		if (!json_length(json_member(json_member(config, "hooks"), "createRuntime")))
			abort();
	}
	free(container.environment.items);
}

static void try_object(json_object *object)
{
	__cleanup(profile_spec_release) struct profile_spec profile = {};
	__cleanup(pod_spec_release) struct pod_spec pod = {};
	struct identity identity;

	if (!identity_read(object, &identity))
		return;
	pod_spec_read(object, &pod);
	profile_spec_read(object, &profile);
	profile_selects(&identity, &profile, &identity, pod.labels);
	if (*identity.namespace &&
	    profile_selects(&identity, &profile, &(struct identity){ "/" }, pod.labels))
		abort();
	identity_release(&identity);
}

static void try_engines(struct wire text)
{
	__cleanup(engine_facts_release) struct engine_facts docker = {};
	__cleanup(engine_facts_release) struct engine_facts podman = {};

	engine_parse_docker(text, &docker);
	engine_parse_podman(text, "a", &podman);
	if (strlen(docker.image ?: "") > MAX_ENGINE_NAME ||
	    strlen(podman.name ?: "") > MAX_ENGINE_NAME)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct wire text = { (const char *)data, size };
	__free chosen_profile_vec chosen = {};
	__json json_object *top = NULL;
	const char *why;

	try_command_line(data, size);
	try_engines(text);
	selection_decode(text, "a", &chosen);
	if (!objects_parse(text, &top, &why) && json_is_object(top)) {
		try_object(top);
		try_bundle(top);
	}
	return 0;
}
