// SPDX-License-Identifier: GPL-2.0
#include "containers/cell/confine.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "containers/cell/resolve.h"
#include "libcordon/command.h"
#include "proto/control.h"

#define DEFAULT_CONTAINER_PROFILE "container"
/* The kubelet may hear of a pod before cordon-node does. If this is not enough, it tries again. */
#define POD_PATIENCE_MS 10000
#define POD_POLL_MS	20

struct choice {
	byte_vec selection; /* which the profiles point into */
	chosen_profile_vec profiles;
};

static void choice_release(struct choice *choice)
{
	free(choice->selection.items);
	free(choice->profiles.items);
}

static char *selection_path(const struct container *container)
{
	return format(POD_DIR "/%s", container->pod_uid);
}

static int choose(const struct container *container, struct choice *choice, char **error)
{
	__free char *path = selection_path(container);
	const char *named = container->profile;

	if (container->owner) {
		vec_push(&choice->profiles, { BROKERED_PROFILE, SCOPE_HOST, "", BROKERED_PROFILE,
					      .is_brokered = true });
		return 0;
	}
	if (*container->pod_uid &&
	    (read_regular_file(path, MAX_SELECTION_SIZE, &choice->selection) ||
	     !selection_decode(wire_from(&choice->selection), container->namespace,
			       &choice->profiles)))
		return fail(
			error, ENOENT,
			"cordon-node has not said which profiles select the pod %s/%s; see its log on this node",
			container->namespace, container->pod);
	if (!*named && !choice->profiles.count)
		named = DEFAULT_CONTAINER_PROFILE;
	if (*named)
		vec_push(&choice->profiles, { named, SCOPE_HOST, "", named });
	return 0;
}

/* A pod's author chooses its uid, so a provider's "users" alone would keep nobody from its key. */
static int check_models(const struct choice *choice, const struct resolved_profile *resolved,
			const char *name, char **error)
{
	__cleanup(rules_release) rule_vec rules = {};

	if (vec_find(profile, &choice->profiles, profile->scope != SCOPE_NAMESPACE))
		return 0;
	rules_decode(resolved->rules, &rules);
	if (vec_find(rule, &rules, rule->right == RIGHT_MODELS && rule_opens(rule)))
		return fail(
			error, EPERM,
			"%s: only a pod that a ClusterCordonProfile selects too may call the node's models",
			name);
	return 0;
}

static int prepare(const struct container *container, const struct choice *choice, size_t place,
		   struct resolved_profile *resolved, char **error)
{
	const struct chosen_profile *profile = &choice->profiles.items[place];

	if (place >= MAX_CONTAINER_PROFILES)
		return fail(error, E2BIG, "%s: a container may have %d profiles", profile->name,
			    MAX_CONTAINER_PROFILES);
	return profile_resolve(profile, container, resolved, error) ?:
		       check_models(choice, resolved, profile->name, error);
}

/* The connection is root's, so it must be closed before a child reads the next profile. */
static int send_profile(struct client *client, const struct container *container,
			enum request_kind kind, const char *name,
			const struct resolved_profile *resolved, union reply *reply, char **error)
{
	struct request request = {
		kind, container->key,
		.container = { { resolved->rules, resolved->terms, wire_from(&resolved->secrets) },
			       name,
			       container->owner ? container->owners_user : container->user,
			       container->owner,
			       container->id,
			       container->name,
			       container->image,
			       container->pod,
			       container->namespace }
	};
	int ret = client_call(client, &request, reply, error);

	if (ret)
		set_error(error, "%s: %s", name, *error);
	return ret;
}

/* The engine has set the variables that a launcher would, and no cell has a directory there. */
static bool is_for_containers(const char *variable)
{
	return !text_after(variable, "TMPDIR=/tmp") && !text_after(variable, "CORDON_CELL=");
}

static int provide(struct container *container, struct launch *launch,
		   struct resolved_profile *resolved, const struct admission *admission,
		   struct provisions *provisions, char **error)
{
	__free string_vec variables = {};
	struct terms terms = {};
	rule_vec rules = {};
	int ret;

