// SPDX-License-Identifier: GPL-2.0
#include "containers/node/cluster.h"

#include "containers/cell/resolve.h"
#include "containers/node/node.h"

struct cluster cluster;

static struct pod *find_pod(const char *uid)
{
	return vec_find(pod, &cluster.pods, !strcmp(pod->identity.uid, uid));
}

static void remove_pod(struct pod *pod)
{
	identity_release(&pod->identity);
	pod_spec_release(&pod->spec);
	free(pod->failures.items);
	free(pod->last_denial);
	vec_remove(&cluster.pods, pod);
	cluster.has_changed = true;
}

static void on_pod(json_object *object)
{
	struct identity identity;
	struct pod *pod;

	if (!identity_read(object, &identity))
		return;
	pod = find_pod(identity.uid) ?: vec_extend(&cluster.pods, 1);
	identity_release(&pod->identity);
	pod->identity = identity;
	pod->is_stale = false;
	pod_spec_read(object, &pod->spec);
	cluster.has_changed = true;
}

static const char *uid_of(json_object *object)
{
	return json_member_string(json_member(object, "metadata"), "uid") ?: "";
}

static void on_pod_deleted(json_object *object)
{
	struct pod *pod = find_pod(uid_of(object));

	if (pod)
		remove_pod(pod);
}

static void on_listing_pods(const struct watch *watch)
{
	vec_for_each(pod, &cluster.pods)
		pod->is_stale = true;
}

static void on_pods_listed(const struct watch *watch)
{
	for (size_t i = cluster.pods.count; i; i--) {
		if (cluster.pods.items[i - 1].is_stale)
			remove_pod(&cluster.pods.items[i - 1]);
	}
	cluster.has_changed = true;
}

static void profile_release(struct profile *profile)
{
	identity_release(&profile->identity);
	profile_spec_release(&profile->spec);
	free(profile->name);
	free(profile->problem);
	free(profile->secrets.items);
	free(profile->secrets_problem);
	free(profile->reported);
	free(profile->neighbour);
	*profile = (struct profile){};
}

static void remove_profile(struct profile *profile)
{
	profile_release(profile);
	vec_remove(&cluster.profiles, profile);
	cluster.has_changed = true;
}

/* Makes room for it if there is none. */
static struct profile *place_of(const struct identity *identity)
{
	size_t at = 0;
	int order = 1;

	for (; at < cluster.profiles.count; at++) {
		const struct identity *other = &cluster.profiles.items[at].identity;

		order = strcmp(identity->namespace, other->namespace) ?:
				strcmp(identity->name, other->name);
		if (order <= 0)
			break;
	}
	if (order) {
		vec_extend(&cluster.profiles, 1);
		memmove(cluster.profiles.items + at + 1, cluster.profiles.items + at,
			(cluster.profiles.count - at - 1) * sizeof(struct profile));
		cluster.profiles.items[at] = (struct profile){};
	}
	return &cluster.profiles.items[at];
}

json_object *status_entry(uint64_t generation, uint64_t pods, const char *message)
{
	return json_build("name", json_from_text(node_settings.node), "observedGeneration",
			  json_object_new_uint64(generation), "pods", json_object_new_uint64(pods),
			  "inForce", json_object_new_boolean(!message), "message",
			  message ? json_from_text(message) : NULL);
}

static bool comes_sooner(const char *name, const char *other)
{
	bool is_later = strcmp(name, node_settings.node) > 0;

	return is_later == (strcmp(other, node_settings.node) > 0) ? strcmp(name, other) < 0 :
								     is_later;
}

static void read_status(json_object *object, struct profile *profile)
{
	free(take(profile->neighbour));
	free(take(profile->reported));
	profile->is_faulted_elsewhere = false;
	json_for_each(entry, json_member(json_member(object, "status"), "nodes")) {
		uint64_t generation =
			json_object_get_uint64(json_member(entry, "observedGeneration"));
		const char *name = json_member_string(entry, "name") ?: "",
			   *message = json_member_string(entry, "message");
		int order = strcmp(name, node_settings.node);

		if (order && name_is_plain(name) &&
		    (!profile->neighbour || comes_sooner(name, profile->neighbour))) {
			free(profile->neighbour);
			profile->neighbour = copy_string(name);
		}
		profile->is_faulted_elsewhere |=
			order < 0 && message && generation == profile->spec.generation;
		if (!order && !profile->reported) {
			__json json_object *own = status_entry(
				generation, json_object_get_uint64(json_member(entry, "pods")),
				message);

			profile->reported = copy_string(json_line(own));
		}
	}
}

