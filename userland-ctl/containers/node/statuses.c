// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/clock.h"
#include "containers/node/node.h"
#include "containers/node/reconcile.h"
#include "proto/control.h"

#define MAX_MESSAGE_LENGTH 1024
#define PRUNE_MS	   (5 * 60 * 1000)

static size_t count_before(const struct profile *profile, const struct pod *pod)
{
	size_t count = 0;

	for (const struct profile *other = cluster.profiles.items; other < profile; other++)
		count += pod_is_selected(pod, other);
	return count;
}

/* Why @profile does not hold for @pod, or NULL. */
static char *obstacle(const struct profile *profile, const struct pod *pod)
{
	const struct identity *identity = &pod->identity;

	if (!pod_is_confined(pod))
		return format(
			"the pod %s/%s is not confined, because it lacks \"runtimeClassName: %s\"",
			identity->namespace, identity->name, node_settings.runtime_class);
	if (count_before(profile, pod) >= MAX_CONTAINER_PROFILES)
		return format("the pod %s/%s has %d profiles already, and may have no more",
			      identity->namespace, identity->name, MAX_CONTAINER_PROFILES);
	for (struct wire failures = wire_from(&pod->failures); failures.left && !failures.failed;) {
		const char *name = wire_string(&failures, SIZE_MAX),
			   *why = wire_string(&failures, SIZE_MAX);

		if (!*name || !strcmp(name, profile->name))
			return format("the pod %s/%s keeps the rules that it had: %s",
				      identity->namespace, identity->name, why);
	}
	if (!pod->has_seen_profiles || !profile->has_secrets)
		return format("the pod %s/%s waits for an answer from the API server",
			      identity->namespace, identity->name);
	return NULL;
}

/* NULL if this node has nothing to say. For a profile that selects no pod, one node is enough. */
static json_object *entry_for(const struct profile *profile)
{
	const char *problem = profile->problem ?: profile->secrets_problem;
	__free char *message = problem ? copy_string(problem) : NULL;
	uint64_t pods = 0;

	vec_for_each(pod, &cluster.pods) {
		if (!pod_is_selected(pod, profile))
			continue;
		pods++;
		message = message ?: obstacle(profile, pod);
	}
	if (!pods && (!profile->problem || profile->is_faulted_elsewhere))
		return NULL;
	if (message && strlen(message) > MAX_MESSAGE_LENGTH)
		memcpy(message + MAX_MESSAGE_LENGTH - 3, "...", sizeof("..."));
	return status_entry(profile->spec.generation, pods, message);
}

/* Each node applies only its own entry, and the server merges them. */
static int report(const struct identity *identity, const char *node, json_object *entry,
		  char **error)
{
	__free char *place = *identity->namespace ?
				     format("namespaces/%s/cordonprofiles", identity->namespace) :
				     copy_string("clustercordonprofiles");
	__free char *path =
		format("/apis/" API_VERSION "/%s/%s/status?force=true&fieldManager=cordon-%.120s",
		       place, identity->name, node);
	__json json_object *body = json_build(
		"apiVersion", json_from_text(API_VERSION), "kind",
		json_from_text(*identity->namespace ? "CordonProfile" : "ClusterCordonProfile"),
		"metadata", json_build("name", json_from_text(identity->name)), "status",
		json_build("nodes",
			   entry ? json_list_of(json_object_get(entry)) : json_object_new_array()));

	return api_call("PATCH", path, body, NULL, error);
}

/* In doubt it does. */
static bool node_exists(const char *name)
{
	__free char *path =
		format("/api/v1/nodes?fieldSelector=metadata.name%%3D%s&resourceVersion=0", name);
	__json json_object *list = NULL;

	return api_call("GET", path, NULL, &list, &ignored_error) ||
	       json_length(json_member(list, "items"));
}

/* A node that was deleted cannot take its entry back. Each is looked after by the ones before it.
 */
static void prune(void)
{
	__free string_vec alive = {};

	vec_for_each(profile, &cluster.profiles) {
		__free char *error = NULL;

		if (!profile->neighbour || strings_have(&alive, profile->neighbour))
			continue;
		if (node_exists(profile->neighbour))
			vec_push(&alive, profile->neighbour);
		else if (report(&profile->identity, profile->neighbour, NULL, &error))
			node_log("cannot prune the status of %s: %s", profile->name, error);
	}
}

void statuses_reconcile(void)
{
	static uint64_t next_attempt, next_prune;

	if (now_ms() >= next_prune) {
		prune();
		next_prune = now_ms() + PRUNE_MS;
	}
	for (size_t i = 0; i < cluster.profiles.count && now_ms() >= next_attempt; i++) {
		struct profile *profile = &cluster.profiles.items[i];
		__json json_object *entry = entry_for(profile);
		__free char *error = NULL;
		int ret;

		if (!strcmp(entry ? json_line(entry) : "", profile->reported ?: "") ||
		    now_ms() < profile->next_report)
			continue;
		ret = report(&profile->identity, node_settings.node, entry, &error);
		if (ret) {
			node_log("cannot write the status of %s: %s", profile->name, error);
			*(ret == -EACCES ? &profile->next_report : &next_attempt) =
				now_ms() + RETRY_MS;
			continue;
		}
		free(profile->reported);
		profile->reported = entry ? copy_string(json_line(entry)) : NULL;
	}
}