	launch->admission = *admission;
	launch->admission.tmp = "/tmp";
	rules_decode(resolved->rules, &rules);
	terms_decode(&resolved->terms, &terms);
	launch->boundary = terms_view(&terms, &rules);
	launch->boundary.uid = container->user;
	launch->is_inspected_outside = container->is_inspected;
	provisions->needs_authority |= launch_is_inspected(launch);
	ret = launch_variables(launch, &variables, error);
	vec_for_each(variable, &variables) {
		if (is_for_containers(*variable))
			environment_set(&provisions->variables,
					arena_keep(&container->arena, copy_string(*variable)));
	}
	return ret;
}

static void await_selection(const struct container *container)
{
	__free char *path = selection_path(container);
	uint64_t deadline = now_ms() + POD_PATIENCE_MS;

	while (*container->pod_uid && access(path, F_OK) && now_ms() < deadline)
		usleep(POD_POLL_MS * 1000);
}

static int create_cell(struct container *container, const struct choice *choice, size_t place,
		       struct resolved_profile *resolved, struct provisions *provisions,
		       char **error)
{
	__cleanup(launch_release) struct launch launch = {};
	union reply reply;
	int ret = send_profile(&launch.client, container,
			       place ? REQUEST_SET_PROFILE : REQUEST_CREATE_CONTAINER,
			       choice->profiles.items[place].name, resolved, &reply, error);

	return ret ?: provide(container, &launch, resolved, &reply.admission, provisions, error);
}

static int tell_daemon(const struct request *request, char **error)
{
	__cleanup(client_release) struct client client = {};

	return client_call(&client, request, NULL, error);
}

void container_end(const char *key)
{
	tell_daemon(&(struct request){ REQUEST_END_CONTAINER, key }, &ignored_error);
}

int container_confine(struct container *container, struct provisions *provisions, char **error)
{
	struct resolved_profile resolved[MAX_CONTAINER_PROFILES + 1] = {};
	__cleanup(choice_release) struct choice choice = {};
	__close int lock = -1;
	int ret;

	await_selection(container);
	/* An update must come before the selection is read, or else find the container saved. */
	lock = containers_lock(LOCK_SH, error);
	ret = lock < 0 ? lock : choose(container, &choice, error);
	ret = ret ?: container_find_home(container, error);
	for (size_t i = 0; !ret && i < choice.profiles.count; i++)
		ret = prepare(container, &choice, i, &resolved[i], error);
	for (size_t i = 0; !ret && i < choice.profiles.count; i++) {
		ret = create_cell(container, &choice, i, &resolved[i], provisions, error);
		if (ret && i)
			container_end(container->key);
	}
	for (size_t i = 0; i < ARRAY_SIZE(resolved); i++)
		resolved_profile_release(&resolved[i]);
	return ret ?: container_save(container, error);
}

int container_bind(const char *key, pid_t pid, char **error)
{
	return tell_daemon(&(struct request){ REQUEST_BIND_CONTAINER, key, .pid = pid }, error);
}

static int update_cell(const struct container *container, const struct choice *choice, size_t place,
		       char **error)
{
	__cleanup(resolved_profile_release) struct resolved_profile resolved = {};
	__cleanup(client_release) struct client client = {};

	return prepare(container, choice, place, &resolved, error) ?:
		       send_profile(&client, container, REQUEST_SET_PROFILE,
				    choice->profiles.items[place].name, &resolved, NULL, error);
}

/* One by one, so that a namespace's bad profile does not hold up the cluster's. */
int container_update(const struct container *container, byte_vec *failures, char **error)
{
	__cleanup(choice_release) struct choice choice = {};
	__free string_vec kept = {};
	bool is_whole = true;
	int ret = choose(container, &choice, error);

	for (size_t i = 0; !ret && i < choice.profiles.count; i++) {
		int failure = update_cell(container, &choice, i, error);

		if (failure == -ESRCH)
			return failure;
		vec_push(&kept, choice.profiles.items[i].name);
		if (failure) {
			wire_put_string(failures, choice.profiles.items[i].name);
			wire_put_string(failures, *error);
		}
		is_whole &= !failure;
	}
	/* What a profile was meant to replace holds until that one does. */
	if (ret || !is_whole)
		return ret;
	return tell_daemon(
		&(struct request){ REQUEST_KEEP_PROFILES, container->key, .profiles = kept },
		error);
}