static void read_spec(json_object *object, struct profile *profile)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	const struct identity *identity = &profile->identity;

	profile->name = *identity->namespace ?
				format("%s/%s", identity->namespace, identity->name) :
				format("cluster:%s", identity->name);
	profile_spec_read(object, &profile->spec);
	if (profile->spec.flaw)
		profile->problem = format("%s: %s", profile->name, profile->spec.flaw);
	else if (!profile_read(
			 &(struct chosen_profile){ profile->name, .text = profile->spec.text }, 0,
			 &boundary, &profile->problem))
		free(take(profile->problem));
}

static void on_profile(json_object *object)
{
	uint64_t generation =
		json_object_get_uint64(json_member(json_member(object, "metadata"), "generation"));
	struct identity identity;
	struct profile *profile;

	if (!identity_read(object, &identity))
		return;
	profile = place_of(&identity);
	/* After cluster_fetch_profiles(), the watch may bring one that is older. */
	if (profile->name && !strcmp(profile->identity.uid, identity.uid) &&
	    generation <= profile->spec.generation) {
		identity_release(&identity);
	} else {
		profile_release(profile);
		profile->identity = identity;
		read_spec(object, profile);
	}
	profile->is_stale = false;
	read_status(object, profile);
	cluster.has_changed = true;
}

static void on_profile_deleted(json_object *object)
{
	vec_for_each(profile, &cluster.profiles) {
		if (!strcmp(profile->identity.uid, uid_of(object))) {
			remove_profile(profile);
			return;
		}
	}
}

static bool is_from(const struct profile *profile, const struct watch *watch)
{
	return !*profile->identity.namespace == !strcmp(watch->path, CLUSTER_PROFILES_PATH);
}

static void on_listing_profiles(const struct watch *watch)
{
	vec_for_each(profile, &cluster.profiles)
		profile->is_stale |= is_from(profile, watch);
}

static void on_profiles_listed(const struct watch *watch)
{
	for (size_t i = cluster.profiles.count; i; i--) {
		struct profile *profile = &cluster.profiles.items[i - 1];

		if (profile->is_stale && is_from(profile, watch))
			remove_profile(profile);
	}
	cluster.has_changed = true;
}

void cluster_prepare_watches(struct watch watches[WATCHES])
{
	watches[WATCH_PODS] = (struct watch){
		.path = format("/api/v1/pods?fieldSelector=spec.nodeName%%3D%s&",
			       node_settings.node),
		on_listing_pods,
		on_pods_listed,
		on_pod,
		on_pod_deleted,
	};
	watches[WATCH_PROFILES] = (struct watch){ .path = PROFILES_PATH,
						  on_listing_profiles,
						  on_profiles_listed,
						  on_profile,
						  on_profile_deleted };
	watches[WATCH_CLUSTER_PROFILES] = watches[WATCH_PROFILES];
	watches[WATCH_CLUSTER_PROFILES].path = CLUSTER_PROFILES_PATH;
}

int cluster_fetch_profiles(const char *namespace, char **error)
{
	__free char *path =
		format("/apis/" API_VERSION "/namespaces/%s/cordonprofiles?", namespace);

	return api_list(path, on_profile, NULL, error) ?:
		       api_list(CLUSTER_PROFILES_PATH, on_profile, NULL, error);
}

bool pod_is_confined(const struct pod *pod)
{
	return !strcmp(pod->spec.runtime_class, node_settings.runtime_class);
}

bool pod_is_selected(const struct pod *pod, const struct profile *profile)
{
	return !pod->spec.has_finished && profile_selects(&profile->identity, &profile->spec,
							  &pod->identity, pod->spec.labels);
}
