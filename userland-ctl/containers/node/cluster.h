/* SPDX-License-Identifier: GPL-2.0 */
/* What the watcher knows: the pods of this node, and every profile. */
#ifndef CORDON_CONTAINERS_CLUSTER_H
#define CORDON_CONTAINERS_CLUSTER_H

#include "containers/node/watch.h"
#include "containers/parse/objects.h"

#define PROFILES_PATH	      "/apis/" API_VERSION "/cordonprofiles?"
#define CLUSTER_PROFILES_PATH "/apis/" API_VERSION "/clustercordonprofiles?"

struct pod {
	struct identity identity;
	struct pod_spec spec;
	bool is_stale; /* a list that is under way has not had it yet */

	bool has_seen_profiles; /* all that there were when it was made */
	uint64_t next_fetch;	/* if it has not */
	bool is_up_to_date;	/* its containers, with its selection */
	uint64_t next_update;	/* if they are not */
	byte_vec failures;	/* of the last update */

	uint64_t events_paid_until;
	uint64_t denials_left_out;
	char *last_denial;
};

struct profile {
	struct identity identity;
	struct profile_spec spec;
	bool is_stale;
	char *name; /* as its cells have it */

	char *problem; /* with the spec, or NULL */
	bool is_compiled;

	byte_vec secrets;
	char *secrets_problem;
	bool has_secrets; /* or knows why not */
	uint64_t secrets_due;

	char *reported;		   /* this node's entry in its status, or NULL */
	bool is_faulted_elsewhere; /* by a node whose name comes before this one's */
	char *neighbour; /* the node whose entry follows this one's, in a circle; or NULL */
	uint64_t next_report;
};

extern struct cluster {
	VEC(struct pod) pods;
	VEC(struct profile) profiles; /* the cluster's first, and each kind by name */
	bool has_changed;
} cluster;

enum {
	WATCH_PODS,
	WATCH_PROFILES,
	WATCH_CLUSTER_PROFILES,
	WATCHES
};

void cluster_prepare_watches(struct watch watches[WATCHES]);
/* Asks for those that could select a pod in @namespace, since their watch may lag behind. */
int cluster_fetch_profiles(const char *namespace, char **error);

bool pod_is_confined(const struct pod *pod);
bool pod_is_selected(const struct pod *pod, const struct profile *profile);

/* This node's entry in a profile's status, always spelled the same way. */
json_object *status_entry(uint64_t generation, uint64_t pods, const char *message);

#endif
