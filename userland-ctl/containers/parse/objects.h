/* SPDX-License-Identifier: GPL-2.0 */
/* What cordon-node keeps of the API server's pods and profiles. */
#ifndef CORDON_CONTAINERS_OBJECTS_H
#define CORDON_CONTAINERS_OBJECTS_H

#include "base/json.h"

/* Each node holds them all. */
#define MAX_PROFILE_TEXT (64 << 10)

/* Each name is plain. */
struct identity {
	char *namespace; /* empty for a cluster's profile */
	char *name;
	char *uid;
};

struct pod_spec {
	json_object *labels;
	char *runtime_class;
	bool has_finished;
};

struct profile_spec {
	uint64_t generation;
	json_object *selector;
	json_object *namespaces; /* to which a cluster's profile is limited, or NULL */
	json_object *secrets;
	char *text;
	const char *flaw; /* or NULL */
};

/* As json_parse_strictly(), but what is nested too deep for that comes out empty. */
int objects_parse(struct wire text, json_object **top, const char **why);

bool identity_read(json_object *object, struct identity *identity);
void identity_release(struct identity *identity);

/* These two release what @spec had. */
void pod_spec_read(json_object *object, struct pod_spec *spec);
void profile_spec_read(json_object *object, struct profile_spec *spec);
void pod_spec_release(struct pod_spec *spec);
void profile_spec_release(struct profile_spec *spec);

/* One whose selector cannot be read selects every pod that it could. */
bool profile_selects(const struct identity *profile, const struct profile_spec *spec,
		     const struct identity *pod, json_object *labels);

#endif
