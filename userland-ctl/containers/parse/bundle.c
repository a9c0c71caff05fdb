// SPDX-License-Identifier: GPL-2.0
#include "containers/parse/bundle.h"

#include <errno.h>

#include "abi/core.h"
#include "base/text.h"
#include "config/engine.h"
#include "containers/parse/selection.h"
#include "policy/resolve/symlinks.h"

#define CRI_ANNOTATION "io.kubernetes.cri."

static const char *make_absolute(json_object *object, const char *key, const char *directory)
{
	const char *path = json_member_string(object, key);

	if (path && *path != '/') {
		__free char *joined = format("%s/%s", directory, path);
		/* runc refuses a root with a .. in it. */
		__free char *absolute = symlinks_final_path(joined, true);

		json_set(object, key, must(json_object_new_string(absolute)));
	}
	return json_member_string(object, key);
}

static bool is_bind_mount(json_object *mount)
{
	json_for_each(option, json_member(mount, "options")) {
		const char *text = json_string(option) ?: "";

		if (!strcmp(text, "bind") || !strcmp(text, "rbind"))
			return true;
	}
	return json_member_is(mount, "type", "bind");
}

static int read_pod(json_object *annotations, bool is_in_podmans_store, struct container *container,
		    char **error)
{
	const char *type = json_member_string(annotations, CRI_ANNOTATION "container-type");

	container->pod = container->namespace = container->pod_uid = "";
	/* podman's own pods have some of CRI-O's annotations. An image's author can add any other.
	 */
	if (is_in_podmans_store && !json_member(annotations, "io.kubernetes.cri-o.Metadata"))
		return 0;
	if (json_member(annotations, "io.kubernetes.cri-o.ContainerType"))
		return fail(error, ENOTSUP,
			    "pods can be confined under containerd, but not under CRI-O");
	if (!type)
		return 0;
	container->pod = json_member_string(annotations, CRI_ANNOTATION "sandbox-name");
	container->namespace = json_member_string(annotations, CRI_ANNOTATION "sandbox-namespace");
	container->pod_uid = json_member_string(annotations, CRI_ANNOTATION "sandbox-uid");
	if (!name_is_plain(container->pod) || !name_is_plain(container->namespace) ||
	    !name_is_plain(container->pod_uid))
		return fail(
			error, EINVAL,
			"containerd has not given the pod's name, namespace and uid; it may be too old");
	container->image = json_member_string(annotations, CRI_ANNOTATION "image-name");
	if (container->image && strlen(container->image) > MAX_ENGINE_NAME)
		container->image = NULL;
	if (!strcmp(type, "sandbox"))
		container->pod_uid = container->profile = "";
	return 0;
}

char *bundle_podman_store(const char *directory)
{
	const char *folder = strstr(directory, "-containers/");

	return folder && text_ends_with(directory, "/userdata") ?
		       must(strndup(directory, folder - directory)) :
		       NULL;
}

int bundle_check_profile(const char *source, const char *name, char **error)
{
	if (!name_is_plain(name) || strstr(name, ".json"))
		return fail(error, EINVAL, "%s takes the name of a system profile", source);
	return 0;
}

/* A slip would otherwise leave the container with the default profile. */
static int check_annotations(json_object *annotations, char **error)
{
	if (!json_is_object(annotations))
		return 0;
	json_object_object_foreach(annotations, key, value) {
		(void)value;
		if (!strncasecmp(key, "cordon", strlen("cordon")) && !strchr(key, '/') &&
		    strcmp(key, PROFILE_ANNOTATION))
			return fail(error, EINVAL,
				    "unknown annotation \"%s\"; did you mean \"" PROFILE_ANNOTATION
				    "\"?",
				    key);
	}
	return 0;
}

int bundle_read(json_object *config, const char *directory, struct container *container,
		char **error)
{
	json_object *process = json_member(config, "process"),
		    *annotations = json_member(config, "annotations");
	__free char *store = bundle_podman_store(directory);
	json_object *profile = json_member(annotations, PROFILE_ANNOTATION);
	uint64_t user = json_object_get_uint64(json_member(json_member(process, "user"), "uid"));

	container->root = make_absolute(json_member(config, "root"), "path", directory);
	if (!container->root || !json_is_object(process) || user >= CORDON_ANY_UID)
		return fail(error, EINVAL,
			    "%s/config.json needs a root, and a process with a valid uid",
			    directory);
	json_for_each(mount, json_member(config, "mounts")) {
		if (is_bind_mount(mount))
			make_absolute(mount, "source", directory);
	}
	container->user = user;
	container->workspace = json_member_string(process, "cwd") ?: "";
	json_for_each(variable, json_member(process, "env"))
		vec_push(&container->environment, json_string(variable) ?: "");

	container->profile = profile ? json_string(profile) : "";
	return check_annotations(annotations, error) ?:
	       (profile ? bundle_check_profile("the annotation " PROFILE_ANNOTATION, container->profile, error) : 0) ?:
	       read_pod(annotations, store, container, error);
}

static void append_to(json_object *object, const char *key, json_object *item)
{
	if (json_object_is_type(json_member(object, key), json_type_array))
		json_object_array_add(json_member(object, key), item);
	else
		json_set(object, key, json_list_of(item));
}

void bundle_add_hook(json_object *config, const char *stage, const char *program,
		     const char *option, const char *key)
{
	json_object *hook = json_build("path", json_from_text(program));

	append_to(hook, "args", json_from_text(program));
	append_to(hook, "args", json_from_text(option));
	append_to(hook, "args", json_from_text(key));
	append_to(json_own_member(config, "hooks"), stage, hook);
}

void bundle_add_mount(json_object *config, const char *directory)
{
	static const char *const options[] = { "bind", "ro", "nosuid", "nodev", "noexec" };
	json_object *mount =
		json_build("destination", json_from_text(directory), "type", json_from_text("bind"),
			   "source", json_from_text(directory));

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		append_to(mount, "options", json_from_text(options[i]));
	append_to(config, "mounts", mount);
}

static bool is_set_by(const char *variable, const string_vec *variables)
{
	return vec_find(other, variables, !strncmp(variable, *other, strcspn(*other, "=") + 1));
}

void process_set_variables(json_object *process, const string_vec *variables)
{
	json_object *all = must(json_object_new_array());

	json_for_each(variable, json_member(process, "env")) {
		if (!is_set_by(json_string(variable) ?: "", variables))
			json_object_array_add(all, json_object_get(variable));
	}
	vec_for_each(variable, variables)
		json_object_array_add(all, json_from_text(*variable));
	json_set(process, "env", all);
}
