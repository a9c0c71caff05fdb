// SPDX-License-Identifier: GPL-2.0
#include "containers/runtime/engines.h"

#include <errno.h>

#include "base/text.h"
#include "config/engine.h"
#include "containers/parse/bundle.h"

/* Docker keeps a container's own /etc/hostname and the like beside what it has stored of it. */
static void consult_docker(json_object *config, const char *id, struct engine_facts *facts)
{
	__free char *folder = format("/containers/%s/", id);

	json_for_each(mount, json_member(config, "mounts")) {
		const char *source = json_member_string(mount, "source") ?: "",
			   *found = strstr(source, folder);
		__free char *directory =
			found ? must(strndup(source, found - source + strlen(folder))) : NULL;

		if (directory && !facts->name)
			engine_read_docker(directory, facts);
	}
	if (!facts->name)
		engine_search(id, facts);
}

/* podman gives a container the annotations of its image, and does not say which those are. */
static int distrust_image(const char *store, const struct engine_facts *facts, const char *chosen,
			  struct container *container, char **error)
{
	__free char *images = NULL;
	bool is_known = (facts->name && !facts->image_id) ||
			engine_read_annotation(store, facts, PROFILE_ANNOTATION, &images);

	if (!*container->profile || (is_known && strcmp(container->profile, images ?: "")))
		return 0;
	container->profile = "";
	return chosen ? 0 :
			fail(error, EPERM,
			     "the annotation " PROFILE_ANNOTATION
			     " %s from the image, which may not choose its own profile; "
			     "choose with podman --runtime-flag profile=NAME",
			     is_known ? "comes" : "may come");
}

int engines_consult(json_object *config, const char *bundle, const char *chosen,
		    struct container *container, char **error)
{
	__cleanup(engine_facts_release) struct engine_facts facts = {};
	__free char *store = bundle_podman_store(bundle);
	int ret = chosen ? bundle_check_profile("--profile", chosen, error) : 0;

	if (store)
		engine_read_podman(store, container->id, &facts);
	else if (!*container->pod)
		consult_docker(config, container->id, &facts);
	/* A cell's container has that cell's rules, whatever else is said. */
	if (container->owner) {
		chosen = NULL;
		container->profile = "";
		free(take(facts.label));
	}
	if (!ret && store)
		ret = distrust_image(store, &facts, chosen, container, error);
	if (ret)
		return ret;
	if (facts.label && !chosen && !*container->profile)
		return fail(error, EINVAL,
			    "the label %s chooses nothing, since an image can have it too; "
			    "give the runtime \"runtimeArgs\": [\"--profile=NAME\"] in daemon.json",
			    facts.label);
	if (chosen && *container->profile && strcmp(chosen, container->profile))
		return fail(error, EINVAL,
			    "this runtime is for the profile %s, and the annotation asks for %s",
			    chosen, container->profile);
	container->profile = chosen ?: container->profile;
	container->name = arena_keep(&container->arena, take(facts.name));
	if (facts.image)
		container->image = arena_keep(&container->arena, take(facts.image));
	return 0;
}
